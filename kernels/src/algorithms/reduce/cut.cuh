// One axis cut into segments, and the others kept: whole rows by segment, or by key through a permutation.
//
// A thread takes a bundle of neighbouring columns through one chunk of a segment's rows. The last thread to finish one
// of a family of chunks joins their results, and goes on in the same way a level higher.
//
// No list of tasks is needed. Each segment is a task, for its first chunk, and so is each chunk-sized window of the axis,
// for the one later chunk that may start in it. With chunks of 4 rows:
//
//   window     |   0   |   1   |   2   |   3   |
//   chunks       [A0      A1  ][B0] [C0      C1]       A1 is window 1's task, and C1 window 3's
//
// Segments share the scratch memory by their windows, as in `segments.cuh`.
#pragma once

#include "../../layers/grid.cuh"
#include "../../layers/sequence.cuh"
#include "deliver.cuh"

namespace gpured {

// The rows of a chunk, and the chunks of a family.
GPURED_SHARED constexpr u32 CUT_CHUNK = 64;

GPURED_SHARED struct CutPolicy {
  static constexpr int WIDTH = 1;          // columns of a bundle
  static constexpr int DEPTH = 1;          // rows that a thread holds at once
  static constexpr int PARTIAL_DEPTH = 1;  // results of other chunks that it holds at once
  static constexpr int OFFSET_BYTES = 4;
  static constexpr int ORDER_BYTES = 0;    // of an entry of `order`, or 0 without one
};

GPURED_SHARED struct CutArguments {
  const void* offsets;  // valid, and so not negative
  const void* order;    // the rows of the segments; without it they are neighbours
  const u64* reaching;  // for each window, the number of offsets below its start
  usize segments, windows, bundles;
  usize output_stride;  // between the results of neighbouring segments
  Address partials;     // two for each bundle of each window
  u32* tickets;         // one for each bundle of each window
};

template <class Pipeline, class Policy> struct Cut {
  using Arguments = CutArguments;
  using Env = typename Pipeline::Env;
  using Nodes = gpured::Nodes<Pipeline, Policy::WIDTH>;
  using Partials = gpured::Partials<Nodes>;
  using Place = typename Space<Pipeline>::Place;

  static constexpr int WIDTH = Policy::WIDTH;

  // The tree over 1 to CUT_CHUNK leaves, of which `run_tree(first, left)` reduces DEPTH at a time. The runs are joined
  // like a binary counter: `kept[level]` is the finished subtree of 2^level runs.
  template <int DEPTH, class RunTree> static GPURED_INLINE Nodes chunk_tree(const Env& env, u32 count, RunTree run_tree) {
    constexpr int LEVELS = log2_of(CUT_CHUNK / DEPTH), UNROLL = Pipeline::OUTLINED ? 1 : LEVELS;
    Nodes kept[LEVELS] = {};
#pragma unroll 1
    for (u32 run = 0;; run++) {
      Nodes nodes = run_tree(run * DEPTH, count - run * DEPTH);
      const bool is_last = (run + 1) * DEPTH >= count;
      const u32 carried = run & ~(run + 1), joined = is_last ? run : carried;
#pragma unroll UNROLL
      for (int level = 0; level < LEVELS; level++) {
        if (joined >> level & 1) {
          join(env, kept[level], nodes);
          nodes = kept[level];
        } else if (carried + 1 == 1 << level && !is_last) {
          kept[level] = nodes;
        }
      }
      if (is_last) return nodes;
    }
  }

  // The tree over `count` rows of the bundle at `top`, from row `first` of the segment that starts at `begin`.
  static GPURED_INLINE Nodes rows_tree(const Space<Pipeline>& space, const Arguments& args, const Env& env, Place top, u64 begin,
                                       u64 first, u32 count) {
    constexpr int DEPTH = Policy::DEPTH;
    return chunk_tree<DEPTH>(env, count, [&](u32 done, u32 left) {
      // The last row stands in for those past the end, so that no branch stands between the loads.
      u64 rows[DEPTH];
      typename Pipeline::Operands::template Pack<WIDTH, Span::Whole> packs[DEPTH];
#pragma unroll
      for (u32 i = 0; i < DEPTH; i++) rows[i] = index_through<Policy::ORDER_BYTES>(args.order, begin + first + (done + lesser(i, left - 1)));
#pragma unroll
      for (u32 i = 0; i < DEPTH; i++) packs[i].load(space.template item<false>(top, rows[i]), space.outer[0].strides);
      const auto get = [&](int i) {
        packs[i].settle();
        return lift_row<Pipeline, WIDTH>(env, packs[i], 0, Policy::ORDER_BYTES ? rows[i] : rows[i] - begin);
      };
      return thread_tree<DEPTH>(env, get, left);
    });
  }

  // Joins chunk `index` to the others of the `count` of its segment. True in the thread that ends up with the root.
  static GPURED_INLINE bool join_chunks(const Arguments& args, const Env& env, u64 window, u64 bundle, u64 index, u64 count,
                                        Nodes& nodes) {
    constexpr int DEPTH = Policy::PARTIAL_DEPTH;
    Partials level{env, args.partials};
    level.skip(2 * window * args.bundles + bundle);
#pragma unroll 1
    for (u32* tickets = args.tickets + window * args.bundles + bundle; count > 1; index /= CUT_CHUNK) {
      const u64 eldest = index - index % CUT_CHUNK;
      const u32 siblings = lesser<u64>(count - eldest, CUT_CHUNK);
      level.store(index * args.bundles, nodes);
      if (!thread_arrives_last(tickets + index / CUT_CHUNK * args.bundles, siblings)) return false;
      nodes = chunk_tree<DEPTH>(env, siblings, [&](u32 done, u32 left) {
        typename Partials::template Pack<1, Span::Whole> packs[DEPTH];
#pragma unroll
        for (u32 i = 0; i < DEPTH; i++) {
          Partials sibling = level;
          sibling.skip((eldest + done + lesser(i, left - 1)) * args.bundles);
          sibling.load(packs[i], 0);
        }
        return thread_tree<DEPTH>(env, [&](int i) { return level.lift(packs[i], 0, 0); }, left);
      });
      level.skip(count * args.bundles);
      count = ceil_div<u64>(count, CUT_CHUNK);
      tickets += count * args.bundles;
    }
    return true;
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    const u64 thread = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    const u64 task = (thread | args.bundles) >> 32 ? thread / args.bundles : u32(thread) / u32(args.bundles);
    const u64 bundle = thread - task * args.bundles;
    // The windows come first, since their chunks are full and have others waiting for them.
    const bool is_window = task < args.windows;
    const u64 segment = is_window ? load_input(args.reaching + task) - 1 : task - args.windows;
    if (segment >= args.segments) return;
    const u64 begin = index_through<Policy::OFFSET_BYTES>(args.offsets, segment);
    const u64 length = index_through<Policy::OFFSET_BYTES>(args.offsets, segment + 1) - begin;
    const u64 chunk = is_window ? task - begin / CUT_CHUNK : 0, first = chunk * CUT_CHUNK;
    if (is_window && first >= length) return;

    const auto top = common.space.template group<true>(bundle * WIDTH);
    Nodes nodes{};
    if (length) nodes = rows_tree(common.space, args, env, top.place, begin, first, lesser<u64>(length - first, CUT_CHUNK));
    if (!join_chunks(args, env, begin / CUT_CHUNK, bundle, chunk, ceil_div<u64>(length, CUT_CHUNK), nodes)) return;
    deliver(common, env, nodes, length == 0, top.output + segment * args.output_stride, common.space.outer[0].output_stride);
  }
};

}  // namespace gpured
