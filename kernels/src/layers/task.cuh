// Tasks: the pieces of long segments, which the validation of offsets lists and the kernel for segments reduces.
#pragma once

#include "platform.cuh"

namespace gpured {

// A short segment needs no task. It fits one warp, whose lanes take at least 8 items each.
GPURED_SHARED constexpr u32 LONGEST_SHORT_SEGMENT = 256;

// A longer segment is cut into chunks of 2^k items, counted from its start, and a task is one chunk. Chunk 3 of
// segment 7 is the task 7 << CHUNK_BITS | 3. A scan, whose chunks are smaller, may give them more bits.
GPURED_SHARED constexpr u32 CHUNK_BITS = 16;

}  // namespace gpured
