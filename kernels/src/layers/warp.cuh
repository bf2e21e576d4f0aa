// The warp layer. All 32 lanes call everything here together.
#pragma once

#include "sequence.cuh"

namespace gpured {

template <class T> GPURED_INLINE void swap_if(bool condition, T& a, T& b) {
  const T first = a, second = b;
  if (condition) a = second, b = first;
}

// Partners swap half of their nodes, so that each exchange halves what a lane holds and no lane idles. `left` stands for the
// `distance` rows from `first_row` on, and then for those of `right` too.
template <int LANES, class Nodes, class Exists>
GPURED_INLINE void halve(const typename Nodes::Env& env, Nodes& left, Nodes& right, u32 first_row, u32 distance, Exists exists) {
  const u32 lane = threadIdx.x % LANES;
  const bool upper = lane & distance;
  swap_if(upper, left, right);
  right = without_padding(from_partner(right, distance));
  swap_if(upper, left, right);
  const u32 row = first_row + (lane & (2 * distance - 1)), first = lane & ~(2 * distance - 1);
  if (exists(row * LANES + first + distance)) join(env, left, right);
}

// The first of a team of LANES lanes gets the tree over `filled` nodes, of which nodes[i] is number i * LANES + lane. With
// 4 lanes that hold 2 nodes each:
//
//                     lane 0   lane 1   lane 2   lane 3
//   halve             0-1      4-5      2-3      6-7
//   finish the rows   0-3      4-7
//   join the rows     0-7
template <int LANES, bool FULL, bool ROLLED, class Nodes, int PACKS>
GPURED_INLINE Nodes butterfly(const typename Nodes::Env& env, Nodes (&nodes)[PACKS], u32 filled) {
  static_assert(PACKS <= LANES, "each exchange needs a lane bit");
  const u32 lane = threadIdx.x % LANES;
  const auto exists = [&](u32 number) { return FULL || number < filled; };
#pragma unroll
  for (u32 distance = 1; distance < PACKS; distance *= 2) {
#pragma unroll
    for (u32 i = 0; i < PACKS; i += 2 * distance) {
      halve<LANES>(env, nodes[i], nodes[i + distance], i, distance, exists);
    }
  }
  // A lane now holds one node, over PACKS packs of row `lane % PACKS`. Finish the rows, then join them.
  Nodes& node = nodes[0];
  constexpr int UNROLL = ROLLED ? 1 : 5;
#pragma unroll UNROLL
  for (u32 distance = PACKS; distance < LANES; distance *= 2) {
    const Nodes right = without_padding(from_partner(node, distance));
    const u32 first = lane & ~(PACKS - 1);
    if (first % (2 * distance) == 0 && exists(lane % PACKS * LANES + first + distance)) join(env, node, right);
  }
#pragma unroll
  for (u32 distance = 1; distance < PACKS; distance *= 2) {
    const Nodes right = without_padding(from_partner(node, distance));
    const bool leads = lane < PACKS && lane % (2 * distance) == 0;
    if (leads && exists((lane + distance) * LANES)) join(env, node, right);
  }
  return node;
}

// LANES * PACK * PACKS items, held by a team of LANES lanes. A lane has every LANES-th pack, so the team's loads
// coalesce. With 4 lanes that hold 2 packs each, the packs lie so:
//
//            lane 0   lane 1   lane 2   lane 3
//   row 0      0        1        2        3
//   row 1      4        5        6        7
//
// The tile has `count` >= 1 items, which for a FULL one is SIZE. A ROLLED tile has fewer copies of the operator.
template <int LANES, int PACK, int PACKS, bool FULL, bool ROLLED, class Sequence> struct Tile {
  using Env = typename Sequence::Env;
  using Nodes = typename Sequence::Nodes;

  static constexpr u32 SIZE = LANES * PACK * PACKS;
  static constexpr bool HAS_REST = !FULL && PACK > 1;
  static constexpr Span SPAN = FULL && LANES == 32 ? Span::Striped : Span::Whole;

  typename Sequence::template Pack<PACK, SPAN> packs[PACKS];
  typename Sequence::template Pack<PACK, Span::Cut> rest;  // the items after the last whole pack

  // In a loop, the compiler would otherwise keep the last tile's registers alive for whatever is not loaded.
  GPURED_INLINE Tile() {
    if constexpr (!FULL && sizeof(packs) <= REGISTER_BYTES) memset(this, 0, sizeof(Tile));
  }

  static GPURED_INLINE u32 lane() { return threadIdx.x % LANES; }
  static GPURED_INLINE u32 wanted(int pack) { return (pack * LANES + lane()) * PACK; }
  static GPURED_INLINE u32 whole(u32 count) { return count / PACK * PACK; }
  static GPURED_INLINE u32 rest_count(u32 count) { return count / PACK % LANES == lane() ? count % PACK : 0; }

  // The last whole pack is loaded again in place of those past the end. So the operator sees only real items, and no
  // branch stands between the loads.
  static GPURED_INLINE u32 offset(int pack, u32 count) {
    return FULL ? wanted(pack) : lesser(wanted(pack), whole(count) - PACK);
  }

  GPURED_INLINE void load(const Sequence& sequence, u32 count) {
    if (whole(count)) {
      Sequence mine = sequence;
      if constexpr (FULL) mine.skip(wanted(0));
#pragma unroll
      for (int i = 0; i < PACKS; i++) mine.template load<PACK, SPAN>(packs[i], FULL ? i * LANES * PACK : offset(i, count));
    }
    if constexpr (HAS_REST) sequence.template load<PACK, Span::Cut>(rest, whole(count), rest_count(count));
  }

  // The trees over this lane's packs.
  GPURED_INLINE void fold_packs(const Sequence& sequence, u32 count, Nodes (&nodes)[PACKS]) {
    if (whole(count)) {
#pragma unroll
      for (int i = 0; i < PACKS; i++) nodes[i] = pack_tree<PACK>(sequence, packs[i], offset(i, count));
    }
    if (HAS_REST && rest_count(count)) {
      const Nodes last = pack_tree<PACK>(sequence, rest, whole(count), count % PACK);
#pragma unroll
      for (int i = 0; i < PACKS; i++) {
        if (wanted(i) == whole(count)) nodes[i] = last;
      }
    }
  }

  // The team's first lane gets the tree over the tile.
  GPURED_INLINE Nodes fold(const Sequence& sequence, u32 count) {
    Nodes nodes[PACKS] = {};
    fold_packs(sequence, count, nodes);
    const u32 filled = ceil_div<u32>(count, PACK);
    if constexpr (LANES == 1) return thread_tree<PACKS>(sequence.env, [&](int i) { return nodes[i]; }, filled);
    else return butterfly<LANES, FULL, ROLLED>(sequence.env, nodes, filled);
  }
};

// Joins the trees of tiles as they come, like a binary counter: lane b keeps the finished subtree of 2^b tiles. After
// five tiles, lane 2 has tiles 0-3 and lane 0 has tile 4. The sixth joins tile 4, and moves to lane 1.
template <class Nodes> struct Carries {
  using Env = typename Nodes::Env;

  Nodes kept{};
  u32 count = 0;

  // Every lane gets lane 0's `newest`, with the kept subtree for each bit of `levels` joined on its left.
  GPURED_INLINE void join_levels(const Env& env, Nodes& newest, u32 levels) const {
    newest = without_padding(from_lane(newest, 0));
#pragma unroll 1
    for (; levels; levels &= levels - 1) {
      Nodes left = without_padding(from_lane(kept, __ffs(levels) - 1));
      join(env, left, newest);
      newest = left;
    }
  }

  GPURED_INLINE void push(const Env& env, Nodes& newest) {
    const u32 carried = count & ~(count + 1);
    join_levels(env, newest, carried);
    if (lane_index() == __popc(carried)) kept = newest;
    count++;
  }
};

// Lane 0 gets the tree over `count` >= 1 items, taken a tile at a time. Without FULL_TILES every tile is treated as a
// partial one, which is slower and half the code.
template <int PACK, int PACKS, bool FULL_TILES, bool ROLLED, class Sequence>
GPURED_INLINE typename Sequence::Nodes tiled_tree(Sequence sequence, u32 count) {
  using PartialTile = Tile<32, PACK, PACKS, false, ROLLED, Sequence>;
  constexpr u32 SIZE = 32 * PACK * PACKS;
  Carries<typename Sequence::Nodes> carries;
  typename Sequence::Nodes nodes;
  const auto reduce_tile = [&](auto&& tile, u32 items) {
    tile.load(sequence, items);
    nodes = tile.fold(sequence, items);
    count -= items;
    sequence.skip(items);
    if (count) carries.push(sequence.env, nodes);
  };
  if constexpr (FULL_TILES) {
#pragma unroll 1
    while (count >= SIZE) {
      sequence.starts_a_tile_of(SIZE);
      reduce_tile(Tile<32, PACK, PACKS, true, ROLLED, Sequence>(), SIZE);
    }
    if (count) reduce_tile(PartialTile(), count);
  } else {
#pragma unroll 1
    while (count) reduce_tile(PartialTile(), lesser(count, SIZE));
  }
  if (carries.count) carries.join_levels(sequence.env, nodes, carries.count);
  return nodes;
}

// The same with the tiles of a policy that has PACK, PACKS, PARTIAL_PACKS and COMPUTE_BOUND.
template <class Policy, class Pipeline, int WIDTH, bool CROSSES_LINES>
GPURED_INLINE Nodes<Pipeline, WIDTH> warp_tree(const Items<Pipeline, WIDTH, CROSSES_LINES>& items, u32 count) {
  return tiled_tree<Policy::PACK, Policy::PACKS, !Policy::COMPUTE_BOUND, Policy::COMPUTE_BOUND>(items, count);
}

template <class Policy, class Nodes> GPURED_INLINE Nodes warp_tree(const Partials<Nodes>& partials, u32 count) {
  return tiled_tree<1, Policy::PARTIAL_PACKS, false, Policy::COMPUTE_BOUND>(partials, count);
}

// Reduces runs of neighbouring lanes. This lane is number `rank` of a run of `count`, whose first lane gets the tree.
template <class Nodes> GPURED_INLINE void lanes_tree(const typename Nodes::Env& env, Nodes& nodes, u32 rank, u32 count) {
  // The lanes under this lane's node: no more than are left, nor than the lowest bit of its rank. In a run of 7,
  // lane 0 gathers 7, lane 4 gathers 3, lane 2 gathers 2, and the others only themselves.
  const int reach = lesser<int>(count - rank, (rank | 32) & -(rank | 32));
#pragma unroll 1
  for (int distance = 1; __any_sync(ALL_LANES, distance < reach); distance *= 2) {
    const Nodes right = without_padding(from_above(nodes, distance));
    if (distance < reach) join(env, nodes, right);
  }
}

}  // namespace gpured
