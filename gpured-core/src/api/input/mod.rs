//! Inputs and their lazy adaptors.

/// Declares an adaptor: the inputs that it wraps, which `Debug` shows, and then its closure if it has one.
macro_rules! adaptor {
    ($(#[$doc:meta])* $name:ident<$($Param:ident),*> { $($input:ident: $Input:ident),*; $($f:ident: $F:ident)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[must_use = "an adaptor does nothing until a verb reads it"]
        pub struct $name<$($Param),*> {
            $(pub(super) $input: $Input,)*
            $(pub(super) $f: $F,)?
        }

        impl<$($Param),*> crate::sealed::Sealed for $name<$($Param),*> {}

        impl<$($Input: std::fmt::Debug,)* $($F)?> std::fmt::Debug for $name<$($Param),*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name))$(.field(stringify!($input), &self.$input))*.finish_non_exhaustive()
            }
        }
    };
}

mod enumerate;
mod filter;
mod in_place;
mod list;
mod map;
mod streamed;
mod view;
mod zip;

pub use enumerate::Enumerate;
pub use filter::{Filter, FilterMap};
pub(crate) use in_place::updating_through;
pub use in_place::{InPlace, Updating, in_place};
pub(crate) use list::Gaps;
pub use list::{List, ListEntry};
pub use map::Map;
pub(crate) use view::stored_operand;
pub use view::{Counted, IntoView, Stored, View, view};
pub use zip::{IntoInputs, Zip, ZipTuple, zip};

use super::call;
use super::inspect::{self, Inspection, Purpose};
use crate::algorithm::map::Collect;
use crate::api::destination::Destination;
use crate::api::grouping::{BinItem, Bins, ByKey, GroupBy, Grouped, IntoOffsets, Key, Runs, SortKey, Windows};
use crate::api::operator::Reduction;
use crate::api::stage::{Scan, Storing, With};
use crate::error::Result;
use crate::job::{Bindings, Body, Cursor, Grouping, HoleFree, Presence, Stage, Unsplit};
use crate::memory::{Buffer, Groups, Shape};
use crate::schedule::Explanation;
use crate::sealed::Sealed;
use gpured_lang::{Cx, Func, Value};
use std::ops::RangeInclusive;

/// Items in order, with a shape: a `&Buffer`, a [`View`], or an adaptor of those.
///
/// Adaptors do nothing until a verb such as [`reduce`](crate::Operator::reduce) runs the whole pipeline.
/// That verb also reports their errors. Host data joins in through [`view`].
///
/// Most inputs are `Copy`, and a reference to one is an input too, so a pipeline can feed several verbs.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an input",
    note = "inputs are borrowed: pass `&buffer` or `&vec`, `&*data` for a `&mut`, and `&data[..]` for other host data",
    note = "std's iterators are not inputs: `view(&data)` has `map`, `zip`, `filter` and `chunks` of its own"
)]
pub trait Input: Sealed + Sized + Sync {
    /// The type of the items.
    type Item: Value;

    #[doc(hidden)]
    type Presence: Presence;

    /// How many operands `bind` adds.
    #[doc(hidden)]
    const OPERANDS: usize;

    /// Whether it is a stage, with no adaptor after it.
    #[doc(hidden)]
    const IS_STAGE: bool = false;

    /// Adds the operands and the captures, and gives the shape of the items.
    #[doc(hidden)]
    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape>;

    /// Writes the C++ that makes an item, in the order of `bind`, and gives its variable.
    #[doc(hidden)]
    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String;

    /// Makes an item on the CPU; `None` for a hole.
    ///
    /// # Safety
    /// From number `operand` on, `cursor` stands on an item of each host operand that `bind` added.
    #[doc(hidden)]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<Self::Item>;

    /// The list that it reads, as the stage that joins its vectors.
    #[doc(hidden)]
    fn list_stage(&self) -> Option<&dyn Stage> {
        None
    }

