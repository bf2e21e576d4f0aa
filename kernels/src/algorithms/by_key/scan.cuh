// The second launch of a pass of a radix partition: it turns counts into first places, as `count.cuh` shows. A block
// takes one digit through all the spans, and the last to finish goes through the digits.
#pragma once

#include "../../layers/block.cuh"
#include "../../layers/grid.cuh"
#include "../../layers/status.cuh"

namespace gpured {

GPURED_SHARED struct ScanDigitsPolicy {
  static constexpr int DEPTH = 1;  // counts that a thread takes; a block has room for all the spans, and all the digits
};

GPURED_SHARED struct ScanDigitsArguments {
  const Status* gate;
  usize spans;
  u64* span_counts;
  u64* starts;  // one for each digit, and then the number of all items
  u32* ticket;
};

template <class Policy> struct ScanDigits {
  using Arguments = ScanDigitsArguments;

  static constexpr u32 DEPTH = Policy::DEPTH;

  // Replaces each of `count` numbers, `stride` apart, with the sum of those before it. The last thread gets the total.
  static GPURED_INLINE u64 scan_in_place(u64* numbers, u32 count, u32 stride) {
    const u32 first = threadIdx.x * DEPTH;
    u64 own[DEPTH], sum = 0;
#pragma unroll
    for (u32 i = 0; i < DEPTH; i++) sum += own[i] = first + i < count ? __ldcg(numbers + (first + i) * stride) : 0;
    u64 before = block_running_total<WARPS>(sum) - sum;
#pragma unroll
    for (u32 i = 0; i < DEPTH; before += own[i++]) {
      if (first + i < count) numbers[(first + i) * stride] = before;
    }
    return before;
  }

  static GPURED_INLINE void run(const Arguments& args) {
    if (has_failed(args.gate)) return;
    const u32 digits = gridDim.x;
    const bool is_last_thread = threadIdx.x == THREADS - 1;
    const u64 of_digit = scan_in_place(args.span_counts + blockIdx.x, args.spans, digits);
    if (is_last_thread) args.starts[blockIdx.x] = of_digit;
    if (!block_arrives_last(args.ticket, digits)) return;
    const u64 of_all = scan_in_place(args.starts, digits, 1);
    if (is_last_thread) args.starts[digits] = of_all;
  }
};

}  // namespace gpured
