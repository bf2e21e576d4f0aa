//! The items of `Mean`, `Variance` and `Std`: a number, or an array whose places are taken one by one.

use super::numeric::Numeric;
use super::spread::{Moments, Spread};
use super::sums::Summed;
use crate::math::Format;
use crate::{Value, device};
use std::array;

#[device]
#[diagnostic::on_unimplemented(
    message = "this operator takes numbers and arrays of them, which `{Self}` is not",
    note = "`op.of(lambda!(..))` picks a number from each item",
    note = "in generic code, bound the operator and not the item: `where Mean: Reduction<T>`"
)]
pub trait Observation: Value {
    /// The type of a result.
    type Estimate: Value;
    /// The accumulators of a mean, beside its count, and of a variance.
    type Total: Value;
    type Scatter: Value;
    /// What gpured 0.1 stored for the latter.
    type StoredScatter: Value;

    /// As `Spread::COST`.
    const SCATTER_COST: u32;

    fn total(self) -> Self::Total;
    fn stored_total(sum: Self::Estimate) -> Self::Total;
    fn total_of_both(a: Self::Total, b: Self::Total) -> Self::Total;
    fn mean_of(total: Self::Total, count: u64) -> Self::Estimate;

    fn scatter(self) -> Self::Scatter;
    fn stored_scatter(moments: Self::StoredScatter) -> Self::Scatter;
    fn scatter_of_both(a: Self::Scatter, b: Self::Scatter) -> Self::Scatter;
    fn variance_of(scatter: Self::Scatter, correction: u64) -> Self::Estimate;
    fn deviation_of(scatter: Self::Scatter, correction: u64) -> Self::Estimate;
}

#[device]
#[diagnostic::do_not_recommend]
impl<T: Numeric> Observation for T {
    type Estimate = T::Statistic;
    type Total = T::Sum;
    type Scatter = T::Spread;
    type StoredScatter = Moments<T::Statistic>;

    const SCATTER_COST: u32 = T::Spread::COST;

    #[inline]
    fn total(self) -> T::Sum {
        T::Sum::of(self.real())
    }

    #[inline]
    fn stored_total(sum: T::Statistic) -> T::Sum {
        T::Sum::of(sum)
    }

    #[inline]
    fn total_of_both(a: T::Sum, b: T::Sum) -> T::Sum {
        a.plus(b)
    }

    #[inline]
    fn mean_of(total: T::Sum, count: u64) -> T::Statistic {
        total.over(T::Statistic::of_count(count))
    }

    #[inline]
    fn scatter(self) -> T::Spread {
        T::Spread::of(self.real())
    }

    #[inline]
    fn stored_scatter(moments: Moments<T::Statistic>) -> T::Spread {
        T::Spread::of_moments(moments)
    }

    #[inline]
    fn scatter_of_both(a: T::Spread, b: T::Spread) -> T::Spread {
        a.merged(b)
    }

    #[inline]
    fn variance_of(scatter: T::Spread, correction: u64) -> T::Statistic {
        scatter.variance(correction)
    }

    #[inline]
    fn deviation_of(scatter: T::Spread, correction: u64) -> T::Statistic {
        scatter.standard_deviation(correction)
    }
}

#[device]
#[diagnostic::do_not_recommend]
impl<T: Observation, const N: usize> Observation for [T; N] {
    type Estimate = [T::Estimate; N];
    type Total = [T::Total; N];
    type Scatter = [T::Scatter; N];
    type StoredScatter = [T::StoredScatter; N];

    const SCATTER_COST: u32 = T::SCATTER_COST.saturating_mul(N as u32);

    #[inline]
    fn total(self) -> [T::Total; N] {
        self.map(|item| item.total())
    }

    #[inline]
    fn stored_total(sums: [T::Estimate; N]) -> [T::Total; N] {
        sums.map(|sum| T::stored_total(sum))
    }

    #[inline]
    fn total_of_both(a: [T::Total; N], b: [T::Total; N]) -> [T::Total; N] {
        array::from_fn(|at| T::total_of_both(a[at], b[at]))
    }

    #[inline]
    fn mean_of(totals: [T::Total; N], count: u64) -> [T::Estimate; N] {
        totals.map(|total| T::mean_of(total, count))
    }

    #[inline]
    fn scatter(self) -> [T::Scatter; N] {
        self.map(|item| item.scatter())
    }

    #[inline]
    fn stored_scatter(all: [T::StoredScatter; N]) -> [T::Scatter; N] {
        all.map(|moments| T::stored_scatter(moments))
    }

    #[inline]
    fn scatter_of_both(a: [T::Scatter; N], b: [T::Scatter; N]) -> [T::Scatter; N] {
        array::from_fn(|at| T::scatter_of_both(a[at], b[at]))
    }

    #[inline]
    fn variance_of(scatters: [T::Scatter; N], correction: u64) -> [T::Estimate; N] {
        scatters.map(|scatter| T::variance_of(scatter, correction))
    }

    #[inline]
    fn deviation_of(scatters: [T::Scatter; N], correction: u64) -> [T::Estimate; N] {
        scatters.map(|scatter| T::deviation_of(scatter, correction))
    }
}
