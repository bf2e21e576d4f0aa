// The warp layer for operators whose joins cost more than their loads. A tile leaves most lanes idle in its last five joins.
// Here a warp takes 32 rows one by one, and halves them as they come, so that it does so only once for all of them.
#pragma once

#include "warp.cuh"

namespace gpured {

// Lane 0 gets the tree over `count` >= 1 items, which fill at most 32 rows of a pack for each lane.
template <int PACK, class Sequence> GPURED_INLINE typename Sequence::Nodes rows_tree(Sequence sequence, u32 count) {
  using Nodes = typename Sequence::Nodes;
  const u32 filled = ceil_div<u32>(count, PACK), rows = ceil_div<u32>(filled, 32);
  Nodes waiting[log2_of(32)], own[1] = {};
#pragma unroll 1
  for (u32 row = 0; row < rows; row++) {
    const u32 items = lesser<u32>(count - row * 32 * PACK, 32 * PACK);
    Tile<32, PACK, 1, false, true, Sequence> tile;
    tile.load(sequence, items);
    tile.fold_packs(sequence, items, own);
    sequence.skip(items);
    // As a binary counter carries. The last row goes on through every level, beside rows that do not exist.
    u32 level = 0;
#pragma unroll 1
    for (; level < log2_of(32) && (row >> level & 1 || row + 1 == rows); level++) {
      Nodes right = own[0];
      if (row >> level & 1) own[0] = without_padding(waiting[level]);
      halve<32>(sequence.env, own[0], right, row & -(2u << level), 1u << level, [&](u32 number) { return number < filled; });
    }
    if (row + 1 < rows) waiting[level] = own[0];
  }
  lanes_tree(sequence.env, own[0], lane_index(), rows);
  return own[0];
}

// The same for any number of items.
template <int PACK, class Sequence> GPURED_INLINE typename Sequence::Nodes rolled_tree(Sequence sequence, u32 count) {
  Carries<typename Sequence::Nodes> carries;
  typename Sequence::Nodes nodes;
#pragma unroll 1
  while (count) {
    const u32 items = lesser<u32>(count, 32 * 32 * PACK);
    nodes = rows_tree<PACK>(sequence, items);
    count -= items;
    sequence.skip(items);
    if (count) carries.push(sequence.env, nodes);
  }
  if (carries.count) carries.join_levels(sequence.env, nodes, carries.count);
  return nodes;
}

}  // namespace gpured
