//! The accumulator for wide integers, whose mean needs more digits than an `f64` has.

use super::{Moments, Spread, share_of_right};
use crate::{Value, device};

/// Up to this count the first item serves as the centre, which saves steps at the lowest levels of the tree. As the
/// centre of many items, an outlier would cost digits.
const FEW: f64 = 8.0;

#[derive(Clone, Copy, Value)]
pub struct CompensatedMoments {
    count: f64,
    /// The mean is `centre + offset`.
    centre: f64,
    offset: f64,
    spread: f64,
}

#[device]
impl CompensatedMoments {
    /// The accumulator of the items times `factor`.
    #[inline]
    pub(super) fn scaled(self, factor: f64) -> Self {
        let spread = self.spread * factor * factor;
        Self { count: self.count, centre: self.centre * factor, offset: self.offset * factor, spread }
    }
}

#[device]
impl Spread for CompensatedMoments {
    type Float = f64;

    const COST: u32 = 49;

    #[inline]
    fn of(item: f64) -> Self {
        Self { count: 1.0, centre: item, offset: 0.0, spread: 0.0 }
    }

    fn of_moments(moments: Moments<f64>) -> Self {
        Self { count: moments.count as f64, centre: moments.mean, offset: 0.0, spread: moments.spread }
    }

    #[inline]
    fn merged(self, other: Self) -> Self {
        let (count, share) = (self.count + other.count, share_of_right(self.count, other.count));
        let gap = (other.centre - self.centre) - (self.offset - other.offset);
        let spread = (gap * (self.count * share)).mul_add(gap, self.spread + other.spread);
        let offset = gap.mul_add(share, self.offset);
        if count <= FEW {
            return Self { count, centre: self.centre, offset, spread };
        }
        // The centre moves to the mean, and the offset keeps what that rounds away.
        let centre = self.centre + offset;
        Self { count, centre, offset: offset - (centre - self.centre), spread }
    }

    #[inline]
    fn variance(self, correction: u64) -> f64 {
        let divisor = self.count - correction as f64;
        if (self.centre + self.offset).is_finite() && divisor > 0.0 { self.spread / divisor } else { f64::NAN }
    }

    #[inline]
    fn standard_deviation(self, correction: u64) -> f64 {
        self.variance(correction).sqrt()
    }
}
