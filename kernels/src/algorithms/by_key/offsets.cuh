// Turns the marks that the last pass of a sort leaves into offsets. A key's mark is the number of items from its first to
// the end, or 0 if it has none, and then its offset is that of the next key that has some.
//
// A first launch finds the first mark in each warp's span of the keys, and a second goes through the spans backwards.
#pragma once

#include "../../layers/status.cuh"
#include "../../layers/words.cuh"

namespace gpured {

GPURED_SHARED struct MarksToOffsetsPolicy {
  static constexpr int INDEX_BYTES = 4;
  static constexpr int DEPTH = 1;  // marks that a lane holds at once
};

GPURED_SHARED struct MarksToOffsetsArguments {
  const Status* gate;
  const void* marks;
  usize count;  // of marks
  usize span;   // a multiple of 32 * DEPTH
  usize items;
  void* firsts;   // one for each warp
  void* offsets;  // null in the first launch; they may take the marks' place
};

template <class Policy> struct MarksToOffsets {
  using Arguments = MarksToOffsetsArguments;
  using Index = typename rs::Integers<Policy::INDEX_BYTES>::Unsigned;

  static constexpr u32 DEPTH = Policy::DEPTH, ROUND = 32 * DEPTH;

  static GPURED_INLINE void load(const void* marks, u64 first, u64 end, Index (&own)[DEPTH]) {
#pragma unroll
    for (u32 i = 0; i < DEPTH; i++) {
      const u64 index = first + 32 * i + lane_index();
      own[i] = index < end ? static_cast<const Index*>(marks)[index] : 0;
    }
  }

  // Replaces each 0 with the next mark, which after the last is `next`. It gives the first.
  static GPURED_INLINE Index fill(Index (&own)[DEPTH], Index next) {
#pragma unroll
    for (int i = DEPTH - 1; i >= 0; i--) {
      const u32 marked = __ballot_sync(ALL_LANES, own[i] != 0) >> lane_index();
      const Index found = from_lane(own[i], (lane_index() + __ffs(marked) - 1) % 32);
      own[i] = marked ? found : next;
      next = from_lane(own[i], 0);
    }
    return next;
  }

  static GPURED_INLINE Index first_mark(const void* marks, u64 first, u64 end) {
    Index own[DEPTH], found = 0;
    for (; first < end && !found; first += ROUND) {
      load(marks, first, end, own);
      found = fill(own, 0);
    }
    return found;
  }

  static GPURED_INLINE void run(const Arguments& args) {
    const u64 warp = u64(blockIdx.x) * WARPS + warp_index(), begin = warp * args.span, end = lesser(begin + args.span, args.count);
    if (begin >= args.count || has_failed(args.gate)) return;
    if (!args.offsets) {
      const Index first = first_mark(args.marks, begin, end);
      if (lane_index() == 0) static_cast<Index*>(args.firsts)[warp] = first;
      return;
    }
    Index own[DEPTH], next = first_mark(args.firsts, warp + 1, ceil_div(args.count, args.span));
    for (u64 round = ceil_div<u64>(end - begin, ROUND); round--;) {
      const u64 first = begin + round * ROUND;
      load(args.marks, first, end, own);
      next = fill(own, next);
#pragma unroll
      for (u32 i = 0; i < DEPTH; i++) {
        const u64 index = first + 32 * i + lane_index();
        if (index < end) static_cast<Index*>(args.offsets)[index] = Index(args.items) - own[i];
      }
    }
  }
};

}  // namespace gpured
