//! Sorting and searching arrays and slices.

use std::cell::Cell;
use std::cmp::Ordering;
use std::slice;

use super::array::{Items, read_item, swap_items};
use super::counts::{compute, number};
use super::{Gpu, Implements, Method, compare, traits};
use crate::types::{Class, Kind};
use crate::writer::{Bounds, refuse};
use crate::{DeviceType, Emit, Flow, Local, Type, Use, Writer};

/// Up to this length `std` sorts by insertion, which keeps equal items in order even where it does not promise that.
const LONGEST_INSERTED: i128 = 20;

/// How two items compare. An `Emit` is that of `PartialOrd` for a sort, and that of `Ord` for a search.
#[derive(Clone, Copy)]
enum Order {
    OfItems(Emit),
    OfKeys(Emit),
    ByClosure,
}

macro_rules! ordered {
    ($([$($name:ident)*] $generics:tt $args:ty = $emit:ident($order:expr);)*) => {$($(
        method!($name $generics traits::Array, S, $args => Out = |writer, call| $emit(writer, call, $order));
    )*)*};
}

ordered! {
    [sort sort_unstable] [S: Items<Item: Implements<traits::PartialOrd>>, Args, Out] Args = sort(Order::OfItems(S::Item::emit));
    [sort_by sort_unstable_by] [S: Items, Args, Out] Args = sort(Order::ByClosure);
    [sort_by_key sort_unstable_by_key] [S: Items, This, K: Implements<traits::PartialOrd>, Out] (This, K) = sort(Order::OfKeys(K::emit));
    [binary_search] [S: Items<Item: Implements<traits::Ord>>, Args, Out] Args = search(Order::OfItems(S::Item::emit));
    [binary_search_by partition_point] [S: Items, Args, Out] Args = search(Order::ByClosure);
    [binary_search_by_key] [S: Items, This, Wanted, K: Implements<traits::Ord>, Out] (This, Wanted, K) = search(Order::OfKeys(K::emit));
}

/// Whether it has the same size as `()`, at which `std` sorts nothing.
fn holds_nothing(ty: &Type) -> bool {
    match (&ty.kind, ty.variants()) {
        (&Kind::Array(item, len), _) => len == 0 || holds_nothing(item),
        (_, [only]) => only.fields.iter().all(|field| holds_nothing(field.ty)),
        _ => false,
    }
}

fn has_floats(ty: &Type) -> bool {
    ty.has_any(&|part| part.as_scalar().is_some_and(|scalar| scalar.class == Class::Float))
}

/// Writes whether one item is less than another.
type IsLess<'c> = &'c dyn Fn(&mut Writer<'_>, Local, Local) -> Flow;

/// By insertion.
fn sort(writer: &mut Writer<'_>, call: &Use, order: Order) -> Flow {
    let (items, closure) = (writer.writable(&call.receiver.target())?, &call.operands[call.operands.len() - 1]);
    // Equal items are the same, unless a type of the user's has its own order.
    let is_settled = matches!(order, Order::OfItems(_)) && !items.ty.has_any(&|part| part.declared.is_some());
    let len = writer.len(&items)?;
    if call.name.contains("unstable") && !is_settled && !len.is_below(LONGEST_INSERTED + 1) {
        let (Use { name, line, .. }, stable) = (call, call.name.replace("_unstable", ""));
        return refuse(format!(
            "`{name}` on line {line} leaves the order of equal items open beyond {LONGEST_INSERTED} of them; write `{stable}`"
        ));
    }
    let (mut has_effects, may_be_partial) = (false, Cell::new(matches!(order, Order::ByClosure)));
    let by_type = |writer: &mut Writer<'_>, emit: Emit, left: Local, right: Local| {
        let (before, less) = (writer.user_calls, emit(writer, &call.derive("lt", &[&left, &right], bool::TYPE)));
        may_be_partial.set(writer.user_calls > before || has_floats(left.ty));
        less
    };
    let compare = |writer: &mut Writer<'_>, left: Local, right: Local| match order {
        Order::ByClosure => {
            writer.invoke(closure, &[left, right]).and_then(|order| compare::holds(writer, &order, "<"))
        }
        Order::OfItems(emit) => by_type(writer, emit, left, right),
        Order::OfKeys(emit) => {
            let (left, right) = (writer.invoke(closure, &[left])?, writer.invoke(closure, &[right])?);
            by_type(writer, emit, left, right)
        }
    };
    writer.repeat(&len, |writer, newest| {
        writer.with_exit(|writer, placed| {
            writer.repeat(&newest, |writer, moved| {
                let high = compute(writer, "wrapping_sub", &newest, &moved)?;
                let low = compute(writer, "wrapping_sub", &high, &number(1))?;
                let (left, right) = (read_item(writer, &items, &high)?, read_item(writer, &items, &low)?);
                let before = writer.mark();
                let sinks = compare(writer, left, right)?;
                has_effects = writer.has_effects_since(before);
                writer.exit_if(&sinks, false, placed)?;
                swap_items(writer, &items, &low, &high)
            })
        })
    })?;
    if has_effects {
        // Beyond that, `std` leaves open how often it calls the closure.
        let is_empty = matches!(items.ty.kind, Kind::Array(item, _) | Kind::Slice(item) if holds_nothing(item));
        let is_short = writer.relate(&len, "<=", &number(if is_empty { 1 } else { LONGEST_INSERTED as usize }))?;
        let message = "the closure of a sort of more than 20 items, or of items of no size, changes a variable";
        writer.require(&is_short, message, call.line)?;
    } else if may_be_partial.get() && !len.is_below(LONGEST_INSERTED + 1) {
        let is_long = writer.relate(&len, ">", &number(LONGEST_INSERTED as usize))?;
        writer.when(&is_long, |writer| require_total_order(writer, call, &items, &compare))?;
    }
    Ok(Local::unit())
}

