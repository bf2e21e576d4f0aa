// Scans short groups, many to a block, and gives items in no group the answer for an empty one.
//
// A block takes the groups that start in its window of the items. In round b, each item whose position has bit b joins
// the subtree that ends before its aligned run of 2^b items, which it finds in shared memory.
#pragma once

#include "items.cuh"

namespace gpured {

GPURED_SHARED struct ScanShortPolicy {
  static constexpr int DEPTH = 1;         // items of a thread
  static constexpr int OFFSET_BYTES = 0;  // 0 if the groups have one length
  static constexpr int LONGEST = 0;       // with offsets, the longest segment that it takes
  static constexpr int ORDER_BYTES = 0;   // 0 if the items are in their own order
  static constexpr bool IS_ADJACENT = false;
  static constexpr bool IS_EXCLUSIVE = false;
  static constexpr bool FROM_END = false;
};

GPURED_SHARED struct ScanShortArguments {
  usize length;   // of the inner dimensions
  usize window;   // whole groups, or few enough items that a segment which starts among them fits the block
  usize windows;  // for each outer place
  usize period;   // the length of a group, but for the last
  usize reciprocal;  // 2^31 / period, rounded up
  usize segments;
  const void* offsets;
  const u64* reaching;  // for each window and for the end of the last, the offsets that lie before it
  const void* order;
};

template <class Pipeline, class Policy> struct ScanShort {
  using Arguments = ScanShortArguments;
  using Env = typename Pipeline::Env;
  using Items = ScanItems<Pipeline, Policy::IS_ADJACENT>;
  using Prefix = typename Items::Prefix;

  static constexpr u32 DEPTH = Policy::DEPTH, TILE = THREADS * DEPTH;
  static constexpr bool SCANS = Policy::OFFSET_BYTES == 0 || Policy::LONGEST > 0;

  // Where an item stands in its group. One that the block leaves to others has no length.
  struct Standing {
    static constexpr u32 IN_NO_GROUP = 0xffff;
    u32 bits;

    static GPURED_INLINE Standing at(u32 place, u32 length) { return {length << 16 | (Policy::FROM_END ? length - 1 - place : place)}; }
    GPURED_INLINE u32 length() const { return bits >> 16; }
    GPURED_INLINE u32 rank() const { return bits & 0xffff; }  // in the order of the scan
    GPURED_INLINE u32 place() const { return Policy::FROM_END ? length() - 1 - rank() : rank(); }
    GPURED_INLINE bool is_ungrouped() const { return Policy::OFFSET_BYTES != 0 && length() == IN_NO_GROUP; }
    GPURED_INLINE bool is_scanned() const { return SCANS && bits != 0 && !is_ungrouped(); }
  };

  static GPURED_INLINE u32 own(int row) { return row * THREADS + threadIdx.x; }

  static GPURED_INLINE u32 stand_in_periods(const Arguments& args, u32 count, Standing (&standings)[DEPTH]) {
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      const u32 period = args.period, head = __umulhi(2 * own(i), args.reciprocal) * period;
      if (own(i) < count) standings[i] = Standing::at(own(i) - head, lesser(period, count - head));
    }
    return args.period;
  }

  // Both give a bound on the groups' lengths, which is 0 if there is nothing to do.
  template <class Prefetch>
  static GPURED_INLINE u32 stand_in_segments(const Arguments& args, u64 window, u32 count, Standing (&standings)[DEPTH], Prefetch prefetch) {
    __shared__ u16 length_at[TILE], head_before[TILE / 32];
    __shared__ u32 heads[TILE / 32], longest;
    const auto offset = [&](u64 index) { return index_through<Policy::OFFSET_BYTES>(args.offsets, index); };
    const u64 base = window * args.window, end = lesser(args.reaching[window + 1], args.segments), first = lesser(args.reaching[window], end);
    const auto in_window = [&](u64 index) { return u32(index > base ? lesser<u64>(index - base, count) : 0); };
    const u32 covered_from = in_window(offset(0)), covered_to = in_window(offset(args.segments));
    if (first == end && covered_to - covered_from == count) return 0;

    prefetch();
    if (threadIdx.x < TILE / 32) heads[threadIdx.x] = 0;
    if (threadIdx.x == 0) longest = 1, length_at[0] = 0;
    __syncthreads();
    u32 own_longest = 0;
    const auto mark = [&](u64 segment) {
      const u64 begin = offset(segment), length = offset(segment + 1) - begin;
      if (length == 0 || length > Policy::LONGEST) return;
      length_at[begin - base] = length, own_longest |= length - 1;
      atomicOr(&heads[(begin - base) / 32], 1u << (begin - base) % 32);
    };
    if (end - first <= 8 * TILE) {
#pragma unroll 4
      for (u64 segment = first + threadIdx.x; segment < end; segment += THREADS) mark(segment);
    } else {
      // Most segments are empty, so each item looks for the last that starts with it.
#pragma unroll 1
      for (u32 item = threadIdx.x; item < count; item += THREADS) {
        u64 segment = first;
        for (u64 left = end - first; left > 1; left -= left / 2) segment += offset(segment + left / 2) <= base + item ? left / 2 : 0;
        if (offset(segment) == base + item) mark(segment);
      }
    }
    if (own_longest) atomicMax(&longest, own_longest + 1);
    __syncthreads();
    if (u32 word = threadIdx.x; word < TILE / 32) {
      const u32 lowest = word - lesser<u32>(word, Policy::LONGEST / 32 + 1);
      while (word > lowest && !heads[word - 1]) word--;
      head_before[threadIdx.x] = word > lowest ? 32 * word - 1 - __clz(heads[word - 1]) : 0;
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      const u32 item = own(i), near = heads[item / 32] << (31 - lane_index());
      const u32 head = near ? item - __clz(near) : head_before[item / 32], length = length_at[head];
      if (item - head < length) standings[i] = Standing::at(item - head, length);
      if (item < covered_from || (item >= covered_to && item < count)) standings[i] = {Standing::IN_NO_GROUP << 16};
    }
    return longest;
  }

