//! Ranges and iterators. An adaptor only describes its items, and what consumes them writes the loop.

mod consumers;
mod counted;
mod sequential;

use std::ops::{Range, RangeInclusive};
use std::{array, iter, option, rc::Rc, slice};

use super::counts::number;
use super::{Gpu, Implements, Method, traits};
use crate::types::Kind;
use crate::writer::{Access, Form, refuse};
use crate::{DeviceType, Emit, Flow, Local, Type, Use, Writer};

methods! {
    Iterator: rev step_by skip take enumerate map filter filter_map take_while skip_while map_while flatten flat_map copied cloned into_iter
}

/// Those whose argument is also walked.
macro_rules! with_another {
    ($($name:ident)*) => {$(
        method!($name [A: Implements<traits::Iterator>, B: Implements<traits::Iterable>, Out] traits::Iterator, A, (A, B) => Out = emit);
    )*};
}

with_another!(zip chain);

macro_rules! iterators {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        // SAFETY: an iterator has no device representation, and the writer refuses to store one.
        unsafe impl<$($generics)*> DeviceType for $ty where Self: Iterator<Item: DeviceType> {
            type Plain = Self;
            type Passed = ();
            const TYPE: &'static Type = &Type::iterator(<Self as Iterator>::Item::TYPE);
        }
        implements!(Iterable for [$($generics)*] $ty = emit);
        implements!(Iterator for [$($generics)*] $ty = emit);
    )*};
}

/// A range of floats is no iterator, but has `contains`.
macro_rules! ranges {
    ($($range:ident)*) => {$(
        // SAFETY: as for an iterator.
        unsafe impl<T: DeviceType> DeviceType for $range<T> {
            type Plain = Self;
            type Passed = ();
            const TYPE: &'static Type = &Type::iterator(T::TYPE);
        }
        implements!(Iterable for [T] $range<T> = emit);
        implements!(Iterator for [T] $range<T> = emit);
        method! {
            contains [T: Implements<traits::PartialOrd>, This] traits::Range, $range<T>, (This, T) => bool =
                |writer, call| contains(writer, call, T::emit)
        }
    )*};
}

ranges!(Range RangeInclusive);

iterators! {
    [T] slice::Iter<'_, T>;
    [T] slice::IterMut<'_, T>;
    [T] slice::Windows<'_, T>;
    [T] slice::Chunks<'_, T>;
    [T] slice::ChunksMut<'_, T>;
    [T] slice::ChunksExact<'_, T>;
    [T] slice::ChunksExactMut<'_, T>;
    [T, const N: usize] array::IntoIter<T, N>;
    [T] option::Iter<'_, T>;
    [T] option::IntoIter<T>;
    [T] iter::Once<T>;
    [T, F] iter::Successors<T, F>;
    [I] iter::Rev<I>;
    [I] iter::StepBy<I>;
    [I] iter::Skip<I>;
    [I] iter::Take<I>;
    [I] iter::Copied<I>;
    [I] iter::Cloned<I>;
    [I] iter::Enumerate<I>;
    [I: Iterator<Item: IntoIterator>] iter::Flatten<I>;
    [I, U: IntoIterator, F] iter::FlatMap<I, U, F>;
    [A, B] iter::Zip<A, B>;
    [A, B] iter::Chain<A, B>;
    [I, F] iter::Map<I, F>;
    [I, F] iter::Filter<I, F>;
    [I, F] iter::FilterMap<I, F>;
    [I, F] iter::TakeWhile<I, F>;
    [I, F] iter::SkipWhile<I, F>;
    [I, F] iter::MapWhile<I, F>;
}

