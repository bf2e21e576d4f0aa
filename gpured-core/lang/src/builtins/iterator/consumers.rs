//! The methods that walk an iterator to make one value.

use std::cmp::Ordering;
use std::rc::Rc;
use std::slice;

use super::{Iter, for_each, iterator};
use crate::builtins::counts::{advance, number};
use crate::builtins::{Gpu, Implements, Method, cast, compare, option, scalar, traits};
use crate::types::Class;
use crate::{DeviceType, Emit, Flow, Local, Type, Use, Writer};

methods!(Iterator: fold try_fold for_each all any count next nth last position find find_map reduce min_by max_by);

macro_rules! bounded {
    ($([$($name:ident)*] $generics:tt $args:ty => $out:ty = $emit:expr;)*) => {$($(
        method!($name $generics traits::Iterator, I, $args => $out = $emit);
    )*)*};
}

bounded! {
    [sum product] [I: Implements<traits::Iterator>, Out: Implements<traits::Number>] (I,) => Out = accumulate;
    [min max] [I: Implements<traits::Iterator>, T: Implements<traits::Ord>] (I,) => Option<T> =
        |writer, call: &Use| match *iterator(&call.operands[0])? {
            Iter::Range { .. } => by_index(writer, call),
            _ => extreme(writer, call, Order::OfItems(T::emit)),
        };
    [min_by_key max_by_key] [I: Implements<traits::Iterator>, K: Implements<traits::Ord> + DeviceType, Out] (I, K) => Out =
        |writer, call| extreme(writer, call, Order::OfKeys(K::emit, K::TYPE));
}

pub(super) fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let (items, last) = (&call.operands[0], &call.operands[call.operands.len() - 1]);
    match call.name {
        "count" | "last" | "nth" if iterator(items)?.is_plain() => by_index(writer, call),
        "min_by" | "max_by" => extreme(writer, call, Order::ByClosure),
        "next" | "nth" | "position" | "find" | "find_map" => search(writer, call),
        "last" | "reduce" => {
            let found = option::empty_place(writer, call)?;
            for_each(writer, items, |writer, item| {
                let (has_one, earlier) = option::open(writer, &found)?;
                let next = writer.choose(&has_one, |writer, has_one| match has_one && call.name == "reduce" {
                    true => writer.invoke(last, &[earlier.clone(), item.clone()]),
                    false => Ok(item.clone()),
                })?;
                option::put(writer, &found, next)
            })?;
            writer.read(&found, call.name)
        }
        "try_fold" => {
            // The result holds the running value too.
            let variant = option::holding_variant(call.result);
            let start = writer.build(call.result, variant, vec![call.operands[1].clone()])?;
            let state = writer.mutable_copy(call.name, &start)?;
            let (goes_on, total) = option::open(writer, &state)?;
            writer.with_exit(|writer, end| {
                for_each(writer, items, |writer, item| {
                    writer.invoke(last, &[total.clone(), item]).and_then(|next| writer.assign(&state, &next))?;
                    writer.exit_if(&goes_on, false, end)
                })
            })?;
            writer.read(&state, call.name)
        }
        "all" | "any" => {
            let (settles, verdict) =
                (call.name == "any", writer.mutable_copy(call.name, &Local::flag(call.name == "all"))?);
            writer.with_exit(|writer, end| {
                for_each(writer, items, |writer, item| {
                    writer.invoke(last, &[item]).and_then(|holds| writer.assign(&verdict, &holds))?;
                    writer.exit_if(&verdict, settles, end)
                })
            })?;
            writer.read(&verdict, call.name)
        }
        _ => accumulate(writer, call),
    }
}

