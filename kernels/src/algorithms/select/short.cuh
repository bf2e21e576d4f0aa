// Selects in a group that one warp holds in registers. The whole warp calls these.
#pragma once

#include "../../layers/extrema.cuh"
#include "group.cuh"

namespace gpured {

// Takes out the best item again and again.
template <int DEPTH, class Group> GPURED_INLINE void rank_in_warp(const Group& group) {
  using Key = typename Group::Key;
  const u32 lane = lane_index();
  Key keys[DEPTH];
  u32 present = group.template load<32>(keys, lane, group.length);
  const u32 count = lesser<u64>(warp_total(__popc(present)), group.args.results);
#pragma unroll 1
  for (u64 first = 0; first < group.args.results; first += 32) {
    u64 place = Group::NO_PLACE;
#pragma unroll 1
    for (u64 rank = first; rank < lesser<u64>(first + 32, count); rank++) {
      Key best = 0;
      u32 row = DEPTH;
#pragma unroll
      for (int i = DEPTH - 1; i >= 0; i--) {
        if ((present >> i & 1) && keys[i] >= best) best = keys[i], row = i;
      }
      const u32 winner = warp_least(warp_greatest(best) == best ? 32 * row + lane : ~0u);
      if (winner % 32 == lane) present &= ~(1u << row);
      if (rank % 32 == lane) place = winner;
    }
    if (first + lane < group.args.results) group.write_ranked(first + lane, place == Group::NO_PLACE ? place : group.place_of(place));
  }
  if (lane == 0) group.write_count(count);
}

// Narrows the candidates down around one pivot after another.
template <int DEPTH, class Group> GPURED_INLINE void quantile_in_warp(const Group& group) {
  using Key = typename Group::Key;
  Key keys[DEPTH];
  const u32 present = group.template load<32>(keys, lane_index(), group.length), count = warp_total(__popc(present));
  if (count == 0) return group.common.fail(FAILURE_EMPTY_GROUP, group.number);
  const auto those = [&](auto test) {
    u32 bits = 0;
#pragma unroll
    for (int i = 0; i < DEPTH; i++) bits |= u32(test(keys[i])) << i;
    return bits & present;
  };
  const auto [rank, fraction] = group.between(count);
  Key low;
  u32 through;
#pragma unroll 1
  for (u32 candidates = present, turn = 16;; turn += 19) {
    // The pivots wander over the lanes and their rows, so that sorted items take no more steps than others.
    const u32 lanes = __ballot_sync(ALL_LANES, candidates), onwards = candidates & -(1u << (turn / 4 % DEPTH));
    const u32 row = __ffs(onwards ? onwards : candidates) - 1;
    low = keys[0];
#pragma unroll
    for (int i = 1; i < DEPTH; i++) low = row == i ? keys[i] : low;
    low = from_lane(low, (__ffs(__funnelshift_r(lanes, lanes, turn)) - 1 + turn) % 32);
    const u32 below = those([&](Key key) { return key < low; }), up_to = those([&](Key key) { return key <= low; });
    const u32 counts = warp_total(__popc(below) << 16 | __popc(up_to));
    through = counts & 0xffff;
    if (rank < counts >> 16) candidates &= below;
    else if (rank >= through) candidates &= ~up_to;
    else break;
  }
  Key high = low;
  if (fraction > 0 && rank + 1 == through) {
    high = ~Key(0);
#pragma unroll
    for (int i = 0; i < DEPTH; i++) high = (present >> i & 1) && keys[i] > low ? lesser(high, keys[i]) : high;
    high = warp_least(high);
  }
  const bool has_top = __any_sync(ALL_LANES, those([](Key key) { return key == Group::TOP_KEY; }));
  if (lane_index() == 0) group.write_quantile(low, high, fraction, has_top);
}

}  // namespace gpured
