// Reductions and scans of a work-group. Each sub-group combines its values in registers, and then
// adds the total to a cell that the group shares. Between two barriers sub-groups run in order, so
// the cell's old value is that of all before.

#include "library.h"

// Eight bytes of local memory, which the compiler sets aside in each kernel that asks.
__attribute__((const)) __local void *__coprthr_group_cell(void);
#define CELL(T) ((__local T *)__coprthr_group_cell())
#define VOLATILE_CELL(T) ((volatile __local T *)__coprthr_group_cell())

#define SET_CELL(T, value, writer)                                                                           \
  barrier(CLK_LOCAL_MEM_FENCE);                                                                              \
  if (get_local_linear_id() == (writer)) *CELL(T) = (value);                                                 \
  barrier(CLK_LOCAL_MEM_FENCE)

#define SAME(x) (x)

// Values are combined as WIDE. The cell holds one as a WORD, to and from which ENCODE and DECODE
// convert. The last argument combines `total` into the cell, and gives the old word.
// The last barrier leaves the code that follows free of sub-groups.
#define SCAN(T, WIDE, name, kind, combine, neutral, WORD, ENCODE, DECODE, ...)                               \
  BUILTIN T work_group_scan_##kind##_##name(T x) {                                                           \
    SET_CELL(WORD, ENCODE((WIDE)(neutral)), 0);                                                              \
    WIDE total = sub_group_non_uniform_reduce_##name((WIDE)x), before = 0;                                   \
    if (sub_group_elect()) before = DECODE(__VA_ARGS__);                                                     \
    x = combine(sub_group_broadcast_first(before), sub_group_non_uniform_scan_##kind##_##name((WIDE)x));     \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                            \
    return x;                                                                                                \
  }
#define OPERATION(T, WIDE, name, combine, neutral, WORD, ENCODE, DECODE, ...)                                \
  SCAN(T, WIDE, name, exclusive, combine, neutral, WORD, ENCODE, DECODE, __VA_ARGS__)                        \
  SCAN(T, WIDE, name, inclusive, combine, neutral, WORD, ENCODE, DECODE, __VA_ARGS__)                        \
  BUILTIN T work_group_reduce_##name(T x) {                                                                  \
    SET_CELL(WORD, ENCODE((WIDE)(neutral)), 0);                                                              \
    WIDE total = sub_group_non_uniform_reduce_##name((WIDE)x);                                               \
    if (sub_group_elect()) (void)(__VA_ARGS__);                                                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                            \
    return DECODE(*CELL(WORD));                                                                              \
  }

// For an operation that has an atomic of its name.
#define ATOMIC_OPERATION(T, WIDE, name, combine, neutral, WORD, ENCODE, DECODE)                              \
  OPERATION(T, WIDE, name, combine, neutral, WORD, ENCODE, DECODE,                                           \
            __atomic_fetch_##name(VOLATILE_CELL(WORD), ENCODE(total), __ATOMIC_RELAXED))
