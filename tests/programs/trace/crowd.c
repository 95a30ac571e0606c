/* Four threads in each of two processes make 500 failing calls each. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void* call(void* unused)
{
    for (int i = 0; i < 500; i++)
        clFlush(NULL);
    return unused;
}

int main(void)
{
    pthread_t threads[4];

    clFinish(NULL);
    fork();
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, call, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    wait(NULL);
    return 0;
}
