/* run_kernel FILE [acc]: runs k(int* out) as one group of 8, and prints what it leaves. */
#include <stdcl.h>

int main(int argc, char** argv)
{
    CLCONTEXT* cp = argc > 2 ? stdacc : stdcpu;
    cl_kernel kernel = clsym(cp, clopen(cp, argv[1], CLLD_NOW), "k", 0);
    if (!kernel)
        return 1;
    int* out = memset(clmalloc(cp, 8 * sizeof(int), 0), 0, 8 * sizeof(int));
    clndrange_t range = clndrange_init1d(0, 8, 8);
    clmsync(cp, 0, out, CL_MEM_DEVICE | CL_EVENT_WAIT);
    clforka(cp, 0, kernel, &range, CL_EVENT_WAIT, out);
    if (clerror())
        return 2;
    clmsync(cp, 0, out, CL_MEM_HOST | CL_EVENT_WAIT);
    for (int at = 0; at < 8; at++)
        printf("%d%c", out[at], at < 7 ? ' ' : '\n');
    return 0;
}
