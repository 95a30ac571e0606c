#include "library.h"

// cl_khr_extended_bit_ops

// A shift takes its count modulo the width, so a field of every bit needs its own case.
#define FIELD_MASK(U) pick(count >= BITS(U), (U)~(U)0, (U)(((U)1 << count) - 1))

#define CALL_FIELD(s, name) name(x.s, offset, count)
#define CALL_INSERT(s, name) name(x.s, y.s, offset, count)
#define EACH_FIELD(N, R, name, T)                                                                            \
  BUILTIN R##N name(T##N x, uint offset, uint count) { return (R##N)(COMPONENTS_##N(CALL_FIELD, name)); }
#define EACH_INSERT(N, T)                                                                                    \
  BUILTIN T##N bitfield_insert(T##N x, T##N y, uint offset, uint count) {                                    \
    return (T##N)(COMPONENTS_##N(CALL_INSERT, bitfield_insert));                                             \
  }

HELPER uchar reversed(uchar x) { return __builtin_bitreverse8(x); }
HELPER ushort reversed(ushort x) { return __builtin_bitreverse16(x); }
HELPER uint reversed(uint x) { return __builtin_bitreverse32(x); }
HELPER ulong reversed(ulong x) { return __builtin_bitreverse64(x); }

#define BIT_FUNCTIONS(T, S, U, ...)                                                                          \
  BUILTIN T bitfield_insert(T x, T y, uint offset, uint count) {                                             \
    U field = FIELD_MASK(U) << offset;                                                                       \
    return ((U)x & ~field) | ((U)y << offset & field);                                                       \
  }                                                                                                          \
  BUILTIN U bitfield_extract_unsigned(T x, uint offset, uint count) { return (U)x >> offset & FIELD_MASK(U); } \
  BUILTIN S bitfield_extract_signed(T x, uint offset, uint count) {                                          \
    U mask = FIELD_MASK(U), sign = mask ^ mask >> 1;                                                         \
    return (bitfield_extract_unsigned(x, offset, count) ^ sign) - sign;                                      \
  }                                                                                                          \
  VECTOR_WIDTHS(EACH_INSERT, T)                                                                              \
  VECTOR_WIDTHS(EACH_FIELD, U, bitfield_extract_unsigned, T)                                                 \
  VECTOR_WIDTHS(EACH_FIELD, S, bitfield_extract_signed, T)                                                   \
  UNARY(T, bit_reverse, T, reversed((U)x))

INTEGER_TYPES(BIT_FUNCTIONS)
