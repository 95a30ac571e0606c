/* Hooks before and after every OpenCL call through libocl. See ocl_hook(3).
 * Link with -locl. */
#ifndef OCL_HOOK_H
#define OCL_HOOK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Of the two structures below. Later releases of libocl accept every earlier version. */
#define OCL_HOOK_VERSION 1

/* How many hooks may be installed at once. */
#define OCL_HOOK_MAX 8

/* One call, valid until the function that was given it returns.
 *
 * Arguments and results are widened to 64 bits. Read a handle or a pointer as
 * (cl_kernel)(uintptr_t)call->argv[1], and a number as (cl_uint)call->argv[2]. */
typedef struct ocl_call {
    uint64_t result;  /* in `after`: what the call returns. `after` may change it */
    const char* name; /* such as "clFinish"; it lasts as long as the process */
    uint64_t* argv;   /* the arguments, in OpenCL's order. `before` may change them */
    uint32_t argc;
    int32_t status;   /* in `after`: the call's error code, even if errcode_ret is NULL */
    void* data;       /* NULL at first; `after` finds what this hook's `before` left here */
} ocl_call;

/* Both functions run on the thread that makes the call, so several may run at once. OpenCL calls
 * that they make themselves pass through no hook. */
typedef struct ocl_hook {
    uint32_t version;                                /* OCL_HOOK_VERSION */
    void (*before)(ocl_call* call, void* user_data); /* may be NULL */
    void (*after)(ocl_call* call, void* user_data);  /* may be NULL */
    void* user_data;
} ocl_hook;

/* Installs a copy of *hook, inside those already installed: its `before` runs last and its `after`
 * first. Returns CL_SUCCESS; CL_INVALID_VALUE if hook is NULL, is installed already or has an
 * unknown version; or CL_OUT_OF_RESOURCES if there are OCL_HOOK_MAX. */
int32_t ocl_hook_add(const ocl_hook* hook);

/* Removes the hook that was added by this address. Calls that have begun still run its functions.
 * Returns CL_SUCCESS, or CL_INVALID_VALUE if there is none. */
int32_t ocl_hook_remove(const ocl_hook* hook);

/* Not in libocl: a library that COPRTHR_OCL_HOOKS names defines it. It is called once, before the
 * first OpenCL call, with the highest version that libocl knows, and returns a hook or NULL. */
#if defined(_WIN32)
__declspec(dllexport)
#elif defined(__GNUC__)
__attribute__((visibility("default")))
#endif
const ocl_hook* ocl_hook_module(uint32_t version);

#ifdef __cplusplus
}
#endif

#endif
