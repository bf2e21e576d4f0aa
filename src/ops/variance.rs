//! The variance and the standard deviation.

use super::observation::Observation;
use crate::reduction;

/// The variance: the sum of the squared distances from the mean, over the count less a correction.
///
/// Make one with [`sample`](Self::sample) or [`population`](Self::population); `new` takes any correction, as NumPy's
/// `ddof` does. It reads the items once, and a large common offset does not cancel their spread.
///
/// It gives an [`f32` or an `f64`](crate::ops#statistics). That is NaN if an item is NaN or infinite, or if the count
/// is not above the correction. Nothing overflows or underflows on the way to a result that fits. An empty group is
/// [`Error::Empty`](crate::Error::Empty).
///
/// Arrays are taken place by place. All items but `f16` are reduced in `f64`, for which GPUs made for graphics have few units.
///
/// ```
/// use gpured::{ops::Variance, prelude::*};
///
/// assert_eq!((Variance::sample(), Variance::population()).reduce(&[1.0f32, 3.0])?, (2.0, 1.0));
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(
    lift = |x: T| x.scatter(),
    finish = |all: T::Scatter| -> T::Estimate { T::variance_of(all, correction) },
    __upgrade = |old: T::StoredScatter| -> T::Scatter { T::stored_scatter(old) },
    __cost = T::SCATTER_COST,
)]
#[inline]
pub fn variance<T: Observation>(a: T::Scatter, b: T::Scatter, correction: u64) -> T::Scatter {
    T::scatter_of_both(a, b)
}

/// The standard deviation: the square root of the [`Variance`], with the same constructors and rules.
///
/// It is also right where the variance itself is too large or too small for the type.
///
/// ```
/// use gpured::{ops::Std, prelude::*};
///
/// assert_eq!(Std::sample().reduce(&[10i32, 12, 14])?, 2.0);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(
    name = Std,
    lift = |x: T| x.scatter(),
    finish = |all: T::Scatter| -> T::Estimate { T::deviation_of(all, correction) },
    __upgrade = |old: T::StoredScatter| -> T::Scatter { T::stored_scatter(old) },
    __cost = T::SCATTER_COST,
)]
#[inline]
pub fn deviation<T: Observation>(a: T::Scatter, b: T::Scatter, correction: u64) -> T::Scatter {
    T::scatter_of_both(a, b)
}

macro_rules! constructors {
    ($($operator:ident)*) => {$(
        impl $operator {
            /// For items that are a sample of a larger whole: it divides by their count less 1.
            pub const fn sample() -> Self {
                Self::new(1)
            }

            /// For items that are the whole: it divides by their count.
            pub const fn population() -> Self {
                Self::new(0)
            }
        }
    )*};
}

constructors!(Variance Std);
