/* A reduction with barriers, on the accelerator. */
#include <stdcl.h>

enum { GROUPS = 100, GROUP = 256 };

int main(void)
{
    CLCONTEXT* cp = stdacc;
    if (!cp) {
        puts("no accelerator");
        return 1;
    }
    cl_kernel kernel = clsym(cp, clopen(cp, "reduce.cl", CLLD_NOW), "reduce", CLLD_NOW);
    cl_uint* numbers = clmalloc(cp, GROUPS * GROUP * sizeof(cl_uint), 0);
    cl_uint* sums = clmalloc(cp, GROUPS * sizeof(cl_uint), 0);
    if (!kernel || !numbers || !sums)
        return 1;
    for (cl_uint i = 0; i < GROUPS * GROUP; i++)
        numbers[i] = i * i * 31;

    clndrange_t range = clndrange_init1d(0, GROUPS * GROUP, GROUP);
    clmsync(cp, 0, numbers, CL_MEM_DEVICE | CL_EVENT_NOWAIT);
    clarg_set_global(cp, kernel, 0, numbers);
    clarg_set_global(cp, kernel, 1, sums);
    clarg_set_local(cp, kernel, 2, GROUP * sizeof(cl_uint));
    clfork(cp, 0, kernel, &range, CL_EVENT_NOWAIT);
    clmsync(cp, 0, sums, CL_MEM_HOST | CL_EVENT_WAIT);

    int right = 0;
    for (int group = 0; group < GROUPS; group++) {
        cl_uint sum = 0;
        for (int i = 0; i < GROUP; i++)
            sum += numbers[group * GROUP + i];
        right += sums[group] == sum;
    }
    printf("%d of %d sums are right.\n", right, GROUPS);
    return right != GROUPS;
}
