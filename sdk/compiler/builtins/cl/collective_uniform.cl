// The products and the bitwise operations of a whole work-group, which SPIR-V has.

#include "collective.h"

// WRAPPING is a type whose products may overflow.
#define PRODUCT(T, WORD, WRAPPING)                                                                           \
  HELPER T times(T x, T y) { return (WRAPPING)x * (WRAPPING)y; }                                             \
  HELPER WORD multiply_cell(T x) {                                                                           \
    WORD expected, found = as_##WORD((T)1);                                                                  \
    do {                                                                                                     \
      expected = found;                                                                                      \
      found = __sync_val_compare_and_swap(VOLATILE_CELL(WORD), expected, as_##WORD(times(as_##T(expected), x))); \
    } while (found != expected);                                                                             \
    return found;                                                                                            \
  }                                                                                                          \
  OPERATION(T, T, mul, times, 1, WORD, as_##WORD, as_##T, multiply_cell(total))

#define AND(x, y) ((x) & (y))
#define OR(x, y) ((x) | (y))
#define XOR(x, y) ((x) ^ (y))
#define BITWISE(T, name, combine, neutral) ATOMIC_OPERATION(T, T, name, combine, neutral, T, SAME, SAME)
#define INTEGER(T, U) PRODUCT(T, U, U) BITWISE(T, and, AND, -1) BITWISE(T, or, OR, 0) BITWISE(T, xor, XOR, 0)

INTEGER(int, uint)
INTEGER(long, ulong)
PRODUCT(half, ushort, half)
PRODUCT(float, uint, float)
PRODUCT(double, ulong, double)
