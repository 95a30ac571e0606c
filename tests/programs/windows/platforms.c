/* A program that knows only OpenCL.dll. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>

int main(void)
{
    cl_platform_id platform;
    char name[64];
    cl_int status = clGetPlatformIDs(1, &platform, NULL);
    if (status == CL_SUCCESS)
        status = clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (status == CL_SUCCESS)
        printf("platform %s\n", name);
    else
        printf("status %d\n", status);
    return 0;
}
