// The best items of a long group.
//
// A block keeps candidates in shared memory. When that is full it raises the bar that an item must pass, by bisection,
// until few more than it wants are left. The last block of a group does the same with what all have kept.
#pragma once

#include "../../layers/extrema.cuh"
#include "chunk.cuh"
#include "group.cuh"

namespace gpured {

template <class Group, int DEPTH, int CAPACITY> struct BestOfChunk {
  using Key = typename Group::Key;
  using Place = typename Group::Place;

  static constexpr u32 TILE = THREADS * DEPTH;

  struct Entry {
    Key key;
    Place place;
    GPURED_INLINE bool precedes(const Entry& other) const { return key > other.key || (key == other.key && place < other.place); }
  };

  struct Shared {
    Entry entries[CAPACITY];
    alignas(16) u32 counts[2][WARPS];
    u32 size;
    u32 overflowed_in[2];  // the last turn of each parity in which an entry found no room
  };

  // No item is there, so every item precedes it.
  static GPURED_INLINE Entry none() { return {0, Place(-1)}; }

  const Group& group;
  Shared& shared;
  u32 wanted;
  Entry bar = none();
  u32 turn = 1;

  // The sum of `own` over the block. Two calls in a row must have another `parity`.
  GPURED_INLINE u32 total(u32 own, u32 parity) const {
    own = warp_total(own);
    if (lane_index() == 0) shared.counts[parity][threadIdx.x / 32] = own;
    __syncthreads();
    u32 sum = 0;
#pragma unroll
    for (const u32 count : shared.counts[parity]) sum += count;
    return agreed(sum);
  }

  // Raises the bar until at most `most` of the `size` candidates pass it, but no fewer than are wanted.
  GPURED_INLINE void raise_bar(u32 size, u32 most) {
    constexpr int HELD = CAPACITY / THREADS;
    u32 left = size, step = 0;
    Key keys[HELD];
#pragma unroll
    for (u32 i = 0, at = threadIdx.x; i < HELD; i++, at += THREADS) keys[i] = at < size ? shared.entries[at].key : 0;
#pragma unroll 1
    for (Key highest = Group::TOP_KEY; left > most && agreed(bar.key < highest);) {
      // Where ties have set the bar, they are likely to do so again.
      const Key middle = bar.key + 1 + (step == 0 && bar.place != none().place ? 0 : (highest - bar.key) / 2);
      u32 own = 0;
#pragma unroll
      for (const Key key : keys) own += key >= middle;
      if (const u32 passing = total(own, step++ % 2); passing >= wanted) bar = {middle, none().place}, left = passing;
      else highest = middle - 1;
    }
#pragma unroll 1
    for (Place lowest = 0; left > most;) {
      const Entry middle{bar.key, Place(lowest + (bar.place - lowest) / 2)};
      u32 own = 0;
#pragma unroll 4
      for (u32 at = threadIdx.x; at < size; at += THREADS) own += shared.entries[at].precedes(middle);
      __syncwarp();
      if (const u32 passing = total(own, step++ % 2); passing >= wanted) bar = middle, left = passing;
      else lowest = middle.place + 1;
    }
  }

  // Leaves at most `most` candidates, which is no fewer than are wanted. It starts after a barrier.
  GPURED_INLINE void prune(u32 most) {
    const u32 size = agreed(lesser<u32>(shared.size, CAPACITY));
    if (size <= most) return;
    raise_bar(size, most);
    if (threadIdx.x == 0) shared.size = 0;
#pragma unroll 1
    for (u32 first = 0; first < size; first += THREADS) {
      const Entry entry = first + threadIdx.x < size ? shared.entries[first + threadIdx.x] : none();
      __syncthreads();
      if (entry.precedes(bar)) shared.entries[atomicAdd(&shared.size, 1u)] = entry;
      __syncwarp();
    }
    __syncthreads();
  }

  // Puts the best candidates first and in order, and gives their number. It starts after a barrier, and ends with one.
  GPURED_INLINE u32 sort() {
    u32 most = 32;
    while (most < wanted) most *= 2;
    prune(most);
    const u32 size = agreed(shared.size);
    __syncthreads();
    sort_in_block(shared.entries, size, [](const Entry& one, const Entry& other) { return one.precedes(other); });
    return lesser(size, wanted);
  }

  // Offers the `keys` whose bits are `present`, each with its `place(i)`, which is at least `least_place`.
  template <class PlaceOf> GPURED_INLINE void offer(const Key (&keys)[DEPTH], u32 present, u64 least_place, PlaceOf place) {
#pragma unroll 1
    for (;;) {
      const Key least_key = bar.key + (least_place >= bar.place && bar.key != ~Key(0));
      u32 passing = 0;
#pragma unroll
      for (int i = 0; i < DEPTH; i++) passing |= u32(keys[i] >= least_key) << i;
      // Few pass, so they go one by one.
#pragma unroll 1
      for (present &= passing; present; present &= present - 1) {
        const u32 i = __ffs(present) - 1;
        const Entry entry{pick(keys, i), place(i)};
        if (!entry.precedes(bar)) continue;
        const u32 slot = atomicAdd(&shared.size, 1u);
        if (slot >= CAPACITY) break;
        shared.entries[slot] = entry;
      }
      if (present) shared.overflowed_in[turn % 2] = turn;
      __syncwarp();
      __syncthreads();
      const bool overflowed = agreed(shared.overflowed_in[turn % 2]) == turn;
      turn++;
      if (!overflowed) return;
      prune(wanted + lesser(wanted, (CAPACITY - wanted) / 8));
    }
  }

  // Offers the items of `chunk` that come after the `ceiling`, if there is one.
  GPURED_INLINE void offer_items(const SelectedChunk& chunk, const Entry* ceiling) {
    scatter(ceil_div<u64>(chunk.end - chunk.begin, TILE), [&](u32 tile, u32 next) {
      const u64 rank = chunk.begin + u64(tile) * TILE + threadIdx.x, ahead = chunk.begin + u64(next) * TILE;
      if (threadIdx.x == 0 && ahead < chunk.end) group.prefetch(ahead, lesser<u64>(chunk.end - ahead, TILE));
      const auto place = [&](int i) { return group.place_of(rank + i * THREADS); };
      Key keys[DEPTH];
      u32 present = group.template load<THREADS>(keys, rank, chunk.end);
      if (ceiling) {
#pragma unroll
        for (int i = 0; i < DEPTH; i++) {
          if ((present >> i & 1) && !ceiling->precedes({keys[i], place(i)})) present ^= 1u << i;
        }
      }
      offer(keys, present, rank, place);
    });
  }

  // Each chunk of a group has two slots, since the last chunk of the group before may have the same place as its first.
  GPURED_INLINE Entry* kept_by(const SelectedChunk& chunk, u32 number) const {
    return static_cast<Entry*>(group.args.kept) + (2 * (chunk.slot + number) + (number == 0)) * wanted;
  }

  GPURED_INLINE void offer_kept(const SelectedChunk& chunk) {
    const u32 count = chunk.parts * wanted;
    scatter(ceil_div(count, TILE), [&](u32 tile, u32) {
      Key keys[DEPTH];
      Place places[DEPTH];
      u32 present = 0;
#pragma unroll
      for (int i = 0; i < DEPTH; i++) {
        const u32 at = tile * TILE + i * THREADS + threadIdx.x;
        const Entry entry = at < count ? fresh(kept_by(chunk, at / wanted) + at % wanted) : none();
        keys[i] = entry.key, places[i] = entry.place, present |= u32(entry.place != none().place) << i;
      }
      offer(keys, present, 0, [&](u32 i) { return pick(places, i); });
    });
  }

  // The whole block calls it, and must pass a barrier between two calls.
  static GPURED_INLINE void run(const Group& group, const SelectedChunk& chunk) {
    __shared__ Shared shared;
    const auto& args = group.args;
    BestOfChunk best{group, shared, u32(args.wanted)};
    // A launch after the first goes on from the last entry that the one before has written.
    const u64 last_place = args.done ? group.ranked_place(args.done - 1) : 0;
    const bool has_items = agreed(last_place != Group::NO_PLACE);
    typename Group::Item item{};
    const Entry ceiling{args.done && has_items ? group.key_at(last_place, item) : 0, Place(last_place)};

    if (threadIdx.x == 0) shared.size = shared.overflowed_in[0] = shared.overflowed_in[1] = 0;
    __syncthreads();
    if (has_items) best.offer_items(chunk, args.done ? &ceiling : nullptr);
    if (chunk.parts > 1) {
      best.prune(best.wanted);
      const u32 count = shared.size;
      __syncthreads();
      for (u32 rank = threadIdx.x; rank < best.wanted; rank += THREADS) best.kept_by(chunk, chunk.number)[rank] = rank < count ? shared.entries[rank] : none();
      if (threadIdx.x == 0) shared.size = 0;
      if (!agreed(block_arrives_last(args.tickets + chunk.slot, chunk.parts))) return;
      best.offer_kept(chunk);
    }
    const u32 count = best.sort();
    for (u64 rank = threadIdx.x; rank < args.written; rank += THREADS) {
      group.write_ranked(args.done + rank, rank < count ? shared.entries[rank].place : Group::NO_PLACE);
    }
    if (threadIdx.x == 0 && has_items) group.write_count(lesser(args.done + count, args.results));
  }
};

}  // namespace gpured
