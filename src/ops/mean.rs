use super::observation::Observation;
use crate::reduction;

/// The arithmetic mean: the sum of the items over their count.
///
/// It gives an [`f32` or an `f64`](crate::ops#statistics), which is finite if the items are, even where their sum is
/// not. Arrays are averaged place by place. An empty group is
/// [`Error::Empty`](crate::Error::Empty).
///
/// ```
/// use gpured::{ops::Mean, prelude::*};
///
/// assert_eq!(Mean.reduce(&[1u8, 2])?, 1.5);
/// assert_eq!(Mean.reduce(&[[1f32, 10.0], [2.0, 30.0]])?, [1.5, 20.0]);
/// assert!(Mean.or(f32::NAN).reduce(&[0f32; 0])?.is_nan());
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(
    lift = |x: T| (x.total(), 1),
    finish = |(total, count): (T::Total, u64)| -> T::Estimate { T::mean_of(total, count) },
    __upgrade = |(sum, count): (T::Estimate, u64)| -> (T::Total, u64) { (T::stored_total(sum), count) },
)]
#[inline]
pub fn mean<T: Observation>(a: (T::Total, u64), b: (T::Total, u64)) -> (T::Total, u64) {
    (T::total_of_both(a.0, b.0), a.1.wrapping_add(b.1))
}
