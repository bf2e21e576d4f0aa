use super::numeric::Numeric;
use crate::__private::Extremum;
use crate::math::{exp_beside_one, ln};
use crate::{Value, reduction};
use num_traits::{Float, One, Zero};

/// Stands for `e^max * sum`.
#[derive(Clone, Copy, Value)]
pub struct Exponentials<F> {
    max: F,
    sum: F,
}

/// The logarithm of the sum of the items' exponentials, in one pass and without overflow: a softmax's normaliser.
///
/// It gives an [`f32` or an `f64`](crate::ops#statistics): NaN if any item is NaN, else infinity if any item is that.
/// An item of minus infinity adds nothing, and that is also the result for no items.
///
/// ```
/// use gpured::{ops::LogSumExp, prelude::*};
///
/// assert_eq!(LogSumExp.reduce(&[1000.0f64, 1000.0])?, 1000.0 + std::f64::consts::LN_2);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(
    identity = Exponentials { max: T::Statistic::neg_infinity(), sum: T::Statistic::zero() },
    lift = |x: T| Exponentials { max: x.real(), sum: T::Statistic::one() },
    finish = |all: Exponentials<T::Statistic>| -> T::Statistic { all.max + ln(all.sum) },
)]
#[inline]
pub fn log_sum_exp<T: Numeric>(
    a: Exponentials<T::Statistic>,
    b: Exponentials<T::Statistic>,
) -> Exponentials<T::Statistic> {
    let (high, low) = if a.max < b.max { (b.sum, a.sum) } else { (a.sum, b.sum) };
    // Where the gap is NaN, `max` is not finite and decides the result alone.
    let scale = exp_beside_one(-(a.max - b.max).abs());
    Exponentials { max: a.max.greater(b.max), sum: low.mul_add(scale, high) }
}
