//! Operators: their verbs, and the ways to build one from others.

#[macro_use]
mod wrap;

mod latest;
mod of;
mod or;
mod perhaps;
mod then;
mod tuple;

#[doc(hidden)]
pub use crate::algorithm::reduce::Scalar;
pub(crate) use latest::Latest;
pub use of::Of;
pub use or::Or;
pub(crate) use perhaps::Perhaps;
pub use then::Then;

use super::call;
use super::inspect::{self, Inspection, Purpose};
use crate::algorithm::reduce;
use crate::api::destination::Destination;
use crate::api::grouping::{SizedSource, Source};
use crate::distributed::partial::{Partial, Ungrouped};
use crate::error::Result;
use crate::job::Mode;
use crate::schedule::Explanation;
use gpured_lang::{Binder, Cx, OperatorCode, Value};
use wrap::fold_function;

/// The verbs and combinators of every operator: a `#[reduction]`, a built-in, or a tuple of up to 8 operators.
///
/// A verb runs where its data lives: on the GPU that holds any of it, and otherwise on the CPU.
///
/// `#[reduction]` implements it. To take any operator as a parameter, use the bound [`Reduction`].
pub trait Operator: Sized {
    /// Reduces `source`: to a value on the host, or to a [`Buffer`](crate::Buffer) with one result a group.
    ///
    /// ```
    /// # use gpured::{ops::{Max, Min}, prelude::*};
    /// let x = Device::auto()?.upload(&[3i32, -1, 4, 1])?;
    /// assert_eq!((Min, Max).reduce(&x)?, (-1, 4));
    /// assert_eq!(Max.reduce(x.chunks(2))?.to_vec()?, [3, 4]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// An [`Error`](crate::Error) for a view or a grouping that does not fit its input, data of two devices, an empty
    /// group without an answer, or a panic on the GPU. What only a GPU can find out is reported when the buffer is read.
    ///
    /// # Panics
    /// On the CPU, if the operator or a closure does.
    fn reduce<S: Source>(&self, source: S) -> Result<S::Output<<Self as Reduction<S::Item>>::Out>>
    where
        Self: Reduction<S::Item>,
    {
        source.reduce_with(self)
    }

    /// Reduces `source` into `destination`, which has one item a group.
    ///
    /// With inputs and outputs on a GPU it only queues the work: it does not wait, and once warm it does not allocate.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let device = Device::auto()?;
    /// let mut total = device.filled(1, 0.0f32)?;
    /// Sum.reduce_into(&device.upload(&[1.5f32, 2.0])?, &mut total)?;
    /// assert_eq!(total.to_vec()?, [3.5]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`reduce`](Self::reduce), and [`Error::LengthMismatch`](crate::Error::LengthMismatch) for a destination of
    /// the wrong length.
    fn reduce_into<S: SizedSource, D>(&self, source: S, destination: D) -> Result<()>
    where
        Self: Reduction<S::Item>,
        D: Destination<<Self as Reduction<S::Item>>::Out>,
    {
        source.open(|input, grouping| {
            call::reduce_into::<_, _, S::Keys, _>(self, input, grouping, destination, Mode::Overwrite)
        })
    }

    /// Sets each item of `destination` to `op(item, result)`. An empty group leaves its item alone.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let mut totals = [100i64, 200];
    /// Sum.accumulate_into(view(&[1i32, 2, 3, 4]).chunks(2), &mut totals)?;
    /// assert_eq!(totals, [103, 207]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`reduce_into`](Self::reduce_into).
    fn accumulate_into<S: SizedSource, D>(&self, source: S, destination: D) -> Result<()>
    where
        Self: Accumulate<S::Item>,
        D: Destination<<Self as Reduction<S::Item>>::Out>,
    {
        source.open(|input, grouping| {
            call::reduce_into::<_, _, S::Keys, _>(self, input, grouping, destination, Mode::Accumulate)
        })
    }