/// Those that need no loop if the iterator calls no closure. Rust has none either, and a range may be vast.
fn by_index(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let items = iterator(&call.operands[0])?;
    let (count, has_one_more) = (items.count(writer)?, items.is_undercounted(writer)?);
    if call.name == "count" {
        let most = Local::number(count.ty, u64::MAX.into());
        let fits = [writer.relate(&count, "<=", &most)?, writer.relate(&has_one_more, "==", &Local::flag(false))?];
        writer.join(false, &fits).and_then(|fits| writer.require(&fits, "count overflowed usize", call.line))?;
        return cast(writer, &count, usize::TYPE);
    }
    let index = if call.name == "nth" { call.operands[1].clone() } else { number(0) };
    let items = if matches!(call.name, "last" | "max") { Rc::new(Iter::Rev(items)) } else { items };
    let is_there = [writer.relate(&index, "<", &count)?, has_one_more];
    let is_there = writer.join(true, &is_there)?;
    option::some_if(writer, call, &is_there, |writer| items.read(writer, &index))
}

/// `fold` and its kin.
fn accumulate(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let closure = &call.operands[call.operands.len() - 1];
    let is_float = call.result.as_scalar().is_some_and(|scalar| scalar.class == Class::Float);
    let start = match call.name {
        "fold" => call.operands[1].clone(),
        "for_each" => Local::unit(),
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
            "for_each" => writer.invoke(closure, &[item])?,
            "count" => return advance(writer, &total).map(drop),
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
        writer.assign(&total, &next)
    })?;
    if in_f32 { cast(writer, &total, call.result) } else { writer.read(&total, call.name) }
}

/// Those that stop at the first item that fits.
fn search(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let (found, counter) = (option::empty_place(writer, call)?, writer.mutable_copy("counter", &number(0))?);
    let last = &call.operands[call.operands.len() - 1];
    writer.with_exit(|writer, end| {
        for_each(writer, &call.operands[0], |writer, item| {
            let position = advance(writer, &counter)?;
            let (fits, value) = match call.name {
                "next" => (Local::flag(true), item),
                "nth" => (writer.relate(&position, "==", last)?, item),
                "position" => (writer.invoke(last, &[item])?, position),
                "find" => (writer.invoke(last, slice::from_ref(&item))?, item),
                _ => writer.invoke(last, &[item]).and_then(|mapped| option::open(writer, &mapped))?,
            };
            writer.when(&fits, |writer| option::put(writer, &found, value.clone()).and_then(|()| writer.exit(end)))
        })
    })?;
    writer.read(&found, call.name)
}

/// What decides `min` and `max`. An `Emit` is that of `Ord`.
#[derive(Clone, Copy)]
enum Order {
    OfItems(Emit),
    OfKeys(Emit, &'static Type),
    ByClosure,
}

/// Of equal items `min` gives the first, and `max` the last.
fn extreme(writer: &mut Writer<'_>, call: &Use, order: Order) -> Flow {
    let (found, closure) = (option::empty_place(writer, call)?, &call.operands[call.operands.len() - 1]);
    let (has_one, mut best) = option::open(writer, &found)?;
    if let Order::OfKeys(_, ty) = order {
        best = writer.blank(ty, "key")?;
    }
    for_each(writer, &call.operands[0], |writer, item| {
        let has_keys = matches!(order, Order::OfKeys(..));
        let key = if has_keys { writer.invoke(closure, slice::from_ref(&item))? } else { item.clone() };
        let wins = writer.choose(&has_one, |writer, has_one| {
            let order = match order {
                _ if !has_one => return Ok(Local::flag(true)),
                Order::ByClosure => writer.invoke(closure, &[best.clone(), key.clone()])?,
                Order::OfItems(emit) | Order::OfKeys(emit, _) => {
                    let best = writer.read(&best, "best")?;
                    emit(writer, &call.derive("cmp", &[&best, &key], Ordering::TYPE))?
                }
            };
            compare::holds(writer, &order, if call.name.starts_with("min") { ">" } else { "<=" })
        })?;
        writer.when(&wins, |writer| {
            if has_keys {
                writer.assign(&best, &key)?;
            }
            option::put(writer, &found, item.clone())
        })
    })?;
    writer.read(&found, call.name)
}
