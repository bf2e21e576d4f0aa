// Scans long groups in aligned tiles, which a block holds in registers.
//
// The prefix that ends at position p is that item with one subtree joined on its left for each set bit of p, lowest bit
// first. The low bits are a lane's place in the warp, the next its row of registers, then the warp, and then the tile.
#pragma once

#include "items.cuh"
#include "look_back.cuh"

namespace gpured {

GPURED_SHARED struct ScanTilesPolicy {
  static constexpr int LANES = 32;             // of a warp along one sequence; the others take the neighbouring groups
  static constexpr int DEPTH = 1;              // items of a lane
  static constexpr int TILE_WARPS = 1;         // a power of two; a launch leaves out those that no group reaches
  static constexpr bool LOOKS_BACK = false;    // without it, and with one warp to a tile, a block takes several
  static constexpr bool SHARES_LEFTS = false;  // whether each warp looks back for all, or else for itself
  static constexpr int OFFSET_BYTES = 0;       // 0 if the groups have one length
  static constexpr int ORDER_BYTES = 0;        // 0 if the items are in their own order
  static constexpr bool IS_ADJACENT = false;
  static constexpr bool IS_EXCLUSIVE = false;
  static constexpr bool FROM_END = false;
  static constexpr bool CONTINUES = false;  // whether subtrees of earlier items come before the only group
};

GPURED_SHARED struct ScanTilesArguments {
  usize places;     // of the outer dimensions
  usize strips;     // bundles of those that a warp takes side by side
  usize length;     // of the inner dimensions
  usize period;     // the length of a group, but for the last
  usize sequences;  // groups or strips, since with a period there is only one of the other
  usize tiles;      // of a sequence, or with offsets the most tasks
  usize ahead;      // how many tiles on in its sequence a block prefetches, or 0
  const void* offsets;
  const void* order;
  const u64* tasks;
  const u64* task_count;
  usize chunk_bits;
  u64 first_position;
  const void* earlier;  // for each bit of that, the node of its subtree
  u64* counter;
  u64* messages;
};

template <class Pipeline, class Policy> struct ScanTiles {
  using Arguments = ScanTilesArguments;
  using Env = typename Pipeline::Env;
  using Items = ScanItems<Pipeline, Policy::IS_ADJACENT>;
  using Prefix = typename Items::Prefix;
  using Lanes = gpured::Lanes<Policy::LANES>;

  static constexpr u32 LANES = Policy::LANES, COLUMNS = Lanes::COLUMNS, DEPTH = Policy::DEPTH;
  static constexpr int DEPTH_BITS = log2_of(DEPTH);
  static constexpr u32 TILE_WARPS = Policy::TILE_WARPS, SPAN = LANES * DEPTH, TILE = SPAN * TILE_WARPS;

  struct Task {
    u64 strip, segment, tile, first_slot;
  };

  // Stands in for the items before the group, and for the tiles that have only such: each subtree of them is at its last
  // position, and the rest are holes.
  static GPURED_INLINE Prefix earlier_ending_at(const Arguments& args, u64 end) {
    const u32 bit = __ffsll(end) - 1;
    Words<sizeof(Prefix), 4> words;
    words.load(Address(args.earlier) + bit * sizeof(Prefix));
    Prefix prefix;
    memcpy(&prefix, &words, sizeof prefix);
    if (args.first_position >> bit << bit != end) prefix.of[0].set_state(HOLE);
    return prefix;
  }

  // An exclusive scan gives the first item the prefix before it, so the tiles start with that one's.
  static GPURED_INLINE u64 first_tile(const Arguments& args) { return Policy::CONTINUES ? (args.first_position - 1) / TILE : 0; }

  // The lane has `rows` items. The operator never sees what stands in the place of others.
  template <bool FULL> static GPURED_INLINE void scan_warp(const Env& env, Prefix (&prefixes)[DEPTH], int rows) {
#pragma unroll
    for (u32 size = 1; size < LANES; size *= 2) {
#pragma unroll
      for (int i = 0; i < DEPTH; i++) {
        const Prefix left = Lanes::from(prefixes[i], (Lanes::along() & -(2 * size)) + size - 1);
        if ((Lanes::along() & size) && (FULL || i < rows)) join_on_left(env, left, prefixes[i]);
      }
    }
#pragma unroll
    for (int bit = 0; bit < DEPTH_BITS; bit++) {
      Prefix left{};
#pragma unroll
      for (int i = 1; i < DEPTH; i++) {
        if (i % (2 << bit) == 1 << bit) left = Lanes::from(prefixes[i - 1], LANES - 1);
        if ((i >> bit & 1) && (FULL || i < rows)) join_on_left(env, left, prefixes[i]);
      }
    }
  }

  // Joins the subtrees of the warps and the tiles before. The whole block calls it.
  static GPURED_INLINE void join_lefts(const Arguments& args, const Env& env, const Task& task, Prefix (&prefixes)[DEPTH], int rows,
                                       bool is_last) {
    constexpr u32 WARP_BITS = log2_of(TILE_WARPS), TILE_BITS = !Policy::SHARES_LEFTS ? 0 : Policy::CONTINUES ? 64 : 32;
    // First the subtree that each warp ends, and then that for each bit of the tile's number.
    __shared__ Prefix lefts[TILE_WARPS + TILE_BITS][COLUMNS];
    const u32 warp = warp_index(), column = Lanes::column();
    const bool is_full = Lanes::from(rows, LANES - 1) == DEPTH, stores = Lanes::along() == 0;
    Prefix total = Lanes::from(prefixes[DEPTH - 1], LANES - 1);
    // Lanes differ in `is_full`. If any way led round the barrier, they might come to it apart, and be counted as two warps.
#pragma unroll 1
    for (u32 size = 1; size < TILE_WARPS; size *= 2) {
      if (is_full && stores && ((warp + 1) & (2 * size - 1)) == size) lefts[warp][column] = total;
      __syncthreads();
      if (is_full && ((warp + 1) & (2 * size - 1)) == 0) join_on_left(env, lefts[warp - size][column], total);
    }

    const auto join_all = [&](const Prefix& left) {
      if (DEPTH > 1 && rows == DEPTH) {
#pragma unroll
        for (Prefix& prefix : prefixes) join_on_left(env, left, prefix);
      } else {
#pragma unroll
        for (int i = 0; i < DEPTH; i++) {
          if (i < rows) join_on_left(env, left, prefixes[i]);
        }
      }
    };
    const auto earlier = [&](u64 last_tile, Prefix& prefix) {
      if constexpr (Policy::CONTINUES) {
        if (last_tile < first_tile(args)) return prefix = earlier_ending_at(args, (last_tile + 1) * TILE), true;
      }
      return false;
    };
    const bool exists = task.strip * COLUMNS + column < args.places;
    const LookBack<Prefix, LANES, decltype(earlier)> look_back{env, args.messages, task.first_slot, task.tile, exists, earlier};
    if constexpr (Policy::LOOKS_BACK) {
      if (!is_last && warp == TILE_WARPS - 1) look_back.publish(total);
    }
    if constexpr (Policy::SHARES_LEFTS) {
      look_back.for_each_left(warp, TILE_WARPS, [&](u32 bit, const Prefix& left) {
        if (stores) lefts[TILE_WARPS + bit][column] = left;
      });
      __syncthreads();
    }
#pragma unroll 1
    for (u64 bits = warp | (Policy::SHARES_LEFTS ? task.tile << WARP_BITS : 0); bits; bits &= bits - 1) {
      const u32 bit = __ffsll(bits) - 1;
      const Prefix left = lefts[bit < WARP_BITS ? u32(bits) % TILE_WARPS - 1 : TILE_WARPS + bit - WARP_BITS][column];
      join_all(left);
    }
    if constexpr (Policy::LOOKS_BACK && !Policy::SHARES_LEFTS) look_back.for_each_left(0, 1, [&](u32, const Prefix& left) { join_all(left); });
  }

  static GPURED_INLINE void scan(const Common<Pipeline>& common, const Arguments& args, const Env& env, const Task& task) {
    const u64 place = task.strip * COLUMNS + Lanes::column();
    auto start = common.space.template group<false>(lesser(place, args.places - 1));
    u64 begin = task.segment * args.period, length = lesser(args.period, args.length - begin);
    if constexpr (Policy::OFFSET_BYTES != 0) {
      begin = index_through<Policy::OFFSET_BYTES>(args.offsets, task.segment);
      length = index_through<Policy::OFFSET_BYTES>(args.offsets, task.segment + 1) - begin;
    }
    if constexpr (Pipeline::LIST == List::Each) {
      start.place.at[0] += load_input(common.space.list + task.segment);
      start.output = begin, begin = 0;
    }

    // A rank counts the group's own items in the order of the scan. Those of earlier items are negative.
    const u32 own = (TILE_WARPS > 1 ? warp_index() * SPAN : 0) + Lanes::along();
    const i64 tile_rank = task.tile * TILE - (Policy::CONTINUES ? args.first_position : 0), first_rank = tile_rank + own;
    // A last group that is shorter has fewer tiles, and the last of those publishes nothing.
    if (Policy::LOOKS_BACK && tile_rank >= i64(length)) return;
    const auto rows_below = [&](i64 end) { return end > first_rank ? int(ceil_div<u64>(lesser<u64>(end - first_rank, SPAN), LANES)) : 0; };
    const int rows = place < args.places ? rows_below(length) : 0;
    constexpr int DIRECTION = Policy::FROM_END ? -1 : 1;
    const u64 in_group = Policy::FROM_END ? length - 1 - first_rank : first_rank;
    const Items items = Items::around(common, env, start, Policy::ORDER_BYTES ? 0 : begin + in_group);
    // That of the item so many ranks after this lane's first.
    const auto distance = [&](int ranks) -> i64 {
      if constexpr (Policy::ORDER_BYTES != 0) return index_through<Policy::ORDER_BYTES>(args.order, begin + in_group + DIRECTION * ranks);
      else return DIRECTION * ranks;
    };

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
    const u64 position = Policy::ORDER_BYTES ? 0 : in_group + (Policy::CONTINUES ? args.first_position : 0);
    // A block that waits for others loads nothing, so it has the cache fetch for one that starts later.
    if constexpr (Policy::LOOKS_BACK && !Policy::ORDER_BYTES && COLUMNS == 1 && Space<Pipeline>::Neighbours::IS_STRAIGHT) {
      if (const i64 later = args.ahead * TILE; threadIdx.x == 0 && later && tile_rank + later + TILE <= i64(length)) {
        items.neighbours.at(Policy::FROM_END ? 1 - later - TILE : later).place.prefetch(TILE);
      }
    }
    Prefix prefixes[DEPTH] = {};
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      if (i < earlier_rows) prefixes[i] = earlier_ending_at(args, position + distances[i] + 1);
      else if (i < rows) prefixes[i] = items.lift(packs[i], position + distances[i]);
    }

    if (DEPTH > 1 && __all_sync(ALL_LANES, rows == DEPTH)) scan_warp<true>(env, prefixes, rows);
    else scan_warp<false>(env, prefixes, rows);
    if constexpr (TILE_WARPS > 1 || Policy::LOOKS_BACK) join_lefts(args, env, task, prefixes, rows, tile_rank + TILE >= i64(length));

    // An exclusive scan gives each prefix to the next item.
    constexpr int SHIFT = Policy::IS_EXCLUSIVE;
    const int first_row = Policy::CONTINUES ? rows_below(-SHIFT) : 0, end_row = SHIFT ? lesser(rows, rows_below(length - 1)) : rows;
    const auto exists = [&](int i) { return i >= first_row && i < end_row; };
    items.deliver_all(prefixes, exists, [](int) { return false; }, [&](int i) { return distance(i * LANES + SHIFT); });
    if constexpr (Policy::IS_EXCLUSIVE && !Policy::CONTINUES) {
      const Prefix none[1] = {};
      items.deliver_all(none, [&](int) { return first_rank == 0 && rows > 0; }, [](int) { return true; }, [&](int) { return distance(0); });
    }
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    if constexpr (Policy::OFFSET_BYTES != 0) {
      // The tasks of a segment are listed in order.
      for (u64 number; (number = take_a_number(args.counter)) < *args.task_count * args.strips; __syncthreads()) {
        const u64 listed = args.strips > 1 ? number / args.strips : number, strip = number - listed * args.strips;
        const u64 task = args.tasks[listed], tile = task & ((u64(1) << args.chunk_bits) - 1);
        scan(common, args, env, {strip, task >> args.chunk_bits, tile, strip * args.tiles + listed - tile});
      }
    } else {
      u64 sequence = TILE_WARPS > 1 ? blockIdx.x : u64(blockIdx.x) * WARPS + warp_index(), tile = 0;
      if constexpr (Policy::LOOKS_BACK) {
        // Every sequence gets its turn before the next tile of one, so with many of them no tile waits.
        const u32 number = take_a_number(args.counter);
        sequence = number % u32(args.sequences), tile = number / u32(args.sequences);
      }
      if (sequence >= args.sequences) return;
      const u64 strip = args.strips > 1 ? sequence : 0;
      scan(common, args, env, {strip, sequence - strip, first_tile(args) + tile, sequence * args.tiles - first_tile(args)});
    }
  }
};

}  // namespace gpured
