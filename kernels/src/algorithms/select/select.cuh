// The best items of each group, or a quantile. A lane or a warp takes a short group, and a block a chunk of a long one.
#pragma once

#include "best.cuh"
#include "lanes.cuh"
#include "quantile.cuh"
#include "short.cuh"

namespace gpured {

GPURED_SHARED struct SelectPolicy {
  static constexpr bool IS_SHORT = false;  // with offsets, it then leaves out the groups above `longest_short`
  static constexpr bool IN_LANES = false;  // whether each lane takes a short group
  static constexpr int DEPTH = 1;          // items of a thread
  static constexpr int CAPACITY = 0;       // a block's candidates for the best: more than it wants
  static constexpr int PLACE_BYTES = 8;
  static constexpr int OFFSET_BYTES = 0;  // 0 if the groups have one length
  static constexpr int ORDER_BYTES = 0;   // 0 if the items are in their own order
};

GPURED_SHARED struct SelectArguments {
  usize lines;     // the places of the outer dimensions
  usize segments;  // the groups of a line
  usize length, first, step;
  usize longest_short;
  usize output_stride;  // between the groups of a line
  const void* offsets;
  const void* order;
  const u64* tasks;
  const u64* task_count;
  usize chunk_bits, chunk_log2;
  usize line_chunks;  // the whole chunks that a line has room for, and one more
  usize results;      // of a group
  usize done;         // those that earlier launches have written
  usize wanted;       // the best items that this one finds
  usize written;      // and the results that it writes, as the last also fills those that no item can have
  u64 quantile_bits;
  usize pass;
  void* kept;
  u64* tallies;
  u32* tickets;
};

template <class Pipeline, class Policy> struct Select {
  using Arguments = SelectArguments;
  using Group = SelectedGroup<Pipeline, Policy, Arguments>;

  static GPURED_INLINE void in_lanes(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    const u64 line = u64(blockIdx.x) * THREADS + threadIdx.x;
    if (line < args.lines) quantile_in_lane<Policy::DEPTH>(Group::at(common, args, env, line, 0));
  }

  static GPURED_INLINE void in_warps(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    const u64 number = u64(blockIdx.x) * WARPS + warp_index();
    if (number >= args.lines * args.segments) return;
    const u64 line = !Policy::OFFSET_BYTES ? number : args.lines > 1 ? number / args.segments : 0;
    const Group group = Group::at(common, args, env, line, number - line * args.segments);
    if (group.length > args.longest_short) return;
    if constexpr (Pipeline::RANKS) rank_in_warp<Policy::DEPTH>(group);
    else quantile_in_warp<Policy::DEPTH>(group);
  }

  static GPURED_INLINE void in_blocks(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    const u64 of_line = Policy::OFFSET_BYTES ? *args.task_count : ((args.length - 1) >> args.chunk_log2) + 1;
#pragma unroll 1
    for (u64 number = blockIdx.x; number < args.lines * of_line; number += gridDim.x) {
      const u64 line = number / of_line, task = Policy::OFFSET_BYTES ? args.tasks[number % of_line] : number % of_line;
      const u64 segment = Policy::OFFSET_BYTES ? task >> args.chunk_bits : 0, own = task - (segment << args.chunk_bits);
      const Group group = Group::at(common, args, env, line, segment);
      const u32 parts = agreed(group.length ? ((group.length - 1) >> args.chunk_log2) + 1 : 1);
      const u64 slot = line * args.line_chunks + (Policy::OFFSET_BYTES ? group.begin >> args.chunk_log2 : 0);
      const SelectedChunk chunk{own << args.chunk_log2, lesser((own + 1) << args.chunk_log2, group.length), u32(own), parts, slot};
      if constexpr (Pipeline::RANKS) BestOfChunk<Group, Policy::DEPTH, Policy::CAPACITY>::run(group, chunk);
      else QuantileOfChunk<Group, Policy::DEPTH>::run(group, chunk);
      __syncthreads();
    }
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    if constexpr (Policy::IN_LANES) in_lanes(common, args, env);
    else if constexpr (Policy::IS_SHORT) in_warps(common, args, env);
    else in_blocks(common, args, env);
  }
};

}  // namespace gpured
