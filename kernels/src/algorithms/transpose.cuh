// `collect` of a view whose order is not that of memory, with the `Pipeline` of `map.cuh`.
//
// The outer dimensions are those that lie near in memory, and the inner ones are the others, in the order of the outputs. A
// block makes a tile of results with its lanes along the first, and stores it with its lanes along the second.
//
// Where columns start anywhere in a sector or a word, a tile begins LEAD rows early, and each column stores the whole ones
// among its rows. Writing one in parts costs more than reading its items twice.
#pragma once

#include "map.cuh"

namespace gpured {

GPURED_SHARED struct TransposePolicy {
  static constexpr int ACROSS = 32;      // the bundles of a tile; no more than a block has threads
  static constexpr int DOWN = 32;        // its inner places
  static constexpr int WIDTH = 1;        // the outer places of a bundle, which are loaded together
  static constexpr int PACK = 1;         // the inner places whose results are stored together
  static constexpr int LEAD = 0;         // if not 0, each column of a tile starts at an output that is a multiple of this
};

GPURED_SHARED struct TransposeArguments {
  usize line;                   // the outer places along which bundles can be loaded
  usize line_bundles, bundles;  // of such a line, and of all
  usize strips;                 // tiles side by side
  usize span;                   // the inner places count in spans of so many, and no tile leaves its own
  usize span_tiles;
};

template <class Pipeline, class Policy> struct Transpose {
  using Arguments = TransposeArguments;
  using Out = typename Pipeline::Out;
  using Located = typename Space<Pipeline>::Located;

  static constexpr u32 ACROSS = Policy::ACROSS, DOWN = Policy::DOWN, WIDTH = Policy::WIDTH, PACK = Policy::PACK, LEAD = Policy::LEAD;
  static constexpr u32 HEIGHT = DOWN - LEAD;
  static constexpr u32 COLUMNS = ACROSS * WIDTH, LOADS = ACROSS * DOWN / THREADS, STORES = ceil_div<u32>(COLUMNS * DOWN / PACK, THREADS);
  // The gap after each column puts the results of a warp on different banks.
  static constexpr u32 PITCH = DOWN + (ACROSS < 32 && PACK == 1 ? 32 / ACROSS : 1) * (sizeof(Out) <= 2 ? 4 / sizeof(Out) : 1);
  static constexpr bool CAN_FAIL = Pipeline::PANICS || Pipeline::FILTERS;
  static constexpr u64 NO_OUTPUT = ~u64(0);

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    // Column i of each bundle comes before column i + 1 of any. Each lies as its outputs do within their packs.
    alignas(PackOf<Out, PACK>) __shared__ Out tile[COLUMNS * PITCH];
    __shared__ bool is_made[CAN_FAIL ? COLUMNS * PITCH : 1];
    __shared__ Located rows[DOWN];  // from the start of a column
    __shared__ u64 column_outputs[COLUMNS];

    const u32 strips = args.strips, span_tiles = args.span_tiles, down = blockIdx.x / strips;
    const u32 span = down / span_tiles, x = threadIdx.x % ACROSS;
    // The tile's first row in its span, and those of its rows that exist.
    const i64 top = i64(down % span_tiles) * HEIGHT - LEAD;
    const u32 first_row = top < 0 ? LEAD : 0, end_row = lesser<i64>(args.span - top, DOWN);

    // Threads past an edge make the last results before it again, and a last bundle that would leave its line moves left.
    const u64 wanted_bundle = u64(blockIdx.x % strips) * ACROSS + x, bundle = lesser(wanted_bundle, args.bundles - 1);
    const u32 line = WIDTH == 1 ? 0 : u32(bundle) / u32(args.line_bundles);
    const u64 wanted = (bundle - line * args.line_bundles) * WIDTH, in_line = WIDTH == 1 ? wanted : lesser(wanted, args.line - WIDTH);
    const u64 first_column = line * args.line + in_line;
    for (u32 i = threadIdx.x / ACROSS; i < WIDTH; i += THREADS / ACROSS) {
      const bool is_own = bundle == wanted_bundle && in_line + i >= wanted;
      column_outputs[i * ACROSS + x] = is_own ? common.space.template group<true>(first_column + i).output : NO_OUTPUT;
    }
    for (u32 y = threadIdx.x; y < DOWN; y += THREADS) {
      rows[y] = Space<Pipeline>::template locate<false>({}, common.space.inner, span * args.span + top + lesser(y < first_row ? first_row : y, end_row - 1));
    }
    const auto start = common.space.template group<true>(first_column).place;
    __syncthreads();

    const auto row = [&](u32 i) { return i * (THREADS / ACROSS) + threadIdx.x / ACROSS; };
    typename Pipeline::Operands::template Pack<WIDTH, Span::Whole> packs[LOADS];
#pragma unroll
    for (u32 i = 0; i < LOADS; i++) {
      auto place = start;
#pragma unroll
      for (int k = 0; k < Pipeline::Operands::COUNT; k++) place.at[k] += rows[row(i)].place.at[k];
      packs[i].load(place, common.space.outer[0].strides);
    }

    const u64 top_output = rows[0].output - first_row;
    const auto shift = [&](u64 column_output) { return LEAD ? u32(column_output + top_output) % (LEAD ? LEAD : 1) : 0; };
    u64 own_outputs[WIDTH];
#pragma unroll
    for (u32 k = 0; k < WIDTH; k++) own_outputs[k] = column_outputs[k * ACROSS + x];
#pragma unroll
    for (u32 i = 0; i < LOADS; i++) {
      packs[i].settle();
#pragma unroll
      for (u32 k = 0; k < WIDTH; k++) {
        // In an update in place, another block may have overwritten what is not this one's own.
        const bool is_own = own_outputs[k] != NO_OUTPUT && row(i) < end_row && row(i) + shift(own_outputs[k]) - LEAD < HEIGHT;
        if (CAN_FAIL && !is_own) continue;
        const u32 slot = (k * ACROSS + x) * PITCH + shift(own_outputs[k]) % PACK + row(i);
        Out out;
        const bool has_result = make_result(common, env, packs[i], k, own_outputs[k] + rows[row(i)].output, out);
        if (has_result) tile[slot] = out;
        if constexpr (CAN_FAIL) is_made[slot] = has_result;
      }
    }
    __syncthreads();

#pragma unroll 8
    for (u32 i = 0; i < STORES; i++) {
      const u32 index = (i * THREADS + threadIdx.x) * PACK, nth = index / DOWN, column = nth % WIDTH * ACROSS + nth / WIDTH;
      if (COLUMNS * DOWN / PACK < THREADS && nth >= COLUMNS) break;
      const u64 column_output = column_outputs[column];
      const u32 y = index % DOWN + LEAD - shift(column_output), slot = column * PITCH + shift(column_output) % PACK + y;
      if (column_output == NO_OUTPUT || index % DOWN >= HEIGHT || y >= end_row) continue;
      const auto results = reinterpret_cast<const PackOf<Out, PACK>&>(tile[slot]);
      store_results<PACK>(common, column_output + (LEAD ? top_output + y : rows[y].output), 1, [&](int k, Out& out) {
        out = results.of[k];
        return (!LEAD || y + k - first_row < end_row - first_row) && (!CAN_FAIL || is_made[CAN_FAIL ? slot + k : 0]);
      });
    }
  }
};

}  // namespace gpured
