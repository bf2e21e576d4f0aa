// Rust's floating-point operations and casts, where C++ lacks them or gives other results.
#pragma once

#include "integer.cuh"

namespace rs {

template <class T> constexpr bool IS_HALF = SAME<T, f16> || SAME<T, bf16>;
template <class T> constexpr bool IS_FLOAT = IS_HALF<T> || SAME<T, f32> || SAME<T, f64>;
template <class T> constexpr u32 FRACTION_BITS = SAME<T, f64> ? 52 : SAME<T, f32> ? 23 : SAME<T, f16> ? 10 : 7;
template <class T> constexpr Unsigned<T> LEAST_NORMAL_BITS = Unsigned<T>(Wide<T>(1) << FRACTION_BITS<T>);
template <class T> constexpr Unsigned<T> INFINITY_BITS = Unsigned<T>(TOP_BIT<T> - LEAST_NORMAL_BITS<T>);

template <class T> RS_FN Unsigned<T> bits_of(T value) { return from_bits<Unsigned<T>>(value); }
template <class T> RS_FN T float_of(Wide<T> bits) { return from_bits<T>(Unsigned<T>(bits)); }
template <class T> RS_FN Unsigned<T> magnitude_bits(T value) { return Unsigned<T>(bits_of(value) & (TOP_BIT<T> - 1)); }
template <class T> RS_FN T infinity() { return float_of<T>(INFINITY_BITS<T>); }

// The type in which T computes: f32 for the 16-bit types.
template <class T> RS_FN auto widen(T value) {
  if constexpr (SAME<T, bf16>) {
    return float_of<f32>(u32(value.bits) << 16);
  } else if constexpr (SAME<T, f16>) {
    f32 wide;
#ifdef __CUDA_ARCH__
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
#else
    const u32 rest = magnitude_bits(value);
    wide = rest >= INFINITY_BITS<f16> ? float_of<f32>(rest << 13 | INFINITY_BITS<f32>) : float_of<f32>(rest << 13) * 0x1p112f;
    wide = value.bits >> 15 ? -wide : wide;
#endif
    return wide;
  } else {
    return value;
  }
}

// Rounds to the nearest f16 or bf16, ties to even.
template <class T> RS_FN T narrow(f32 value) {
  T half;
  if constexpr (SAME<T, f16>) {
#ifdef __CUDA_ARCH__
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
#else
    const u32 rest = magnitude_bits(value);
    const u32 normal = (rest - (112u << 23) + 0xfff + (rest >> 13 & 1)) >> 13;
    const u32 subnormal = bits_of(float_of<f32>(rest) + 0.5f) - bits_of(0.5f);
    const u32 finite = rest < 113u << 23 ? subnormal : rest < 143u << 23 ? normal : INFINITY_BITS<f16>;
    half.bits = u16(bits_of(value) >> 31 << 15 | (value != value ? 0x7e00 : finite));
#endif
  } else {
#if __CUDA_ARCH__ >= 800
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
#else
    const u32 bits = bits_of(value);
    half.bits = u16(value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
#endif
  }
  return half;
}

// Rounds once, by keeping a sticky bit for all that lies below the top 64.
template <class To, class U128> RS_FN To float_of_u128(U128 value) {
  if (!(value >> 64)) return To(u64(value));
  const u32 dropped = 64 - leading_zeros(u64(value >> 64));
  const u64 top = u64(value >> dropped) | u64(value << (128 - dropped) != 0);
  return To(top) * To(u64(1) << (dropped - 1)) * To(2);
}

// Truncates a value in [0, 2^128).
template <class U128> RS_FN U128 u128_of_float(f64 value) {
  const u64 high = u64(value * 0x1p-64);
  return U128(high) << 64 | u64(value - f64(high) * 0x1p64);
}

// 2^BITS for an unsigned integer type, and half of that for a signed one.
template <class T> constexpr f64 LIMIT = sizeof(T) == 16 ? (IS_SIGNED<T> ? 0x1p127 : 0x1p128) : f64(u64(MAX<T>) / 2 + 1) * 2;

// `as`, where either side is a float: it saturates, and makes 0 of NaN.
template <class To, class From> RS_FN To cast(From from) {
  if constexpr (IS_HALF<From>) {
    return cast<To>(widen(from));
  } else if constexpr (IS_HALF<To>) {
    return narrow<To>(cast<f32>(from));
  } else if constexpr (sizeof(From) == 16) {
    return from < 0 ? -float_of_u128<To>(Unsigned<From>(neg(from))) : float_of_u128<To>(Unsigned<From>(from));
  } else if constexpr (IS_FLOAT<To>) {
    return To(from);
  } else if constexpr (sizeof(To) == 16) {
    const f64 wide = from, low = IS_SIGNED<To> ? -LIMIT<To> : 0;
    if (!(wide > low && wide < LIMIT<To>)) return wide != wide ? To(0) : wide > 0 ? MAX<To> : MIN<To>;
    return wide < 0 ? neg(To(u128_of_float<Unsigned<To>>(-wide))) : To(u128_of_float<Unsigned<To>>(wide));
  } else {
    const From limit = From(LIMIT<To>), low = IS_SIGNED<To> ? -limit : From(0);
    return from != from ? To(0) : from <= low ? MIN<To> : from >= limit ? MAX<To> : To(from);
  }
}

// Whether the integer type To holds `from`, once truncated.
template <class To, class From> RS_FN bool fits(From from) {
  if constexpr (IS_FLOAT<From>) {
    const f64 whole = trunc(f64(widen(from)));
    return whole >= (IS_SIGNED<To> ? -LIMIT<To> : 0) && whole < LIMIT<To>;
  } else {
    return From(To(from)) == from && (To(from) < To(0)) == (from < From(0));
  }
}

template <class T> RS_FN bool is_sign_negative(T value) { return bits_of(value) >= TOP_BIT<T>; }
template <class T> RS_FN T with_sign(T value, T sign) { return float_of<T>(magnitude_bits(value) | (bits_of(sign) & TOP_BIT<T>)); }

template <class T> RS_FN T negate(T value) {
  if constexpr (IS_HALF<T>) return float_of<T>(value.bits ^ TOP_BIT<T>);
  else return -value;
}

template <class T> RS_FN T magnitude(T value) {
  if constexpr (IS_HALF<T>) return float_of<T>(magnitude_bits(value));
  else return fabs(value);
}

template <class T> RS_FN bool is_normal(T value) {
  return magnitude_bits(value) >= LEAST_NORMAL_BITS<T> && magnitude_bits(value) < INFINITY_BITS<T>;
}

template <class T> RS_FN bool is_subnormal(T value) {
  return magnitude_bits(value) != 0 && magnitude_bits(value) < LEAST_NORMAL_BITS<T>;
}

// A key whose order is that of `total_cmp`.
template <class T> RS_FN i64 total_order(T value) {
  const Signed<T> rest = magnitude_bits(value);
  return is_sign_negative(value) ? ~rest : rest;
}

template <class T> RS_FN T clamp(T value, T low, T high) {
  return widen(value) < widen(low) ? low : widen(value) > widen(high) ? high : value;
}

// std's `min` and `max`, which skip a NaN. The C library's would not skip a signalling one.
#ifdef __CUDA_ARCH__
template <class T> RS_FN T min_number(T a, T b) { return fmin(a, b); }
template <class T> RS_FN T max_number(T a, T b) { return fmax(a, b); }
#else
template <class T> RS_FN T min_number(T a, T b) { return a != a || b < a ? b : a; }
template <class T> RS_FN T max_number(T a, T b) { return a != a || b > a ? b : a; }
#endif

// The minimum and maximum that keep a NaN and put -0 below 0.
template <class T> RS_FN T lesser(T a, T b) {
  return float_of<T>(bits_of(widen(a) < widen(b) ? a : b) | bits_of(widen(b) < widen(a) ? b : a));
}

template <class T> RS_FN T greater(T a, T b) { return negate(lesser(negate(a), negate(b))); }

#if __CUDA_ARCH__ >= 800
#define RS_EXTREMUM(name, T, instruction, constraint, field) \
  RS_FN T name(T a, T b) {                                   \
    asm(instruction " %0, %1, %2;" : "=" constraint(a field) : constraint(a field), constraint(b field)); \
    return a;                                                \
  }
RS_EXTREMUM(lesser, f32, "min.NaN.f32", "f", )
RS_EXTREMUM(greater, f32, "max.NaN.f32", "f", )
RS_EXTREMUM(lesser, f16, "min.NaN.f16", "h", .bits)
RS_EXTREMUM(greater, f16, "max.NaN.f16", "h", .bits)
RS_EXTREMUM(lesser, bf16, "min.NaN.bf16", "h", .bits)
RS_EXTREMUM(greater, bf16, "max.NaN.bf16", "h", .bits)
#undef RS_EXTREMUM
#endif

template <class T> RS_FN T float_div_euclid(T a, T b) {
  const T quotient = trunc(a / b);
  return fmod(a, b) < 0 ? quotient + T(b > 0 ? -1 : 1) : quotient;
}

template <class T> RS_FN T float_rem_euclid(T a, T b) {
  const T rest = fmod(a, b);
  return rest < 0 ? rest + fabs(b) : rest;
}

template <class T> RS_FN T float_midpoint(T a, T b) {
  const T half_of_max = float_of<T>(INFINITY_BITS<T> - 1 - LEAST_NORMAL_BITS<T>);
  return fabs(a) <= half_of_max && fabs(b) <= half_of_max ? (a + b) * T(0.5) : a * T(0.5) + b * T(0.5);
}

template <class T> RS_FN T next_up(T value) {
  if (!(value < infinity<T>())) return value;
  return float_of<T>(value == 0 ? 1 : value > 0 ? bits_of(value) + 1 : bits_of(value) - 1);
}

template <class T> RS_FN T powi(T base, i32 exponent) {
  T product = 1;
  for (u32 rest = abs(exponent); rest; rest >>= 1, base *= base) product = rest & 1 ? product * base : product;
  return exponent < 0 ? T(1) / product : product;
}

}  // namespace rs
