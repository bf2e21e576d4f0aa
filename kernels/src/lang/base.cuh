// Rust's types. Plain C++ compilers can read this too, which is how it is tested without a GPU.
#pragma once

#ifdef __CUDACC__
#define RS_FN __device__ __forceinline__
#define RS_LARGE_FN __device__ inline
#define RS_OUTLINED_FN __device__ __noinline__
#define RS_CONSTANT static __device__ const
#define RS_UNROLL _Pragma("unroll")
#define RS_BATCHED _Pragma("unroll 8")
#define RS_ROLLED _Pragma("unroll 1")
#else
#include <math.h>
#include <string.h>
#define RS_FN inline
#define RS_LARGE_FN inline
#define RS_OUTLINED_FN
#define RS_CONSTANT static const
#define RS_UNROLL
#define RS_BATCHED
#define RS_ROLLED
#endif

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using f32 = float;
using f64 = double;
struct f16 { u16 bits; };
struct bf16 { u16 bits; };

namespace rs {

template <class T, u64 N, bool LARGE = (sizeof(T) * N > 256)> struct Array { T items[N ? N : 1]; };

// NVRTC spells out a plain struct's copy word by word, which for 4 KiB takes it minutes.
template <class T, u64 N> struct Array<T, N, true> {
  T items[N];

  Array() = default;
  RS_FN Array(const T (&given)[N]) { copy(given); }
  RS_FN Array(const Array& other) { copy(other.items); }
  RS_FN Array& operator=(const Array& other) { return copy(other.items), *this; }

  // The compiler cannot tell that a store leaves later items alone, so a few are loaded first.
  RS_FN void copy(const T* from) {
    constexpr u32 BATCH = N >= 128 && sizeof(T) <= 4 ? 32 : 8, BATCHED = sizeof(T) <= 8 ? N / BATCH * BATCH : 0;
    RS_ROLLED
    for (u32 first = 0; first < BATCHED; first += BATCH) {
      T batch[BATCH];
      RS_UNROLL
      for (u32 at = 0; at < BATCH; ++at) batch[at] = from[first + at];
      RS_UNROLL
      for (u32 at = 0; at < BATCH; ++at) items[first + at] = batch[at];
    }
    RS_ROLLED
    for (u32 at = BATCHED; at < N; ++at) items[at] = from[at];
  }
};

// The bytes of a constant.
template <class T> struct alignas(alignof(T) > 8 ? alignof(T) : 8) Image {
  u64 words[(sizeof(T) + 7) / 8];

  RS_FN const T& value() const { return *reinterpret_cast<const T*>(words); }
};

template <class T> struct Table { const T* items; u64 len; };

// Rust has checked that nothing writes through a shared one.
template <class T> struct Slice { T* items; u64 len; };
template <class T> RS_FN Slice<T> slice(const T* items, u64 len) { return {const_cast<T*>(items), len}; }

template <class To, class From> RS_FN To from_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class To, class From> RS_FN To from_reversed_bytes(From from) {
  const auto bytes = from_bits<Array<u8, sizeof(From)>>(from);
  Array<u8, sizeof(From)> reversed;
  RS_UNROLL
  for (u32 at = 0; at < sizeof(From); ++at) reversed.items[at] = bytes.items[sizeof(From) - 1 - at];
  return from_bits<To>(reversed);
}

template <class A, class B> constexpr bool SAME = false;
template <class A> constexpr bool SAME<A, A> = true;

// Translated code that has 128-bit integers declares them, and adds their entry.
template <u64 BYTES> struct Integers;
template <> struct Integers<1> { using Unsigned = u8; using Signed = i8; using Wide = u32; };
template <> struct Integers<2> { using Unsigned = u16; using Signed = i16; using Wide = u32; };
template <> struct Integers<4> { using Unsigned = u32; using Signed = i32; using Wide = u32; };
template <> struct Integers<8> { using Unsigned = u64; using Signed = i64; using Wide = u64; };

// The integer types as large as T.
template <class T> using Unsigned = typename Integers<sizeof(T)>::Unsigned;
template <class T> using Signed = typename Integers<sizeof(T)>::Signed;
// The type in which arithmetic on T wraps: C++ would promote a narrower one to `int`, which must not overflow.
template <class T> using Wide = typename Integers<sizeof(T)>::Wide;

template <class T> constexpr u32 BITS = sizeof(T) * 8;
template <class T> constexpr bool IS_SIGNED = SAME<T, Signed<T>>;
template <class T> constexpr Unsigned<T> TOP_BIT = Unsigned<T>(Wide<T>(1) << (BITS<T> - 1));
template <class T> constexpr T MIN = IS_SIGNED<T> ? T(TOP_BIT<T>) : T(0);
template <class T> constexpr T MAX = T(~MIN<T>);

}  // namespace rs
