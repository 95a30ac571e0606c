// The circular functions and their inverses. Only huge arguments take a branch.

#include "math.h"

LIBM(sin)
LIBM(cos)
LIBM(tan)

// Up to here, multiples of the parts of pi / 2 are exact.
#define REDUCIBLE_float 50000.0f
#define REDUCIBLE_double 3000000.0

#define WITH_COSINE(SPACE, T)                                                                                \
  BUILTIN T sincos(T x, SPACE T *cosine) { *cosine = cos(x); return sin(x); }                                \
  VECTOR_WIDTHS(EACH_WITH_POINTER, T, sincos, SPACE, T)

#define CIRCULAR(T, S, U)                                                                                    \
  HELPER T small_sin(T r) { return multiply_add(r * r * sin_polynomial(r * r), r, r); }                      \
  HELPER T small_cos(T r) { return multiply_add(r * r, cos_polynomial(r * r), (T)1); }                       \
  HELPER T negated_if_odd(T x, U count) { return as_##T(as_##U(x) ^ count << (BITS(T) - 1)); }               \
  HELPER U sign_of(T x) { return as_##U(x) >> (BITS(T) - 1); }                                               \
  HELPER T smaller_sin(T r) { return multiply_add(r * r * near_sin_polynomial(r * r), r, r); }               \
  HELPER T small_tan(T r, U quarter_turns) {                                                                 \
    bool odd = quarter_turns & 1;                                                                            \
    return pick(odd, -small_cos(r), smaller_sin(r)) / pick(odd, smaller_sin(r), small_cos(r));               \
  }                                                                                                          \
  /* All three start alike, so the sine and cosine of one angle share most of their work. */                 \
  HELPER T within_quarter(T x, __private U *quarter_turns) {                                                 \
    T shifted = multiply_add(fabs(x), (T)M_2_PI, SHIFTER(T)), k = shifted - SHIFTER(T);                      \
    *quarter_turns = as_##U(shifted);                                                                        \
    return if_fused(minus_multiple_of_fused_half_pi(fabs(x), k), minus_multiple_of_half_pi(fabs(x), k));     \
  }                                                                                                          \
  HELPER T moderate_sin(T x) {                                                                               \
    U quarters;                                                                                              \
    T r = within_quarter(x, &quarters);                                                                      \
    return negated_if_odd(pick(quarters & 1, small_cos(r), smaller_sin(r)), quarters >> 1 ^ sign_of(x));     \
  }                                                                                                          \
  HELPER T moderate_cos(T x) {                                                                               \
    U quarters;                                                                                              \
    T r = within_quarter(x, &quarters);                                                                      \
    return negated_if_odd(pick(quarters & 1, smaller_sin(r), small_cos(r)), (quarters + 1) >> 1);            \
  }                                                                                                          \
  HELPER T moderate_tan(T x) {                                                                               \
    U quarters;                                                                                              \
    T r = within_quarter(x, &quarters);                                                                      \
    return negated_if_odd(small_tan(r, quarters), sign_of(x));                                               \
  }                                                                                                          \
  FOR_ANY_SIZE(T, sin) FOR_ANY_SIZE(T, cos) FOR_ANY_SIZE(T, tan)                                             \
  WRITABLE_SPACES(WITH_COSINE, T)                                                                            \
                                                                                                             \
  /* Exact: what is left of |x| after whole turns of 2. */                                                   \
  HELPER T within_turn(T x) { return fabs(x) - 2 * floor(fabs(x) / 2); }                                     \
  HELPER T sin_of_pi_times(T x) {                                                                            \
    T r = within_turn(x), k = rint(r);                                                                       \
    return negated_if_odd(small_sin(pick(k == 1, k - r, r - k) * (T)M_PI), sign_of(x));                      \
  }                                                                                                          \
  HELPER T cos_of_pi_times(T x) {                                                                            \
    T r = within_turn(x), folded = pick(r > 1, 2 - r, r), k = rint(folded), near = (folded - k) * (T)M_PI;   \
    return pick(fabs(folded - k) < (T)0.25, small_cos(near) * (1 - 2 * k), small_sin(((T)0.5 - folded) * (T)M_PI)); \
  }                                                                                                          \
  HELPER T tan_of_pi_times(T x) {                                                                            \
    T r = within_turn(x), shifted = 2 * r + SHIFTER(T), rest = r - (shifted - SHIFTER(T)) / 2;               \
    U quarters = as_##U(shifted);                                                                            \
    T on_axis = negated_if_odd(pick(quarters & 1, (T)INFINITY, (T)0), quarters >> 1);                        \
    return negated_if_odd(pick(rest == 0, on_axis, small_tan(rest * (T)M_PI, quarters)), sign_of(x));        \
  }                                                                                                          \
  UNARY(T, sinpi, T, sin_of_pi_times(x))                                                                     \
  UNARY(T, cospi, T, cos_of_pi_times(x))                                                                     \
  UNARY(T, tanpi, T, tan_of_pi_times(x))                                                                     \
                                                                                                             \
  HELPER T odd_series(T t, T polynomial) { return multiply_add(t * t * polynomial, t, t); }                  \
  /* The angle of (x, y), for sizes that are not both zero or both infinite. */                              \
  HELPER T first_quadrant(T y, T x) {                                                                        \
    bool steep = y > x;                                                                                      \
    T ratio = pick(steep, x, y) / pick(steep, y, x);                                                         \
    bool upper = ratio > (T)(M_SQRT2 - 1);                                                                   \
    T t = pick(upper, (ratio - 1) / (ratio + 1), ratio);                                                     \
    T angle = odd_series(t, atan_polynomial(t * t)) + pick(upper, (T)M_PI_4, (T)0);                          \
    return pick(steep, (T)M_PI_2 - angle, angle);                                                            \
  }                                                                                                          \
  HELPER T angle_of(T y, T x) {                                                                              \
    T angle = pick(fabs(y) == fabs(x), pick(y == 0, (T)0, (T)M_PI_4), first_quadrant(fabs(y), fabs(x)));     \
    return copysign(pick(sign_of(x), (T)M_PI - angle, angle), y);                                            \
  }                                                                                                          \
  /* asin(size) up to a half, and half of acos(size) above it. */                                            \
  HELPER T reduced_asin(T size) {                                                                            \
    T square = pick(size > (T)0.5, (1 - size) / 2, size * size), t = pick(size > (T)0.5, sqrt(square), size); \
    return multiply_add(square * asin_polynomial(square), t, t);                                             \
  }                                                                                                          \
  HELPER T arc_sine(T x) {                                                                                   \
    T angle = reduced_asin(fabs(x));                                                                         \
    return copysign(pick(fabs(x) > (T)0.5, multiply_add(angle, (T)-2, (T)M_PI_2), angle), x);                \
  }                                                                                                          \
  HELPER T arc_cosine(T x) {                                                                                 \
    T angle = reduced_asin(fabs(x));                                                                         \
    return pick(fabs(x) > (T)0.5, pick(x < 0, (T)M_PI - 2 * angle, 2 * angle), (T)M_PI_2 - copysign(angle, x)); \
  }                                                                                                          \
  UNARY(T, asin, T, arc_sine(x))                                                                             \
  UNARY(T, acos, T, arc_cosine(x))                                                                           \
  UNARY(T, atan, T, copysign(first_quadrant(fabs(x), (T)1), x))                                              \
  BINARY(T, atan2, T, angle_of(x, y))                                                                        \
  UNARY(T, asinpi, T, asin(x) / (T)M_PI)                                                                     \
  UNARY(T, acospi, T, acos(x) / (T)M_PI)                                                                     \
  UNARY(T, atanpi, T, atan(x) / (T)M_PI)                                                                     \
  BINARY(T, atan2pi, T, atan2(x, y) / (T)M_PI)

#define FOR_ANY_SIZE(T, name)                                                                                \
  BUILTIN T name(T x) {                                                                                      \
    T result = moderate_##name(x);                                                                           \
    if (__builtin_expect(fabs(x) > REDUCIBLE_##T, 0)) result = libm_##name(x);                               \
    return result;                                                                                           \
  }                                                                                                          \
  VECTOR_WIDTHS(EACH_V, T, name, T)

CIRCULAR(float, int, uint)
CIRCULAR(double, long, ulong)

HALF_UNARY(sin) HALF_UNARY(cos) HALF_UNARY(tan) HALF_UNARY(sinpi) HALF_UNARY(cospi) HALF_UNARY(tanpi)
HALF_UNARY(asin) HALF_UNARY(acos) HALF_UNARY(atan) HALF_UNARY(asinpi) HALF_UNARY(acospi) HALF_UNARY(atanpi)
HALF_BINARY(atan2) HALF_BINARY(atan2pi)
WRITABLE_SPACES(WITH_COSINE, half)

#define RELAXED(name) UNARY(float, half_##name, float, name(x)) UNARY(float, native_##name, float, moderate_##name(x))

RELAXED(sin)
RELAXED(cos)
RELAXED(tan)
