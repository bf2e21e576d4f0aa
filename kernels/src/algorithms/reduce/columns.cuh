// Groups of one length, read across: the columns of a matrix, and `stack`.
//
// A thread takes a bundle of neighbouring columns, a run of rows at a time. A block is `across` bundles wide and `down`
// runs high, and moves down `passes` times. Blocks that lie one below another form a strip, and join their results.
#pragma once

#include "../../layers/grid.cuh"
#include "../../layers/sequence.cuh"
#include "deliver.cuh"

namespace gpured {

// The results of other blocks that a thread joins in registers, and the branching of the tree in shared memory.
GPURED_SHARED constexpr u32 FAN_IN = 4;

GPURED_SHARED struct ColumnsPolicy {
  static constexpr int WIDTH = 1;               // columns of a bundle
  static constexpr int DEPTH = 1;               // rows of a run
  static constexpr int PASSES = 1;              // the most passes of a block; each takes a slot a thread in shared memory
  static constexpr bool COMPUTE_BOUND = false;  // do without the fast paths that copy the operator's code many times
};

GPURED_SHARED struct ColumnsArguments {
  usize length;        // rows
  usize columns;       // the extent of the first outer dimension; the others count matrices
  usize row_bundles;   // of one matrix
  usize bundles;       // of all matrices
  usize across, down;  // threads of a block
  usize strips;
  usize passes;
  usize parts;       // blocks of a strip
  Address partials;  // level by level, a row of all bundles for each block of a strip
  u32* tickets;      // level by level, one for each family of blocks in each strip
};

template <class Pipeline, class Policy> struct Columns {
  using Arguments = ColumnsArguments;
  using Env = typename Pipeline::Env;
  using Items = gpured::Items<Pipeline, Policy::WIDTH>;
  using Nodes = typename Items::Nodes;
  using Place = typename Items::Place;
  using Partials = gpured::Partials<Nodes>;

  static constexpr int WIDTH = Policy::WIDTH, DEPTH = Policy::DEPTH, PASSES = Policy::PASSES;

  // Where a thread stands in its block.
  struct Thread {
    u32 x, y, across, down;
    bool used;
    Nodes* slots;  // the block's, one for each run of each bundle
  };

  // The tree over `runs` subtrees a bundle, where `reduce_run(i)` gives the i-th. Threads with y == 0 get it.
  template <class ReduceRun>
  static GPURED_INLINE Nodes block_tree(const Env& env, const Thread& thread, u32 runs, ReduceRun reduce_run) {
    const auto slot = [&](u32 run) -> Nodes& { return thread.slots[run * thread.across + thread.x]; };
    Nodes nodes{};
#pragma unroll 1
    for (u32 run = thread.y; thread.used && run < runs; run += thread.down) {
      nodes = reduce_run(run);
      if (runs > 1) slot(run) = nodes;
    }
    // Each level joins FAN_IN slots into the first of them: 0-3 and 4-7, and then 0, 4, 8 and 12.
#pragma unroll 1
    for (u32 gap = 1, count = runs; count > 1; gap *= FAN_IN, count = ceil_div(count, FAN_IN)) {
      __syncthreads();
#pragma unroll 1
      for (u32 first = thread.y * FAN_IN; thread.used && first < count; first += thread.down * FAN_IN) {
        nodes = thread_tree<FAN_IN>(env, [&](int i) { return slot((first + i) * gap); }, count - first);
        slot(first * gap) = nodes;
      }
    }
    return nodes;
  }

  // The tree over the run from `row` on, of the bundle that starts at `top`. Unless it is FULL it has `count` rows.
  template <bool FULL>
  static GPURED_INLINE Nodes run_tree(const Space<Pipeline>& space, const Env& env, Place top, u64 row, u32 count) {
    typename Pipeline::Operands::template Pack<WIDTH, Span::Whole> packs[DEPTH];
    Place place = top;
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
      if (!FULL && i >= count) continue;
      place = Items::STRAIGHT && i > 0 ? space.template item<false>(place, 1) : space.template item<false>(top, row + i);
      packs[i].load(place, space.outer[0].strides);
    }
    const auto get = [&](int i) {
      packs[i].settle();
      // This is row + i, spelled so that the compiler sees that positions differ in their low bits only.
      return lift_row<Pipeline, WIDTH>(env, packs[i], 0, (row & ~u64(DEPTH - 1)) | i);
    };
    return thread_tree<DEPTH>(env, get, FULL ? DEPTH : count);
  }

