// The scan of an aligned span of a group, which a warp holds in registers.
//
// The prefix that ends at position p is that item with one subtree joined on its left for each set bit of p, lowest bit
// first. The low bits are a lane's place in the warp, and the next its row of registers. The caller brings the others.
#pragma once

#include "../../layers/words.cuh"
#include "items.cuh"

namespace gpured {

// A warp has LANES lanes along each of COLUMNS sequences, which lie side by side.
template <int LANES> struct Lanes {
  static constexpr int COLUMNS = 32 / LANES;
  static GPURED_INLINE u32 along() { return lane_index() / COLUMNS; }
  static GPURED_INLINE u32 column() { return lane_index() % COLUMNS; }

  // The value of the lane that stands so far `along` this lane's sequence.
  template <class T> static GPURED_INLINE T from(const T& value, u32 along) {
    if constexpr (LANES == 1) return value;
    else return from_lane(value, along * COLUMNS + column());
  }
};

// `Policy` has the members of `ScanTilesPolicy` that concern one warp.
template <class Pipeline, class Policy> struct WarpScan {
  using Env = typename Pipeline::Env;
  using Items = ScanItems<Pipeline, Policy::IS_ADJACENT, !Policy::HAS_LONG_LINES ? 0 : Policy::FROM_END ? -1 : 1>;
  using Prefix = typename Items::Prefix;
  using Lanes = gpured::Lanes<Policy::LANES>;

  static constexpr u32 LANES = Policy::LANES, DEPTH = Policy::DEPTH, SPAN = LANES * DEPTH;
  static constexpr int DIRECTION = Policy::FROM_END ? -1 : 1;

  // The items of a line from `begin` on, or with ORDER_BYTES those that `order` lists there.
  struct Group {
    typename Items::Located start;
    const void* order;
    u64 begin, length;
  };

  Group group;
  i64 first_rank;  // that of this lane's first item. Ranks count the group's items in the order of the scan.
  u64 in_group;    // the place of that item
  int rows;        // this lane's items. The operator never sees what stands in the place of others.
  Items items;

  // The span from `rank` on, which is negative among earlier items. A lane's column may not exist.
  GPURED_INLINE WarpScan(const Common<Pipeline>& common, const Env& env, const Group& group, i64 rank, bool exists)
      : group(group),
        first_rank(rank + Lanes::along()),
        in_group(Policy::FROM_END ? group.length - 1 - first_rank : first_rank),
        rows(exists ? rows_below(group.length) : 0),
        items(Items::around(common, env, group.start, Policy::ORDER_BYTES ? 0 : group.begin + in_group)) {}

  GPURED_INLINE int rows_below(i64 end) const { return end > first_rank ? int(ceil_div<u32>(lesser<u64>(end - first_rank, SPAN), LANES)) : 0; }

  // That of the item so many ranks after this lane's first.
  GPURED_INLINE i64 distance(int ranks) const {
    if constexpr (Policy::ORDER_BYTES != 0) return index_through<Policy::ORDER_BYTES>(group.order, group.begin + in_group + DIRECTION * ranks);
    else return DIRECTION * ranks;
  }

  // Has the cache fetch at most `count` items, from so many ranks after this lane's first.
  GPURED_INLINE void prefetch(i64 ranks, u32 count) const {
    if constexpr (!Policy::ORDER_BYTES && LANES == 32 && Space<Pipeline>::Neighbours::IS_STRAIGHT) {
      const i64 left = lesser<i64>(group.length - first_rank - ranks, count);
      if (left > 0 && first_rank + ranks >= 0) items.neighbours.at(Policy::FROM_END ? 1 - ranks - left : ranks).place.prefetch(left);
    }
  }

  // Gives each item its prefix within the span. `meanwhile` runs while the loads are under way. If the scan CONTINUES,
  // the group starts at `first_position`, and `earlier(end)` stands for the item before position `end`.
  template <class Meanwhile, class Earlier>
  GPURED_INLINE void scan(Prefix (&prefixes)[DEPTH], Meanwhile meanwhile, u64 first_position, Earlier earlier) const {
    typename Items::Pack packs[DEPTH] = {};
    i64 distances[DEPTH] = {};
    const int earlier_rows = Policy::CONTINUES ? rows_below(0) : 0;
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      if (!Policy::ORDER_BYTES || i < rows) distances[i] = distance(i * LANES);
    }
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      if (i >= earlier_rows && i < rows) items.template load<true>(packs[i], distances[i]);
    }
    meanwhile();
    const u64 position = Policy::ORDER_BYTES ? 0 : in_group + (Policy::CONTINUES ? first_position : 0);
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      if (i < earlier_rows) prefixes[i] = earlier(position + distances[i] + 1);
      else if (i < rows) prefixes[i] = items.lift(packs[i], position + distances[i]);
    }
    if (DEPTH > 1 && __all_sync(ALL_LANES, rows == DEPTH)) join_within<true>(prefixes);
    else join_within<false>(prefixes);
  }

  template <bool FULL> GPURED_INLINE void join_within(Prefix (&prefixes)[DEPTH]) const {
#pragma unroll
    for (u32 size = 1; size < LANES; size *= 2) {
#pragma unroll
      for (int i = 0; i < DEPTH; i++) {
        const Prefix left = Lanes::from(prefixes[i], (Lanes::along() & -(2 * size)) + size - 1);
        if ((Lanes::along() & size) && (FULL || i < rows)) join_on_left(items.env, left, prefixes[i]);
      }
    }
#pragma unroll
    for (int i = 1; i < DEPTH && Policy::ANY_ORDER; i++) {
      const Prefix left = Lanes::from(prefixes[i - 1], LANES - 1);
      if (FULL || i < rows) join_on_left(items.env, left, prefixes[i]);
    }
#pragma unroll
    for (int bit = 0; bit < log2_of(DEPTH) && !Policy::ANY_ORDER; bit++) {
      Prefix left{};
#pragma unroll
      for (int i = 1; i < DEPTH; i++) {
        if (i % (2 << bit) == 1 << bit) left = Lanes::from(prefixes[i - 1], LANES - 1);
        if ((i >> bit & 1) && (FULL || i < rows)) join_on_left(items.env, left, prefixes[i]);
      }
    }
  }

  // The last prefix of a full span. The whole warp calls it.
  static GPURED_INLINE Prefix last(const Prefix (&prefixes)[DEPTH]) { return Lanes::from(prefixes[DEPTH - 1], LANES - 1); }

  // Joins `left(bits)` on the left of every prefix, and again without the lowest of the `bits`, until there are none. The
  // whole warp calls it. With the branch inside the loop, the compiler would keep two copies of the prefixes.
  template <class Bits, class Left> GPURED_INLINE void join_lefts(Bits bits, Left left, Prefix (&prefixes)[DEPTH]) const {
    if constexpr (Policy::ANY_ORDER) {
      // The subtrees may be joined with each other first, and then only once with each prefix.
      if (!bits) return;
      Prefix all = left(bits);
#pragma unroll 1
      for (bits &= bits - 1; bits; bits &= bits - 1) {
        const Prefix earlier = left(bits);
        if (rows > 0) join_on_left(items.env, earlier, all);
      }
      if (DEPTH > 1 && __all_sync(ALL_LANES, rows == DEPTH)) join_all<true>(all, prefixes);
      else join_all<false>(all, prefixes);
    } else if (DEPTH > 1 && __all_sync(ALL_LANES, rows == DEPTH)) {
#pragma unroll 1
      for (; bits; bits &= bits - 1) join_all<true>(left(bits), prefixes);
    } else {
#pragma unroll 1
      for (; bits; bits &= bits - 1) join_all<false>(left(bits), prefixes);
    }
  }

  template <bool FULL> GPURED_INLINE void join_all(const Prefix left, Prefix (&prefixes)[DEPTH]) const {
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      if (FULL || i < rows) join_on_left(items.env, left, prefixes[i]);
    }
  }

  GPURED_INLINE void deliver(const Prefix (&prefixes)[DEPTH]) const {
    // An exclusive scan gives each prefix to the next item.
    constexpr int SHIFT = Policy::IS_EXCLUSIVE;
    const int first_row = Policy::CONTINUES ? rows_below(-SHIFT) : 0, end_row = SHIFT ? lesser(rows, rows_below(group.length - 1)) : rows;
    const auto exists = [&](int i) { return i >= first_row && i < end_row; };
    items.deliver_all(prefixes, exists, [](int) { return false; }, [&](int i) { return distance(i * LANES + SHIFT); });
    if constexpr (Policy::IS_EXCLUSIVE && !Policy::CONTINUES) {
      if (first_rank == 0 && rows > 0) items.deliver_empty(distance(0));
    }
  }
};

}  // namespace gpured