    /// Reduces `part`, the items of some whole from position `start` on, to a [`Partial`] that merges with the others.
    ///
    /// It takes one pass and one launch, whatever `start` is. The operator sees positions in the whole, while
    /// `enumerate` counts within `part`.
    ///
    /// ```
    /// # use gpured::{ops::ArgMin, prelude::*};
    /// let left = ArgMin.partial(&[5i32, 4, 3], 0)?;
    /// let right = ArgMin.partial(&Device::auto()?.upload(&[9i32, 1])?, 3)?;
    /// assert_eq!(right.merge(left)?.finish()?, (4, 1));
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`reduce`](Self::reduce), except that a part may be empty. [`Error::TooLarge`](crate::Error::TooLarge)
    /// for positions from 2^63 - 1 on, and [`Error::Unsupported`](crate::Error::Unsupported) if the operator itself
    /// captures a table on a GPU, since the host merges.
    fn partial<P: Ungrouped>(&self, part: P, start: u64) -> Result<Partial<Self, P::Item>>
    where
        Self: Reduction<P::Item> + Clone,
    {
        Partial::of(self.clone(), part, start)
    }

    /// Compiles the kernels that [`reduce`](Self::reduce) would launch, so that the first call need not. It runs nothing.
    ///
    /// Kernels depend on the types, shape, strides and alignment of `source`, and not on its items. Calls to other
    /// kernels go on meanwhile, so another thread may do this.
    ///
    /// ```
    /// # use gpured::{ops::Max, prelude::*};
    /// let device = Device::auto()?.with_new_stream()?;
    /// Max.prepare(&device.filled(3, 0i32)?)?;
    /// let compiled = device.counters().compilations;
    /// assert_eq!(Max.reduce(&device.upload(&[4i32, 9, 2])?)?, 9);
    /// assert_eq!(device.counters().compilations, compiled);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a view or a grouping does not fit its input, or the data is on two devices or streamed.
    fn prepare<S: SizedSource>(&self, source: S) -> Result<()>
    where
        Self: Reduction<S::Item>,
    {
        source.open(|input, grouping| inspect::reduce(self, input, grouping, Purpose::Prepare).map(drop))
    }

    /// As [`prepare`](Self::prepare), for [`reduce_into`](Self::reduce_into). It leaves `destination` alone.
    ///
    /// # Errors
    /// As for `prepare`, and for a destination of the wrong length.
    fn prepare_into<S: SizedSource, D>(&self, source: S, destination: D) -> Result<()>
    where
        Self: Reduction<S::Item>,
        D: Destination<<Self as Reduction<S::Item>>::Out>,
    {
        source.open(|input, grouping| {
            inspect::reduce_into(self, input, grouping, destination, Mode::Overwrite, Purpose::Prepare).map(drop)
        })
    }

    /// As [`prepare`](Self::prepare), for [`accumulate_into`](Self::accumulate_into). It leaves `destination` alone.
    ///
    /// # Errors
    /// As for `prepare`, and for a destination of the wrong length.
    fn prepare_accumulate_into<S: SizedSource, D>(&self, source: S, destination: D) -> Result<()>
    where
        Self: Accumulate<S::Item>,
        D: Destination<<Self as Reduction<S::Item>>::Out>,
    {
        source.open(|input, grouping| {
            inspect::reduce_into(self, input, grouping, destination, Mode::Accumulate, Purpose::Prepare).map(drop)
        })
    }

    /// What [`reduce`](Self::reduce) would do on a GPU: its launches, passes and scratch memory. It runs nothing.
    ///
    /// It is for the GPU that holds the data. For data on the CPU it shows an H100, so it needs no GPU.
    ///
    /// ```
    /// # use gpured::{ops::{Max, Min}, prelude::*};
    /// let x = Device::auto()?.filled(4096, 1.0f32)?;
    /// let ranges = (Min, Max).explain(x.shape([64, 64]).axis(0))?;
    /// assert_eq!((ranges.launches(), ranges.passes()), (1, 1));
    /// println!("{ranges}");
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// What the host can see of the errors of `reduce`, and [`Error::Unsupported`](crate::Error::Unsupported) for
    /// streamed data.
    fn explain<S: SizedSource>(&self, source: S) -> Result<Explanation>
    where
        Self: Reduction<S::Item>,
    {
        source
            .open(|input, grouping| inspect::reduce(self, input, grouping, Purpose::Explain))
            .map(Inspection::into_explanation)
    }

    /// The CUDA C++ of each kernel that would reduce `source`, for reading. It needs no GPU and runs nothing.
    ///
    /// The text and the number of kernels may change in any release.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// assert!(Sum.cuda_sources(&[1.0f32, 2.0])?[0].contains("__global__"));
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a view or a grouping does not fit its input.
    fn cuda_sources<S: SizedSource>(&self, source: S) -> Result<Vec<String>>
    where
        Self: Reduction<S::Item>,
    {
        source
            .open(|input, grouping| inspect::reduce(self, input, grouping, Purpose::Sources))
            .map(Inspection::into_sources)
    }

    /// This operator, with `value` as its result for an empty group.
    ///
    /// ```
    /// # use gpured::{ops::Max, prelude::*};
    /// assert_eq!(Max.or(-1i32).reduce(&[0i32; 0])?, -1);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn or<V: Value>(self, value: V) -> Or<Self, V> {
        Or { op: self, value }
    }

    /// This operator over what `f` makes of each item. In a tuple, the other operators still see the items themselves.
    ///
    /// The items are not known yet, so write out the type of the lambda's parameter.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// assert_eq!((Sum, Sum.of(lambda!(|v: f32| v * v))).reduce(&[3.0f32, 4.0])?, (7.0, 25.0));
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn of<F>(self, f: F) -> Of<Self, F> {
        Of { op: self, f }
    }

    /// This operator, with `f` applied to each of its results.
    ///
    /// As with [`of`](Self::of), the lambda's parameter needs its type written out.
    ///
    /// ```
    /// # use gpured::{ops::ArgMax, prelude::*};
    /// let place_of_max = ArgMax.then(lambda!(|best: (u64, f32)| best.0));
    /// assert_eq!(place_of_max.reduce(&[1.0f32, 8.0, 2.0])?, 1);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn then<F>(self, f: F) -> Then<Self, F> {
        Then { op: self, f }
    }
}

