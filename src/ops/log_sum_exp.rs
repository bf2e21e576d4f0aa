use super::numeric::Numeric;
use crate::__private::Extremum;
use crate::math::{Format, boosted_exp_factors, ln_1p};
use crate::{Value, reduction};
use num_traits::{Float, One, Zero};

/// Stands for `e^max * (1 + others / BOOST)`.
#[derive(Clone, Copy, Value)]
pub struct ExponentialsBesideMax<F> {
    max: F,
    /// The sum of `e^(item - max)` over all items but the largest, whose 1 would round small terms away. It is kept
    /// times `BOOST`, so that no term that could show in a result is subnormal.
    others: F,
}

/// The accumulator in partial results that gpured 0.1 stored. It stands for `e^max * sum`.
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
/// Items far below the largest keep their digits: `[0.0, -40.0]` gives 4.2e-18. A large result cannot hold them, though,
/// so for a softmax subtract the [`Max`](super::Max) from the items first.
///
/// ```
/// use gpured::{ops::LogSumExp, prelude::*};
///
/// assert_eq!(LogSumExp.reduce(&[1000.0f64, 1000.0])?, 1000.0 + std::f64::consts::LN_2);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(
    identity = ExponentialsBesideMax { max: T::Statistic::neg_infinity(), others: T::Statistic::zero() },
    lift = |x: T| ExponentialsBesideMax { max: x.real(), others: T::Statistic::zero() },
    finish = |all: ExponentialsBesideMax<T::Statistic>| -> T::Statistic {
        all.max + ln_1p(all.others * T::Statistic::BOOST_INVERSE)
    },
    __upgrade = |Exponentials { max, sum }: Exponentials<T::Statistic>| -> ExponentialsBesideMax<T::Statistic> {
        ExponentialsBesideMax { max, others: (sum - T::Statistic::one()) * T::Statistic::BOOST }
    },
)]
#[inline]
pub fn log_sum_exp<T: Numeric>(
    a: ExponentialsBesideMax<T::Statistic>,
    b: ExponentialsBesideMax<T::Statistic>,
) -> ExponentialsBesideMax<T::Statistic> {
    let (high, low) = if a.max < b.max { (b.others, a.others) } else { (a.others, b.others) };
    // Where the gap is NaN, `max` is not finite and decides the result alone.
    let (fraction, power) = boosted_exp_factors(-(a.max - b.max).abs());
    let all_of_low = low.mul_add(T::Statistic::BOOST_INVERSE, T::Statistic::one());
    ExponentialsBesideMax { max: a.max.greater(b.max), others: (all_of_low * power).mul_add(fraction, high) }
}
