/* Finds its kernel by name, so nothing here refers to the kernel's object. */
#include <stdcl.h>

int ask(void)
{
    clndrange_t range = clndrange_init1d(0, 1, 1);
    cl_kernel kernel = clsym(stdcpu, NULL, "answer", 0);
    int* out = clmalloc(stdcpu, sizeof(int), 0);
    if (!kernel)
        return -1;
    clforka(stdcpu, 0, kernel, &range, CL_EVENT_WAIT, out);
    clmsync(stdcpu, 0, out, CL_MEM_HOST | CL_EVENT_WAIT);
    return *out;
}
