// Scans groups of middling length, of which there are enough for every warp to take its own.
//
// A warp walks along its group span by span, and so waits for no other. Lane b keeps the last subtree of 2^b spans.
#pragma once

#include "warp_scan.cuh"

namespace gpured {

GPURED_SHARED struct ScanWalkPolicy {
  static constexpr int DEPTH = 1;         // items of a lane
  static constexpr int OFFSET_BYTES = 0;  // 0 if the groups have one length
  static constexpr int ORDER_BYTES = 0;   // 0 if the items are in their own order
  static constexpr bool ANY_ORDER = false;  // whether the operator gives the same for any tree
  static constexpr bool IS_ADJACENT = false;
  static constexpr bool IS_EXCLUSIVE = false;
  static constexpr bool FROM_END = false;
};

GPURED_SHARED struct ScanWalkArguments {
  usize places;    // of the outer dimensions
  usize length;    // of the inner dimensions
  usize segments;  // the groups of each place
  usize longest;   // the length of a group but for the last, or with offsets that of the longest that it takes
  usize batch;     // the groups of a warp
  const void* offsets;
  const void* order;
};

template <class Pipeline, class Policy> struct ScanWalk {
  struct WarpPolicy : Policy {
    static constexpr int LANES = 32;
    static constexpr bool CONTINUES = false, HAS_LONG_LINES = false;
  };
  using Arguments = ScanWalkArguments;
  using Env = typename Pipeline::Env;
  using Warp = WarpScan<Pipeline, WarpPolicy>;
  using Prefix = typename Warp::Prefix;

  static GPURED_INLINE u64 offset(const Arguments& args, u64 segment) {
    if constexpr (Policy::OFFSET_BYTES != 0) return index_through<Policy::OFFSET_BYTES>(args.offsets, segment);
    else return lesser(segment * args.longest, args.length);
  }

  static GPURED_INLINE void walk(const Common<Pipeline>& common, const Arguments& args, const Env& env, const typename Warp::Group& group) {
    Prefix subtree{};
#pragma unroll 1
    for (u32 span = 0; span * Warp::SPAN < u32(group.length); span++) {
      const Warp warp(common, env, group, span * Warp::SPAN, true);
      const auto prefetch = [&] {
        if (lane_index() == 0) warp.prefetch(Warp::SPAN, Warp::SPAN);
      };
      Prefix prefixes[Policy::DEPTH] = {};
      warp.scan(prefixes, prefetch, 0, [](u64) { return Prefix{}; });
      // The span ends a subtree that reaches up to the lowest clear bit of its number.
      const u32 lowest = span & ~(span + 1);
      const auto left = [&](u32 bits) { return from_lane(subtree, __ffs(bits) - 1); };
#pragma unroll 1
      for (u32 bits = lowest, half = 0; half < 2; bits = span - lowest, half++) {
        warp.join_lefts(bits, left, prefixes);
        if (const Prefix ended = Warp::last(prefixes); half == 0 && lane_index() == __popc(lowest)) subtree = ended;
      }
      warp.deliver(prefixes);
    }
  }

  // Gives the items before the first segment and after the last the answer for an empty group.
  static GPURED_INLINE void deliver_ungrouped(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    const u64 before = offset(args, 0), covered = offset(args, args.segments) - before, count = args.length - covered;
#pragma unroll 1
    for (u64 number = u64(blockIdx.x) * blockDim.x + threadIdx.x; number < count * args.places; number += u64(gridDim.x) * blockDim.x) {
      const u64 place = args.places > 1 ? number / count : 0, item = number - place * count;
      const u64 index = index_through<Policy::ORDER_BYTES>(args.order, item < before ? item : item + covered);
      Warp::Items::around(common, env, common.space.template group<false>(place), index).deliver_empty(0);
    }
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    const u64 first = (u64(blockIdx.x) * (blockDim.x / 32) + warp_index()) * args.batch;
#pragma unroll 1
    for (u64 number = first; number < lesser(first + args.batch, args.places * args.segments); number++) {
      const u64 place = args.places == 1 ? 0 : Policy::OFFSET_BYTES ? number / args.segments : number, segment = number - place * args.segments;
      const u64 begin = offset(args, segment), length = offset(args, segment + 1) - begin;
      if (length <= args.longest) walk(common, args, env, {common.space.template group<false>(place), args.order, begin, length});
    }
    if constexpr (Policy::OFFSET_BYTES != 0) deliver_ungrouped(common, args, env);
  }
};

}  // namespace gpured
