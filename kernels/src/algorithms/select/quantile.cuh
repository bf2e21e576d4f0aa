// A quantile of a long group.
//
// A sample suggests a range of keys. Each pass counts the next digit of the keys in the range, and narrows it. Once few such
// keys are left, a last pass gathers and sorts them, with the least key above them. If the first range misses the quantile,
// the next has all keys.
//
// A block makes all the passes over a group that it has alone. For a group of several chunks each pass is a launch, whose last
// block takes the step. They gather into scratch memory, and the last block goes on alone with those keys.
#pragma once

#include "../../layers/block.cuh"
#include "../../layers/extrema.cuh"
#include "chunk.cuh"
#include "group.cuh"

namespace gpured {

GPURED_SHARED constexpr int QUANTILE_DIGIT_BITS = 11;

// The scratch memory of a chunk. The first of a group has its tally, which is zero between launches: a count for each digit,
// and some more. Beside it are the progress, and room for gathered keys, which goes on in that of the other chunks.
GPURED_SHARED constexpr int QUANTILE_TALLY_WORDS = 2084;
GPURED_SHARED constexpr int QUANTILE_PROGRESS_BYTES = 64;
GPURED_SHARED constexpr int GATHERED_KEYS = 1024;

template <class Group, int DEPTH> struct QuantileOfChunk {
  using Key = typename Group::Key;

  static constexpr u32 BINS = 1 << QUANTILE_DIGIT_BITS, TILE = THREADS * DEPTH;
  // After those of the digits come a count for each lane that nothing reads, and those of the keys that are all ones, of
  // the keys below the range, of all keys, and of the gathered ones.
  static constexpr u32 OUTSIDE = BINS, TOPS = BINS + 32, BELOW = TOPS + 1, ALL = TOPS + 2, GATHERED = TOPS + 3;
  // The most keys that a block sorts, and that it takes over from the others sooner than all make another pass.
  static constexpr u32 FEW = THREADS - 1, MOST_TAKEN_OVER = 1 << 17;
  enum Next : u32 { COUNT, GATHER, NOTHING };

  // Once it `is_found`, the quantile has `rank` among the keys from `prefix` on, of which the range has `open_bits`.
  struct Progress {
    Key prefix;
    u64 rank;
    double fraction;
    u32 open_bits, is_found, has_top, next;
  };
  static_assert(sizeof(Progress) <= QUANTILE_PROGRESS_BYTES && QUANTILE_TALLY_WORDS == GATHERED + 1, "the host sizes scratch memory by these");

  struct Shared {
    Progress progress;
    u32 tally[QUANTILE_TALLY_WORDS];
    Key gathered[FEW + 1], least_of_warp[WARPS];
  };

  const Group& group;
  const SelectedChunk& chunk;
  Shared& shared;
  u64* tally;  // these three are the group's in scratch memory
  Progress* progress;
  Key* gathered;
  bool is_pooled;      // whether other blocks have a part in the next pass
  u32 taken_over = 0;  // the keys that all have gathered, which then stand for the group

  // Calls `visit(keys, present)` as `Group::load` gives them. It should not branch for each key, as lanes would part at random.
  template <class Visit> GPURED_INLINE void for_each_tile(Visit visit) const {
#pragma unroll 1
    for (u64 rank = (taken_over ? 0 : chunk.begin) + threadIdx.x; rank < (taken_over ? taken_over : chunk.end); rank += TILE) {
      Key keys[DEPTH];
      u32 present = 0;
      if (taken_over) {
#pragma unroll
        for (u32 i = 0, at = rank; i < DEPTH; i++, at += THREADS) keys[i] = at < taken_over ? fresh(gathered + at) : 0, present |= u32(at < taken_over) << i;
      } else {
        if (threadIdx.x == 0 && rank + TILE < chunk.end) group.prefetch(rank + TILE, lesser<u64>(chunk.end - rank - TILE, TILE));
        present = group.template load<THREADS>(keys, rank, chunk.end);
      }
      visit(keys, present);
    }
    __syncwarp();
  }

  static GPURED_INLINE Key open_mask(u32 open_bits) { return open_bits ? ~Key(0) >> (8 * sizeof(Key) - open_bits) : 0; }
  static GPURED_INLINE u32 digit_shift(const Progress& now) { return now.open_bits - lesser<u32>(now.open_bits, QUANTILE_DIGIT_BITS); }
  static GPURED_INLINE Progress among(Key low, Key high) {
    u32 open_bits = 0;
    while (open_mask(open_bits) < high - low) open_bits++;
    return {lesser<Key>(low, Group::TOP_KEY - open_mask(open_bits)), 0, 0, open_bits, false, false, COUNT};
  }

  // Leaves the first progress, which is the same in every block of the group.
  GPURED_INLINE void sample() const {
    const u32 size = is_pooled ? THREADS : 32, own = threadIdx.x;
    const u64 stratum = group.length / size;
    Key key[1] = {};
    const bool has_key = own < size && group.template load<1>(key, own * stratum + __umul64hi(stratum, own * 0x9E3779B97F4A7C15ull), group.length);
    shared.gathered[own] = has_key ? key[0] : Group::TOP_KEY;
    if (own == 0) shared.least_of_warp[0] = 0, shared.least_of_warp[1] = Group::TOP_KEY;
    __syncwarp();
    const u32 count = from_lane(block_running_total<WARPS>(u32(has_key)), 31);
    if (own == THREADS - 1) shared.tally[0] = count;
    __syncthreads();
    if (own < size && shared.tally[0] > 0) {
      int rank = 0;
      for (u32 other = 0; other < size; other++) rank += shared.gathered[other] < shared.gathered[own] || (shared.gathered[other] == shared.gathered[own] && other < own);
      // Three and a half standard deviations of a median's rank.
      const int expected = group.between(shared.tally[0]).rank, margin = is_pooled ? 28 : 10;
      if (rank == expected - margin || rank == expected + margin) shared.least_of_warp[rank > expected] = shared.gathered[own];
    }
    __syncthreads();
    if (own == 0) shared.progress = among(shared.least_of_warp[0], shared.least_of_warp[1]);
  }

  GPURED_INLINE void count(const Progress& now) const {
    u32 below = 0, all = 0;
    Key greatest = 0;
    for_each_tile([&](const Key (&keys)[DEPTH], u32 present) {
#pragma unroll
      for (const Key key : keys) {
        atomicAdd(&shared.tally[u32(lesser<Key>((key - now.prefix) >> digit_shift(now), OUTSIDE + lane_index()))], 1u);
        below += key < now.prefix, greatest = key > greatest ? key : greatest;
      }
      // The zeros that stand for absent keys are taken out again.
      const u32 absent = DEPTH - __popc(present);
      all += DEPTH - absent, below -= now.prefix ? absent : 0;
      if (absent && !now.prefix) atomicAdd(&shared.tally[0], -absent);
    });
    below = warp_total(below), all = warp_total(all);
    if (lane_index() == 0) atomicAdd(&shared.tally[BELOW], below), atomicAdd(&shared.tally[ALL], all);
    if (greatest == Group::TOP_KEY) atomicAdd(&shared.tally[TOPS], 1u);
  }

  // The keys in the range that the next pass can gather. The last chunk's scratch memory may be the next group's too.
  GPURED_INLINE u32 room() const { return is_pooled ? lesser((chunk.parts - 1) * GATHERED_KEYS - chunk.parts, MOST_TAKEN_OVER) : FEW; }

  // With no open bits the quantile's own key is known, however many items have it.
  GPURED_INLINE void gather(const Progress& now) const {
    const Key mask = open_mask(now.open_bits);
    const auto hand_over = [&](u64 place, Key key) { gathered[lesser<u64>(place, room() + chunk.parts - 1)] = key; };
    // Atomics on one word of global memory take turns, so a block asks for room once, unless it has many keys.
    const auto keep = [&](Key key) {
      if (const u32 slot = atomicAdd(&shared.tally[GATHERED], 1u); slot <= FEW) shared.gathered[slot] = key;
      else if (is_pooled) hand_over(atomicAdd(tally + GATHERED, u64(1)), key);
    };
    // Measured from the first key above the range, the others wrap round to the greatest distances.
    const Key above = now.prefix + mask + 1;
    Key nearest = ~Key(0);
    for_each_tile([&](const Key (&keys)[DEPTH], u32 present) {
      u32 inside = 0;
#pragma unroll
      for (int i = 0; i < DEPTH; i++) inside |= u32(keys[i] - now.prefix <= mask) << i, nearest = lesser<Key>(nearest, keys[i] - above);
#pragma unroll 1
      for (inside &= mask ? present : 0; inside; inside &= inside - 1) keep(pick(keys, __ffs(inside) - 1));
    });
    Key least = above + warp_least(nearest);
    if (least <= now.prefix + mask) least = ~Key(0);
    if (lane_index() == 0) shared.least_of_warp[threadIdx.x / 32] = least;
    __syncthreads();
    __shared__ u64 first;
    if (threadIdx.x == 0) {
      for (const Key other : shared.least_of_warp) least = lesser(least, other);
      keep(least);
      if (is_pooled) first = atomicAdd(tally + GATHERED, u64(lesser(shared.tally[GATHERED], FEW + 1)));
    }
    __syncwarp();
    __syncthreads();
    if (is_pooled && threadIdx.x < shared.tally[GATHERED]) hand_over(first + threadIdx.x, shared.gathered[threadIdx.x]);
    __syncwarp();
  }

  // Adds what the block has counted to what the group's others have. False unless it is the last.
  GPURED_INLINE bool pool() const {
    for (u32 bin = threadIdx.x; bin < GATHERED; bin += THREADS) {
      if (shared.tally[bin] && bin - OUTSIDE >= 32) atomicAdd(tally + bin, u64(shared.tally[bin]));
    }
    return agreed(block_arrives_last(group.args.tickets + chunk.slot, chunk.parts));
  }

  // One thread takes each count, once.
  GPURED_INLINE u64 take(u32 bin) const { return is_pooled ? atomicExch(tally + bin, u64(0)) : shared.tally[bin]; }

  // The thread whose bins hold the quantile leaves the next progress.
  GPURED_INLINE void narrow(Progress now) const {
    constexpr u32 SHARE = BINS / THREADS;
    __shared__ u64 total, below, tops;
    u64 counts[SHARE], own = 0;
#pragma unroll
    for (u32 i = 0; i < SHARE; i++) own += counts[i] = take(threadIdx.x * SHARE + i);
    u64 before = block_running_total<WARPS>(own) - own;
    if (threadIdx.x == THREADS - 1) {
      total = take(ALL), below = take(BELOW), tops = take(TOPS);
      shared.progress = {0, 0, 0, Group::KEY_BITS, false, false, total && !now.is_found ? COUNT : NOTHING};
    }
    __syncthreads();
    if (total == 0) return group.common.fail(FAILURE_NO_QUANTILE, group.number);
    if (!now.is_found) {
      const auto [rank, fraction] = group.between(total);
      now.rank = rank - below, now.fraction = fraction, now.is_found = true, now.has_top = tops > 0;
    }
#pragma unroll
    for (u32 i = 0; i < SHARE; before += counts[i++]) {
      if (now.rank - before >= counts[i]) continue;
      Progress next = now;
      next.open_bits = digit_shift(now), next.rank -= before, next.prefix += Key(threadIdx.x * SHARE + i) << next.open_bits;
      next.next = next.open_bits && counts[i] > room() ? COUNT : GATHER;
      if (!next.open_bits && (next.fraction == 0 || next.rank + 1 < counts[i])) {
        group.write_quantile(next.prefix, next.prefix, next.fraction, next.has_top);
        next.next = NOTHING;
      }
      shared.progress = next;
    }
  }

  // Goes on alone with the keys that all the blocks have gathered.
  GPURED_INLINE void take_over(const Progress& now) {
    if (threadIdx.x == 0) {
      shared.tally[GATHERED] = lesser<u64>(take(GATHERED), room() + chunk.parts);
      shared.progress.next = now.open_bits && shared.tally[GATHERED] > FEW ? COUNT : GATHER, progress->next = NOTHING;
    }
    __syncthreads();
    taken_over = agreed(shared.tally[GATHERED]), is_pooled = false;
  }

  GPURED_INLINE void conclude(const Progress& now) const {
    sort_in_block(shared.gathered, agreed(lesser(shared.tally[GATHERED], FEW + 1)), [](Key one, Key other) { return one < other; });
    if (threadIdx.x != 0) return;
    const Key low = now.open_bits ? shared.gathered[now.rank] : now.prefix, high = shared.gathered[now.open_bits ? now.rank + 1 : 0];
    group.write_quantile(low, now.fraction > 0 ? high : low, now.fraction, now.has_top);
    shared.progress.next = NOTHING;
  }

  // The whole block calls it, and must pass a barrier between two calls.
  static GPURED_INLINE void run(const Group& group, const SelectedChunk& chunk) {
    __shared__ Shared shared;
    const auto& args = group.args;
    if (chunk.parts == 1 && args.pass > 0) return;
    char* const kept = static_cast<char*>(args.kept) + chunk.slot * (QUANTILE_PROGRESS_BYTES + GATHERED_KEYS * sizeof(Key));
    QuantileOfChunk self{group, chunk, shared, args.tallies + chunk.slot * QUANTILE_TALLY_WORDS, reinterpret_cast<Progress*>(kept),
                         reinterpret_cast<Key*>(kept + QUANTILE_PROGRESS_BYTES), chunk.parts > 1};
    if (args.pass == 0) self.sample();
    else if (threadIdx.x == 0) shared.progress = *self.progress;
    __syncthreads();
#pragma unroll 1
    for (u32 next; (next = agreed(shared.progress.next)) != NOTHING;) {
      const Progress now = shared.progress;
      for (u32 bin = threadIdx.x; bin < QUANTILE_TALLY_WORDS; bin += THREADS) shared.tally[bin] = 0;
      __syncthreads();
      if (next == COUNT) self.count(now);
      else self.gather(now);
      __syncthreads();
      if (self.is_pooled && !self.pool()) return;
      if (next == COUNT) self.narrow(now);
      else if (self.is_pooled) self.take_over(now);
      else self.conclude(now);
      __syncthreads();
      if (!self.is_pooled) continue;
      if (threadIdx.x == 0) *self.progress = shared.progress;
      return;
    }
  }
};

}  // namespace gpured