    /// Applies `f` to each item.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let (x, scale) = (Device::auto()?.upload(&[1i32, 2, 3])?, 10);
    /// assert_eq!(Sum.reduce(x.map(lambda!(|v| v * scale)))?, 60);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn map<F: Func<Self::Item>>(self, f: F) -> Map<Self, F> {
        Map { input: self, f }
    }

    /// Pairs each item with that of `other`.
    ///
    /// The shapes must be equal, except that a one-dimensional input takes the shape of the other.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let x = Device::auto()?.upload(&[1.0f32, 2.0])?;
    /// assert_eq!(Sum.reduce(x.zip(&[3.0f32, 4.0]).map(lambda!(|(p, q)| p * q)))?, 11.0);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn zip<Other: IntoInput>(self, other: Other) -> Zip<Self, Other::Input>
    where
        Self: Unfiltered,
        Other::Input: Unfiltered,
    {
        Zip { left: self, right: other.into_input() }
    }

    /// Pairs each item with its place in this input's row-major order: `(index, item)`.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let weighted = view(&[5u64, 5, 1]).enumerate().map(lambda!(|(i, v)| i * v));
    /// assert_eq!(Sum.reduce(weighted)?, 7);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn enumerate(self) -> Enumerate<Self>
    where
        Self: Unfiltered,
    {
        Enumerate { input: self }
    }

    /// Leaves out the items for which `keep` is false.
    ///
    /// Such an item becomes a hole in the tree, and the others keep their positions.
    ///
    /// ```
    /// # use gpured::{ops::ArgMin, prelude::*};
    /// let positive = view(&[-3i32, 8, 2]).filter(lambda!(|v| v > 0));
    /// assert_eq!(ArgMin.reduce(positive)?, (2, 2));
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn filter<F: Func<Self::Item, Out = bool>>(self, keep: F) -> Filter<Self, F> {
        Filter { input: self, keep }
    }

    /// Applies `f` to each item, and leaves out those for which it gives `None`, as [`filter`](Self::filter) does.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let masked = view(&[5i32, 6, 7]).zip(&[true, false, true]).filter_map(lambda!(|(v, keep)| keep.then_some(v)));
    /// assert_eq!(Sum.reduce(masked)?, 12);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn filter_map<U: Value, F: Func<Self::Item, Out = Option<U>>>(self, f: F) -> FilterMap<Self, F> {
        FilterMap { input: self, f }
    }

    /// Gives each item the result of `op` over the items up to and including it, with the bits that
    /// [`reduce`](crate::Operator::reduce) has for those.
    ///
    /// A hole gets the result so far, so a scan has no holes. Before the first item that is the operator's answer for an
    /// empty group, and without one the verb gives [`Error::Empty`](crate::Error::Empty). After a grouping,
    /// [`Grouped::scan`] scans each group.
    ///
    /// On a GPU, [`collect`](Self::collect) runs a scan and the maps and zips around it in one pass, and so does any
    /// chain over rows that [`with`](Self::with) would. Otherwise what follows reads the scan from a temporary buffer.
    ///
    /// ```
    /// # use gpured::{ops::{Max, Sum}, prelude::*};
    /// let x = Device::auto()?.upload(&[3i32, 1, 4, 2])?;
    /// assert_eq!(x.scan(Sum).collect()?.to_vec()?, [3, 4, 8, 10]);
    /// assert_eq!(x.chunks(2).scan(Max).collect()?.to_vec()?, [3, 3, 4, 4]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn scan<'a, Op: Reduction<Self::Item>>(self, op: Op) -> Scan<'a, Self, Op> {
        Scan::new(self, op)
    }

    /// Pairs each item with the result of `op` over all of them: `(item, result)`. After a grouping, [`Grouped::with`]
    /// gives each item the result of its group.
    ///
    /// The result has the bits of [`reduce`](crate::Operator::reduce), and a hole stays a hole. What depends on the
    /// result alone belongs in [`op.then(f)`](crate::Operator::then), which does not run for each item.
    ///
    /// On a GPU, a chain of `with` and `scan` over rows that fit on the chip is one launch with one read.
    ///
    /// ```
    /// # use gpured::{ops::{Max, Sum}, prelude::*};
    /// let x = Device::auto()?.upload(&[1.0f32, 3.0, 2.0, 2.0])?;
    /// assert_eq!(x.with(Max).map(lambda!(|(v, top)| v - top)).collect()?.to_vec()?, [-2.0, 0.0, -1.0, -1.0]);
    /// let shares = x.chunks(2).with(Sum).map(lambda!(|(v, total)| v / total));
    /// assert_eq!(shares.collect()?.to_vec()?, [0.25, 0.75, 0.5, 0.5]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn with<Op: Reduction<Self::Item>>(self, op: Op) -> With<Self, Op> {
        With::new(self, op, false)
    }

    /// Passes the items on, and also writes them to `destination` as [`collect_into`](Self::collect_into) does.
    ///
    /// The first verb that reads the items stores them, on a GPU in its own pass where it can. Later ones read what is
    /// stored.
    ///
    /// ```
    /// # use gpured::{ops::Max, prelude::*};
    /// let device = Device::auto()?;
    /// let (x, mut squares) = (device.upload(&[2i32, -3])?, device.filled(2, 0)?);
    /// assert_eq!(Max.reduce(x.map(lambda!(|v| v * v)).storing(&mut squares))?, 9);
    /// assert_eq!(squares.to_vec()?, [4, 9]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn storing<'a, D: Destination<Self::Item> + 'a>(self, destination: D) -> Storing<'a, Self, D>
    where
        Self: Unfiltered,
    {
        Storing::new(self, destination)
    }

    /// As [`storing`](Self::storing), to the destination of the [`in_place`] that this pipeline starts with.
    ///
    /// ```
    /// # use gpured::{in_place, ops::Sum, prelude::*};
    /// let mut residual = Device::auto()?.upload(&[5.0f32, 6.0])?;
    /// let stepped = in_place(&mut residual).zip(&[1.0f32, 1.0]).map(lambda!(|(r, q)| r - 2.0 * q));
    /// assert_eq!(Sum.reduce(stepped.writing_back().map(lambda!(|r| r * r)))?, 25.0);
    /// assert_eq!(residual.to_vec()?, [3.0, 4.0]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn writing_back(self) -> Storing<'static, Self, Self::Destination>
    where
        Self: Unfiltered + Updating<Destination: Destination<Self::Item>>,
    {
        Storing::in_place(self)
    }

    /// Groups the items along `axis`: one result for each place in the other axes, in row-major order.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let x = Device::auto()?.upload(&[1i32, 2, 3, 10, 20, 30])?;
    /// assert_eq!(Sum.reduce(x.shape([2, 3]).axis(0))?.to_vec()?, [11, 22, 33]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn axis<'a>(self, axis: usize) -> Grouped<'a, Self> {
        self.axes([axis])
    }

    /// Groups the items along several axes. Within a group they keep their row-major order, however `axes` is ordered.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let cube = view(&[1i32, 2, 3, 4, 5, 6, 7, 8]).shape([2, 2, 2]);
    /// assert_eq!(Sum.reduce(cube.axes([0, 2]))?.to_vec()?, [14, 22]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn axes<'a>(self, axes: impl AsRef<[usize]>) -> Grouped<'a, Self> {
        Grouped::new(self, Grouping::Axes(axes.as_ref().into()))
    }

    /// Groups every `length` neighbouring items. The last group may be shorter.
    ///
    /// ```
    /// # use gpured::{ops::Max, prelude::*};
    /// assert_eq!(Max.reduce(view(&[1i32, 5, 4, 2, 3]).chunks(2))?.to_vec()?, [5, 4, 3]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn chunks<'a>(self, length: usize) -> Grouped<'a, Self> {
        Grouped::new(self, Grouping::Chunks(length))
    }

    /// Makes group `i` the `width` items from item `i` on, as `slice::windows` does. A shorter input has no groups.
    ///
    /// Windows share their subtrees, so the time grows with the logarithm of `width`. It grows with `width` itself for an
    /// operator that uses positions, or on a GPU has an accumulator above 128 bytes.
    ///
    /// ```
    /// # use gpured::{ops::Max, prelude::*};
    /// assert_eq!(Max.reduce(view(&[1i32, 5, 4, 2, 3]).windows(3))?.to_vec()?, [5, 5, 4]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// An item is in several of them, so no scan can follow:
    ///
    /// ```compile_fail,E0277
    /// # use gpured::{ops::Max, prelude::*};
    /// view(&[1i32, 5, 4]).windows(2).scan(Max);
    /// ```
    fn windows<'a>(self, width: usize) -> Grouped<'a, Self, Windows> {
        Grouped::new(self, Grouping::Whole).windows(width)
    }

    /// Makes group `i` the items from `offsets[i]` up to `offsets[i + 1]`.
    ///
    /// There is one more offset than there are groups. Offsets never fall and stay within the input, which they need
    /// not cover. [`Offsets`](crate::Offsets) checks that once for many calls.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// assert_eq!(Sum.reduce(view(&[4i32, 5]).segments(&[0u32, 0, 2, 2]))?.to_vec()?, [0, 9, 0]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn segments<'a>(self, offsets: impl IntoOffsets<'a>) -> Grouped<'a, Self> {
        Grouped::new(self, Grouping::Segments(offsets.into_boundaries()))
    }

    /// Groups neighbouring items whose keys are equal. `reduce` gives each run's key and its result, and waits for
    /// the number of runs.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let (keys, sums) = Sum.reduce(view(&[4i32, 5, 6]).runs(&[7u8, 7, 2]))?;
    /// assert_eq!((keys.to_vec()?, sums.to_vec()?), (vec![7, 2], vec![9, 6]));
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn runs<'a, K: Key>(self, keys: impl IntoView<'a, Item = K>) -> Runs<'a, Self, K> {
        Runs::new(self, keys.into_view())
    }

    /// Makes group `k` the items whose key is `k`, in their order. The keys need no order, and lie in `0..groups`.
    ///
    /// Keys are any input of integers with one for each item, as for [`zip`](Self::zip). A hole among them is an item in
    /// no group. An operator sees each item's place in the input as its position. After [`axis`](Self::axis),
    /// [`Grouped::by_key`] takes whole rows.
    ///
    /// ```
    /// # use gpured::{ops::{ArgMax, Sum}, prelude::*};
    /// let x = Device::auto()?.upload(&[4i32, 5, 6, 7])?;
    /// assert_eq!(Sum.reduce(x.by_key(&[2u8, 0, 2, 0], 3))?.to_vec()?, [12, 0, 10]);
    /// let parity = x.map(lambda!(|v| v % 2));
    /// assert_eq!(ArgMax.reduce(x.by_key(parity, 2))?.to_vec()?, [(2, 6), (3, 7)]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn by_key<'a, K: IntoInput<Item: Key>>(self, keys: K, groups: usize) -> Grouped<'a, Self, ByKey<K::Input>> {
        Grouped::new(self, Grouping::Whole).by_key(keys, groups)
    }

    /// As [`by_key`](Self::by_key), with the same bits, for keys that [`Groups`] has checked and sorted once.
    fn in_groups(self, groups: &Groups) -> Grouped<'_, Self, &Groups> {
        Grouped::new(self, Grouping::Whole).in_groups(groups)
    }

    /// Groups the items whose keys are equal, wherever they lie. `reduce` gives the distinct keys in rising order and
    /// the result of each, and waits for their number.
    ///
    /// It sorts the keys, so [`by_key`](Self::by_key) is faster where they are known to be small. Holes and positions
    /// are as there.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let ids = Device::auto()?.upload(&[i64::MAX, -7, i64::MAX])?;
    /// let (keys, sums) = Sum.reduce(view(&[4i32, 5, 6]).group_by(&ids))?;
    /// assert_eq!((keys.to_vec()?, sums.to_vec()?), (vec![-7, i64::MAX], vec![5, 10]));
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn group_by<K: IntoInput<Item: SortKey>>(self, keys: K) -> GroupBy<Self, K::Input> {
        GroupBy::new(self, keys.into_input())
    }

    /// Groups the items by value, into `count` bins of one width that cover `range`. Other items are in no group.
    ///
    /// Bin `i` starts at `low + i * ((high - low) / count)`, as in NumPy, and the last one includes `high`. That is
    /// worked out in `f32` for `f16`, `bf16` and `f32`, and otherwise in `f64`. A range of integers that reaches 2^52 and
    /// leaves out 0, as of times in nanoseconds, is first moved to start at 0, and the items with it. A `map` after it keeps
    /// the bins.
    ///
    /// ```
    /// # use gpured::{ops::{Count, Sum}, prelude::*};
    /// let x = Device::auto()?.upload(&[0.5f32, 4.0, 2.0, -1.0, 3.0])?;
    /// assert_eq!(Count.reduce(x.bins(2, 0.0..=4.0))?.to_vec()?, [1, 3]);
    /// assert_eq!(Sum.reduce(x.bins(2, 0.0..=4.0).map(lambda!(|v| v * v)))?.to_vec()?, [0.25, 29.0]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    fn bins<'a>(self, count: usize, range: RangeInclusive<Self::Item>) -> Grouped<'a, Self, Bins<Self>>
    where
        Self: Clone,
        Self::Item: BinItem,
    {
        Grouped::new(self.clone(), Grouping::Whole).with_keys(Bins::new(self, count, range))
    }

    /// Writes the items to a new buffer, in row-major order.
    ///
    /// After a filter, the items that remain move together. That takes two passes, and waits for their number.
    ///
    /// ```
    /// # use gpured::prelude::*;
    /// let x = Device::auto()?.upload(&[1i32, 2])?;
    /// let (copy, doubled) = (x.collect()?, x.map(lambda!(|v| 2 * v)).collect()?);
    /// assert_eq!((copy.to_vec()?, doubled.to_vec()?), (vec![1, 2], vec![2, 4]));
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`reduce`](crate::Operator::reduce).
    fn collect(self) -> Result<Buffer<Self::Item>> {
        call::collect(&self)
    }

    /// Writes the items to `destination`, in row-major order.
    ///
    /// The input borrows its buffers, so none of them can be the destination: [`in_place`] updates one.
    ///
    /// ```
    /// # use gpured::prelude::*;
    /// let device = Device::auto()?;
    /// let (x, mut y) = (device.upload(&[1i32, 2])?, device.filled(2, 0)?);
    /// x.map(lambda!(|v| v + 10)).collect_into(&mut y)?;
    /// assert_eq!(y.to_vec()?, [11, 12]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`reduce_into`](crate::Operator::reduce_into).
    fn collect_into<D: Destination<Self::Item>>(self, destination: D) -> Result<()>
    where
        Self: Unfiltered,
    {
        call::collect_into(&self, destination)
    }

    /// Writes the items to the destination of the [`in_place`] that this pipeline starts with.
    ///
    /// After a panic each place holds its old item or its new one. On a GPU the failure also sticks to a buffer, and an
    /// update of a buffer that has failed keeps that failure.
    ///
    /// ```
    /// # use gpured::{in_place, ops::Sum, prelude::*};
    /// let mut x = Device::auto()?.upload(&[1.0f32, 3.0, 2.0, 2.0])?;
    /// in_place(&mut x).chunks(2).with(Sum).map(lambda!(|(v, total)| v / total)).write_back()?;
    /// assert_eq!(x.to_vec()?, [0.25, 0.75, 0.5, 0.5]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`collect_into`](Self::collect_into).
    fn write_back(self) -> Result<()>
    where
        Self: Unfiltered + Updating<Destination: Destination<Self::Item>>,
    {
        self.writing_back().run(None)
    }

    /// Writes the items that are no holes to the front of `destination`, in order, and their number to `count`.
    ///
    /// `destination` has room for every item, holes too, and keeps what it held past the last one written. With inputs
    /// and outputs on a GPU it takes one pass, and does not wait.
    ///
    /// ```
    /// # use gpured::prelude::*;
    /// let device = Device::auto()?;
    /// let (mut kept, mut count) = (device.filled(3, 0i32)?, device.filled(1, 0u64)?);
    /// device.upload(&[4, -1, 7])?.filter(lambda!(|v| v > 0)).compact_into(&mut kept, &mut count)?;
    /// assert_eq!((kept.to_vec()?, count.to_vec()?), (vec![4, 7, 0], vec![2]));
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`reduce_into`](crate::Operator::reduce_into). As with
    /// [`accumulate_into`](crate::Operator::accumulate_into), an earlier failure of either output stays.
    fn compact_into(self, destination: impl Destination<Self::Item>, count: impl Destination<u64>) -> Result<()> {
        call::compact_into(&self, destination, count)
    }

    /// What [`collect`](Self::collect) would do on a GPU. It runs nothing, and needs no GPU.
    ///
    /// ```
    /// # use gpured::prelude::*;
    /// let x = Device::auto()?.upload(&[1.0f32, 2.0])?;
    /// let fused = x.zip(&x).map(lambda!(|(p, q)| p * q)).map(lambda!(|v| v + 1.0));
    /// assert_eq!(fused.explain_collect()?.launches(), 1);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Operator::explain`](crate::Operator::explain).
    fn explain_collect(self) -> Result<Explanation> {
        inspect::collect::<Self, Unsplit>(&Collect::new(&self, &[])?, Purpose::Explain)
            .map(Inspection::into_explanation)
    }
}

