#include "library.h"

// Local memory and then private memory make up the thread's scratch block; all else is global.
void *__coprthr_local_memory_0(void), *__coprthr_local_end_0(void);
void *__coprthr_private_memory_0(void), *__coprthr_private_end_0(void);

HELPER bool is_between(const void *p, void *start, void *end) { return (size_t)p - (size_t)start < (size_t)end - (size_t)start; }
HELPER bool is_local(const void *p) { return is_between(p, __coprthr_local_memory_0(), __coprthr_local_end_0()); }
HELPER bool is_private(const void *p) { return is_between(p, __coprthr_private_memory_0(), __coprthr_private_end_0()); }

// clang turns to_global and its kin into calls of these.
__global void *__to_global(void *p) { return (__global void *)pick(is_local(p) | is_private(p), (size_t)0, (size_t)p); }
__local void *__to_local(void *p) { return (__local void *)pick(is_local(p), (size_t)p, (size_t)0); }
__private void *__to_private(void *p) { return (__private void *)pick(is_private(p), (size_t)p, (size_t)0); }

BUILTIN cl_mem_fence_flags get_fence(const __generic void *p) { return is_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE; }
BUILTIN cl_mem_fence_flags get_fence(__generic void *p) { return get_fence((const void *)p); }
