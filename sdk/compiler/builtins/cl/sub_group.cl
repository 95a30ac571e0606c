// Ids, votes, ballots and shuffles.

#include "sub_group.h"

HELPER uint group_items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

BUILTIN uint get_max_sub_group_size(void) { return SIZE; }
BUILTIN uint get_sub_group_local_id(void) { return LANE; }
BUILTIN uint get_sub_group_id(void) { return SIZE == 1 ? get_local_linear_id() : __coprthr_sub_group_id_0(); }
BUILTIN uint get_sub_group_size(void) { return SIZE == 1 ? 1 : min(SIZE, group_items() - get_sub_group_id() * SIZE); }
BUILTIN uint get_num_sub_groups(void) { return (group_items() + SIZE - 1) / SIZE; }
BUILTIN uint get_enqueued_num_sub_groups(void) {
  return (get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2) + SIZE - 1) / SIZE;
}

void __coprthr_sub_group_barrier(void);
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) {
  if (SIZE > 1) __coprthr_sub_group_barrier();
  mem_fence(flags);
}
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { sub_group_barrier(flags); }

HELPER uint first_active(void) { return __builtin_ctz(ballot(true)); }

BUILTIN int sub_group_any(int x) { return ballot(x) != 0; }
BUILTIN int sub_group_all(int x) { return ballot(!x) == 0; }
BUILTIN int sub_group_non_uniform_any(int x) { return ballot(x) != 0; }
BUILTIN int sub_group_non_uniform_all(int x) { return ballot(!x) == 0; }
BUILTIN int sub_group_elect(void) { return LANE == first_active(); }

// No sub-group has more than 32 work-items, so only the first word of a mask counts.
HELPER uint4 mask(uint bits) { return (uint4)(bits, 0, 0, 0); }
HELPER uint first_bits(uint count) { return (1ul << count) - 1; }
// Also in a last sub-group that has fewer work-items.
HELPER uint all_lanes(void) { return first_bits(SIZE); }

BUILTIN uint4 sub_group_ballot(int x) { return mask(ballot(x)); }
BUILTIN int sub_group_inverse_ballot(uint4 bits) { return bits.x >> LANE & 1; }
BUILTIN int sub_group_ballot_bit_extract(uint4 bits, uint index) { return bits[index / 32 % 4] >> index & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 bits) { return popcount(bits.x & all_lanes()); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 bits) { return popcount(bits.x & first_bits(LANE + 1)); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 bits) { return popcount(bits.x & first_bits(LANE)); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 bits) { return ctz(bits.x & all_lanes()); }
BUILTIN uint sub_group_ballot_find_msb(uint4 bits) { return 31 - clz(bits.x & all_lanes()); }
BUILTIN uint4 get_sub_group_eq_mask(void) { return mask(1u << LANE); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return mask(all_lanes() & ~first_bits(LANE)); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return mask(all_lanes() & ~first_bits(LANE + 1)); }
BUILTIN uint4 get_sub_group_le_mask(void) { return mask(first_bits(LANE + 1)); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return mask(first_bits(LANE)); }

#define BROADCASTS(N, T)                                                                                     \
  BUILTIN T##N sub_group_broadcast(T##N x, uint lane) { return from_lane(x, lane); }                         \
  BUILTIN T##N sub_group_non_uniform_broadcast(T##N x, uint lane) { return from_lane(x, lane); }

#define SHUFFLES(T, ...)                                                                                     \
  ALL_WIDTHS(BROADCASTS, T)                                                                                  \
  BUILTIN T sub_group_broadcast_first(T x) { return from_lane(x, first_active()); }                          \
  BUILTIN int sub_group_non_uniform_all_equal(T x) { return ballot(x != sub_group_broadcast_first(x)) == 0; } \
  BUILTIN T sub_group_shuffle(T x, uint lane) { return from_lane(x, lane); }                                 \
  BUILTIN T sub_group_shuffle_xor(T x, uint bits) { return from_lane(x, LANE ^ bits); }                      \
  BUILTIN T sub_group_shuffle_up(T x, uint delta) { return from_lane(x, LANE - delta); }                     \
  BUILTIN T sub_group_shuffle_down(T x, uint delta) { return from_lane(x, LANE + delta); }                   \
  BUILTIN T sub_group_rotate(T x, int delta) { return from_lane(x, LANE + delta); }                          \
  BUILTIN T sub_group_clustered_rotate(T x, int delta, uint cluster) {                                       \
    return from_lane(x, (LANE & -cluster) | (LANE + delta & cluster - 1));                                   \
  }
ALL_TYPES(SHUFFLES)
