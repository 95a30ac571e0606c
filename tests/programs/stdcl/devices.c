/* One kernel and one block over every device of every platform. */
#include <stdcl.h>
#include "check.h"

int main(int argc, char** argv)
{
    CLCONTEXT* cp = clcontext_create_stdnpu(argv[argc - 1], CL_DEVICE_TYPE_CPU, 0, NULL, 0);
    cl_kernel add = clsym(cp, clopen(cp, "kernels.cl", 0), "add", 0);
    clndrange_t range = clndrange_init1d(0, 1, 1);
    int* data = (int*)clmalloc(cp, sizeof(int), 0);
    cl_uint device;

    *data = 0;
    clarg_set(cp, add, 0, 10);
    clarg_set_global(cp, add, 1, data);
    for (device = 0; device < clgetndev(cp); device++) {
        clmsync(cp, device, data, CL_MEM_DEVICE | CL_EVENT_NOWAIT);
        CHECK(clmctl(data, CL_MCTL_GET_DEVNUM) == (int)device);
        clfork(cp, device, add, &range, CL_EVENT_NOWAIT);
        clmsync(cp, device, data, CL_MEM_HOST | CL_EVENT_NOWAIT);
        clwait(cp, device, CL_ALL_EVENT);
    }
    printf("%u platforms, sum %d\n", cp->nctx, *data);
    return clcontext_destroy(cp);
}
