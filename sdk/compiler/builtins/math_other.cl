// Reciprocals, remainders and special functions.

#include "math.h"

// The code generator picks the machine's fastest way that is within 2 ulp.
__attribute__((const)) float __coprthr_rsqrt(float);

UNARY(float, rsqrt, float, __coprthr_rsqrt(x))
UNARY(double, rsqrt, double, 1 / sqrt(x))
HALF_UNARY(rsqrt)

#define RELAXED(prefix)                                                                                      \
  UNARY(float, prefix##rsqrt, float, rsqrt(x))                                                               \
  UNARY(float, prefix##sqrt, float, sqrt(x))                                                                 \
  UNARY(float, prefix##recip, float, 1 / x)                                                                  \
  BINARY(float, prefix##divide, float, x / y)

RELAXED(half_)
RELAXED(native_)

LIBM_BINARY(hypot)
BINARY(double, hypot, double, libm_hypot(x, y))
BINARY(float, hypot, float, pick((fabs(x) == INFINITY) | (fabs(y) == INFINITY), INFINITY, (float)sqrt((double)x * x + (double)y * y)))
HALF_BINARY(hypot)

#define UNARY_FROM_LIBM(name) LIBM(name) UNARY(float, name, float, libm_##name((double)x)) UNARY(double, name, double, libm_##name(x)) HALF_UNARY(name)
#define BINARY_FROM_LIBM(name)                                                                               \
  LIBM_BINARY(name) BINARY(float, name, float, libm_##name(x, y)) BINARY(double, name, double, libm_##name(x, y)) HALF_BINARY(name)

UNARY_FROM_LIBM(erf)
UNARY_FROM_LIBM(erfc)
UNARY_FROM_LIBM(lgamma)
UNARY_FROM_LIBM(tgamma)
BINARY_FROM_LIBM(fmod)
BINARY_FROM_LIBM(remainder)

HELPER int sign_of_gamma(double x) {
  bool negative = (x < 0) & (floor(x / 2) != floor(x) / 2);
  return pick((x <= 0) & (floor(x) == x), 0, pick(negative, -1, 1));
}

// The low seven bits of the rounded quotient, with its sign.
HELPER int low_quotient(double x, double y) {
  double size = fabs(y), within = fmod(fabs(x), 128 * size);
  int count = (int)rint(within / size - remainder(within, size) / size) & 127;
  return pick(within == within, pick(signbit(x) != signbit(y), -count, count), 0);
}

#define ONE_WITH_QUOTIENT(s, ...) results.s = remquo(x.s, y.s, &part), parts.s = part
#define EACH_WITH_QUOTIENT(N, T, SPACE)                                                                      \
  BUILTIN T##N remquo(T##N x, T##N y, SPACE int##N *out) {                                                   \
    T##N results;                                                                                            \
    int##N parts;                                                                                            \
    int part;                                                                                                \
    LANES_##N(ONE_WITH_QUOTIENT);                                                                            \
    *out = parts;                                                                                            \
    return results;                                                                                          \
  }
#define WITH_INTEGER(SPACE, T)                                                                               \
  BUILTIN T lgamma_r(T x, SPACE int *sign) { *sign = sign_of_gamma(x); return lgamma(x); }                   \
  VECTOR_WIDTHS(EACH_WITH_POINTER, T, lgamma_r, SPACE, int)                                                  \
  BUILTIN T remquo(T x, T y, SPACE int *quotient) { *quotient = low_quotient(x, y); return remainder(x, y); } \
  VECTOR_WIDTHS(EACH_WITH_QUOTIENT, T, SPACE)
#define WITH_INTEGERS(T, ...) WRITABLE_SPACES(WITH_INTEGER, T)

FLOAT_TYPES(WITH_INTEGERS)