impl<I: Input> crate::job::Producer for I {
    type Item = I::Item;
    type Presence = I::Presence;
    const OPERANDS: usize = <I as Input>::OPERANDS;
    const IS_STAGE: bool = <I as Input>::IS_STAGE;

    #[inline]
    fn bind_operands<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        self.bind(bindings)
    }

    fn emit_item(&self, cx: &mut Cx, body: &mut Body) -> String {
        self.emit(cx, body)
    }

    #[inline(always)]
    unsafe fn produce(&self, cursor: impl Cursor) -> Option<I::Item> {
        // SAFETY: the caller's promise; the input's operands are all that there are.
        unsafe { self.item(cursor, 0) }
    }
}

#[diagnostic::do_not_recommend]
impl<I: Input> Sealed for &I {}

#[diagnostic::do_not_recommend]
impl<I: Input> Input for &I {
    type Item = I::Item;
    type Presence = I::Presence;
    const OPERANDS: usize = I::OPERANDS;
    const IS_STAGE: bool = I::IS_STAGE;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        I::bind(self, bindings)
    }

    fn list_stage(&self) -> Option<&dyn Stage> {
        I::list_stage(self)
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        I::emit(self, cx, body)
    }

    #[inline(always)]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<I::Item> {
        // SAFETY: the operands are the target's.
        unsafe { I::item(self, cursor, operand) }
    }
}

