/* memory KIND STEP...: makes 64 ints of one kind of memory, and does each step to them.
 *
 * A step is the name of a kernel below, or a way in which the host writes. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <string.h>
#include "check.h"

enum { ITEMS = 64, BYTES = ITEMS * sizeof(int) };

static const char* source =
    "#define KERNEL(name, type) kernel void name(global type *data, global int *out, ulong address)\n"
    "#define ID get_global_id(0)\n"
    "KERNEL(get, const int) { out[ID] = data[ID]; }\n"
    "KERNEL(set, int) { data[ID] = 1; out[ID] = data[ID]; }\n"
    "KERNEL(add, int) { data[ID] += 1; }\n"
    "KERNEL(count, int) { atomic_inc(data); }\n"
    "KERNEL(set_part, int4) { data[ID / 4].y = 1; data[ID / 4].zw = 2; }\n"
    "KERNEL(ignore, const int) { if (ID > 64) out[0] = data[0]; }\n"
    "KERNEL(overrun, int) { data[ID + 1] = 1; }\n"
    "kernel void far_get(global int *none, global int *out, ulong address) { out[ID] = ((global int *)address)[ID]; }\n"
    "kernel void far_set(global int *none, global int *out, ulong address) { ((global int *)address)[ID] = 1; }\n"
    "typedef struct { global int *data; } Holder;\n"
    "kernel void far_overrun(global int *none, global int *out, Holder held) { held.data[ID + 1] = 1; }\n";

static void CL_CALLBACK write_natively(void* arguments)
{
    **(int**)arguments = 1;
}

#define IS(word, text) (strcmp(word, text) == 0)
#define CALL(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))

int main(int argc, char** argv)
{
    cl_platform_id platform;
    cl_device_id device;
    CHECK(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 1, &device, "-cl-std=CL3.0", NULL, NULL) == CL_SUCCESS);

    int zeros[ITEMS] = { 0 };
    cl_mem out = clCreateBuffer(context, 0, BYTES, NULL, NULL), buffer = NULL;
    void* pointer = NULL;
    if (IS(argv[1], "device"))
        pointer = CALL(clDeviceMemAllocINTEL)(context, device, NULL, BYTES, 0, NULL);
    else if (IS(argv[1], "shared"))
        pointer = CALL(clSharedMemAllocINTEL)(context, device, NULL, BYTES, 0, NULL);
    else if (IS(argv[1], "copied"))
        buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, zeros, NULL);
    else
        buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);

    for (char** step = argv + 2; step < argv + argc; step++) {
        cl_int status;
        if (IS(*step, "write") && pointer) {
            status = CALL(clEnqueueMemcpyINTEL)(queue, CL_TRUE, pointer, zeros, BYTES, 0, NULL, NULL);
        } else if (IS(*step, "write")) {
            status = clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, zeros, 0, NULL, NULL);
        } else if (IS(*step, "fill")) {
            status = clEnqueueFillBuffer(queue, buffer, zeros, 4, 0, BYTES, 0, NULL, NULL);
        } else if (IS(*step, "map") || IS(*step, "peek")) {
            cl_map_flags flags = IS(*step, "map") ? CL_MAP_WRITE : CL_MAP_READ;
            void* mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 0, BYTES, 0, NULL, NULL, NULL);
            status = clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL);
        } else if (IS(*step, "native")) {
            const void* place = &buffer;
            status = clEnqueueNativeKernel(queue, write_natively, &buffer, sizeof buffer, 1, &buffer, &place, 0, NULL, NULL);
        } else {
            cl_kernel kernel = clCreateKernel(program, *step, NULL);
            cl_ulong address = (size_t)pointer;
            size_t items = ITEMS;
            if (pointer && strncmp(*step, "far_", 4) != 0)
                CALL(clSetKernelArgMemPointerINTEL)(kernel, 0, pointer);
            else
                clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
            clSetKernelArg(kernel, 1, sizeof out, &out);
            clSetKernelArg(kernel, 2, sizeof address, &address);
            status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
        }
        CHECK(status == CL_SUCCESS && clFinish(queue) == CL_SUCCESS);
    }
    return 0;
}
