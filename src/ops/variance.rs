//! The variance and the standard deviation.

use super::numeric::Numeric;
use crate::math::Format;
use crate::{Value, device, reduction};
use num_traits::Float;

#[derive(Clone, Copy, Value)]
pub struct Moments<F> {
    count: u64,
    mean: F,
    /// The sum of the squared distances from the mean.
    spread: F,
}

#[device]
impl<F: Format> Moments<F> {
    #[inline]
    fn of(item: F) -> Self {
        Self { count: 1, mean: item, spread: F::zero() }
    }

    /// The update of Chan, Golub and LeVeque.
    #[inline]
    fn merged(self, other: Self) -> Self {
        let (count, gap) = (self.count.wrapping_add(other.count), other.mean - self.mean);
        // Nearly every node of the tree has equal halves, which need no division.
        let share = if self.count == other.count { F::HALF } else { F::of_count(other.count) / F::of_count(count) };
        let shift = gap * share;
        let spread = self.spread + other.spread + gap * shift * F::of_count(self.count);
        Self { count, mean: self.mean + shift, spread }
    }

    #[inline]
    fn variance(self, correction: u64) -> F {
        if self.mean.is_finite() && self.count > correction {
            self.spread / F::of_count(self.count.wrapping_sub(correction))
        } else {
            F::nan()
        }
    }
}

/// The variance: the sum of the squared distances from the mean, over the count less a correction.
///
/// Make one with [`sample`](Self::sample) or [`population`](Self::population); `new` takes any correction, as NumPy's
/// `ddof` does. It reads the items once, and a large common offset does not cancel their spread.
///
/// It gives an [`f32` or an `f64`](crate::ops#statistics). That is NaN if an item is NaN or infinite, or if the count
/// is not above the correction, and is not finite if the sum overflows. An empty group is
/// [`Error::Empty`](crate::Error::Empty).
///
/// ```
/// use gpured::{ops::Variance, prelude::*};
///
/// assert_eq!((Variance::sample(), Variance::population()).reduce(&[1.0f32, 3.0])?, (2.0, 1.0));
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(
    lift = |x: T| Moments::of(x.real()),
    finish = |moments: Moments<T::Statistic>| -> T::Statistic { moments.variance(correction) },
)]
#[inline]
pub fn variance<T: Numeric>(
    a: Moments<T::Statistic>,
    b: Moments<T::Statistic>,
    correction: u64,
) -> Moments<T::Statistic> {
    a.merged(b)
}

/// The standard deviation: the square root of the [`Variance`], with the same constructors and rules.
///
/// ```
/// use gpured::{ops::Std, prelude::*};
///
/// assert_eq!(Std::sample().reduce(&[10i32, 12, 14])?, 2.0);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(
    name = Std,
    lift = |x: T| Moments::of(x.real()),
    finish = |moments: Moments<T::Statistic>| -> T::Statistic { moments.variance(correction).sqrt() },
)]
#[inline]
pub fn deviation<T: Numeric>(
    a: Moments<T::Statistic>,
    b: Moments<T::Statistic>,
    correction: u64,
) -> Moments<T::Statistic> {
    a.merged(b)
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
