/* A launch through STDCL, and one call that fails. */
#include <stdcl.h>
#include "check.h"

int main(void)
{
    const char* source = "kernel void fill(global int* x, int a) { x[get_global_id(0)] = a; }";
    void* program = clsopen(stdcpu, source, CLLD_NOW);
    cl_kernel fill = clsym(stdcpu, program, "fill", CLLD_NOW);
    int* x = clmalloc(stdcpu, 32 * sizeof(int), 0);
    clndrange_t range = clndrange_init1d(0, 32, 8);

    clarg_set_global(stdcpu, fill, 0, x);
    clarg_set(stdcpu, fill, 1, 42);
    clfork(stdcpu, 0, fill, &range, CL_EVENT_WAIT);
    clforka(stdcpu, 0, fill, &range, CL_EVENT_NOWAIT, x, 43);
    clmsync(stdcpu, 0, x, CL_MEM_HOST | CL_EVENT_WAIT);
    CHECK(x[31] == 43);
    clwait(stdcpu, 9, CL_ALL_EVENT);
    clmctl(x, CL_MCTL_SET_DEVNUM, 0);
    CHECK(clmctl(x, CL_MCTL_GET_DEVNUM) == 0 && clfree(x) == 0);
    return PASSED();
}
