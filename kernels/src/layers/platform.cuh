// What every kernel needs, and what differs between GPU generations.
#pragma once

#include "../lang/base.cuh"

#define GPURED_INLINE __device__ __forceinline__
#define GPURED_OUTLINE __device__ __noinline__

// Marks a constant or a struct that Rust needs too. The build script translates it, so it is declared only here.
#define GPURED_SHARED

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define GPURED_GRID_CONSTANT __grid_constant__
#else
#define GPURED_GRID_CONSTANT
#endif

#ifdef __CUDACC_RTC__
#define GPURED_OFFSET(Type, field) __INTADDR__(&((Type*)0)->field)
#else
#define GPURED_OFFSET(Type, field) __builtin_offsetof(Type, field)
#endif

namespace gpured {

using usize = u64;
using Address = u64;

constexpr u32 ALL_LANES = ~0u;

// The most threads of a block.
GPURED_SHARED constexpr int THREADS = 256;
GPURED_SHARED constexpr u32 WARPS = THREADS / 32;

// A larger value lives in local memory, so unrolling a loop over its words would only slow the compiler.
GPURED_SHARED constexpr int REGISTER_BYTES = 256;

template <class T> GPURED_INLINE constexpr T lesser(T a, T b) { return b < a ? b : a; }
template <class T> GPURED_INLINE constexpr T ceil_div(T a, T b) { return (a + b - 1) / b; }
GPURED_INLINE u32 lane_index() { return threadIdx.x % 32; }

// The whole warp calls it. The shuffle shows the compiler that the lanes agree, so it knows where they stay together.
GPURED_INLINE u32 warp_index() { return __shfl_sync(ALL_LANES, threadIdx.x / 32, 0); }

// With programmatic dependent launch a kernel starts while the one before it still runs. It calls this before it
// touches memory, which waits for that one and lets the next start in turn.
GPURED_INLINE void await_earlier_kernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// Loads what earlier kernels may have written, and this one does not. With programmatic dependent launch they are still
// writing when this kernel starts, so `__ldg` will not do: it is for data that is constant for a kernel's whole life,
// and may be moved above the wait. The assembly keeps a load whole and in its place, as `__ldg` does.
template <class T> GPURED_INLINE T load_input(const T* at) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  u32 words[4];
  if constexpr (sizeof(T) == 16) {
    asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]) : "l"(at));
  } else if constexpr (sizeof(T) == 8) {
    asm volatile("ld.global.v2.u32 {%0, %1}, [%2];" : "=r"(words[0]), "=r"(words[1]) : "l"(at));
  } else if constexpr (sizeof(T) == 4) {
    asm volatile("ld.global.u32 %0, [%1];" : "=r"(words[0]) : "l"(at));
  } else if constexpr (sizeof(T) == 2) {
    asm volatile("ld.global.u16 %0, [%1];" : "=r"(words[0]) : "l"(at));
  } else {
    asm volatile("ld.global.u8 %0, [%1];" : "=r"(words[0]) : "l"(at));
  }
  T value;
  memcpy(&value, words, sizeof(T));
  return value;
#else
  return __ldg(at);
#endif
}

GPURED_INLINE void fence_device() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
#else
  __threadfence();
#endif
}

// `atomicInc`, after earlier writes have become visible. Unlike a fence it leaves the multiprocessor's cache alone.
GPURED_INLINE u32 release_and_count(u32* counter, u32 last) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  u32 before;
  asm volatile("atom.release.gpu.inc.u32 %0, [%1], %2;" : "=r"(before) : "l"(counter), "r"(last) : "memory");
  return before;
#else
  __threadfence();
  return atomicInc(counter, last);
#endif
}

}  // namespace gpured
