// One group whose lines lie side by side in memory, as in a transposed view. A block reads across several lines, and
// leaves a node for each aligned chunk of the group. A launch of `rows` then joins those.
namespace gpured {

struct Work {
  u64 length;
  u64 line;  // the items of one
  u64 across, down;
  u64 strips;      // blocks side by side
  u64 share;       // of each line, for a block; a multiple of CHUNK
  u64 first_node;  // among the partials
};
using Params = Arguments<Work>;

// A thread reduces runs of DEPTH items, which shared memory joins to chunks.
constexpr u32 CHUNK_RUNS = 8, CHUNK = CHUNK_RUNS * DEPTH;

GPURED_INLINE void reduce(const Call& call, const Work& work, const Env& env) {
  const u32 across = work.across, down = work.down, strips = work.strips;
  const u32 x = threadIdx.x % across, y = threadIdx.x / across;
  const u64 line_start = (u64(blockIdx.x % strips) * across + x) * work.line, row = blockIdx.x / strips * work.share;

  // A chunk belongs to the line and the block in which it starts.
  const auto next_chunk = [&](u64 row) { return ceil_div<u64>(line_start + lesser(row, work.line), CHUNK) * CHUNK; };
  const u64 first = next_chunk(row), end = y < down ? lesser(next_chunk(row + work.share), work.length) : 0;
  alignas(SLOT_ALIGN) __shared__ Nodes slots[THREADS * PASSES];
  const auto slot = [&](u64 at) -> Nodes& { return slots[u32(at - first) / DEPTH * across + x]; };

  // Lines meet their first chunk in different rows. Lanes stay within a run of each other, so that they share loads.
#pragma unroll 1
  for (u64 at = ((line_start + row) / DEPTH + y) * DEPTH; at < end; at += down * DEPTH) {
    if (at >= first) slot(at) = scattered_tree<DEPTH>(Items(call, env, call.origin, at, at), lesser<u64>(end - at, DEPTH));
  }
  __syncthreads();
#pragma unroll 1
  for (u64 at = first + y * CHUNK; at < end; at += down * CHUNK) {
    const u32 runs = ceil_div<u32>(lesser<u64>(end - at, CHUNK), DEPTH);
    const Nodes nodes = thread_tree<CHUNK_RUNS>(env, [&](int i) { return slot(at + i * DEPTH); }, runs);
    Partials{env, call.partials}.store(work.first_node + at / CHUNK, nodes);
  }
}

}  // namespace gpured
