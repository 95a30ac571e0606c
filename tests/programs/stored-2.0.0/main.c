/* main cpu|acc [FILE]: runs sums.cl from a program binary, from an object that is still to be
   linked if the name ends in .part, or else from what is linked into this program. */
#include <stdcl.h>
#include "check.h"

static cl_kernel link_part(CLCONTEXT* cp, const char* name)
{
    static unsigned char bytes[1 << 16];
    const unsigned char* start = bytes;
    size_t size = fread(bytes, 1, sizeof bytes, fopen(name, "rb"));
    cl_program part = clCreateProgramWithBinary(cp->devctx[0], 1, cp->dev, &size, &start, NULL, NULL);
    return clCreateKernel(clLinkProgram(cp->devctx[0], 1, cp->dev, "", 1, &part, NULL, NULL, NULL), "sums", NULL);
}

int main(int argc, char** argv)
{
    CLCONTEXT* cp = strcmp(argv[1], "acc") ? stdcpu : stdacc;
    cl_kernel kernel = argc > 2 && strstr(argv[2], ".part")
        ? link_part(cp, argv[2])
        : clsym(cp, argc > 2 ? clopen(cp, argv[2], CLLD_NOW) : NULL, "sums", 0);
    CHECK(kernel);
    int* values = clmalloc(cp, 16 * sizeof(int), 0);
    for (int at = 0; at < 16; at++)
        values[at] = at;
    clndrange_t range = clndrange_init1d(0, 16, 8);
    clmsync(cp, 0, values, CL_MEM_DEVICE | CL_EVENT_WAIT);
    clforka(cp, 0, kernel, &range, CL_EVENT_WAIT, values, 9.0f);
    clmsync(cp, 0, values, CL_MEM_HOST | CL_EVENT_WAIT);
    for (int at = 0, sum = 0; at < 15; at++) {
        sum = (at % 8 ? sum : 0) + at * (1 + at % 2);
        CHECK(values[at] == sum + 1);
    }
    CHECK(values[15] == 15);
    return PASSED();
}
