use super::numeric::Numeric;
use crate::{Value, reduction};
use num_traits::{Float, Zero};

#[derive(Clone, Copy, Value)]
pub struct Compensated<F> {
    sum: F,
    /// What rounding has dropped from `sum`. It is NaN once that has overflowed.
    lost: F,
}

/// A sum that also adds up its rounding errors, and so is about as accurate as one in twice the precision.
///
/// [`Sum`](super::Sum)'s error is already small beside the items. Use this where they cancel, so that it is not small
/// beside the result. It gives an [`f32` or an `f64`](crate::ops#statistics), with NaN and infinities as a plain sum
/// has them, and 0 for no items.
///
/// ```
/// use gpured::{ops::{CompensatedSum, Sum}, prelude::*};
///
/// assert_eq!((Sum, CompensatedSum).reduce(&[1e10f32, 1.0, -1e10])?, (0.0, 1.0));
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(
    identity = Compensated { sum: T::Statistic::zero(), lost: T::Statistic::zero() },
    lift = |x: T| Compensated { sum: x.real(), lost: T::Statistic::zero() },
    finish = |all: Compensated<T::Statistic>| -> T::Statistic { if all.lost.is_finite() { all.sum + all.lost } else { all.sum } },
)]
#[inline]
pub fn compensated_sum<T: Numeric>(
    a: Compensated<T::Statistic>,
    b: Compensated<T::Statistic>,
) -> Compensated<T::Statistic> {
    // Knuth's two-sum, which finds the rounding error exactly.
    let sum = a.sum + b.sum;
    let from_b = sum - a.sum;
    let error = (a.sum - (sum - from_b)) + (b.sum - from_b);
    Compensated { sum, lost: a.lost + b.lost + error }
}
