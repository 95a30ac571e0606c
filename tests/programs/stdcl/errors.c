/* Mistakes give an error and a message, never a crash. */
#include <errno.h>
#include <stdcl.h>
#include "check.h"

/* No header of COPRTHR 1.6 declared these, so programs do. */
extern int oclerrno, clerrno;

int main(void)
{
    CLCONTEXT* cp = stdcpu;
    clndrange_t range = clndrange_init1d(0, 8, 0), uneven = clndrange_init1d(0, 8, 3);
    void* program = clopen(cp, "kernels.cl", 0);
    cl_kernel add = clsym(cp, program, "add", 0);
    int foreign = 0, *small = (int*)clmalloc(cp, 32, 0), *large = (int*)clmalloc(cp, 64, 0);
    int* detached = (int*)clmalloc(cp, 64, CL_MEM_DETACHED);
    char *junk = (char*)"not a binary, and long enough to be looked at", *text;
    size_t size = strlen(junk);

    CHECK(oclerrno == 0 && clerrno == 0 && clerror() == NULL);
    CHECK(!clopen(cp, "missing.cl", 0) && clerrno == ENOENT);
    CHECK((text = clerror()) && strstr(text, "missing.cl") && clerror() == NULL);
    CHECK(!clopen(cp, "empty.cl", 0) && !clopen(NULL, "kernels.cl", 0) && !clsopen(cp, NULL, 0));
    CHECK(!clopen(cp, "broken.cl", 0) && oclerrno == CL_BUILD_PROGRAM_FAILURE && clerrno == -1);
    oclperror("build");
    clperror("build");
    CHECK(!clloadb(cp, 1, &junk, &size, 0) && !clloadb(cp, 0, &junk, &size, 0));
    CHECK(!clsym(cp, program, "ad", 0) && !clsym(stddev, program, "add", 0) && !clsym(NULL, 0, "add", 0));

    CHECK(!clmalloc(NULL, 4, 0) && !clmalloc(cp, (size_t)-1, 0) && clerrno == ENOMEM);
    CHECK(!clmrealloc(cp, small, (size_t)-1, 0) && clsizeofmem(small) == 32);
    CHECK(clmattach(cp, small) == EINVAL && clmdetach(detached) == EINVAL);
    CHECK(clmattach(cp, &foreign) == EFAULT && clmdetach(&foreign) == EFAULT && clfree(&foreign) == EFAULT);
    CHECK(clmctl(small, 99) == EINVAL && clmctl(small, CL_MCTL_SET_IMAGE2D, 1, 1, 0) == EPERM);
    CHECK(clmctl(small, CL_MCTL_SET_USRFLAGS, CL_MEM_READ_ONLY) == EPERM);
    CHECK(clmctl(detached, CL_MCTL_SET_IMAGE2D, 100, 100, 0) == EINVAL);
    CHECK(!clmsync(cp, 0, small, CL_EVENT_NOWAIT) && !clmsync(cp, 0, detached, CL_MEM_HOST | CL_EVENT_NOWAIT));
    CHECK(!clmsync(cp, 7, small, CL_MEM_HOST | CL_EVENT_NOWAIT) && !clmsync(NULL, 0, small, CL_MEM_HOST));
    CHECK(!clmcopy(cp, 0, large, small, CL_EVENT_NOWAIT));

    CHECK(!clfork(cp, 0, add, &range, CL_EVENT_NOWAIT) && oclerrno == CL_INVALID_KERNEL_ARGS);
    CHECK(clarg_set_global(cp, add, 1, &foreign) == (size_t)-1);
    CHECK(!clforka(cp, 0, add, &range, CL_EVENT_NOWAIT, 1.5, small) && clerrno == EINVAL);
    CHECK(!clforka(cp, 0, add, &range, CL_EVENT_NOWAIT, range, small) && oclerrno == CL_INVALID_ARG_SIZE);
    CHECK(!clforka(cp, 0, add, &uneven, CL_EVENT_NOWAIT, 1, small) && oclerrno == CL_INVALID_WORK_GROUP_SIZE);
    CHECK(!clfork(cp, 0, NULL, &range, 2) && !clfork(NULL, 0, add, &range, 2) && !clfork(cp, 1, add, &range, 2));
    CHECK(!clwait(NULL, 0, 0) && !clwait(cp, 1, 0) && !clwaitev(cp, 0, NULL, 0) && clflush(NULL, 0, 0) == -1);
    CHECK(clfork(cp, 0, add, &range, CL_EVENT_NOWAIT) && oclerrno == CL_INVALID_WORK_GROUP_SIZE);
    clwait(cp, 0, 0);
    CHECK(clclose(cp, program) == 0 && clclose(cp, program) == -1 && !clsym(cp, program, "add", 0));

    CHECK(!strcmp(oclerror_str(0), "OpenCL: CL_SUCCESS") && !strcmp(oclerror_str(-30), "OpenCL: CL_INVALID_VALUE"));
    CHECK(!strcmp(clerror_str(-1), "CL: CL_ERROR") && !strcmp(clerror_str(5), "CL: (error undefined)"));
    return PASSED();
}
