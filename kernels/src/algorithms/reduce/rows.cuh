// Groups of one length, read along their items: a flat input, long rows, long chunks. A warp reduces an aligned span,
// a team of warps joins its spans, and where a group takes several blocks, the last to finish joins theirs.
#pragma once

#include "../../layers/block.cuh"
#include "../../layers/grid.cuh"
#include "../../layers/order.cuh"
#include "../../layers/rolled.cuh"
#include "deliver.cuh"

namespace gpured {

GPURED_SHARED struct RowsPolicy {
  static constexpr int WIDTH = 1;               // groups whose items alternate in memory, reduced side by side
  static constexpr int PACK = 1;                // items of a pack
  static constexpr int PACKS = 1;               // packs that a lane holds at once
  static constexpr bool CROSSES_LINES = false;  // whether a pack may reach into the next line
  static constexpr int PARTIAL_PACKS = 1;       // results of other blocks that a lane holds at once
  static constexpr bool COMPUTE_BOUND = false;  // do without the fast paths that copy the operator's code many times
  static constexpr bool HAS_DEAR_JOINS = false;  // take one pack at a time, as `layers/rolled.cuh` does
  static constexpr int RISE = 1;                // the groups whose blocks take turns, as in `layers/order.cuh`
  static constexpr bool READS_NODES = false;    // reduce the nodes that an earlier launch left, and not the input
};

GPURED_SHARED struct RowsArguments {
  usize groups, length;
  usize first, step;    // group g starts at item first + g * step of the inner dimensions
  usize column_stride;  // between the outputs of the WIDTH groups that are reduced side by side
  usize span_log2;      // items a warp
  usize team_log2;      // warps a group in one block
  usize parts;          // blocks a group
  usize gather_log2;    // results of blocks that a warp of the last block takes
  Address nodes;        // for READS_NODES
  Address partials;     // the result of each block
  u32* tickets;         // one a group
};

template <class Pipeline, class Policy> struct Rows {
  using Arguments = RowsArguments;
  using Env = typename Pipeline::Env;
  using Items = gpured::Items<Pipeline, Policy::WIDTH, Policy::CROSSES_LINES>;
  using Nodes = typename Items::Nodes;
  using Partials = gpured::Partials<Nodes>;

  // The team's first thread gets the tree over `count` items or partials, of which each warp takes 2^span_log2.
  template <bool IS_ROLLED = false, class Sequence>
  static GPURED_INLINE Nodes team_tree(Sequence sequence, u64 count, u32 span_log2, u32 team_log2) {
    const u32 rank = warp_index() & ((1 << team_log2) - 1);
    const u64 span = u64(1) << span_log2, begin = rank * span;
    Nodes nodes{};
    if (begin < count) {
      sequence.skip(begin);
      if constexpr (IS_ROLLED) nodes = rolled_tree<Policy::PACK>(sequence, lesser(count - begin, span));
      else nodes = warp_tree<Policy>(sequence, lesser(count - begin, span));
    }
    if (team_log2) warps_tree(sequence.env, nodes, rank, (count + span - 1) >> span_log2);
    return nodes;
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    const u32 parts = args.parts, team_log2 = args.team_log2, span_log2 = args.span_log2;
    const u32 block = in_turns<Policy::RISE>(blockIdx.x, parts), part = block % parts;
    const u64 group = (u64(block / parts) * WARPS + warp_index()) >> team_log2;
    const u64 share = u64(1) << (span_log2 + team_log2), begin = part * share;
    const u64 count = group < args.groups ? lesser(args.length - begin, share) : 0;

    const auto start = common.space.template group<false>(group);
    Nodes nodes;
    if constexpr (Policy::READS_NODES) {
      nodes = team_tree(Partials{env, args.nodes + (group * args.length + begin) * sizeof(Nodes)}, count, span_log2, team_log2);
    } else {
      const Items items(common.space, env, start.place, args.first + group * args.step + begin, begin);
      nodes = team_tree<Policy::HAS_DEAR_JOINS>(items, count, span_log2, team_log2);
    }

    if (parts > 1) {
      Partials partials{env, args.partials};
      partials.skip(group * parts);
      if (threadIdx.x == 0) partials.store(part, nodes);
      if (!block_arrives_last(args.tickets + group, parts)) return;
      nodes = team_tree(partials, parts, args.gather_log2, team_log2);
    }
    if ((threadIdx.x & ((32 << team_log2) - 1)) == 0 && group < args.groups) {
      deliver(common, env, nodes, args.length == 0, start.output, args.column_stride);
      common.signal_host();
    }
  }
};

}  // namespace gpured