  static GPURED_INLINE void scan(const Env& env, Prefix (&prefixes)[DEPTH], const Standing (&standings)[DEPTH], u32 longest) {
    __shared__ Prefix subtrees[TILE];
#pragma unroll
    for (int i = 0; i < DEPTH; i++) subtrees[own(i)] = prefixes[i];
#pragma unroll 1
    for (u32 size = 1; size < longest; size *= 2) {
      __syncthreads();
      // All the loads come before the first store, which the compiler would otherwise keep between them.
#pragma unroll
      for (int i = 0; i < DEPTH; i++) {
        const u32 distance = (standings[i].bits & (size - 1)) + 1;
        if (standings[i].bits & size) join_on_left(env, subtrees[Policy::FROM_END ? own(i) + distance : own(i) - distance], prefixes[i]);
      }
#pragma unroll
      for (int i = 0; i < DEPTH; i++) {
        if ((~standings[i].bits & (2 * size - 1)) == 0) subtrees[own(i)] = prefixes[i];
      }
    }
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    const u32 place = Policy::OFFSET_BYTES ? blockIdx.x / u32(args.windows) : 0, window = blockIdx.x - place * u32(args.windows);
    const u64 base = window * args.window;
    const u32 count = lesser(args.window, args.length - base);
    Standing standings[DEPTH] = {};
    const auto start = common.space.template group<false>(place);
    // The items come meanwhile, since which of them to load takes several steps to find out.
    const auto prefetch = [&] {
      if constexpr (Space<Pipeline>::Neighbours::IS_STRAIGHT && Policy::ORDER_BYTES == 0) {
        if (threadIdx.x == 0) start.place.stepped(common.space.inner[0].strides, base).prefetch(count);
      }
    };
    u32 longest;
    if constexpr (Policy::OFFSET_BYTES != 0) longest = stand_in_segments(args, window, count, standings, prefetch);
    else longest = stand_in_periods(args, count, standings);
    if (!longest) return;

    const u64 first = base + threadIdx.x;
    const Items items = Items::around(common, env, start, Policy::ORDER_BYTES ? 0 : first);
    // That of the item so far after this thread's first.
    const auto distance = [&](int after) -> i64 { return index_through<Policy::ORDER_BYTES>(args.order, (Policy::ORDER_BYTES ? first : 0) + after); };
    Prefix prefixes[DEPTH] = {};
    if constexpr (SCANS) {
      typename Items::Pack packs[DEPTH] = {};
      i64 indices[DEPTH] = {};
#pragma unroll
      for (int i = 0; i < DEPTH; i++) {
        if (!Policy::ORDER_BYTES || standings[i].is_scanned()) indices[i] = distance(i * THREADS);
      }
#pragma unroll
      for (int i = 0; i < DEPTH; i++) {
        if (standings[i].is_scanned()) items.template load<true>(packs[i], indices[i]);
      }
#pragma unroll
      for (int i = 0; i < DEPTH; i++) {
        if (standings[i].is_scanned()) prefixes[i] = items.lift(packs[i], Policy::ORDER_BYTES ? indices[i] : standings[i].place());
      }
      scan(env, prefixes, standings, longest);
    }

    // An exclusive scan gives each prefix to the next item, and the group's last item serves its first.
    const auto wraps = [&](int i) { return Policy::IS_EXCLUSIVE && standings[i].rank() + 1 == standings[i].length(); };
    const auto shift = [&](int i) { return !Policy::IS_EXCLUSIVE || standings[i].is_ungrouped() ? 0 : wraps(i) ? -int(standings[i].rank()) : 1; };
    items.deliver_all(
        prefixes, [&](int i) { return standings[i].bits != 0; }, [&](int i) { return standings[i].is_ungrouped() || wraps(i); },
        [&](int i) { return distance(i * THREADS + (Policy::FROM_END ? -shift(i) : shift(i))); });
  }
};

}  // namespace gpured
