#include "library.h"

// cl_khr_integer_dot_product. The letters say whether each operand's bytes are signed.

// Operations of the SSA form, which are lowered to suit each machine.
__attribute__((const)) uint __coprthr_op_dot_uu(uint, uint), __coprthr_op_dot_ss(uint, uint), __coprthr_op_dot_us(uint, uint);

#define DOT(R, signs, X, Y, product)                                                                         \
  BUILTIN R dot_4x8packed_##signs##_##R(uint x, uint y) { return product; }                                  \
  BUILTIN R dot_acc_sat_4x8packed_##signs##_##R(uint x, uint y, R sum) { return add_sat((R)product, sum); }  \
  BUILTIN R dot(X##4 x, Y##4 y) { return dot_4x8packed_##signs##_##R(as_uint(x), as_uint(y)); }              \
  BUILTIN R dot_acc_sat(X##4 x, Y##4 y, R sum) { return dot_acc_sat_4x8packed_##signs##_##R(as_uint(x), as_uint(y), sum); }

DOT(uint, uu, uchar, uchar, __coprthr_op_dot_uu(x, y))
DOT(int, ss, char, char, __coprthr_op_dot_ss(x, y))
DOT(int, us, uchar, char, __coprthr_op_dot_us(x, y))
DOT(int, su, char, uchar, __coprthr_op_dot_us(y, x))
