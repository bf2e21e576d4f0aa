// CUDA's built-ins for g++. Every kernel is compiled behind this header, so it must stay quick to parse.
#pragma once

// The C headers alone: libstdc++'s wrappers take longer to parse than most kernels.
#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <math.h>
#undef _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <string.h>

#include "abi.h"

#define __host__
#define __device__
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(...)
#define __grid_constant__
#define __align__(bytes) __attribute__((aligned(bytes)))
// This makes a module's thread-local segment its shared memory, which the driver poisons before each block.
#define __shared__ thread_local

// The driver sets these as it switches threads, so to each thread they are constant.
extern "C" const uint3 threadIdx, blockIdx, blockDim, gridDim;

struct __align__(8) uint2 {
    unsigned x, y;
};

struct __align__(16) uint4 {
    unsigned x, y, z, w;
};

namespace emulator {

constexpr unsigned ALL_LANES = ~0u;

// Keeps an argument out of deduction, so that it converts as it would for CUDA's overloads.
template <class T> struct Same {
    using Type = T;
};

inline unsigned lane() { return threadIdx.x % WARP; }

template <class T> T shuffle(unsigned mask, T value, unsigned source, int line) {
    static_assert(!__is_class(T) && sizeof(T) <= 8, "a shuffle moves one number of at most 64 bits");
    unsigned long long bits = 0;
    memcpy(&bits, &value, sizeof value);
    memcpy(&value, emulator_meet(Meeting::Shuffle, mask, bits, line) + source, sizeof value);
    return value;
}

// Threads are switched only where they meet, so any plain update is atomic.
template <class T> T replace(T* at, T value) {
    T old = *at;
    *at = value;
    return old;
}

inline void cluster_barrier(unsigned blocks, int line = __builtin_LINE()) {
    emulator_meet(Meeting::ClusterBarrier, ALL_LANES, blocks, line);
}

template <class Params> constexpr unsigned params_size(void (*)(Params)) { return sizeof(Params); }

template <class Params> void call(void (*kernel)(Params), const void* params) {
    kernel(*static_cast<const Params*>(params));
}

}  // namespace emulator

// The stand-in compiler appends one of these for each kernel that it finds.
#define EMULATOR_EXPORT(prefix, name)                                                         \
    extern "C" __attribute__((visibility("default"))) const emulator::Kernel prefix##name = { \
        #name, [](const void* params) { emulator::call(name, params); }, emulator::params_size(name)};

inline void __syncthreads(int line = __builtin_LINE()) {
    emulator_meet(emulator::Meeting::BlockBarrier, emulator::ALL_LANES, 0, line);
}

inline void __syncwarp(unsigned mask = emulator::ALL_LANES, int line = __builtin_LINE()) {
    emulator_meet(emulator::Meeting::WarpBarrier, mask, 0, line);
}

template <class T>
T __shfl_sync(unsigned mask, T value, unsigned source, unsigned width = emulator::WARP, int line = __builtin_LINE()) {
    return emulator::shuffle(mask, value, (emulator::lane() & -width) | (source & (width - 1)), line);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, unsigned flip, unsigned width = emulator::WARP, int line = __builtin_LINE()) {
    const unsigned lane = emulator::lane(), source = lane ^ flip % emulator::WARP;
    return emulator::shuffle(mask, value, (source & -width) <= lane ? source : lane, line);
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned by, unsigned width = emulator::WARP, int line = __builtin_LINE()) {
    const unsigned lane = emulator::lane(), step = by % emulator::WARP;
    return emulator::shuffle(mask, value, (lane & (width - 1)) >= step ? lane - step : lane, line);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned by, unsigned width = emulator::WARP, int line = __builtin_LINE()) {
    const unsigned lane = emulator::lane(), step = by % emulator::WARP;
    return emulator::shuffle(mask, value, (lane & (width - 1)) + step < width ? lane + step : lane, line);
}

inline unsigned __ballot_sync(unsigned mask, int vote, int line = __builtin_LINE()) {
    const unsigned long long* votes = emulator_meet(emulator::Meeting::Vote, mask, vote != 0, line);
    unsigned ballot = 0;
    for (unsigned lane = 0; lane < emulator::WARP; lane++) ballot |= votes[lane] << lane;
    return ballot;
}

inline int __any_sync(unsigned mask, int vote, int line = __builtin_LINE()) {
    return __ballot_sync(mask, vote, line) != 0;
}

inline int __all_sync(unsigned mask, int vote, int line = __builtin_LINE()) {
    return __ballot_sync(mask, vote, line) == mask;
}

inline void __threadfence() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

inline unsigned atomicInc(unsigned* at, unsigned last) { return emulator::replace(at, *at >= last ? 0 : *at + 1); }

template <class T> T atomicAdd(T* at, typename emulator::Same<T>::Type value) {
    return __atomic_fetch_add(at, value, __ATOMIC_RELAXED);
}

template <class T> T atomicMin(T* at, typename emulator::Same<T>::Type value) {
    return emulator::replace(at, value < *at ? value : *at);
}

template <class T> T atomicMax(T* at, typename emulator::Same<T>::Type value) {
    return emulator::replace(at, value > *at ? value : *at);
}

template <class T> T atomicOr(T* at, typename emulator::Same<T>::Type value) {
    return emulator::replace(at, *at | value);
}

template <class T> T atomicExch(T* at, typename emulator::Same<T>::Type value) { return emulator::replace(at, value); }

template <class T>
T atomicCAS(T* at, typename emulator::Same<T>::Type expected, typename emulator::Same<T>::Type value) {
    return emulator::replace(at, *at == expected ? value : *at);
}

template <class T> T __ldg(const T* at) { return *at; }
template <class T> T __ldcg(const T* at) { return *at; }

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return (static_cast<unsigned long long>(high) << 32 | low) >> shift % 32;
}

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return static_cast<unsigned __int128>(a) * b >> 64;
}

inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned long long>(a) * b >> 32; }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
