/* Runs a kernel on the only platform, which is all that a program without a loader has. */
#include <clrpc.h>
#include <stdio.h>
#include <stdlib.h>
#include "check.h"

int main(void)
{
    const char* source = "kernel void square(global int* p) { int i = get_global_id(0); p[i] = i * i; }";
    const clrpc_dptr pair = {.local = 1, .remote = (clrpc_ptr)1 << 40};
    const size_t items = 12;
    cl_platform_id platform;
    cl_device_id device;
    cl_uint count = 0;
    int squares[12];

    CHECK(sizeof pair == 16 && pair.remote >> 40 == pair.local);
    CHECK(!clGetPlatformIDs(1, &platform, &count) && count == 1);
    CHECK(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    CHECK(clFinish(NULL) == CL_INVALID_COMMAND_QUEUE);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(!clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "square", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof squares, NULL, NULL);
    CHECK(!clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    CHECK(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    CHECK(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof squares, squares, 0, NULL, NULL));
    CHECK(squares[3] == 9 && squares[11] == 121);
    return PASSED();
}
