//! The accumulator for items that are much narrower than their statistics.

use super::Spread;
use crate::math::Format;
use crate::{Value, device};

#[derive(Clone, Copy, Value)]
pub struct Moments<F> {
    pub(super) count: u64,
    pub(super) mean: F,
    pub(super) spread: F,
}

#[device]
impl<F: Format> Spread for Moments<F> {
    type Float = F;

    const COST: u32 = if size_of::<F>() == 4 { 29 } else { 49 };

    #[inline]
    fn of(item: F) -> Self {
        Self { count: 1, mean: item, spread: F::zero() }
    }

    fn of_moments(moments: Self) -> Self {
        moments
    }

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

    #[inline]
    fn standard_deviation(self, correction: u64) -> F {
        self.variance(correction).sqrt()
    }
}
