// Where the items of a scan lie, and the way from a prefix to its output.
//
// The output strides of the space give each item's place in row-major order. The `Pipeline` of a scan also has:
//
//   FIRST_SCANNED, END_SCANNED   the operands that `lift` reads; `make` reads the others
//   Scanned, finish, empty       the operator's result, the way to it, and the one for no items if there is one
//   make                         makes the output from that and one item of each operand
#pragma once

#include "../../layers/pipeline.cuh"
#include "../../layers/thread.cuh"

namespace gpured {

// If IS_ADJACENT, neighbours along the inner dimensions have neighbouring outputs. A CROSSING of 1 or -1 says that a thread's
// items lie in that direction, and on at most two lines.
template <class Pipeline, bool IS_ADJACENT, int CROSSING = 0> struct ScanItems {
  using Env = typename Pipeline::Env;
  using Located = typename Space<Pipeline>::Located;
  using Pack = typename Pipeline::Operands::template Pack<1, Span::Whole>;
  using Prefix = Nodes<Pipeline, 1>;

  static GPURED_INLINE auto neighbours_of(const Space<Pipeline>& space, Located start, u64 index) {
    if constexpr (CROSSING == 0) return space.around(start, index);
    else return typename Space<Pipeline>::template NearNeighbours<CROSSING>(space, start, index);
  }

  const Common<Pipeline>& common;
  const Env& env;
  decltype(neighbours_of(common.space, {}, 0)) neighbours;
  u64 first_output;

  // Those around item `index` of the group that starts at `start`.
  static GPURED_INLINE ScanItems around(const Common<Pipeline>& common, const Env& env, Located start, u64 index) {
    return {common, env, neighbours_of(common.space, start, index), start.output + index};
  }

  // Starts loading the operands that are scanned, or else the others. It gives the item's output.
  template <bool SCANNED> GPURED_INLINE u64 load(Pack& pack, i64 distance) const {
    const Located at = neighbours.at(distance);
    pack.template load_some<Pipeline::FIRST_SCANNED, Pipeline::END_SCANNED, SCANNED>(at.place, common.space.inner[0].strides);
    return IS_ADJACENT ? first_output + distance : at.output;
  }

  GPURED_INLINE Prefix lift(Pack& pack, u64 position) const {
    pack.settle();
    return lift_row<Pipeline, 1>(env, pack, 0, position);
  }

  GPURED_INLINE void deliver(const Node<Pipeline>& prefix, bool is_empty, Pack& pack, u64 output) const {
    u32 panic = 0;
    typename Pipeline::Scanned scanned{};
    typename Pipeline::Out out;
    if (is_empty || prefix.state() == HOLE) {
      if (!Pipeline::empty(panic, env, scanned)) return common.fail(FAILURE_ITEM_ALONE, output);
    } else if (prefix.state() == PRESENT) {
      scanned = Pipeline::finish(panic, env, prefix.acc);
    } else {
      panic = prefix.state();
    }
    pack.settle();
    if (!Pipeline::PANICS || !panic) {
      pack.with_item(0, [&](const auto&... operands) { return Pipeline::make(panic, env, out, scanned, operands...); });
    }
    if (Pipeline::PANICS && panic) return common.fail_if_panicked(panic);
    Pipeline::clear_out_padding(out);
    Pipeline::write(common.outputs, output, out);
  }

  GPURED_INLINE void deliver_empty(i64 distance) const {
    Pack pack{};
    const u64 output = load<false>(pack, distance);
    deliver({}, true, pack, output);
  }

  // Delivers those of N prefixes for which `exists(i)`, each `distance(i)` items on. The loads of a few go out together.
  template <int N, class Exists, class IsEmpty, class Distance>
  GPURED_INLINE void deliver_all(const Prefix (&prefixes)[N], Exists exists, IsEmpty is_empty, Distance distance) const {
    constexpr int BATCH = lesser(N, 8);
#pragma unroll
    for (int first = 0; first < N; first += BATCH) {
      Pack packs[BATCH] = {};
      u64 outputs[BATCH] = {};
#pragma unroll
      for (int i = 0; i < BATCH; i++) {
        if (exists(first + i)) outputs[i] = load<false>(packs[i], distance(first + i));
      }
#pragma unroll
      for (int i = 0; i < BATCH; i++) {
        if (exists(first + i)) deliver(prefixes[first + i].of[0], is_empty(first + i), packs[i], outputs[i]);
      }
    }
  }
};

}  // namespace gpured
