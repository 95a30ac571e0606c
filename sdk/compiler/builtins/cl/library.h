// What all built-ins share. Each is written once, for scalars, and the macros here stamp out the
// types and widths. Kernels inline them before widening, so one scalar body serves every width.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
// Error bounds and exact sums count on each operation being rounded as it is written.
#pragma OPENCL FP_CONTRACT OFF

// The build script finds definitions by this exact text.
#define BUILTIN __attribute__((overloadable, used))
#define HELPER static inline __attribute__((overloadable, unused))

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

#define VECTOR_WIDTHS(M, ...) M(2, __VA_ARGS__) M(3, __VA_ARGS__) M(4, __VA_ARGS__) M(8, __VA_ARGS__) M(16, __VA_ARGS__)
#define ALL_WIDTHS(M, ...) M(, __VA_ARGS__) VECTOR_WIDTHS(M, __VA_ARGS__)

// M(type, signed twin, unsigned twin, ...)
#define SIGNED_TYPES(M, ...)                                                                                 \
  M(char, char, uchar, __VA_ARGS__) M(short, short, ushort, __VA_ARGS__) M(int, int, uint, __VA_ARGS__)      \
  M(long, long, ulong, __VA_ARGS__)
#define UNSIGNED_TYPES(M, ...)                                                                               \
  M(uchar, char, uchar, __VA_ARGS__) M(ushort, short, ushort, __VA_ARGS__) M(uint, int, uint, __VA_ARGS__)   \
  M(ulong, long, ulong, __VA_ARGS__)
#define INTEGER_TYPES(M, ...) SIGNED_TYPES(M, __VA_ARGS__) UNSIGNED_TYPES(M, __VA_ARGS__)
#define FLOAT_TYPES(M, ...) M(half, short, ushort, __VA_ARGS__) M(float, int, uint, __VA_ARGS__) M(double, long, ulong, __VA_ARGS__)
#define ALL_TYPES(M, ...) INTEGER_TYPES(M, __VA_ARGS__) FLOAT_TYPES(M, __VA_ARGS__)

// Private comes first, since the other overloads may call it.
#define WRITABLE_SPACES(M, ...) M(__private, __VA_ARGS__) M(__global, __VA_ARGS__) M(__local, __VA_ARGS__) M(__generic, __VA_ARGS__)
#define READABLE_SPACES(M, ...) WRITABLE_SPACES(M, __VA_ARGS__) M(__constant, __VA_ARGS__)

// A vector built from F(component, ...) for each of its components.
#define COMPONENTS_2(F, ...) F(s0, __VA_ARGS__), F(s1, __VA_ARGS__)
#define COMPONENTS_3(F, ...) COMPONENTS_2(F, __VA_ARGS__), F(s2, __VA_ARGS__)
#define COMPONENTS_4(F, ...) COMPONENTS_3(F, __VA_ARGS__), F(s3, __VA_ARGS__)
#define COMPONENTS_8(F, ...) COMPONENTS_4(F, __VA_ARGS__), F(s4, __VA_ARGS__), F(s5, __VA_ARGS__), F(s6, __VA_ARGS__), F(s7, __VA_ARGS__)
#define COMPONENTS_16(F, ...)                                                                                \
  COMPONENTS_8(F, __VA_ARGS__), F(s8, __VA_ARGS__), F(s9, __VA_ARGS__), F(sa, __VA_ARGS__), F(sb, __VA_ARGS__),   \
      F(sc, __VA_ARGS__), F(sd, __VA_ARGS__), F(se, __VA_ARGS__), F(sf, __VA_ARGS__)

#define CALL_V(s, name) name(x.s)
#define CALL_VV(s, name) name(x.s, y.s)
#define CALL_VVV(s, name) name(x.s, y.s, z.s)

// The vector forms of a function, from its scalar form. R is the result's type.
#define EACH_V(N, R, name, X) BUILTIN R##N name(X##N x) { return (R##N)(COMPONENTS_##N(CALL_V, name)); }
#define EACH_VV(N, R, name, X, Y) BUILTIN R##N name(X##N x, Y##N y) { return (R##N)(COMPONENTS_##N(CALL_VV, name)); }
#define EACH_VVV(N, R, name, X) BUILTIN R##N name(X##N x, X##N y, X##N z) { return (R##N)(COMPONENTS_##N(CALL_VVV, name)); }
// A vector with a scalar, which stands for all components.
#define EACH_VS(N, R, name, Y) BUILTIN R##N name(R##N x, Y y) { return name(x, (Y##N)(y)); }
#define EACH_VSS(N, R, name) BUILTIN R##N name(R##N x, R y, R z) { return name(x, (R##N)(y), (R##N)(z)); }

#define UNARY(R, name, T, ...) BUILTIN R name(T x) { return __VA_ARGS__; } VECTOR_WIDTHS(EACH_V, R, name, T)
#define BINARY(R, name, T, ...) BUILTIN R name(T x, T y) { return __VA_ARGS__; } VECTOR_WIDTHS(EACH_VV, R, name, T, T)
#define TERNARY(R, name, T, ...) BUILTIN R name(T x, T y, T z) { return __VA_ARGS__; } VECTOR_WIDTHS(EACH_VVV, R, name, T)

#define BITS(T) (8 * (int)sizeof(T))

// Choosing between values that are both computed keeps code free of branches.
#define DEFINE_PICK(T, ...) HELPER T pick(bool condition, T chosen, T other) { return condition ? chosen : other; }
ALL_TYPES(DEFINE_PICK)

// Fused where the machine can, so no result may depend on which it is.
#define DEFINE_MULTIPLY_ADD(T, ...) HELPER T multiply_add(T x, T y, T z) { _Pragma("OPENCL FP_CONTRACT ON") return x * y + z; }
FLOAT_TYPES(DEFINE_MULTIPLY_ADD)

#define GREATEST(T) ((T)((T)-1 < 0 ? ~0ul >> (65 - BITS(T)) : ~0ul))
#define LEAST(T) ((T)~GREATEST(T))
