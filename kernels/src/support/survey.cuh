// Checks offsets and lists the chunks of their longer segments, ahead of the kernels that reduce them.
namespace gpured {

struct Survey {
  Status verdict;
  u64 task_count;
  u64 listed_starts;  // or-ed together: the lowest bit tells how well the tasks are aligned
};

// Zero between launches.
struct Tally {
  u64 task_count;
  u64 first_bad_inverted;
  u64 listed_starts;
  u32 ticket;
};

struct Params {
  const Offset* offsets;
  u64 count;  // of offsets, at least 1
  u64 items;  // below 2^63, so a negative offset lies above it
  u64 chunk_log2;
  u64 shortest_listed;
  u64* tasks;
  u64 capacity;  // enough for any sound offsets
  Tally* tally;
  Survey* survey;
};

constexpr u32 THREADS = 256, DEPTH = 4;

GPURED_INLINE u64 offset_at(const Params& p, u64 index) { return u64(i64(__ldg(p.offsets + lesser(index, p.count - 1)))); }

// Each lane brings the number of chunks of its segment, 0 for one that is not listed.
GPURED_INLINE void list_tasks(const Params& p, u64 segment, u32 chunks) {
  constexpr u32 BY_ONE_LANE = 8;
  if (!__any_sync(ALL_LANES, chunks > 0)) return;
  const u32 end = running_total(chunks);
  u64 first = lane_index() == 31 ? atomicAdd(&p.tally->task_count, u64(end)) : 0;
  first = from_lane(first, 31) + end - chunks;
  if (first + chunks > p.capacity) chunks = 0;
#pragma unroll 1
  for (u32 chunk = 0; chunk < lesser(chunks, BY_ONE_LANE); chunk++) p.tasks[first + chunk] = segment << CHUNK_BITS | chunk;
#pragma unroll 1
  for (u32 rest = __ballot_sync(ALL_LANES, chunks > BY_ONE_LANE); rest; rest &= rest - 1) {
    const u32 owner = __ffs(rest) - 1, count = from_lane(chunks, owner);
    const u64 slot = from_lane(first, owner), task = from_lane(segment, owner) << CHUNK_BITS;
#pragma unroll 1
    for (u32 chunk = BY_ONE_LANE + lane_index(); chunk < count; chunk += 32) p.tasks[slot + chunk] = task | chunk;
  }
}

GPURED_INLINE void publish(const Params& p) {
  const auto take = [](u64& count) { return atomicExch(&count, u64(0)); };
  const u64 task_count = take(p.tally->task_count), listed_starts = take(p.tally->listed_starts);
  const u64 inverted = take(p.tally->first_bad_inverted), bad = ~inverted;
  const Failure failure = Offset(-1) < 0 ? Failure::SignedOffset : Failure::UnsignedOffset;
  Status verdict{};
  if (inverted) verdict = {failure_code(failure, bad), {offset_at(p, bad), bad ? offset_at(p, bad - 1) : 0, p.items}};
  *p.survey = {verdict, task_count, listed_starts};
}

}  // namespace gpured

extern "C" __global__ void __launch_bounds__(gpured::THREADS) gpured_survey_offsets(GPURED_PARAMS p) {
  using namespace gpured;
  await_earlier_kernels();
  const u64 threads = u64(gridDim.x) * THREADS;
  u64 first_bad = ~u64(0);
  u32 starts = 0;
  for (u64 base = u64(blockIdx.x) * THREADS; base < p.count; base += threads * DEPTH) {
    // Most offsets are sound and list nothing, which a glance shows.
    bool plain = base + (DEPTH - 1) * threads + THREADS < p.count && p.shortest_listed > 0;
    if (plain) {
#pragma unroll
      for (u32 i = 0; i < DEPTH; i++) {
        const Offset* pair = p.offsets + base + i * threads + threadIdx.x;
        const u64 begin = i64(__ldg(pair)), end = i64(__ldg(pair + 1));
        plain &= (begin <= end) & (end <= p.items) & (end - begin < p.shortest_listed);
      }
    }
    if (__all_sync(ALL_LANES, plain)) continue;
#pragma unroll 1
    for (u64 row = base; row < lesser(base + DEPTH * threads, p.count); row += threads) {
      const u64 segment = row + threadIdx.x, begin = offset_at(p, segment), end = offset_at(p, segment + 1);
      const bool sound = begin <= end && end <= p.items;
      if (!sound) first_bad = lesser(first_bad, begin > p.items ? segment : segment + 1);
      const bool listed = sound && segment + 1 < p.count && end - begin >= p.shortest_listed;
      const u64 further_chunks = end == begin ? 0 : (end - begin - 1) >> p.chunk_log2;
      list_tasks(p, segment, listed ? lesser<u64>(further_chunks, (1 << CHUNK_BITS) - 1) + 1 : 0);
      if (listed) starts |= u32(begin);
    }
  }
  for (u32 distance = 1; distance < 32; distance *= 2) starts |= from_partner(starts, distance);
  // Only the lowest bit matters, and most warps find it set already.
  if (lane_index() == 0 && starts & -starts & ~__ldcg(&p.tally->listed_starts)) atomicOr(&p.tally->listed_starts, u64(starts));
  if (~first_bad) atomicMax(&p.tally->first_bad_inverted, ~first_bad);
  if (block_arrives_last(&p.tally->ticket, gridDim.x) && threadIdx.x == 0) publish(p);
}
