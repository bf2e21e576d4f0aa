//! How the items of an input fall into groups, each of which gets a result.

mod bins;
mod group_by;
mod items;
mod keys;
mod list;
mod runs;
mod segments;
mod windows;

pub use bins::{BinItem, Bins};
pub use group_by::{GroupBy, SortKey};
pub use keys::{ByKey, Keying, NoKeys};
pub use list::{each, stack};
pub use runs::{Key, Runs};
pub use segments::{IntoOffsets, Offset};
pub use windows::{Disjoint, Windows};

use super::call;
use crate::api::input::{Input, IntoInput, updating_through};
use crate::api::operator::Reduction;
use crate::api::stage::StageSource;
use crate::error::Result;
use crate::job::{Along, Boundaries, Cutter, Grouping};
use crate::memory::{Buffer, OffsetArray};
use crate::sealed::Sealed;
use gpured_lang::Value;
use std::fmt;
use std::sync::Arc;

/// What a verb reduces: an input, or a grouping of one.
///
/// ```
/// # use gpured::{Source, ops::Sum, prelude::*};
/// fn total<S: Source<Item = f32>>(source: S) -> gpured::Result<S::Output<f32>> {
///     Sum.reduce(source)
/// }
///
/// assert_eq!(total(&[1.0, 2.0, 4.0])?, 7.0);
/// assert_eq!(total(view(&[1.0, 2.0, 4.0]).chunks(2))?.to_vec()?, [3.0, 4.0]);
/// # Ok::<(), gpured::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be reduced",
    note = "pass `&Buffer`, a reference to a slice, a `Vec` or an array, or a view, an adaptor or a grouping of those"
)]
pub trait Source: Sealed + Sized {
    /// The type of the items.
    type Item: Value;
    /// What `reduce` gives for results of type `R`: `R` itself, a `Buffer<R>` for groups, or the keys and that for
    /// `runs` and `group_by`.
    type Output<R: Value>;

    #[doc(hidden)]
    fn reduce_with<Op: Reduction<Self::Item>>(self, op: &Op) -> Result<Self::Output<Op::Out>>;
}

/// A [`Source`] that can be reduced into a [`Destination`](crate::Destination): any but [`Runs`], [`GroupBy`],
/// [`shards`](crate::partial::shards) and `across`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be reduced into a destination",
    note = "`runs`, `group_by`, `shards` and `across` make their own results: call `reduce`"
)]
pub trait SizedSource: Source {
    #[doc(hidden)]
    type Input: Input<Item = Self::Item>;

    #[doc(hidden)]
    type Keys: Keying;

    #[doc(hidden)]
    fn open<R>(self, then: impl FnOnce(&Self::Input, &Grouping<'_>) -> R) -> R;
}

impl<I: IntoInput> Source for I {
    type Item = I::Item;
    type Output<R: Value> = R;

    fn reduce_with<Op: Reduction<I::Item>>(self, op: &Op) -> Result<Op::Out> {
        call::reduce_to_value(op, &self.into_input())
    }
}

impl<I: IntoInput> SizedSource for I {
    type Input = I::Input;
    type Keys = NoKeys;

    fn open<R>(self, then: impl FnOnce(&I::Input, &Grouping<'_>) -> R) -> R {
        then(&self.into_input(), &Grouping::Whole)
    }
}

/// An input in groups, as [`Input::axis`], [`Input::axes`], [`Input::chunks`], [`Input::segments`],
/// [`Input::by_key`], [`Input::in_groups`], [`Input::bins`], [`Input::windows`], [`stack`] and [`each`] make it.
/// A verb takes it by value or by reference.
///
/// Its adaptors work on the items. [`Operator::then`](crate::Operator::then) maps the groups' results.
///
/// ```
/// # use gpured::{ops::Sum, prelude::*};
/// let pairs = view(&[1i32, -2, 3, 4]).chunks(2);
/// assert_eq!(Sum.reduce(&pairs)?.to_vec()?, [-1, 7]);
/// assert_eq!(Sum.reduce(pairs.map(lambda!(|v| v * v)))?.to_vec()?, [5, 25]);
/// # Ok::<(), gpured::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a grouping does nothing until a verb reduces it"]
pub struct Grouped<'a, I, K = NoKeys> {
    input: I,
    /// With keys, what those cut.
    grouping: Grouping<'a>,
    keys: K,
    /// After a stage over `each`, the offsets of its vectors among the stage's items.
    ends: Option<Arc<[u64]>>,
}

impl<'a, I> Grouped<'a, I> {
    pub(crate) fn new(input: I, grouping: Grouping<'a>) -> Self {
        Self { input, grouping, keys: NoKeys, ends: None }
    }
}

impl<'a, I, K> Grouped<'a, I, K> {
    fn adapt<J>(self, adapt: impl FnOnce(I) -> J) -> Grouped<'a, J, K> {
        Grouped { input: adapt(self.input), grouping: self.grouping, keys: self.keys, ends: self.ends }
    }
}

impl<'a, I: Input, K: Keying + Clone> Grouped<'a, I, K> {
    /// The same groups of the items of a stage, which are one array even where this input is a list.
    fn staged<J>(self, stage: impl FnOnce(Self) -> J) -> Grouped<'a, J, K> {
        let (grouping, ends) = self.of_one_array();
        Grouped { keys: self.keys.clone(), input: stage(self), grouping, ends }
    }

