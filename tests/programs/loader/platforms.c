/* Prints the start of each platform's name, after trying the calls that name no object. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include "check.h"

int main(void)
{
    cl_platform_id platforms[16];
    cl_context_properties foreign[3] = {CL_CONTEXT_PLATFORM, 8, 0};
    cl_uint count = 99, i;
    cl_int status = 0;
    char name[256];

    status = clGetPlatformIDs(16, platforms, &count);
    CHECK(count <= 16 && status == (count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR));
    CHECK(clGetPlatformIDs(0, NULL, NULL) == CL_INVALID_VALUE && clWaitForEvents(0, NULL) == CL_INVALID_VALUE);
    CHECK(clFinish(NULL) == CL_INVALID_COMMAND_QUEUE && clRetainMemObject(NULL) == CL_INVALID_MEM_OBJECT);
    CHECK(!clCreateBuffer(NULL, 0, 4, NULL, &status) && status == CL_INVALID_CONTEXT);
    CHECK(!clCreateContextFromType(foreign, CL_DEVICE_TYPE_ALL, NULL, NULL, &status) && status == CL_INVALID_PLATFORM);
    CHECK(!clCreateContextFromType(NULL, CL_DEVICE_TYPE_CPU, NULL, NULL, NULL) == (count == 0));
    for (i = 0; i < count; i++) {
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        printf("%.8s;", name);
    }
    return 0;
}
