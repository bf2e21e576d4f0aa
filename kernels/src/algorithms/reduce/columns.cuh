// Groups of one length, read across: the columns of a matrix, and `stack`.
//
// A thread takes a bundle of neighbouring columns, a run of rows at a time. A block is `across` bundles wide and `down`
// runs high, and moves down `passes` times. Blocks that lie one below another form a strip, and join their results.
#pragma once

#include "../../layers/grid.cuh"
#include "../../layers/order.cuh"
#include "../../layers/sequence.cuh"
#include "deliver.cuh"

namespace gpured {

// The results of other blocks that a thread joins in registers, and the branching of the tree in shared memory.
GPURED_SHARED constexpr u32 FAN_IN = 4;

GPURED_SHARED struct ColumnsPolicy {
  static constexpr int WIDTH = 1;                  // columns of a bundle
  static constexpr bool SPANS_DIMENSIONS = false;  // whether those may differ in more than the first outer one
  static constexpr int DEPTH = 1;                  // rows of a run
  static constexpr int PACK = 1;                   // rows that lie side by side in memory, where a bundle is one column
  static constexpr int BUNDLES = 1;                // of a thread; more than one only if a run spans all rows
  static constexpr int RISE = 1;                   // as in `layers/order.cuh`
  static constexpr int TILE_ACROSS = 0;            // if not 0, a block has so many of the near bundles, RISE times over
  static constexpr int PASSES = 1;                 // the most passes of a block; each takes a slot a thread in shared memory
  static constexpr bool COMPUTE_BOUND = false;     // do without the fast paths that copy the operator's code many times
};

GPURED_SHARED struct ColumnsArguments {
  usize length;        // rows
  usize columns;       // the places of the outer dimensions that bundles span; the others count matrices
  usize row_bundles;   // of one matrix
  usize near_bundles;  // of the matrices that lie side by side in memory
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

  static constexpr int WIDTH = Policy::WIDTH, DEPTH = Policy::DEPTH, PACK = Policy::PACK, PASSES = Policy::PASSES;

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

  struct Bundle {
    typename Space<Pipeline>::Located top;
    u64 first_group;
    u32 skipped;
  };

  // A last bundle that would stick out moves left instead. Of 10 columns in bundles of 4, the third bundle reduces
  // columns 6-9, and delivers only 8 and 9.
  static GPURED_INLINE Bundle find(const Space<Pipeline>& space, const Arguments& args, u64 bundle) {
    const u64 matrix = Pipeline::OUTER_RANK == 1 ? 0
                       : Pipeline::WIDE_INDICES  ? bundle / args.row_bundles
                                                 : u32(bundle) / u32(args.row_bundles);
    const u64 wanted = (bundle - matrix * args.row_bundles) * WIDTH, column = lesser(wanted, args.columns - WIDTH);
    const u64 group = WIDTH == 1 ? bundle : matrix * args.columns + column;
    return {space.template group<PACK == 1>(group), group, WIDTH == 1 ? 0 : u32(wanted - column)};
  }

  // The rows from `row` on of one bundle. Unless it is FULL it has `count` of them, which is a multiple of PACK.
  template <bool FULL> struct Run {
    typename Pipeline::Operands::template Pack<WIDTH * PACK, Span::Whole> packs[DEPTH / PACK];

    GPURED_INLINE void load(const Space<Pipeline>& space, Place top, u64 row, u32 count) {
      constexpr bool PACKS_DOWN = PACK > 1;
      Place place = top;
#pragma unroll
      for (int i = 0; i < DEPTH; i += PACK) {
        if (!FULL && i >= count) continue;
        place = Items::STRAIGHT && i > 0 ? space.template item<PACKS_DOWN>(place, PACK) : space.template item<PACKS_DOWN>(top, row + i);
        packs[i / PACK].load(place, PACKS_DOWN ? space.inner[0].strides : space.outer[0].strides);
      }
    }

    GPURED_INLINE Nodes tree(const Env& env, u64 row, u32 count) {
      const auto get = [&](int i) {
        if (i % PACK == 0) packs[i / PACK].settle();
        // This is row + i, spelled so that the compiler sees that positions differ in their low bits only.
        return lift_row<Pipeline, WIDTH>(env, packs[i / PACK], i % PACK, (row & ~u64(DEPTH - 1)) | i);
      };
      return thread_tree<DEPTH>(env, get, FULL ? DEPTH : count);
    }
  };

  template <bool FULL>
  static GPURED_INLINE Nodes run_tree(const Space<Pipeline>& space, const Env& env, Place top, u64 row, u32 count) {
    // In a loop, the compiler would otherwise keep the last run's registers alive for whatever is not loaded.
    Run<FULL> run{};
    run.load(space, top, row, count);
    return run.tree(env, row, count);
  }

  static GPURED_INLINE void deliver_bundle(const Common<Pipeline>& common, const Env& env, const Nodes& roots, const Bundle& bundle) {
    if constexpr (Policy::SPANS_DIMENSIONS) {
#pragma unroll
      for (u32 i = 0; i < WIDTH; i++) {
        const u64 output = common.space.template group<true>(bundle.first_group + i).output;
        if (i >= bundle.skipped) deliver(common, env, gpured::Nodes<Pipeline, 1>{roots.of[i]}, false, output);
      }
    } else {
      deliver(common, env, roots, false, bundle.top.output, common.space.outer[0].output_stride, bundle.skipped);
    }
  }

  // Joins the blocks of a strip, level by level. At each level the last of a family of `radix` blocks to arrive joins
  // their results, and goes on. True in the one block that ends up with the root.
  static GPURED_INLINE bool join_blocks(const Arguments& args, const Env& env, const Thread& thread, Nodes& nodes) {
    const u32 strips = args.strips, strip = blockIdx.x % strips, radix = thread.down * PASSES * FAN_IN;
    const u64 bundle = in_turns<Policy::RISE>(u64(strip) * thread.across + thread.x, args.near_bundles);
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

  // With so few rows, one bundle would keep too few bytes in flight.
  static GPURED_INLINE void run_several(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    constexpr int BUNDLES = Policy::BUNDLES;
    const u32 rows = DEPTH <= 2 ? DEPTH : args.length;
    Bundle bundles[BUNDLES];
    Run<DEPTH <= 2> runs[BUNDLES] = {};
    bool exist[BUNDLES];
#pragma unroll
    for (int i = 0; i < BUNDLES; i++) {
      const u64 number = in_turns<Policy::RISE>((u64(blockIdx.x) * BUNDLES + i) * THREADS + threadIdx.x, args.near_bundles);
      exist[i] = number < args.bundles;
      bundles[i] = find(common.space, args, exist[i] ? number : 0);
      runs[i].load(common.space, bundles[i].top.place, 0, rows);
    }
#pragma unroll
    for (int i = 0; i < BUNDLES; i++) {
      if (exist[i]) deliver_bundle(common, env, runs[i].tree(env, 0, rows), bundles[i]);
    }
  }

  // The same where results lie across their groups. Lanes that took those in turns would each read another page, so the
  // roots go through shared memory.
  static GPURED_INLINE void run_tile(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    constexpr u32 BUNDLES = Policy::BUNDLES, ACROSS = Policy::TILE_ACROSS, RISE = Policy::RISE, PITCH = RISE | 1;
    __shared__ gpured::Nodes<Pipeline, 1> roots[WIDTH * ACROSS * PITCH];
    const u32 near = args.near_bundles, far = u32(args.bundles) / near, strips = ceil_div(near, ACROSS), levels = ceil_div(far, RISE);
    // Blocks that share sectors follow each other soon.
    const u32 left = (strips < levels ? blockIdx.x % strips : blockIdx.x / levels) * ACROSS;
    const u32 top = (strips < levels ? blockIdx.x / strips : blockIdx.x % levels) * RISE;
    const u32 width = lesser(near - left, ACROSS), height = lesser(far - top, RISE), rows = DEPTH <= 2 ? DEPTH : args.length;
    const auto bundle_at = [&](u32 x, u32 y) { return find(common.space, args, (top + y) * near + left + x); };

    const auto x = [](u32 i) { return (i * THREADS + threadIdx.x) % ACROSS; };
    const auto y = [](u32 i) { return (i * THREADS + threadIdx.x) / ACROSS; };
    Run<DEPTH <= 2> runs[BUNDLES] = {};
#pragma unroll
    for (u32 i = 0; i < BUNDLES; i++) runs[i].load(common.space, bundle_at(lesser(x(i), width - 1), lesser(y(i), height - 1)).top.place, 0, rows);
#pragma unroll
    for (u32 i = 0; i < BUNDLES; i++) {
      if (y(i) >= height) continue;
      const Nodes nodes = runs[i].tree(env, 0, rows);
#pragma unroll
      for (u32 k = 0; k < WIDTH; k++) roots[(k * ACROSS + x(i)) * PITCH + y(i)].of[0] = nodes.of[k];
    }
    __syncthreads();
#pragma unroll 2
    for (u32 index = threadIdx.x; index < width * WIDTH * RISE; index += THREADS) {
      const u32 x = index / RISE / WIDTH, k = index / RISE % WIDTH, y = index % RISE;
      const Bundle bundle = bundle_at(x, y);
      if (y >= height || k < bundle.skipped) continue;
      deliver(common, env, roots[(k * ACROSS + x) * PITCH + y], false, common.space.template group<true>(bundle.first_group + k).output);
    }
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    if constexpr (Policy::TILE_ACROSS > 0) run_tile(common, args, env);
    else if constexpr (Policy::BUNDLES > 1) run_several(common, args, env);
    else run_strip(common, args, env);
  }

  static GPURED_INLINE void run_strip(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    const u32 across = args.across, down = args.down, strips = args.strips;
    const u32 x = threadIdx.x % across, y = threadIdx.x / across;
    const u64 number = in_turns<Policy::RISE>(u64(blockIdx.x % strips) * across + x, args.near_bundles);
    alignas(SLOT_ALIGN<Nodes>) __shared__ Nodes slots[THREADS * PASSES];
    const Thread thread{x, y, across, down, number < args.bundles && y < down, slots};
    const Bundle bundle = find(common.space, args, number);

    const u32 share = args.passes * down * DEPTH;
    const u64 first_row = u64(blockIdx.x / strips) * share;
    const u32 rows = lesser<u64>(args.length - first_row, share);
    Nodes nodes = block_tree(env, thread, ceil_div<u32>(rows, DEPTH), [&](u32 run) {
      const u32 left = rows - run * DEPTH;
      const u64 row = first_row + run * DEPTH;
      if (!Policy::COMPUTE_BOUND && left >= DEPTH) return run_tree<true>(common.space, env, bundle.top.place, row, DEPTH);
      return run_tree<false>(common.space, env, bundle.top.place, row, left);
    });
    if (join_blocks(args, env, thread, nodes) && thread.used && y == 0) deliver_bundle(common, env, nodes, bundle);
  }
};

}  // namespace gpured
