//! Ranges and iterators. A chain of adaptors becomes one counted loop, which the C++ compiler can unroll.

use std::iter::{Cloned, Copied, Enumerate, Filter, Map, Rev, Skip, StepBy, Take, Zip};
use std::ops::{Range, RangeInclusive};
use std::{array, rc::Rc, slice};

use super::{Gpu, Implements, Method, cast, scalar, traits};
use crate::types::{Class, Kind};
use crate::writer::{Bounds, Form, refuse};
use crate::{DeviceType, Flow, Local, Type, Use, Writer};

methods!(Range: contains);
methods!(RandomAccess: rev step_by skip take enumerate);
methods!(Iterator: map filter copied cloned into_iter fold for_each all any count);

method!(zip [A: Implements<Any>, B: Implements<Any>, Out] traits::RandomAccess, A, (A, B) => Out = emit);
method!(sum [I: Implements<traits::Iterator>, Out: Implements<traits::Number>] traits::Iterator, I, (I,) => Out = emit);
method!(product [I: Implements<traits::Iterator>, Out: Implements<traits::Number>] traits::Iterator, I, (I,) => Out = emit);

macro_rules! iterators {
    ($([$($generics:tt)*] $ty:ty, $item:ty $(, $group:ident $bounded:tt)*;)*) => {$(
        // SAFETY: an iterator has no device representation, and the writer refuses to store one.
        unsafe impl<$($generics)*> DeviceType for $ty where $item: DeviceType {
            type Plain = Self;
            type Passed = ();
            const TYPE: &'static Type = &Type::iterator(<$item>::TYPE);
        }
        implements!(Iterable for [$($generics)*] $ty = emit);
        implements!(Iterator for [$($generics)*] $ty = emit);
        $(implements!($group for $bounded $ty = emit);)*
    )*};
}

/// Items can be had in any order until a closure sees them, since it may panic or assign.
type Any = traits::RandomAccess;

iterators! {
    [T] Range<T>, T, RandomAccess [T], Range [T: scalar::Primitive];
    [T] RangeInclusive<T>, T, RandomAccess [T], Range [T: scalar::Primitive];
    [T] slice::Iter<'_, T>, T, RandomAccess [T];
    [T] slice::IterMut<'_, T>, T, RandomAccess [T];
    [T, const N: usize] array::IntoIter<T, N>, T, RandomAccess [T, const N: usize];
    [I] Rev<I>, I, RandomAccess [I: Implements<Any>];
    [I] StepBy<I>, I, RandomAccess [I: Implements<Any>];
    [I] Skip<I>, I, RandomAccess [I: Implements<Any>];
    [I] Take<I>, I, RandomAccess [I: Implements<Any>];
    [I] Copied<I>, I, RandomAccess [I: Implements<Any>];
    [I] Cloned<I>, I, RandomAccess [I: Implements<Any>];
    [I: Iterator] Enumerate<I>, (usize, I::Item), RandomAccess [I: Implements<Any>];
    [A: Iterator, B: Iterator] Zip<A, B>, (A::Item, B::Item), RandomAccess [A, B];
    [I, F] Map<I, F>, I;
    [I, F] Filter<I, F>, I;
}

