// Reduces groups that each start one item after the last, for an operator that does not look at positions.
//
// Level k has the subtree of 2^k items at every place, and is made from two nodes of level k - 1. A window has one subtree
// for each set bit of its width. Its tail, which is the tree over the smaller ones, takes the next as each level is made.
//
// A launch makes as many levels as its tiles have room for. The next then sees the last of those as a matrix, whose rows are
// as long as its subtrees. Nodes that are joined lie above each other there, so it does the same down the columns.
#pragma once

#include "deliver.cuh"

namespace gpured {

// Where the subtree of `size` items, which is a bit of the `width`, starts in a window.
template <class T> GPURED_INLINE T start_of_subtree(T width, T size) { return width & -(2 * size); }

GPURED_SHARED struct WindowsPolicy {
  static constexpr int DEPTH = 1;         // nodes of a thread
  static constexpr int COLUMNS = 1;       // lines that a block takes side by side, or columns of one if it widens
  static constexpr bool WIDENS = false;   // whether it starts from an earlier launch's level and tails
  static constexpr bool DELIVERS = true;  // or else it leaves its own to the next
};

GPURED_SHARED struct WindowsArguments {
  usize lines;
  usize count;  // windows of a line
  usize width;
  usize unit_log2;  // of the items under a node that it starts from
  usize reach;      // the rows that a place needs: those of the width, or of the last level's subtrees
  usize tiles;      // down a column
  usize output_stride;
  const void* level;
  void* next_level;
  void* tails;  // one for each window
};

// A block makes the levels of its tile in shared memory. Tiles overlap by what a place needs beyond itself.
template <class Pipeline, class Policy> struct Windows {
  using Arguments = WindowsArguments;
  using Subtree = Nodes<Pipeline, 1>;

  static constexpr u32 DEPTH = Policy::DEPTH, COLUMNS = Policy::COLUMNS, ROW = THREADS / COLUMNS, TILE = ROW * DEPTH;
  static constexpr bool WIDENS = Policy::WIDENS;

  struct Part {
    u64 line, column;
    u32 tile;
  };

  // Neighbouring blocks take neighbouring memory.
  static GPURED_INLINE Part own_part(const Arguments& args) {
    const u32 tiles = args.tiles, lane = threadIdx.x % COLUMNS;
    if constexpr (WIDENS) {
      const u32 strips = (u64(1) << args.unit_log2) / COLUMNS, band = blockIdx.x / strips;
      return {band / tiles, u64(blockIdx.x % strips) * COLUMNS + lane, band % tiles};
    } else {
      return {u64(blockIdx.x / tiles) * COLUMNS + lane, 0, blockIdx.x % tiles};
    }
  }

  // Some of a thread's nodes, by how many rows they lie below its first. The kernel is bound by instructions, so that a
  // test must be no more than a comparison with a constant.
  struct Rows {
    int begin, end;

    template <class Visit> GPURED_INLINE void each(Visit visit) const {
#pragma unroll
      for (int i = 0; i < DEPTH; i++) {
        if (begin <= int(i * ROW) && int(i * ROW) < end) visit(i);
      }
    }
  };

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    __shared__ Subtree level[THREADS * DEPTH];
    const Part part = own_part(args);
    const u32 reach = args.reach, step = TILE - reach + 1, own = threadIdx.x / COLUMNS, unit_log2 = WIDENS ? args.unit_log2 : 0;
    const u64 line = part.line, items = args.count + args.width - 1, units = args.width >> unit_log2;
    const u64 top = u64(part.tile) * step, first = ((top + own) << unit_log2) + part.column, stride = u64(ROW) << unit_log2;
    // Where a `row` of the column is for this thread, within the first `most` of the tile.
    const auto own_row = [&](u64 row, u32 most) {
      return (line < args.lines && row > top ? int(lesser<u64>(row - top, most)) : 0) - int(own);
    };
    const int left = own_row((items - part.column) >> unit_log2, TILE);
    const auto having = [&](u32 rows) { return Rows{0, left + 1 - int(rows)}; };
    const auto start = common.space.template group<false>(lesser(line, args.lines - 1));

    // This launch adds the low bits of `units` to the tails, which then start so many rows into their windows.
    const u32 width = Policy::DELIVERS ? reach : units & (reach - 1);
    const u64 skipped = Policy::DELIVERS ? 0 : units - width;
    const u64 windows = (args.count + (u64(1) << unit_log2) - 1 - part.column) >> unit_log2;
    const Rows with_tails = {Policy::DELIVERS ? 0 : own_row(skipped, step), width ? own_row(skipped + windows, step) : 0};
    const u64 first_tail = line * args.count + first - (skipped << unit_log2), first_node = line * items + first;
    const auto stored_tail = [&](int i) -> Subtree& { return static_cast<Subtree*>(args.tails)[first_tail + i * stride]; };
    const bool had_tails = WIDENS && args.width != units << unit_log2;

    Subtree nodes[DEPTH] = {}, tails[DEPTH] = {};
    if constexpr (WIDENS) {
      having(1).each([&](int i) { nodes[i] = static_cast<const Subtree*>(args.level)[first_node + i * stride]; });
      if (had_tails) with_tails.each([&](int i) { tails[i] = stored_tail(i); });
    } else {
      const auto neighbours = common.space.around(start, first);
      typename Pipeline::Operands::template Pack<1, Span::Whole> packs[DEPTH] = {};
      having(1).each([&](int i) { packs[i].load(neighbours.at(i * ROW).place, common.space.inner[0].strides); });
#pragma unroll
      for (auto& pack : packs) pack.settle();
      having(1).each([&](int i) { nodes[i] = lift_row<Pipeline, 1>(env, packs[i], 0, 0); });
    }

#pragma unroll 1
    for (u32 size = 1; size <= reach; size *= 2) {
      __syncthreads();
#pragma unroll
      for (int i = 0; i < DEPTH; i++) level[threadIdx.x + i * THREADS] = nodes[i];
      __syncthreads();
      const u32 subtree = threadIdx.x + start_of_subtree(width, size) * COLUMNS, right = threadIdx.x + size * COLUMNS;
      if (width & size && (had_tails || width & (size - 1))) {
        with_tails.each([&](int i) {
          Subtree tail = level[subtree + i * THREADS];
          join(env, tail, tails[i]);
          tails[i] = tail;
        });
      } else if (width & size) {
        with_tails.each([&](int i) { tails[i] = level[subtree + i * THREADS]; });
      }
      if (2 * size > reach) break;
      having(2 * size).each([&](int i) { join(env, nodes[i], level[right + i * THREADS]); });
    }

    if constexpr (Policy::DELIVERS) {
      const u64 output = start.output + first * args.output_stride, output_stride = stride * args.output_stride;
      with_tails.each([&](int i) { deliver(common, env, tails[i], false, output + i * output_stride); });
    } else {
      having(reach).each([&](int i) { static_cast<Subtree*>(args.next_level)[first_node + i * stride] = nodes[i]; });
      with_tails.each([&](int i) { stored_tail(i) = tails[i]; });
    }
  }
};

}  // namespace gpured