    /// The same for a stage that makes a list one array before it groups it, and needs to know whether that is a stack.
    fn staged_joined<J>(self, stage: impl FnOnce(Self, bool) -> J) -> Grouped<'a, J, K> {
        let is_stack = matches!(self.grouping, Grouping::Stack | Grouping::Cut(Along::Stack, _));
        let (grouping, ends) = self.of_one_array();
        Self { grouping, ends, ..self }.staged(|source| stage(source, is_stack))
    }

    fn of_one_array(&self) -> (Grouping<'a>, Option<Arc<[u64]>>) {
        match self.grouping.clone() {
            Grouping::Stack => (Grouping::Axes([0].into_iter().collect()), None),
            Grouping::Cut(Along::Stack, cutter @ Cutter::Segments(_)) => (Grouping::Cut(Along::Axis(0), cutter), None),
            Grouping::Each if self.ends.is_none() => (Grouping::Each, Some(list::offsets_in(&self.input))),
            grouping => (grouping, self.ends.clone()),
        }
    }
}

updating_through! {
    impl[K] Grouped<'_, I, K> => input;
    impl[K] Runs<'_, I, K> => input;
    impl[K] GroupBy<I, K> => input;
}

impl<I: Input, K: Keying> StageSource for Grouped<'_, I, K> {
    type Input = I;
    type Keys = K;

    fn input(&self) -> &I {
        &self.input
    }

    fn grouping(&self) -> Grouping<'_> {
        resolved(self.keys.cutter(), &self.grouping, self.ends.as_deref())
    }
}

/// The groups of a [`Grouped`] with these fields.
fn resolved<'a>(cutter: Option<Cutter<'a>>, grouping: &Grouping<'a>, ends: Option<&'a [u64]>) -> Grouping<'a> {
    match (cutter, grouping, ends) {
        (Some(cutter), grouping, _) => Grouping::Cut(grouping.along(), cutter),
        (None, Grouping::Each, Some(ends)) => {
            Grouping::Segments(Ok(Boundaries::Unchecked(OffsetArray::for_table(ends))))
        }
        (None, grouping, _) => grouping.clone(),
    }
}

impl<I: fmt::Debug, K> fmt::Debug for Grouped<'_, I, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grouped").field("input", &self.input).finish_non_exhaustive()
    }
}

/// Makes a source of a `Grouped`, or of a reference to one.
macro_rules! grouped_source {
    ($type:ty) => {
        impl<I, K> Sealed for $type {}

        impl<I: Input, K: Keying> Source for $type {
            type Item = I::Item;
            type Output<R: Value> = Buffer<R>;

            fn reduce_with<Op: Reduction<I::Item>>(self, op: &Op) -> Result<Buffer<Op::Out>> {
                self.open(|input, grouping| call::reduce_to_buffer::<I, Op, K>(op, input, grouping))
            }
        }

        impl<I: Input, K: Keying> SizedSource for $type {
            type Input = I;
            type Keys = K;

            fn open<R>(self, then: impl FnOnce(&I, &Grouping<'_>) -> R) -> R {
                then(&self.input, &<Grouped<'_, I, K>>::grouping(&self))
            }
        }
    };
}

grouped_source!(Grouped<'_, I, K>);
grouped_source!(&Grouped<'_, I, K>);
