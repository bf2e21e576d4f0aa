// A quantile of a long group.
//
// Each pass counts the next digit of the keys that have the digits found so far. Once few such keys are left, a last pass
// gathers and sorts them, with the least key above them. A block makes all the passes over a group that it has alone. For a
// group of several chunks each pass is a launch, whose last block takes the step.
#pragma once

#include "../../layers/block.cuh"
#include "../../layers/extrema.cuh"
#include "chunk.cuh"
#include "group.cuh"

namespace gpured {

GPURED_SHARED constexpr int QUANTILE_DIGIT_BITS = 11;
GPURED_SHARED constexpr int MOST_SELECTED_CHUNKS = 1024;

// The scratch memory of a group of several chunks. A tally has a count for each digit, that of the keys that are all ones,
// and that of the gathered keys; it is zero between launches. Beside it are the progress, and room for those keys.
GPURED_SHARED constexpr int QUANTILE_TALLY_WORDS = 2050;
GPURED_SHARED constexpr int QUANTILE_PROGRESS_BYTES = 64;
GPURED_SHARED constexpr int GATHERED_KEYS = 1536;

template <class Group, int DEPTH> struct QuantileOfChunk {
  using Key = typename Group::Key;

  static constexpr u32 BINS = 1 << QUANTILE_DIGIT_BITS, TOPS = BINS, GATHERED = BINS + 1, TILE = THREADS * DEPTH;
  static constexpr u32 FEW = GATHERED_KEYS - MOST_SELECTED_CHUNKS;
  enum Next : u32 { COUNT, GATHER, NOTHING };

  // The quantile has `rank` among the keys that differ from `prefix` only in the `open_bits` at its end.
  struct Progress {
    Key prefix;
    u64 rank;
    double fraction;
    u32 open_bits, has_top, next;
  };
  static_assert(sizeof(Progress) <= QUANTILE_PROGRESS_BYTES && QUANTILE_TALLY_WORDS == BINS + 2, "the host sizes scratch memory by these");

  struct Shared {
    Progress progress;
    u32 tally[QUANTILE_TALLY_WORDS];
    Key gathered[GATHERED_KEYS], least_of_warp[WARPS];
  };

  const Group& group;
  const SelectedChunk& chunk;
  Shared& shared;
  u64* tally;  // these three are the group's in scratch memory
  Progress* progress;
  Key* gathered;

  template <class Visit> GPURED_INLINE void for_each_key(Visit visit) const {
#pragma unroll 1
    for (u64 rank = chunk.begin + threadIdx.x; rank < chunk.end; rank += TILE) {
      Key keys[DEPTH];
      const u32 present = group.template load<THREADS>(keys, rank, chunk.end);
#pragma unroll
      for (int i = 0; i < DEPTH; i++) {
        if (present >> i & 1) visit(keys[i]);
      }
    }
  }

  static GPURED_INLINE Key open_mask(const Progress& now) { return now.open_bits ? ~Key(0) >> (8 * sizeof(Key) - now.open_bits) : 0; }
  static GPURED_INLINE u32 digit_shift(const Progress& now) { return now.open_bits - lesser<u32>(now.open_bits, QUANTILE_DIGIT_BITS); }

  GPURED_INLINE void count(const Progress& now) const {
    const Key mask = open_mask(now);
    bool has_top = false;
    for_each_key([&](Key key) {
      if (key - now.prefix <= mask) atomicAdd(&shared.tally[u32((key - now.prefix) >> digit_shift(now))], 1u);
      has_top |= key == Group::TOP_KEY;
    });
    if (has_top) atomicAdd(&shared.tally[TOPS], 1u);
  }

  // With no open bits the quantile's own key is known, however many items have it.
  GPURED_INLINE void gather(const Progress& now) const {
    const Key mask = open_mask(now);
    Key least = ~Key(0);
    for_each_key([&](Key key) {
      if (key > (now.prefix | mask)) least = lesser(least, key);
      else if (key >= now.prefix && mask) shared.gathered[lesser(atomicAdd(&shared.tally[GATHERED], 1u), FEW - 1)] = key;
    });
    __syncwarp();
    least = warp_least(least);
    if (lane_index() == 0) shared.least_of_warp[threadIdx.x / 32] = least;
    __syncthreads();
    if (threadIdx.x == 0) {
      for (const Key other : shared.least_of_warp) least = lesser(least, other);
      const u32 size = lesser(shared.tally[GATHERED], FEW);
      shared.gathered[size] = least, shared.tally[GATHERED] = size + 1;
    }
  }

  // Adds what the block has found to what the group's others have. False unless it is the last.
  GPURED_INLINE bool pool() const {
    __shared__ u64 first;
    if (threadIdx.x == 0) first = atomicAdd(tally + GATHERED, u64(shared.tally[GATHERED]));
    for (u32 bin = threadIdx.x; bin <= TOPS; bin += THREADS) {
      if (shared.tally[bin]) atomicAdd(tally + bin, u64(shared.tally[bin]));
    }
    __syncthreads();
    for (u32 i = threadIdx.x; i < shared.tally[GATHERED] && first + i < GATHERED_KEYS; i += THREADS) gathered[first + i] = shared.gathered[i];
    return agreed(block_arrives_last(group.args.tickets + chunk.slot, chunk.parts));
  }

  // One thread takes each count, once.
  GPURED_INLINE u64 take(u32 bin) const { return chunk.parts > 1 ? atomicExch(tally + bin, u64(0)) : shared.tally[bin]; }

  // The thread whose bins hold the quantile leaves the next progress.
  GPURED_INLINE void narrow(Progress now) const {
    constexpr u32 SHARE = BINS / THREADS;
    __shared__ u64 total, tops;
    u64 counts[SHARE], own = 0;
#pragma unroll
    for (u32 i = 0; i < SHARE; i++) own += counts[i] = take(threadIdx.x * SHARE + i);
    u64 before = block_running_total<WARPS>(own) - own;
    if (threadIdx.x == THREADS - 1) total = before + own, tops = take(TOPS), shared.progress.next = NOTHING;
    __syncthreads();
    if (total == 0) return group.common.fail(FAILURE_EMPTY_GROUP, group.number);
    if (now.open_bits == Group::KEY_BITS) {
      const auto [rank, fraction] = group.between(total);
      now.rank = rank, now.fraction = fraction, now.has_top = tops > 0;
    }
#pragma unroll
    for (u32 i = 0; i < SHARE; before += counts[i++]) {
      if (now.rank - before >= counts[i]) continue;
      Progress next = now;
      next.open_bits = digit_shift(now), next.rank -= before, next.prefix += Key(threadIdx.x * SHARE + i) << next.open_bits;
      next.next = next.open_bits && counts[i] > FEW ? COUNT : GATHER;
      if (!next.open_bits && (next.fraction == 0 || next.rank + 1 < counts[i])) {
        group.write_quantile(next.prefix, next.prefix, next.fraction, next.has_top);
        next.next = NOTHING;
      }
      shared.progress = next;
    }
  }

  GPURED_INLINE void conclude(const Progress& now) const {
    if (threadIdx.x == 0) shared.tally[GATHERED] = lesser<u64>(take(GATHERED), GATHERED_KEYS), shared.progress.next = NOTHING;
    __syncthreads();
    const u32 size = agreed(shared.tally[GATHERED]);
    for (u32 i = threadIdx.x; chunk.parts > 1 && i < size; i += THREADS) shared.gathered[i] = fresh(gathered + i);
    __syncthreads();
    sort_in_block(shared.gathered, size, [](Key one, Key other) { return one < other; });
    if (threadIdx.x != 0) return;
    const Key low = now.open_bits ? shared.gathered[now.rank] : now.prefix, high = shared.gathered[now.open_bits ? now.rank + 1 : 0];
    group.write_quantile(low, now.fraction > 0 ? high : low, now.fraction, now.has_top);
  }

  // The whole block calls it, and must pass a barrier between two calls.
  static GPURED_INLINE void run(const Group& group, const SelectedChunk& chunk) {
    __shared__ Shared shared;
    const auto& args = group.args;
    if (chunk.parts == 1 && args.pass > 0) return;
    char* const kept = static_cast<char*>(args.kept) + chunk.slot * (QUANTILE_PROGRESS_BYTES + GATHERED_KEYS * sizeof(Key));
    const QuantileOfChunk self{group, chunk, shared, args.tallies + chunk.slot * QUANTILE_TALLY_WORDS, reinterpret_cast<Progress*>(kept),
                               reinterpret_cast<Key*>(kept + QUANTILE_PROGRESS_BYTES)};
    if (threadIdx.x == 0) shared.progress = args.pass ? *self.progress : Progress{0, 0, 0, Group::KEY_BITS, false, COUNT};
    __syncthreads();
#pragma unroll 1
    for (u32 next; (next = agreed(shared.progress.next)) != NOTHING;) {
      const Progress now = shared.progress;
      for (u32 bin = threadIdx.x; bin < QUANTILE_TALLY_WORDS; bin += THREADS) shared.tally[bin] = 0;
      __syncthreads();
      if (next == COUNT) self.count(now);
      else self.gather(now);
      __syncthreads();
      if (chunk.parts > 1 && !self.pool()) return;
      if (next == COUNT) self.narrow(now);
      else self.conclude(now);
      __syncthreads();
      if (chunk.parts == 1) continue;
      if (threadIdx.x == 0) *self.progress = shared.progress;
      return;
    }
  }
};

}  // namespace gpured
