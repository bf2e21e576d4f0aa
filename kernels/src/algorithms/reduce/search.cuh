// For bounds that lie a step apart, counts the numbers below each in a sorted array. Over offsets, that tells which
// segment reaches into each window of the input. Numbers out of order give useless counts, but no stray access.
#pragma once

#include "../../layers/status.cuh"
#include "../../layers/words.cuh"

namespace gpured {

GPURED_SHARED struct SearchPolicy {
  static constexpr int NUMBER_BYTES = 4;
  static constexpr int ORDER_BYTES = 0;  // if not 0, `order` has the place of each count
  static constexpr int DEPTH = 1;        // searches that a lane makes side by side
};

GPURED_SHARED struct SearchArguments {
  const Status* gate;
  const void* numbers;
  usize length;
  usize from;  // the first bound
  usize step;
  usize searches;
  const void* order;
  u64* counts;
};

template <class Policy> struct Search {
  using Arguments = SearchArguments;
  using Number = typename rs::Integers<Policy::NUMBER_BYTES>::Unsigned;

  static constexpr u32 DEPTH = Policy::DEPTH;

  // The warp searches together: in each round its lanes look at the ends of 32 equal parts of what is left.
  static GPURED_INLINE u64 count_below(const Number* numbers, u64 length, u64 bound) {
    u64 low = 0;
    for (u64 high = length; low < high;) {
      const u64 part = ceil_div<u64>(high - low, 32), last = low + (lane_index() + 1) * part - 1;
      low += part * __popc(__ballot_sync(ALL_LANES, last < high && load_input(numbers + last) < bound));
      high = lesser(high, low + part - 1);
    }
    return low;
  }

  static GPURED_INLINE void run(const Arguments& args) {
    const u64 first = (u64(blockIdx.x) * WARPS + warp_index()) * 32 * DEPTH;
    if (first >= args.searches || has_failed(args.gate)) return;
    const Number* numbers = static_cast<const Number*>(args.numbers);
    // All the warp's answers lie between these two, which for short segments is a few cache lines.
    const u64 low = count_below(numbers, args.length, args.from + first * args.step);
    const u64 high = count_below(numbers, args.length, args.from + (first + 32 * DEPTH - 1) * args.step);
    u64 counts[DEPTH];
#pragma unroll
    for (u64& count : counts) count = low;
#pragma unroll 1
    for (u64 left = high - low; left; left /= 2) {
#pragma unroll
      for (u32 i = 0; i < DEPTH; i++) {
        const u64 bound = args.from + (first + 32 * i + lane_index()) * args.step;
        if (numbers[counts[i] + left / 2] < bound) counts[i] += left - left / 2;
      }
    }
#pragma unroll
    for (u32 i = 0; i < DEPTH; i++) {
      const u64 search = first + 32 * i + lane_index();
      if (search < args.searches) args.counts[index_through<Policy::ORDER_BYTES>(args.order, search)] = counts[i];
    }
  }
};

}  // namespace gpured
