/* STDCL: a simple interface to OpenCL, in the style of the C library. See stdcl(3).
 * Link with -lstdcl. */
#ifndef _STDCL_H
#define _STDCL_H

#if defined(__STDCL_KERNEL_VERSION__) && __STDCL_KERNEL_VERSION__ >= 020000

/* The SDK's kernel compiler predefines all that a kernel gets from this header. */

#elif defined(__OPENCL_VERSION__)

/* Vector literals that are also valid in plain-C kernels: __builtin_vector_float2(x, y). */
#define __builtin_vector_char2 (char2)
#define __builtin_vector_char4 (char4)
#define __builtin_vector_uchar2 (uchar2)
#define __builtin_vector_uchar4 (uchar4)
#define __builtin_vector_int2 (int2)
#define __builtin_vector_int4 (int4)
#define __builtin_vector_uint2 (uint2)
#define __builtin_vector_uint4 (uint4)
#define __builtin_vector_float2 (float2)
#define __builtin_vector_float4 (float4)
#define __builtin_vector_double2 (double2)

#else /* the host */

#ifndef __STDCL__
#define __STDCL__
#endif

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#ifdef _WIN32
/* It has a type named CONTEXT, so it must come before the macro of that name. */
#include <windows.h>
#else
#include <strings.h>
#endif

/* Unless the program names a version, it gets every OpenCL call, the old ones without warnings. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#ifndef CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#endif
#ifndef CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#endif
#ifndef CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#endif
#endif

/* Khronos's header hides .x, .y, .z and .w under -std=c99 and -std=c++98. */
#if defined(__GNUC__) && defined(__STRICT_ANSI__)
#pragma push_macro("__STRICT_ANSI__")
#undef __STRICT_ANSI__
#include <CL/cl_platform.h>
#pragma pop_macro("__STRICT_ANSI__")
#endif
#include <CL/cl.h>
#include <CL/cl_gl.h>

#define cl_float4_x(v) ((v).s[0])
#define cl_float4_y(v) ((v).s[1])
#define cl_float4_z(v) ((v).s[2])
#define cl_float4_w(v) ((v).s[3])

/* Flags of clopen and its relatives. Only CLLD_NOBUILD has an effect. */
#define CLLD_DEFAULT 0
#define CLLD_LAZY 1
#define CLLD_NOW 2
#define CLLD_NOBUILD 4
#define CLLD_GLOBAL 8

/* Flags of launches, transfers and waits. */
#define CL_FAST 0
#define CL_EVENT_WAIT 0x01
#define CL_EVENT_NOWAIT 0x02
#ifdef ALLOW_DEPRECATED_FLAGS
#define CL_EVENT_RELEASE 0x04 /* ignored */
#endif
#define CL_EVENT_NORELEASE 0x08
#define CL_KERNEL_EVENT 0x10
#define CL_MEM_EVENT 0x20
#define CL_ALL_EVENT 0x30

/* Flags of memory. The first four are ignored. */
#define CL_MEM_RO 0x1
#define CL_MEM_WO 0x2
#define CL_MEM_RW 0x3
#define CL_MEM_NOCOPY 0x400
#define CL_MEM_HOST 0x100
#define CL_MEM_DEVICE 0x200
#define CL_MEM_DETACHED 0x1000
#define CL_MEM_NOFORCE 0x2000
#define CL_MEM_IMAGE2D 0x10000

/* Operations of clmctl. */
#define CL_MCTL_GET_STATUS 1
#define CL_MCTL_GET_DEVNUM 2
#define CL_MCTL_SET_DEVNUM 3
#define CL_MCTL_MARK_CLEAN 4
#define CL_MCTL_SET_IMAGE2D 5
#define CL_MCTL_SET_USRFLAGS 6
#define CL_MCTL_CLR_USRFLAGS 7

/* Bits of CL_MCTL_GET_STATUS. */
#define STDCL_MEM_READABLE 0x1
#define STDCL_MEM_WRITABLE 0x2
#define STDCL_MEM_ATTACHED 0x4
#define STDCL_MEM_DIRTY 0x10
#define STDCL_MEM_IMAGE 0x300

/* For programs that size their own lists by it. Launches are not limited to it. */
#define STDCL_EVENTLIST_MAX 1024

#define CL_DEVICE_TYPE_RPU CL_DEVICE_TYPE_ACCELERATOR

#if defined(_WIN32) && !defined(STDCL_STATIC)
#define __STDCL_DATA extern __declspec(dllimport)
#else
#define __STDCL_DATA extern
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Contexts ---- */

/* Made only by the library. The fields are for dropping to raw OpenCL, and are read-only. */
typedef struct _clcontext_ptr_struct {
    unsigned int context_id; /* 1 to 6 for the default contexts, else 0 */
    cl_uint devtyp;
    cl_uint ndev;
    cl_uint nctx;           /* platforms */
    cl_device_id* dev;      /* [ndev] */
    cl_command_queue* cmdq; /* [ndev] */
    cl_context* devctx;     /* [ndev] */
    cl_uint* devctxi;       /* [ndev], indices into xxxctx */
    cl_context* xxxctx;     /* [nctx] */
    char* platform_name;
    char* platform_vendor;
    char* platform_version;
    char* platform_profile;
    char* platform_extensions;
} CLCONTEXT;

