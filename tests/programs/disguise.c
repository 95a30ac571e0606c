/* An ICD that is PoCL under another platform name and device type, so that tests have a vendor's
 * GPU or accelerator. DISGUISE_NAME and DISGUISE_TYPE (gpu or acc) choose. With
 * DISGUISE_OFFLINE it also offers AMD's offline devices: the same ones, under another name. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { OFFLINE_DEVICES_AMD = 0x403F };

static cl_icd_dispatch real, table;
static cl_platform_id platform;
static int is_offline;

static cl_device_type own_type(void)
{
    return strcmp(getenv("DISGUISE_TYPE"), "acc") ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ACCELERATOR;
}

static cl_int answer(const void* bytes, size_t count, size_t room, void* value, size_t* size)
{
    if (value && room < count)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, bytes, count);
    if (size)
        *size = count;
    return CL_SUCCESS;
}

static cl_int platform_info(cl_platform_id id, cl_uint what, size_t room, void* value, size_t* size)
{
    const char* text = what == CL_PLATFORM_NAME ? getenv("DISGUISE_NAME") : NULL;
    if (what == CL_PLATFORM_EXTENSIONS && getenv("DISGUISE_OFFLINE"))
        text = "cl_khr_icd cl_amd_offline_devices";
    return text ? answer(text, strlen(text) + 1, room, value, size)
                : real.clGetPlatformInfo(id, what, room, value, size);
}

static cl_int device_info(cl_device_id id, cl_uint what, size_t room, void* value, size_t* size)
{
    const cl_device_type type = own_type();
    const char* name = is_offline ? "Absent" : "Model 9";
    if (what == CL_DEVICE_TYPE)
        return answer(&type, sizeof type, room, value, size);
    return what == CL_DEVICE_NAME ? answer(name, strlen(name) + 1, room, value, size)
                                  : real.clGetDeviceInfo(id, what, room, value, size);
}

static cl_int device_ids(cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id* list, cl_uint* count)
{
    cl_uint found = 0, i;
    cl_int status = type & own_type() ? real.clGetDeviceIDs(id, CL_DEVICE_TYPE_ALL, room, list, &found)
                                      : CL_DEVICE_NOT_FOUND;
    for (i = 0; list && i < found && i < room; i++)
        *(cl_icd_dispatch**)list[i] = &table;
    if (count)
        *count = found;
    return status;
}

static cl_context context_from_type(const cl_context_properties* properties, cl_device_type type,
                                    void (*notify)(const char*, const void*, size_t, void*),
                                    void* data, cl_int* status)
{
    (void)type;
    is_offline = properties[2] == OFFLINE_DEVICES_AMD;
    return real.clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, notify, data, status);
}

/* It exports nothing else, not even clGetPlatformInfo. */
cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id* list, cl_uint* count)
{
    if (!platform) {
        void* (*look_up)(const char*) = dlsym(dlopen("libpocl.so.2", RTLD_NOW), "clGetExtensionFunctionAddress");
        ((clIcdGetPlatformIDsKHR_fn)look_up("clIcdGetPlatformIDsKHR"))(1, &platform, NULL);
        table = real = **(cl_icd_dispatch**)platform;
        table.clGetPlatformInfo = platform_info;
        table.clGetDeviceIDs = device_ids;
        table.clGetDeviceInfo = device_info;
        table.clCreateContextFromType = context_from_type;
#ifdef EXTEND
        EXTEND();
#endif
        *(cl_icd_dispatch**)platform = &table;
    }
    if (list && room)
        *list = platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}
