// Finds where runs of equal keys start. A first launch counts the starts in each warp's span of the keys. The host adds
// up the counts, and a second launch writes each start and its key.
#pragma once

#include "../layers/platform.cuh"

namespace gpured {

GPURED_SHARED struct FindRunsPolicy {
  static constexpr int KEY_BYTES = 4;  // of a word
  static constexpr int DEPTH = 1;  // keys that a lane holds at once
};

GPURED_SHARED struct FindRunsArguments {
  const void* keys;
  usize count;
  usize words;             // of a key; the first word of every key comes first, then the second, and so on
  usize runs;              // for the second launch
  usize span;              // keys a warp
  u64* counts;             // for the first launch: one a warp
  const u64* first_runs;   // for the second: the number of each warp's first run
  u64* starts;             // for the second, and null in the first: one a run, and then `count`
  void* run_keys;          // for the second
};

// Keys are only compared and copied, so those of 128 bits need no such integer.
template <int BYTES> struct KeyOfSize { using Type = typename rs::Integers<BYTES>::Unsigned; };
template <> struct KeyOfSize<16> {
  struct alignas(16) Type {
    u64 low, high;
    GPURED_INLINE bool operator!=(const Type& other) const { return low != other.low || high != other.high; }
  };
};

template <class Policy> struct FindRuns {
  using Arguments = FindRunsArguments;
  using Key = typename KeyOfSize<Policy::KEY_BYTES>::Type;

  static constexpr u32 DEPTH = Policy::DEPTH;

  static GPURED_INLINE void run(const Arguments& args) {
    const Key* all_keys = static_cast<const Key*>(args.keys);
    const u64 warp = u64(blockIdx.x) * WARPS + warp_index(), begin = warp * args.span;
    if (begin >= args.count) return;
    const u64 end = lesser(begin + args.span, args.count);
    u64 next_run = args.starts ? args.first_runs[warp] : 0;
    for (u64 base = begin + lane_index(); base - lane_index() < end; base += 32 * DEPTH) {
      Key keys[DEPTH], before[DEPTH];
#pragma unroll
      for (u32 i = 0; i < DEPTH; i++) {
        const u64 index = lesser(base + i * 32, end - 1);
        keys[i] = all_keys[index], before[i] = all_keys[index ? index - 1 : 0];
      }
#pragma unroll
      for (u32 i = 0; i < DEPTH; i++) {
        const u64 index = base + i * 32;
        bool starts_run = index < end && (index == 0 || keys[i] != before[i]);
        for (u32 word = 1; word < args.words && index < end && !starts_run; word++) {
          starts_run = all_keys[word * args.count + index] != all_keys[word * args.count + index - 1];
        }
        const u32 starters = __ballot_sync(ALL_LANES, starts_run);
        const u64 mine = next_run + __popc(starters & ((1u << lane_index()) - 1));
        if (starts_run && args.starts) {
          Key* run_key = static_cast<Key*>(args.run_keys) + mine;
          args.starts[mine] = index, *run_key = keys[i];
          for (u32 word = 1; word < args.words; word++) run_key[word * args.runs] = all_keys[word * args.count + index];
        }
        next_run += __popc(starters);
      }
    }
    if (lane_index() != 0) return;
    if (!args.starts) args.counts[warp] = next_run;
    else if (end == args.count) args.starts[next_run] = args.count;
  }
};

}  // namespace gpured
