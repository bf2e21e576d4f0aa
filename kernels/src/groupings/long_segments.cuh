// Segments that are listed as tasks: the long ones among ragged segments, the vectors of `each`, and the subtrees of a
// partial result. A warp takes a chunk, and the last warp to finish one of a segment's chunks joins them.
namespace gpured {

struct Work {
  const Offset* offsets;
  const u64* tasks;
  const u64* task_count;
  u64 chunk_log2;
  u64 counts_through;  // whether positions run on through the segments, from `first_position`
  u64 first_position;
  u64 segments, last_ticket;  // for a call that signals the host, in which every segment has a task
};
using Params = Arguments<Work>;

GPURED_INLINE void reduce_chunk(const Call& call, const Work& work, const Env& env, u64 segment, u32 chunk) {
  const u32 chunk_log2 = work.chunk_log2;
  const u64 begin = __ldg(work.offsets + segment), length = __ldg(work.offsets + segment + 1) - begin;
  const u64 size = u64(1) << chunk_log2, skipped = chunk * size;

  Place origin = call.origin;
  if constexpr (LIST == List::Each) origin.at[0] = __ldg(call.list + segment);
  const u64 first = LIST == List::Each ? 0 : begin, position = work.counts_through ? work.first_position + begin : 0;
  const Items items(call, env, origin, first + skipped, position + skipped);
  Nodes nodes{};
  if (length) nodes = warp_tree(items, lesser(length - skipped, size));

  if (length > size) {
    // No other segment of several chunks starts in this window, and twice the window leaves room for the partials.
    const u64 window = begin >> chunk_log2;
    const u32 chunks = (length + size - 1) >> chunk_log2;
    Partials partials{env, call.partials};
    partials.skip(2 * window);
    if (lane_index() == 0) partials.store(chunk, nodes);
    if (!warp_arrives_last(call.tickets + window, chunks)) return;
    nodes = warp_tree(partials, chunks);
  }
  if (lane_index() != 0) return;
  deliver(call, env, nodes, length == 0, segment);
  if (!call.signal) return;
  __threadfence_system();
  if (thread_arrives_last(call.tickets + work.last_ticket, work.segments)) signal_host(call);
}

GPURED_INLINE void reduce(const Call& call, const Work& work, const Env& env) {
  const u64 count = __ldg(work.task_count);
  const u64 warps = blockDim.x / 32;
#pragma unroll 1
  for (u64 index = blockIdx.x * warps + warp_index(); index < count; index += gridDim.x * warps) {
    const u64 task = __ldg(work.tasks + index);
    reduce_chunk(call, work, env, task >> CHUNK_BITS, task & ((1 << CHUNK_BITS) - 1));
    __syncwarp();
  }
}

}  // namespace gpured
