#include "library.h"

// Eight bytes of local memory, which the compiler sets aside in each kernel that asks.
__attribute__((const)) __local void *__coprthr_group_cell(void);

// Between two barriers work-items run in order, so an atomic's old values are a scan.
#define SEQUENCE(T)                                                                                          \
  HELPER volatile __local T *cell_holding(T value, size_t writer) {                                          \
    volatile __local T *cell = __coprthr_group_cell();                                                       \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                            \
    if (get_local_linear_id() == writer) *(__local T *)cell = value;                                         \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                            \
    return cell;                                                                                             \
  }                                                                                                          \
  HELPER T final_value(T unused) { barrier(CLK_LOCAL_MEM_FENCE); return *(__local T *)__coprthr_group_cell(); }

SEQUENCE(int) SEQUENCE(uint) SEQUENCE(long) SEQUENCE(ulong) SEQUENCE(float) SEQUENCE(double)

// Flipping the other bits of a negative float makes the order of integers that of floats.
HELPER int sortable(int bits) { return bits ^ (bits >> 31 & INT_MAX); }
HELPER long sortable(long bits) { return bits ^ (bits >> 63 & LONG_MAX); }
#define SAME(x) (x)
#define FLOAT_KEY(x) sortable(as_int((float)(x)))
#define FLOAT_VALUE(key) as_float(sortable(key))
#define DOUBLE_KEY(x) sortable(as_long((double)(x)))
#define DOUBLE_VALUE(key) as_double(sortable(key))

HELPER half add(half x, half y) { return x + y; }
#define ADD(T) HELPER T add(T x, T y) { return x + y; }
ADD(int) ADD(uint) ADD(long) ADD(ulong) ADD(float) ADD(double)

#define OPERATION(T, name, neutral, KEY, VALUE)                                                              \
  BUILTIN T work_group_scan_exclusive_##name(T x) {                                                          \
    return VALUE(__atomic_fetch_##name(cell_holding(KEY((T)(neutral)), 0), KEY(x), __ATOMIC_RELAXED));       \
  }                                                                                                          \
  BUILTIN T work_group_scan_inclusive_##name(T x) { return name(work_group_scan_exclusive_##name(x), x); }   \
  BUILTIN T work_group_reduce_##name(T x) { work_group_scan_exclusive_##name(x); return VALUE(final_value(KEY(x))); }

#define COLLECTIVES(T, WIDE, least, greatest, KEY, VALUE)                                                    \
  OPERATION(T, add, 0, (WIDE), SAME) OPERATION(T, min, greatest, KEY, VALUE) OPERATION(T, max, least, KEY, VALUE) \
  BUILTIN T work_group_broadcast(T x, size_t i) { return *(__local WIDE *)cell_holding((WIDE)x, i); }        \
  BUILTIN T work_group_broadcast(T x, size_t i, size_t j) { return work_group_broadcast(x, j * get_local_size(0) + i); } \
  BUILTIN T work_group_broadcast(T x, size_t i, size_t j, size_t k) { return work_group_broadcast(x, i, k * get_local_size(1) + j); }

#define INTEGER_COLLECTIVES(T) COLLECTIVES(T, T, LEAST(T), GREATEST(T), SAME, SAME)

INTEGER_COLLECTIVES(int) INTEGER_COLLECTIVES(uint) INTEGER_COLLECTIVES(long) INTEGER_COLLECTIVES(ulong)
COLLECTIVES(float, float, -INFINITY, INFINITY, FLOAT_KEY, FLOAT_VALUE)
COLLECTIVES(half, float, -INFINITY, INFINITY, FLOAT_KEY, FLOAT_VALUE)
COLLECTIVES(double, double, -INFINITY, INFINITY, DOUBLE_KEY, DOUBLE_VALUE)

BUILTIN int work_group_any(int x) { return work_group_reduce_max(x != 0); }
BUILTIN int work_group_all(int x) { return work_group_reduce_min(x != 0); }
