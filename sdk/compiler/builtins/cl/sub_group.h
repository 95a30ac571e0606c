// A sub-group is the lanes of one step. All its functions are made of the few below, which the
// compiler answers. Code between them also runs in inactive lanes, as long as it does not branch.

#include "library.h"

// A constant by the time the kernel is simplified. With 1, nothing else here is left.
uint __coprthr_sub_group_size(void);
#define SIZE __coprthr_sub_group_size()

size_t __coprthr_sub_group_lane_0(void), __coprthr_sub_group_id_0(void);
#define LANE (SIZE == 1 ? 0u : (uint)__coprthr_sub_group_lane_0())

// A bit for each active lane in which the operand is not 0.
uint __coprthr_sub_group_ballot(uint);
HELPER uint ballot(bool condition) { return SIZE == 1 ? condition : __coprthr_sub_group_ballot(condition); }

// `shuffle` gives each lane the value of the lane that it names. `fill` gives inactive lanes its second operand.
#define PRIMITIVES(T) __attribute__((overloadable)) T __coprthr_sub_group_shuffle(T, uint), __coprthr_sub_group_fill(T, T);
PRIMITIVES(uint) PRIMITIVES(ulong)

#define CARRIED(T, BITS, WORD)                                                                               \
  HELPER T from_lane(T x, uint lane) {                                                                       \
    return SIZE == 1 ? x : as_##T((BITS)__coprthr_sub_group_shuffle((WORD)as_##BITS(x), lane & SIZE - 1));   \
  }                                                                                                          \
  HELPER T or_if_inactive(T x, T other) {                                                                    \
    return SIZE == 1 ? x : as_##T((BITS)__coprthr_sub_group_fill((WORD)as_##BITS(x), (WORD)as_##BITS(other))); \
  }
CARRIED(char, uchar, uint) CARRIED(uchar, uchar, uint) CARRIED(short, ushort, uint) CARRIED(ushort, ushort, uint)
CARRIED(int, uint, uint) CARRIED(uint, uint, uint) CARRIED(long, ulong, ulong) CARRIED(ulong, ulong, ulong)
CARRIED(half, ushort, uint) CARRIED(float, uint, uint) CARRIED(double, ulong, ulong)

#define COMPONENT_FROM_LANE(s, ...) from_lane(x.s, lane)
#define VECTOR_FROM_LANE(N, T) HELPER T##N from_lane(T##N x, uint lane) { return (T##N)(COMPONENTS_##N(COMPONENT_FROM_LANE)); }
#define VECTORS_FROM_LANE(T, ...) VECTOR_WIDTHS(VECTOR_FROM_LANE, T)
ALL_TYPES(VECTORS_FROM_LANE)
