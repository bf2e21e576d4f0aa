// Moves the items that are no holes together, in order: a scan of their count.
//
// The `Pipeline` also has the function `make`, which makes an item from one of each operand, and is false for a hole.
#pragma once

#include "../../layers/pipeline.cuh"
#include "look_back.cuh"

namespace gpured {

GPURED_SHARED struct CompactPolicy {
  static constexpr int DEPTH = 1;              // items of a thread
  static constexpr bool DEFERS = false;        // see `turns.cuh`
  static constexpr bool WRITES_ITEMS = false;
  static constexpr bool WRITES_COUNT = false;  // to the last output
};

GPURED_SHARED struct CompactArguments {
  usize count;
  usize room;  // in the outputs
  usize ahead;  // how many tiles on a block prefetches
  u64* mailbox;
  usize tidied_words;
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

  struct Held {
    typename Pipeline::Out outs[DEPTH];
    u32 kept_rows;
    u16 before, through;  // the tile's items that remain before this warp's, and with them
  };

  static GPURED_INLINE u64 tiles(const Arguments& args) { return args.count ? ceil_div<u64>(args.count, TILE) : 1; }

  template <class Use> static GPURED_INLINE void with_look_back(const Arguments& args, u64 tile, Use use) {
    const auto none_earlier = [](u64, Count&) { return false; };
    const Tally::Env env;
    use(LookBack<Count, 32, 32, decltype(none_earlier)>{env, args.mailbox, 0, tile, true, none_earlier});
  }

  // Makes the tile's items, and publishes their count. The whole block calls it.
  static GPURED_INLINE void start(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env, u64 tile, Held& held) {
    const u32 warp = warp_index(), lane = lane_index(), own = warp * 32 * DEPTH + lane;
    const int left = int(lesser<u64>(args.count - tile * TILE, TILE)) - int(own);
    const auto items = common.space.around({common.space.origin, 0}, tile * TILE + own);
    typename Pipeline::Operands::template Pack<1, Span::Whole> packs[DEPTH] = {};
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      if (32 * i < left) packs[i].load(items.at(32 * i).place, common.space.inner[0].strides);
    }
    // A block that waits for others loads nothing, so it has the cache fetch for one that starts later.
    if (Pipeline::INNER_RANK == 1 && threadIdx.x == 0 && args.ahead && (tile + args.ahead + 1) * TILE <= args.count) {
      items.at(args.ahead * TILE).place.prefetch(TILE);
    }
    u32 panic = 0;
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      packs[i].settle();
      const auto make = [&](const auto&... operands) { return Pipeline::make(panic, env, held.outs[i], operands...); };
      if (32 * i < left && !(Pipeline::PANICS && panic) && packs[i].with_item(0, make)) held.kept_rows |= 1u << i;
    }
    common.fail_if_panicked(panic);

    __shared__ u32 of_warp[WARPS];
    const u32 kept = from_lane(running_total<u32>(__popc(held.kept_rows)), 31);
    if (lane == 0) of_warp[warp] = kept;
    __syncthreads();
    held.through = from_lane(running_total(lane < WARPS ? of_warp[lane] : 0), warp), held.before = held.through - kept;
    if (warp == WARPS - 1 && tile + 1 < tiles(args)) {
      with_look_back(args, tile, [&](const auto& look_back) { look_back.publish({{{held.through}}}); });
    }
  }

  // Writes them after those of the tiles before. The whole block calls it.
  static GPURED_INLINE void finish(const Common<Pipeline>& common, const Arguments& args, u64 tile, Held& held) {
    __shared__ u64 of_digits[WARPS];
    u64 earlier = 0;
    with_look_back(args, tile, [&](const auto& look_back) {
      look_back.for_each_left(warp_index(), WARPS, [&](u32, const Count& left) { earlier += left.of[0].acc; });
    });
    if (lane_index() == 0) of_digits[threadIdx.x / 32] = earlier;
    __syncthreads();
    earlier = 0;
#pragma unroll
    for (const u64 count : of_digits) earlier += count;
    if (Policy::WRITES_COUNT && tile + 1 == tiles(args) && threadIdx.x == THREADS - 1) {
      *reinterpret_cast<u64*>(common.outputs[Pipeline::OUTPUTS - 1]) = earlier + held.through;
    }
    if constexpr (Policy::WRITES_ITEMS) {
      const u32 kept_rows = earlier + held.through <= args.room ? held.kept_rows : 0;
      u32 written = held.before;
#pragma unroll
      for (int i = 0; i < DEPTH; i++) {
        const u32 keepers = __ballot_sync(ALL_LANES, kept_rows >> i & 1);
        Pipeline::clear_out_padding(held.outs[i]);
        if (kept_rows >> i & 1) Pipeline::write(common.outputs, earlier + (written + __popc(keepers & ((1u << lane_index()) - 1))), held.outs[i]);
        written += __popc(keepers);
      }
    }
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    take_turns<Held, THREADS, Policy::DEFERS>(
        args.mailbox, args.tidied_words, tiles(args), [](u64 number) { return number; },
        [&](u64 tile, Held& held) { start(common, args, env, tile, held); }, [&](u64 tile, Held& held) { finish(common, args, tile, held); });
  }
};

}  // namespace gpured
