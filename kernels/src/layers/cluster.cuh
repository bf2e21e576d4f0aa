// The cluster layer: neighbouring blocks that run at once, and reach each other's shared memory. It needs sm_90.
#pragma once

#include "platform.cuh"

namespace gpured {

// The two halves of a barrier for all the threads of a cluster of BLOCKS, which makes earlier writes visible. Between
// them a thread may work on. With `IS_START` there are no writes to wait for.
template <bool IS_START = false> GPURED_INLINE void arrive_in_cluster() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if constexpr (IS_START) asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
  else asm volatile("barrier.cluster.arrive;" ::: "memory");
#endif
}

template <int BLOCKS> GPURED_INLINE void await_cluster() {
#ifndef __CUDA_ARCH__
  emulator::cluster_barrier(BLOCKS);
#elif __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.wait;" ::: "memory");
#else
  __trap();
#endif
}

// The same shared variable of the cluster's block number `rank`, which must have started.
template <class T> GPURED_INLINE T& in_block(T& own, u32 rank) {
#ifndef __CUDA_ARCH__
  return *static_cast<T*>(emulator_shared_of_block(&own, rank));
#elif __CUDA_ARCH__ >= 900
  T* other;
  asm("mapa.u64 %0, %1, %2;" : "=l"(other) : "l"(&own), "r"(rank));
  return *other;
#else
  return own;
#endif
}

}  // namespace gpured