#ifndef STDCL_NO_CONTEXT_MACRO
#define CONTEXT CLCONTEXT
#endif

/* Set before main. NULL if disabled or without devices. */
__STDCL_DATA CLCONTEXT* stddev;
__STDCL_DATA CLCONTEXT* stdcpu;
__STDCL_DATA CLCONTEXT* stdgpu;
__STDCL_DATA CLCONTEXT* stdrpu;
__STDCL_DATA CLCONTEXT* stdacc;
__STDCL_DATA CLCONTEXT* stdnpu;

/* On Windows, sets them where the program itself has no file that includes this header: for a
 * DLL, say. Never call it from DllMain. A second call does nothing. */
void stdcl_init(void);
void init_stdcl(void);

struct clstat_info {
    cl_uint impid; /* 1 AMD, 2 NVIDIA, 3 coprthr, 4 Intel, 0 another platform */
    cl_uint ndev, nprg, nkrn;
};

struct cldev_info {
    cl_device_type dev_type;
    cl_uint dev_vendor_id, dev_max_core, dev_max_wi_dim;
    size_t dev_max_wi_sz[4], dev_max_wg_sz;
    cl_uint dev_pref_vec_char, dev_pref_vec_short, dev_pref_vec_int, dev_pref_vec_long;
    cl_uint dev_pref_vec_float, dev_pref_vec_double;
    cl_uint dev_max_freq;
    cl_bitfield dev_addr_bits;
    cl_ulong dev_global_mem_sz, dev_max_mem_alloc_sz, dev_local_mem_sz;
    cl_bool dev_img_sup;
    cl_uint dev_max_img_args_r, dev_max_img_args_w;
    size_t dev_img2d_max_width, dev_img2d_max_height;
    size_t dev_img3d_max_width, dev_img3d_max_height, dev_img3d_max_depth;
    cl_uint dev_max_samplers;
    size_t dev_max_param_sz;
    cl_uint dev_mem_base_addr_align;
    char dev_name[256], dev_vendor[256], dev_version[256], dev_drv_version[256];
    cl_uint dev_max_wi_sz_is_symmetric;
};

cl_uint clgetndev(CLCONTEXT* cp);
int clstat(CLCONTEXT* cp, struct clstat_info* info);
int clgetdevinfo(CLCONTEXT* cp, struct cldev_info* info);
void clfreport_devinfo(FILE* file, size_t ndev, const struct cldev_info* info);
#ifdef _WIN32
void __stdcl_report_devinfo(size_t (*write)(const void*, size_t, size_t, FILE*), FILE* file,
                            size_t ndev, const struct cldev_info* info);
#define clfreport_devinfo(file, ndev, info) __stdcl_report_devinfo(fwrite, file, ndev, info)
#endif

CLCONTEXT* clcontext_create(const char* platforms, int devtyp, size_t ndevmax,
                            const cl_context_properties* extra, int lock_key);
CLCONTEXT* clcontext_create_stdnpu(const char* platforms, int devtyp, size_t ndevmax,
                                   const cl_context_properties* extra, int lock_key);
int clcontext_destroy(CLCONTEXT* cp);

/* ---- Programs and kernels ---- */

void* clopen(CLCONTEXT* cp, const char* file, int flags);
void* clsopen(CLCONTEXT* cp, const char* source, int flags);
void* clload(CLCONTEXT* cp, const void* source, size_t size, int flags);
void* clloadb(CLCONTEXT* cp, int count, char** binaries, size_t* sizes, int flags);
void* clbuild(CLCONTEXT* cp, void* handle, const char* options, int flags);
cl_kernel clsym(CLCONTEXT* cp, void* handle, const char* name, int flags);
int clclose(CLCONTEXT* cp, void* handle);

/* ---- Memory ---- */

void* clmalloc(CLCONTEXT* cp, size_t size, int flags);
void* clmrealloc(CLCONTEXT* cp, void* ptr, size_t size, int flags);
int clfree(void* ptr);
size_t clsizeofmem(void* ptr);
int clmattach(CLCONTEXT* cp, void* ptr);
int clmdetach(void* ptr);
cl_event clmsync(CLCONTEXT* cp, unsigned int devnum, void* ptr, int flags);
cl_event clmcopy(CLCONTEXT* cp, unsigned int devnum, void* src, void* dst, int flags);
void* clmemptr(CLCONTEXT* cp, void* ptr);
int clmctl(void* ptr, int op, ...);
int clmctl_va(void* ptr, int op, va_list arguments);

#ifndef DISABLE_CLGL
#define CL_MEM_CLBUF 0x100000
#define CL_MEM_GLBUF 0x200000
#define CL_MEM_GLTEX2D 0x2000000
#define CL_MEM_GLTEX3D 0x4000000
#define CL_MEM_GLRBUF 0x8000000

