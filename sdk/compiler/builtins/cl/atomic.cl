#include "library.h"

// The functions of OpenCL C 1.x, under their core and their extension names.

#define UPDATE(T, SPACE, name, builtin)                                                                      \
  BUILTIN T name(volatile SPACE T *p, T value) { return builtin(p, value, __ATOMIC_RELAXED); }

#define INTEGER_ATOMICS(SPACE, T, prefix)                                                                    \
  UPDATE(T, SPACE, prefix##add, __atomic_fetch_add)                                                          \
  UPDATE(T, SPACE, prefix##sub, __atomic_fetch_sub)                                                          \
  UPDATE(T, SPACE, prefix##and, __atomic_fetch_and)                                                          \
  UPDATE(T, SPACE, prefix##or, __atomic_fetch_or)                                                            \
  UPDATE(T, SPACE, prefix##xor, __atomic_fetch_xor)                                                          \
  UPDATE(T, SPACE, prefix##min, __atomic_fetch_min)                                                          \
  UPDATE(T, SPACE, prefix##max, __atomic_fetch_max)                                                          \
  BUILTIN T prefix##inc(volatile SPACE T *p) { return prefix##add(p, (T)1); }                                \
  BUILTIN T prefix##dec(volatile SPACE T *p) { return prefix##sub(p, (T)1); }                                \
  /* Programs build locks from these two, so they order other accesses as well. */                           \
  BUILTIN T prefix##xchg(volatile SPACE T *p, T value) { return __atomic_exchange_n(p, value, __ATOMIC_SEQ_CST); } \
  BUILTIN T prefix##cmpxchg(volatile SPACE T *p, T expected, T value) {                                      \
    return __sync_val_compare_and_swap(p, expected, value);                                                  \
  }

#define ATOMICS(SPACE, ...)                                                                                  \
  INTEGER_ATOMICS(SPACE, int, atomic_) INTEGER_ATOMICS(SPACE, uint, atomic_)                                 \
  INTEGER_ATOMICS(SPACE, int, atom_) INTEGER_ATOMICS(SPACE, uint, atom_)                                     \
  INTEGER_ATOMICS(SPACE, long, atom_) INTEGER_ATOMICS(SPACE, ulong, atom_)                                   \
  BUILTIN float atomic_xchg(volatile SPACE float *p, float value) {                                          \
    return as_float(atomic_xchg((volatile SPACE int *)p, as_int(value)));                                    \
  }

WRITABLE_SPACES(ATOMICS)
