/* Known commands on three queues, checking all that a timeline might disturb.
 * It prints how long its one profiled kernel took. With an argument, it then aborts. */
#include <pthread.h>
#include "device.h"

static void has_no_profiling(cl_command_queue queue, size_t list_size)
{
    cl_command_queue_properties flags = 99;
    cl_ulong time = 7;
    cl_event event;
    size_t size = 99;

    OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &size));
    CHECK(flags == 0 && size == list_size);
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, 1, &flags, NULL) == CL_INVALID_VALUE);
    OK(launch(queue, 8, NULL, &event));
    OK(clWaitForEvents(1, &event));
    CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL) ==
          CL_PROFILING_INFO_NOT_AVAILABLE);
    CHECK(time == 7);
    OK(clReleaseEvent(event));
}

static void* second_thread(void* unused)
{
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, 0, 0};
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, properties, NULL);

    has_no_profiling(queue, sizeof properties);
    OK(clReleaseCommandQueue(queue));
    return unused;
}

int main(int argc, char** argv)
{
    cl_command_queue plain, profiled;
    cl_ulong start, end;
    cl_event event;
    cl_int status;
    pthread_t thread;

    set_up();
    plain = clCreateCommandQueue(context, device, 0, NULL);
    profiled = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);

    host[5] = 8;
    OK(clEnqueueWriteBuffer(plain, buffer, CL_FALSE, 0, sizeof host, host, 0, NULL, NULL));
    for (int i = 0; i < 3; i++)
        OK(launch(plain, 8, NULL, NULL));
    CHECK(launch(plain, 7, NULL, NULL) == CL_INVALID_WORK_GROUP_SIZE);
    CHECK(clEnqueueMarker(plain, NULL) == CL_INVALID_VALUE);
    CHECK(!clCreateBuffer(context, 0, 0, NULL, &status) && status == CL_INVALID_BUFFER_SIZE);
    OK(clEnqueueReadBuffer(plain, buffer, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL));
    CHECK(host[5] == 27);
    has_no_profiling(plain, 0);

    CHECK(!pthread_create(&thread, NULL, second_thread, NULL) && !pthread_join(thread, NULL));

    OK(launch(profiled, 4, NULL, &event));
    OK(clFinish(profiled));
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    printf("took %lu\n", (unsigned long)(end - start));
    fflush(stdout);
    if (argc > 1 && !strcmp(argv[1], "abort"))
        abort();
    return PASSED();
}
