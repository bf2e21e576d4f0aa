// Writes each item of a pipeline to its output: `collect`.
//
// The items are those of the inner dimensions, in order. The `Pipeline` also has the function `make`, which makes a result
// from one item of each operand. If it FILTERS, a hole is an item whose group has no answer.
#pragma once

#include "../layers/order.cuh"
#include "../layers/output.cuh"
#include "by_key/edges.cuh"

namespace gpured {

GPURED_SHARED struct MapPolicy {
  static constexpr int PACK = 1;                // items of a pack
  static constexpr int PACKS = 1;               // packs that a thread holds at once
  static constexpr int RISE = 1;                // as in `layers/order.cuh`
  static constexpr bool CROSSES_LINES = false;  // whether a pack may reach into the next line
};

GPURED_SHARED struct MapArguments {
  usize first;  // the item that goes to the start of the outputs
  usize count;
  usize near_packs;  // of a row, for RISE
};

// Makes `out`, which is for `output`, from item `i` of a settled pack. False if that fails.
template <class Pipeline, class Pack>
GPURED_INLINE bool make_result(const Common<Pipeline>& common, const typename Pipeline::Env& env, const Pack& pack, int i, u64 output, typename Pipeline::Out& out) {
  u32 panic = 0;
  const bool is_made = pack.with_item(i, [&](const auto&... items) { return Pipeline::make(panic, env, out, items...); });
  Pipeline::clear_out_padding(out);
  if (Pipeline::FILTERS && !is_made && !panic) common.fail(FAILURE_ITEM_ALONE, common.first_output + output);
  common.fail_if_panicked(panic);
  return Pipeline::FILTERS ? is_made : !panic;
}

template <class Pipeline, class Policy> struct Map {
  using Arguments = MapArguments;
  using Env = typename Pipeline::Env;
  using Out = typename Pipeline::Out;
  template <int N, Span SPAN> using Pack = LinePack<Pipeline, N, SPAN, Policy::CROSSES_LINES>;

  static constexpr int PACK = Policy::PACK, PACKS = Policy::PACKS;

  // Starts loading the pack from item `index` on.
  template <class Loaded> static GPURED_INLINE void load(const Space<Pipeline>& space, const Arguments& args, u64 index, Loaded& pack) {
    const u64 first = Pipeline::INNER_RANK == 1 ? 0 : args.first;
    pack.load_items(space, space.origin, first + index);
  }

  template <int N, class Loaded> static GPURED_INLINE void store(const Common<Pipeline>& common, const Env& env, u64 index, Loaded& pack) {
    pack.settle();
    store_results<N>(common, index, 1, [&](int i, Out& out) { return make_result(common, env, pack, i, index + i, out); });
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    // Neighbouring threads take neighbouring packs, so that both the loads and the stores coalesce.
    const u64 whole = args.count / PACK * PACK;
    const auto index = [&](int i) { return in_turns<Policy::RISE>((u64(blockIdx.x) * PACKS + i) * THREADS + threadIdx.x, args.near_packs) * PACK; };
    Pack<PACK, Span::Whole> packs[PACKS];
#pragma unroll
    for (int i = 0; i < PACKS; i++) {
      if (index(i) < whole) load(common.space, args, index(i), packs[i]);
    }
#pragma unroll
    for (int i = 0; i < PACKS; i++) {
      if (index(i) < whole) store<PACK>(common, env, index(i), packs[i]);
    }

    // The few items after the last whole pack go one to a thread.
    if constexpr (PACK > 1 && (Pipeline::INNER_RANK == 1 || Policy::CROSSES_LINES)) {
      if (blockIdx.x != 0 || whole + threadIdx.x >= args.count) return;
      Pack<1, Span::Cut> single;
      load(common.space, args, whole + threadIdx.x, single);
      store<1>(common, env, whole + threadIdx.x, single);
    }
  }
};

}  // namespace gpured
