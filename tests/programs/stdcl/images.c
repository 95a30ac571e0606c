#include <stdcl.h>
#include "check.h"

static const char source[] =
    "__kernel void doubled(__read_only image2d_t in, __write_only image2d_t out) {\n"
    "    const sampler_t nearest = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP;\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    write_imagef(out, at, 2.0f * read_imagef(in, nearest, at));\n}\n";

int main(void)
{
    CLCONTEXT* cp = stddev;
    const int width = 8, height = 4, n = 32;
    cl_kernel doubled = clsym(cp, clsopen(cp, source, 0), "doubled", 0);
    clndrange_t range = clndrange_init2d(0, width, 0, 0, height, 0);
    cl_image_format bytes = {CL_RGBA, CL_UNORM_INT8};
    cl_float4* in = (cl_float4*)clmalloc(cp, n * sizeof *in, CL_MEM_DETACHED);
    cl_uchar4* out = (cl_uchar4*)clmalloc(cp, n * sizeof *out, CL_MEM_DETACHED);
    cl_float4* flat = (cl_float4*)clmalloc(cp, n * sizeof *flat, 0);
    cl_float4* row = (cl_float4*)clmalloc(cp, n, CL_MEM_IMAGE2D);
    cl_float4* other_row = (cl_float4*)clmalloc(cp, n, CL_MEM_IMAGE2D);
    int i;

    CHECK(clmctl(in, CL_MCTL_SET_IMAGE2D, width, height, 0) == 0);
    CHECK(clmctl(out, CL_MCTL_SET_IMAGE2D, (size_t)width, (size_t)height, &bytes) == 0);
    CHECK(clmattach(cp, in) == 0 && clmattach(cp, out) == 0);
    CHECK(clmctl(in, CL_MCTL_GET_STATUS) == 0x307 && clsizeofmem(row) == n * sizeof *row);
    for (i = 0; i < n; i++)
        in[i].x = in[i].y = in[i].z = in[i].w = (float)i / 255.0f;
    clmsync(cp, 0, in, CL_MEM_DEVICE | CL_EVENT_NOWAIT);
    clarg_set_global(cp, doubled, 0, in);
    clarg_set_global(cp, doubled, 1, out);
    clfork(cp, 0, doubled, &range, CL_EVENT_NOWAIT);
    clmsync(cp, 0, out, CL_MEM_HOST);

    clmcopy(cp, 0, in, flat, 0);
    clmcopy(cp, 0, flat, row, 0);
    clmcopy(cp, 0, row, other_row, 0);
    clmsync(cp, 0, other_row, CL_MEM_HOST);
    for (i = 0; i < n; i++)
        CHECK(out[i].w == 2 * i && other_row[i].y == in[i].y);
    return PASSED();
}
