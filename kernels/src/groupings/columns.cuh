// Groups of one length, read across: columns, and `stack`. A thread takes WIDTH neighbouring columns (a bundle) and
// runs of DEPTH rows. A block is `across` bundles by `down` runs, and makes up to PASSES passes.
namespace gpured {

struct Work {
  u64 length;
  u64 columns;  // along the first outer dimension; outer[0].extent is that too
  u64 row_bundles, bundles;
  u64 across, down;
  u64 strips;  // blocks side by side
  u64 passes;
  u64 parts;  // blocks one below another
};
using Params = Arguments<Work>;

// Partials that a thread joins before they go to shared memory, and the branching of the tree there.
constexpr u32 FAN_IN = 4;

struct Seat {
  u32 x, y, across, down;
  bool used;
  Nodes* slots;  // the block's, one for each run of each bundle
};

// The tree over `runs` subtrees a bundle, where `reduce_run(i)` gives the i-th. Threads with y == 0 get it.
template <class ReduceRun>
GPURED_INLINE Nodes block_tree(const Env& env, const Seat& seat, u32 runs, ReduceRun reduce_run) {
  const auto slot = [&](u32 run) -> Nodes& { return seat.slots[run * seat.across + seat.x]; };
  Nodes nodes{};
#pragma unroll 1
  for (u32 run = seat.y; seat.used && run < runs; run += seat.down) {
    nodes = reduce_run(run);
    if (runs > 1) slot(run) = nodes;
  }
#pragma unroll 1
  for (u32 gap = 1, count = runs; count > 1; gap *= FAN_IN, count = ceil_div(count, FAN_IN)) {
    __syncthreads();
#pragma unroll 1
    for (u32 first = seat.y * FAN_IN; seat.used && first < count; first += seat.down * FAN_IN) {
      nodes = thread_tree<FAN_IN>(env, [&](int i) { return slot((first + i) * gap); }, count - first);
      slot(first * gap) = nodes;
    }
  }
  return nodes;
}

template <bool FULL> GPURED_INLINE Nodes run_tree(const Call& call, const Env& env, Place top, u64 row, u32 count) {
  Leaves::Pack<WIDTH, Span::Whole> packs[DEPTH];
  Place place = top;
#pragma unroll
  for (int i = 0; i < DEPTH; i++) {
    if (!FULL && i >= count) continue;
    place = Items::STRAIGHT && i > 0 ? item_place<false>(call, place, 1) : item_place<false>(call, top, row + i);
    packs[i].load(place, call.outer[0].strides);
  }
  const auto get = [&](int i) {
    packs[i].settle();
    return lift_row(env, packs[i], 0, (row & ~u64(DEPTH - 1)) | i);
  };
  return thread_tree<DEPTH>(env, get, FULL ? DEPTH : count);
}

// Joins the blocks of a strip, level by level. True in the one block that ends up with the root.
GPURED_INLINE bool climb(const Call& call, const Work& work, const Env& env, const Seat& seat, Nodes& nodes) {
  const u32 strips = work.strips, strip = blockIdx.x % strips, radix = seat.down * PASSES * FAN_IN;
  const u64 bundle = u64(strip) * seat.across + seat.x;
  Partials level{env, call.partials + bundle * sizeof(Nodes)};
  u32* tickets = call.tickets + strip;
#pragma unroll 1
  for (u32 count = work.parts, index = blockIdx.x / strips; count > 1; index /= radix) {
    const u32 eldest = index - index % radix, siblings = lesser(count - eldest, radix);
    if (seat.used && seat.y == 0) level.store(index * work.bundles, nodes);
    if (!block_arrives_last(tickets + u64(index / radix) * strips, siblings)) return false;
    nodes = block_tree(env, seat, ceil_div(siblings, FAN_IN), [&](u32 run) {
      Partials::Pack<1, Span::Whole> packs[FAN_IN];
      const u32 left = siblings - run * FAN_IN;
#pragma unroll
      for (u32 i = 0; i < FAN_IN; i++) {
        Partials sibling = level;
        sibling.skip((eldest + run * FAN_IN + i) * work.bundles);
        if (i < left) sibling.load(packs[i], 0);
      }
      return thread_tree<FAN_IN>(env, [&](int i) { return level.lift(packs[i], 0, 0); }, left);
    });
    level.skip(count * work.bundles);
    count = ceil_div(count, radix);
    tickets += u64(count) * strips;
  }
  return true;
}

GPURED_INLINE void reduce(const Call& call, const Work& work, const Env& env) {
  const u32 across = work.across, down = work.down, strips = work.strips;
  const u32 x = threadIdx.x % across, y = threadIdx.x / across;
  const u64 bundle = u64(blockIdx.x % strips) * across + x;
  alignas(SLOT_ALIGN) __shared__ Nodes slots[THREADS * PASSES];
  const Seat seat{x, y, across, down, bundle < work.bundles && y < down, slots};

  // A last bundle that would stick out moves left instead, and reduces some columns a second time.
  const u64 batch = OUTER_RANK == 1 ? 0 : WIDE_INDICES ? bundle / work.row_bundles : u32(bundle) / u32(work.row_bundles);
  const u64 wanted = (bundle - batch * work.row_bundles) * WIDTH, column = lesser(wanted, work.columns - WIDTH);
  const Located top = locate<true>(call.origin, call.outer, batch * work.columns + column);

  const u32 share = work.passes * down * DEPTH;
  const u64 first_row = u64(blockIdx.x / strips) * share;
  const u32 rows = lesser<u64>(work.length - first_row, share);
  Nodes nodes = block_tree(env, seat, ceil_div<u32>(rows, DEPTH), [&](u32 run) {
    const u32 left = rows - run * DEPTH;
    const u64 row = first_row + run * DEPTH;
    if (!COMPACT && left >= DEPTH) return run_tree<true>(call, env, top.place, row, DEPTH);
    return run_tree<false>(call, env, top.place, row, left);
  });
  if (climb(call, work, env, seat, nodes) && seat.used && y == 0) {
    deliver(call, env, nodes, false, top.output, call.outer[0].output_stride, wanted - column);
  }
}

}  // namespace gpured
