// Selects in a group that one warp takes. The whole warp calls these.
#pragma once

#include "../../layers/extrema.cuh"
#include "group.cuh"

namespace gpured {

// Each lane keeps one of the best items so far, in order. From each span, the best item joins them again and again. If more
// than 32 are wanted, the group has only one span.
template <int DEPTH, class Group> GPURED_INLINE void rank_in_warp(const Group& group) {
  using Key = typename Group::Key;
  const u32 lane = lane_index();
  Key keys[DEPTH];
  u32 present = 0;
  u64 count = 0;
#pragma unroll 1
  for (u64 first = 0; first < group.args.results; first += 32) {
    const u32 wanted = lesser<u64>(group.args.results - first, 32);
    Key own_key = 0;
    u32 own_rank = 0, kept = 0;
#pragma unroll 1
    for (u32 begin = 0; begin < group.length; begin += 32 * DEPTH) {
      if (first == 0) present = group.template load<32>(keys, begin + lane, group.length);
      __syncwarp();
#pragma unroll 1
      for (u32 left = lesser(warp_total(__popc(present)), wanted); left; left--) {
        // Those that are not present are zero.
        Key own_best = 0;
#pragma unroll
        for (const Key key : keys) own_best = key > own_best ? key : own_best;
        const Key best = warp_greatest(own_best);
        const u32 ahead = __popc(__ballot_sync(ALL_LANES, lane < kept && own_key >= best));
        if (ahead == wanted) break;
        u32 equal = 0;
#pragma unroll
        for (int i = 0; i < DEPTH; i++) equal |= u32(keys[i] == best) << i;
        const u32 winner = warp_least(32 * (__ffs(equal & present) - 1) + lane), taken = winner % 32 == lane ? 1u << winner / 32 : 0;
        present ^= taken;
#pragma unroll
        for (int i = 0; i < DEPTH; i++) keys[i] = taken >> i & 1 ? 0 : keys[i];
        if (begin > 0) {
          const u32 source = lane - (lane > ahead);
          own_key = from_lane(own_key, source), own_rank = from_lane(own_rank, source);
        }
        if (lane == ahead) own_key = best, own_rank = begin + winner;
        kept = lesser(kept + 1, wanted);
      }
    }
    if (lane < wanted) group.write_ranked(first + lane, lane < kept ? group.place_of(own_rank) : Group::NO_PLACE);
    __syncwarp();
    count += kept;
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
