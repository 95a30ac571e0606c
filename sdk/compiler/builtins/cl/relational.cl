#include "library.h"

// C's operators give 1 on scalars and -1 on vectors, just as these functions must.
#define TESTS(N, T, R, MINIMUM)                                                                              \
  BUILTIN R isequal(T##N x, T##N y) { return x == y; }                                                       \
  BUILTIN R isnotequal(T##N x, T##N y) { return x != y; }                                                    \
  BUILTIN R isgreater(T##N x, T##N y) { return x > y; }                                                      \
  BUILTIN R isgreaterequal(T##N x, T##N y) { return x >= y; }                                                \
  BUILTIN R isless(T##N x, T##N y) { return x < y; }                                                         \
  BUILTIN R islessequal(T##N x, T##N y) { return x <= y; }                                                   \
  BUILTIN R islessgreater(T##N x, T##N y) { return (x < y) | (x > y); }                                      \
  BUILTIN R isordered(T##N x, T##N y) { return (x == x) & (y == y); }                                        \
  BUILTIN R isunordered(T##N x, T##N y) { return (x != x) | (y != y); }                                      \
  BUILTIN R isnan(T##N x) { return x != x; }                                                                 \
  BUILTIN R isinf(T##N x) { return __builtin_elementwise_abs(x) == (T)INFINITY; }                            \
  BUILTIN R isfinite(T##N x) { return __builtin_elementwise_abs(x) < (T)INFINITY; }                          \
  BUILTIN R isnormal(T##N x) { return isfinite(x) & (__builtin_elementwise_abs(x) >= MINIMUM); }

#define VECTOR_TESTS(N, T, S, MINIMUM) TESTS(N, T, S##N, MINIMUM) BUILTIN S##N signbit(T##N x) { return as_##S##N(x) < (S)0; }
#define FLOAT_TESTS(T, S, MINIMUM)                                                                           \
  TESTS(, T, int, MINIMUM)                                                                                   \
  BUILTIN int signbit(T x) { return as_##S(x) < 0; }                                                         \
  VECTOR_WIDTHS(VECTOR_TESTS, T, S, MINIMUM)

FLOAT_TESTS(half, short, HALF_MIN)
FLOAT_TESTS(float, int, FLT_MIN)
FLOAT_TESTS(double, long, DBL_MIN)

#define SIGN_BITS(N, T)                                                                                      \
  BUILTIN int any(T##N x) { return __builtin_reduce_or(x) < 0; }                                             \
  BUILTIN int all(T##N x) { return __builtin_reduce_and(x) < 0; }
#define ANY_AND_ALL(T, ...) BUILTIN int any(T x) { return x < 0; } BUILTIN int all(T x) { return x < 0; } VECTOR_WIDTHS(SIGN_BITS, T)

SIGNED_TYPES(ANY_AND_ALL)

// So does `?:`, which tests a scalar for zero and a vector's components for their top bits.
#define CHOICES(N, T, S, U)                                                                                  \
  BUILTIN T##N select(T##N x, T##N y, S##N z) { return z ? y : x; }                                          \
  BUILTIN T##N select(T##N x, T##N y, U##N z) { return as_##S##N(z) ? y : x; }                               \
  BUILTIN T##N bitselect(T##N x, T##N y, T##N z) {                                                           \
    U##N chosen = (as_##U##N(x) & ~as_##U##N(z)) | (as_##U##N(y) & as_##U##N(z));                            \
    return as_##T##N(chosen);                                                                                \
  }
#define ALL_CHOICES(T, S, U, ...) ALL_WIDTHS(CHOICES, T, S, U)

ALL_TYPES(ALL_CHOICES)
