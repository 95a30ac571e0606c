#include "library.h"

// cl_khr_kernel_clock. One clock, in nanoseconds, serves every scope.

ulong __coprthr_cycles(void);

#define CLOCK(scope)                                                                                         \
  BUILTIN ulong clock_read_##scope(void) { return __coprthr_cycles(); }                                      \
  BUILTIN uint2 clock_read_hilo_##scope(void) { return as_uint2(__coprthr_cycles()); }

CLOCK(device)
CLOCK(work_group)
CLOCK(sub_group)
