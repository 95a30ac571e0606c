// The products and the bitwise operations of a whole work-group, which SPIR-V has.

#include "library.h"

__attribute__((const)) __local void *__coprthr_group_cell(void);

// Between two barriers work-items update the cell in order, so its old values are a scan.
#define OPERATION(T, U, name, operator, neutral, ...)                                                        \
  BUILTIN T work_group_scan_exclusive_##name(T x) {                                                          \
    volatile __local U *cell = __coprthr_group_cell();                                                       \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                            \
    if (get_local_linear_id() == 0) *(__local U *)cell = as_##U((T)(neutral));                               \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                            \
    return as_##T(__VA_ARGS__);                                                                              \
  }                                                                                                          \
  BUILTIN T work_group_scan_inclusive_##name(T x) { return operator(work_group_scan_exclusive_##name(x), x); } \
  BUILTIN T work_group_reduce_##name(T x) {                                                                  \
    work_group_scan_exclusive_##name(x);                                                                     \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                            \
    return *(__local T *)__coprthr_group_cell();                                                             \
  }

// WRAPPING is a type whose products may overflow.
#define PRODUCT(T, U, WRAPPING)                                                                              \
  HELPER T times(T x, T y) { return (WRAPPING)x * (WRAPPING)y; }                                             \
  HELPER U multiply_cell(volatile __local U *cell, T x) {                                                    \
    U expected, found = as_##U((T)1);                                                                        \
    do {                                                                                                     \
      expected = found;                                                                                      \
      found = __sync_val_compare_and_swap(cell, expected, as_##U(times(as_##T(expected), x)));               \
    } while (found != expected);                                                                             \
    return found;                                                                                            \
  }                                                                                                          \
  OPERATION(T, U, mul, times, 1, multiply_cell(cell, x))

#define AND(x, y) ((x) & (y))
#define OR(x, y) ((x) | (y))
#define XOR(x, y) ((x) ^ (y))
#define BITWISE(T, U, name, operator, neutral) OPERATION(T, U, name, operator, neutral, __atomic_fetch_##name(cell, x, __ATOMIC_RELAXED))
#define INTEGER(T, U) PRODUCT(T, U, U) BITWISE(T, U, and, AND, -1) BITWISE(T, U, or, OR, 0) BITWISE(T, U, xor, XOR, 0)

INTEGER(int, uint)
INTEGER(long, ulong)
PRODUCT(half, ushort, half)
PRODUCT(float, uint, float)
PRODUCT(double, ulong, double)
