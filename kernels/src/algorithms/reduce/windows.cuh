// Reduces groups that each start one item after the last, for an operator that does not look at positions.
//
// Level k has the subtree of 2^k items at every place, and is made from two nodes of level k - 1. A window has one subtree
// for each set bit of its width. Its tail, which is the tree over the smaller ones, takes the next as each level is made.
#pragma once

#include "deliver.cuh"

namespace gpured {

// Where the subtree of `size` items, which is a bit of the `width`, starts in a window.
template <class T> GPURED_INLINE T start_of_subtree(T width, T size) { return width & -(2 * size); }

GPURED_SHARED struct WindowsPolicy {
  static constexpr int DEPTH = 1;         // nodes of a thread
  static constexpr int COLUMNS = 1;       // lines that a block takes side by side
  static constexpr bool DELIVERS = true;  // or else it leaves its last level and the tails to `WidenWindows`
};

GPURED_SHARED struct WindowsArguments {
  usize lines;
  usize count;  // windows of a line
  usize width;
  usize reach;  // the items that a place needs: the width, or the size of the last level's subtrees
  usize tiles;  // of a line
  usize output_stride;
  void* level;
  void* tails;
};

// A block makes the levels of its tile in shared memory. Tiles overlap by what a place needs beyond itself.
template <class Pipeline, class Policy> struct Windows {
  using Arguments = WindowsArguments;
  using Subtree = Nodes<Pipeline, 1>;

  static constexpr u32 DEPTH = Policy::DEPTH, COLUMNS = Policy::COLUMNS, ROW = THREADS / COLUMNS, TILE = ROW * DEPTH;

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    __shared__ Subtree level[THREADS * DEPTH];
    const u32 reach = args.reach, step = TILE - reach + 1, own = threadIdx.x / COLUMNS, strip = blockIdx.x / u32(args.tiles);
    const u64 line = u64(strip) * COLUMNS + threadIdx.x % COLUMNS, items = args.count + args.width - 1;
    const u64 base = u64(blockIdx.x - strip * u32(args.tiles)) * step, first = base + own;
    // Row i of this thread has `left - i * ROW` items from its place on.
    const int left = line < args.lines ? int(lesser<u64>(items - base, TILE)) - int(own) : 0;
    const auto has = [&](int i, u32 wanted) { return int(i * ROW + wanted) <= left; };
    const auto at = [&](int i, u32 offset) -> Subtree& { return level[threadIdx.x + i * THREADS + offset * COLUMNS]; };
    const auto start = common.space.template group<false>(lesser(line, args.lines - 1));
    const auto neighbours = common.space.around(start, first);

    typename Pipeline::Operands::template Pack<1, Span::Whole> packs[DEPTH] = {};
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      if (has(i, 1)) packs[i].load(neighbours.at(i * ROW).place, common.space.inner[0].strides);
    }
    Subtree nodes[DEPTH] = {}, tails[DEPTH] = {};
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      packs[i].settle();
      if (has(i, 1)) nodes[i] = lift_row<Pipeline, 1>(env, packs[i], 0, 0);
    }

    const u32 width = Policy::DELIVERS ? reach : args.width & (reach - 1);
#pragma unroll 1
    for (u32 size = 1; size <= reach; size *= 2) {
      __syncthreads();
#pragma unroll
      for (int i = 0; i < DEPTH; i++) at(i, 0) = nodes[i];
      __syncthreads();
      if (width & size) {
#pragma unroll
        for (int i = 0; i < DEPTH; i++) {
          if (!has(i, width)) continue;
          Subtree tail = at(i, start_of_subtree(width, size));
          if (width & (size - 1)) join(env, tail, tails[i]);
          tails[i] = tail;
        }
      }
      if (2 * size > reach) break;
#pragma unroll
      for (int i = 0; i < DEPTH; i++) {
        if (has(i, 2 * size)) join(env, nodes[i], at(i, size));
      }
    }

#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      const u64 place = first + i * ROW, window = place - (args.width - width);
      if (own + i * ROW >= step) continue;
      if constexpr (Policy::DELIVERS) {
        if (has(i, reach)) deliver(common, env, tails[i], false, start.output + place * args.output_stride);
      } else {
        if (has(i, reach)) static_cast<Subtree*>(args.level)[line * items + place] = nodes[i];
        if (width && has(i, width) && window < args.count) static_cast<Subtree*>(args.tails)[line * args.count + window] = tails[i];
      }
    }
  }
};

GPURED_SHARED struct WidenWindowsPolicy {
  static constexpr int DEPTH = 1;  // places of a thread
};

GPURED_SHARED struct WidenWindowsArguments {
  usize count;
  usize width;
  usize size;  // of the subtrees of `level`
  usize tiles;
  usize output_stride;
  const void* level;
  void* next_level;  // null in the last launch, which delivers
  void* tails;
};

// One more level, in global memory.
template <class Pipeline, class Policy> struct WidenWindows {
  using Arguments = WidenWindowsArguments;
  using Subtree = Nodes<Pipeline, 1>;

  static constexpr u32 DEPTH = Policy::DEPTH;

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const typename Pipeline::Env& env) {
    const u32 line = blockIdx.x / u32(args.tiles);
    const u64 items = args.count + args.width - 1, first = u64(blockIdx.x - line * u32(args.tiles)) * THREADS * DEPTH + threadIdx.x;
    const Subtree* level = static_cast<const Subtree*>(args.level) + line * items + first;
    Subtree* tails = static_cast<Subtree*>(args.tails) + line * args.count + first;
    const bool has_tails = args.width & (args.size - 1);
    // The trees of `lefts` and `rights` go to `use`, at this thread's places below `end`.
    const auto join_all = [&](const Subtree* lefts, const Subtree* rights, u64 end, auto use) {
      Subtree nodes[DEPTH] = {}, others[DEPTH] = {};
#pragma unroll
      for (u32 i = 0; i < DEPTH; i++) {
        if (first + i * THREADS < end) nodes[i] = lefts[i * THREADS];
        if (first + i * THREADS < end && rights) others[i] = rights[i * THREADS];
      }
#pragma unroll
      for (u32 i = 0; i < DEPTH; i++) {
        if (first + i * THREADS >= end) continue;
        if (rights) join(env, nodes[i], others[i]);
        use(i * THREADS, nodes[i]);
      }
    };
    if (args.width & args.size) {
      const u64 output = common.space.template group<false>(line).output + first * args.output_stride;
      join_all(level + start_of_subtree(args.width, args.size), has_tails ? tails : nullptr, args.count, [&](u32 at, const Subtree& tail) {
        if (args.next_level) tails[at] = tail;
        else deliver(common, env, tail, false, output + at * args.output_stride);
      });
    }
    if (!args.next_level) return;
    Subtree* next = static_cast<Subtree*>(args.next_level) + line * items + first;
    join_all(level, level + args.size, items + 1 - 2 * args.size, [&](u32 at, const Subtree& node) { next[at] = node; });
  }
};

}  // namespace gpured
