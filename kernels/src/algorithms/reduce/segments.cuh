// Groups of any lengths. Short segments are taken in batches. The others are listed as tasks, as are the vectors of
// `each` and the subtrees of a partial result: a warp takes a chunk, and the last to finish one of a segment's chunks
// joins them.
#pragma once

#include "../../layers/grid.cuh"
#include "../../layers/task.cuh"
#include "batch.cuh"
#include "deliver.cuh"

namespace gpured {

GPURED_SHARED struct SegmentsPolicy {
  static constexpr int OFFSET_BYTES = 4;
  static constexpr bool HAS_SHORT = false;      // whether some segments may have no task
  static constexpr bool HAS_LISTED = false;     // whether some may have one
  static constexpr int DEPTH = 1;               // items of a pack of a short segment
  static constexpr int PACK = 1;                // items of a pack of a chunk
  static constexpr int PACKS = 1;               // packs of a chunk that a lane holds at once
  static constexpr int PARTIAL_PACKS = 1;       // results of other chunks that a lane holds at once
  static constexpr bool COMPUTE_BOUND = false;  // do without the fast paths that copy the operator's code many times
};

GPURED_SHARED struct SegmentsArguments {
  const void* offsets;  // valid, and so not negative
  const u64* tasks;
  const u64* task_count;
  usize segments;
  usize batches;  // of short segments, that a warp takes in turn
  usize chunk_log2;
  usize counts_through;  // whether positions run on through the segments, from `first_position`
  u64 first_position;
  Address partials;     // two for each chunk-sized window of the input
  u32* tickets;         // one for each window
  u32* segments_done;   // for a call that signals the host, in which every segment has a task
};

template <class Pipeline, class Policy> struct Segments {
  using Arguments = SegmentsArguments;
  using Env = typename Pipeline::Env;
  using Items = gpured::Items<Pipeline, 1>;
  using Nodes = typename Items::Nodes;
  using Partials = gpured::Partials<Nodes>;
  using Offset = typename rs::Integers<Policy::OFFSET_BYTES>::Unsigned;

  static GPURED_INLINE Offset offset_at(const Arguments& args, u64 index) {
    return load_input(static_cast<const Offset*>(args.offsets) + index);
  }

  // Joins chunk `index` to the other `count` - 1 of its segment, in at most two levels of up to RADIX. True in the warp
  // that ends up with the root.
  //
  // Segments share the scratch memory by where they lie in the input, which is cut into windows of a chunk's size:
  //
  //   window     |   0   |   1   |   2   |   3   |   4   |
  //   segments      [A0     A1      A2][B0     B1]
  //
  // A segment of n chunks is longer than n - 1 windows. So if it starts in `window`, the next starts at least n - 1
  // windows on: A has windows 0 and 1 to itself, and B has window 2. Their n - 1 tickets and 2 (n - 1) partials are
  // enough for both levels.
  static GPURED_INLINE bool join_chunks(const Arguments& args, const Env& env, u64 window, u32 index, u32 count, Nodes& nodes) {
    constexpr u32 RADIX = 1 << CHUNK_BITS / 2;
    Partials level{env, args.partials};
    level.skip(2 * window);
#pragma unroll 1
    for (u32* tickets = args.tickets + window; count > 1; tickets++, index /= RADIX, count = ceil_div(count, RADIX)) {
      const u32 eldest = index - index % RADIX, siblings = lesser(count - eldest, RADIX);
      if (siblings > 1) {
        if (lane_index() == 0) level.store(index, nodes);
        if (!warp_arrives_last(tickets + eldest, siblings)) return false;
        Partials family = level;
        family.skip(eldest);
        nodes = warp_tree<Policy>(family, siblings);
      }
      level.skip(count);
    }
    return true;
  }

  static GPURED_INLINE void reduce_chunk(const Common<Pipeline>& common, const Arguments& args, const Env& env, u64 segment,
                                         u32 chunk) {
    constexpr bool IS_VECTOR = Pipeline::LIST == List::Each;
    const u32 chunk_log2 = args.chunk_log2;
    const u64 begin = offset_at(args, segment), length = offset_at(args, segment + 1) - begin;
    const u64 size = u64(1) << chunk_log2, skipped = chunk * size;

    auto origin = common.space.origin;
    if constexpr (IS_VECTOR) origin.at[0] = load_input(common.space.list + segment);
    const u64 first = IS_VECTOR ? 0 : begin, position = args.counts_through ? args.first_position + begin : 0;
    const Items items(common.space, env, origin, first + skipped, position + skipped);
    Nodes nodes{};
    if (length) nodes = warp_tree<Policy>(items, lesser(length - skipped, size));

    if (length > size && !join_chunks(args, env, begin >> chunk_log2, chunk, (length + size - 1) >> chunk_log2, nodes)) return;
    if (lane_index() != 0) return;
    deliver(common, env, nodes, length == 0, segment);
    if (!common.reporting.signal) return;
    __threadfence_system();
    if (thread_arrives_last(args.segments_done, args.segments)) common.signal_host();
  }

  static GPURED_INLINE void reduce_listed(const Common<Pipeline>& common, const Arguments& args, const Env& env, u64 count) {
    const u32 warps = blockDim.x / 32;
    const u64 wanted = ceil_div<u64>(count, WARPS);
    // Short segments wait on latency and chunks on bandwidth. Where there are few chunks, every `gap`-th block takes
    // some, so that the two kinds of work overlap throughout the launch.
    const u32 gap = Policy::HAS_SHORT && wanted < gridDim.x ? gridDim.x / u32(wanted) : 1;
    if (blockIdx.x % gap) return;
#pragma unroll 1
    for (u64 index = u64(blockIdx.x / gap) * warps + warp_index(); index < count; index += u64(gridDim.x) * warps) {
      // Where each segment is exactly one task, the list need not be read.
      const u64 task = !Policy::HAS_SHORT && count == args.segments ? index << CHUNK_BITS : load_input(args.tasks + index);
      reduce_chunk(common, args, env, task >> CHUNK_BITS, task & ((1 << CHUNK_BITS) - 1));
      __syncwarp();
    }
  }

  static GPURED_INLINE void reduce_short(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    u64 batch = u64(blockIdx.x) * args.batches * THREADS + warp_index() * 32;
    const auto offset = [&](u32 ahead) { return offset_at(args, lesser(batch + lane_index() + ahead, args.segments)); };
    Offset begin = offset(0), end = offset(1);
#pragma unroll 1
    for (u32 left = args.batches; left && batch < args.segments; left--, batch += THREADS) {
      // The next batch's offsets are on their way while this one is reduced.
      const Offset next_begin = offset(left > 1 ? THREADS : 0), next_end = offset(left > 1 ? THREADS + 1 : 0);
      const bool is_short = end - begin <= LONGEST_SHORT_SEGMENT;
      const Nodes nodes = batch_trees<Policy::DEPTH, !Policy::COMPUTE_BOUND>(common.space, env, begin, is_short ? end - begin : 0);
      const u64 segment = batch + lane_index();
      if (is_short && segment < args.segments) deliver(common, env, nodes, begin == end, segment);
      begin = next_begin, end = next_end;
    }
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    const u64 tasks = Policy::HAS_LISTED ? load_input(args.task_count) : 0;
    if constexpr (Policy::HAS_SHORT) reduce_short(common, args, env);
    if (Policy::HAS_LISTED && tasks) reduce_listed(common, args, env, tasks);
  }
};

}  // namespace gpured
