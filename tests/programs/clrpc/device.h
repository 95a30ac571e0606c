/* The first device of the first platform, for programs in plain OpenCL. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

#define OK(call) CHECK((call) == CL_SUCCESS)
#define ARG(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof value, &value))
#define NO_EVENTS 0, NULL, NULL

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline void open_device(void)
{
    cl_platform_id platform;
    cl_uint count = 0;
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    CHECK(clGetPlatformIDs(1, &platform, &count) == CL_SUCCESS && count > 0);
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    CHECK((context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)));
    CHECK((queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL)));
}

static inline cl_program build(const char* source, const char* options)
{
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    char log[4096] = "";
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) != CL_SUCCESS) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        printf("the build failed: %s\n", log);
        exit(1);
    }
    return program;
}

static inline cl_kernel kernel_of(const char* source)
{
    cl_program program = build(source, "");
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    CHECK(kernel);
    OK(clReleaseProgram(program));
    return kernel;
}

static inline cl_mem buffer_of(size_t bytes, const void* data)
{
    cl_mem buffer = clCreateBuffer(context, data ? CL_MEM_COPY_HOST_PTR : 0, bytes, (void*)data, NULL);
    CHECK(buffer);
    return buffer;
}

static inline cl_int launch(cl_kernel kernel, size_t items, cl_event* event)
{
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, event);
}

static inline cl_int status_of(cl_event event)
{
    cl_int status = CL_QUEUED;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static inline void* noise(size_t bytes, unsigned seed)
{
    unsigned char* data = malloc(bytes);
    for (size_t i = 0; i < bytes; i++)
        data[i] = (seed = seed * 1664525 + 1013904223) >> 24;
    return data;
}
