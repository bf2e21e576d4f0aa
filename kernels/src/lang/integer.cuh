// Rust's integer operations. Each wraps, and NAME_overflows tells when; the caller has ruled out a divisor of zero.
#pragma once

#include "base.cuh"

namespace rs {

template <class T> RS_FN u32 count_ones(T value) {
  const Unsigned<T> bits = value;
  if constexpr (sizeof(T) == 16) return count_ones(u64(bits)) + count_ones(u64(bits >> 64));
#ifdef __CUDA_ARCH__
  else return sizeof(T) == 8 ? __popcll(bits) : __popc(u32(bits));
#else
  else return __builtin_popcountll(bits);
#endif
}

template <class T> RS_FN u32 leading_zeros(T value) {
  const Unsigned<T> bits = value;
  if constexpr (sizeof(T) == 16) return bits >> 64 ? leading_zeros(u64(bits >> 64)) : 64 + leading_zeros(u64(bits));
#ifdef __CUDA_ARCH__
  else return sizeof(T) == 8 ? __clzll(bits) : __clz(u32(bits)) - (32 - BITS<T>);
#else
  else return bits ? __builtin_clzll(bits) - (64 - BITS<T>) : BITS<T>;
#endif
}

template <class T> RS_FN u32 trailing_zeros(T value) { return count_ones(T(~Wide<T>(value) & (Wide<T>(value) - 1))); }

template <class T> RS_FN T reverse_bits(T value) {
  const Unsigned<T> bits = value;
  if constexpr (sizeof(T) == 16) {
    return T(Unsigned<T>(reverse_bits(u64(bits))) << 64 | reverse_bits(u64(bits >> 64)));
  } else {
#ifdef __CUDA_ARCH__
    return T(__brevll(bits) >> (64 - BITS<T>));
#else
    u64 reversed = 0;
    for (u32 at = 0; at < BITS<T>; ++at) reversed = reversed << 1 | (bits >> at & 1);
    return T(reversed);
#endif
  }
}

template <class T> RS_FN T swap_bytes(T value) { return from_reversed_bytes<T>(value); }

template <class T> RS_FN T rotate_left(T value, u32 by) {
  const Wide<T> bits = Unsigned<T>(value);
  return T(bits << (by % BITS<T>) | bits >> ((0u - by) % BITS<T>));
}

template <class T, class S> RS_FN T shl(T value, S by) { return T(Wide<T>(value) << (u32(by) % BITS<T>)); }
template <class T, class S> RS_FN T shr(T value, S by) { return T(value >> (u32(by) % BITS<T>)); }
template <class T, class S> RS_FN bool shl_overflows(T, S by) { return Wide<S>(by) >= BITS<T>; }
template <class T, class S> RS_FN bool shr_overflows(T, S by) { return Wide<S>(by) >= BITS<T>; }

// The low bits of `wide`. NVRTC 13.0 takes a 16-bit negation or absolute value never to wrap, and then sign-extends
// -32768 to 32768. So it must not see where a 16-bit value came from.
template <class T, class From> RS_FN T narrow(From wide) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 2) {
    u32 hidden = u32(wide);
    asm("" : "+r"(hidden));
    return T(hidden);
  }
#endif
  return T(wide);
}

template <class T> RS_FN T add(T a, T b) { return narrow<T>(Wide<T>(a) + Wide<T>(b)); }
template <class T> RS_FN T sub(T a, T b) { return narrow<T>(Wide<T>(a) - Wide<T>(b)); }
template <class T> RS_FN T mul(T a, T b) { return narrow<T>(Wide<T>(a) * Wide<T>(b)); }
template <class T> RS_FN T neg(T a) { return sub(T(0), a); }
template <class T> RS_FN T abs(T a) { return a < T(0) ? neg(a) : a; }

template <class T> RS_FN bool add_overflows(T a, T b) { return (add(a, b) < a) != (b < T(0)); }
template <class T> RS_FN bool sub_overflows(T a, T b) { return (sub(a, b) > a) != (b < T(0)); }

template <class T> struct Carried {
  T value;
  bool carry;
};

template <bool SUBTRACTS, class T> RS_FN Carried<T> with_carry(T a, T b, bool carry) {
#ifdef __CUDA_ARCH__
  // The compiler does not find the carry flag in the comparisons below.
  if constexpr (sizeof(T) == 8) {
    u64 value;
    u32 flag = carry;
    if constexpr (SUBTRACTS) asm("{ .reg .u32 t; sub.cc.u32 t, 0, %1; subc.cc.u64 %0, %2, %3; subc.u32 %1, 0, 0; }" : "=l"(value), "+r"(flag) : "l"(u64(a)), "l"(u64(b)));
    else asm("{ .reg .u32 t; add.cc.u32 t, %1, -1; addc.cc.u64 %0, %2, %3; addc.u32 %1, 0, 0; }" : "=l"(value), "+r"(flag) : "l"(u64(a)), "l"(u64(b)));
    return {T(value), bool(flag & 1)};
  }
#endif
  if constexpr (SUBTRACTS) return {sub(sub(a, b), T(carry)), sub_overflows(a, b) || sub_overflows(sub(a, b), T(carry))};
  else return {add(add(a, b), T(carry)), add_overflows(a, b) || add_overflows(add(a, b), T(carry))};
}

