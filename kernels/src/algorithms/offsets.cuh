// Validates offsets and lists the chunks of their longer segments as tasks, ahead of the kernel that reduces them.
#pragma once

#include "../layers/grid.cuh"
#include "../layers/status.cuh"
#include "../layers/task.cuh"
#include "../layers/words.cuh"

namespace gpured {

// What the launch finds.
GPURED_SHARED struct Validation {
  Status verdict;
  usize task_count;
  usize listed_starts;  // the offsets of segments with tasks, or-ed together: the lowest bit tells their alignment
  usize longest;        // the length of a segment, up to 2^32 - 1, if the launch MEASURES
};

// The same while the blocks add to it. It is zero between launches.
GPURED_SHARED struct ValidationTally {
  u64 task_count;
  u64 first_bad_inverted;  // so that 0 stands for none, and the greatest for the first
  u64 listed_starts;
  u64 longest;
};

GPURED_SHARED struct ValidateOffsetsPolicy {
  static constexpr int OFFSET_BYTES = 4;
  static constexpr bool IS_SIGNED = false;
  static constexpr bool MEASURES = false;
  static constexpr int DEPTH = 1;  // segments that a thread looks at at once
};

GPURED_SHARED struct ValidateOffsetsArguments {
  const Status* gate;  // of the launches that made the offsets, or null
  const void* offsets;
  usize count;  // of offsets, at least 1
  usize share;  // of the offsets, for each block
  usize items;  // below 2^63, so that a negative offset lies above it
  usize chunk_log2;
  usize chunk_bits;  // of a task, below 32
  usize shortest_listed;
  u64* tasks;
  usize capacity;  // of `tasks`; enough for any valid offsets
  ValidationTally* tally;
  u32* ticket;
  Validation* validation;
};

template <class Policy> struct ValidateOffsets {
  using Arguments = ValidateOffsetsArguments;
  using Integers = rs::Integers<Policy::OFFSET_BYTES>;
  using Offset = typename Integers::Unsigned;

  // A row is one segment for each thread of a block, and a round is DEPTH rows.
  static constexpr u32 DEPTH = Policy::DEPTH, ROUND = THREADS * DEPTH;

  static GPURED_INLINE u64 load(const Offset* offset) {
    const Offset bits = load_input(offset);
    return Policy::IS_SIGNED ? u64(i64(typename Integers::Signed(bits))) : u64(bits);
  }

  static GPURED_INLINE u64 offset_at(const Arguments& args, u64 index) {
    return load(static_cast<const Offset*>(args.offsets) + lesser(index, args.count - 1));
  }

  struct Segment {
    u64 begin, end;

    GPURED_INLINE bool is_valid(const Arguments& args) const { return (begin <= end) & (end <= args.items); }
    GPURED_INLINE bool is_short(const Arguments& args) const { return is_valid(args) & (end - begin < args.shortest_listed); }

    // 0 for a segment that is not listed.
    GPURED_INLINE u32 chunks(const Arguments& args) const {
      if (!is_valid(args) || is_short(args)) return 0;
      return lesser<u64>(end == begin ? 0 : (end - begin - 1) >> args.chunk_log2, (u64(1) << args.chunk_bits) - 1) + 1;
    }
  };

  // The last offset starts no segment, but is checked as if it began an empty one.
  static GPURED_INLINE Segment segment_at(const Arguments& args, u64 index) {
    return {offset_at(args, index), offset_at(args, index + 1)};
  }

  // What a thread finds among its segments.
  struct Findings {
    u64 tasks = 0, first_bad = ~u64(0);
    u32 starts = 0;
    u64 listing_rows = 0;  // a bit for each row, modulo 64, in which it has tasks
  };

  static GPURED_INLINE Findings inspect(const Arguments& args, u64 first, u64 last) {
    Findings found;
    for (u64 base = first; base < last; base += ROUND) {
      // Most segments are valid and short. A first look without branches clears their bits, and leaves the others'.
      u32 suspects = (1 << DEPTH) - 1;
      if (base + ROUND < args.count) {
#pragma unroll
        for (u32 i = 0; i < DEPTH; i++) {
          const Offset* pair = static_cast<const Offset*>(args.offsets) + base + i * THREADS + threadIdx.x;
          suspects ^= Segment{load(pair), load(pair + 1)}.is_short(args) << i;
        }
      }
#pragma unroll 1
      for (; suspects; suspects &= suspects - 1) {
        const u64 index = base + (__ffs(suspects) - 1) * THREADS + threadIdx.x;
        if (index >= last) break;
        const Segment segment = segment_at(args, index);
        if (!segment.is_valid(args)) found.first_bad = lesser(found.first_bad, segment.begin > args.items ? index : index + 1);
        if (const u32 chunks = index + 1 < args.count ? segment.chunks(args) : 0) {
          found.tasks += chunks, found.starts |= u32(segment.begin);
          found.listing_rows |= u64(1) << (index - first) / THREADS % 64;
        }
      }
    }
    return found;
  }

  // The first of the slots for this thread's tasks. The block asks for all its slots at once, as atomics on one
  // address take turns.
  static GPURED_INLINE u64 reserve(const Arguments& args, const Findings& found) {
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
      first = atomicAdd(&args.tally->task_count, tasks);
      atomicOr(&args.tally->listed_starts, u64(starts));
    }
    __syncthreads();
    return found.tasks ? first + before : 0;
  }

