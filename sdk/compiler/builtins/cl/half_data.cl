#include "library.h"
#include "rounding.h"

#define ALIGNED_STRIDE(N) (N == 3 ? 4 : N)

#define LOAD(N, SPACE)                                                                                       \
  BUILTIN float##N vload_half##N(size_t offset, const SPACE half *p) { return __builtin_convertvector(vload##N(offset, p), float##N); } \
  BUILTIN float##N vloada_half##N(size_t offset, const SPACE half *p) { return vload_half##N(0, p + offset * ALIGNED_STRIDE(N)); }
#define LOADS(SPACE, ...) BUILTIN float vload_half(size_t offset, const SPACE half *p) { return p[offset]; } VECTOR_WIDTHS(LOAD, SPACE)

READABLE_SPACES(LOADS)

#define STORE(N, SPACE, T, mode)                                                                             \
  BUILTIN void vstore_half##N##mode(T##N x, size_t offset, SPACE half *p) { vstore##N(convert_half##N##mode(x), offset, p); } \
  BUILTIN void vstorea_half##N##mode(T##N x, size_t offset, SPACE half *p) { vstore_half##N##mode(x, 0, p + offset * ALIGNED_STRIDE(N)); }
#define STORES_IN_MODE(mode, SPACE, T)                                                                       \
  BUILTIN void vstore_half##mode(T x, size_t offset, SPACE half *p) { p[offset] = to_half##mode(x); }        \
  VECTOR_WIDTHS(STORE, SPACE, T, mode)
#define STORES(SPACE, ...) ROUNDING_MODES(STORES_IN_MODE, SPACE, float) ROUNDING_MODES(STORES_IN_MODE, SPACE, double)

WRITABLE_SPACES(STORES)
