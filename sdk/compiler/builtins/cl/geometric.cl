#include "library.h"

#define GEOMETRIC_WIDTHS(M, ...) M(, __VA_ARGS__) M(2, __VA_ARGS__) M(3, __VA_ARGS__) M(4, __VA_ARGS__)

#define PRODUCTS(T, ...)                                                                                     \
  BUILTIN T dot(T x, T y) { return x * y; }                                                                  \
  BUILTIN T dot(T##2 x, T##2 y) { return multiply_add(x.y, y.y, x.x * y.x); }                                \
  BUILTIN T dot(T##3 x, T##3 y) { return multiply_add(x.z, y.z, dot(x.xy, y.xy)); }                          \
  BUILTIN T dot(T##4 x, T##4 y) { return multiply_add(x.w, y.w, dot(x.xyz, y.xyz)); }                        \
  BUILTIN T##3 cross(T##3 x, T##3 y) { return x.yzx * y.zxy - x.zxy * y.yzx; }                               \
  BUILTIN T##4 cross(T##4 x, T##4 y) { return (T##4)(cross(x.xyz, y.xyz), 0); }

FLOAT_TYPES(PRODUCTS)

// Where the sum of squares would overflow or lose digits, a power of two first brings it in range.
#define LENGTHS(N, T, TINY, SCALE)                                                                           \
  HELPER T scale_for(T##N x) {                                                                               \
    T squares = dot(x, x);                                                                                   \
    return pick(squares < TINY, SCALE, pick(squares == INFINITY, 1 / SCALE, (T)1));                          \
  }                                                                                                          \
  BUILTIN T length(T##N x) {                                                                                 \
    T scale = scale_for(x);                                                                                  \
    return sqrt(dot(x * scale, x * scale)) * pick(scale > 1, 1 / SCALE, pick(scale < 1, SCALE, (T)1));       \
  }                                                                                                          \
  BUILTIN T distance(T##N x, T##N y) { return length(x - y); }                                               \
  /* Scaling down comes last, or small components would be lost beside huge ones. */                         \
  HELPER T##N normalize_extreme(T##N x) {                                                                    \
    T scale = scale_for(x), squares = dot(x * scale, x * scale);                                             \
    if (squares == INFINITY) x = copysign(isinf(x) ? (T##N)1 : (T##N)0, x), squares = dot(x, x), scale = 1;  \
    return x * pick(scale > 1, scale, (T)1) * rsqrt(pick(squares == 0, (T)1, squares)) * pick(scale < 1, scale, (T)1); \
  }                                                                                                          \
  BUILTIN T##N normalize(T##N x) {                                                                           \
    T squares = dot(x, x);                                                                                   \
    T##N result = x * rsqrt(squares);                                                                        \
    if (__builtin_expect((squares < TINY) | (squares == INFINITY), 0)) result = normalize_extreme(x);        \
    return result;                                                                                           \
  }

GEOMETRIC_WIDTHS(LENGTHS, float, 0x1p-100f, 0x1p100f)
GEOMETRIC_WIDTHS(LENGTHS, double, 0x1p-900, 0x1p700)

#define RELAXED(N, ...)                                                                                      \
  BUILTIN float fast_length(float##N x) { return sqrt(dot(x, x)); }                                          \
  BUILTIN float fast_distance(float##N x, float##N y) { return fast_length(x - y); }                         \
  BUILTIN float##N fast_normalize(float##N x) { return x * pick(dot(x, x) == 0, 1.0f, rsqrt(dot(x, x))); }   \
  BUILTIN half length(half##N x) { return fast_length(convert_float##N(x)); }                                \
  BUILTIN half distance(half##N x, half##N y) { return fast_distance(convert_float##N(x), convert_float##N(y)); } \
  BUILTIN half##N normalize(half##N x) { return convert_half##N(normalize(convert_float##N(x))); }

GEOMETRIC_WIDTHS(RELAXED)