/// An input that has no holes, as `zip`, `enumerate` and `collect_into` need. Generic code names it as a bound.
///
/// ```
/// # use gpured::{Unfiltered, ops::Sum, prelude::*};
/// fn dot<I: Unfiltered<Item = f32>>(x: I, y: I) -> gpured::Result<f32> {
///     Sum.reduce(x.zip(y).map(lambda!(|(p, q)| p * q)))
/// }
///
/// assert_eq!(dot(view(&[1.0, 2.0]), view(&[3.0, 4.0]))?, 11.0);
/// # Ok::<(), gpured::Error>(())
/// ```
///
/// What follows a filter is not one:
///
/// ```compile_fail,E0277
/// # use gpured::prelude::*;
/// view(&[1i32, -2]).filter(lambda!(|v| v > 0)).map(lambda!(|v| -v)).enumerate();
/// ```
#[diagnostic::on_unimplemented(
    message = "`zip`, `enumerate`, `storing` and `collect_into` cannot follow `filter` or `filter_map`, nor `stack` or `each`",
    label = "this input has holes, or is a list",
    note = "an item that is filtered out keeps its position: zip and enumerate first, and filter afterwards",
    note = "`collect` and `compact_into` move the items that remain together"
)]
pub trait Unfiltered: Input<Presence: HoleFree> {}

impl<I: Unfiltered> Unfiltered for &I {}

/// What can stand for an [`Input`]: any input, `&[T]`, `&Vec<T>`, `&[T; N]` or [`&Pinned<T>`](crate::Pinned).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an input",
    note = "pass `&Buffer`, a view, an adaptor of those, or a reference to a slice, a `Vec` or an array of `Value`s",
    note = "a list of buffers goes through `each` (a result a buffer), `stack` (item by item) or `shards` (one whole)"
)]
pub trait IntoInput: Sealed {
    /// The type of the items.
    type Item: Value;
    /// The input that this becomes.
    type Input: Input<Item = Self::Item>;

    #[doc(hidden)]
    fn into_input(self) -> Self::Input;
}

impl<I: Input> IntoInput for I {
    type Item = I::Item;
    type Input = I;

    fn into_input(self) -> I {
        self
    }
}
