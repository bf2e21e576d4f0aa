// Groups of one length, read along their items: a flat input, long rows, long chunks. A warp reduces an aligned span,
// a team of warps joins its spans, and where a group takes several blocks, the last to finish joins theirs.
// If it READS_NODES, its items are the partials that an earlier launch left.
namespace gpured {

struct Work {
  u64 groups, length;
  u64 first, step;    // group g starts at item first + g * step of the inner dimensions
  u64 column_stride;  // between the outputs of the WIDTH groups that are reduced side by side
  u64 span_log2;      // items a warp
  u64 team_log2;      // warps a group in one block
  u64 parts;          // blocks a group
  u64 gather_log2;    // results of blocks that a warp of the last one takes
};
using Params = Arguments<Work>;

// A team's tree over `count` items or partials, of which each warp takes 2^span_log2.
template <class Sequence> GPURED_INLINE Nodes team_tree(Sequence sequence, u64 count, u32 span_log2, u32 team_log2) {
  const u32 rank = warp_index() & ((1 << team_log2) - 1);
  const u64 span = u64(1) << span_log2, begin = rank * span;
  Nodes nodes{};
  if (begin < count) {
    sequence.skip(begin);
    nodes = warp_tree(sequence, lesser(count - begin, span));
  }
  if (team_log2) warps_tree(sequence.env, nodes, rank, (count + span - 1) >> span_log2);
  return nodes;
}

GPURED_INLINE void reduce(const Call& call, const Work& work, const Env& env) {
  const u32 parts = work.parts, team_log2 = work.team_log2, span_log2 = work.span_log2;
  const u32 part = blockIdx.x % parts;
  const u64 group = (u64(blockIdx.x / parts) * WARPS + warp_index()) >> team_log2;
  const u64 share = u64(1) << (span_log2 + team_log2), begin = part * share;
  const u64 count = group < work.groups ? lesser(work.length - begin, share) : 0;

  const Located start = locate<false>(call.origin, call.outer, group);
  Nodes nodes;
  if constexpr (READS_NODES) {
    nodes = team_tree(Partials{env, call.partials + (work.first + begin) * sizeof(Nodes)}, count, span_log2, team_log2);
  } else {
    const Items items(call, env, start.place, work.first + group * work.step + begin, begin);
    nodes = team_tree(items, count, span_log2, team_log2);
  }

  if (parts > 1) {
    Partials partials{env, call.partials};
    partials.skip(group * parts);
    if (threadIdx.x == 0) partials.store(part, nodes);
    if (!block_arrives_last(call.tickets + group, parts)) return;
    nodes = team_tree(partials, parts, work.gather_log2, team_log2);
  }
  if ((threadIdx.x & ((32 << team_log2) - 1)) == 0 && group < work.groups) {
    deliver(call, env, nodes, work.length == 0, start.output, work.column_stride);
    signal_host(call);
  }
}

}  // namespace gpured
