// The short segments among segments of any lengths. A warp takes a batch of 32, cuts them into packs, and deals the
// packs to its lanes, as many whole segments at a time as fit.
namespace gpured {

struct Work {
  const Offset* offsets;
  u64 segments;
  u64 batches;  // a warp
};
using Params = Arguments<Work>;

// The tree over pack `rank` of the segment of `length` items from `begin`, if it has such a pack.
GPURED_INLINE Nodes pack_tree(const Call& call, const Env& env, Offset begin, u32 length, u32 rank) {
  const u32 offset = rank * SEGMENT_PACK, count = offset < length ? length - offset : 0;
  const Items items(call, env, call.origin, u64(begin) + offset, offset);
  LoosePack<SEGMENT_PACK, SEGMENT_PACK, Items> pack;
  pack.load(items, 0, count);
  return count ? pack.fold(items, 0, count) : Nodes{};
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
  const u32 packs = ceil_div(length, SEGMENT_PACK);
  if (!COMPACT && __all_sync(ALL_LANES, packs <= 1)) return pack_tree(call, env, begin, length, 0);

  const u32 end = running_total(packs), start = end - packs, total = __shfl_sync(ALL_LANES, end, 31);
  Nodes mine{};
#pragma unroll 1
  for (u32 done = 0; done < total;) {
    const u32 fitting = __popc(__ballot_sync(ALL_LANES, end <= done + 32));
    const u32 limit = __shfl_sync(ALL_LANES, end, fitting - 1), pack = done + lane_index();
    const u32 owner = first_lane_above(end, pack);
    const u32 both = __shfl_sync(ALL_LANES, start << 16 | length, owner);
    const u32 rank = pack - (both >> 16), owners_length = pack < limit ? both & 0xffff : 0;
    Nodes nodes = pack_tree(call, env, from_lane(begin, owner), owners_length, rank);
    lanes_tree(env, nodes, rank, ceil_div(owners_length, SEGMENT_PACK));
    nodes = without_padding(from_lane(nodes, (start - done) % 32));
    if (start >= done && end <= limit) mine = nodes;
    done = limit;
  }
  return mine;
}

GPURED_INLINE void reduce(const Call& call, const Work& work, const Env& env) {
  u64 batch = u64(blockIdx.x) * work.batches * THREADS + warp_index() * 32;
  const auto offset = [&](u32 ahead) { return __ldg(work.offsets + lesser(batch + lane_index() + ahead, work.segments)); };
  Offset begin = offset(0), end = offset(1);
#pragma unroll 1
  for (u32 left = work.batches; left && batch < work.segments; left--, batch += THREADS) {
    // The next batch's offsets are on their way while this one is reduced.
    const Offset next_begin = offset(left > 1 ? THREADS : 0), next_end = offset(left > 1 ? THREADS + 1 : 0);
    const bool is_short = end - begin <= LONGEST_SHORT_SEGMENT;
    const Nodes nodes = batch_trees(call, env, begin, is_short ? end - begin : 0);
    const u64 segment = batch + lane_index();
    if (is_short && segment < work.segments) deliver(call, env, nodes, begin == end, segment);
    begin = next_begin, end = next_end;
  }
}

}  // namespace gpured
