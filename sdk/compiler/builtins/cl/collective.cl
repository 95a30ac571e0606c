#include "collective.h"

// Flipping the other bits of a negative float makes the order of integers that of floats.
HELPER int sortable(int bits) { return bits ^ (bits >> 31 & INT_MAX); }
HELPER long sortable(long bits) { return bits ^ (bits >> 63 & LONG_MAX); }
#define FLOAT_KEY(x) sortable(as_int(x))
#define FLOAT_VALUE(key) as_float(sortable(key))
#define DOUBLE_KEY(x) sortable(as_long(x))
#define DOUBLE_VALUE(key) as_double(sortable(key))

// WRAPPING is a type whose sums may overflow.
#define ADD(T, WRAPPING) HELPER T add(T x, T y) { return (WRAPPING)x + (WRAPPING)y; }
ADD(int, uint) ADD(uint, uint) ADD(long, ulong) ADD(ulong, ulong) ADD(float, float) ADD(double, double)

#define COLLECTIVES(T, WIDE, least, greatest, WORD, KEY, VALUE)                                              \
  ATOMIC_OPERATION(T, WIDE, add, add, 0, WIDE, SAME, SAME)                                                   \
  ATOMIC_OPERATION(T, WIDE, min, min, greatest, WORD, KEY, VALUE)                                            \
  ATOMIC_OPERATION(T, WIDE, max, max, least, WORD, KEY, VALUE)                                               \
  BUILTIN T work_group_broadcast(T x, size_t i) { SET_CELL(WIDE, x, i); return *CELL(WIDE); }                \
  BUILTIN T work_group_broadcast(T x, size_t i, size_t j) { return work_group_broadcast(x, j * get_local_size(0) + i); } \
  BUILTIN T work_group_broadcast(T x, size_t i, size_t j, size_t k) { return work_group_broadcast(x, i, k * get_local_size(1) + j); }

#define INTEGER_COLLECTIVES(T) COLLECTIVES(T, T, LEAST(T), GREATEST(T), T, SAME, SAME)

INTEGER_COLLECTIVES(int) INTEGER_COLLECTIVES(uint) INTEGER_COLLECTIVES(long) INTEGER_COLLECTIVES(ulong)
COLLECTIVES(float, float, -INFINITY, INFINITY, int, FLOAT_KEY, FLOAT_VALUE)
COLLECTIVES(half, float, -INFINITY, INFINITY, int, FLOAT_KEY, FLOAT_VALUE)
COLLECTIVES(double, double, -INFINITY, INFINITY, long, DOUBLE_KEY, DOUBLE_VALUE)

BUILTIN int work_group_any(int x) { return work_group_reduce_max(x != 0); }
BUILTIN int work_group_all(int x) { return work_group_reduce_min(x != 0); }
