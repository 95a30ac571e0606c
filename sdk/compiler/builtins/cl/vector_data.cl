#include "library.h"

// Whole vectors move at their elements' alignment. Three move one by one, to spare the fourth.
#define UNALIGNED(N, T) typedef T##N unaligned_##T##N __attribute__((aligned(sizeof(T))));

#define LOAD(N, T, SPACE) BUILTIN T##N vload##N(size_t offset, const SPACE T *p) { return *(const SPACE unaligned_##T##N *)(p + offset * N); }
#define LOADS(SPACE, T)                                                                                      \
  LOAD(2, T, SPACE) LOAD(4, T, SPACE) LOAD(8, T, SPACE) LOAD(16, T, SPACE)                                   \
  BUILTIN T##3 vload3(size_t offset, const SPACE T *p) { p += offset * 3; return (T##3)(p[0], p[1], p[2]); }

#define STORE(N, T, SPACE) BUILTIN void vstore##N(T##N x, size_t offset, SPACE T *p) { *(SPACE unaligned_##T##N *)(p + offset * N) = x; }
#define STORES(SPACE, T)                                                                                     \
  STORE(2, T, SPACE) STORE(4, T, SPACE) STORE(8, T, SPACE) STORE(16, T, SPACE)                               \
  BUILTIN void vstore3(T##3 x, size_t offset, SPACE T *p) { p += offset * 3; p[0] = x.x; p[1] = x.y; p[2] = x.z; }

#define VECTOR_DATA(T, ...) VECTOR_WIDTHS(UNALIGNED, T) READABLE_SPACES(LOADS, T) WRITABLE_SPACES(STORES, T)

ALL_TYPES(VECTOR_DATA)
