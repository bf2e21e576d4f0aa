// Checks offsets and lists the chunks of their longer segments, ahead of the kernel that reduces them.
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
  u64 share;  // of the offsets, for each block
  u64 items;  // below 2^63, so a negative offset lies above it
  u64 chunk_log2;
  u64 shortest_listed;
  u64* tasks;
  u64 capacity;  // enough for any sound offsets
  Tally* tally;
  Survey* survey;
};

// A row is a segment for each thread of a block, which looks at DEPTH rows at a time.
constexpr u32 DEPTH = 8, ROUND = THREADS * DEPTH;

GPURED_INLINE u64 offset_at(const Params& p, u64 index) { return u64(i64(__ldg(p.offsets + lesser(index, p.count - 1)))); }

struct Segment {
  u64 begin, end;

  GPURED_INLINE bool is_sound(const Params& p) const { return (begin <= end) & (end <= p.items); }
  GPURED_INLINE bool is_plain(const Params& p) const { return is_sound(p) & (end - begin < p.shortest_listed); }

  // 0 for a segment that is not listed.
  GPURED_INLINE u32 chunks(const Params& p) const {
    if (!is_sound(p) || is_plain(p)) return 0;
    return lesser<u64>(end == begin ? 0 : (end - begin - 1) >> p.chunk_log2, (1 << CHUNK_BITS) - 1) + 1;
  }
};

// The last offset starts no segment, but is checked as if it began an empty one.
GPURED_INLINE Segment segment_at(const Params& p, u64 index) { return {offset_at(p, index), offset_at(p, index + 1)}; }

// What a thread finds among its segments.
struct Findings {
  u64 tasks = 0, first_bad = ~u64(0);
  u32 starts = 0;
  u64 listing_rows = 0;  // a bit for each row, modulo 64, in which it has tasks
};

GPURED_INLINE Findings inspect(const Params& p, u64 first, u64 last) {
  Findings found;
  for (u64 base = first; base < last; base += ROUND) {
    // Most offsets are sound and list nothing, which a glance shows.
    u32 suspects = (1 << DEPTH) - 1;
    if (base + ROUND < p.count) {
#pragma unroll
      for (u32 i = 0; i < DEPTH; i++) {
        const Offset* pair = p.offsets + base + i * THREADS + threadIdx.x;
        suspects ^= Segment{u64(i64(__ldg(pair))), u64(i64(__ldg(pair + 1)))}.is_plain(p) << i;
      }
    }
#pragma unroll 1
    for (; suspects; suspects &= suspects - 1) {
      const u64 index = base + (__ffs(suspects) - 1) * THREADS + threadIdx.x;
      if (index >= last) break;
      const Segment segment = segment_at(p, index);
      if (!segment.is_sound(p)) found.first_bad = lesser(found.first_bad, segment.begin > p.items ? index : index + 1);
      if (const u32 chunks = index + 1 < p.count ? segment.chunks(p) : 0) {
        found.tasks += chunks, found.starts |= u32(segment.begin);
        found.listing_rows |= u64(1) << (index - first) / THREADS % 64;
      }
    }
  }
  return found;
}

// The first of the slots for this thread's tasks. The block asks for all its slots at once, as atomics take turns.
GPURED_INLINE u64 reserve(const Params& p, const Findings& found) {
  __shared__ u64 tasks, first;
  __shared__ u32 starts;
  if (threadIdx.x == 0) tasks = 0, starts = 0;
  __syncthreads();
  const u64 end = running_total(found.tasks);
  u64 before = lane_index() == 31 && end ? atomicAdd(&tasks, end) : 0;
  before = from_lane(before, 31) + end - found.tasks;
  if (found.starts) atomicOr(&starts, found.starts);
  __syncthreads();
  if (threadIdx.x == 0 && tasks) {
    first = atomicAdd(&p.tally->task_count, tasks);
    atomicOr(&p.tally->listed_starts, u64(starts));
  }
  __syncthreads();
  return found.tasks ? first + before : 0;
}

// Each lane brings a segment and the first slot for its chunks. The warp shares the work on those of many.
GPURED_INLINE void list_tasks(const Params& p, u64 segment, u32 chunks, u64 slot) {
  constexpr u32 BY_ONE_LANE = 8;
  if (slot + chunks > p.capacity) chunks = 0;
#pragma unroll 1
  for (u32 chunk = 0; chunk < lesser(chunks, BY_ONE_LANE); chunk++) p.tasks[slot + chunk] = segment << CHUNK_BITS | chunk;
#pragma unroll 1
  for (u32 rest = __ballot_sync(ALL_LANES, chunks > BY_ONE_LANE); rest; rest &= rest - 1) {
    const u32 owner = __ffs(rest) - 1, count = from_lane(chunks, owner);
    const u64 first = from_lane(slot, owner), task = from_lane(segment, owner) << CHUNK_BITS;
#pragma unroll 4
    for (u32 chunk = BY_ONE_LANE + lane_index(); chunk < count; chunk += 32) p.tasks[first + chunk] = task | chunk;
  }
}

GPURED_INLINE void list_all(const Params& p, u64 first, u64 last, u64 listing_rows, u64 slot) {
  for (u32 distance = 1; distance < 32; distance *= 2) listing_rows |= from_partner(listing_rows, distance);
#pragma unroll 1
  for (; listing_rows; listing_rows &= listing_rows - 1) {
#pragma unroll 1
    for (u64 row = first + (__ffsll(listing_rows) - 1) * THREADS; row < last; row += 64 * THREADS) {
      const u64 index = row + threadIdx.x;
      const u32 chunks = index < last && index + 1 < p.count ? segment_at(p, index).chunks(p) : 0;
      list_tasks(p, index, chunks, slot);
      slot += chunks;
    }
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
  const u64 first = blockIdx.x * p.share, last = lesser(first + p.share, p.count);
  const Findings found = inspect(p, first, last);
  if (~found.first_bad) atomicMax(&p.tally->first_bad_inverted, ~found.first_bad);
  list_all(p, first, last, found.listing_rows, reserve(p, found));
  if (block_arrives_last(&p.tally->ticket, gridDim.x) && threadIdx.x == 0) publish(p);
}
