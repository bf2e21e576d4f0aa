//! The methods of arrays, slices and tables.

use super::counts::{compute, distance, number};
use super::iterator::{Cut, item_type};
use super::scalar::Primitive;
use super::{Gpu, Implements, Iter, Method, option, standard, traits};
use crate::writer::Access;
use crate::{DeviceType, Emit, Flow, Local, Slice, Table, Use, Writer};

methods!(Sequence: len is_empty get as_slice);
methods! {
    Array: map iter iter_mut into_iter swap fill first last as_mut_slice split_at split_at_mut copy_from_slice reverse
    rotate_left rotate_right windows chunks chunks_mut chunks_exact chunks_exact_mut
}
implements!(Sequence for [T] Table<'static, T> = emit);

/// An index of another type than `usize` is left to rustc to refuse.
macro_rules! indexed {
    ($($group:ident [$($generics:tt)*] $ty:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<I: Primitive, $($generics)*> Implements<traits::$group, I> for $ty {
            fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
                writer.checked_item(&call.receiver, &call.operands[1], call.line)
            }
        }
    )*};
}

indexed! {
    Index [T] Table<'static, T>;
    Index [T] Slice<T>;
    IndexMut [T] Slice<T>;
    Index [T, const N: usize] [T; N];
    IndexMut [T, const N: usize] [T; N];
}

/// An array or a slice.
pub trait Items {
    type Item;
}

macro_rules! sequences {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        implements!(Sequence for [$($generics)*] $ty = emit);
        implements!(Array for [$($generics)*] $ty = emit);
        implements!(Iterable for [$($generics)*] $ty = emit);
        impl<$($generics)*> Items for $ty {
            type Item = T;
        }
    )*};
}

sequences! {
    [T, const N: usize] [T; N];
    [T] Slice<T>;
}

macro_rules! comparing {
    ($($name:ident)*: $emit:ident) => {$(
        method! {
            $name [S: Items<Item: Implements<traits::PartialEq>>, Args] traits::Array, S, Args => bool =
                |writer, call| $emit(writer, call, S::Item::emit)
        }
    )*};
}

comparing!(contains: contains);
comparing!(starts_with ends_with: have_equal_items);
implements!(PartialEq for [T: Implements<traits::PartialEq>] Slice<T> = |writer, call| have_equal_items(writer, call, T::emit));

fn contains(writer: &mut Writer<'_>, call: &Use, compare: Emit) -> Flow {
    let found = writer.mutable_copy("found", &Local::flag(false))?;
    super::for_each(writer, &call.receiver.target(), |writer, item| {
        writer.branch(&found, |writer, already| {
            if already {
                return Ok(());
            }
            let equal = compare(writer, &call.derive("eq", &[&item, &call.operands[1]], bool::TYPE))?;
            writer.assign(&found, &equal)
        })
    })?;
    writer.read(&found, call.name)
}

/// `eq`, `ne`, `starts_with` and `ends_with`.
fn have_equal_items(writer: &mut Writer<'_>, call: &Use, compare: Emit) -> Flow {
    let (whole, part) = (call.operands[0].target(), call.operands[1].target());
    let (whole_len, len) = (writer.len(&whole)?, writer.len(&part)?);
    let fits = writer.relate(&whole_len, if call.name.ends_with("with") { ">=" } else { "==" }, &len)?;
    let (equal, skipped) = (writer.mutable_copy("equal", &fits)?, distance(writer, &len, &whole_len)?);
    let (left, right) = if call.name.ends_with("with") { (1, 0) } else { (0, 1) };
    writer.repeat(&len, |writer, index| {
        writer.when(&equal, |writer| {
            let at = if call.name == "ends_with" {
                compute(writer, "wrapping_add", &skipped, &index)?
            } else {
                index.clone()
            };
            let items = [read_item(writer, &whole, &at)?, read_item(writer, &part, &index)?];
            let same = compare(writer, &call.derive("eq", &[&items[left], &items[right]], bool::TYPE))?;
            writer.assign(&equal, &same)
        })
    })?;
    let equal = writer.read(&equal, call.name)?;
    writer.relate(&equal, "==", &Local::flag(call.name != "ne"))
}

pub(super) fn read_item(writer: &mut Writer<'_>, of: &Local, index: &Local) -> Flow {
    writer.item(&of.target(), index).and_then(|item| writer.read(&item, "item"))
}

pub(super) fn swap_items(writer: &mut Writer<'_>, of: &Local, first: &Local, second: &Local) -> Flow<()> {
    let (first, second) = (writer.item(of, first)?, writer.item(of, second)?);
    standard::exchange(writer, &first, &second).map(drop)
}

