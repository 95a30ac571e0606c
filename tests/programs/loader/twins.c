/* An ICD with two empty platforms. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <string.h>

struct _cl_platform_id {
    cl_icd_dispatch* table;
    const char* name;
};

static cl_int platform_info(cl_platform_id id, cl_uint what, size_t room, void* value, size_t* size)
{
    (void)what, (void)size;
    strncpy(value, id->name, room);
    return CL_SUCCESS;
}

static cl_icd_dispatch table = {.clGetPlatformInfo = platform_info};
static struct _cl_platform_id twins[2] = {{&table, "one"}, {&table, "two"}};

cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id* list, cl_uint* count)
{
    for (cl_uint i = 0; i < room && i < 2; i++)
        list[i] = &twins[i];
    if (count)
        *count = 2;
    return CL_SUCCESS;
}
