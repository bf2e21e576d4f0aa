// Groups whose lines lie side by side in memory, as in a transposed or a channels-last view. A block reads across several
// lines, of one group or of several, and leaves a node for each aligned chunk of a group. A launch of `Rows` then joins those.
#pragma once

#include "../../layers/pipeline.cuh"
#include "../../layers/sequence.cuh"

namespace gpured {

// A thread reduces a run of items, and this many runs are joined to a chunk in shared memory.
GPURED_SHARED constexpr u32 CHUNK_RUNS = 8;

// The most dimensions along which lines may lie.
GPURED_SHARED constexpr int LINE_DIGITS = 8;

GPURED_SHARED struct TransposedPolicy {
  static constexpr int DEPTH = 1;   // items of a run
  static constexpr int PASSES = 1;  // the most runs of a thread; each takes a slot in shared memory
};

GPURED_SHARED struct TransposedArguments {
  usize length;
  usize line;                  // items of a line
  usize lines, group_lines;    // of all groups, and of one; they are numbered group by group
  usize rank;                  // the dimensions along which they lie
  usize extents[LINE_DIGITS];  // of those, nearest in memory first
  usize units[LINE_DIGITS];    // what a step along each adds to a line's number
  usize across, down;          // threads of a block: one for each of `across` lines, `down` times over
  usize strips;                // blocks side by side
  usize share;                 // of each line, for a block; a multiple of a chunk
  Address nodes;               // one a chunk
};

template <class Pipeline, class Policy> struct Transposed {
  using Arguments = TransposedArguments;
  using Env = typename Pipeline::Env;
  using Items = gpured::Items<Pipeline, 1>;
  using Nodes = typename Items::Nodes;

  static constexpr int DEPTH = Policy::DEPTH;
  static constexpr u32 CHUNK = CHUNK_RUNS * DEPTH;

  // The number of the line that is `index`-th in memory.
  static GPURED_INLINE u32 line_number(const Arguments& args, u32 index) {
    u32 number = 0;
#pragma unroll
    for (int d = 0; d < LINE_DIGITS; d++) {
      if (d < args.rank) number += index % u32(args.extents[d]) * u32(args.units[d]), index /= u32(args.extents[d]);
    }
    return number;
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    const u32 across = args.across, down = args.down, strips = args.strips;
    const u32 x = threadIdx.x % across, y = threadIdx.x / across;
    const u32 index = blockIdx.x % strips * across + x, number = line_number(args, index), group = number / u32(args.group_lines);
    const u64 line_start = (number - group * args.group_lines) * args.line, row = blockIdx.x / strips * args.share;
    const auto start = common.space.template group<false>(group).place;

    // A chunk belongs to the line and the block in which it starts. With lines of 1,000 items and chunks of 128, the
    // first line has the items 0-1,023, and the second starts at its own item 24.
    const auto next_chunk = [&](u64 row) { return ceil_div<u64>(line_start + lesser(row, args.line), CHUNK) * CHUNK; };
    const u64 first = next_chunk(row), end = y < down && index < args.lines ? lesser(next_chunk(row + args.share), args.length) : 0;
    alignas(SLOT_ALIGN<Nodes>) __shared__ Nodes slots[THREADS * Policy::PASSES];
    const auto slot = [&](u64 at) -> Nodes& { return slots[u32(at - first) / DEPTH * across + x]; };

    // So lines meet their first chunk in different rows. Each lane still starts at the block's first row and skips the
    // runs that are not its own: the lanes then stay within a run of each other, and their loads coalesce.
#pragma unroll 1
    for (u64 at = ((line_start + row) / DEPTH + y) * DEPTH; at < end; at += down * DEPTH) {
      if (at < first) continue;
      slot(at) = scattered_tree<DEPTH, true>(Items(common.space, env, start, at, at), lesser<u64>(end - at, DEPTH));
    }
    __syncthreads();
#pragma unroll 1
    for (u64 at = first + y * CHUNK; at < end; at += down * CHUNK) {
      const u32 runs = ceil_div<u32>(lesser<u64>(end - at, CHUNK), DEPTH);
      const Nodes nodes = thread_tree<CHUNK_RUNS>(env, [&](int i) { return slot(at + i * DEPTH); }, runs);
      Partials<Nodes>{env, args.nodes}.store(group * ceil_div<u64>(args.length, CHUNK) + at / CHUNK, nodes);
    }
  }
};

}  // namespace gpured
