/* A client that behaves as its argument says. With none, it checks a sum that depends on its process. */
#include "device.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const char* ADD = "kernel void k(global int* a, int n) { a[get_global_id(0)] += n; }";

static void sum(void)
{
    enum { COUNT = 1 << 18 };
    cl_int *data = noise(4 * COUNT, getpid()), *found = malloc(4 * COUNT), n = getpid();
    cl_mem buffer = buffer_of(4 * COUNT, data);
    cl_kernel add = kernel_of(ADD);
    ARG(add, 0, buffer);
    ARG(add, 1, n);
    for (int i = 0; i < 10; i++)
        OK(launch(add, COUNT, NULL));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4 * COUNT, found, NO_EVENTS));
    for (int i = 0; i < COUNT; i++)
        CHECK((cl_uint)found[i] == (cl_uint)data[i] + 10u * n);
    OK(clReleaseKernel(add) | clReleaseMemObject(buffer));
}

/* Holds its place on the server until the test makes the file `go`. */
static void stay(void)
{
    puts("ready");
    while (access("go", F_OK) != 0)
        usleep(50000);
}

/* Every way to wait must say that the kernel failed. */
static void lose_the_server_to(const char* source)
{
    cl_int value = 0;
    cl_event ran, read;
    cl_mem buffer = buffer_of(4, &value);
    cl_kernel kernel = kernel_of(source);
    ARG(kernel, 0, buffer);
    OK(launch(kernel, 1, &ran));
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4, &value, 0, NULL, &read));
    puts("ready");
    CHECK(clWaitForEvents(1, &read) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CHECK(status_of(ran) < 0 && status_of(read) < 0 && clFinish(queue) == CL_OUT_OF_RESOURCES);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &value, NO_EVENTS) == CL_OUT_OF_RESOURCES);
    CHECK(clFinish(queue) == CL_SUCCESS);
    OK(clReleaseKernel(kernel) | clReleaseMemObject(buffer));
}

static void run_out_of_memory(void)
{
    cl_int status;
    cl_ulong bytes;
    OK(clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof bytes, &bytes, NULL));
    CHECK(bytes == 8 << 20);
    cl_mem most = buffer_of(7 << 20, NULL);
    CHECK(!clCreateBuffer(context, 0, 2 << 20, NULL, &status) && status == CL_MEM_OBJECT_ALLOCATION_FAILURE);
    OK(clReleaseMemObject(most));
}

static void send_too_much_source(void)
{
    size_t bytes = 65 << 20;
    const char* source = memset(malloc(bytes), ' ', bytes);
    cl_program program = clCreateProgramWithSource(context, 1, &source, &bytes, NULL);
    char log[256];
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL) != CL_SUCCESS);
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    CHECK(strstr(log, "64 MiB"));
}

static void stream(void)
{
    size_t bytes = 128 << 20;
    char* data = noise(bytes, 1);
    cl_mem buffer = buffer_of(bytes, NULL);
    for (int i = 0; i < 2; i++)
        OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, bytes, data, NO_EVENTS));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data, NO_EVENTS));
    stay();
}

/* A source, a write and a read that each take a slow link some seconds. */
static void move_much(void)
{
    enum { BYTES = 500000 };
    char *source = calloc(BYTES, 1), *data = noise(BYTES, 1), *found = malloc(BYTES);
    memcpy(memset(source, ' ', BYTES - 1), ADD, strlen(ADD));
    OK(clReleaseKernel(kernel_of(source)));
    OK(clEnqueueReadBuffer(queue, buffer_of(BYTES, data), CL_TRUE, 0, BYTES, found, NO_EVENTS));
    CHECK(!memcmp(data, found, BYTES));
}

/* Stops itself with more data on its way than the sockets hold. */
static void pause_in_reads(void)
{
    enum { QUEUES = 8, BYTES = 32 << 20 };
    char *data = noise(BYTES, 1), *found[QUEUES];
    cl_mem buffer = buffer_of(BYTES, data);
    cl_event start = clCreateUserEvent(context, NULL), reads[QUEUES];
    for (int i = 0; i < QUEUES; i++) {
        cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
        OK(clEnqueueReadBuffer(own, buffer, CL_FALSE, 0, BYTES, found[i] = malloc(BYTES), 1, &start, &reads[i]));
        OK(clFlush(own));
    }
    OK(clSetUserEventStatus(start, CL_COMPLETE));
    usleep(20000);
    puts("ready");
    raise(SIGSTOP);
    OK(clWaitForEvents(QUEUES, reads));
    for (int i = 0; i < QUEUES; i++)
        CHECK(!memcmp(data, found[i], BYTES));
}

static void fork_with_a_session(void)
{
    cl_int value = 1, status;
    cl_mem buffer = buffer_of(4, &value);
    OK(clFinish(queue));
    if (fork() == 0) {
        CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &value, NO_EVENTS) == CL_OUT_OF_RESOURCES);
        sum();
        exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

int main(int argc, char** argv)
{
    const char* mode = argc > 1 ? argv[1] : "";
    open_device();
    if (!strcmp(mode, "endless")) {
        lose_the_server_to("kernel void k(global volatile int* a) { while (!a[0]) {} }");
        return PASSED();
    }
    if (!strcmp(mode, "heavy")) {
        move_much();
        return PASSED();
    }
    if (!strcmp(mode, "pause"))
        pause_in_reads();
    if (!strcmp(mode, "late"))
        stay();
    if (!strcmp(mode, "crash"))
        lose_the_server_to("kernel void k(global int* a) { a[0] = *(global volatile int*)(size_t)(a[0] + 8); }");
    if (!strcmp(mode, "greedy"))
        run_out_of_memory();
    if (!strcmp(mode, "long"))
        send_too_much_source();
    if (!strcmp(mode, "stream"))
        stream();
    if (!strcmp(mode, "fork"))
        fork_with_a_session();
    if (!strcmp(mode, "stay"))
        sum(), stay();
    sum();
    return PASSED();
}
