// Reciprocals, remainders and special functions.

#include "math.h"

UNARY(float, rsqrt, float, __coprthr_op_rsqrt(x))
UNARY(double, rsqrt, double, __coprthr_op_rsqrt(x))
HALF_UNARY(rsqrt)

#define RELAXED(prefix)                                                                                      \
  UNARY(float, prefix##rsqrt, float, rsqrt(x))                                                               \
  UNARY(float, prefix##sqrt, float, sqrt(x))                                                                 \
  UNARY(float, prefix##recip, float, 1 / x)                                                                  \
  BINARY(float, prefix##divide, float, x / y)

RELAXED(half_)
RELAXED(native_)

HELPER double scaled_hypot(double x, double y) {
  double larger = fmax(fabs(x), fabs(y)), k = pick(larger > 0x1p500, -600.0, pick(larger < 0x1p-500, 600.0, 0.0));
  x = times_power_of_two(x, k), y = times_power_of_two(y, k);
  return pick(larger == INFINITY, larger, times_power_of_two(sqrt(x * x + y * y), -k));
}

BINARY(double, hypot, double, scaled_hypot(x, y))
BINARY(float, hypot, float, pick((fabs(x) == INFINITY) | (fabs(y) == INFINITY), INFINITY, (float)sqrt((double)x * x + (double)y * y)))
HALF_BINARY(hypot)

#define UNARY_FROM_LIBM(name) LIBM(name) UNARY(float, name, float, libm_##name((double)x)) UNARY(double, name, double, libm_##name(x)) HALF_UNARY(name)
#define BINARY_FROM_LIBM(name)                                                                               \
  LIBM_BINARY(name) BINARY(float, name, float, libm_##name(x, y)) BINARY(double, name, double, libm_##name(x, y)) HALF_BINARY(name)

UNARY_FROM_LIBM(lgamma)
UNARY_FROM_LIBM(tgamma)
BINARY_FROM_LIBM(remainder)
LIBM_BINARY(fmod)

// While the quotient's whole part is exact, or one too large, a fused step leaves the exact rest.
#define MODULUS(T)                                                                                           \
  BUILTIN T fmod(T x, T y) {                                                                                 \
    T quotient = trunc(fabs(x) / fabs(y)), rest = fma(-quotient, fabs(y), fabs(x));                          \
    rest = pick(quotient < (T)(1l << FRACTION_##T), pick(rest < 0, rest + fabs(y), rest), (T)NAN);           \
    T result = if_fused(copysign(rest, x), (T)NAN);                                                          \
    if (__builtin_expect(result != result, 0)) result = libm_fmod(x, y);                                     \
    return result;                                                                                           \
  }                                                                                                          \
  VECTOR_WIDTHS(EACH_VV, T, fmod, T, T)

MODULUS(float)
MODULUS(double)
HALF_BINARY(fmod)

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
    COMPONENTS_##N(ONE_WITH_QUOTIENT);                                                                       \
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
