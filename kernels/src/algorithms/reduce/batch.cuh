// A batch of 32 short segments, one named by each lane of a warp. The warp cuts them into packs of DEPTH items, and
// deals the packs to its lanes, as many whole segments at a time as fit.
#pragma once

#include "../../layers/warp.cuh"

namespace gpured {

// The tree over pack `rank` of the segment of `length` items from `begin`, if it has such a pack.
template <int DEPTH, class Pipeline>
GPURED_INLINE Nodes<Pipeline, 1> segment_pack_tree(const Space<Pipeline>& space, const typename Pipeline::Env& env, u64 begin,
                                                   u32 length, u32 rank) {
  using Items = gpured::Items<Pipeline, 1>;
  const u32 offset = rank * DEPTH, count = offset < length ? length - offset : 0;
  const Items items(space, env, space.origin, begin + offset, offset);
  if constexpr (Items::STRAIGHT) {
    typename Items::template Pack<DEPTH, Span::Loose> pack;
    items.template load<DEPTH, Span::Loose>(pack, 0, lesser<u32>(count, DEPTH));
    return count ? pack_tree<DEPTH>(items, pack, 0, count) : Nodes<Pipeline, 1>{};
  } else {
    return scattered_tree<DEPTH>(items, count);
  }
}

// The first lane whose `end` lies above `value`, or lane 31. The ends rise from lane to lane.
GPURED_INLINE u32 first_lane_above(u32 end, u32 value) {
  u32 lane = 0;
#pragma unroll
  for (u32 step = 16; step; step /= 2) {
    if (__shfl_sync(ALL_LANES, end, lane + step - 1) <= value) lane += step;
  }
  return lane;
}

// Each lane gets the tree over its own segment. With KEEPS_SINGLES, a segment of one pack is not dealt out.
template <int DEPTH, bool KEEPS_SINGLES, class Pipeline, class Offset>
GPURED_INLINE Nodes<Pipeline, 1> batch_trees(const Space<Pipeline>& space, const typename Pipeline::Env& env, Offset begin,
                                             u32 length) {
  const bool stays = KEEPS_SINGLES && length <= DEPTH;
  Nodes<Pipeline, 1> mine{};
  if (__any_sync(ALL_LANES, stays && length)) mine = segment_pack_tree<DEPTH>(space, env, begin, stays ? length : 0, 0);
  if (__all_sync(ALL_LANES, stays)) return mine;

  // The packs are numbered through the batch, and this lane's segment has those from `start` up to `end`. If the first
  // segments have 20, 9 and 6 packs, the first round deals packs 0-28, and the second goes on from pack 29.
  const u32 packs = stays ? 0 : ceil_div<u32>(length, DEPTH);
  const u32 end = running_total(packs), start = end - packs, total = __shfl_sync(ALL_LANES, end, 31);
#pragma unroll 1
  for (u32 done = 0; done < total;) {
    const u32 fitting = __popc(__ballot_sync(ALL_LANES, end <= done + 32));
    const u32 limit = __shfl_sync(ALL_LANES, end, fitting - 1), pack = done + lane_index();
    const u32 owner = first_lane_above(end, pack);
    const u32 start_and_length = __shfl_sync(ALL_LANES, start << 16 | length, owner);
    const u32 rank = pack - (start_and_length >> 16), owners_length = pack < limit ? start_and_length & 0xffff : 0;
    auto nodes = segment_pack_tree<DEPTH>(space, env, from_lane(begin, owner), owners_length, rank);
    lanes_tree(env, nodes, rank, ceil_div<u32>(owners_length, DEPTH));
    // The lane that was dealt a segment's first pack now has its tree, and hands it back to the owner.
    nodes = without_padding(from_lane(nodes, (start - done) % 32));
    if (packs && start >= done && end <= limit) mine = nodes;
    done = limit;
  }
  return mine;
}

}  // namespace gpured
