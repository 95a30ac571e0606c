// Exponentials, logarithms, powers and hyperbolic functions, without branches.

#include "math.h"

// log(1 + f) - f, for 1 + f within a factor of sqrt(2) of 1.
HELPER float log_tail(float f) { return f * f * multiply_add(f, log_polynomial(f), -0.5f); }

HELPER double log_tail(double f) {
  double s = f / (2 + f), half_square = 0.5 * f * f;
  return multiply_add(s, multiply_add(s * s, atanh_polynomial(s * s), half_square), -half_square);
}

#define EXPONENTIALS(T, S, U)                                                                                \
  /* A NaN passes through. */                                                                                \
  HELPER T limited(T x, T bound) { T below = pick(x > bound, bound, x); return pick(below < -bound, -bound, below); } \
  HELPER T small_expm1(T r) { return multiply_add(r * r, exp_polynomial(r), r); }                            \
  /* exp(x) is 2^k times one more than the result. */                                                        \
  HELPER T reduced_expm1(T x, __private S *k) {                                                              \
    x = limited(x, (T)(0.75 * (BIAS_##T + FRACTION_##T)));                                                   \
    T shifted = multiply_add(x, (T)M_LOG2E, SHIFTER(T));                                                     \
    *k = as_##U(shifted) - as_##U(SHIFTER(T));                                                               \
    return small_expm1(minus_multiple_of_ln_2(x, shifted - SHIFTER(T)));                                     \
  }                                                                                                          \
  HELPER T scaled_exp(T x, S more) { S k; T p = reduced_expm1(x, &k); return times_power_of_two(1 + p, k + more); } \
  HELPER T exp_base_two(T x) {                                                                               \
    x = limited(x, (T)(BIAS_##T + 64));                                                                      \
    T shifted = x + SHIFTER(T), p = small_expm1((x - (shifted - SHIFTER(T))) * (T)M_LN2);                    \
    return times_power_of_two(1 + p, (S)(as_##U(shifted) - as_##U(SHIFTER(T))));                             \
  }                                                                                                          \
  HELPER T exp_minus_one(T x) {                                                                              \
    S k;                                                                                                     \
    T p = reduced_expm1(pick(x < -40, (T)-40, x), &k), half_scale = power_of_two(k - 1);                     \
    T result = 2 * multiply_add(half_scale, p, half_scale - (T)0.5);                                         \
    return pick(k == 0, pick(x == 0, x, p), pick(x > (T)(M_LN2 * (BIAS_##T + 1.25)), (T)INFINITY, result)); \
  }                                                                                                          \
  UNARY(T, exp, T, scaled_exp(x, (S)0))                                                                      \
  UNARY(T, exp2, T, exp_base_two(x))                                                                         \
  UNARY(T, expm1, T, exp_minus_one(x))                                                                       \
                                                                                                             \
  /* x is 2^exponent times one more than the result. */                                                      \
  HELPER T reduced_for_log(T x, __private T *exponent) {                                                     \
    bool tiny = x < MINIMUM_##T;                                                                             \
    U bits = as_##U(pick(tiny, x * (T)0x1p64, x));                                                           \
    S k = (S)(bits - as_##U((T)M_SQRT1_2)) >> FRACTION_##T;                                                  \
    *exponent = (T)(int)k - pick(tiny, (T)64, (T)0);                                                         \
    return as_##T(bits - ((U)k << FRACTION_##T)) - 1;                                                        \
  }                                                                                                          \
  HELPER T log_or_special(T x, T result) {                                                                   \
    return pick(x > 0, pick(x == INFINITY, x, result), pick(x == 0, (T)-INFINITY, (T)NAN));                  \
  }                                                                                                          \
  /* log(x) + small, where that is below the last digit of x. */                                             \
  HELPER T log_plus(T x, T small) {                                                                          \
    T e, f = reduced_for_log(x, &e);                                                                         \
    return log_or_special(x, minus_multiple_of_ln_2(f + (log_tail(f) + small), -e));                         \
  }                                                                                                          \
  HELPER T log_in_base(T x, T of_two, T of_e) {                                                              \
    T e, f = reduced_for_log(x, &e);                                                                         \
    return log_or_special(x, multiply_add(e, of_two, multiply_add(f, of_e, log_tail(f) * of_e)));            \
  }                                                                                                          \
  UNARY(T, log, T, log_plus(x, (T)-0.0))                                                                     \
  UNARY(T, log2, T, log_in_base(x, (T)1, (T)M_LOG2E))                                                        \
  UNARY(T, log10, T, log_in_base(x, (T)(M_LN2 / M_LN10), (T)M_LOG10E))                                       \
  UNARY(T, log1p, T, pick(x == 0, x, log_plus(1 + x, (x - ((1 + x) - 1)) / (1 + x))))                        \
                                                                                                             \
  HELPER T sinh_of_size(T x) {                                                                               \
    T t = expm1(x);                                                                                          \
    return pick(x < 30, (T)0.5 * (t + t / (t + 1)), scaled_exp(x, (S)-1));                                   \
  }                                                                                                          \
  HELPER T cosh_of_size(T x) { T half_exp = scaled_exp(x, (S)-1); return half_exp + (T)0.25 / half_exp; }    \
  HELPER T tanh_of_size(T x) { T t = expm1(2 * limited(x, (T)25)); return t / (t + 2); }                     \
  /* Past 2^30 both inverse functions are log(2x). */                                                        \
  HELPER T log_one_plus_or_double(T x, T rest) {                                                             \
    bool large = x > (T)0x1p30;                                                                              \
    return log1p(pick(large, x - 1, rest)) + pick(large, (T)M_LN2, (T)0);                                    \
  }                                                                                                          \
  UNARY(T, sinh, T, copysign(sinh_of_size(fabs(x)), x))                                                      \
  UNARY(T, cosh, T, cosh_of_size(fabs(x)))                                                                   \
  UNARY(T, tanh, T, copysign(tanh_of_size(fabs(x)), x))                                                      \
  UNARY(T, asinh, T, copysign(log_one_plus_or_double(fabs(x), fabs(x) + x * x / (1 + sqrt(multiply_add(x, x, (T)1)))), x)) \
  UNARY(T, acosh, T, pick(x < 1, (T)NAN, log_one_plus_or_double(x, (x - 1) + sqrt((x - 1) * (x + 1)))))      \
  UNARY(T, atanh, T, copysign((T)0.5 * log1p(2 * fabs(x) / (1 - fabs(x))), x))

EXPONENTIALS(float, int, uint)
EXPONENTIALS(double, long, ulong)

LIBM(exp10)
LIBM(cbrt)
LIBM_BINARY(pow)

// The exponent magnifies the logarithm's error, so up to its whole part a float's is kept in double.
HELPER float power_of_size(float size, double y) {
  float e;
  double f = reduced_for_log(size, &e), tail = multiply_add(f, log_polynomial(f), -0.5);
  double logarithm = multiply_add(multiply_add(f * f, tail, f), M_LOG2E, (double)log_or_special(size, e));
  double exponent = limited(y * logarithm, 190.0), shifted = exponent + SHIFTER(double);
  float rest = (exponent - (shifted - SHIFTER(double))) * M_LN2;
  return times_power_of_two(1 + small_expm1(rest), (int)as_long(shifted));
}

HELPER double power_of_size(double size, double y) { return libm_pow(size, y); }

HELPER float root_of_size(float size, int n) { return power_of_size(size, 1.0 / n); }

// The second factor makes up for 1 / n being rounded.
HELPER double root_of_size(double size, int n) {
  double inverse = 1.0 / n, lost = fma(-inverse, n, 1) / n, root = libm_pow(size, inverse);
  return pick((size > 0) & (size < INFINITY) & (root < INFINITY), multiply_add(root, lost * log(size), root), root);
}

#define POWERS(T)                                                                                            \
  HELPER T with_sign_if(bool odd, T result, T x) { return pick(odd, copysign(result, x), result); }          \
  HELPER T power(T x, T y) {                                                                                 \
    bool whole = rint(y) == y, odd = whole & (rint(y / 2) != y / 2);                                         \
    bool one = (y == 0) | (x == 1) | ((x == -1) & (fabs(y) == INFINITY)), invalid = (x < 0) & (x > -INFINITY) & !whole; \
    return pick(one, (T)1, pick(invalid, (T)NAN, with_sign_if(odd, power_of_size(fabs(x), (double)y), x)));  \
  }                                                                                                          \
  HELPER bool is_invalid_powr(T x, T y) {                                                                    \
    return !(x >= 0) | (y != y) | ((y == 0) & ((x == 0) | (x == INFINITY))) | ((x == 1) & (fabs(y) == INFINITY)); \
  }                                                                                                          \
  BINARY(T, pow, T, power(x, y))                                                                             \
  BINARY(T, powr, T, pick(is_invalid_powr(x, y), (T)NAN, power_of_size(fabs(x), (double)y)))                 \
  BUILTIN T pown(T x, int n) { return pick(n == 0, (T)1, with_sign_if(n & 1, power_of_size(fabs(x), (double)n), x)); } \
  BUILTIN T rootn(T x, int n) {                                                                              \
    return pick((n == 0) | ((x < 0) & !(n & 1)), (T)NAN, with_sign_if(n & 1, root_of_size(fabs(x), n), x));  \
  }

POWERS(float)
POWERS(double)
BUILTIN half pown(half x, int n) { return pown((float)x, n); }
BUILTIN half rootn(half x, int n) { return rootn((float)x, n); }
#define INTEGER_POWERS(T, ...) VECTOR_WIDTHS(EACH_VV, T, pown, T, int) VECTOR_WIDTHS(EACH_VV, T, rootn, T, int)
FLOAT_TYPES(INTEGER_POWERS)

UNARY(float, exp10, float, exp2(x * (M_LN10 / M_LN2)))
UNARY(double, exp10, double, libm_exp10(x))
UNARY(float, cbrt, float, copysign((float)exp2(log2((double)fabs(x)) / 3), x))
UNARY(double, cbrt, double, libm_cbrt(x))

HALF_UNARY(exp) HALF_UNARY(exp2) HALF_UNARY(exp10) HALF_UNARY(expm1) HALF_UNARY(cbrt)
HALF_UNARY(log) HALF_UNARY(log2) HALF_UNARY(log10) HALF_UNARY(log1p)
HALF_UNARY(sinh) HALF_UNARY(cosh) HALF_UNARY(tanh) HALF_UNARY(asinh) HALF_UNARY(acosh) HALF_UNARY(atanh)
HALF_BINARY(pow) HALF_BINARY(powr)

#define RELAXED(prefix)                                                                                      \
  UNARY(float, prefix##exp, float, exp(x))                                                                   \
  UNARY(float, prefix##exp2, float, exp2(x))                                                                 \
  UNARY(float, prefix##exp10, float, exp2(x * (float)(M_LN10 / M_LN2)))                                      \
  UNARY(float, prefix##log, float, log(x))                                                                   \
  UNARY(float, prefix##log2, float, log2(x))                                                                 \
  UNARY(float, prefix##log10, float, log10(x))                                                               \
  BINARY(float, prefix##powr, float, pick(is_invalid_powr(x, y), NAN, exp2(y * log2(x))))

RELAXED(half_)
RELAXED(native_)
