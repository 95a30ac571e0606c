// Conversion to a floating-point type in each rounding mode: to nearest first, then one step back
// if that went the wrong way.

// Declares ABOVE and BELOW: how the rounded value `r` compares with the exact `x`.
#define COMPARE_AS_DOUBLES(S) bool above = (double)r > (double)x, below = (double)r < (double)x;
#define COMPARE_AS_INTEGERS(S)                                                                               \
  bool beyond = (double)r >= (double)GREATEST(S), before = (double)r < (double)LEAST(S);                     \
  bool above = beyond | (!before & ((S)r > x)), below = before | (!beyond & ((S)r < x));

#define ROUNDINGS(S, COMPARE, T, I)                                                                          \
  HELPER T to_##T(S x) { return x; }                                                                         \
  HELPER T to_##T##_rte(S x) { return x; }                                                                   \
  HELPER T to_##T##_rtp(S x) { T r = x; COMPARE(S) (void)above; return as_##T((I)(as_##I(r) + (below ? x < 0 ? -1 : 1 : 0))); } \
  HELPER T to_##T##_rtn(S x) { T r = x; COMPARE(S) (void)below; return as_##T((I)(as_##I(r) + (above ? x < 0 ? 1 : -1 : 0))); } \
  HELPER T to_##T##_rtz(S x) { return pick(x < 0, to_##T##_rtp(x), to_##T##_rtn(x)); }

#define ROUNDINGS_TO(T, I)                                                                                   \
  ROUNDINGS(char, COMPARE_AS_DOUBLES, T, I) ROUNDINGS(uchar, COMPARE_AS_DOUBLES, T, I)                       \
  ROUNDINGS(short, COMPARE_AS_DOUBLES, T, I) ROUNDINGS(ushort, COMPARE_AS_DOUBLES, T, I)                     \
  ROUNDINGS(int, COMPARE_AS_DOUBLES, T, I) ROUNDINGS(uint, COMPARE_AS_DOUBLES, T, I)                         \
  ROUNDINGS(long, COMPARE_AS_INTEGERS, T, I) ROUNDINGS(ulong, COMPARE_AS_INTEGERS, T, I)                     \
  ROUNDINGS(half, COMPARE_AS_DOUBLES, T, I) ROUNDINGS(float, COMPARE_AS_DOUBLES, T, I)                       \
  ROUNDINGS(double, COMPARE_AS_DOUBLES, T, I)

ROUNDINGS_TO(half, short)
ROUNDINGS_TO(float, int)
ROUNDINGS_TO(double, long)

#define ROUNDING_MODES(M, ...) M(, __VA_ARGS__) M(_rte, __VA_ARGS__) M(_rtz, __VA_ARGS__) M(_rtp, __VA_ARGS__) M(_rtn, __VA_ARGS__)
