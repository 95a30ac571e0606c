/* Passes through states that cltop can show. It names each, and goes on at SIGUSR1. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#include "device.h"

static sigset_t go;

static void step(const char* name)
{
    int signal;
    puts(name);
    fflush(stdout);
    sigwait(&go, &signal);
}

static void* finish(void* queue)
{
    OK(clFinish(queue));
    return NULL;
}

int main(void)
{
    cl_command_queue first, second;
    cl_event gate, middle;
    cl_mem large;
    pthread_t thread;

    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);
    set_up();
    large = clCreateBuffer(context, 0, 20000000, NULL, NULL);
    first = clCreateCommandQueue(context, device, 0, NULL);
    second = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    OK(clEnqueueReadBuffer(second, buffer, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL));
    OK(launch(first, 8, NULL, NULL));
    OK(launch(first, 8, NULL, &middle));
    gate = clCreateUserEvent(context, NULL);
    OK(launch(first, 8, gate, NULL));
    OK(clEnqueueWriteBuffer(first, buffer, CL_FALSE, 0, sizeof host, host, 0, NULL, NULL));
    CHECK(launch(first, 7, NULL, NULL) == CL_INVALID_WORK_GROUP_SIZE);
    step("enqueued");

    OK(clWaitForEvents(1, &middle));
    CHECK(!pthread_create(&thread, NULL, finish, first));
    step("waiting");

    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(!pthread_join(thread, NULL));
    OK(clReleaseMemObject(large));
    OK(clReleaseCommandQueue(second));
    step("finished");
    return 0;
}
