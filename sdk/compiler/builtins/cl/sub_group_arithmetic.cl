// Reductions and scans, in one round of shuffles for each doubling of the distance.

#include "sub_group.h"

#define ROUNDS(limit) _Pragma("unroll") for (uint round = 0, distance = 1; round < 5; round++, distance *= 2) if (distance < (limit))

#define ADD(T, x, y) (T)(x + y)
#define MUL(T, x, y) (T)(x * y)
#define MIN(T, x, y) min(x, y)
#define MAX(T, x, y) max(x, y)
#define FMIN(T, x, y) fmin(x, y)
#define FMAX(T, x, y) fmax(x, y)
#define AND(T, x, y) (T)(x & y)
#define OR(T, x, y) (T)(x | y)
#define XOR(T, x, y) (T)(x ^ y)
// A signed result wraps, also in the lanes whose results nobody asked for.
#define WRAPPING_ADD(T, x, y) (T)((ulong)x + (ulong)y)
#define WRAPPING_MUL(T, x, y) (T)((ulong)x * (ulong)y)

#define OPERATION(T, name, COMBINE, neutral)                                                                 \
  BUILTIN T sub_group_clustered_reduce_##name(T x, uint cluster) {                                           \
    x = or_if_inactive(x, (T)(neutral));                                                                     \
    ROUNDS(min(cluster, SIZE)) { T other = from_lane(x, LANE ^ distance); x = COMBINE(T, x, other); }        \
    return x;                                                                                                \
  }                                                                                                          \
  BUILTIN T sub_group_non_uniform_reduce_##name(T x) { return from_lane(sub_group_clustered_reduce_##name(x, SIZE), 0); } \
  BUILTIN T sub_group_non_uniform_scan_inclusive_##name(T x) {                                               \
    x = or_if_inactive(x, (T)(neutral));                                                                     \
    ROUNDS(SIZE) { T other = from_lane(x, LANE - distance); x = pick(LANE >= distance, COMBINE(T, other, x), x); } \
    return x;                                                                                                \
  }                                                                                                          \
  BUILTIN T sub_group_non_uniform_scan_exclusive_##name(T x) {                                               \
    return pick(LANE > 0, from_lane(sub_group_non_uniform_scan_inclusive_##name(x), LANE - 1), (T)(neutral)); \
  }

#define ALIASES(T, prefix, name)                                                                             \
  BUILTIN T prefix##reduce_##name(T x) { return sub_group_non_uniform_reduce_##name(x); }                    \
  BUILTIN T prefix##scan_inclusive_##name(T x) { return sub_group_non_uniform_scan_inclusive_##name(x); }    \
  BUILTIN T prefix##scan_exclusive_##name(T x) { return sub_group_non_uniform_scan_exclusive_##name(x); }
#define UNIFORM(T, prefix) ALIASES(T, prefix, add) ALIASES(T, prefix, min) ALIASES(T, prefix, max)

#define OF_INTEGERS(T, ...)                                                                                  \
  OPERATION(T, add, WRAPPING_ADD, 0) OPERATION(T, mul, WRAPPING_MUL, 1) OPERATION(T, min, MIN, GREATEST(T))  \
  OPERATION(T, max, MAX, LEAST(T)) OPERATION(T, and, AND, -1) OPERATION(T, or, OR, 0) OPERATION(T, xor, XOR, 0) \
  UNIFORM(T, sub_group_)
#define OF_FLOATS(T, ...)                                                                                    \
  OPERATION(T, add, ADD, 0) OPERATION(T, mul, MUL, 1) OPERATION(T, min, FMIN, INFINITY)                      \
  OPERATION(T, max, FMAX, -INFINITY) UNIFORM(T, sub_group_)

INTEGER_TYPES(OF_INTEGERS)
FLOAT_TYPES(OF_FLOATS)
UNIFORM(char, intel_sub_group_) UNIFORM(uchar, intel_sub_group_) UNIFORM(short, intel_sub_group_) UNIFORM(ushort, intel_sub_group_)

#define LOGICAL(name)                                                                                        \
  BUILTIN int sub_group_clustered_reduce_logical_##name(int x, uint cluster) { return sub_group_clustered_reduce_##name((int)(x != 0), cluster) & 1; } \
  BUILTIN int sub_group_non_uniform_reduce_logical_##name(int x) { return sub_group_non_uniform_reduce_##name(x != 0) & 1; } \
  BUILTIN int sub_group_non_uniform_scan_inclusive_logical_##name(int x) { return sub_group_non_uniform_scan_inclusive_##name(x != 0) & 1; } \
  BUILTIN int sub_group_non_uniform_scan_exclusive_logical_##name(int x) { return sub_group_non_uniform_scan_exclusive_##name(x != 0) & 1; }
LOGICAL(and) LOGICAL(or) LOGICAL(xor)
