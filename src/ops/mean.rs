use super::numeric::Numeric;
use super::sums::Summed;
use crate::math::Format;
use crate::reduction;

/// The arithmetic mean: the sum of the items over their count.
///
/// It gives an [`f32` or an `f64`](crate::ops#statistics), which is finite if the items are, even where their sum is
/// not. An empty group is [`Error::Empty`](crate::Error::Empty).
///
/// ```
/// use gpured::{ops::Mean, prelude::*};
///
/// assert_eq!(Mean.reduce(&[1u8, 2])?, 1.5);
/// assert!(Mean.or(f32::NAN).reduce(&[0f32; 0])?.is_nan());
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(
    lift = |x: T| (T::Sum::of(x.real()), 1),
    finish = |(sum, count): (T::Sum, u64)| -> T::Statistic { sum.over(T::Statistic::of_count(count)) },
    __upgrade = |(sum, count): (T::Statistic, u64)| -> (T::Sum, u64) { (T::Sum::of(sum), count) },
)]
#[inline]
pub fn mean<T: Numeric>(a: (T::Sum, u64), b: (T::Sum, u64)) -> (T::Sum, u64) {
    (a.0.plus(b.0), a.1.wrapping_add(b.1))
}
