// `collect` of a view whose order is not that of memory, with the `Pipeline` of `map.cuh`.
//
// The outer dimensions are those that lie near in memory, and the inner ones are the others, in the order of the outputs. A
// block makes a tile of results with its lanes along the first, and stores it with its lanes along the second.
#pragma once

#include "map.cuh"

namespace gpured {

GPURED_SHARED struct TransposePolicy {
  static constexpr int ACROSS = 32;  // the outer places of a tile; no more than a block has threads
  static constexpr int DOWN = 32;    // its inner places
};

GPURED_SHARED struct TransposeArguments {
  usize columns, rows;  // all outer places, and all inner ones
  usize strips;         // tiles side by side
};

template <class Pipeline, class Policy> struct Transpose {
  using Arguments = TransposeArguments;
  using Out = typename Pipeline::Out;
  using Located = typename Space<Pipeline>::Located;

  static constexpr u32 ACROSS = Policy::ACROSS, DOWN = Policy::DOWN, ITEMS = ACROSS * DOWN / THREADS;
  // The gap after each column puts the results of a warp on different banks.
  static constexpr u32 PITCH = DOWN + (ACROSS < 32 ? 32 / ACROSS : 1) * (sizeof(Out) < 4 ? 4 / sizeof(Out) : 1);
  static constexpr bool CAN_FAIL = Pipeline::PANICS || Pipeline::FILTERS;

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    __shared__ Out tile[ACROSS * PITCH];
    __shared__ bool is_made[CAN_FAIL ? ACROSS * PITCH : 1];
    __shared__ Located rows[DOWN];  // from the start of a column
    __shared__ u64 column_outputs[ACROSS];

    // Threads past an edge make the last results before it again.
    const u64 left = u64(blockIdx.x % u32(args.strips)) * ACROSS, top = u64(blockIdx.x / u32(args.strips)) * DOWN;
    const u32 width = lesser<u64>(args.columns - left, ACROSS), height = lesser<u64>(args.rows - top, DOWN);
    const u32 x = threadIdx.x % ACROSS;
    const Located column = common.space.template group<true>(left + lesser(x, width - 1));
    if (threadIdx.x < ACROSS) column_outputs[x] = column.output;
    for (u32 y = threadIdx.x; y < DOWN; y += THREADS) {
      rows[y] = Space<Pipeline>::template locate<false>({}, common.space.inner, top + lesser(y, height - 1));
    }
    __syncthreads();

    const auto row = [&](u32 i) { return i * (THREADS / ACROSS) + threadIdx.x / ACROSS; };
    typename Pipeline::Operands::template Pack<1, Span::Whole> packs[ITEMS];
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
      auto place = column.place;
#pragma unroll
      for (int k = 0; k < Pipeline::Operands::COUNT; k++) place.at[k] += rows[row(i)].place.at[k];
      packs[i].load(place, common.space.outer[0].strides);
    }
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
      packs[i].settle();
      Out out;
      const bool has_result = make_result(common, env, packs[i], 0, column.output + rows[row(i)].output, out);
      if (has_result) tile[x * PITCH + row(i)] = out;
      if constexpr (CAN_FAIL) is_made[x * PITCH + row(i)] = has_result;
    }
    __syncthreads();

#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
      const u32 x = (i * THREADS + threadIdx.x) / DOWN, y = (i * THREADS + threadIdx.x) % DOWN, slot = x * PITCH + y;
      if (x >= width || y >= height || (CAN_FAIL && !is_made[CAN_FAIL ? slot : 0])) continue;
      const Out out = tile[slot];
      Pipeline::write(common.outputs, column_outputs[x] + rows[y].output, out);
    }
  }
};

}  // namespace gpured
