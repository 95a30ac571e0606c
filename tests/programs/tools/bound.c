/* Calls linked kernels by their bare names, in default contexts and in contexts of its own. */
#include <stdcl.h>
#include "check.h"

#ifdef __cplusplus
namespace inner {
#endif

static void use(CLCONTEXT* cp)
{
    clndrange_t range = clndrange_init1d(0, 1, 1);
    int* data = (int*)clmalloc(cp, sizeof(int), 0);

    *data = 1;
    clmsync(cp, 0, data, CL_MEM_DEVICE);
    if (cp)
        clexec(cp, 0, &range, scale, data);
    else
        exit(1);
#ifdef MISSPELT
    clexecb(cp, 0, &range, shfit, 2, data);
#endif
    clexecb(cp, 0, &range, shift, 2, data);
    clmsync(cp, 0, data, CL_MEM_HOST);
    CHECK(*data == 32);
}

#ifdef __cplusplus
}
using inner::use;
#endif

int main(void)
{
    stdcl_init();
    use(stdcpu);
    use(clcontext_create(NULL, CL_DEVICE_TYPE_CPU, 0, NULL, 0));
    use(clcontext_create(NULL, CL_DEVICE_TYPE_CPU, 1, NULL, 0));
    return PASSED();
}
