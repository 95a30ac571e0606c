// The maths functions that have exact or correctly rounded results.

#include "math.h"

#define ELEMENTWISE(T, name) UNARY(T, name, T, __builtin_elementwise_##name(x))

#define WITH_POINTER(SPACE, T, name, OUT, body)                                                              \
  BUILTIN T name(T x, SPACE OUT *out) { OUT part; T result = body(x, &part); *out = part; return result; }   \
  VECTOR_WIDTHS(EACH_WITH_POINTER, T, name, SPACE, OUT)

#define EXACT_FUNCTIONS(T, S, U, ...)                                                                        \
  ELEMENTWISE(T, ceil) ELEMENTWISE(T, floor) ELEMENTWISE(T, trunc) ELEMENTWISE(T, rint) ELEMENTWISE(T, round) \
  ELEMENTWISE(T, sqrt)                                                                                       \
  UNARY(T, fabs, T, __builtin_elementwise_abs(x))                                                            \
  BINARY(T, copysign, T, __builtin_elementwise_copysign(x, y))                                               \
  BINARY(T, fmin, T, __builtin_elementwise_min(x, y))                                                        \
  BINARY(T, fmax, T, __builtin_elementwise_max(x, y))                                                        \
  VECTOR_WIDTHS(EACH_VS, T, fmin, T)                                                                         \
  VECTOR_WIDTHS(EACH_VS, T, fmax, T)                                                                         \
  TERNARY(T, mad, T, multiply_add(x, y, z))                                                                  \
  BINARY(T, fdim, T, pick(x <= y, (T)0, x - y))                                                              \
  BINARY(T, maxmag, T, pick(fabs(x) > fabs(y), x, pick(fabs(y) > fabs(x), y, fmax(x, y))))                   \
  BINARY(T, minmag, T, pick(fabs(x) < fabs(y), x, pick(fabs(y) < fabs(x), y, fmin(x, y))))                   \
  UNARY(T, nan, U, as_##T((U)(as_##U((T)INFINITY) | as_##U((T)INFINITY) >> 1 | (x & GREATEST(S)))))          \
  HELPER T next_towards(T x, T y) {                                                                          \
    U stepped = as_##U(x) + ((x < y) == (x > 0) ? 1 : -1);                                                   \
    T next = pick(x == 0, copysign(as_##T((U)1), y), as_##T(stepped));                                       \
    return pick(x == y, y, pick((x != x) | (y != y), x + y, next));                                          \
  }                                                                                                          \
  BINARY(T, nextafter, T, next_towards(x, y))                                                                \
  HELPER T split_at_point(T x, __private T *whole) {                                                         \
    *whole = trunc(x);                                                                                       \
    return copysign(pick(fabs(x) == INFINITY, (T)0, x - *whole), x);                                         \
  }                                                                                                          \
  HELPER T above_floor(T x, __private T *whole) {                                                            \
    *whole = floor(x);                                                                                       \
    T below_one = as_##T((U)(as_##U((T)1) - 1)), rest = x - *whole;                                          \
    return pick((x == 0) | (fabs(x) == INFINITY), copysign((T)0, x), pick(rest > below_one, below_one, rest)); \
  }                                                                                                          \
  WRITABLE_SPACES(WITH_POINTER, T, modf, T, split_at_point)                                                  \
  WRITABLE_SPACES(WITH_POINTER, T, fract, T, above_floor)                                                    \
  WRITABLE_SPACES(WITH_POINTER, T, frexp, int, split_exponent)                                               \
  HELPER int exponent_of(T x) { int exponent; split_exponent(x, &exponent); return exponent - 1; }           \
  UNARY(int, ilogb, T, pick(x == 0, FP_ILOGB0, pick(fabs(x) < INFINITY, exponent_of(x), INT_MAX)))           \
  UNARY(T, logb, T, pick(x == 0, (T)-INFINITY, pick(fabs(x) < INFINITY, (T)exponent_of(x), x * x)))          \
  BUILTIN T ldexp(T x, int n) { return scaled(x, n); }                                                       \
  VECTOR_WIDTHS(EACH_VV, T, ldexp, T, int)                                                                   \
  VECTOR_WIDTHS(EACH_VS, T, ldexp, int)

#define EXPONENT_FUNCTIONS(T, S, U)                                                                          \
  HELPER T split_exponent(T x, __private int *exponent) {                                                    \
    bool tiny = fabs(x) < MINIMUM_##T, special = (x == 0) | !(fabs(x) < INFINITY);                           \
    U bits = as_##U(pick(tiny, x * (T)0x1p64, x)), field = as_##U((T)INFINITY);                              \
    *exponent = pick(special, 0, (int)((bits & field) >> FRACTION_##T) - (BIAS_##T - 1) - pick(tiny, 64, 0)); \
    return pick(special, x, as_##T((bits & ~field) | as_##U((T)0.5)));                                       \
  }                                                                                                          \
  /* Only the last product can round, so a subnormal result is rounded once. */                              \
  HELPER T scaled(T x, int n) {                                                                              \
    int exponent;                                                                                            \
    T fraction = split_exponent(x, &exponent);                                                               \
    int total = clamp(exponent + clamp(n, -4096, 4096), -BIAS_##T - 64, BIAS_##T + 64);                      \
    return times_power_of_two(fraction, (T)total);                                                           \
  }

EXPONENT_FUNCTIONS(float, int, uint)
EXPONENT_FUNCTIONS(double, long, ulong)
HELPER half split_exponent(half x, __private int *exponent) { return split_exponent((float)x, exponent); }
HELPER half scaled(half x, int n) { return scaled((float)x, n); }

FLOAT_TYPES(EXACT_FUNCTIONS)

TERNARY(float, fma, float, __builtin_elementwise_fma(x, y, z))
TERNARY(double, fma, double, __builtin_elementwise_fma(x, y, z))
TERNARY(half, fma, half, (double)x * y + z)
