#include "atomic_c11.h"

#define COMPARE_EXCHANGE(OTHER, SPACE, T, I, name)                                                           \
  BUILTIN bool name(volatile SPACE atomic_##T *p, OTHER T *expected, T value) {                              \
    I wanted = as_##I(*expected), found = __sync_val_compare_and_swap(PLAIN(SPACE, I), wanted, as_##I(value)); \
    if (found != wanted) *expected = as_##T(found);                                                          \
    return found == wanted;                                                                                  \
  }                                                                                                          \
  BUILTIN bool name##_explicit(volatile SPACE atomic_##T *p, OTHER T *expected, T value, memory_order success, memory_order failure) { \
    return name(p, expected, value);                                                                         \
  }                                                                                                          \
  BUILTIN bool name##_explicit(volatile SPACE atomic_##T *p, OTHER T *expected, T value, memory_order success, memory_order failure, memory_scope scope) { \
    return name(p, expected, value);                                                                         \
  }

#define BASIC(SPACE, T, I)                                                                                   \
  BUILTIN void atomic_init(volatile SPACE atomic_##T *p, T value) { *PLAIN(SPACE, T) = value; }              \
  LOAD_AND_STORE(SPACE, T, I)                                                                                \
  WRITABLE_SPACES(COMPARE_EXCHANGE, SPACE, T, I, atomic_compare_exchange_strong)                             \
  WRITABLE_SPACES(COMPARE_EXCHANGE, SPACE, T, I, atomic_compare_exchange_weak)

#define INTEGER(SPACE, T)                                                                                    \
  BASIC(SPACE, T, T) FETCH(SPACE, T, T, add) FETCH(SPACE, T, T, sub) FETCH(SPACE, T, T, and)                 \
  FETCH(SPACE, T, T, or) FETCH(SPACE, T, T, xor) FETCH(SPACE, T, T, min) FETCH(SPACE, T, T, max)
// An atomic_uintptr_t moves by a ptrdiff_t.
#define BY_SIGNED(SPACE, T, S) FETCH(SPACE, T, S, add) FETCH(SPACE, T, S, sub)

#define ATOMICS(SPACE)                                                                                       \
  INTEGER(SPACE, int) INTEGER(SPACE, uint) INTEGER(SPACE, long) INTEGER(SPACE, ulong)                        \
  BY_SIGNED(SPACE, uint, int) BY_SIGNED(SPACE, ulong, long) BASIC(SPACE, float, int) BASIC(SPACE, double, long) \
  THREE_FORMS(bool, atomic_flag_test_and_set, (volatile SPACE atomic_flag *p), (p), atomic_exchange_explicit(p, 1, order)) \
  THREE_FORMS(void, atomic_flag_clear, (volatile SPACE atomic_flag *p), (p), atomic_store_explicit(p, 0, order))

ATOMICS(__global)
ATOMICS(__local)
ATOMICS(__generic)

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
  if (order == memory_order_seq_cst) __atomic_thread_fence(__ATOMIC_SEQ_CST);
  else mem_fence(flags);
}