  // Each lane brings a segment and the first slot for its chunks. It lists the first few itself, and the whole warp
  // lists the rest, so that one very long segment does not keep 31 lanes waiting.
  static GPURED_INLINE void list_tasks(const Arguments& args, u64 segment, u32 chunks, u64 slot) {
    constexpr u32 BY_ONE_LANE = 8;
    if (slot + chunks > args.capacity) chunks = 0;
#pragma unroll 1
    for (u32 chunk = 0; chunk < lesser(chunks, BY_ONE_LANE); chunk++) args.tasks[slot + chunk] = segment << args.chunk_bits | chunk;
#pragma unroll 1
    for (u32 rest = __ballot_sync(ALL_LANES, chunks > BY_ONE_LANE); rest; rest &= rest - 1) {
      const u32 owner = __ffs(rest) - 1, count = from_lane(chunks, owner);
      const u64 first = from_lane(slot, owner), task = from_lane(segment, owner) << args.chunk_bits;
#pragma unroll 4
      for (u32 chunk = BY_ONE_LANE + lane_index(); chunk < count; chunk += 32) args.tasks[first + chunk] = task | chunk;
    }
  }

  // Goes back to the rows in which any lane of the warp found tasks. Bit 5 stands for rows 5, 69, 133 and so on.
  static GPURED_INLINE void list_all(const Arguments& args, u64 first, u64 last, u64 listing_rows, u64 slot) {
    for (u32 distance = 1; distance < 32; distance *= 2) listing_rows |= from_partner(listing_rows, distance);
#pragma unroll 1
    for (; listing_rows; listing_rows &= listing_rows - 1) {
#pragma unroll 1
      for (u64 row = first + (__ffsll(listing_rows) - 1) * THREADS; row < last; row += 64 * THREADS) {
        const u64 index = row + threadIdx.x;
        const u32 chunks = index < last && index + 1 < args.count ? segment_at(args, index).chunks(args) : 0;
        list_tasks(args, index, chunks, slot);
        slot += chunks;
      }
    }
  }

  static GPURED_INLINE void measure(const Arguments& args, u64 first, u64 last) {
    u32 longest = 0;
#pragma unroll 4
    for (u64 index = first + threadIdx.x; index < last; index += THREADS) {
      const Segment segment = segment_at(args, index);
      if (const u32 length = lesser<u64>(segment.end - segment.begin, ~0u); length > longest) longest = length;
    }
    if (longest > peek(&args.tally->longest)) atomicMax(&args.tally->longest, u64(longest));
  }

  // Moves the tally into the validation, which leaves it zero for the next launch.
  static GPURED_INLINE void publish(const Arguments& args) {
    const auto take = [](u64& count) { return atomicExch(&count, u64(0)); };
    const u64 task_count = take(args.tally->task_count), listed_starts = take(args.tally->listed_starts);
    const u64 inverted = take(args.tally->first_bad_inverted), bad = ~inverted;
    const u64 kind = Policy::IS_SIGNED ? FAILURE_SIGNED_OFFSET : FAILURE_UNSIGNED_OFFSET;
    Status verdict{};
    if (inverted) verdict = {failure_code(kind, bad), {offset_at(args, bad), bad ? offset_at(args, bad - 1) : 0, args.items}};
    *args.validation = {verdict, task_count, listed_starts, Policy::MEASURES ? take(args.tally->longest) : 0};
  }

  static GPURED_INLINE void run(const Arguments& args) {
    if (has_failed(args.gate)) {
      if (blockIdx.x == 0 && threadIdx.x == 0) args.validation->verdict = *args.gate;
      return;
    }
    const u64 first = blockIdx.x * args.share, last = lesser(first + args.share, args.count);
    const Findings found = inspect(args, first, last);
    if (~found.first_bad) atomicMax(&args.tally->first_bad_inverted, ~found.first_bad);
    if constexpr (Policy::MEASURES) measure(args, first, last);
    list_all(args, first, last, found.listing_rows, reserve(args, found));
    if (block_arrives_last(args.ticket, gridDim.x) && threadIdx.x == 0) publish(args);
  }
};

}  // namespace gpured
