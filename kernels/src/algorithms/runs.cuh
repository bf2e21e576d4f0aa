// Finds where runs of equal keys start. A first launch marks the starts, and counts those of each block. The host adds up
// the counts, and a second launch writes each start and its key.
#pragma once

#include "../layers/block.cuh"

namespace gpured {

GPURED_SHARED struct FindRunsPolicy {
  static constexpr int KEY_BYTES = 4;     // of a word
  static constexpr int OFFSET_BYTES = 4;  // of a start
  static constexpr int DEPTH = 1;         // keys that a lane holds at once
  static constexpr bool PICKS = false;    // whether it finds the keys of flagged buckets instead, for `by_key/mend.cuh`
};

GPURED_SHARED struct FindRunsArguments {
  const void* keys;
  usize count;
  usize words;            // of a key; the first word of every key comes first, then the second, and so on
  usize runs;             // for the second launch
  usize span;             // keys a warp; a multiple of 32 * DEPTH
  u32* marks;             // a bit for each key, set where it starts a run
  u64* counts;            // for the first launch: one a block
  const u64* first_runs;  // for the second: the number of each block's first run
  void* starts;           // for the second, and null in the first: one a run, and then `count`
  void* run_keys;         // for the second
  const u32* flags;       // for PICKS: a bit for each bucket, which is a key's bits from `bucket_shift` up
  usize bucket_shift;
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
  using Offset = typename rs::Integers<Policy::OFFSET_BYTES>::Unsigned;

  static constexpr u32 DEPTH = Policy::DEPTH;

  // Marks the keys from `begin` up to `end`, and gives the number of marks that this lane has written.
  static GPURED_INLINE u64 mark(const Arguments& args, u64 begin, u64 end) {
    const Key* all_keys = static_cast<const Key*>(args.keys);
    u64 marked = 0;
    for (u64 base = begin; base < end; base += 32 * DEPTH) {
      const Key* mine = all_keys + base + lane_index();
      const int left = int(lesser<u64>(end - base, 32 * DEPTH)) - int(lane_index());
      const bool is_first = base + lane_index() == 0;
      Key keys[DEPTH] = {}, before[DEPTH] = {};
#pragma unroll
      for (int i = 0; i < int(DEPTH); i++) {
        if (32 * i < left) keys[i] = mine[32 * i], before[i] = mine[i == 0 && is_first ? 0 : 32 * i - 1];
      }
      u32 starts = is_first && !Policy::PICKS, kept = 0;
#pragma unroll
      for (int i = 0; i < int(DEPTH); i++) {
        if constexpr (Policy::PICKS) {
          const u64 bucket = keys[i] >> args.bucket_shift;
          starts |= (args.flags[bucket / 32] >> bucket % 32 & u32(32 * i < left)) << i;
        } else {
          starts |= u32(keys[i] != before[i]) << i;
        }
      }
#pragma unroll 1
      for (u32 word = 1; word < args.words; word++) {
        mine += args.count;
        for (int i = 0; 32 * i < left; i++) starts |= u32(!(starts >> i & 1) && mine[32 * i] != mine[32 * i - 1]) << i;
      }
#pragma unroll
      for (u32 i = 0; i < DEPTH; i++) {
        const u32 starters = __ballot_sync(ALL_LANES, starts >> i & 1);
        if (lane_index() == i) kept = starters;
      }
      if (lane_index() < DEPTH) args.marks[base / 32 + lane_index()] = kept;
      marked += __popc(kept);
    }
    return marked;
  }

  // Writes the runs that start there, from number `next_run` on.
  static GPURED_INLINE void write(const Arguments& args, u64 begin, u64 end, u64 next_run) {
    const Key* all_keys = static_cast<const Key*>(args.keys);
    for (u64 base = begin; base < end; base += 32 * 32) {
      const u32 marks = base + 32 * lane_index() < end ? args.marks[base / 32 + lane_index()] : 0;
      const u32 through = running_total<u32>(__popc(marks)), count = from_lane(through, 31);
      Key* const run_keys = static_cast<Key*>(args.run_keys) + next_run;
      Offset* const starts = static_cast<Offset*>(args.starts) + next_run;
      // The places of the starts are listed first, so that all lanes have a run however few there are.
      __shared__ u16 lists[WARPS][32 * 32];
      u16* const places = lists[threadIdx.x / 32];
      __syncwarp();
      if (count <= 4 * 32) {
        for (u32 rest = marks, run = through - __popc(marks); rest; rest &= rest - 1) places[run++] = 32 * lane_index() + __ffs(rest) - 1;
      } else {
#pragma unroll 8
        for (u32 i = 0; i < 32; i++) {
          const u32 from_here = from_lane(marks, i) >> lane_index(), run = from_lane(through, i) - __popc(from_here);
          if (from_here & 1) places[run] = 32 * i + lane_index();
        }
      }
      __syncwarp();
      for (u32 first = lane_index(); first < count; first += 32 * DEPTH) {
        Key keys[DEPTH] = {};
#pragma unroll
        for (u32 i = 0; i < DEPTH; i++) {
          if (first + 32 * i < count) keys[i] = all_keys[base + places[first + 32 * i]];
        }
#pragma unroll
        for (u32 i = 0; i < DEPTH; i++) {
          if (const u32 run = first + 32 * i; run < count) starts[run] = base + places[run], run_keys[run] = keys[i];
        }
      }
#pragma unroll 1
      for (u32 word = 1; word < args.words; word++) {
        for (u32 run = lane_index(); run < count; run += 32) run_keys[word * args.runs + run] = all_keys[word * args.count + base + places[run]];
      }
      next_run += count;
    }
  }

  static GPURED_INLINE void run(const Arguments& args) {
    const u64 begin = (u64(blockIdx.x) * WARPS + warp_index()) * args.span, end = lesser(begin + args.span, args.count);
    if (!args.starts) {
      const u64 marked = block_running_total<WARPS>(mark(args, begin, end));
      if (threadIdx.x == THREADS - 1) args.counts[blockIdx.x] = marked;
      return;
    }
    u64 marked = 0;
    for (u64 word = begin / 32 + lane_index(); 32 * word < end; word += 32) marked += __popc(args.marks[word]);
    write(args, begin, end, args.first_runs[blockIdx.x] + from_lane(block_running_total<WARPS>(marked) - marked, 0));
    if (blockIdx.x == 0 && threadIdx.x == 0) static_cast<Offset*>(args.starts)[args.runs] = args.count;
  }
};

}  // namespace gpured