/// Reverses the items from `start` up to `end`.
fn reverse(writer: &mut Writer<'_>, of: &Local, start: &Local, end: &Local) -> Flow<()> {
    let pairs = distance(writer, start, end).and_then(|len| compute(writer, "div", &len, &number(2)))?;
    let last = compute(writer, "wrapping_sub", end, &number(1))?;
    writer.repeat(&pairs, |writer, index| {
        let (low, high) =
            (compute(writer, "wrapping_add", start, &index)?, compute(writer, "wrapping_sub", &last, &index)?);
        swap_items(writer, of, &low, &high)
    })
}

fn require(
    writer: &mut Writer<'_>,
    call: &Use,
    (left, relation, right): (&Local, &str, &Local),
    message: &str,
) -> Flow<()> {
    writer.relate(left, relation, right).and_then(|holds| writer.require(&holds, message, call.line))
}

fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
    // Methods that borrow work on the place itself, which spares a copy.
    let (mut place, last) = (call.receiver.target(), &call.operands[call.operands.len() - 1]);
    let (name, len) = (call.name.replace("_mut", ""), writer.len(&call.operands[0])?);
    if name != call.name {
        place = writer.writable(&place)?.accessed(Access::Borrowed);
    }
    match &*name {
        "len" => Ok(len),
        "is_empty" => writer.relate(&len, "==", &number(0)),
        "get" | "first" | "last" => {
            let index = match call.name {
                "get" => writer.expect_type(last, usize::TYPE).map(|()| last.clone())?,
                "first" => number(0),
                _ => compute(writer, "wrapping_sub", &len, &number(1))?,
            };
            let inside = writer.relate(&index, "<", &len)?;
            option::some_if(writer, call, &inside, |writer| writer.item(&place, &index))
        }
        "iter" => Iter::Items(place).into_result(call),
        "into_iter" if call.receiver.access == Access::Borrowed => Iter::Items(call.receiver.clone()).into_result(call),
        "into_iter" => Iter::Items(call.operands[0].clone()).into_result(call),
        "as_slice" => writer.whole_slice(call.result, &place),
        "split_at" => {
            require(writer, call, (last, "<=", &len), "mid > len")?;
            let (ty, rest) = (call.result.parts(0)[0].1, distance(writer, last, &len)?);
            let halves =
                vec![writer.slice(ty, &place, &number(0), last.clone())?, writer.slice(ty, &place, last, rest)?];
            writer.build(call.result, 0, halves)
        }
        "windows" | "chunks" | "chunks_exact" => {
            require(writer, call, (last, "!=", &number(0)), "size must be non-zero")?;
            let cut =
                [("windows", Cut::Windows), ("chunks", Cut::Chunks)].iter().find(|it| it.0 == name).map(|it| it.1);
            Iter::Pieces { of: place, size: last.clone(), cut: cut.unwrap_or(Cut::Exact), ty: item_type(call) }
                .into_result(call)
        }
        "map" => writer.array(call.result, |writer, index| {
            let item = writer.item(&call.operands[0].target(), &index)?;
            writer.invoke(last, &[item])
        }),
        _ => writer.writable(&place).and_then(|place| change(writer, call, &place, &len)).map(|()| Local::unit()),
    }
}

/// The methods that write to the `len` items at `place`.
fn change(writer: &mut Writer<'_>, call: &Use, place: &Local, len: &Local) -> Flow<()> {
    let last = &call.operands[call.operands.len() - 1];
    match call.name {
        "swap" => {
            let first = writer.checked_item(place, &call.operands[1], call.line)?;
            let second = writer.checked_item(place, last, call.line)?;
            standard::exchange(writer, &first, &second).map(drop)
        }
        "fill" => {
            writer.expect_plain_clone(last.ty, call)?;
            writer.repeat(len, |writer, index| writer.item(place, &index).and_then(|item| writer.assign(&item, last)))
        }
        "copy_from_slice" => {
            let given = writer.len(last)?;
            require(writer, call, (&given, "==", len), "source slice length does not match destination slice length")?;
            writer.repeat(if given.exact().is_some() { &given } else { len }, |writer, index| {
                let (to, from) = (writer.item(place, &index)?, read_item(writer, last, &index)?);
                writer.assign(&to, &from)
            })
        }
        "reverse" => reverse(writer, place, &number(0), len),
        "rotate_left" | "rotate_right" => {
            require(writer, call, (last, "<=", len), "assertion failed: mid <= self.len()")?;
            let middle = if call.name == "rotate_left" { last.clone() } else { distance(writer, last, len)? };
            [(&number(0), &middle), (&middle, len), (&number(0), len)]
                .into_iter()
                .try_for_each(|(start, end)| reverse(writer, place, start, end))
        }
        _ => call.unknown(),
    }
}