  // Joins the blocks of a strip, level by level. At each level the last of a family of `radix` blocks to arrive joins
  // their results, and goes on. True in the one block that ends up with the root.
  static GPURED_INLINE bool join_blocks(const Arguments& args, const Env& env, const Thread& thread, Nodes& nodes) {
    const u32 strips = args.strips, strip = blockIdx.x % strips, radix = thread.down * PASSES * FAN_IN;
    const u64 bundle = u64(strip) * thread.across + thread.x;
    Partials level{env, args.partials + bundle * sizeof(Nodes)};
    u32* tickets = args.tickets + strip;
#pragma unroll 1
    for (u32 count = args.parts, index = blockIdx.x / strips; count > 1; index /= radix) {
      const u32 eldest = index - index % radix, siblings = lesser(count - eldest, radix);
      if (thread.used && thread.y == 0) level.store(index * args.bundles, nodes);
      if (!block_arrives_last(tickets + u64(index / radix) * strips, siblings)) return false;
      nodes = block_tree(env, thread, ceil_div(siblings, FAN_IN), [&](u32 run) {
        typename Partials::template Pack<1, Span::Whole> packs[FAN_IN];
        const u32 left = siblings - run * FAN_IN;
#pragma unroll
        for (u32 i = 0; i < FAN_IN; i++) {
          Partials sibling = level;
          sibling.skip((eldest + run * FAN_IN + i) * args.bundles);
          if (i < left) sibling.load(packs[i], 0);
        }
        return thread_tree<FAN_IN>(env, [&](int i) { return level.lift(packs[i], 0, 0); }, left);
      });
      level.skip(count * args.bundles);
      count = ceil_div(count, radix);
      tickets += u64(count) * strips;
    }
    return true;
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    const u32 across = args.across, down = args.down, strips = args.strips;
    const u32 x = threadIdx.x % across, y = threadIdx.x / across;
    const u64 bundle = u64(blockIdx.x % strips) * across + x;
    alignas(SLOT_ALIGN<Nodes>) __shared__ Nodes slots[THREADS * PASSES];
    const Thread thread{x, y, across, down, bundle < args.bundles && y < down, slots};

    const u64 matrix = Pipeline::OUTER_RANK == 1 ? 0
                       : Pipeline::WIDE_INDICES  ? bundle / args.row_bundles
                                                 : u32(bundle) / u32(args.row_bundles);
    // A last bundle that would stick out moves left instead. Of 10 columns in bundles of 4, the third bundle reduces
    // columns 6-9, and delivers only 8 and 9.
    const u64 wanted = (bundle - matrix * args.row_bundles) * WIDTH, column = lesser(wanted, args.columns - WIDTH);
    const auto top = common.space.template group<true>(matrix * args.columns + column);

    const u32 share = args.passes * down * DEPTH;
    const u64 first_row = u64(blockIdx.x / strips) * share;
    const u32 rows = lesser<u64>(args.length - first_row, share);
    Nodes nodes = block_tree(env, thread, ceil_div<u32>(rows, DEPTH), [&](u32 run) {
      const u32 left = rows - run * DEPTH;
      const u64 row = first_row + run * DEPTH;
      if (!Policy::COMPUTE_BOUND && left >= DEPTH) return run_tree<true>(common.space, env, top.place, row, DEPTH);
      return run_tree<false>(common.space, env, top.place, row, left);
    });
    if (join_blocks(args, env, thread, nodes) && thread.used && y == 0) {
      deliver(common, env, nodes, false, top.output, common.space.outer[0].output_stride, wanted - column);
    }
  }
};

}  // namespace gpured
