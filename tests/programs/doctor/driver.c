/* An ICD with one device that knows cldoctor's kernel by heart. -DFAULT=... chooses how it fails. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { NONE, CRASH_ON_LOAD, HANG_ON_LOAD, CRASH_IN_KERNEL, WRONG_RESULT, BUSY, NO_LINKER, NO_DEVICE, NO_EXTENSION };

static cl_icd_dispatch table;
static struct { cl_icd_dispatch* table; } object = {&table};
static cl_uint numbers[1024];

#ifdef NEEDS_HELPER
void helper(void);
void use_helper(void) { helper(); }
#endif

static cl_int text(const char* answer, size_t room, void* value, size_t* size)
{
    if (value)
        snprintf(value, room, "%s", answer);
    if (size)
        *size = strlen(answer) + 1;
    return CL_SUCCESS;
}

static cl_int one(void* list, cl_uint* count)
{
    if (list)
        *(void**)list = &object;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

static void* made(cl_int* status)
{
    *status = CL_SUCCESS;
    return &object;
}

cl_int clGetPlatformInfo(cl_platform_id id, cl_uint what, size_t room, void* value, size_t* size)
{
    if (what == CL_PLATFORM_EXTENSIONS)
        return text(FAULT == NO_EXTENSION ? "" : "cl_khr_icd", room, value, size);
    return text(what == CL_PLATFORM_VERSION ? "OpenCL 1.2 Acme" : "Acme", room, value, size);
}

static cl_int devices(cl_platform_id id, cl_device_type kind, cl_uint room, cl_device_id* list, cl_uint* count)
{
    return FAULT == NO_DEVICE ? CL_DEVICE_NOT_FOUND : one(list, count);
}

static cl_int device_info(cl_device_id id, cl_uint what, size_t room, void* value, size_t* size)
{
    return text("Anvil", room, value, size);
}

static cl_context context(const cl_context_properties* properties, cl_uint count, const cl_device_id* list,
    void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* status)
{
    *status = CL_DEVICE_NOT_AVAILABLE;
    return FAULT == BUSY ? NULL : made(status);
}

static cl_command_queue queue(cl_context of, cl_device_id id, cl_command_queue_properties properties, cl_int* status)
{
    return made(status);
}

static cl_mem buffer(cl_context of, cl_mem_flags flags, size_t size, void* host, cl_int* status)
{
    memcpy(numbers, host, size);
    return made(status);
}

static cl_program program(cl_context of, cl_uint count, const char** texts, const size_t* sizes, cl_int* status)
{
    return made(status);
}

static cl_int build(cl_program of, cl_uint count, const cl_device_id* list, const char* options,
    void (*notify)(cl_program, void*), void* data)
{
    return FAULT == NO_LINKER ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
}

static cl_int build_info(cl_program of, cl_device_id id, cl_uint what, size_t room, void* value, size_t* size)
{
    return text("ld: not found", room, value, size);
}

static cl_kernel kernel(cl_program of, const char* name, cl_int* status) { return made(status); }
static cl_int set_arg(cl_kernel of, cl_uint index, size_t size, const void* value) { return CL_SUCCESS; }
static cl_int finish(cl_command_queue of) { return CL_SUCCESS; }

static cl_int launch(cl_command_queue on, cl_kernel what, cl_uint dimensions, const size_t* offset,
    const size_t* global, const size_t* local, cl_uint waits, const cl_event* after, cl_event* event)
{
    if (FAULT == CRASH_IN_KERNEL) {
        fputs("acme: lost the device\n", stderr);
        raise(SIGABRT);
    }
    for (size_t i = 0; i < *global; i++)
        numbers[i] = FAULT == WRONG_RESULT && i == 7 ? 0 : numbers[i] * 3 + i;
    return CL_SUCCESS;
}

static cl_int read_back(cl_command_queue on, cl_mem from, cl_bool blocking, size_t offset, size_t size, void* host,
    cl_uint waits, const cl_event* after, cl_event* event)
{
    memcpy(host, numbers, size);
    return CL_SUCCESS;
}

static cl_icd_dispatch table = {
    .clGetPlatformInfo = clGetPlatformInfo, .clGetDeviceIDs = devices, .clGetDeviceInfo = device_info,
    .clCreateContext = context, .clCreateCommandQueue = queue, .clCreateBuffer = buffer,
    .clCreateProgramWithSource = program, .clBuildProgram = build, .clGetProgramBuildInfo = build_info,
    .clCreateKernel = kernel, .clSetKernelArg = set_arg, .clEnqueueNDRangeKernel = launch,
    .clFinish = finish, .clEnqueueReadBuffer = read_back,
};

cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id* list, cl_uint* count)
{
    printf("a banner with no line end");
    fflush(stdout);
    if (FAULT == CRASH_ON_LOAD)
        *(volatile int*)8 = 0;
    if (FAULT == HANG_ON_LOAD)
        sleep(600);
    return one(list, count);
}

void* clGetExtensionFunctionAddress(const char* name)
{
    return strcmp(name, "clIcdGetPlatformIDsKHR") ? NULL : (void*)clIcdGetPlatformIDsKHR;
}
