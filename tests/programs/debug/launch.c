/* launch FILE KERNEL [OPTIONS]: runs a kernel on 64 work-items in groups of 16.
 *
 * Its arguments are `out` and `in`, of 64 ints each, 16 local ints, and a 1 that the compiler cannot
 * know. `out` lies between two guards, which must stay as they are. With SVM set, `in` points to
 * the second half of an allocation. Prints the sum of `out`. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include "check.h"

enum { ITEMS = 64, GROUP = 16, BYTES = ITEMS * sizeof(int) };

int main(int argc, char** argv)
{
    static char text[1 << 16];
    FILE* file = fopen(argv[1], "rb");
    CHECK(file && fread(text, 1, sizeof text - 1, file) > 0);

    cl_platform_id platform;
    cl_device_id device;
    CHECK(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    const char* source = text;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, argc > 3 ? argv[3] : "", NULL, NULL) != CL_SUCCESS) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL);
        return fputs(text, stderr), 2;
    }
    cl_kernel kernel = clCreateKernel(program, argv[2], NULL);
    CHECK(kernel);

    int guarded[3 * ITEMS] = { 0 }, numbers[ITEMS], one = 1;
    for (int i = 0; i < ITEMS; i++)
        numbers[i] = i;
    cl_mem whole = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof guarded, guarded, NULL);
    cl_buffer_region middle = { BYTES, BYTES };
    cl_mem out = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &middle, NULL);
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, numbers, NULL);
    clSetKernelArg(kernel, 0, sizeof out, &out);
    clSetKernelArg(kernel, 1, sizeof in, &in);
    clSetKernelArg(kernel, 2, GROUP * sizeof(int), NULL);
    clSetKernelArg(kernel, 3, sizeof one, &one);
    if (getenv("SVM"))
        clSetKernelArgSVMPointer(kernel, 1, (int*)clSVMAlloc(context, 0, 2 * BYTES, 0) + ITEMS);
    size_t global = ITEMS, local = GROUP;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL) == CL_SUCCESS);
    CHECK(clEnqueueReadBuffer(queue, whole, CL_TRUE, 0, sizeof guarded, guarded, 0, NULL, NULL) == CL_SUCCESS);

    int sum = 0;
    for (int i = 0; i < ITEMS; i++) {
        CHECK(guarded[i] == 0 && guarded[2 * ITEMS + i] == 0);
        sum += guarded[ITEMS + i];
    }
    printf("%d\n", sum);
    return 0;
}
