// Groups of any lengths. Short segments are taken in batches. The others are listed as tasks, as are the vectors of
// `each` and the subtrees of a partial result: a warp takes a chunk, and the last to finish one of a segment's chunks
// joins them.
namespace gpured {

struct Work {
  const Offset* offsets;
  const u64* tasks;
  const u64* task_count;
  u64 segments;
  u64 batches;  // a warp
  u64 chunk_log2;
  u64 counts_through;  // whether positions run on through the segments, from `first_position`
  u64 first_position;
  u64 last_ticket;  // for a call that signals the host, in which every segment has a task
};
using Params = Arguments<Work>;

// Joins chunk `index` to the others of its segment, in at most two levels. True in the warp that ends up with the root.
// The segment starts in chunk-sized `window` of the input. No other of several chunks starts in the windows that it
// fills, so their tickets are its own, and so are two partials for each.
GPURED_INLINE bool join_chunks(const Call& call, const Env& env, u64 window, u32 index, u32 count, Nodes& nodes) {
  constexpr u32 RADIX = 1 << CHUNK_BITS / 2;
  Partials level{env, call.partials};
  level.skip(2 * window);
#pragma unroll 1
  for (u32* tickets = call.tickets + window; count > 1; tickets++, index /= RADIX, count = ceil_div(count, RADIX)) {
    const u32 eldest = index - index % RADIX, siblings = lesser(count - eldest, RADIX);
    if (siblings > 1) {
      if (lane_index() == 0) level.store(index, nodes);
      if (!warp_arrives_last(tickets + eldest, siblings)) return false;
      Partials family = level;
      family.skip(eldest);
      nodes = warp_tree(family, siblings);
    }
    level.skip(count);
  }
  return true;
}

GPURED_INLINE void reduce_chunk(const Call& call, const Work& work, const Env& env, u64 segment, u32 chunk) {
  const u32 chunk_log2 = work.chunk_log2;
  const u64 begin = __ldg(work.offsets + segment), length = __ldg(work.offsets + segment + 1) - begin;
  const u64 size = u64(1) << chunk_log2, skipped = chunk * size;

  Place origin = call.origin;
  if constexpr (LIST == List::Each) origin.at[0] = __ldg(call.list + segment);
  const u64 first = LIST == List::Each ? 0 : begin, position = work.counts_through ? work.first_position + begin : 0;
  const Items items(call, env, origin, first + skipped, position + skipped);
  Nodes nodes{};
  if (length) nodes = warp_tree(items, lesser(length - skipped, size));

  if (length > size && !join_chunks(call, env, begin >> chunk_log2, chunk, (length + size - 1) >> chunk_log2, nodes)) return;
  if (lane_index() != 0) return;
  deliver(call, env, nodes, length == 0, segment);
  if (!call.signal) return;
  __threadfence_system();
  if (thread_arrives_last(call.tickets + work.last_ticket, work.segments)) signal_host(call);
}

GPURED_INLINE void reduce_listed(const Call& call, const Work& work, const Env& env, u64 count) {
  const u32 warps = blockDim.x / 32;
  const u64 wanted = ceil_div<u64>(count, THREADS / 32);
  // Short segments wait on latency and chunks on bandwidth, so spreading the chunks over the launch overlaps the two.
  const u32 gap = HAS_SHORT && wanted < gridDim.x ? gridDim.x / u32(wanted) : 1;
  if (blockIdx.x % gap) return;
#pragma unroll 1
  for (u64 index = u64(blockIdx.x / gap) * warps + warp_index(); index < count; index += u64(gridDim.x) * warps) {
    // Where each segment is one task, the list tells nothing.
    const u64 task = !HAS_SHORT && count == work.segments ? index << CHUNK_BITS : __ldg(work.tasks + index);
    reduce_chunk(call, work, env, task >> CHUNK_BITS, task & ((1 << CHUNK_BITS) - 1));
    __syncwarp();
  }
}

GPURED_INLINE void reduce_short(const Call& call, const Work& work, const Env& env) {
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

GPURED_INLINE void reduce(const Call& call, const Work& work, const Env& env) {
  const u64 tasks = HAS_LISTED ? __ldg(work.task_count) : 0;
  if constexpr (HAS_SHORT) reduce_short(call, work, env);
  if (HAS_LISTED && tasks) reduce_listed(call, work, env, tasks);
}

}  // namespace gpured
