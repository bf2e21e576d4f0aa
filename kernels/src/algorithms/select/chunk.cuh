// What the kernels for long groups share: a block's chunk of its group, and a sort in shared memory.
#pragma once

#include "../../layers/grid.cuh"
#include "../../layers/words.cuh"

namespace gpured {

struct SelectedChunk {
  u64 begin, end;  // ranks in the group
  u32 number;
  u32 parts;  // the chunks of the group
  u64 slot;   // where there are several, the group's own place in scratch memory. It has `parts` from there on.
};

// A bitonic sort in which every comparison puts its first item first, so that any `count` will do. The whole block calls
// it, after a barrier, and it ends with one.
template <class T, class Precedes> GPURED_INLINE void sort_in_block(T* items, u32 count, Precedes precedes) {
#pragma unroll 1
  for (u32 size = 2; size / 2 < count; size *= 2) {
#pragma unroll 1
    for (u32 stride = size / 2; stride; stride /= 2) {
#pragma unroll 2
      for (u32 pair = threadIdx.x, first; (first = pair + (pair & -stride)) < count; pair += THREADS) {
        const u32 second = stride == size / 2 ? first ^ (size - 1) : first + stride;
        if (second >= count) continue;
        const T one = items[first], other = items[second];
        if (precedes(other, one)) items[first] = other, items[second] = one;
      }
      __syncthreads();
    }
  }
}

// What another block has written.
template <class T> GPURED_INLINE T fresh(const T* at) {
  Words<sizeof(T), alignof(T)> words;
  words.load_fresh(Address(at));
  T value;
  memcpy(&value, &words, sizeof value);
  return value;
}

// `value`, which the lanes agree on. The compiler then knows that they come to a barrier together.
GPURED_INLINE u32 agreed(u32 value) { return __shfl_sync(ALL_LANES, value, 0); }

}  // namespace gpured
