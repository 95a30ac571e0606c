// Exponentials, logarithms, powers, and the hyperbolic and error functions, without branches.

#include "math.h"

// log(1 + f) - f, for 1 + f within a factor of sqrt(2) of 1.
HELPER float log_tail(float f) { return f * f * multiply_add(f, log_polynomial(f), -0.5f); }

HELPER double log_tail(double f) {
  double s = f / (2 + f), half_square = 0.5 * f * f;
  return multiply_add(s, multiply_add(s * s, atanh_polynomial(s * s), half_square), -half_square);
}

// Adding this changes no number, and so compiles to nothing.
#define NOTHING(T) ((T)-0.0)

#define EXPONENTIALS(T, S, U)                                                                                \
  /* A NaN passes through. */                                                                                \
  HELPER T limited(T x, T bound) { T below = pick(x > bound, bound, x); return pick(below < -bound, -bound, below); } \
  HELPER T small_expm1(T r) { return multiply_add(r * r, exp_polynomial(r), r); }                            \
  /* exp(x + small) is 2^k times one more than the result. `shifted` is k plus the shifter. */               \
  HELPER T reduced_expm1(T x, T small, __private T *shifted) {                                               \
    *shifted = multiply_add(x, (T)M_LOG2E, SHIFTER(T));                                                      \
    return small_expm1(minus_multiple_of_ln_2(x, *shifted - SHIFTER(T)) + small);                            \
  }                                                                                                          \
  HELPER T power_of_two(T shifted, S more) { return as_##T((as_##U(shifted) + (BIAS_##T + more)) << FRACTION_##T); } \
  /* exp(x + small) times 2^more. */                                                                         \
  HELPER T scaled_exp(T x, T small, T more) {                                                                \
    T shifted, p = reduced_expm1(limited(x, (T)(0.75 * (BIAS_##T + FRACTION_##T))), small, &shifted);        \
    return times_power_of_two(1 + p, shifted - (SHIFTER(T) - more));                                         \
  }                                                                                                          \
  HELPER T exp_base_two(T x) {                                                                               \
    x = limited(x, (T)(BIAS_##T + 64));                                                                      \
    T k = (x + SHIFTER(T)) - SHIFTER(T);                                                                     \
    return times_power_of_two(1 + small_expm1((x - k) * (T)M_LN2), k);                                       \
  }                                                                                                          \
  HELPER T exp_minus_one(T x) {                                                                              \
    T shifted, p = reduced_expm1(pick(x < -40, (T)-40, x), NOTHING(T), &shifted), half_scale = power_of_two(shifted, (S)-1); \
    T result = pick(x > (T)(M_LN2 * (BIAS_##T + 1.25)), (T)INFINITY, 2 * multiply_add(half_scale, p, half_scale - (T)0.5)); \
    return pick(shifted == SHIFTER(T), pick(x == 0, x, p), result);                                          \
  }                                                                                                          \
  UNARY(T, exp, T, scaled_exp(x, NOTHING(T), (T)0))                                                          \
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
  UNARY(T, log, T, log_plus(x, NOTHING(T)))                                                                  \
  UNARY(T, log2, T, log_in_base(x, (T)1, (T)M_LOG2E))                                                        \
  UNARY(T, log10, T, log_in_base(x, (T)(M_LN2 / M_LN10), (T)M_LOG10E))                                       \
  UNARY(T, log1p, T, pick(x == 0, x, log_plus(1 + x, (x - ((1 + x) - 1)) / (1 + x))))                        \
                                                                                                             \
  HELPER T sinh_of_size(T x) {                                                                               \
    T t = expm1(x);                                                                                          \
    return pick(x < 30, (T)0.5 * (t + t / (t + 1)), scaled_exp(x, NOTHING(T), (T)-1));                       \
  }                                                                                                          \
  HELPER T cosh_of_size(T x) { T half_exp = scaled_exp(x, NOTHING(T), (T)-1); return half_exp + (T)0.25 / half_exp; } \
  HELPER T tanh_of_size(T x) {                                                                               \
    T shifted, p = reduced_expm1(2 * pick(x > 25, (T)25, x), NOTHING(T), &shifted), scale = power_of_two(shifted, (S)0); \
    T t = multiply_add(scale, p, scale - 1);                                                                 \
    return t / (t + 2);                                                                                      \
  }                                                                                                          \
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
LIBM_BINARY(pow)

// The exponent magnifies the logarithm's error, so up to its whole part a float's is kept in double.
HELPER float power_of_size(float size, double y) {
  float e, near = reduced_for_log(size, &e);
  double f = near, tail = multiply_add(f, multiply_add(f, (double)log_from_fourth_polynomial(near), 1.0 / 3), -0.5);
  double logarithm = multiply_add(multiply_add(f * f, tail, f), M_LOG2E, (double)log_or_special(size, e));
  double exponent = y * logarithm;
  float whole = (limited((float)exponent, 190.0f) + SHIFTER(float)) - SHIFTER(float), rest = exponent - whole;
  return times_power_of_two(1 + small_expm1(limited(rest, 1.0f) * (float)M_LN2), whole);
}

// A number as the sum of `.x` and a much smaller `.y`.
HELPER double2 exact_product(double a, double b) { return (double2)(a * b, fma(a, b, -(a * b))); }
HELPER double2 exact_sum(double larger, double smaller) { return (double2)(larger + smaller, (larger - (larger + smaller)) + smaller); }

// To about 62 bits: e log(2) + 2s + 2/3 s^3 + ..., where s = f / (2 + f).
HELPER double2 precise_log(double x) {
  double e, f = reduced_for_log(x, &e), inverse = 1 / (2 + f), s = f * inverse;
  double s_rest = fma(-s, f, fma(s, -2, f)) * inverse;
  double2 square = exact_product(s, s), cube = exact_product(square.x, s), third = exact_product(cube.x, 2.0 / 3);
  double cube_rest = fma(square.y, s, cube.y), higher = fma(square.x, atanh_from_fifth_polynomial(square.x), fma(2.0 / 3, -3, 2) / 3);
  double2 near = exact_sum(2 * s, third.x), whole = exact_product(e, M_LN2), sum = exact_sum(whole.x, near.x);
  double rest = fma(cube_rest, 2.0 / 3, third.y) + fma(square.x, 2, 2) * s_rest + near.y + sum.y;
  return exact_sum(sum.x, fma(cube.x, higher, rest + fma(-e, minus_multiple_of_ln_2(M_LN2, 1.0), whole.y)));
}

HELPER double exp_of_product(double y, double2 logarithm) {
  double2 product = exact_product(y, logarithm.x);
  return scaled_exp(product.x, pick(fabs(product.x) < 1000, fma(y, logarithm.y, product.y), 0.0), 0.0);
}

HELPER double power_of_size(double size, double y) {
  double2 logarithm = precise_log(size);
  return if_fused(exp_of_product(y, (double2)(log_or_special(size, logarithm.x), logarithm.y)), libm_pow(size, y));
}

HELPER float root_of_size(float size, int n) { return power_of_size(size, 1.0 / n); }

// The second factor makes up for 1 / n being rounded.
HELPER double root_of_size(double size, int n) {
  double inverse = 1.0 / n, lost = fma(-inverse, n, 1) / n, root = power_of_size(size, inverse);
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
UNARY(double, exp10, double, if_fused(exp_of_product(x, precise_log(10.0)), libm_exp10(x)))

// One of Newton's steps mends the digits that the logarithm lost.
#define CUBE_ROOT(T)                                                                                         \
  HELPER T cube_root(T size) {                                                                               \
    T rough = exp2(log2(size) * (T)(1.0 / 3));                                                               \
    return pick((size > 0) & (size < INFINITY), multiply_add(size / (rough * rough) - rough, (T)(1.0 / 3), rough), size); \
  }                                                                                                          \
  UNARY(T, cbrt, T, copysign(cube_root(fabs(x)), x))

CUBE_ROOT(float)
CUBE_ROOT(double)

// The square is taken in two parts, as the exponential magnifies its error.
HELPER float erfc_of_size(float size) {
  size = pick(size > 10.5f, 10.5f, size);
  float high = as_float(as_uint(size) & 0xfffff000), square = size * size, inverse = 1 / (size + 2);
  float square_rest = multiply_add(size - high, size + high, high * high - square);
  return scaled_exp(-square, -square_rest, 0.0f) * (erfc_polynomial((size - 2) * inverse) * inverse);
}

LIBM(erf)
LIBM(erfc)
UNARY(float, erf, float, pick(fabs(x) < 1, x * erf_polynomial(x * x), copysign(1 - erfc_of_size(fabs(x)), x)))
UNARY(float, erfc, float, pick(x < 0, 2 - erfc_of_size(fabs(x)), pick(x == 0, 1.0f, erfc_of_size(fabs(x)))))
UNARY(double, erf, double, libm_erf(x))
UNARY(double, erfc, double, libm_erfc(x))
HALF_UNARY(erf) HALF_UNARY(erfc)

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
