// The convert_ functions. Each result type has a file of its own, so that a program loads little.

#include "library.h"
#include "rounding.h"

#define CONVERT_VECTOR(N, T, suffix, S, scalar)                                                              \
  BUILTIN T##N convert_##T##N##suffix(S##N x) { return (T##N)(COMPONENTS_##N(CALL_V, scalar)); }
#define CONVERT(T, suffix, S, ...)                                                                           \
  BUILTIN T convert_##T##suffix(S x) { return __VA_ARGS__; }                                                 \
  VECTOR_WIDTHS(CONVERT_VECTOR, T, suffix, S, convert_##T##suffix)

#define ROUNDED_FLOAT(mode, T, S) CONVERT(T, mode, S, to_##T##mode(x))
#define FLOAT_FROM(S, _signed, _unsigned, T) ROUNDING_MODES(ROUNDED_FLOAT, T, S)
#define CONVERSIONS_TO_FLOAT(T) ALL_TYPES(FLOAT_FROM, T)

// Between integers the rounding mode means nothing.
#define SAME_AS_DEFAULT(N, T, saturation, mode, S)                                                           \
  BUILTIN T##N convert_##T##N##saturation##mode(S##N x) { return convert_##T##N##saturation(x); }
#define IGNORED_MODE(mode, T, S) ALL_WIDTHS(SAME_AS_DEFAULT, T, , mode, S) ALL_WIDTHS(SAME_AS_DEFAULT, T, _sat, mode, S)
#define INTEGER_FROM_INTEGER(S, _signed, _unsigned, T)                                                       \
  HELPER T saturate(S x) {                                                                                   \
    S low = (long)LEAST(T) > (long)LEAST(S) ? (S)LEAST(T) : LEAST(S);                                        \
    S high = (ulong)GREATEST(T) < (ulong)GREATEST(S) ? (S)GREATEST(T) : GREATEST(S);                         \
    S raised = pick(x < low, low, x);                                                                        \
    return pick(raised > high, high, raised);                                                                \
  }                                                                                                          \
  CONVERT(T, , S, x) CONVERT(T, _sat, S, saturate(x))                                                        \
  IGNORED_MODE(_rte, T, S) IGNORED_MODE(_rtz, T, S) IGNORED_MODE(_rtp, T, S) IGNORED_MODE(_rtn, T, S)

#define WHOLE(x) x
#define WHOLE_rtz(x) x
#define WHOLE_rte __builtin_elementwise_rint
#define WHOLE_rtp __builtin_elementwise_ceil
#define WHOLE_rtn __builtin_elementwise_floor
#define ROUNDED_INTEGER(mode, T, S) CONVERT(T, mode, S, WHOLE##mode(x)) CONVERT(T, _sat##mode, S, saturate(WHOLE##mode(x)))
// F is wide enough to hold T's limits without overflowing.
#define INTEGER_FROM_FLOAT(T, S, F)                                                                          \
  HELPER T saturate(S narrow) {                                                                              \
    F x = narrow, low = (F)LEAST(T), high = (F)GREATEST(T), number = pick(x == x, x, (F)0);                  \
    F raised = pick(number > low, number, low);                                                              \
    if (BITS(T) < BITS(F)) return pick(raised < high, raised, high);                                         \
    return pick(x >= high, GREATEST(T), (T)raised);                                                          \
  }                                                                                                          \
  ROUNDING_MODES(ROUNDED_INTEGER, T, S)

#define CONVERSIONS_TO_INTEGER(T)                                                                            \
  INTEGER_TYPES(INTEGER_FROM_INTEGER, T)                                                                     \
  INTEGER_FROM_FLOAT(T, half, float) INTEGER_FROM_FLOAT(T, float, float) INTEGER_FROM_FLOAT(T, double, double)
