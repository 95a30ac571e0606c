// What the maths files share.

#include "library.h"

#include "coefficients.h"

#define FRACTION_float 23
#define FRACTION_double 52
#define BIAS_float 127
#define BIAS_double 1023
#define MINIMUM_float FLT_MIN
#define MINIMUM_double DBL_MIN

// Adding this rounds a small number to a whole one, which then stands in the low bits.
#define SHIFTER(T) ((T)1.5 * (T)(1l << JOIN(FRACTION_, T)))

// Operations of the SSA form, which are lowered to suit each machine.
#define MACHINE_OPERATIONS(T)                                                                                \
  __attribute__((overloadable, const)) T __coprthr_op_rsqrt(T);                                              \
  __attribute__((overloadable, const)) T __coprthr_op_scale(T, T);                                           \
  __attribute__((overloadable, const)) T __coprthr_op_if_fused(T, T);                                        \
  /* `k` is whole, and may be up to nearly twice the greatest exponent, either way. */                       \
  HELPER T times_power_of_two(T x, T k) { return __coprthr_op_scale(x, k); }                                 \
  /* Only the one that is chosen gets computed. Without the instruction, `fma` is a slow call. */            \
  HELPER T if_fused(T with_fma, T without) { return __coprthr_op_if_fused(with_fma, without); }

MACHINE_OPERATIONS(float)
MACHINE_OPERATIONS(double)

// Rare functions and rare arguments go to the runtime's C library, one work-item at a time.
#define LIBM(name)                                                                                           \
  __attribute__((const)) float __coprthr_libm_##name##f(float);                                              \
  __attribute__((const)) double __coprthr_libm_##name(double);                                               \
  HELPER float libm_##name(float x) { return __coprthr_libm_##name##f(x); }                                  \
  HELPER double libm_##name(double x) { return __coprthr_libm_##name(x); }
#define LIBM_BINARY(name)                                                                                    \
  __attribute__((const)) float __coprthr_libm_##name##f(float, float);                                       \
  __attribute__((const)) double __coprthr_libm_##name(double, double);                                       \
  HELPER float libm_##name(float x, float y) { return __coprthr_libm_##name##f(x, y); }                      \
  HELPER double libm_##name(double x, double y) { return __coprthr_libm_##name(x, y); }

// The vector forms of a function with a second result.
#define EACH_WITH_POINTER(N, T, name, SPACE, OUT)                                                            \
  BUILTIN T##N name(T##N x, SPACE OUT##N *out) {                                                             \
    T##N results;                                                                                            \
    OUT##N parts;                                                                                            \
    OUT part;                                                                                                \
    COMPONENTS_##N(ONE_WITH_PART, name);                                                                     \
    *out = parts;                                                                                            \
    return results;                                                                                          \
  }
#define ONE_WITH_PART(s, name) results.s = name(x.s, &part), parts.s = part

// A half is computed as a float.
#define HALF_UNARY(name) UNARY(half, name, half, name((float)x))
#define HALF_BINARY(name) BINARY(half, name, half, name((float)x, (float)y))
