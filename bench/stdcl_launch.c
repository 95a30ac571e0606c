/* Times a tiny launch through STDCL, and through the OpenCL calls that it stands for.
 * Prints the seconds of each. */
#define _POSIX_C_SOURCE 200809L
#include <stdcl.h>
#include <time.h>

enum { ITEMS = 64, LAUNCHES = 20000, ROUNDS = 7 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void keep_least(double* least, double start)
{
    double each = (now() - start) / LAUNCHES;
    if (each < *least)
        *least = each;
}

int main(void)
{
    CLCONTEXT* cp = stdcpu;
    if (!cp)
        return 1;
    const char* source = "kernel void add(global uint* p, uint n) { p[get_global_id(0)] += n; }";
    cl_kernel kernel = clsym(cp, clsopen(cp, source, CLLD_NOW), "add", CLLD_NOW);
    cl_uint* counts = clmalloc(cp, ITEMS * sizeof *counts, 0);
    if (!kernel || !counts)
        return 1;
    cl_uint raw_counts[ITEMS] = {0};
    cl_mem raw =
        clCreateBuffer(cp->devctx[0], CL_MEM_COPY_HOST_PTR, sizeof raw_counts, raw_counts, NULL);
    for (int i = 0; i < ITEMS; i++)
        counts[i] = 0;
    clmsync(cp, 0, counts, CL_MEM_DEVICE | CL_EVENT_WAIT);

    const cl_uint one = 1;
    const size_t items = ITEMS;
    clndrange_t range = clndrange_init1d(0, ITEMS, ITEMS);
    double through_stdcl = 1, through_opencl = 1;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int i = 0; i < LAUNCHES; i++)
            clforka(cp, 0, kernel, &range, CL_EVENT_WAIT, counts, one);
        keep_least(&through_stdcl, start);

        start = now();
        for (int i = 0; i < LAUNCHES; i++) {
            clSetKernelArg(kernel, 0, sizeof raw, &raw);
            clSetKernelArg(kernel, 1, sizeof one, &one);
            clEnqueueNDRangeKernel(cp->cmdq[0], kernel, 1, NULL, &items, &items, 0, NULL, NULL);
            clFinish(cp->cmdq[0]);
        }
        keep_least(&through_opencl, start);
    }

    clmsync(cp, 0, counts, CL_MEM_HOST | CL_EVENT_WAIT);
    clEnqueueReadBuffer(cp->cmdq[0], raw, CL_TRUE, 0, sizeof raw_counts, raw_counts, 0, NULL, NULL);
    printf("%.9g %.9g\n", through_stdcl, through_opencl);
    return counts[0] == ROUNDS * LAUNCHES && raw_counts[0] == counts[0] ? 0 : 1;
}
