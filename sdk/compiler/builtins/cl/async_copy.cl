#include "library.h"

// The work-items share the copying, and it is complete once all have reached the wait.

HELPER size_t group_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

#define COPY(T, TO, FROM, to_step, from_step)                                                                \
  BUILTIN event_t async_work_group_strided_copy(TO T *to, const FROM T *from, size_t count, size_t stride, event_t event) { \
    for (size_t i = get_local_linear_id(); i < count; i += group_size()) to[i * to_step] = from[i * from_step]; \
    return event;                                                                                            \
  }                                                                                                          \
  BUILTIN event_t async_work_group_copy(TO T *to, const FROM T *from, size_t count, event_t event) {         \
    return async_work_group_strided_copy(to, from, count, 1, event);                                         \
  }
#define COPIES(N, T)                                                                                         \
  COPY(T##N, __local, __global, 1, stride) COPY(T##N, __global, __local, stride, 1)                          \
  BUILTIN void prefetch(const __global T##N *p, size_t count) {}
#define COPIES_OF(T, ...) ALL_WIDTHS(COPIES, T)

ALL_TYPES(COPIES_OF)

BUILTIN void wait_group_events(int count, __private event_t *events) { barrier(CLK_LOCAL_MEM_FENCE); }
BUILTIN void wait_group_events(int count, __generic event_t *events) { barrier(CLK_LOCAL_MEM_FENCE); }
