//! The verbs of selection, for any keys. The crate above has those of the numbers, and gives users the methods.

use super::destination::Destination;
use super::grouping::{GroupBy, Grouped, Key, Keying, Runs, SizedSource, SortKey, Source};
use super::input::Input;
use super::stage::StageSource;
use crate::algorithm::select::Select;
pub use crate::algorithm::select::{Neighbours, RankKey};
use crate::error::Result;
use crate::job::{Grouping, Outputs};
use crate::memory::{ArrayMut, Buffer};
use gpured_lang::{Func, Value};

/// The best items of each group, as `top_k` and `bottom_k` give them.
///
/// Each group has `k` entries, best first. Those past its count have the place `u64::MAX` and the value zero.
#[derive(Debug)]
#[non_exhaustive]
pub struct Ranked<T> {
    /// Where each item stands, as `ArgMax` would give it.
    pub places: Buffer<u64>,
    /// The items.
    pub values: Buffer<T>,
    /// For each group, how many of its entries are items.
    pub counts: Buffer<u64>,
}

/// What can be ranked: an input, or any grouping of one.
pub trait RankSource: Source {
    /// What a verb gives for `R`: that itself, or after `runs` and `group_by` the keys and that.
    type Keyed<R>;

    #[doc(hidden)]
    type Ranked: Input<Item = Self::Item>;

    #[doc(hidden)]
    fn rank<R>(self, then: impl FnOnce(&Self::Ranked, &Grouping<'_>) -> Result<R>) -> Result<Self::Keyed<R>>;

    /// From a buffer with one result a group.
    #[doc(hidden)]
    fn output<R: Value>(results: Self::Keyed<Buffer<R>>) -> Result<Self::Output<R>>;
}

impl<I: Input> RankSource for I {
    type Keyed<R> = R;
    type Ranked = I;

    fn rank<R>(self, then: impl FnOnce(&I, &Grouping<'_>) -> Result<R>) -> Result<R> {
        then(&self, &Grouping::Whole)
    }

    fn output<R: Value>(results: Buffer<R>) -> Result<R> {
        Ok(results.to_vec()?[0])
    }
}

macro_rules! grouped {
    ($($type:ty),*) => {$(
        impl<I: Input, K: Keying> RankSource for $type {
            type Keyed<R> = R;
            type Ranked = I;

            fn rank<R>(self, then: impl FnOnce(&I, &Grouping<'_>) -> Result<R>) -> Result<R> {
                self.open(then)
            }

            fn output<R: Value>(results: Buffer<R>) -> Result<Buffer<R>> {
                Ok(results)
            }
        }
    )*};
}

grouped!(Grouped<'_, I, K>, &Grouped<'_, I, K>);

macro_rules! found {
    ($(impl[$($bound:tt)*] $type:ty => $key:ty;)*) => {$(
        impl<I: Input, K: $($bound)*> RankSource for $type {
            type Keyed<R> = (Buffer<$key>, R);
            type Ranked = I;

            fn rank<R>(self, then: impl FnOnce(&I, &Grouping<'_>) -> Result<R>) -> Result<Self::Keyed<R>> {
                self.with_keys(crate::job::bind(self.input(), |_| ())?, |grouping| then(self.input(), grouping))
            }

            fn output<R: Value>(results: Self::Keyed<Buffer<R>>) -> Result<Self::Output<R>> {
                Ok(results)
            }
        }
    )*};
}

found! {
    impl[Key] Runs<'_, I, K> => K;
    impl[Input<Item: SortKey>] GroupBy<I, K> => K::Item;
}

/// The `k` items of each group that have the greatest `key`. It captures nothing, and does not panic.
pub fn best<S: RankSource<Item: Default>>(
    source: S,
    k: usize,
    key: impl Func<S::Item, Out: RankKey>,
) -> Result<S::Keyed<Ranked<S::Item>>> {
    source.rank(|input, grouping| {
        let call = Select::new(input, grouping, &key, &[])?;
        let (device, entries) = (call.job().device(), call.results(k)?);
        let (mut values, mut counts) = (None, None);
        let places = Buffer::written_by(device, entries, |places| {
            let written = Buffer::written_by(device, entries, |values| {
                let write = |counts: ArrayMut<'_>| call.best(k, &mut [places, values, counts]);
                Buffer::written_by(device, call.results(1)?, write).map(|written| counts = Some(written))
            });
            written.map(|written| values = Some(written))
        })?;
        let (values, counts) = values.zip(counts).expect("all three are written together");
        Ok(Ranked { places, values, counts })
    })
}

/// The same into destinations.
pub fn best_into<S: SizedSource<Item: Default>>(
    source: S,
    k: usize,
    key: impl Func<S::Item, Out: RankKey>,
    (places, values, counts): (impl Destination<u64>, impl Destination<S::Item>, impl Destination<u64>),
) -> Result<()> {
    let mut outputs = Outputs::new();
    (places, values, counts).bind(&mut outputs)?;
    source.open(|input, grouping| Select::new(input, grouping, &key, &outputs)?.best(k, &mut outputs))
}

/// What `interpolate` makes of the keys around each of the `quantiles` of each group. It is as `key` is.
pub fn quantiles<S: RankSource, F: Func<S::Item, Out: RankKey>, G: Func<Neighbours<F::Out>>>(
    source: S,
    quantiles: &[f64],
    key: F,
    interpolate: G,
) -> Result<S::Keyed<Buffer<G::Out>>> {
    source.rank(|input, grouping| {
        let call = Select::new(input, grouping, &key, &[])?;
        Buffer::written_by(call.job().device(), call.results(quantiles.len())?, |output| {
            call.quantiles(quantiles, &interpolate, output)
        })
    })
}