/// An iterator that has not started.
pub(crate) enum Iter {
    Range {
        start: Local,
        end: Local,
        inclusive: bool,
    },
    /// Over an array or a slice; its items are `&mut`s if it is borrowed.
    Items(Local),
    /// The same in slices of the type `ty`.
    Pieces {
        of: Local,
        size: Local,
        cut: Cut,
        ty: &'static Type,
    },
    Once(Local),
    /// The first as an `Option`, and the closure that makes the next.
    Successors(Local, Local),
    /// Of a plain one.
    Rev(Rc<Iter>),
    StepBy(Rc<Iter>, Local),
    Skip(Rc<Iter>, Local),
    Take(Rc<Iter>, Local),
    /// These two carry the type of their pairs.
    Enumerate(Rc<Iter>, &'static Type),
    Zip(Rc<Iter>, Rc<Iter>, &'static Type),
    Chain(Rc<Iter>, Rc<Iter>),
    Flatten(Rc<Iter>),
    Map(Rc<Iter>, Local),
    Filter(Rc<Iter>, Local),
    TakeWhile(Rc<Iter>, Local),
    SkipWhile(Rc<Iter>, Local),
    /// Up to the first `None`, what the others hold.
    WhileSome(Rc<Iter>),
}

#[derive(Clone, Copy)]
pub(crate) enum Cut {
    Windows,
    Chunks,
    /// Chunks without a shorter last one.
    Exact,
}

impl Iter {
    pub(super) fn of_option(option: Local) -> Self {
        Self::Flatten(Rc::new(Self::Once(option)))
    }

    /// As the result of `call`.
    pub(super) fn into_result(self, call: &Use) -> Flow {
        Ok(Local::new(call.result, Form::Iter(Rc::new(self))))
    }

    /// The same items from the last to the first.
    fn reversed(self: &Rc<Self>) -> Flow<Self> {
        let turned = |inner: &Rc<Self>| inner.reversed().map(Rc::new);
        Ok(match &**self {
            _ if self.is_plain() => Self::Rev(self.clone()),
            Self::Map(inner, closure) => Self::Map(turned(inner)?, closure.clone()),
            Self::Filter(inner, closure) => Self::Filter(turned(inner)?, closure.clone()),
            Self::Chain(first, second) => Self::Chain(turned(second)?, turned(first)?),
            _ => {
                return refuse(
                    "after a closure or a `chain`, `rev` can follow only `map` and `filter`; put it earlier",
                );
            }
        })
    }
}

fn iterator(of: &Local) -> Flow<Rc<Iter>> {
    match (&of.form, &of.ty.kind) {
        (Form::Iter(iter), _) => Ok(iter.clone()),
        (_, Kind::Array(..) | Kind::Slice(_)) => Ok(Rc::new(Iter::Items(of.clone()))),
        _ if of.ty.holds_one_or_none() && of.access != Access::Borrowed => Ok(Rc::new(Iter::of_option(of.clone()))),
        _ => refuse("only arrays, slices, ranges and their iterators can be walked"),
    }
}

/// Writes `body` in a loop over an array, a slice or an iterator, or in one for each part of a `chain`.
pub(crate) fn for_each(
    writer: &mut Writer<'_>,
    over: &Local,
    mut body: impl FnMut(&mut Writer<'_>, Local) -> Flow<()>,
) -> Flow<()> {
    iterator(over)?.drive(writer, &mut body)
}

/// The type of the items of the iterator that `call` makes.
pub(super) fn item_type(call: &Use) -> &'static Type {
    if let Kind::Iterator(item) = call.result.kind { item } else { call.result }
}

fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let (inner, last) = (iterator(&call.operands[0])?, call.operands[call.operands.len() - 1].clone());
    let iter = match call.name {
        "copied" | "into_iter" => return Ok(call.operands[0].clone()),
        "cloned" => return writer.expect_plain_clone(call.result, call).map(|()| call.operands[0].clone()),
        "rev" => inner.reversed()?,
        "step_by" => {
            let moves = writer.relate(&last, "!=", &number(0))?;
            writer.require(&moves, "assertion failed: step != 0", call.line)?;
            Iter::StepBy(inner, last)
        }
        "skip" => Iter::Skip(inner, last),
        "take" => Iter::Take(inner, last),
        "enumerate" => Iter::Enumerate(inner, item_type(call)),
        "zip" => Iter::Zip(inner, iterator(&last)?, item_type(call)),
        "chain" => Iter::Chain(inner, iterator(&last)?),
        "flatten" => Iter::Flatten(inner),
        "map" => Iter::Map(inner, last),
        "filter" => Iter::Filter(inner, last),
        "filter_map" | "flat_map" => Iter::Flatten(Rc::new(Iter::Map(inner, last))),
        "take_while" => Iter::TakeWhile(inner, last),
        "skip_while" => Iter::SkipWhile(inner, last),
        "map_while" => Iter::WhileSome(Rc::new(Iter::Map(inner, last))),
        _ => return consumers::emit(writer, call),
    };
    iter.into_result(call)
}

fn contains(writer: &mut Writer<'_>, call: &Use, compare: Emit) -> Flow {
    let (range, item) = (iterator(&call.operands[0])?, &call.operands[1]);
    let Iter::Range { start, end, inclusive } = &*range else { return call.unknown() };
    let holds =
        |writer: &mut Writer<'_>, left, name, right| compare(writer, &call.derive(name, &[left, right], bool::TYPE));
    let (from_start, below) = (holds(writer, start, "le", item)?, if *inclusive { "le" } else { "lt" });
    if item.ty.as_scalar().is_some() {
        return holds(writer, item, below, end).and_then(|to_end| writer.join(false, &[from_start, to_end]));
    }
    // A comparison of the user's may panic.
    writer.choose(
        &from_start,
        |writer, is_past| if is_past { holds(writer, item, below, end) } else { Ok(Local::flag(false)) },
    )
}
