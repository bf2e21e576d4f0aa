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

// `group_at(number)` finds a group. The whole warp calls it, with the number of its `first`. If it DEALS, it loads each
// group side by side, and its lanes get their keys through shared memory.
template <int DEPTH, bool DEALS, class GroupAt> GPURED_INLINE void quantiles_in_lanes(GroupAt group_at, u64 first, u64 groups) {
  using Group = decltype(group_at(0));
  using Key = typename Group::Key;
  const u32 lane = lane_index(), filled = lesser<u64>(groups - first, 32);
  const Group group = group_at(first + lesser(lane, filled - 1));
  Key keys[DEPTH];
  u32 present = 0;
  if constexpr (DEALS) {
    __shared__ Key of_warps[WARPS][32][DEPTH + 1];
    auto& dealt = of_warps[threadIdx.x / 32];
    constexpr u32 BATCH = 16;
#pragma unroll 1
    for (u32 batch = 0; batch < 32; batch += BATCH) {
      typename Group::Pack packs[BATCH] = {};
#pragma unroll
      for (u32 i = 0; i < BATCH; i++) group_at(first + lesser(batch + i, filled - 1)).load_item(packs[i], lesser<u32>(lane, group.length - 1));
#pragma unroll
      for (u32 i = 0; i < BATCH; i++) {
        typename Group::Item item{};
        Key key;
        const bool is_made = group.make(packs[i], item, key);
        if (lane < DEPTH) dealt[batch + i][lane] = key;
        const u32 lanes = Group::HAS_HOLES ? __ballot_sync(ALL_LANES, is_made) : ALL_LANES;
        if (lane == batch + i) present = lanes;
      }
    }
    __syncwarp();
    present = (Group::HAS_HOLES ? present : ALL_LANES) & ALL_LANES >> (32 - group.length);
#pragma unroll
    for (int i = 0; i < DEPTH; i++) keys[i] = dealt[lane][i];
  } else {
    present = group.template load<1>(keys, 0, group.length);
  }
  if (lane >= filled) return;
  const u32 count = __popc(present);
  if (count == 0) return group.common.fail(FAILURE_EMPTY_GROUP, group.number);
#pragma unroll
  for (int i = 0; i < DEPTH; i++) keys[i] = present >> i & 1 ? keys[i] : ~Key(0);
  sort_in_lane(keys);
  const auto key_at = [&](u32 rank) {
    Key key = keys[0];
#pragma unroll
    for (u32 i = 1; i < DEPTH; i++) key = rank == i ? keys[i] : key;
    return key;
  };
  const auto [rank, fraction] = group.between(count);
  group.write_quantile(key_at(rank), key_at(rank + (fraction > 0)), fraction, key_at(count - 1) == Group::TOP_KEY);
}

}  // namespace gpured
