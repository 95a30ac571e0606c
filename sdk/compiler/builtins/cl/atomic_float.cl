#include "atomic_c11.h"

// cl_ext_float_atomics. Loads, stores and exchanges of floats and doubles are core functions.

#define UPDATE(SPACE, T, name, ...)                                                                          \
  THREE_FORMS(T, atomic_fetch_##name, (volatile SPACE atomic_##T *p, T value), (p, value), __VA_ARGS__)

#define NATIVE(SPACE, T)                                                                                     \
  FETCH(SPACE, T, T, add) FETCH(SPACE, T, T, min) FETCH(SPACE, T, T, max)                                    \
  UPDATE(SPACE, T, sub, atomic_fetch_add_explicit(p, -value, order))

// No machine updates a half, so its bits are exchanged until no other work-item came between.
#define BY_EXCHANGE(SPACE, name, result)                                                                     \
  HELPER half fetch_##name(volatile SPACE atomic_half *p, half value) {                                      \
    short found = __atomic_load_n(PLAIN(SPACE, short), __ATOMIC_RELAXED);                                    \
    half old;                                                                                                \
    do {                                                                                                     \
      old = as_half(found);                                                                                  \
      found = __sync_val_compare_and_swap(PLAIN(SPACE, short), found, as_short((half)(result)));             \
    } while (found != as_short(old));                                                                        \
    return old;                                                                                              \
  }                                                                                                          \
  UPDATE(SPACE, half, name, fetch_##name(p, value))

// By mistake, clang declares these stores with an atomic_half as the value.
#define STORE_AS_DECLARED(SPACE, name, ...)                                                                  \
  BUILTIN void name(volatile SPACE atomic_half *p, atomic_half value, ##__VA_ARGS__) {                       \
    __atomic_store_n(PLAIN(SPACE, short), *(__private short *)&value, __ATOMIC_SEQ_CST);                     \
  }

#define ATOMICS(SPACE)                                                                                       \
  NATIVE(SPACE, float) NATIVE(SPACE, double) LOAD_AND_STORE(SPACE, half, short)                              \
  STORE_AS_DECLARED(SPACE, atomic_store) STORE_AS_DECLARED(SPACE, atomic_store_explicit, memory_order order) \
  STORE_AS_DECLARED(SPACE, atomic_store_explicit, memory_order order, memory_scope scope)                    \
  BY_EXCHANGE(SPACE, add, old + value) BY_EXCHANGE(SPACE, sub, old - value)                                  \
  BY_EXCHANGE(SPACE, min, fmin(old, value)) BY_EXCHANGE(SPACE, max, fmax(old, value))

ATOMICS(__global)
ATOMICS(__local)
ATOMICS(__generic)
