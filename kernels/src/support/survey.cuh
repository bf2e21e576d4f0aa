// Checks offsets and lists the chunks of their long segments, ahead of the kernels that reduce them.
namespace gpured {

struct Survey {
  Status verdict;
  u64 task_count, long_segments;
  u64 long_starts;  // or-ed together: the lowest bit tells how well the long segments are aligned
};

// Zero between launches.
struct Tally {
  u64 task_count, long_segments, long_starts;
  u64 first_bad_inverted;
  u32 ticket;
};

struct Params {
  const Offset* offsets;
  u64 count;  // of offsets, at least 1
  u64 items;  // below 2^63, so a negative offset lies above it
  u64 chunk_log2;
  u64* tasks;
  u64 capacity;  // enough for any sound offsets
  Tally* tally;
  Survey* survey;
};

constexpr u32 THREADS = 256, DEPTH = 4;

GPURED_INLINE u64 offset_at(const Params& p, u64 index) { return u64(i64(__ldg(p.offsets + lesser(index, p.count - 1)))); }

// Each lane brings the number of chunks of its segment, 0 for a short one.
GPURED_INLINE void list_tasks(const Params& p, u64 segment, u64 begin, u32 chunks) {
  const u32 owners = __ballot_sync(ALL_LANES, chunks > 0);
  if (!owners) return;
  const u32 end = running_total(chunks);
  u32 starts = chunks ? u32(begin) : 0;
  for (u32 distance = 1; distance < 32; distance *= 2) starts |= from_partner(starts, distance);
  u64 first = 0;
  if (lane_index() == 31) {
    first = atomicAdd(&p.tally->task_count, u64(end));
    atomicAdd(&p.tally->long_segments, u64(__popc(owners)));
    atomicOr(&p.tally->long_starts, u64(starts));
  }
  first = from_lane(first, 31) + end - chunks;
  if (first + chunks > p.capacity) chunks = 0;
  if (chunks) p.tasks[first] = segment << CHUNK_BITS;
  for (u32 rest = __ballot_sync(ALL_LANES, chunks > 1); rest; rest &= rest - 1) {
    const u32 owner = __ffs(rest) - 1, count = from_lane(chunks, owner);
    const u64 slot = from_lane(first, owner), task = from_lane(segment, owner) << CHUNK_BITS;
    for (u32 chunk = 1 + lane_index(); chunk < count; chunk += 32) p.tasks[slot + chunk] = task | chunk;
  }
}

GPURED_INLINE void publish(const Params& p) {
  const u64 inverted = atomicExch(&p.tally->first_bad_inverted, u64(0)), bad = ~inverted;
  const Failure failure = Offset(-1) < 0 ? Failure::SignedOffset : Failure::UnsignedOffset;
  Status verdict{};
  if (inverted) verdict = {failure_code(failure, bad), {offset_at(p, bad), bad ? offset_at(p, bad - 1) : 0, p.items}};
  *p.survey = {verdict, atomicExch(&p.tally->task_count, u64(0)), atomicExch(&p.tally->long_segments, u64(0)),
               atomicExch(&p.tally->long_starts, u64(0))};
}

}  // namespace gpured

extern "C" __global__ void __launch_bounds__(gpured::THREADS) gpured_survey_offsets(GPURED_PARAMS p) {
  using namespace gpured;
  await_earlier_kernels();
  u64 first_bad = ~u64(0);
  for (u64 base = u64(blockIdx.x) * THREADS * DEPTH; base < p.count; base += u64(gridDim.x) * THREADS * DEPTH) {
    u64 begins[DEPTH], ends[DEPTH];
#pragma unroll
    for (u32 i = 0; i < DEPTH; i++) {
      begins[i] = offset_at(p, base + i * THREADS + threadIdx.x);
      ends[i] = offset_at(p, base + i * THREADS + threadIdx.x + 1);
    }
#pragma unroll
    for (u32 i = 0; i < DEPTH; i++) {
      const u64 segment = base + i * THREADS + threadIdx.x, begin = begins[i], end = ends[i];
      const bool sound = begin <= end && end <= p.items;
      if (!sound) first_bad = lesser(first_bad, begin > p.items ? segment : segment + 1);
      const bool is_long = sound && end - begin > LONGEST_SHORT_SEGMENT;
      list_tasks(p, segment, begin, is_long ? lesser<u64>((end - begin - 1) >> p.chunk_log2, (1 << CHUNK_BITS) - 1) + 1 : 0);
    }
  }
  if (~first_bad) atomicMax(&p.tally->first_bad_inverted, ~first_bad);
  if (block_arrives_last(&p.tally->ticket, gridDim.x) && threadIdx.x == 0) publish(p);
}
