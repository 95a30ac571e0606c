/* Finds linked kernels in two contexts, or those of the file that it is given. */
#include <stdcl.h>
#include "check.h"

static void use(CLCONTEXT* cp, const char* file)
{
    clndrange_t range = clndrange_init1d(0, 64, 0);
    void* handle = clopen(cp, file, CLLD_NOW);
    int *data = (int*)clmalloc(cp, 64 * sizeof(int), 0), i;

    for (i = 0; i < 64; i++)
        data[i] = i;
    clmsync(cp, 0, data, CL_MEM_DEVICE);
    clforka(cp, 0, clsym(cp, handle, "scale", CLLD_NOW), &range, CL_EVENT_NOWAIT, data);
    clforka(cp, 0, clsym(cp, handle, "shift", CLLD_NOW), &range, CL_EVENT_NOWAIT, 1, data);
    clmsync(cp, 0, data, CL_MEM_HOST);
    for (i = 0; i < 64; i++)
        CHECK(data[i] == 30 * i + 1);
}

int main(int argc, char** argv)
{
    stdcl_init();
    use(stddev, argc > 1 ? argv[1] : NULL);
    use(stdcpu, argc > 1 ? argv[1] : NULL);
    return PASSED();
}
