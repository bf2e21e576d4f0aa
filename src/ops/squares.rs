//! Sums of squares that neither overflow nor underflow.

use crate::{Value, device};

/// A sum of squares.
#[device]
pub trait Squares: Value + Default {
    /// The square of `x` alone.
    fn of(x: f64) -> Self;

    fn plus(self, other: Self) -> Self;

    fn root(self) -> f64;
}

/// Wide enough for every item type but `f64`.
#[device]
impl Squares for f64 {
    #[inline]
    fn of(x: f64) -> f64 {
        x * x
    }

    #[inline]
    fn plus(self, other: f64) -> f64 {
        self + other
    }

    #[inline]
    fn root(self) -> f64 {
        self.sqrt()
    }
}

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Between these, 2^64 squares add up within the range of `f64`.
const SMALL: f64 = power_of_two(-450);
const LARGE: f64 = power_of_two(450);

/// These bring the items beyond either limit well within that range.
const UP: f64 = power_of_two(600);
const DOWN: f64 = power_of_two(-600);

/// Blue's method: a sum for each class of magnitude, scaled by a power of two, so that no item costs a division.
#[derive(Clone, Copy, Default, Value)]
pub struct ScaledSquares {
    small: f64,
    /// NaN counts as medium.
    medium: f64,
    large: f64,
}

#[device]
impl Squares for ScaledSquares {
    #[inline]
    fn of(x: f64) -> Self {
        let (is_small, is_large) = (x.abs() < SMALL, x.abs() > LARGE);
        let scaled = x * if is_small {
            UP
        } else if is_large {
            DOWN
        } else {
            1.0
        };
        let square = scaled * scaled;
        Self {
            small: if is_small { square } else { 0.0 },
            medium: if is_small | is_large { 0.0 } else { square },
            large: if is_large { square } else { 0.0 },
        }
    }

    #[inline]
    fn plus(self, other: Self) -> Self {
        Self { small: self.small + other.small, medium: self.medium + other.medium, large: self.large + other.large }
    }

    #[inline]
    fn root(self) -> f64 {
        // Only the two highest classes can show in the result.
        let (sum, scale) = if self.large != 0.0 {
            (self.large + self.medium * DOWN * DOWN, UP)
        } else if self.medium != 0.0 {
            (self.medium + self.small * DOWN * DOWN, 1.0)
        } else {
            (self.small, DOWN)
        };
        sum.sqrt() * scale
    }
}
