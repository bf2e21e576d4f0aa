//! `exp` and `ln` with the same bits on every device, for `f32` and `f64`.
//!
//! The methods of `std` also work in operators and lambdas, but their last bit varies between maths libraries. These
//! use only operations that IEEE 754 defines exactly.

mod format;

use crate::device;
pub(crate) use format::Format;

/// `e^x` for an `f32` or an `f64`, within 2 ulp of `std`'s.
///
/// ```
/// use gpured::{math, ops::Sum, prelude::*};
///
/// let x = Device::auto()?.upload(&[0.5f32, -3.0])?;
/// assert_eq!(Sum.reduce(x.map(lambda!(|v| math::exp(v))))?, math::exp(0.5f32) + math::exp(-3.0f32));
/// # Ok::<(), gpured::Error>(())
/// ```
#[device]
#[inline]
pub fn exp<F: Format>(x: F) -> F {
    if x.is_nan() {
        return x;
    }
    let (fraction, exponent) = exp_parts(x.max(-F::EXP_LIMIT).min(F::EXP_LIMIT), F::ROUNDER);
    // Scaling in two steps leaves overflow and gradual underflow to the multiplication.
    if x < F::zero() {
        fraction.scaled(exponent + F::BOOST_EXPONENT) * F::BOOST_INVERSE
    } else {
        fraction.scaled(exponent - F::BOOST_EXPONENT) * F::BOOST
    }
}

/// Two factors of `e^x * BOOST`, for `x <= 0`. The second is a power of two, or 0 for NaN and where `e^x` is far below
/// the least number.
#[device]
#[inline]
pub(crate) fn boosted_exp_factors<F: Format>(x: F) -> (F, F) {
    let (fraction, exponent) = exp_parts(x.max(F::EXP_VANISHES), F::BOOSTED_ROUNDER);
    (fraction, exponent.power_of_two())
}

/// `(m, k + rounder)` with `e^x = m * 2^k` and a whole `k`. `rounder` is `ROUNDER` plus a small whole number.
#[device]
#[inline]
fn exp_parts<F: Format>(x: F, rounder: F) -> (F, F) {
    let exponent = x.mul_add(F::LOG2_E(), rounder);
    let minus_k = rounder - exponent;
    let rest = minus_k.mul_add(F::LN_2_REST, minus_k.mul_add(F::LN_2(), x));
    (rest.exp_series(), exponent)
}

/// The natural logarithm of an `f32` or an `f64`, within 2 ulp of `std`'s.
///
/// ```
/// use gpured::math;
///
/// assert_eq!(math::ln(2.0f64), std::f64::consts::LN_2);
/// assert_eq!(math::ln(0.0f32), f32::NEG_INFINITY);
/// assert!(math::ln(-1.0f32).is_nan());
/// ```
#[device]
#[inline]
pub fn ln<F: Format>(x: F) -> F {
    if x == F::zero() {
        return F::neg_infinity();
    }
    if x < F::zero() {
        return F::nan();
    }
    if !x.is_finite() {
        return x;
    }
    let subnormal = x < F::min_positive_value();
    let (m, k) = if subnormal { x * F::BOOST } else { x }.split();
    let k = if subnormal { k - F::BOOST_EXPONENT } else { k };
    ln_of_parts(m - F::one(), k)
}

/// `ln(1 + x)` for a finite `x >= 0`, which keeps the digits of a small `x`.
#[device]
#[inline]
pub(crate) fn ln_1p<F: Format>(x: F) -> F {
    let (m, k) = (F::one() + x).split();
    ln_of_parts(if k == F::zero() { x } else { m - F::one() }, k)
}

/// `ln((1 + f) * 2^k)`, for `1 + f` from √½ to √2.
#[device]
#[inline]
fn ln_of_parts<F: Format>(f: F, k: F) -> F {
    // ln(1 + f) = 2 atanh s, and 2s = f - s f. So the exact `f` leads, and rounding touches only small terms.
    let s = f / (f + (F::one() + F::one()));
    let small_terms = s.mul_add((s * s).atanh_series() - f, k * F::LN_2_REST);
    k.mul_add(F::LN_2(), f + small_terms)
}
