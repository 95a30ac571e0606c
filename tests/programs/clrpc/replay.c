/* A command buffer. Its calls are declared here, as older headers have other drafts of them. */
#include "device.h"

enum { LAUNCHES = 3000, ITEMS = 64, FLAGS = 0x1293, MUTABLE = 2 };

struct argument {
    cl_uint index;
    size_t size;
    const void* value;
};

struct update {
    void* command;
    cl_uint arguments, pointers, settings, dimensions;
    const struct argument* argument_list;
    const void* others[5];
};

#define RECORDING void*, void*, void*
#define SYNC_POINTS cl_uint, void*, void*, void**
#define FIND(result, name, ...) \
    result (*name)(__VA_ARGS__) = clGetExtensionFunctionAddressForPlatform(platform, "cl" #name "KHR")

static void expect(cl_mem buffer, cl_uint value)
{
    cl_uint found[ITEMS];
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof found, found, NO_EVENTS));
    CHECK(found[0] == value && found[ITEMS - 1] == value);
}

int main(void)
{
    cl_platform_id platform;
    open_device();
    OK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    FIND(void*, CreateCommandBuffer, cl_uint, cl_command_queue*, cl_ulong*, cl_int*);
    FIND(cl_int, CommandFillBuffer, RECORDING, cl_mem, void*, size_t, size_t, size_t, SYNC_POINTS);
    FIND(cl_int, CommandCopyBuffer, RECORDING, cl_mem, cl_mem, size_t, size_t, size_t, SYNC_POINTS);
    FIND(cl_int, CommandNDRangeKernel, RECORDING, cl_kernel, cl_uint, size_t*, size_t*, size_t*, SYNC_POINTS);
    FIND(cl_int, FinalizeCommandBuffer, void*);
    FIND(cl_int, EnqueueCommandBuffer, cl_uint, void*, void*, cl_uint, void*, cl_event*);
    FIND(cl_int, UpdateMutableCommands, void*, cl_uint, cl_uint*, struct update**);
    FIND(cl_int, ReleaseCommandBuffer, void*);

    size_t items = ITEMS, bytes = ITEMS * sizeof(cl_uint);
    cl_uint first = 7, step = 1, type = 0;
    cl_mem sums = buffer_of(bytes, NULL), copy = buffer_of(bytes, NULL);
    cl_kernel kernel = kernel_of("kernel void k(global uint* p, uint n) { p[get_global_id(0)] += n; }");
    ARG(kernel, 0, sums);
    ARG(kernel, 1, step);
    void *buffer = CreateCommandBuffer(1, &queue, (cl_ulong[]) { FLAGS, MUTABLE, 0 }, NULL), *last;
    OK(CommandFillBuffer(buffer, NULL, NULL, sums, &first, sizeof first, 0, bytes, NO_EVENTS, NULL));
    for (int i = 0; i < LAUNCHES; i++)
        OK(CommandNDRangeKernel(buffer, NULL, NULL, kernel, 1, NULL, &items, NULL, NO_EVENTS, &last));
    OK(CommandCopyBuffer(buffer, NULL, NULL, sums, copy, 0, 0, bytes, NO_EVENTS, NULL));
    OK(FinalizeCommandBuffer(buffer));

    cl_event event;
    cl_ulong start, end;
    OK(EnqueueCommandBuffer(0, NULL, buffer, NO_EVENTS));
    OK(EnqueueCommandBuffer(0, NULL, buffer, 0, NULL, &event));
    expect(copy, first + LAUNCHES);
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    CHECK(start < end);

    step = 101;
    struct update update = { last, 1, .argument_list = &(struct argument) { 1, sizeof step, &step } };
    OK(UpdateMutableCommands(buffer, 1, &type, (struct update*[]) { &update }));
    OK(EnqueueCommandBuffer(0, NULL, buffer, NO_EVENTS));
    OK(ReleaseCommandBuffer(buffer));
    expect(copy, first + LAUNCHES + 100);
    puts("passed");
}
