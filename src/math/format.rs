//! What differs between `f32` and `f64`.

use crate::__private::Extremum;
use crate::{Value, device};
use num_traits::{Float, FloatConst};

/// `f32` or `f64`.
#[device]
#[diagnostic::on_unimplemented(message = "`{Self}` is neither `f32` nor `f64`", note = "convert it to one of them")]
pub trait Format: Value + Float + FloatConst + Extremum {
    const HALF: Self;
    /// Adding this to a small number rounds it to a whole one, which then stands in the sum's low bits.
    const ROUNDER: Self;
    /// What `LN_2` lacks of the true value.
    const LN_2_REST: Self;
    /// From here on `exp` is infinite, and that of the opposite is zero.
    const EXP_LIMIT: Self;
    /// What the exponent field of a number adds to its exponent.
    const EXPONENT_BIAS: Self;
    /// A `ROUNDER` that turns `k` into the exponent field of `2^k * BOOST`.
    const BOOSTED_ROUNDER: Self;
    /// The logarithm of the `2^k` for which that field is 0.
    const EXP_VANISHES: Self;
    /// A power of two that makes every subnormal number normal.
    const BOOST: Self;
    const BOOST_INVERSE: Self;
    const BOOST_EXPONENT: Self;

    /// The nearest number to `count`.
    fn of_count(count: u64) -> Self;

    /// The nearest number to `double`.
    fn of_double(double: f64) -> Self;

    /// The same number as an `f64`.
    fn double(self) -> f64;

    /// `e^self`, for a magnitude of up to ln(2) / 2.
    fn exp_series(self) -> Self;

    /// `2 atanh(s) / s - 2`, for `self = s²` of up to 0.03.
    fn atanh_series(self) -> Self;

    /// `self * 2^k`, if that is a normal number, where `exponent` is `k + ROUNDER`.
    fn scaled(self, exponent: Self) -> Self;

    /// `2^k`, where `self` is `k + EXPONENT_BIAS + ROUNDER`. For `k = -EXPONENT_BIAS` it is 0.
    fn power_of_two(self) -> Self;

    /// `(m, k)` with `m * 2^k = self` and `m` from √½ to √2, for a positive normal number.
    fn split(self) -> (Self, Self);
}

macro_rules! float_format {
    (
        $float:ident, $bits:ident, $signed:ident, ln_2_rest = $ln_2_rest:literal, exp_limit = $exp_limit:literal,
        factorials = [$highest:literal, $($factorial:literal),*], odd_numbers = [$($odd:literal),*]
    ) => {
        #[device]
        impl Format for $float {
            const HALF: Self = 0.5;
            const ROUNDER: Self = 1.5 / Self::EPSILON;
            const LN_2_REST: Self = $ln_2_rest;
            const EXP_LIMIT: Self = $exp_limit;
            const EXPONENT_BIAS: Self = ($float::MAX_EXP - 1) as Self;
            const BOOSTED_ROUNDER: Self = Self::ROUNDER + Self::EXPONENT_BIAS + Self::BOOST_EXPONENT;
            const EXP_VANISHES: Self = (Self::ROUNDER - Self::BOOSTED_ROUNDER) * std::$float::consts::LN_2;
            const BOOST: Self = (1u128 << 64) as Self;
            const BOOST_INVERSE: Self = 1.0 / Self::BOOST;
            const BOOST_EXPONENT: Self = 64.0;

            #[inline]
            fn of_count(count: u64) -> Self {
                count as $float
            }

            #[inline]
            fn of_double(double: f64) -> Self {
                double as $float
            }

            #[inline]
            fn double(self) -> f64 {
                self as f64
            }

            #[inline]
            fn exp_series(self) -> Self {
                let mut sum: $float = const { 1.0 / $highest };
                $(sum = sum.mul_add(self, const { 1.0 / $factorial });)*
                sum
            }

            #[inline]
            fn atanh_series(self) -> Self {
                let mut sum: $float = 0.0;
                $(sum = sum.mul_add(self, const { 2.0 / $odd });)*
                sum * self
            }

            #[inline]
            fn scaled(self, exponent: Self) -> Self {
                const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;
                $float::from_bits(self.to_bits().wrapping_add(exponent.to_bits().wrapping_shl(FRACTION_BITS)))
            }

            #[inline]
            fn power_of_two(self) -> Self {
                const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;
                $float::from_bits(self.to_bits().wrapping_shl(FRACTION_BITS))
            }

            #[inline]
            fn split(self) -> (Self, Self) {
                const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;
                const LOWEST: $bits = std::$float::consts::FRAC_1_SQRT_2.to_bits();
                let k = (self.to_bits().wrapping_sub(LOWEST) as $signed).wrapping_shr(FRACTION_BITS);
                ($float::from_bits(self.to_bits().wrapping_sub((k as $bits).wrapping_shl(FRACTION_BITS))), k as $float)
            }
        }
    };
}

// Both are Taylor series, from the highest term down, cut where the next term is under a tenth of an ulp.
float_format! {
    f32, u32, i32, ln_2_rest = -1.904_654_3e-9, exp_limit = 110.0,
    factorials = [5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0], odd_numbers = [9.0, 7.0, 5.0, 3.0]
}
float_format! {
    f64, u64, i64, ln_2_rest = 2.319_046_813_846_299_6e-17, exp_limit = 750.0,
    factorials = [
        6227020800.0, 479001600.0, 39916800.0, 3628800.0, 362880.0, 40320.0, 5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0
    ],
    odd_numbers = [21.0, 19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0]
}
