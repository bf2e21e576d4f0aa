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

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define GPURED_CLUSTER(blocks) __cluster_dims__(blocks, 1, 1)
#else
#define GPURED_CLUSTER(blocks)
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

// The threads of a block, unless a kernel's policy names another number.
GPURED_SHARED constexpr int THREADS = 256;
GPURED_SHARED constexpr u32 WARPS = THREADS / 32;

// A larger value lives in local memory, so unrolling a loop over its words would only slow the compiler. It is room
// for 256 bytes and a node's state.
GPURED_SHARED constexpr int REGISTER_BYTES = 264;

template <class T> GPURED_INLINE constexpr T lesser(T a, T b) { return b < a ? b : a; }
template <class T> GPURED_INLINE constexpr T ceil_div(T a, T b) { return (a + b - 1) / b; }
GPURED_INLINE constexpr int log2_of(u64 power) { return power > 1 ? 1 + log2_of(power / 2) : 0; }
GPURED_INLINE u32 lane_index() { return threadIdx.x % 32; }

// The whole warp calls it. The shuffle shows the compiler that the lanes agree, so it knows where they stay together.
GPURED_INLINE u32 warp_index() { return __shfl_sync(ALL_LANES, threadIdx.x / 32, 0); }

// The lanes whose `bit` is zero if this lane's is, and not zero otherwise. The whole warp calls it.
GPURED_INLINE u32 lanes_alike(u32 bit) {
#ifdef __CUDA_ARCH__
  // From the C++ below the compiler makes twice the instructions.
  u32 lanes;
  asm volatile("{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }" : "=r"(lanes) : "r"(bit));
  return lanes;
#else
  return __ballot_sync(ALL_LANES, bit != 0) ^ (bit ? 0 : ALL_LANES);
#endif
}

// The shared memory whose size the launch gives.
GPURED_INLINE char* dynamic_shared() {
#ifdef __CUDA_ARCH__
  extern __shared__ uint4 vectors[];
#else
  __shared__ uint4 vectors[(227 << 10) / 16];
#endif
  return reinterpret_cast<char*>(vectors);
}

// `value`, which the compiler now keeps in a register, and does not read from a special one again in every loop. The
// whole warp calls it.
GPURED_INLINE u32 in_register(u32 value) { return __shfl_sync(ALL_LANES, value, lane_index()); }

// The same for an address in shared memory.
GPURED_INLINE char* shared_in_register(char* address) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  return static_cast<char*>(__cvta_shared_to_generic(in_register(__cvta_generic_to_shared(address))));
#else
  return address;
#endif
}

// With programmatic dependent launch a kernel starts while the one before it still runs. It calls this before it
// touches memory, which waits for that one and lets the next start in turn.
GPURED_INLINE void await_earlier_kernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// Loads an input. Earlier kernels may still be writing it when this one starts, and an update in place writes it later.
// So `__ldg` will not do: it is for data that is constant for a kernel's whole life, and may be moved anywhere. The
// assembly keeps a load whole and in its place.
template <class T> GPURED_INLINE T load_input(const T* at) {
#ifdef __CUDA_ARCH__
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
  return *at;
#endif
}

// Entry `index` of an array of unsigned integers of BYTES each. With 0 BYTES there is no array, and it is `index` itself.
template <int BYTES> GPURED_INLINE u64 index_through(const void* array, u64 index) {
  if constexpr (BYTES == 0) return index;
  else return load_input(static_cast<const typename rs::Integers<BYTES>::Unsigned*>(array) + index);
}

// Has the second-level cache fetch the whole vectors among the `bytes` from `address` on, where one thread can ask for that.
GPURED_INLINE void prefetch(Address address, u32 bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  const Address first = (address + 15) & -u64(16), end = (address + bytes) & -u64(16);
  if (first < end) asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(u32(end - first)));
#endif
}

// Loads a word that other threads change with atomics meanwhile.
template <class T> GPURED_INLINE T peek(const T* at) { return *static_cast<const volatile T*>(at); }

// Leaves the memory system alone for a moment, between two looks at such a word.
GPURED_INLINE void pause() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  __nanosleep(100);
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