/// An operator that can reduce items of type `T`. `#[reduction]` implements it; it cannot be implemented by hand.
///
/// ```
/// # use gpured::{Reduction, ops::Max, prelude::*};
/// fn by_row<T: Value, Op: Reduction<T>>(op: Op, x: &Buffer<T>, width: usize) -> gpured::Result<Vec<Op::Out>> {
///     op.reduce(x.chunks(width))?.to_vec()
/// }
///
/// assert_eq!(by_row(Max, &Device::auto()?.upload(&[1i32, 5, 4, 2])?, 2)?, [5, 4]);
/// # Ok::<(), gpured::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot reduce items of type `{T}`",
    note = "`.map(lambda!(..))` converts the items, and `#[reduction]` makes an operator of a function"
)]
pub trait Reduction<T>: Operator + Sync {
    /// The type of partial results.
    type Acc: Value;
    /// The type of the result.
    type Out: Value;

    /// Whether every order and grouping of the operands gives the same bits.
    #[doc(hidden)]
    const ANY_ORDER: bool = false;

    /// Whether it is `ANY_ORDER`, and `fold` is the cheaper way to take an item.
    #[doc(hidden)]
    const FOLDS: bool = false;

    /// Whether a selection can fill a part of its accumulator.
    #[doc(hidden)]
    const RANKS: bool = false;

    /// If an item is an array, and the operator reduces each place of it by itself.
    #[doc(hidden)]
    const SCALAR: Option<Scalar<Self>> = None;

    /// What `Acc` was in gpured 0.1, and so may still be in a stored partial result.
    #[doc(hidden)]
    type OriginalAcc: Value;

    #[doc(hidden)]
    fn upgrade(&self, acc: Self::OriginalAcc) -> Self::Acc;

    #[doc(hidden)]
    fn lift(&self, item: T, at: u64) -> Self::Acc;

    #[doc(hidden)]
    #[inline]
    fn fold(&self, acc: &mut Self::Acc, item: T, at: u64) {
        *acc = self.combine(*acc, self.lift(item, at));
    }

    #[doc(hidden)]
    fn combine(&self, a: Self::Acc, b: Self::Acc) -> Self::Acc;

    #[doc(hidden)]
    fn finish(&self, acc: Self::Acc) -> Self::Out;

    #[doc(hidden)]
    fn identity(&self) -> Option<Self::Acc>;

    #[doc(hidden)]
    fn empty(&self) -> Option<Self::Out> {
        self.identity().map(|acc| self.finish(acc))
    }

    #[doc(hidden)]
    fn emit(&self, cx: &mut Cx) -> OperatorCode;

    #[doc(hidden)]
    fn bind<'s>(&'s self, binder: &mut Binder<'s>);
}

impl<T, Op: Reduction<T>> reduce::Reducer<T> for Op {
    type Acc = Op::Acc;
    type Out = Op::Out;
    const COMMUTES: bool = Op::ANY_ORDER;
    const FOLDS_ITEMS: bool = Op::FOLDS;
    const OF_SCALARS: Option<Scalar<Op>> = Op::SCALAR;

    #[inline(always)]
    fn lift_item(&self, item: T, position: u64) -> Op::Acc {
        self.lift(item, position)
    }

    #[inline(always)]
    fn fold_item(&self, acc: &mut Op::Acc, item: T, position: u64) {
        self.fold(acc, item, position);
    }

    #[inline(always)]
    fn combine_pair(&self, left: Op::Acc, right: Op::Acc) -> Op::Acc {
        self.combine(left, right)
    }

    #[inline(always)]
    fn finish_root(&self, root: Op::Acc) -> Op::Out {
        self.finish(root)
    }

    fn for_empty_group(&self) -> Option<Op::Out> {
        self.empty()
    }

    fn emit_functions(&self, cx: &mut Cx) -> OperatorCode {
        self.emit(cx)
    }

    #[inline]
    fn bind_captures<'s>(&'s self, binder: &mut Binder<'s>) {
        self.bind(binder);
    }
}

impl<Op> Scalar<Op> {
    /// For items `T` that are made of the scalars `S`. `None` if that is what they are.
    pub const fn of<T: Value, S: Value>() -> Option<Self>
    where
        Op: Reduction<S>,
    {
        if T::DEVICE_SIZE > S::DEVICE_SIZE { Some(Self::new::<S>()) } else { None }
    }
}

/// An operator whose result can be combined with an earlier one, as [`Operator::accumulate_into`] needs.
///
/// `#[reduction]` implements it where there is no `finish`, and `lift` takes no position.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot accumulate items of type `{T}` into an earlier result",
    note = "that needs an operator whose output is its accumulator: one with no `finish`, whose `lift` takes no position"
)]
pub trait Accumulate<T>: Reduction<T> {
    /// Keeps the trait from being implemented by hand.
    #[doc(hidden)]
    const OUTPUT_IS_ACCUMULATOR: ();
}
