// Selects in a group that one warp takes. The whole warp calls these.
#pragma once

#include "../../layers/extrema.cuh"
#include "group.cuh"

namespace gpured {

// Up to 32 of the best items so far, of which each lane keeps one, in order.
template <class Key> struct BestInLanes {
  u32 wanted, kept = 0;
  Key key = 0;
  u32 rank = 0;  // in the group

  // Moves the best of the `present` keys here again and again, for as long as it is good enough. The others are zero.
  template <int N, class RankOf> GPURED_INLINE void take(Key (&keys)[N], u32& present, RankOf rank_of) {
    const u32 lane = lane_index();
    const bool was_empty = kept == 0;
#pragma unroll 1
    for (u32 left = lesser(warp_total(__popc(present)), wanted); left; left--) {
      const Key best = warp_greatest(greatest_of(keys));
      u32 equal = 0;
#pragma unroll
      for (int i = 0; i < N; i++) equal |= u32(keys[i] == best) << i;
      equal &= present;
      const u32 own = equal ? rank_of(__ffs(equal) - 1) : ~0u, winner = warp_least(own), taken = own == winner ? equal & -equal : 0;
      u32 ahead = kept;
      if (!was_empty) {
        ahead = __popc(__ballot_sync(ALL_LANES, lane < kept && (key > best || (key == best && rank < winner))));
        if (ahead == wanted) break;
        key = from_lane(key, lane - (lane > ahead)), rank = from_lane(rank, lane - (lane > ahead));
      }
      if (lane == ahead) key = best, rank = winner;
      kept = lesser(kept + 1, wanted), present ^= taken;
#pragma unroll
      for (int i = 0; i < N; i++) keys[i] = taken >> i & 1 ? 0 : keys[i];
    }
  }

  // The same for keys that lie 32 apart from `first` on, and are of no further use. Mostly a lane has no more than two that
  // matter, which are quicker to go through.
  template <int N> GPURED_INLINE void take_few(Key (&keys)[N], u32 present, u32 first) {
    // As many keys as are wanted reach this bar: those that are kept, or the greatest of several lanes.
    Key bar = from_lane(key, (wanted - 1) % 32);
    if (kept < wanted) {
      Key own = greatest_of(keys);
#pragma unroll 1
      for (u32 i = 0; i < wanted; i++) bar = warp_greatest(own), own = own == bar ? 0 : own;
    }
    u32 passing = 0;
#pragma unroll
    for (int i = 0; i < N; i++) passing |= u32(keys[i] >= bar) << i;
    passing &= present;
    if (__any_sync(ALL_LANES, __popc(passing) > 2)) return take(keys, present, [&](u32 i) { return first + 32 * i; });
    const u32 second = passing & (passing - 1), rows[] = {u32(__ffs(passing) - 1), u32(__ffs(second) - 1)};
    Key few[] = {passing ? pick(keys, rows[0]) : 0, second ? pick(keys, rows[1]) : 0};
    present = (1 << __popc(passing)) - 1;
    take(few, present, [&](u32 i) { return first + 32 * pick(rows, i); });
  }

  template <int N> static GPURED_INLINE Key greatest_of(const Key (&keys)[N]) {
    Key greatest = 0;
#pragma unroll
    for (const Key key : keys) greatest = key > greatest ? key : greatest;
    return greatest;
  }
};

// If more than 32 are wanted, the warp holds the whole group at once.
template <int DEPTH, class Group> GPURED_INLINE void rank_in_warp(const Group& group) {
  using Key = typename Group::Key;
  const u32 lane = lane_index();
  Key keys[DEPTH];
  u32 present = 0;
  u64 count = 0;
  // The items are made even if none is wanted, since that may panic.
#pragma unroll 1
  for (u64 first = 0; first == 0 || first < group.args.results; first += 32) {
    BestInLanes<Key> best{u32(lesser<u64>(group.args.results - first, 32))};
    scatter(ceil_div<u32>(group.length, 32 * DEPTH), [&](u32 span, u32) {
      const u32 own = span * 32 * DEPTH + lane;
      if (first == 0) present = group.template load<32>(keys, own, group.length);
      __syncwarp();
      if (DEPTH > 2 && group.args.results <= 32) best.take_few(keys, present, own);
      else best.take(keys, present, [&](u32 i) { return own + 32 * i; });
    });
    if (lane < best.wanted) group.write_ranked(first + lane, lane < best.kept ? group.place_of(best.rank) : Group::NO_PLACE);
    __syncwarp();
    count += best.kept;
  }
  if (lane == 0) group.write_count(count);
}

// Narrows the candidates down around one pivot after another.
template <int DEPTH, class Group> GPURED_INLINE void quantile_in_warp(const Group& group) {
  using Key = typename Group::Key;
  Key keys[DEPTH];
  const u32 present = group.template load<32>(keys, lane_index(), group.length), count = warp_total(__popc(present));
  if (count == 0) return group.common.fail(FAILURE_NO_QUANTILE, group.number);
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
