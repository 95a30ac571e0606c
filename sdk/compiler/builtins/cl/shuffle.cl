#include "library.h"

#define FROM_ONE(s, M) x[mask.s & (M - 1)]
#define FROM_TWO(s, M) pick(mask.s & M, y[mask.s & (M - 1)], x[mask.s & (M - 1)])

#define SHUFFLES(M, N, T, U)                                                                                 \
  BUILTIN T##N shuffle(T##M x, U##N mask) { return (T##N)(COMPONENTS_##N(FROM_ONE, M)); }                    \
  BUILTIN T##N shuffle2(T##M x, T##M y, U##N mask) { return (T##N)(COMPONENTS_##N(FROM_TWO, M)); }
#define TO_EACH(M, T, U) SHUFFLES(M, 2, T, U) SHUFFLES(M, 4, T, U) SHUFFLES(M, 8, T, U) SHUFFLES(M, 16, T, U)
#define FROM_EACH(T, S, U, ...) TO_EACH(2, T, U) TO_EACH(4, T, U) TO_EACH(8, T, U) TO_EACH(16, T, U)

ALL_TYPES(FROM_EACH)
