// The C library's names for what clang's own built-ins, such as __builtin_tanhf, and its complex
// arithmetic turn into. Plain C reaches them through <math.h> too. A long double is a double here.
#include "library.h"

#define C_FUNCTION(R, name, parameters, ...) R c_##name parameters __asm__(#name); R c_##name parameters { return __VA_ARGS__; }
#define PRECISIONS(M, ...) M(float, f, __VA_ARGS__) M(double, , __VA_ARGS__) M(double, l, __VA_ARGS__)

#define OF_ONE(T, suffix, name) C_FUNCTION(T, name##suffix, (T x), name(x))
#define OF_TWO(T, suffix, name) C_FUNCTION(T, name##suffix, (T x, T y), name(x, y))
#define ONE(name) PRECISIONS(OF_ONE, name)
#define TWO(name) PRECISIONS(OF_TWO, name)

ONE(acos) ONE(acosh) ONE(asin) ONE(asinh) ONE(atan) ONE(atanh) ONE(cbrt) ONE(ceil) ONE(cos) ONE(cosh)
ONE(erf) ONE(erfc) ONE(exp) ONE(exp2) ONE(exp10) ONE(expm1) ONE(fabs) ONE(floor) ONE(lgamma) ONE(log)
ONE(log2) ONE(log10) ONE(log1p) ONE(logb) ONE(rint) ONE(round) ONE(sin) ONE(sinh) ONE(sqrt) ONE(tan)
ONE(tanh) ONE(tgamma) ONE(trunc)
TWO(atan2) TWO(copysign) TWO(fdim) TWO(fmax) TWO(fmin) TWO(fmod) TWO(hypot) TWO(nextafter) TWO(pow)
TWO(remainder)

#define OTHERS(T, suffix, ...)                                                                               \
  C_FUNCTION(T, fma##suffix, (T x, T y, T z), fma(x, y, z))                                                  \
  C_FUNCTION(T, nearbyint##suffix, (T x), rint(x))                                                           \
  C_FUNCTION(long, lrint##suffix, (T x), rint(x))                                                            \
  C_FUNCTION(long, lround##suffix, (T x), round(x))                                                          \
  C_FUNCTION(T, ldexp##suffix, (T x, int n), ldexp(x, n))                                                    \
  C_FUNCTION(T, scalbn##suffix, (T x, int n), ldexp(x, n))                                                   \
  C_FUNCTION(T, scalbln##suffix, (T x, long n), ldexp(x, convert_int_sat(n)))                                \
  C_FUNCTION(int, ilogb##suffix, (T x), ilogb(x))                                                            \
  C_FUNCTION(T, frexp##suffix, (T x, __private int *n), frexp(x, n))                                         \
  C_FUNCTION(T, modf##suffix, (T x, __private T *whole), modf(x, whole))                                     \
  C_FUNCTION(T, remquo##suffix, (T x, T y, __private int *n), remquo(x, y, n))                               \
  C_FUNCTION(T, cabs##suffix, (T _Complex z), hypot(__real__ z, __imag__ z))                                 \
  C_FUNCTION(T, carg##suffix, (T _Complex z), atan2(__imag__ z, __real__ z))
PRECISIONS(OTHERS)

// By C's rules a number with an infinite part is infinite, whatever its other part. Where the usual
// formula gives two NaNs for such a number, it is used again on the number's direction.
#define COMPLEX(T, multiply, divide)                                                                         \
  HELPER T##2 product(T##2 z, T##2 w) { return (T##2)(z.x * w.x - z.y * w.y, z.x * w.y + z.y * w.x); }       \
  HELPER T##2 direction(T##2 z) {                                                                            \
    return copysign(any(isinf(z)) ? (T##2)(isinf(z.x) != 0, isinf(z.y) != 0) : select(z, 0, isnan(z)), z);   \
  }                                                                                                          \
  T _Complex multiply(T a, T b, T c, T d) {                                                                  \
    T##2 z = (T##2)(a, b), w = (T##2)(c, d), result = product(z, w);                                         \
    if (all(isnan(result)) && (any(isinf(z) | isinf(w)) || any(isinf(z.xxyy * w.xyxy))))                     \
      result = INFINITY * product(direction(z), direction(w));                                               \
    return __builtin_complex(result.x, result.y);                                                            \
  }                                                                                                          \
  T _Complex divide(T a, T b, T c, T d) {                                                                    \
    T##2 z = (T##2)(a, b), w = (T##2)(c, -d);                                                                \
    T size = fmax(fabs(c), fabs(d));                                                                         \
    int scale = isnormal(size) || (size > 0 && size < 1) ? -ilogb(size) : 0;                                 \
    T##2 scaled = ldexp(w, scale);                                                                           \
    T##2 result = ldexp(product(z, scaled) / (scaled.x * scaled.x + scaled.y * scaled.y), scale);            \
    if (all(isnan(result))) {                                                                                \
      if (all(w == 0)) result = copysign((T)INFINITY, c) * z;                                                \
      else if (any(isinf(z)) && all(isfinite(w))) result = INFINITY * product(direction(z), w);              \
      else if (any(isinf(w)) && all(isfinite(z))) result = 0 * product(z, direction(w));                     \
    }                                                                                                        \
    return __builtin_complex(result.x, result.y);                                                            \
  }
COMPLEX(float, __mulsc3, __divsc3)
COMPLEX(double, __muldc3, __divdc3)
