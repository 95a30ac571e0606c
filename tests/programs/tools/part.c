/* A library or part of a program, with a kernel of its own. NAME is both. */
#include <stdcl.h>

#define JOIN(a, b) a##b
#define FUNCTION(name) JOIN(run_, name)
#define LAUNCH(name, ...) clexecb(stdcpu, 0, &range, name, __VA_ARGS__)

int FUNCTION(NAME)(void)
{
    clndrange_t range = clndrange_init1d(0, 1, 1);
    int* out = clmalloc(stdcpu, sizeof(int), 0);
    LAUNCH(NAME, out);
    clmsync(stdcpu, 0, out, CL_MEM_HOST);
    return *out;
}