void* clglmalloc(CLCONTEXT* cp, cl_GLuint object, cl_GLenum target, cl_GLint miplevel, int flags);
cl_event clglmsync(CLCONTEXT* cp, unsigned int devnum, void* ptr, int flags);
#endif

/* ---- Launching ---- */

/* An index space. If ltid[0] is 0, the driver chooses the size of the work-groups. */
typedef struct clndrange_struct {
    size_t dim;
    size_t gtid_offset[4];
    size_t gtid[4];
    size_t ltid[4];
} clndrange_t;

/* Initialisers, with an offset, a global size and a local size for each dimension. */
#define clndrange_init1d(o0, g0, l0) __STDCL_RANGE(1, o0, g0, l0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
#define clndrange_init2d(o0, g0, l0, o1, g1, l1) \
    __STDCL_RANGE(2, o0, g0, l0, o1, g1, l1, 0, 0, 0, 0, 0, 0)
#define clndrange_init3d(o0, g0, l0, o1, g1, l1, o2, g2, l2) \
    __STDCL_RANGE(3, o0, g0, l0, o1, g1, l1, o2, g2, l2, 0, 0, 0)
#define clndrange_init4d(o0, g0, l0, o1, g1, l1, o2, g2, l2, o3, g3, l3) \
    __STDCL_RANGE(4, o0, g0, l0, o1, g1, l1, o2, g2, l2, o3, g3, l3)

/* The same as assignments to a clndrange_t. */
#define clndrange_set1d(ndr, o0, g0, l0) \
    __STDCL_SET_RANGE(ndr, 1, o0, g0, l0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
#define clndrange_set2d(ndr, o0, g0, l0, o1, g1, l1) \
    __STDCL_SET_RANGE(ndr, 2, o0, g0, l0, o1, g1, l1, 0, 0, 0, 0, 0, 0)
#define clndrange_set3d(ndr, o0, g0, l0, o1, g1, l1, o2, g2, l2) \
    __STDCL_SET_RANGE(ndr, 3, o0, g0, l0, o1, g1, l1, o2, g2, l2, 0, 0, 0)
#define clndrange_set4d(ndr, o0, g0, l0, o1, g1, l1, o2, g2, l2, o3, g3, l3) \
    __STDCL_SET_RANGE(ndr, 4, o0, g0, l0, o1, g1, l1, o2, g2, l2, o3, g3, l3)

#define __STDCL_SIZES(a, b, c, d) {(size_t)(a), (size_t)(b), (size_t)(c), (size_t)(d)}
#define __STDCL_RANGE(n, o0, g0, l0, o1, g1, l1, o2, g2, l2, o3, g3, l3) \
    {n, __STDCL_SIZES(o0, o1, o2, o3), __STDCL_SIZES(g0, g1, g2, g3), __STDCL_SIZES(l0, l1, l2, l3)}
#define __STDCL_SET_AXIS(ndr, i, o, g, l) \
    ((ndr).gtid_offset[i] = (size_t)(o), (ndr).gtid[i] = (size_t)(g), (ndr).ltid[i] = (size_t)(l))
#define __STDCL_SET_RANGE(ndr, n, o0, g0, l0, o1, g1, l1, o2, g2, l2, o3, g3, l3)             \
    ((ndr).dim = n, __STDCL_SET_AXIS(ndr, 0, o0, g0, l0), __STDCL_SET_AXIS(ndr, 1, o1, g1, l1), \
     __STDCL_SET_AXIS(ndr, 2, o2, g2, l2), __STDCL_SET_AXIS(ndr, 3, o3, g3, l3))

size_t clarg_set_global(CLCONTEXT* cp, cl_kernel kernel, unsigned int argnum, const void* ptr);
int clarg_set_local(CLCONTEXT* cp, cl_kernel kernel, unsigned int argnum, size_t bytes);
cl_event clfork(CLCONTEXT* cp, unsigned int devnum, cl_kernel kernel, const clndrange_t* ndr,
                int flags);
cl_event clwait(CLCONTEXT* cp, unsigned int devnum, int flags);
cl_event clwaitev(CLCONTEXT* cp, unsigned int devnum, cl_event event, int flags);
int clflush(CLCONTEXT* cp, unsigned int devnum, int flags);

/* ---- Errors ---- */

__STDCL_DATA int oclerrno; /* the last OpenCL error */
__STDCL_DATA int clerrno;  /* the last error: an errno value, or -1 */

char* clerror(void);
const char* oclerror_str(int status);
const char* clerror_str(int code);
void oclperror(const char* prefix);
void clperror(const char* prefix);

#ifdef __cplusplus
}
#endif

/* clarg_set, clforka, clexec and clexecb. */
#include "stdcl_launch.h"

#if defined(_WIN32) && !defined(STDCL_NO_AUTO_INIT)
#include "stdcl_start.h"
#endif

#endif /* the host */

#endif
