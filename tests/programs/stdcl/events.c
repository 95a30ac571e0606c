/* An event is the program's until it waits, however many others follow and whoever else waits. */
#include <pthread.h>
#include <stdcl.h>
#include "check.h"

enum { N = 70000 };

static cl_uint references(cl_event event)
{
    cl_uint count = 0;
    CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL) == CL_SUCCESS);
    return count;
}

static void* wait_for_all(void* unused)
{
    clwait(stdcpu, 0, 0);
    return unused;
}

int main(void)
{
    static cl_event events[N];
    cl_kernel add = clsym(stdcpu, 0, "add", 0);
    clndrange_t one = clndrange_init1d(0, 1, 1);
    int i, *count = (int*)clmalloc(stdcpu, sizeof(int), 0);
    pthread_t other;

    *count = 0;
    clmsync(stdcpu, 0, count, CL_MEM_DEVICE);
    /* With a reference of our own, a release by STDCL shows and does no harm. */
    for (i = 0; i < N; i++) {
        CHECK(clRetainEvent(events[i] = clforka(stdcpu, 0, add, &one, CL_EVENT_NOWAIT, 1, count)) == CL_SUCCESS);
        clexec(stdcpu, 0, &one, add, 2.0, count);
    }
    CHECK(references(events[0]) == 2);
    CHECK(pthread_create(&other, NULL, wait_for_all, NULL) == 0 && pthread_join(other, NULL) == 0);
    for (i = 0; i < N; i++) {
        CHECK(references(events[i]) == 2);
        if (i < N / 2)
            CHECK(clwaitev(stdcpu, 0, events[i], 0) == events[i]);
    }
    clwait(stdcpu, 0, 0);
    for (i = 0; i < N; i++)
        CHECK(references(events[i]) == 1);
    clmsync(stdcpu, 0, count, CL_MEM_HOST);
    CHECK(*count == 3 * N);

    /* A blocking transfer tells of a kernel before it that failed. */
    add = clsym(stdcpu, clsopen(stdcpu, "__kernel void fail() { __builtin_trap(); }", 0), "fail", 0);
    CHECK(clfork(stdcpu, 0, add, &one, CL_EVENT_NOWAIT) && !clerror());
    clmsync(stdcpu, 0, count, CL_MEM_HOST);
    CHECK(clerror());
    return PASSED();
}
