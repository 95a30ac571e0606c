#include "library.h"

// The compiler answers these from the loops that it puts around a kernel.
#define ASK(name, query, beyond)                                                                             \
  size_t __coprthr_##query##_0(void), __coprthr_##query##_1(void), __coprthr_##query##_2(void);              \
  BUILTIN size_t name(uint dim) {                                                                            \
    size_t x = __coprthr_##query##_0(), y = __coprthr_##query##_1(), z = __coprthr_##query##_2();            \
    return dim == 0 ? x : dim == 1 ? y : dim == 2 ? z : beyond;                                              \
  }

ASK(get_global_size, global_size, 1)
ASK(get_global_offset, global_offset, 0)
ASK(get_global_id, global_id, 0)
ASK(get_enqueued_local_size, enqueued_size, 1)
ASK(get_local_size, local_size, 1)
ASK(get_local_id, local_id, 0)
ASK(get_num_groups, group_count, 1)
ASK(get_group_id, group_id, 0)

size_t __coprthr_work_dim_0(void);
BUILTIN uint get_work_dim(void) { return __coprthr_work_dim_0(); }

HELPER size_t from_start(uint dim) { return get_global_id(dim) - get_global_offset(dim); }

BUILTIN size_t get_global_linear_id(void) {
  return (from_start(2) * get_global_size(1) + from_start(1)) * get_global_size(0) + from_start(0);
}

BUILTIN size_t get_local_linear_id(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

// One thread runs a whole group, so a barrier needs no fence of its own.
void __coprthr_barrier(void);
BUILTIN void barrier(cl_mem_fence_flags flags) { __coprthr_barrier(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __coprthr_barrier(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { __coprthr_barrier(); }

BUILTIN void mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_ACQ_REL); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