/// With any other, such as one where NaN equals everything, `std` may panic or give any order of many items.
fn require_total_order(writer: &mut Writer<'_>, call: &Use, items: &Local, compare: IsLess<'_>) -> Flow<()> {
    let is_less = |writer: &mut Writer<'_>, left: &Local, right: &Local| {
        let (left, right) = (read_item(writer, items, left)?, read_item(writer, items, right)?);
        compare(writer, left, right)
    };
    // An item lies above just those before the run of its equals, and below none before it.
    let (len, run) = (writer.len(items)?, writer.mutable_copy("run", &number(0))?);
    writer.repeat(&len, |writer, later| {
        writer.repeat(&later, |writer, back| {
            let next = compute(writer, "wrapping_sub", &later, &back)?;
            let earlier = compute(writer, "wrapping_sub", &next, &number(1))?;
            let (rises, falls) = (is_less(writer, &earlier, &later)?, is_less(writer, &later, &earlier)?);
            let is_neighbour = writer.relate(&back, "==", &number(0))?;
            let starts_run = writer.join(false, &[is_neighbour, rises.clone()])?;
            writer.when(&starts_run, |writer| writer.assign(&run, &later))?;
            let is_before_run = writer.relate(&earlier, "<", &run)?;
            let fits =
                [writer.relate(&rises, "==", &is_before_run)?, writer.relate(&falls, "==", &Local::flag(false))?];
            let fits = writer.join(false, &fits)?;
            writer.require(&fits, "the comparison of a sort is not a total order", call.line)
        })
    })
}

/// It looks at the items that `std` does, and so finds the same one among equals.
fn search(writer: &mut Writer<'_>, call: &Use, order: Order) -> Flow {
    let (items, last) = (call.receiver.target(), &call.operands[call.operands.len() - 1]);
    // Whether the item at `index` is not above the wanted one, and whether it is below.
    let look_at = |writer: &mut Writer<'_>, index: &Local| {
        let item = read_item(writer, &items, index)?;
        let with_wanted = |writer: &mut Writer<'_>, emit: Emit, key| {
            emit(writer, &call.derive("cmp", &[&key, &call.operands[1]], Ordering::TYPE))
        };
        let found = match order {
            Order::OfItems(emit) => with_wanted(writer, emit, item),
            Order::OfKeys(emit) => writer.invoke(last, &[item]).and_then(|key| with_wanted(writer, emit, key)),
            Order::ByClosure => writer.invoke(last, slice::from_ref(&item)),
        }?;
        match call.name {
            "partition_point" => Ok((found.clone(), found)),
            _ => Ok((compare::holds(writer, &found, "<=")?, compare::holds(writer, &found, "<")?)),
        }
    };
    let len = writer.len(&items)?;
    let (size, base) = (writer.mutable_copy("size", &len)?, writer.mutable_copy("base", &number(0))?);
    let is_found = writer.mutable_copy("is_found", &Local::flag(false))?;
    writer.with_exit(|writer, end| {
        writer.forever(|writer| {
            writer.relate(&size, ">", &number(1)).and_then(|goes_on| writer.exit_if(&goes_on, false, end))?;
            let half = compute(writer, "div", &size, &number(2))?;
            let middle = compute(writer, "wrapping_add", &base, &half)?;
            let (is_not_above, _) = look_at(writer, &middle)?;
            writer.when(&is_not_above, |writer| writer.assign(&base, &middle))?;
            compute(writer, "wrapping_sub", &size, &half).and_then(|rest| writer.assign(&size, &rest))
        })
    })?;
    let has_items = writer.relate(&len, ">", &number(0))?;
    writer.when(&has_items, |writer| {
        let (is_not_above, is_below) = look_at(writer, &base)?;
        let is_equal = writer.relate(&is_not_above, "!=", &is_below)?;
        writer.assign(&is_found, &is_equal)?;
        compute(writer, "wrapping_add", &base, &is_below).and_then(|place| writer.assign(&base, &place))
    })?;
    let place = writer.read(&base, "place")?.knowing(len.bounds().map(|len| Bounds { low: 0, ..len }));
    if call.name == "partition_point" {
        return Ok(place);
    }
    writer.choose(&is_found, |writer, is_found| writer.build(call.result, (!is_found).into(), vec![place.clone()]))
}
