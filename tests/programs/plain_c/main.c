/* Runs the plain-C kernels: those linked in, or those of the file that it is given. */
#include <stdcl.h>
#include "check.h"

int main(int argc, char** argv)
{
    void* program = clopen(stdcpu, argc > 1 ? argv[1] : NULL, CLLD_NOW);
    clndrange_t one = clndrange_init1d(0, 1, 1), all = clndrange_init1d(0, 64, 16);
    float* values = clmalloc(stdcpu, 64 * sizeof(float), 0);
    void* view = clmalloc(stdcpu, 16, 0);
    cl_kernel mixed = clsym(stdcpu, program, "mixed", 0);

    for (int i = 0; i < 64; i++)
        values[i] = i;
    clmsync(stdcpu, 0, values, CL_MEM_DEVICE);
    clforka(stdcpu, 0, clsym(stdcpu, program, "publish", 0), &one, CL_EVENT_NOWAIT, view, values, 40);
    clforka(stdcpu, 0, clsym(stdcpu, program, "through_view", 0), &all, CL_EVENT_NOWAIT, view);
    clarg_set_local(stdcpu, mixed, 1, 16 * sizeof(float));
    clforka(stdcpu, 0, mixed, &all, CL_EVENT_NOWAIT, values);
    clmsync(stdcpu, 0, values, CL_MEM_HOST);
    for (int i = 0; i < 64; i++)
        CHECK(values[i] == (i ^ 1) * (i < 40 ? 2 : 1) + 8);
    return PASSED();
}
