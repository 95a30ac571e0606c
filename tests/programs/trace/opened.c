/* Loads the library that its argument names, and prints the start of each platform's name. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include "check.h"

#define CALL(name) ((__typeof__(name)*)dlsym(loader, #name))

int main(int argc, char** argv)
{
    void* loader = dlopen(argv[argc - 1], RTLD_NOW);
    cl_platform_id platforms[16];
    cl_uint count;
    char name[256];

    CHECK(loader && CALL(clGetPlatformIDs)(16, platforms, &count) == CL_SUCCESS);
    for (cl_uint i = 0; i < count; i++) {
        CALL(clGetPlatformInfo)(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        printf("%.8s;", name);
    }
    return 0;
}
