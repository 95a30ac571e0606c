/* The values and the transitive includes that programs rely on. */
#define ALLOW_DEPRECATED_FLAGS
#include <stdcl.h>
#include "check.h"

#ifndef __STDCL__
#error __STDCL__ is missing
#endif

int main(void)
{
    cl_float4 v;
    CONTEXT* cp = stdrpu;
    uint32_t word = 0;
    ssize_t size = (ssize_t)offsetof(struct clndrange_struct, ltid);

    CHECK(CLLD_DEFAULT == 0 && CLLD_LAZY == 1 && CLLD_NOW == 2 && CLLD_NOBUILD == 4 && CLLD_GLOBAL == 8);
    CHECK(CL_FAST == 0 && CL_EVENT_WAIT == 1 && CL_EVENT_NOWAIT == 2 && CL_EVENT_RELEASE == 4);
    CHECK(CL_EVENT_NORELEASE == 8 && CL_KERNEL_EVENT == 0x10 && CL_MEM_EVENT == 0x20 && CL_ALL_EVENT == 0x30);
    CHECK(CL_MEM_RO == 1 && CL_MEM_WO == 2 && CL_MEM_RW == 3 && CL_MEM_NOCOPY == 0x400);
    CHECK(CL_MEM_HOST == 0x100 && CL_MEM_DEVICE == 0x200 && CL_MEM_DETACHED == 0x1000);
    CHECK(CL_MEM_NOFORCE == 0x2000 && CL_MEM_IMAGE2D == 0x10000);
    CHECK(CL_MEM_CLBUF == 0x100000 && CL_MEM_GLBUF == 0x200000 && CL_MEM_GLTEX2D == 0x2000000);
    CHECK(CL_MEM_GLTEX3D == 0x4000000 && CL_MEM_GLRBUF == 0x8000000);
    CHECK(CL_MCTL_GET_STATUS == 1 && CL_MCTL_GET_DEVNUM == 2 && CL_MCTL_SET_DEVNUM == 3);
    CHECK(CL_MCTL_MARK_CLEAN == 4 && CL_MCTL_SET_IMAGE2D == 5 && CL_MCTL_SET_USRFLAGS == 6);
    CHECK(CL_MCTL_CLR_USRFLAGS == 7 && STDCL_EVENTLIST_MAX == 1024);
    CHECK(CL_DEVICE_TYPE_RPU == CL_DEVICE_TYPE_ACCELERATOR);

    cl_float4_x(v) = 1, cl_float4_y(v) = 2, cl_float4_z(v) = 3, cl_float4_w(v) = 4;
    CHECK(v.x == 1 && v.y == 2 && v.z == 3 && v.w == 4);
    CHECK(size == 9 * sizeof(size_t) && sizeof(clndrange_t) == 13 * sizeof(size_t));
    CHECK(!cp && !word && strlen("a") == 1 && strcasecmp("A", "a") == 0);
    return PASSED();
}
