// Many groups of one length that fits a tile. A team of a few lanes takes a group, and several groups at a time.
#pragma once

#include "../../layers/order.cuh"
#include "../../layers/warp.cuh"
#include "deliver.cuh"

namespace gpured {

GPURED_SHARED struct ShortRowsPolicy {
  static constexpr int WIDTH = 1;               // groups whose items alternate in memory, reduced side by side
  static constexpr int LANES = 32;              // of a team
  static constexpr int PACK = 1;                // items of a pack
  static constexpr int PACKS = 1;               // packs that a lane holds of one group
  static constexpr int DEPTH = 1;               // groups that a team loads before it reduces the first
  static constexpr int RISE = 1;                // as in `layers/order.cuh`
  static constexpr bool CROSSES_LINES = false;  // whether a pack may reach into the next line
  static constexpr int FIXED_LENGTH = 0;        // of every group, or 0 to take it from the arguments
  static constexpr bool COMPUTE_BOUND = false;  // do without the fast paths that copy the operator's code many times
};

GPURED_SHARED struct ShortRowsArguments {
  usize groups, length;
  usize near_groups;    // those that lie side by side in memory
  usize first, step;    // group g starts at item first + g * step of the inner dimensions
  usize column_stride;  // between the outputs of the WIDTH groups that are reduced side by side
};

template <class Pipeline, class Policy> struct ShortRows {
  using Arguments = ShortRowsArguments;
  using Env = typename Pipeline::Env;
  using Items = gpured::Items<Pipeline, Policy::WIDTH, Policy::CROSSES_LINES>;

  static constexpr int LANES = Policy::LANES, DEPTH = Policy::DEPTH;
  static constexpr u32 TEAMS = THREADS / LANES;
  static constexpr bool FULL = Policy::FIXED_LENGTH == LANES * Policy::PACK * Policy::PACKS;

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    const u32 length = Policy::FIXED_LENGTH ? Policy::FIXED_LENGTH : args.length;
    const u64 first_team = u64(blockIdx.x) * (TEAMS * DEPTH) + threadIdx.x / LANES;
    const auto wanted = [&](int i) { return in_turns<Policy::RISE>(first_team + i * TEAMS, args.near_groups); };
    // Teams past the end reduce the last group again, which keeps the length a constant.
    const auto group = [&](int i) { return lesser(wanted(i), args.groups - 1); };
    const auto start = [&](int i) { return common.space.template group<false>(group(i)); };
    const auto items = [&](int i) {
      return Items(common.space, env, start(i).place, Pipeline::INNER_RANK == 1 ? 0 : args.first + group(i) * args.step, 0);
    };

    Tile<LANES, Policy::PACK, Policy::PACKS, FULL, Policy::COMPUTE_BOUND, Items> tiles[DEPTH];
#pragma unroll
    for (int i = 0; i < DEPTH; i++) tiles[i].load(items(i), length);
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      const auto nodes = tiles[i].fold(items(i), length);
      if (threadIdx.x % LANES == 0 && wanted(i) < args.groups) {
        deliver(common, env, nodes, false, start(i).output, args.column_stride);
      }
    }
  }
};

}  // namespace gpured