/// An iterator that has not started.
pub(crate) enum Iter {
    Range {
        start: Local,
        end: Local,
        inclusive: bool,
    },
    /// Over an array; its items are `&mut`s if it is borrowed.
    Items(Local),
    Rev(Rc<Iter>),
    StepBy(Rc<Iter>, Local),
    Skip(Rc<Iter>, Local),
    Take(Rc<Iter>, Local),
    /// These two carry the type of their pairs.
    Enumerate(Rc<Iter>, &'static Type),
    Zip(Rc<Iter>, Rc<Iter>, &'static Type),
    Map(Rc<Iter>, Local),
    Filter(Rc<Iter>, Local),
}

fn iterator(of: &Local) -> Flow<Rc<Iter>> {
    match (&of.form, &of.ty.kind) {
        (Form::Iter(iter), _) => Ok(iter.clone()),
        (_, Kind::Array(..)) => Ok(Rc::new(Iter::Items(of.clone()))),
        _ => refuse("only arrays, ranges and their iterators can be walked"),
    }
}

/// Writes `body` in a loop over an array or an iterator.
pub(crate) fn for_each(
    writer: &mut Writer<'_>,
    over: &Local,
    body: impl FnOnce(&mut Writer<'_>, Local) -> Flow<()>,
) -> Flow<()> {
    let iter = iterator(over)?;
    let count = iter.count(writer)?;
    writer.repeat(&count, |writer, index| {
        let item = iter.item(writer, &index)?;
        let item = writer.read(&item, "item")?;
        body(writer, item)
    })
}

/// An operation on two counts or indices that cannot overflow, in the wider of their types.
fn compute(writer: &mut Writer<'_>, name: &'static str, left: &Local, right: &Local) -> Flow {
    let ty = if left.ty.size >= right.ty.size { left.ty } else { right.ty };
    let operands = vec![cast(writer, left, ty)?, cast(writer, right, ty)?];
    scalar::emit(writer, &Use::new(name, operands, Local::unit(), ty, 0))
}

/// A count or an index, with one added if the flag is set.
fn plus(writer: &mut Writer<'_>, count: Local, flag: &Local) -> Flow {
    if flag.may_be(1) { compute(writer, "wrapping_add", &count, flag) } else { Ok(count) }
}

/// How far `high` lies above `low`, or 0.
fn distance(writer: &mut Writer<'_>, low: &Local, high: &Local) -> Flow {
    let known = high.bounds().zip(low.bounds()).and_then(|(high, low)| high.corners(low, i128::checked_sub));
    let known = known.map(|known| Bounds { low: known.low.max(0), high: known.high.max(0) });
    let ty = if known.is_some_and(|known| known.high <= u64::MAX.into()) { usize::TYPE } else { u128::TYPE };
    let (name, low, high) = (writer.type_name(ty), writer.spell(low)?, writer.spell(high)?);
    let text = format!("{low} < {high} ? {name}({high}) - {name}({low}) : 0");
    Ok(writer.evaluate(ty, "count", &text, 2)?.knowing(known))
}

impl Iter {
    /// Whether it has 2^64 items, as `0..=u64::MAX` does. No loop gets to the last of those, so [`Self::count`] leaves
    /// it out, and `0..=n` needs no 128-bit integers.
    fn is_undercounted(&self, writer: &mut Writer<'_>) -> Flow {
        let (inner, operand, keeps_all) = match self {
            Self::Range { start, end, inclusive: true } if start.ty.size >= 8 => {
                let gap = distance(writer, start, end)?;
                return match gap.ty.size {
                    8 => writer.relate(&gap, "==", &Local::number(usize::TYPE, u64::MAX.into())),
                    _ => Ok(Local::flag(false)),
                };
            }
            Self::Range { .. } | Self::Items(_) | Self::Take(..) => return Ok(Local::flag(false)),
            Self::Rev(inner) | Self::Enumerate(inner, _) | Self::Map(inner, _) | Self::Filter(inner, _) => {
                return inner.is_undercounted(writer);
            }
            Self::Zip(left, right, _) => {
                let sides = [left.is_undercounted(writer)?, right.is_undercounted(writer)?];
                return writer.join(false, &sides);
            }
            Self::StepBy(inner, step) => (inner, step, 1),
            Self::Skip(inner, skipped) => (inner, skipped, 0),
        };
        let keeps_all = writer.relate(operand, "==", &Local::number(usize::TYPE, keeps_all))?;
        inner.is_undercounted(writer).and_then(|inner| writer.join(false, &[inner, keeps_all]))
    }

    /// How many items it has before any filter, as a `usize` or a `u128`.
    fn count(&self, writer: &mut Writer<'_>) -> Flow {
        match self {
            Self::Range { start, end, inclusive: false } => distance(writer, start, end),
            Self::Range { start, end, inclusive: true } => {
                let (gap, any) = (distance(writer, start, end)?, writer.relate(start, "<=", end)?);
                let has_room = if gap.ty.size == 8 { gap.is_below(u64::MAX.into()) } else { gap.known.is_some() };
                compute(writer, if has_room { "wrapping_add" } else { "saturating_add" }, &gap, &any)
            }
            Self::Items(array) => writer.len(array),
            Self::Rev(inner) | Self::Enumerate(inner, _) | Self::Map(inner, _) | Self::Filter(inner, _) => {
                inner.count(writer)
            }
            Self::StepBy(inner, step) => {
                let (count, one_more) = (inner.count(writer)?, inner.is_undercounted(writer)?);
                if one_more.may_be(1) {
                    let (all, one_more, step) = (writer.spell(&count)?, writer.spell(&one_more)?, writer.spell(step)?);
                    let undercounted = self.is_undercounted(writer).and_then(|it| writer.spell(&it))?;
                    let text = format!("{all} == 0 ? 0 : ({all} - 1 + {one_more}) / {step} + !{undercounted}");
                    return writer.evaluate(count.ty, "count", &text, 8);
                }
                let known = count.bounds().zip(step.bounds());
                let known = known.and_then(|(count, step)| {
                    count.corners(step, |count, step| count.checked_add(step - 1)?.checked_div(step))
                });
                let (all, step) = (writer.spell(&count)?, writer.spell(step)?);
                let text = format!("{all} == 0 ? 0 : ({all} - 1) / {step} + 1");
                Ok(writer.evaluate(count.ty, "count", &text, 8)?.knowing(known))
            }
            Self::Skip(inner, skipped) => {
                let left = inner.count(writer).and_then(|count| distance(writer, skipped, &count))?;
                let skips = writer.relate(skipped, "!=", &Local::number(usize::TYPE, 0))?;
                let one_more = inner.is_undercounted(writer).and_then(|inner| writer.join(false, &[inner, skips]))?;
                plus(writer, left, &one_more)
            }
            Self::Take(inner, most) => inner.count(writer).and_then(|count| compute(writer, "min", &count, most)),
            Self::Zip(left, right, _) => {
                let (left, right) = (left.count(writer)?, right.count(writer)?);
                compute(writer, "min", &left, &right)
            }
        }
    }

    /// The item of one round. It leaves the round if a filter drops the item.
    fn item(&self, writer: &mut Writer<'_>, index: &Local) -> Flow {
        match self {
            Self::Range { start, .. } => self.offset(writer, "wrapping_add", start, index),
            Self::Items(array) => writer.item(array, index),
            Self::Rev(inner) => match &**inner {
                Self::Range { end, inclusive: true, .. } => inner.offset(writer, "wrapping_sub", end, index),
                _ => {
                    let count = inner.count(writer)?;
                    let last = compute(writer, "wrapping_sub", &count, &Local::number(usize::TYPE, 1))?;
                    let one_more = inner.is_undercounted(writer)?;
                    let known = count.bounds().map(|count| Bounds { low: 0, high: (count.high - 1).max(0) });
                    let (last, known) = (plus(writer, last, &one_more)?, known.filter(|_| !one_more.may_be(1)));
                    let index = compute(writer, "wrapping_sub", &last, index)?.knowing(known);
                    inner.item(writer, &index)
                }
            },
            Self::StepBy(inner, step) => {
                // The product may need the inner count's width.
                let index = inner.count(writer).and_then(|count| cast(writer, index, count.ty))?;
                compute(writer, "wrapping_mul", &index, step).and_then(|index| inner.item(writer, &index))
            }
            Self::Skip(inner, skipped) => {
                let index = inner.count(writer).and_then(|count| cast(writer, index, count.ty))?;
                compute(writer, "wrapping_add", &index, skipped).and_then(|index| inner.item(writer, &index))
            }
            Self::Take(inner, _) => inner.item(writer, index),
            Self::Enumerate(inner, pair) => {
                let (position, item) = (cast(writer, index, usize::TYPE)?, inner.item(writer, index)?);
                let item = writer.read(&item, "item")?;
                writer.build(pair, 0, vec![position, item])
            }
            Self::Zip(left, right, pair) => {
                let mut side = |iter: &Self| iter.item(writer, index).and_then(|item| writer.read(&item, "item"));
                let parts = vec![side(left)?, side(right)?];
                writer.build(pair, 0, parts)
            }
            Self::Map(inner, closure) => inner.item(writer, index).and_then(|item| writer.invoke(closure, &[item])),
            Self::Filter(inner, closure) => {
                let item = inner.item(writer, index)?;
                let keep = writer.invoke(closure, slice::from_ref(&item)).and_then(|keep| writer.spell(&keep))?;
                writer.line(format!("if (!{keep}) continue;"));
                Ok(item)
            }
        }
    }

    /// The item of a range that lies `index` steps from one of its ends.
    fn offset(&self, writer: &mut Writer<'_>, name: &'static str, from: &Local, index: &Local) -> Flow {
        let Self::Range { start, end, inclusive } = self else { return refuse("only a range has ends") };
        if start.ty.as_scalar().is_none_or(|scalar| !matches!(scalar.class, Class::Signed | Class::Unsigned)) {
            return refuse("only a range of integers can be walked");
        }
        let known = start.bounds().zip(end.bounds()).map(|(start, end)| Bounds {
            low: start.low,
            high: end.high.saturating_sub((!inclusive).into()).max(start.low),
        });
        let index = cast(writer, index, from.ty)?;
        let item = compute(writer, name, from, &index)?;
        let narrowest = [item.known, known].into_iter().flatten().min_by_key(|known| known.high.abs_diff(known.low));
        Ok(item.knowing(narrowest))
    }
}

fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let (inner, last) = (iterator(&call.operands[0])?, call.operands[call.operands.len() - 1].clone());
    let pair = if let Kind::Iterator(item) = call.result.kind { item } else { call.result };
    let iter = match call.name {
        "copied" | "into_iter" => return Ok(call.operands[0].clone()),
        "cloned" => return writer.expect_plain_clone(call.result, call).map(|()| call.operands[0].clone()),
        "rev" => Iter::Rev(inner),
        "step_by" => {
            let moves = writer.relate(&last, "!=", &Local::number(usize::TYPE, 0))?;
            writer.require(&moves, "assertion failed: step != 0", call.line)?;
            Iter::StepBy(inner, last)
        }
        "skip" => Iter::Skip(inner, last),
        "take" => Iter::Take(inner, last),
        "enumerate" => Iter::Enumerate(inner, pair),
        "zip" => Iter::Zip(inner, iterator(&last)?, pair),
        "map" => Iter::Map(inner, last),
        "filter" => Iter::Filter(inner, last),
        "contains" => {
            let Iter::Range { start, end, inclusive } = &*inner else { return call.unknown() };
            writer.expect_type(&last, start.ty)?;
            let sides =
                [writer.relate(start, "<=", &last)?, writer.relate(&last, if *inclusive { "<=" } else { "<" }, end)?];
            return writer.join(false, &sides);
        }
        _ => return consume(writer, call, &last),
    };
    Ok(Local::new(call.result, Form::Iter(Rc::new(iter))))
}

fn consume(writer: &mut Writer<'_>, call: &Use, closure: &Local) -> Flow {
    let is_float = call.result.as_scalar().is_some_and(|scalar| scalar.class == Class::Float);
    let start = match call.name {
        "fold" => call.operands[1].clone(),
        "for_each" => Local::unit(),
        "all" | "any" => Local::flag(call.name == "all"),
        "sum" if is_float => cast(writer, &Local::text(f32::TYPE, "(-0.0f)"), call.result)?,
        _ => cast(writer, &Local::number(u8::TYPE, (call.name == "product").into()), call.result)?,
    };
    // `half` keeps a running sum or product in f32.
    let in_f32 = call.name != "fold" && call.result.as_scalar().is_some_and(|scalar| scalar.is_half());
    let start = if in_f32 { cast(writer, &start, f32::TYPE)? } else { start };
    let total = writer.mutable_copy(call.name, &start)?;
    for_each(writer, &call.operands[0], |writer, item| {
        let next = match call.name {
            "fold" => writer.invoke(closure, &[total.clone(), item])?,
            "for_each" | "all" | "any" => writer.invoke(closure, &[item])?,
            "count" => compute(writer, "wrapping_add", &total, &Local::number(usize::TYPE, 1))?,
            // The user may implement `Sum` for a number, with items of their own.
            _ if item.ty.as_scalar().is_none() => return call.unknown(),
            name => {
                let item = cast(writer, &item, total.ty)?;
                scalar::emit(
                    writer,
                    &call.derive(if name == "sum" { "add" } else { "mul" }, &[&total, &item], total.ty),
                )?
            }
        };
        writer.assign(&total, &next)?;
        if matches!(call.name, "all" | "any") {
            let settled = writer.relate(&total, "!=", &start).and_then(|settled| writer.spell(&settled))?;
            writer.line(format!("if ({settled}) break;"));
        }
        Ok(())
    })?;
    if in_f32 { cast(writer, &total, call.result) } else { writer.read(&total, call.name) }
}
