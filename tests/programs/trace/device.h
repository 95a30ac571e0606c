/* The first device, with a kernel `scale` that has all its arguments. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "check.h"

#define OK(call) CHECK((call) == CL_SUCCESS)

enum { ITEMS = 64 };

static cl_device_id device;
static cl_context context;
static cl_mem buffer;
static cl_kernel kernel;
static float host[ITEMS];

static void set_up(void)
{
    const char* source = "kernel void scale(global float* x, float a)\n"
                         "{ x[get_global_id(1) * 16 + get_global_id(0)] *= a; }";
    const float factor = 1.5f;
    cl_platform_id platform;
    cl_program program;

    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    CHECK(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    CHECK(program = clCreateProgramWithSource(context, 1, &source, NULL, NULL));
    OK(clBuildProgram(program, 0, NULL, "-DN=1", NULL, NULL));
    OK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof host, host, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(kernel, 1, sizeof factor, &factor));
}

static cl_int launch(cl_command_queue queue, size_t group_width, cl_event after, cl_event* event)
{
    const size_t global[2] = {16, ITEMS / 16}, local[2] = {group_width, 2};
    return clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, after != NULL,
                                  after ? &after : NULL, event);
}
