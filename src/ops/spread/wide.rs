//! The accumulator for `f32` and `bf16`. It computes in `f64`, which on an H100 takes fewer instructions than guarding
//! the range of `f32` at each join.

use super::{Moments, Spread, share_of_right};
use crate::{Value, device};

#[derive(Clone, Copy, Value)]
pub struct WideMoments {
    /// A float spares each join a slow conversion.
    count: f64,
    mean: f64,
    spread: f64,
}

#[device]
impl WideMoments {
    #[inline]
    fn wide_variance(self, correction: u64) -> f64 {
        let divisor = self.count - correction as f64;
        if self.mean.is_finite() && divisor > 0.0 { self.spread / divisor } else { f64::NAN }
    }
}

#[device]
impl Spread for WideMoments {
    type Float = f32;

    const COST: u32 = 29;

    #[inline]
    fn of(item: f32) -> Self {
        Self { count: 1.0, mean: item as f64, spread: 0.0 }
    }

    fn of_moments(moments: Moments<f32>) -> Self {
        Self { count: moments.count as f64, mean: moments.mean as f64, spread: moments.spread as f64 }
    }

    #[inline]
    fn merged(self, other: Self) -> Self {
        let (share, gap) = (share_of_right(self.count, other.count), other.mean - self.mean);
        let spread = (gap * (self.count * share)).mul_add(gap, self.spread + other.spread);
        Self { count: self.count + other.count, mean: gap.mul_add(share, self.mean), spread }
    }

    #[inline]
    fn variance(self, correction: u64) -> f32 {
        self.wide_variance(correction) as f32
    }

    #[inline]
    fn standard_deviation(self, correction: u64) -> f32 {
        self.wide_variance(correction).sqrt() as f32
    }
}
