#include "library.h"

HELPER ulong high_product(ulong x, ulong y) {
  ulong low = (ulong)(uint)x * (uint)y;
  ulong first = (x >> 32) * (uint)y + (low >> 32), second = (uint)x * (y >> 32) + (uint)first;
  return (x >> 32) * (y >> 32) + (first >> 32) + (second >> 32);
}

HELPER long high_product(long x, long y) { return high_product((ulong)x, (ulong)y) - (x >> 63 & y) - (y >> 63 & x); }

HELPER ulong saturated_mad(ulong x, ulong y, ulong z) { return pick(high_product(x, y) != 0, ULONG_MAX, add_sat(x * y, z)); }

HELPER long saturated_mad(long x, long y, long z) {
  ulong low = (ulong)x * (ulong)y + (ulong)z;
  long high = high_product(x, y) + (z >> 63) + (low < (ulong)z);
  return pick(high == (long)low >> 63, (long)low, high >> 63 ^ LONG_MAX);
}

// WIDE holds any product of two T, plus a third.
#define THROUGH_WIDER(T, WIDE, U, UWIDE)                                                                     \
  HELPER T high_product(T x, T y) { return (WIDE)x * y >> BITS(T); }                                         \
  HELPER T saturated_mad(T x, T y, T z) { return clamp((WIDE)((WIDE)x * y + z), (WIDE)LEAST(T), (WIDE)GREATEST(T)); } \
  BUILTIN WIDE upsample(T x, U y) { return (UWIDE)x << BITS(T) | y; }                                        \
  VECTOR_WIDTHS(EACH_VV, WIDE, upsample, T, U)

THROUGH_WIDER(char, short, uchar, ushort)
THROUGH_WIDER(uchar, ushort, uchar, ushort)
THROUGH_WIDER(short, int, ushort, uint)
THROUGH_WIDER(ushort, uint, ushort, uint)
THROUGH_WIDER(int, long, uint, ulong)
THROUGH_WIDER(uint, ulong, uint, ulong)

// Scalars narrower than int would be promoted before they saturate; vectors are not.
#define SATURATED(T, builtin) builtin((T##2)x, (T##2)y).x

#define INTEGER_FUNCTIONS(T, S, U, ...)                                                                      \
  UNARY(U, abs, T, pick(x < 0, (U)-(U)x, (U)x))                                                              \
  BINARY(U, abs_diff, T, (U)max(x, y) - (U)min(x, y))                                                        \
  BINARY(T, add_sat, T, SATURATED(T, __builtin_elementwise_add_sat))                                         \
  BINARY(T, sub_sat, T, SATURATED(T, __builtin_elementwise_sub_sat))                                         \
  BINARY(T, hadd, T, (x & y) + ((x ^ y) >> 1))                                                               \
  BINARY(T, rhadd, T, (x | y) - ((x ^ y) >> 1))                                                              \
  UNARY(T, clz, T, __builtin_clzg((U)x, BITS(T)))                                                            \
  UNARY(T, ctz, T, __builtin_ctzg((U)x, BITS(T)))                                                            \
  UNARY(T, popcount, T, __builtin_popcountg((U)x))                                                           \
  BINARY(T, mul_hi, T, high_product(x, y))                                                                   \
  TERNARY(T, mad_hi, T, (U)high_product(x, y) + (U)z)                                                        \
  TERNARY(T, mad_sat, T, saturated_mad(x, y, z))                                                             \
  BINARY(T, rotate, T, rotate_left((U)x, (U)y))

HELPER uchar rotate_left(uchar x, uchar y) { return __builtin_rotateleft8(x, y); }
HELPER ushort rotate_left(ushort x, ushort y) { return __builtin_rotateleft16(x, y); }
HELPER uint rotate_left(uint x, uint y) { return __builtin_rotateleft32(x, y); }
HELPER ulong rotate_left(ulong x, ulong y) { return __builtin_rotateleft64(x, y); }

INTEGER_TYPES(INTEGER_FUNCTIONS)

BINARY(uint, mul24, uint, x * y)
BINARY(int, mul24, int, (uint)x * (uint)y)
TERNARY(uint, mad24, uint, x * y + z)
TERNARY(int, mad24, int, (uint)x * (uint)y + (uint)z)
