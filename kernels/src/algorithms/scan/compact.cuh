// Moves the items that are no holes together, in order: a scan of their count.
//
// The `Pipeline` also has the function `make`, which makes an item from one of each operand, and is false for a hole.
#pragma once

#include "../../layers/pipeline.cuh"
#include "look_back.cuh"

namespace gpured {

GPURED_SHARED struct CompactPolicy {
  static constexpr int DEPTH = 1;              // items of a thread
  static constexpr bool WRITES_ITEMS = false;
  static constexpr bool WRITES_COUNT = false;  // to the last output
};

GPURED_SHARED struct CompactArguments {
  usize count;
  usize room;  // in the outputs
  usize ahead;  // how many tiles on a block prefetches
  u64* counter;
  u64* messages;
};

// The operator that the tiles look back with.
struct Tally {
  struct Env {};
  using Acc = u64;
  static constexpr bool FILTERS = false, PANICS = false, OUTLINED = false;
  static constexpr int NODE_BYTES = sizeof(Acc);
  static GPURED_INLINE Acc combine(u32&, const Env&, Acc left, Acc right) { return left + right; }
  static GPURED_INLINE void clear_padding(Acc&) {}
};

template <class Pipeline, class Policy> struct Compact {
  using Arguments = CompactArguments;
  using Count = Nodes<Tally, 1>;

  static constexpr u32 DEPTH = Policy::DEPTH, TILE = THREADS * DEPTH;

  // The items that remain before this warp's, of which there are `kept`. The whole block calls it.
  static GPURED_INLINE u64 count_before(const Arguments& args, u64 tile, u32 kept) {
    __shared__ u32 of_warp[WARPS];
    __shared__ u64 of_digits[WARPS];
    const u32 warp = warp_index(), lane = lane_index();
    if (lane == 0) of_warp[warp] = kept;
    __syncthreads();
    const u32 through = from_lane(running_total(lane < WARPS ? of_warp[lane] : 0), warp);
    const auto none_earlier = [](u64, Count&) { return false; };
    const Tally::Env env;
    const LookBack<Count, 32, decltype(none_earlier)> look_back{env, args.messages, 0, tile, true, none_earlier};
    if (warp == WARPS - 1 && tile + 1 < gridDim.x) look_back.publish({{{through}}});
    u64 before = 0;
    look_back.for_each_left(warp, WARPS, [&](u32, const Count& left) { before += left.of[0].acc; });
    if (lane == 0) of_digits[warp] = before;
    __syncthreads();
    before = through - kept;
#pragma unroll
    for (const u64 count : of_digits) before += count;
    return before;
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    const u64 tile = take_a_number(args.counter);
    const u32 own = warp_index() * 32 * DEPTH + lane_index();
    const int left = int(lesser<u64>(args.count - tile * TILE, TILE)) - int(own);
    const auto items = common.space.around({common.space.origin, 0}, tile * TILE + own);
    typename Pipeline::Operands::template Pack<1, Span::Whole> packs[DEPTH] = {};
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      if (32 * i < left) packs[i].load(items.at(32 * i).place, common.space.inner[0].strides);
    }
    // A block that waits for others loads nothing, so it has the cache fetch for one that starts later.
    if (Pipeline::INNER_RANK == 1 && threadIdx.x == 0 && (tile + args.ahead + 1) * TILE <= args.count) {
      items.at(args.ahead * TILE).place.prefetch(TILE);
    }
    typename Pipeline::Out outs[DEPTH] = {};
    u32 panic = 0, kept_rows = 0;
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      packs[i].settle();
      const auto make = [&](const auto&... operands) { return Pipeline::make(panic, env, outs[i], operands...); };
      if (32 * i < left && !(Pipeline::PANICS && panic) && packs[i].with_item(0, make)) kept_rows |= 1u << i;
    }
    common.fail_if_panicked(panic);

    const u32 kept = from_lane(running_total<u32>(__popc(kept_rows)), 31);
    const u64 before = count_before(args, tile, kept);
    if (Policy::WRITES_COUNT && tile + 1 == gridDim.x && threadIdx.x == THREADS - 1) {
      *reinterpret_cast<u64*>(common.outputs[Pipeline::OUTPUTS - 1]) = before + kept;
    }
    if (!Policy::WRITES_ITEMS || before + kept > args.room) return;
    u32 written = 0;
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      const u32 keepers = __ballot_sync(ALL_LANES, kept_rows >> i & 1);
      Pipeline::clear_out_padding(outs[i]);
      if (kept_rows >> i & 1) Pipeline::write(common.outputs, before + (written + __popc(keepers & ((1u << lane_index()) - 1))), outs[i]);
      written += __popc(keepers);
    }
  }
};

}  // namespace gpured
