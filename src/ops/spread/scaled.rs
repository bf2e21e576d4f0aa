//! The accumulator for `f64`, whose squares no float can hold.

use super::{CompensatedMoments, Moments, Spread};
use crate::{Value, device};

/// Where the largest item lies between these, the variance of up to 2^63 items is 0 or a normal number.
const SMALL: f64 = power_of_two(-400);
const LARGE: f64 = power_of_two(400);

/// A scale of two to this power, or to its opposite, makes the same true of the items beyond either limit.
const SHIFT: i32 = 600;

/// The moments of the items times `2^exponent`.
#[derive(Clone, Copy, Value)]
pub struct ScaledMoments {
    moments: CompensatedMoments,
    /// The one that suits the largest item.
    exponent: i32,
}

/// `2^exponent`, or 0 where that is below the normal numbers.
#[device]
#[inline]
const fn power_of_two(exponent: i32) -> f64 {
    let field = exponent.wrapping_add(1023);
    f64::from_bits((if field > 0 { field as u64 } else { 0 }) << 52)
}

#[device]
#[inline]
fn exponent_for(item: f64) -> i32 {
    let unless_small = if item.abs() > LARGE { const { -SHIFT } } else { 0 };
    if item.abs() < SMALL { SHIFT } else { unless_small }
}

#[device]
impl ScaledMoments {
    /// The moments at the scale of larger items. What underflows there is too small to count beside those.
    #[inline]
    fn at(self, exponent: i32) -> CompensatedMoments {
        self.moments.scaled(power_of_two(exponent.wrapping_sub(self.exponent)))
    }

    #[inline]
    fn unit(self) -> f64 {
        power_of_two(self.exponent.wrapping_neg())
    }
}

#[device]
impl Spread for ScaledMoments {
    type Float = f64;

    const COST: u32 = 49;

    #[inline]
    fn of(item: f64) -> Self {
        let exponent = exponent_for(item);
        Self { moments: CompensatedMoments::of(item * power_of_two(exponent)), exponent }
    }

    fn of_moments(moments: Moments<f64>) -> Self {
        let exponent = exponent_for(moments.mean.abs().max(moments.spread.sqrt()));
        Self { moments: CompensatedMoments::of_moments(moments).scaled(power_of_two(exponent)), exponent }
    }

    #[inline]
    fn merged(self, other: Self) -> Self {
        let exponent = self.exponent.min(other.exponent);
        let (left, right) = if self.exponent == other.exponent {
            (self.moments, other.moments)
        } else {
            (self.at(exponent), other.at(exponent))
        };
        Self { moments: left.merged(right), exponent }
    }

    #[inline]
    fn variance(self, correction: u64) -> f64 {
        self.moments.variance(correction) * self.unit() * self.unit()
    }

    #[inline]
    fn standard_deviation(self, correction: u64) -> f64 {
        let scaled = self.moments.standard_deviation(correction);
        let deviation = scaled * self.unit();
        // That of a population is no larger than its items, so only rounding can take it past the largest number.
        if correction == 0 && scaled.is_finite() { deviation.min(f64::MAX) } else { deviation }
    }
}
