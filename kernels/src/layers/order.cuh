// The order in which threads take places that lie side by side in one array, and one above another in a second.
#pragma once

#include "platform.cuh"

namespace gpured {

// Places count in rows of `near`. Threads take RISE rows in turn, so that a warp uses whole sectors of both arrays. With rows
// of 3 and a RISE of 2, the threads from 0 up take the places 0, 3, 1, 4, 2, 5, 6 and 9. Unless RISE is 1, all fit 32 bits.
template <u32 RISE> GPURED_INLINE u64 in_turns(u64 thread, u32 near) {
  if constexpr (RISE == 1) return thread;
  const u32 turn = u32(thread) / RISE;
  return (turn / near * RISE + u32(thread) % RISE) * near + turn % near;
}

}  // namespace gpured
