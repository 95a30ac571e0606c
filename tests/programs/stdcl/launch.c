/* Arguments, ranges and events. Run with COPRTHR_OPENCL_PROFILING_ENABLE set. */
#include <stdcl.h>
#include "check.h"

enum { N = 64 };

static int is_done(cl_event event)
{
    cl_int status = -1;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status == CL_COMPLETE;
}

/* The caller owns the event: it can be read, and then released. */
static void use_and_release(cl_event event)
{
    cl_ulong end = 0;
    CHECK(event && is_done(event));
    CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL) == CL_SUCCESS);
    CHECK(end > 0 && clReleaseEvent(event) == CL_SUCCESS);
}

static void arguments(CLCONTEXT* cp, int* data)
{
    clndrange_t one = clndrange_init1d(0, 1, 1);
    cl_kernel types = clsym(cp, 0, "types", 0), copy = clsym(cp, 0, "copy", 0);
    double* out = (double*)clmalloc(cp, 9 * sizeof(double), 0);
    const char c = -1;
    short s = -2;
    cl_float4 v = {{0, 0, 0, 7}};
    cl_int2 w = {{0, 8}};
    cl_uint u = 3;
    cl_mem raw = clCreateBuffer(cp->devctx[0], CL_MEM_COPY_HOST_PTR, sizeof u, &u, NULL);

    clforka(cp, 0, types, &one, CL_EVENT_WAIT, c, s, u++, (cl_long)1 << 40, 5.0f, 6.5, v, w, out);
    clmsync(cp, 0, out, CL_MEM_HOST);
    CHECK(u == 4 && out[0] == -1 && out[1] == -2 && out[2] == 3 && out[3] == 1099511627776.0);
    CHECK(out[4] == 5 && out[5] == 6.5 && out[6] == 7 && out[7] == 8 && out[8] == 32);

    v.w = 9;
    clarg_set(cp, types, 6, v);
    clarg_set(cp, types, 4, 2.0f * 5.0f);
    clfork(cp, 0, clsym(cp, 0, "types", 0), &one, CL_EVENT_WAIT);
    clmsync(cp, 0, out, CL_MEM_HOST);
    CHECK(out[6] == 9 && out[4] == 10 && out[5] == 6.5);

    clforka(cp, 0, copy, &one, CL_EVENT_WAIT, (int*)0, data);
    clmsync(cp, 0, data, CL_MEM_HOST);
    CHECK(data[0] == -1);
    clforka(cp, 0, copy, &one, CL_EVENT_WAIT, raw, data);
    clmsync(cp, 0, data, CL_MEM_HOST);
    CHECK(data[0] == 3);

#define TEN 1, 1, 1, 1, 1, 1, 1, 1, 1, 2
    clforka(cp, 0, clsym(cp, 0, "many", 0), &one, CL_EVENT_WAIT, TEN, TEN, TEN, TEN, TEN, TEN, 0, 3, data);
    clmsync(cp, 0, data, CL_MEM_HOST);
    CHECK(data[0] == 321);
}

static void ranges(CLCONTEXT* cp, int* data)
{
    int four = 4, i;
    cl_kernel indices = clsym(cp, 0, "indices", 0), reverse = clsym(cp, 0, "reverse", 0);
    clndrange_t range = clndrange_init3d(0, four, 2, 0, four, 1, 0, four, 1);
    clndrange_t plane = clndrange_init2d(2, 2, 1, 1, 1, 1);
    clndrange_t beyond = clndrange_init4d(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12), same;

    clforka(cp, 0, indices, &range, CL_EVENT_NOWAIT, 4, 4, data);
    clfork(cp, 0, indices, &plane, CL_EVENT_NOWAIT);
    clmsync(cp, 0, data, CL_MEM_HOST);
    for (i = 0; i < N; i++)
        CHECK(data[i] == (i == 6 || i == 7 ? 2001 : 3002));

    clndrange_set4d(same, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
    CHECK(!memcmp(&same, &beyond, sizeof same) && same.dim == 4 && same.gtid[3] == 11);
    clndrange_set3d(same, 0, four, 2, 0, four, 1, 0, four, 1);
    CHECK(!memcmp(&same, &range, sizeof same));
    clndrange_set2d(same, 2, 2, 1, 1, 1, 1);
    CHECK(!memcmp(&same, &plane, sizeof same));

    clndrange_set1d(range, 0, N, 8);
    clarg_set_global(cp, reverse, 0, data);
    clarg_set_local(cp, reverse, 1, 8 * sizeof(int));
    clfork(cp, 0, reverse, &range, CL_EVENT_WAIT);
    clmsync(cp, 0, data, CL_MEM_HOST);
    CHECK(data[0] == 2001 && data[1] == 2001 && data[7] == 3002);
}

static void events(CLCONTEXT* cp, int* data)
{
    cl_kernel add = clsym(cp, 0, "add", 0);
    clndrange_t range = clndrange_init1d(0, N, 0);
    cl_event kernel, transfer;
    int i;

    data[0] = 0;
    use_and_release(clmsync(cp, 0, data, CL_MEM_DEVICE | CL_EVENT_WAIT | CL_EVENT_NORELEASE));
    CHECK(clforka(cp, 0, add, &range, CL_EVENT_WAIT, 1, data) == NULL);
    use_and_release(clfork(cp, 0, add, &range, CL_EVENT_WAIT | CL_EVENT_NORELEASE));

    kernel = clfork(cp, 0, add, &range, CL_EVENT_NOWAIT | CL_EVENT_WAIT);
    transfer = clmsync(cp, 0, data, CL_MEM_HOST | CL_EVENT_NOWAIT);
    CHECK(kernel && transfer && clflush(cp, 0, 0) == 0);
    CHECK(clwait(cp, 0, CL_KERNEL_EVENT | CL_EVENT_NORELEASE) == NULL);
    use_and_release(kernel);
    clwait(cp, 0, CL_MEM_EVENT | CL_EVENT_NORELEASE);
    use_and_release(transfer);
    CHECK(data[0] == 3);

    /* clwait must not release these again. */
    kernel = clfork(cp, 0, add, &range, CL_EVENT_NOWAIT);
    clRetainEvent(kernel);
    CHECK(clwaitev(cp, 0, kernel, 0) == kernel);
    transfer = clwaitev(cp, 0, clmsync(cp, 0, data, CL_MEM_HOST | CL_EVENT_NOWAIT), CL_EVENT_NORELEASE);
    clwait(cp, 0, CL_ALL_EVENT);
    use_and_release(kernel);
    use_and_release(transfer);

    /* No launch is dropped, values are captured at the call, and flags of 0 wait for everything. */
    for (i = 0; i < 3 * STDCL_EVENTLIST_MAX; i++)
        kernel = clforka(cp, 0, add, &range, CL_FAST, i % 2, data);
    clRetainEvent(kernel);
    clwait(cp, 0, 0);
    use_and_release(kernel);
    clmsync(cp, 0, data, CL_MEM_HOST);
    CHECK(data[0] == 4 + 3 * STDCL_EVENTLIST_MAX / 2);
}

int main(void)
{
    int* data = (int*)clmalloc(stddev, N * sizeof(int), 0);
    CHECK(clopen(stddev, "kernels.cl", CLLD_NOW));
    arguments(stddev, data);
    ranges(stddev, data);
    events(stddev, data);
    return PASSED();
}
