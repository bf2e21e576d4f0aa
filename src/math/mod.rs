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
    let (fraction, exponent) = exp_parts(x.max(-F::EXP_LIMIT).min(F::EXP_LIMIT));
    // Scaling in two steps leaves overflow and gradual underflow to the multiplication.
    if x < F::zero() {
        fraction.scaled(exponent + F::BOOST_EXPONENT) * F::BOOST_INVERSE
    } else {
        fraction.scaled(exponent - F::BOOST_EXPONENT) * F::BOOST
    }
}

/// `e^x` for `x <= 0`, in fewer steps. Anything below -86, and NaN, gives `e^-86`, which vanishes beside 1.
#[device]
#[inline]
pub(crate) fn exp_beside_one<F: Format>(x: F) -> F {
    let (fraction, exponent) = exp_parts(x.max(F::EXP_NEGLIGIBLE));
    fraction.scaled(exponent)
}

/// `(m, k + ROUNDER)` with `e^x = m * 2^k` and a whole `k`.
#[device]
#[inline]
fn exp_parts<F: Format>(x: F) -> (F, F) {
    let exponent = x.mul_add(F::LOG2_E(), F::ROUNDER);
    let minus_k = F::ROUNDER - exponent;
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
    // ln m = 2 atanh s, and 2s = f - s f. So the exact `f` leads, and rounding touches only small terms.
    let f = m - F::one();
    let s = f / (m + F::one());
    let small_terms = s.mul_add((s * s).atanh_series() - f, k * F::LN_2_REST);
    k.mul_add(F::LN_2(), f + small_terms)
}
