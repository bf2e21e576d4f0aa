// Rust's types. Plain C++ compilers can read this too, which is how it is tested without a GPU.

#ifdef __CUDACC__
#define RS_FN __device__ __forceinline__
#define RS_LARGE_FN __device__ inline
#define RS_CONSTANT static __device__ const
#define RS_UNROLL _Pragma("unroll")
#else
#include <math.h>
#include <string.h>
#define RS_FN inline
#define RS_LARGE_FN inline
#define RS_CONSTANT static const
#define RS_UNROLL
#endif

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using u128 = unsigned __int128;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using i128 = __int128;
using f32 = float;
using f64 = double;
struct f16 { u16 bits; };
struct bf16 { u16 bits; };

namespace rs {

template <class T, u64 N> struct Array { T items[N ? N : 1]; };
template <class T> struct Table { const T* items; u64 len; };

template <class To, class From> RS_FN To from_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

}  // namespace rs
