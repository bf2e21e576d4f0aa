// `collect` of a few long rows whose items alternate in the outputs, as when planes of colours become pixels. It has the
// `Pipeline` of `map.cuh`, one outer dimension along the rows, and the others as inner ones.
//
// A block makes the results of some columns of all the rows, which are one run of the outputs, and stores that in vectors.
#pragma once

#include "map.cuh"

namespace gpured {

GPURED_SHARED struct InterleavePolicy {
  static constexpr int ACROSS = 32;  // the bundles of a block
  static constexpr int LOADS = 1;    // of a thread; with them a block has room for all the rows
  static constexpr int WIDTH = 1;    // the columns of a bundle, which are loaded together
  static constexpr int PACK = 1;     // the results that are stored together
};

GPURED_SHARED struct InterleaveArguments {
  usize rows, columns;  // of a matrix
  usize strips;         // its blocks
};

template <class Pipeline, class Policy> struct Interleave {
  using Arguments = InterleaveArguments;
  using Out = typename Pipeline::Out;
  using Place = typename Space<Pipeline>::Place;

  static constexpr u32 ACROSS = Policy::ACROSS, LOADS = Policy::LOADS, WIDTH = Policy::WIDTH, PACK = Policy::PACK;
  static constexpr u32 MOST_ROWS = ceil_div<u32>(LOADS * THREADS, ACROSS), SLOTS = LOADS * THREADS * WIDTH + 2 * PACK;
  static constexpr bool CAN_FAIL = Pipeline::PANICS || Pipeline::FILTERS;

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    // The results lie here as they do within the vectors of the outputs.
    alignas(PackOf<Out, PACK>) __shared__ Out tile[SLOTS];
    __shared__ bool is_made[CAN_FAIL ? SLOTS : 1];
    __shared__ Place row_starts[MOST_ROWS];

    const u32 rows = args.rows, matrix = blockIdx.x / u32(args.strips);
    const u64 left = u64(blockIdx.x % u32(args.strips)) * (ACROSS * WIDTH), first_output = (matrix * args.columns + left) * rows;
    const int width = lesser<u64>(args.columns - left, ACROSS * WIDTH);
    const u32 shift = first_output % PACK;
    for (u32 y = threadIdx.x; y < MOST_ROWS; y += THREADS) {
      const Place start = common.space.template group<true>(left).place;
      row_starts[y] = common.space.template item<false>(start, u64(matrix) * rows + lesser(y, rows - 1));
    }
    __syncthreads();

    // A bundle that would stick out moves left, even into the columns of the block before.
    const auto wanted = [&](u32 i) { return int((i * THREADS + threadIdx.x) % ACROSS * WIDTH); };
    const auto column = [&](u32 i) { return lesser(wanted(i), width - int(WIDTH)); };
    const auto row = [&](u32 i) { return (i * THREADS + threadIdx.x) / ACROSS; };
    typename Pipeline::Operands::template Pack<WIDTH, Span::Whole> packs[LOADS];
#pragma unroll
    for (u32 i = 0; i < LOADS; i++) {
      packs[i].load(row_starts[row(i)].stepped(common.space.outer[0].strides, i64(column(i))), common.space.outer[0].strides);
    }
#pragma unroll
    for (u32 i = 0; i < LOADS; i++) {
      packs[i].settle();
#pragma unroll
      for (int k = 0; k < int(WIDTH); k++) {
        if (row(i) >= rows || column(i) + k < wanted(i)) continue;
        const u32 index = (column(i) + k) * rows + row(i);
        Out out;
        const bool has_result = make_result(common, env, packs[i], k, first_output + index, out);
        if (has_result) tile[shift + index] = out;
        if constexpr (CAN_FAIL) is_made[shift + index] = has_result;
      }
    }
    __syncthreads();

    const u32 count = width * rows;
    for (u32 slot = threadIdx.x * PACK; slot < shift + count; slot += THREADS * PACK) {
      const auto results = reinterpret_cast<const PackOf<Out, PACK>&>(tile[slot]);
      const auto store = [&](bool is_inside) {
        store_results<PACK>(common, first_output - shift + slot, 1, [&](int k, Out& out) {
          out = results.of[k];
          return (is_inside || slot + k - shift < count) && (!CAN_FAIL || is_made[CAN_FAIL ? slot + k : 0]);
        });
      };
      if (slot >= shift && slot + PACK <= shift + count) store(true);
      else store(false);
    }
  }
};

}  // namespace gpured
