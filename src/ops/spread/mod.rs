//! The accumulators of the variance and the standard deviation. All join by the update of Chan, Golub and LeVeque.
//!
//! That update squares the gap between two means. So it needs a mean with more digits than the items have, and twice
//! their range. Each item type takes the cheapest accumulator that has both.

mod compensated;
mod moments;
mod scaled;
mod wide;

pub use compensated::CompensatedMoments;
pub use moments::Moments;
pub use scaled::ScaledMoments;
pub use wide::WideMoments;

use crate::math::Format;
use crate::{Value, device};

/// The count of some items, their mean, and their spread: the sum of their squared distances from the mean.
#[device]
pub trait Spread: Value {
    /// The type of items and results.
    type Float: Format;

    /// The instructions for each item, by which kernels are planned. The translator's estimate counts rare branches in
    /// full, and so would give small tiles to all but `Moments`. They run about as many instructions as that does.
    const COST: u32;

    /// The accumulator of `item` alone.
    fn of(item: Self::Float) -> Self;

    /// The same items as in `moments`, which gpured 0.1 stored for every item type.
    fn of_moments(moments: Moments<Self::Float>) -> Self;

    fn merged(self, other: Self) -> Self;

    fn variance(self, correction: u64) -> Self::Float;

    fn standard_deviation(self, correction: u64) -> Self::Float;
}

/// The part of a node's items that its right child has.
#[device]
#[inline]
fn share_of_right(left_count: f64, right_count: f64) -> f64 {
    // Nearly every node of the tree has equal halves, which need no division.
    if left_count == right_count { 0.5 } else { right_count / (left_count + right_count) }
}
