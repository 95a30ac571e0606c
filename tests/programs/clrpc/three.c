/* Splits work over the three devices of stdnpu. Then the test takes the second one's server away. */
#include <stdcl.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

enum { DEVICES = 3, COUNT = 100000 };

static const char* SOURCE = "kernel void add(global int* a, int n) { a[get_global_id(0)] += n; }";
static cl_kernel add;
static cl_int* parts[DEVICES];

static void start(int device, cl_int* data, int n)
{
    clndrange_t range = clndrange_init1d(0, COUNT, 0);
    clmsync(stdnpu, device, data, CL_MEM_DEVICE | CL_EVENT_NOWAIT);
    clforka(stdnpu, device, add, &range, CL_EVENT_NOWAIT, data, n);
    clmsync(stdnpu, device, data, CL_MEM_HOST | CL_EVENT_NOWAIT);
}

static int has_added(int device, const cl_int* data, int n)
{
    int right = 0;
    clwait(stdnpu, device, CL_ALL_EVENT);
    for (int i = 0; i < COUNT; i++)
        right += data[i] == i + n;
    return right == COUNT;
}

static cl_int* counting(void)
{
    cl_int* data = clmalloc(stdnpu, COUNT * sizeof(cl_int), 0);
    CHECK(data);
    for (int i = 0; i < COUNT; i++)
        data[i] = i;
    return data;
}

int main(void)
{
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    CHECK(stdnpu && clgetndev(stdnpu) == DEVICES && stdnpu->nctx == DEVICES);
    CHECK((add = clsym(stdnpu, clsopen(stdnpu, SOURCE, CLLD_NOW), "add", CLLD_NOW)));
    for (int device = 0; device < DEVICES; device++)
        start(device, parts[device] = counting(), device + 1);
    for (int device = 0; device < DEVICES; device++)
        CHECK(has_added(device, parts[device], device + 1));

    /* One block follows clmsync through all three. */
    cl_int* traveller = counting();
    for (int device = 0; device < DEVICES; device++) {
        start(device, traveller, 10);
        CHECK(has_added(device, traveller, 10 * (device + 1)));
    }

    puts("ready");
    while (access("go", F_OK) != 0)
        usleep(20000);
    time_t began = time(NULL);
    for (int device = 0; device < DEVICES; device++)
        start(device, parts[device], 100);
    CHECK(has_added(0, parts[0], 101) && has_added(2, parts[2], 103) && oclerrno == 0);
    CHECK(!has_added(1, parts[1], 102) && oclerrno != 0);
    printf("the error took %d s\n", (int)(time(NULL) - began));

    /* The lost share is done again, in new memory, by another server. */
    cl_int* again = counting();
    start(2, again, 102);
    CHECK(has_added(2, again, 102));
    return PASSED();
}
