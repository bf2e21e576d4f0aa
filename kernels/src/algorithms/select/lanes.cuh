// A quantile of groups of one length that are so short that each lane sorts one in registers.
#pragma once

#include "group.cuh"

namespace gpured {

// Batcher's network, which merges runs of SIZE and more by comparing keys DISTANCE apart and less.
template <int SIZE = 1, int DISTANCE = SIZE, class Key, int COUNT> GPURED_INLINE void sort_in_lane(Key (&keys)[COUNT]) {
  if constexpr (SIZE < COUNT) {
#pragma unroll
    for (int low = 0; low + DISTANCE < COUNT; low++) {
      const int high = low + DISTANCE;
      if (low / (2 * SIZE) != high / (2 * SIZE) || ((low & DISTANCE) != 0) != (DISTANCE < SIZE)) continue;
      const Key one = keys[low], other = keys[high];
      keys[low] = other < one ? other : one, keys[high] = other < one ? one : other;
    }
    if constexpr (DISTANCE > 1) sort_in_lane<SIZE, DISTANCE / 2>(keys);
    else sort_in_lane<2 * SIZE>(keys);
  }
}

// DEPTH is at least the group's length.
template <int DEPTH, class Group> GPURED_INLINE void quantile_in_lane(const Group& group) {
  using Key = typename Group::Key;
  Key keys[DEPTH];
  const u32 present = group.template load_some<1>(keys, 0, group.length), count = __popc(present);
  if (count == 0) return group.common.fail(FAILURE_NO_QUANTILE, group.number);
#pragma unroll
  for (int i = 0; i < DEPTH; i++) keys[i] = present >> i & 1 ? keys[i] : ~Key(0);
  sort_in_lane(keys);
  const auto [rank, fraction] = group.between(count);
  group.write_quantile(pick(keys, rank), pick(keys, rank + (fraction > 0)), fraction, pick(keys, count - 1) == Group::TOP_KEY);
}

}  // namespace gpured
