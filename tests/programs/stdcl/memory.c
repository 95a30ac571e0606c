/* Allocating, attaching, syncing and copying. */
#include <stdcl.h>
#include "check.h"

enum { N = 64, BYTES = N * sizeof(int), ATTACHED = 4, DIRTY = 0x10 };

static int control(void* ptr, int op, ...)
{
    va_list arguments;
    int result;
    va_start(arguments, op);
    result = clmctl_va(ptr, op, arguments);
    va_end(arguments);
    return result;
}

static int* filled(int* data, int first)
{
    int i;
    CHECK(data && (uintptr_t)data % 16 == 0);
    for (i = 0; i < N; i++)
        data[i] = first + i;
    return data;
}

int main(void)
{
    CLCONTEXT* cp = stdcpu;
    cl_kernel add = clsym(cp, clopen(cp, "kernels.cl", 0), "add", 0);
    clndrange_t range = clndrange_init1d(0, N, 0);
    int *a = filled((int*)clmalloc(cp, BYTES, CL_MEM_RW | CL_MEM_NOCOPY), 100), *b, *c, foreign = 0;

    CHECK(clsizeofmem(a) == BYTES && clsizeofmem(&foreign) == 0 && clsizeofmem(NULL) == 0);
    CHECK(clmemptr(cp, a + N - 1) == a && !clmemptr(cp, a + N) && !clmemptr(cp, &foreign));
    CHECK(clmctl(a, CL_MCTL_GET_STATUS) == 7 && clmctl(a, CL_MCTL_GET_DEVNUM) == -1);

    /* Data moves only when asked, and an interior pointer stands for its whole block. */
    CHECK(clmsync(cp, 0, a + 9, CL_MEM_DEVICE | CL_MEM_HOST) == NULL && clmctl(a, CL_MCTL_GET_DEVNUM) == 0);
    CHECK(clarg_set_global(cp, add, 1, a + 3) == 3 * sizeof(int));
    clarg_set(cp, add, 0, 1);
    clfork(cp, 0, add, &range, CL_EVENT_WAIT);
    CHECK(a[0] == 100);
    clmsync(cp, 0, a + 5, CL_MEM_HOST);
    CHECK(a[0] == 101 && a[N - 1] == 100 + N && clmctl(a, CL_MCTL_GET_DEVNUM) == -1);

    a[0] = -1;
    clmsync(cp, 0, a, CL_MEM_HOST | CL_MEM_NOFORCE);
    CHECK(a[0] == -1 && control(a, CL_MCTL_SET_DEVNUM, 0) == 0);
    clmsync(cp, 0, a, CL_MEM_DEVICE | CL_MEM_NOFORCE);
    clmsync(cp, 0, a, CL_MEM_HOST | CL_MEM_NOFORCE);
    CHECK(a[0] == 101);

    /* Attaching uploads, and detaching copies nothing back. */
    b = filled((int*)clmalloc(NULL, BYTES, CL_MEM_DETACHED), 200);
    c = (int*)clmalloc(cp, 2 * BYTES, CL_MEM_DETACHED);
    CHECK(!(clmctl(c, CL_MCTL_GET_STATUS) & ATTACHED) && clmattach(cp, b) == 0 && clmattach(cp, c) == 0);
    clforka(cp, 0, add, &range, CL_EVENT_WAIT, 5, b);
    CHECK(clmcopy(cp, 0, b + 1, c + 2, CL_EVENT_NOWAIT) && (clmctl(c, CL_MCTL_GET_STATUS) & DIRTY));
    CHECK(clmctl(c, CL_MCTL_MARK_CLEAN) == 0 && !(clmctl(c, CL_MCTL_GET_STATUS) & DIRTY));
    CHECK(clmdetach(b) == 0 && b[0] == 200);
    clmsync(cp, 0, c, CL_MEM_HOST);
    CHECK(c[0] == 205 && c[N - 1] == 204 + N);

    a = (int*)clmrealloc(cp, a, 1000 * BYTES, 0);
    CHECK(clsizeofmem(a) == 1000 * BYTES && a[N - 1] == 100 + N);
    clforka(cp, 0, add, &range, CL_EVENT_NOWAIT, 1, a);
    clmsync(cp, 0, a, CL_MEM_HOST | CL_EVENT_NOWAIT);
    a = (int*)clmrealloc(cp, a, BYTES, CL_MEM_DETACHED);
    CHECK(a[0] == 102 && !(clmctl(a, CL_MCTL_GET_STATUS) & ATTACHED) && clfree(a) == 0);
    a = (int*)clmrealloc(cp, NULL, BYTES, 0);
    CHECK(clsizeofmem(a) == BYTES);

    /* With this flag a CPU device works in the host block itself. */
    CHECK(clmctl(b, CL_MCTL_SET_USRFLAGS, CL_MEM_USE_HOST_PTR) == 0 && clmattach(cp, b) == 0);
    clforka(cp, 0, add, &range, CL_EVENT_WAIT, 1, b);
    if (strstr(cp->platform_extensions, "cl_coprthr_remote")) /* not on another machine */
        clmsync(cp, 0, b, CL_MEM_HOST | CL_EVENT_WAIT);
    CHECK(b[0] == 201 && clmdetach(b) == 0);
    CHECK(clmctl(b, CL_MCTL_CLR_USRFLAGS, (cl_mem_flags)CL_MEM_USE_HOST_PTR) == 0 && clmattach(cp, b) == 0);
    clforka(cp, 0, add, &range, CL_EVENT_WAIT, 1, b);
    CHECK(b[0] == 201 && clfree(a) == 0 && clfree(b) == 0 && clfree(c) == 0 && clfree(NULL) == 0);

    /* Freeing waits for a transfer into the block, and an empty block is a block. */
    a = (int*)clmalloc(cp, 64 << 20, 0);
    CHECK(clmsync(cp, 0, a, CL_MEM_HOST | CL_EVENT_NOWAIT) && clfree(a) == 0);
    a = (int*)clmalloc(cp, 0, 0);
    CHECK(a && clsizeofmem(a) == 0 && clmsync(cp, 0, a, CL_MEM_DEVICE | CL_EVENT_NOWAIT) && clfree(a) == 0);
    clwait(cp, 0, 0);
    return PASSED();
}
