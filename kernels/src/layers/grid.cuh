// The grid layer: blocks or warps leave results in scratch memory, and the last to arrive carries on with them.
// A ticket counts the arrivals. The last one wraps it round to zero, so it is ready for the next launch.
#pragma once

#include "platform.cuh"

namespace gpured {

GPURED_INLINE bool thread_arrives_last(u32* ticket, u32 arrivals) {
  if (release_and_count(ticket, arrivals - 1) != arrivals - 1) return false;
  fence_device();
  return true;
}

// Publishes what lane 0 wrote. Every lane gets the answer.
GPURED_INLINE bool warp_arrives_last(u32* ticket, u32 arrivals) {
  const bool last = lane_index() == 0 && thread_arrives_last(ticket, arrivals);
  __syncwarp();
  return __any_sync(ALL_LANES, last);
}

// Publishes what any thread of the block wrote. Every thread gets the answer.
GPURED_INLINE bool block_arrives_last(u32* ticket, u32 arrivals) {
  __shared__ bool last;
  __syncthreads();
  if (threadIdx.x == 0) last = thread_arrives_last(ticket, arrivals);
  __syncthreads();
  return last;
}

}  // namespace gpured
