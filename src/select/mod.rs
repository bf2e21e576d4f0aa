//! The best items and the quantiles of numbers.

mod rank;

pub use rank::Number;

use crate::{Buffer, Destination, Func, Result, SizedSource, lambda};
use gpured_core::select::{self, Neighbours, RankSource, Ranked};

type Quantile<S> = <<S as crate::Source>::Item as Number>::Quantile;

fn rising<T: Number>() -> impl Func<T, Out = T::Key> {
    lambda!(|item: T| item.rising_key())
}

fn falling<T: Number>() -> impl Func<T, Out = T::Key> {
    lambda!(|item: T| item.falling_key())
}

fn between<T: Number>() -> impl Func<Neighbours<T::Key>, Out = T::Quantile> {
    lambda!(|(low, high, fraction, has_top): Neighbours<T::Key>| T::between(low, high, fraction, has_top))
}

/// The verbs that rank the numbers of an input, or of each of its groups. They give what a stable sort would.
///
/// NaN ranks above every number, and `-0.0` below `0.0`. Holes are left out. After `runs` and `group_by` the keys come
/// first, as they do from [`reduce`](crate::Operator::reduce).
///
/// # Errors
/// Each verb fails as `reduce` does, and with [`Error::Unsupported`](crate::Error::Unsupported) for streamed data.
pub trait Select: RankSource<Item: Number> {
    /// The `k` largest items of each group, from the largest down. Of equal items the first comes first.
    ///
    /// ```
    /// # use gpured::prelude::*;
    /// let best = Device::auto()?.upload(&[5i32, 9, 1, 9])?.top_k(3)?;
    /// assert_eq!((best.places.to_vec()?, best.values.to_vec()?), (vec![1, 3, 0], vec![9, 9, 5]));
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn top_k(self, k: usize) -> Result<Self::Keyed<Ranked<Self::Item>>> {
        select::best(self, k, rising())
    }

    /// The `k` smallest, from the smallest up. Of equal items the first comes first here too.
    ///
    /// ```
    /// # use gpured::prelude::*;
    /// let least = view(&[4i32, i32::MIN, -7]).chunks(2).bottom_k(2)?;
    /// assert_eq!((least.values.to_vec()?, least.counts.to_vec()?), (vec![i32::MIN, 4, -7, 0], vec![2, 1]));
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn bottom_k(self, k: usize) -> Result<Self::Keyed<Ranked<Self::Item>>> {
        select::best(self, k, falling())
    }

    /// Writes what [`top_k`](Self::top_k) gives to destinations of places, values and counts.
    ///
    /// With inputs and outputs on a GPU it only queues the work: it does not wait, and once warm it does not allocate.
    ///
    /// ```
    /// # use gpured::prelude::*;
    /// let (mut places, mut values, mut counts) = ([0; 2], [0.0; 2], [0; 2]);
    /// view(&[1.0f32, 3.0, 8.0, 2.0]).chunks(2).top_k_into(1, (&mut places, &mut values, &mut counts))?;
    /// assert_eq!((places, values, counts), ([1, 0], [3.0, 8.0], [1, 1]));
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn top_k_into(
        self,
        k: usize,
        to: (impl Destination<u64>, impl Destination<Self::Item>, impl Destination<u64>),
    ) -> Result<()>
    where
        Self: SizedSource,
    {
        select::best_into(self, k, rising(), to)
    }

    /// The same for [`bottom_k`](Self::bottom_k).
    fn bottom_k_into(
        self,
        k: usize,
        to: (impl Destination<u64>, impl Destination<Self::Item>, impl Destination<u64>),
    ) -> Result<()>
    where
        Self: SizedSource,
    {
        select::best_into(self, k, falling(), to)
    }

    /// The [quantile](Self::quantiles) 0.5: a value, or a buffer with one for each group.
    ///
    /// ```
    /// # use gpured::prelude::*;
    /// assert_eq!(view(&[7u8, 1, 4, 200]).median()?, 5.5);
    /// assert_eq!(view(&[7.0f32, 1.0, 4.0, 2.0]).windows(3).median()?.to_vec()?, [4.0, 2.0]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn median(self) -> Result<Self::Output<Quantile<Self>>> {
        self.quantiles([0.5]).and_then(Self::output)
    }

    /// Each of the `quantiles` of the first group, then those of the second, and so on.
    ///
    /// Quantile `q` of `n` items lies at place `q * (n - 1)` of their rising order, and between two places it is
    /// interpolated, as NumPy does by default. Nothing overflows on the way. A NaN among the items makes it NaN.
    ///
    /// ```
    /// # use gpured::prelude::*;
    /// assert_eq!(view(&[30i32, 10, 20]).quantiles([0.0, 0.75])?.to_vec()?, [10.0, 25.0]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) for a quantile outside `0.0..=1.0`, and
    /// [`Error::Empty`](crate::Error::Empty) for a group without items.
    fn quantiles(self, quantiles: impl AsRef<[f64]>) -> Result<Self::Keyed<Buffer<Quantile<Self>>>> {
        select::quantiles(self, quantiles.as_ref(), rising(), between::<Self::Item>())
    }
}

impl<S: RankSource<Item: Number>> Select for S {}
