// The greatest, the least and the sum of unsigned integers over a warp. All its lanes call these, and get the result.
#pragma once

#include "words.cuh"

namespace gpured {

template <class T> GPURED_INLINE T warp_greatest(T value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) <= 4) return __reduce_max_sync(ALL_LANES, u32(value));
#endif
#pragma unroll
  for (u32 distance = 1; distance < 32; distance *= 2) {
    if (const T other = from_partner(value, distance); other > value) value = other;
  }
  return value;
}

template <class T> GPURED_INLINE T warp_least(T value) { return ~warp_greatest<T>(~value); }

GPURED_INLINE u32 warp_total(u32 value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_add_sync(ALL_LANES, value);
#else
  return from_lane(running_total(value), 31);
#endif
}

}  // namespace gpured
