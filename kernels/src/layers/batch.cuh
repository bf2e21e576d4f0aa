// A batch of 32 short segments. The warp cuts them into packs of DEPTH items, and deals the packs to its lanes, as many
// whole segments at a time as fit.
namespace gpured {

// The tree over pack `rank` of the segment of `length` items from `begin`, if it has such a pack.
GPURED_INLINE Nodes piece_tree(const Call& call, const Env& env, Offset begin, u32 length, u32 rank) {
  const u32 offset = rank * DEPTH, count = offset < length ? length - offset : 0;
  const Items items(call, env, call.origin, u64(begin) + offset, offset);
  if constexpr (Items::STRAIGHT) {
    Items::Pack<DEPTH, Span::Loose> pack;
    items.load<DEPTH, Span::Loose>(pack, 0, lesser<u32>(count, DEPTH));
    return count ? pack_tree<DEPTH>(items, pack, 0, count) : Nodes{};
  } else {
    return scattered_tree<DEPTH>(items, count);
  }
}

// The first lane whose `end` lies above `value`, or lane 31.
GPURED_INLINE u32 first_lane_above(u32 end, u32 value) {
  u32 lane = 0;
#pragma unroll
  for (u32 step = 16; step; step /= 2) {
    if (__shfl_sync(ALL_LANES, end, lane + step - 1) <= value) lane += step;
  }
  return lane;
}

// Each lane names a short segment and gets its tree.
GPURED_INLINE Nodes batch_trees(const Call& call, const Env& env, Offset begin, u32 length) {
  // A segment of one pack stays with its lane.
  const bool stays = !COMPACT && length <= DEPTH;
  Nodes mine{};
  if (__any_sync(ALL_LANES, stays && length)) mine = piece_tree(call, env, begin, stays ? length : 0, 0);
  if (__all_sync(ALL_LANES, stays)) return mine;

  const u32 packs = stays ? 0 : ceil_div<u32>(length, DEPTH);
  const u32 end = running_total(packs), start = end - packs, total = __shfl_sync(ALL_LANES, end, 31);
#pragma unroll 1
  for (u32 done = 0; done < total;) {
    const u32 fitting = __popc(__ballot_sync(ALL_LANES, end <= done + 32));
    const u32 limit = __shfl_sync(ALL_LANES, end, fitting - 1), pack = done + lane_index();
    const u32 owner = first_lane_above(end, pack);
    const u32 both = __shfl_sync(ALL_LANES, start << 16 | length, owner);
    const u32 rank = pack - (both >> 16), owners_length = pack < limit ? both & 0xffff : 0;
    Nodes nodes = piece_tree(call, env, from_lane(begin, owner), owners_length, rank);
    lanes_tree(env, nodes, rank, ceil_div<u32>(owners_length, DEPTH));
    nodes = without_padding(from_lane(nodes, (start - done) % 32));
    if (packs && start >= done && end <= limit) mine = nodes;
    done = limit;
  }
  return mine;
}

}  // namespace gpured