template <class T> RS_FN bool neg_overflows(T a) { return IS_SIGNED<T> ? a == MIN<T> : a != T(0); }
template <class T> RS_FN bool abs_overflows(T a) { return a == MIN<T>; }

// The upper half of the product.
RS_FN u64 mul_high(u64 a, u64 b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  const u64 a_low = u32(a), b_low = u32(b), middle = (a >> 32) * b_low + (a_low * b_low >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) + ((a_low * (b >> 32) + u32(middle)) >> 32);
#endif
}

template <class T> RS_FN bool mul_overflows(T a, T b) {
  if constexpr (sizeof(T) < 8) {
    using Double = Integers<sizeof(T) * 2>;
    if constexpr (IS_SIGNED<T>) return typename Double::Signed(a) * b != mul(a, b);
    else return typename Double::Wide(a) * b != mul(a, b);
  } else if constexpr (IS_SIGNED<T>) {
    const Unsigned<T> x = abs(a), y = abs(b);
    return mul_overflows(x, y) || x * y > Unsigned<T>(MAX<T>) + ((a < 0) != (b < 0));
  } else if constexpr (sizeof(T) == 8) {
    return mul_high(a, b) != 0;
  } else {
    const T a_high = a >> 64, b_high = b >> 64, a_low = u64(a), b_low = u64(b);
    return (a_high && b_high) || (a_high * b_low + b_high * a_low + (a_low * b_low >> 64)) >> 64;
  }
}

template <class T> RS_FN bool div_overflows(T a, T b) { return IS_SIGNED<T> && a == MIN<T> && b == T(-1); }
template <class T> RS_FN bool rem_overflows(T a, T b) { return div_overflows(a, b); }
template <class T> RS_FN bool div_euclid_overflows(T a, T b) { return div_overflows(a, b); }
template <class T> RS_FN bool rem_euclid_overflows(T a, T b) { return div_overflows(a, b); }
template <class T> RS_FN T div(T a, T b) { return div_overflows(a, b) ? a : T(a / b); }
template <class T> RS_FN T rem(T a, T b) { return div_overflows(a, b) ? T(0) : T(a % b); }
template <class T> RS_FN T div_euclid(T a, T b) { return rem(a, b) < T(0) ? sub(div(a, b), T(b > 0 ? 1 : -1)) : div(a, b); }
template <class T> RS_FN T rem_euclid(T a, T b) { return rem(a, b) < T(0) ? add(rem(a, b), abs(b)) : rem(a, b); }

template <class T> RS_FN T power(T base, u32 exponent, bool& overflows) {
  T product = 1;
  for (; exponent; exponent >>= 1) {
    if (exponent & 1) overflows |= mul_overflows(product, base), product = mul(product, base);
    if (exponent > 1) overflows |= mul_overflows(base, base), base = mul(base, base);
  }
  return product;
}

template <class T> RS_FN T pow(T base, u32 exponent) {
  bool ignored = false;
  return power(base, exponent, ignored);
}

template <class T> RS_FN bool pow_overflows(T base, u32 exponent) {
  bool overflows = false;
  power(base, exponent, overflows);
  return overflows;
}

template <class T> RS_FN T next_power_of_two(T a) { return a <= 1 ? T(1) : add(T(MAX<T> >> leading_zeros(T(a - 1))), T(1)); }
template <class T> RS_FN bool next_power_of_two_overflows(T a) { return a > TOP_BIT<T>; }

// Rounds towards zero.
template <class T> RS_FN T midpoint(T a, T b) {
  const T floor = T(((a ^ b) >> 1) + (a & b));
  return T(floor + T((floor < T(0)) & (a ^ b)));
}

template <class T> RS_FN T isqrt(T value) {
  Wide<T> rest = value, root = 0;
  for (Wide<T> bit = Wide<T>(1) << (BITS<T> - 2); bit; bit >>= 2) {
    const bool fits = rest >= root + bit;
    rest -= fits ? root + bit : 0;
    root = (root >> 1) + (fits ? bit : 0);
  }
  return T(root);
}

template <class T> RS_FN u32 ilog(T value, T base) {
  u32 digits = 0;
  for (; value >= base; value /= base) ++digits;
  return digits;
}

}  // namespace rs
