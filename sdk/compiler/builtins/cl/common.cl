#include "library.h"

#define BOUNDS(T, ...)                                                                                       \
  BINARY(T, min, T, pick(y < x, y, x))                                                                       \
  BINARY(T, max, T, pick(x < y, y, x))                                                                       \
  VECTOR_WIDTHS(EACH_VS, T, min, T)                                                                          \
  VECTOR_WIDTHS(EACH_VS, T, max, T)                                                                          \
  /* Written so that a NaN gives the lower bound, as fmin(fmax(x, y), z) does. */                            \
  TERNARY(T, clamp, T, min(max(y, x), z))                                                                    \
  VECTOR_WIDTHS(EACH_VSS, T, clamp)

ALL_TYPES(BOUNDS)

#define WITH_SCALARS(N, T)                                                                                   \
  BUILTIN T##N mix(T##N x, T##N y, T a) { return mix(x, y, (T##N)(a)); }                                     \
  BUILTIN T##N step(T edge, T##N x) { return step((T##N)(edge), x); }                                        \
  BUILTIN T##N smoothstep(T low, T high, T##N x) { return smoothstep((T##N)(low), (T##N)(high), x); }

#define COMMON_FUNCTIONS(T, ...)                                                                             \
  HELPER T hermite(T t) { return t * t * ((T)3 - (T)2 * t); }                                                \
  UNARY(T, degrees, T, x * (T)(180 / M_PI))                                                                  \
  UNARY(T, radians, T, x * (T)(M_PI / 180))                                                                  \
  UNARY(T, sign, T, pick(x > 0, (T)1, pick(x < 0, (T)-1, pick(x == 0, x, (T)0))))                            \
  BINARY(T, step, T, pick(y < x, (T)0, (T)1))                                                                \
  TERNARY(T, mix, T, multiply_add(y - x, z, x))                                                              \
  TERNARY(T, smoothstep, T, hermite(clamp((z - x) / (y - x), (T)0, (T)1)))                                   \
  VECTOR_WIDTHS(WITH_SCALARS, T)

FLOAT_TYPES(COMMON_FUNCTIONS)
