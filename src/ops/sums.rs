//! Sums that do not overflow.

use crate::math::Format;
use crate::{Value, device};

/// A sum of floats.
#[device]
pub trait Summed: Value {
    type Float: Format;

    /// The sum of `x` alone.
    fn of(x: Self::Float) -> Self;

    fn plus(self, other: Self) -> Self;

    /// The mean, if the sum has `count` terms.
    fn over(self, count: Self::Float) -> Self::Float;
}

macro_rules! plain_sums {
    ($($float:ident)*) => {$(
        /// Wide enough for items that do not span its range.
        #[device]
        impl Summed for $float {
            type Float = $float;

            #[inline]
            fn of(x: $float) -> $float {
                x
            }

            #[inline]
            fn plus(self, other: $float) -> $float {
                self + other
            }

            #[inline]
            fn over(self, count: $float) -> $float {
                self / count
            }
        }
    )*};
}

plain_sums!(f32 f64);

/// A sum at two scales, which costs less than a check for overflow at each join.
#[derive(Clone, Copy, Value)]
pub struct WideSum<F> {
    plain: F,
    /// The sum over `BOOST`. It cannot overflow, but loses tiny terms.
    scaled: F,
}

#[device]
impl<F: Format> Summed for WideSum<F> {
    type Float = F;

    #[inline]
    fn of(x: F) -> Self {
        Self { plain: x, scaled: x * F::BOOST_INVERSE }
    }

    #[inline]
    fn plus(self, other: Self) -> Self {
        Self { plain: self.plain + other.plain, scaled: self.scaled + other.scaled }
    }

    #[inline]
    fn over(self, count: F) -> F {
        let fits = self.plain.is_finite();
        let mean = if fits { self.plain } else { self.scaled } / count;
        if fits || !mean.is_finite() {
            return mean;
        }
        // Rounding could take the mean of finite items past the largest number.
        (mean * F::BOOST).max(F::min_value()).min(F::max_value())
    }
}
