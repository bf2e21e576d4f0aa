// Scans long groups in aligned tiles, which a block holds in registers.
//
// Above the bits of a position that `warp_scan.cuh` takes come those of the warp, and then those of the tile.
#pragma once

#include "look_back.cuh"

namespace gpured {

GPURED_SHARED struct ScanTilesPolicy {
  static constexpr int LANES = 32;             // of a warp along one sequence; the others take the neighbouring groups
  static constexpr int DEPTH = 1;              // items of a lane
  static constexpr int TILE_WARPS = 1;         // a power of two; a launch leaves out those that no group reaches
  static constexpr int RADIX = 0;              // 0 if no tile looks back; then with one warp to a tile, a block takes several
  static constexpr bool SHARES_LEFTS = false;  // whether each warp looks back for all, or else for itself
  static constexpr int OFFSET_BYTES = 0;       // 0 if the groups have one length
  static constexpr int ORDER_BYTES = 0;        // 0 if the items are in their own order
  static constexpr bool HAS_LONG_LINES = false;  // whether there are several, and a warp's items lie on at most two
  static constexpr bool ANY_ORDER = false;  // whether the operator gives the same for any tree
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
  u64* mailbox;
  usize tidied_words;
};

template <class Pipeline, class Policy> struct ScanTiles {
  using Arguments = ScanTilesArguments;
  using Env = typename Pipeline::Env;
  using Warp = WarpScan<Pipeline, Policy>;
  using Prefix = typename Warp::Prefix;
  using Lanes = typename Warp::Lanes;

  static constexpr u32 COLUMNS = Lanes::COLUMNS, DEPTH = Policy::DEPTH, TILE_WARPS = Policy::TILE_WARPS, TILE = Warp::SPAN * TILE_WARPS;
  static constexpr bool LOOKS_BACK = Policy::RADIX != 0;

  struct Task {
    u64 strip, segment, begin, length, tile, first_slot;
  };

  struct Held {
    Prefix prefixes[DEPTH];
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
  static GPURED_INLINE i64 first_rank(const Arguments& args, const Task& task) { return task.tile * TILE - (Policy::CONTINUES ? args.first_position : 0); }
  static GPURED_INLINE u64 place_of(const Task& task) { return task.strip * COLUMNS + Lanes::column(); }

  // A last group that is shorter has fewer tiles, and the last of those publishes nothing.
  static GPURED_INLINE bool is_past_the_end(const Arguments& args, const Task& task) {
    return LOOKS_BACK && !Policy::OFFSET_BYTES && __any_sync(ALL_LANES, first_rank(args, task) >= i64(task.length));
  }

  static GPURED_INLINE Warp warp_of(const Common<Pipeline>& common, const Arguments& args, const Env& env, const Task& task) {
    typename Warp::Group group{common.space.template group<false>(lesser(place_of(task), args.places - 1)), args.order, task.begin, task.length};
    if constexpr (Pipeline::LIST == List::Each) {
      group.start.place.at[0] += load_input(common.space.list + task.segment);
      group.start.output = group.begin, group.begin = 0;
    }
    return Warp(common, env, group, first_rank(args, task) + (TILE_WARPS > 1 ? warp_index() * Warp::SPAN : 0), place_of(task) < args.places);
  }

  static GPURED_INLINE auto look_back(const Arguments& args, const Env& env, const Task& task) {
    const auto earlier = [&args](u64 last_tile, Prefix& prefix) {
      if constexpr (Policy::CONTINUES) {
        if (last_tile < first_tile(args)) return prefix = earlier_ending_at(args, (last_tile + 1) * TILE), true;
      }
      return false;
    };
    using Found = LookBack<Prefix, Policy::LANES, Policy::RADIX, decltype(earlier)>;
    return Found{env, args.mailbox, task.first_slot, task.tile, place_of(task) < args.places, earlier};
  }

  // Gives each item its prefix within the tile, and publishes the last. The whole block calls it.
  static GPURED_INLINE void start(const Arguments& args, const Env& env, const Task& task, const Warp& warp, Prefix (&prefixes)[DEPTH]) {
    // A block that waits for others loads nothing, so it has the cache fetch for one that starts later.
    const auto prefetch = [&] {
      if (LOOKS_BACK && threadIdx.x == 0 && args.ahead) warp.prefetch(args.ahead * TILE, TILE);
    };
    warp.scan(prefixes, prefetch, args.first_position, [&](u64 end) { return earlier_ending_at(args, end); });

    // The subtree that each warp ends.
    __shared__ Prefix ended[TILE_WARPS > 1 ? TILE_WARPS : 1][TILE_WARPS > 1 ? COLUMNS : 1];
    const u32 own = TILE_WARPS > 1 ? warp_index() : 0, column = Lanes::column();
    const bool is_full = Lanes::from(warp.rows, Policy::LANES - 1) == DEPTH;
    Prefix total = Warp::last(prefixes);
    // Lanes differ in `is_full`. If any way led round the barrier, they might come to it apart, and be counted as two warps.
#pragma unroll 1
    for (u32 size = 1; size < TILE_WARPS; size *= 2) {
      if (is_full && Lanes::along() == 0 && ((own + 1) & (2 * size - 1)) == size) ended[own][column] = total;
      __syncthreads();
      if (is_full && ((own + 1) & (2 * size - 1)) == 0) join_on_left(env, ended[own - size][column], total);
    }
    if constexpr (LOOKS_BACK) {
      if (own == TILE_WARPS - 1 && first_rank(args, task) + TILE < i64(task.length)) look_back(args, env, task).publish(total);
    }
    if constexpr (TILE_WARPS > 1) warp.join_lefts(own, [&](u32 bits) { return ended[bits - 1][column]; }, prefixes);
  }

  // Joins the subtrees of the tiles before, and delivers. The whole block calls it.
  static GPURED_INLINE void finish(const Arguments& args, const Env& env, const Task& task, const Warp& warp, Prefix (&prefixes)[DEPTH]) {
    if constexpr (Policy::SHARES_LEFTS) {
      __shared__ Prefix lefts[Policy::CONTINUES ? 64 : 32][COLUMNS];
      look_back(args, env, task).for_each_left(warp_index(), TILE_WARPS, [&](u32 bit, const Prefix& left) {
        if (Lanes::along() == 0) lefts[bit][Lanes::column()] = left;
      });
      __syncthreads();
      warp.join_lefts(task.tile, [&](u64 bits) { return lefts[__ffsll(bits) - 1][Lanes::column()]; }, prefixes);
    } else if constexpr (LOOKS_BACK) {
      look_back(args, env, task).for_each_left(0, 1, [&](u32, const Prefix& left) { warp.template join_all<false>(left, prefixes); });
    }
    warp.deliver(prefixes);
  }

  static GPURED_INLINE Task periodic_task(const Arguments& args, u64 sequence, u64 tile) {
    const u64 strip = args.strips > 1 ? sequence : 0, segment = sequence - strip, begin = segment * args.period;
    return {strip, segment, begin, lesser(args.period, args.length - begin), first_tile(args) + tile, sequence * args.tiles - first_tile(args)};
  }

  static GPURED_INLINE Task find(const Arguments& args, u64 number) {
    if constexpr (Policy::OFFSET_BYTES != 0) {
      // The tasks of a segment are listed in order.
      const u64 listed = args.strips > 1 ? number / args.strips : number, strip = number - listed * args.strips;
      const u64 task = args.tasks[listed], segment = task >> args.chunk_bits, tile = task - (segment << args.chunk_bits);
      const u64 begin = index_through<Policy::OFFSET_BYTES>(args.offsets, segment), end = index_through<Policy::OFFSET_BYTES>(args.offsets, segment + 1);
      return {strip, segment, begin, end - begin, tile, strip * args.tiles + listed - tile};
    } else {
      // Every sequence gets its turn before the next tile of one, so with many of them no tile waits.
      return periodic_task(args, u32(number) % u32(args.sequences), u32(number) / u32(args.sequences));
    }
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    if constexpr (LOOKS_BACK) {
      take_turns<Held, 32 * TILE_WARPS, false>(
          args.mailbox, args.tidied_words, Policy::OFFSET_BYTES ? *args.task_count * args.strips : args.sequences * args.tiles,
          [&](u64 number) { return find(args, number); },
          [&](const Task& task, Held& held) {
            if (!is_past_the_end(args, task)) start(args, env, task, warp_of(common, args, env, task), held.prefixes);
          },
          [&](const Task& task, Held& held) {
            if (!is_past_the_end(args, task)) finish(args, env, task, warp_of(common, args, env, task), held.prefixes);
          });
    } else {
      const u64 sequence = TILE_WARPS > 1 ? blockIdx.x : u64(blockIdx.x) * WARPS + warp_index();
      if (sequence >= args.sequences) return;
      const Task task = periodic_task(args, sequence, 0);
      const Warp warp = warp_of(common, args, env, task);
      Prefix prefixes[DEPTH] = {};
      start(args, env, task, warp, prefixes);
      finish(args, env, task, warp, prefixes);
    }
  }
};

}  // namespace gpured
