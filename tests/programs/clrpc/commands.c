/* Programs, events, callbacks and profiling. */
#include "device.h"

#include <unistd.h>

static const char* SCALE = "#include \"offset.h\"\n"
                           "typedef struct { int factor; char unused[8]; } Scale;\n"
                           "kernel void k(global int* a, Scale s, local int* own, global int* none, float3 f) {\n"
                           "  own[0] = s.factor; if (!none) a[0] = a[0] * own[0] + OFFSET + (int)f.z; }\n"
                           "kernel void has_no_parameters() {}";

static cl_int value_of(cl_mem buffer)
{
    cl_int value = -1;
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &value, NO_EVENTS));
    return value;
}

static void run_scale(cl_program program)
{
    struct { cl_int factor; char unused[8]; } scale = {3, ""};
    cl_float3 f = {{0, 0, 1000}};
    cl_int two = 2;
    cl_mem buffer = buffer_of(4, &two);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    /* Another driver may take several sizes, and then the launch is what checks. */
    CHECK(!getenv("KNOWS_SIZES") || clSetKernelArg(kernel, 4, 2, &f) == CL_INVALID_ARG_SIZE);
    ARG(kernel, 0, buffer);
    ARG(kernel, 1, scale);
    OK(clSetKernelArg(kernel, 2, 4, NULL) | clSetKernelArg(kernel, 3, sizeof(cl_mem), NULL));
    ARG(kernel, 4, f);
    OK(launch(kernel, 1, NULL));
    CHECK(value_of(buffer) == 1106);
}

static void programs(void)
{
    cl_program program = build(SCALE, "-I .");
    run_scale(program);

    size_t size;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char* binary = malloc(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    run_scale(program);

    const char *text = "#define OFFSET 100\n", *name = "offset.h";
    cl_program header = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    program = clCreateProgramWithSource(context, 1, &SCALE, NULL, NULL);
    OK(clCompileProgram(program, 0, NULL, "", 1, &header, &name, NULL, NULL));
    CHECK((program = clLinkProgram(context, 0, NULL, "", 1, &program, NULL, NULL, NULL)));
    run_scale(program);

    char log[4096];
    text = "kernel void k() { undeclared; }";
    program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    CHECK(strstr(log, "undeclared"));
}

/* It waits for the server, which it could not do on the thread that listens to it. */
static void CL_CALLBACK note(cl_event event, cl_int status, void* seen)
{
    cl_int five = 5;
    OK(clReleaseMemObject(buffer_of(4, &five)));
    __atomic_store_n((int*)seen, event && status == CL_COMPLETE ? 1 : -1, __ATOMIC_SEQ_CST);
}

static cl_ulong time_of(cl_event event, cl_profiling_info stage)
{
    cl_ulong time;
    OK(clGetEventProfilingInfo(event, stage, sizeof time, &time, NULL));
    return time;
}

static void events(void)
{
    cl_int zero = 0;
    int seen = 0;
    cl_mem count = buffer_of(4, &zero);
    cl_kernel add = kernel_of("kernel void k(global int* a) { a[0]++; }");
    cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
    cl_event gate = clCreateUserEvent(context, NULL), held, first, last;
    size_t one = 1;
    ARG(add, 0, count);
    OK(clEnqueueNDRangeKernel(other, add, 1, NULL, &one, NULL, 1, &gate, &held));
    CHECK(value_of(count) == 0 && status_of(held) > CL_RUNNING);
    OK(clEnqueueNDRangeKernel(queue, add, 1, NULL, &one, NULL, 1, &held, &first));
    for (int i = 0; i < 20000; i++)
        OK(launch(add, 1, i == 19999 ? &last : NULL));
    OK(clSetEventCallback(last, CL_COMPLETE, note, &seen));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    while (!__atomic_load_n(&seen, __ATOMIC_SEQ_CST))
        usleep(1000);
    CHECK(seen == 1 && value_of(count) == 20002);
    for (int stage = CL_PROFILING_COMMAND_QUEUED; stage < CL_PROFILING_COMMAND_END; stage++)
        CHECK(time_of(last, stage) <= time_of(last, stage + 1));
    CHECK(time_of(first, CL_PROFILING_COMMAND_END) < time_of(last, CL_PROFILING_COMMAND_START));
}

int main(void)
{
    open_device();
    programs();
    events();
    OK(launch(kernel_of("kernel void k() { printf(\"kernel %d, then \", 42); }"), 1, NULL));
    OK(clFinish(queue));
    return PASSED();
}
