/* specialised FILE: runs squares.spvasm on the first device, built at once and then compiled and linked. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <string.h>
#include "check.h"

static int last_square(cl_context context, cl_device_id device, cl_program program)
{
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    int out[8] = {0};
    size_t items = 8;
    cl_mem buffer = clCreateBuffer(context, 0, sizeof out, NULL, NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer) == CL_SUCCESS);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL) == CL_SUCCESS);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL) == CL_SUCCESS);
    clReleaseKernel(kernel);
    return out[7];
}

int main(int argc, char** argv)
{
    char module[4096], versions[256];
    const char* sets[1];
    size_t bytes = fread(module, 1, sizeof module, fopen(argv[argc - 1], "rb"));
    cl_platform_id platform;
    cl_device_id device;
    int addend = 1000;
    CHECK(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS);
    CHECK(clGetDeviceInfo(device, CL_DEVICE_IL_VERSION, sizeof versions, versions, NULL) == CL_SUCCESS);
    CHECK(strstr(versions, "SPIR-V_1.4"));
    /* CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR */
    CHECK(clGetDeviceInfo(device, 0x12B9, sizeof sets, sets, NULL) == CL_SUCCESS);
    CHECK(strcmp(sets[0], "OpenCL.std") == 0);

    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithIL(context, module, bytes, NULL);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS);
    CHECK(last_square(context, device, program) == 149);
    CHECK(clSetProgramSpecializationConstant(program, 5, sizeof addend, &addend) == CL_SUCCESS);
    CHECK(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS);
    program = clLinkProgram(context, 0, NULL, NULL, 1, &program, NULL, NULL, NULL);
    CHECK(last_square(context, device, program) == 1049);
    return PASSED();
}
