/* Threads share one kernel and one queue, and wait in different ways. */
#include <pthread.h>
#include <stdcl.h>
#include "check.h"

enum { THREADS = 6, ROUNDS = 300, N = 256 };

static void* work(void* argument)
{
    const int amount = (int)(intptr_t)argument;
    clndrange_t range = clndrange_init1d(0, N, 0);
    int round;

    for (round = 0; round < ROUNDS; round++) {
        int* data = (int*)clmalloc(stdcpu, N * sizeof(int), 0);
        cl_event done;
        data[N - 1] = round;
        clmsync(stdcpu, 0, data, CL_MEM_DEVICE | CL_EVENT_NOWAIT);
        clforka(stdcpu, 0, clsym(stdcpu, 0, "add", 0), &range, CL_EVENT_NOWAIT, amount, data);
        done = clmsync(stdcpu, 0, data, CL_MEM_HOST | CL_EVENT_NOWAIT);
        if (amount % 2)
            clwaitev(stdcpu, 0, done, 0);
        else
            clwait(stdcpu, 0, CL_ALL_EVENT);
        CHECK(data[N - 1] == round + amount && clfree(data) == 0);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    intptr_t i;

    CHECK(clopen(stdcpu, "kernels.cl", CLLD_NOBUILD));
    for (i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void*)(i + 1));
    for (i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return PASSED();
}
