/* A kernel gets the pointer and the number that were passed, or is not launched.
 * Its kernels are in the file that is named, or linked in. */
#include <stdcl.h>
#include "check.h"

enum { N = 4096 };
enum sign { MINUS = -1, PLUS = 1 };

static CLCONTEXT* cp;
static clndrange_t one = clndrange_init1d(0, 1, 1);

#define LAUNCH(name, ...) clforka(cp, 0, clsym(cp, 0, #name, 0), &one, CL_EVENT_NOWAIT, __VA_ARGS__)
#define REFUSED(call, reason) CHECK(!(call) && strstr(clerror(), reason))

static void pointers(void)
{
    float* v = (float*)clmalloc(cp, N * sizeof(float), 0);
    cl_kernel bump = clsym(cp, 0, "bump", 0);
    memset(v, 0, N * sizeof(float));
    clmsync(cp, 0, v, CL_MEM_DEVICE);

    /* Every platform takes an offset that is aligned like this. It stays set, as any argument. */
    CHECK(LAUNCH(bump, 7, v) && LAUNCH(bump, 2.0f, v + 1024) && clfork(cp, 0, bump, &one, CL_EVENT_NOWAIT));
    CHECK(LAUNCH(look_up, v + 1024, v + 2048));
    CHECK(clarg_set(cp, bump, 1, v + 3072) == 0 && clfork(cp, 0, bump, &one, CL_EVENT_NOWAIT));
    CHECK(clarg_set_global(cp, bump, 1, v + 5) == 20 && clfork(cp, 0, bump, &one, CL_EVENT_NOWAIT));
    clmsync(cp, 0, v, CL_MEM_HOST);
    CHECK(v[0] == 9 && v[5] == 0 && v[1024] == 4 && v[2048] == 4 && v[3072] == 2);

    if (getenv("ANY_OFFSET")) {
        CHECK(LAUNCH(bump, 3.0f, v + 1) && LAUNCH(previous, v + 2) && LAUNCH(look_up, v + 2, v + 3));
        CHECK(LAUNCH(span, v + 7, v + N));
        clmsync(cp, 0, v, CL_MEM_HOST);
        CHECK(v[0] == 9 && v[1] == 3 && v[2] == 3 && v[3] == 3 && v[7] == N - 7);
    } else {
        REFUSED(LAUNCH(bump, 3.0f, v + 1), "the pointer is 4 bytes into its block");
        clmsync(cp, 0, v, CL_MEM_HOST);
        CHECK(v[0] == 9 && v[1] == 0);
    }
    REFUSED(LAUNCH(bump, v, v), "takes `float`, not a pointer");
    REFUSED(LAUNCH(bump, 1.0f, (size_t)v), "not a number");
    REFUSED(LAUNCH(bump, 1.0f, 1.0), "not a number");
    CHECK(LAUNCH(bump, 1.0f, v + 1024));
    clfree(v);
    clwait(cp, 0, 0);
}

static void numbers(double* out)
{
    cl_kernel kernel = clsym(cp, 0, "numbers", 0);
    enum sign sign = MINUS;
    struct { unsigned three : 2; } bits = {3};
    const short negative = -5;
    cl_int2 pair = {{1, 2}};
    cl_float2 floats = {{1, 2}};

    CHECK(LAUNCH(numbers, -3, (size_t)65535, 8.0, negative, 7, 4000000000u, out));
    clmsync(cp, 0, out, CL_MEM_HOST);
    CHECK(out[0] == -3 && out[1] == 65535 && out[2] == 8 && out[3] == -5 && out[4] == 7 && out[5] == 4e9);
    CHECK(LAUNCH(numbers, 'a', bits.three, -2.0f, sign, 0.1, 0.5f, out));
    CHECK(clarg_set(cp, kernel, 2, (cl_long)-9) == 0 && clarg_set(cp, kernel, 5, (cl_long)3) == 0);
    clfork(cp, 0, kernel, &one, CL_EVENT_WAIT);
    clmsync(cp, 0, out, CL_MEM_HOST);
    CHECK(out[0] == 97 && out[1] == 3 && out[2] == -9 && out[3] == -1 && out[4] == 0.1f && out[5] == 3);

    REFUSED(LAUNCH(numbers, 256, 0, 0, 0, 0, 0, out), "256 does not fit `char`");
    REFUSED(LAUNCH(numbers, 0, 0, 2.5f, 0, 0, 0, out), "2.5 does not fit `int`");
    REFUSED(LAUNCH(numbers, 0, 0, (cl_long)1 << 32, 0, 0, 0, out), "does not fit `int`");
    REFUSED(LAUNCH(numbers, 0, 0, 0, 0, 1e300, 0, out), "does not fit `float`");
    REFUSED(LAUNCH(numbers, 0, 0, 0, out, 0, 0, out), "takes `long`, not a pointer");
    REFUSED(LAUNCH(numbers, 0, 0, 0, 0, 0, floats, out), "takes `double`");
    REFUSED(LAUNCH(others, pair), "takes `float2`");
    REFUSED(LAUNCH(others, 1.0), "takes `float2`, not a number");
    REFUSED(LAUNCH(others, floats, (int*)0), "local memory");
    CHECK(clarg_set(cp, kernel, 2, 0.5) == -1);
}

static void aliases(double* out)
{
    cl_float4 colour = {{0, 0, 0, 3}};
    cl_int4 integers = {{0, 0, 0, 3}};
    struct { int count; } tally = {4};

    CHECK(LAUNCH(aliases, 1, 2.0, colour, tally, out));
    clmsync(cp, 0, out, CL_MEM_HOST);
    CHECK(out[0] == 1 && out[1] == 2 && out[2] == 3 && out[3] == 4);
    REFUSED(LAUNCH(aliases, 1, out, colour, tally, out), "not a pointer");
    REFUSED(LAUNCH(aliases, 1, 2, integers, tally, out), "not a vector of another type");
    REFUSED(LAUNCH(aliases, 1, 2, colour, 4.0f, out), "not a number");
}

int main(int argc, char** argv)
{
    double* out = (double*)clmalloc(cp = stdacc ? stdacc : stddev, 6 * sizeof(double), 0);
    CHECK(argc == 1 || clopen(cp, argv[1], 0));
    pointers();
    numbers(out);
    if (!getenv("NO_SOURCE"))
        aliases(out);
    return PASSED();
}
