//! Equality and order.

use std::cmp::{Ordering, Reverse};
use std::marker::PhantomData;
use std::num::{Saturating, Wrapping};

use super::{Gpu, Implements, Method, option, traits};
use crate::types::{Class, Kind};
use crate::writer::Bounds;
use crate::{DeviceType, Emit, Flow, Local, Type, Use, Writer};

methods!(PartialEq(T, Rhs): eq ne);
methods!(PartialOrd(T, Rhs): partial_cmp lt le gt ge);
methods!(Ord(T, T): cmp);
method!(min [T: Ordered, Out] traits::Ord, T, (T, T) => Out = T::choose);
method!(max [T: Ordered, Out] traits::Ord, T, (T, T) => Out = T::choose);
method!(clamp [T: Ordered, Out] traits::Ord, T, (T, T, T) => Out = T::choose);
methods!(Ordering: is_eq is_ne is_lt is_le is_gt is_ge reverse then then_with);
implements!(Ordering for [] Ordering = on_ordering);

/// A type with `min`, `max` and `clamp`. They are methods of `Ord`, but `std` decides them by `PartialOrd`.
pub trait Ordered: Sized + Implements<traits::Ord> + Implements<traits::PartialOrd> {
    /// Writes one of the three.
    fn choose(writer: &mut Writer<'_>, call: &Use) -> Flow {
        let order: Emit = <Self as Implements<traits::PartialOrd>>::emit;
        <Self as Implements<traits::Ord>>::emit(writer, &Use { order: Some(order), ..call.clone() })
    }
}

impl<T: Implements<traits::Ord> + Implements<traits::PartialOrd>> Ordered for T {}

/// The variant index of `Ordering::Equal`; `Less` and `Greater` lie on either side.
const EQUAL: usize = 1;

fn relation(name: &str) -> Option<&'static str> {
    let relations = [("eq", "=="), ("ne", "!="), ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">=")];
    relations.iter().find(|(known, _)| *known == name).map(|(_, relation)| *relation)
}

/// Whether references to a type have this method from the type itself.
pub(crate) fn is_comparison(name: &str) -> bool {
    relation(name).is_some() || matches!(name, "cmp" | "partial_cmp")
}

/// Writes the call if it compares scalars.
pub(super) fn scalars(writer: &mut Writer<'_>, call: &Use) -> Option<Flow> {
    let [left, right] = &call.operands[..] else { return None };
    let outcome = match call.name {
        "cmp" => ordering(writer, left, right),
        "partial_cmp" => (|| {
            let ordered = match left.ty.as_scalar().is_some_and(|scalar| scalar.class == Class::Float) {
                true => [writer.relate(left, "<=", right)?, writer.relate(left, ">", right)?],
                false => [Local::flag(true), Local::flag(true)],
            };
            let ordered = writer.join(true, &ordered)?;
            option::some_if(writer, call, &ordered, |writer| ordering(writer, left, right))
        })(),
        name => writer.relate(left, relation(name)?, right),
    };
    Some(writer.expect_type(right, left.ty).and(outcome))
}

pub(super) fn ordering(writer: &mut Writer<'_>, left: &Local, right: &Local) -> Flow {
    let (less, greater) = (writer.relate(left, "<", right)?, writer.relate(left, ">", right)?);
    let (ty, less, greater) = (writer.type_name(Ordering::TYPE), writer.spell(&less)?, writer.spell(&greater)?);
    writer.evaluate(Ordering::TYPE, "order", &format!("{ty}{{u8({less} ? 0 : {greater} ? 2 : 1)}}"), 2)
}

pub(super) fn holds(writer: &mut Writer<'_>, order: &Local, relation: &str) -> Flow {
    let tag = writer.tag(order)?;
    writer.relate(&tag, relation, &Local::number(u8::TYPE, EQUAL as i128))
}

fn on_ordering(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let order = &call.operands[0];
    if let Some(relation) = call.name.strip_prefix("is_").and_then(relation) {
        return holds(writer, order, relation);
    }
    if call.name == "reverse" {
        return super::scalar::apply(writer, call, "$T{u8(2 - $0.tag)}", 1);
    }
    let equal = holds(writer, order, "==")?;
    writer.choose(&equal, |writer, equal| match equal {
        true if call.name == "then_with" => writer.invoke(&call.operands[1], &[]),
        true => Ok(call.operands[1].clone()),
        false => Ok(order.clone()),
    })
}

type Required<'a> = &'a dyn Fn(&mut Writer<'_>, &Use) -> Flow;

/// Builds a provided method of `PartialEq`, `PartialOrd` or `Ord` from the trait's required one.
pub(crate) fn provided(writer: &mut Writer<'_>, call: &Use, required: Required<'_>) -> Flow {
    let [left, right, ..] = &call.operands[..] else { return call.unknown() };
    let compare = |writer: &mut Writer<'_>, a, name, b| match call.order {
        Some(order) => order(writer, &call.derive(name, &[a, b], bool::TYPE)),
        None => call.unknown(),
    };
    let pick = |writer: &mut Writer<'_>, test: &Local, yes: &Local, no: &Local| {
        writer.choose(test, |_, side| Ok(if side { yes } else { no }.target()))
    };
    match (call.name, relation(call.name)) {
        ("ne", _) => {
            let equal = required(writer, &call.derive("eq", &[left, right], bool::TYPE))?;
            writer.relate(&equal, "==", &Local::flag(false))
        }
        (_, Some(relation)) => {
            let order = required(writer, &call.derive("partial_cmp", &[left, right], Option::<Ordering>::TYPE))?;
            let (ordered, order) = (writer.is_variant(&order, 1)?, writer.part(&order, 1, 0)?);
            let related = holds(writer, &order, relation)?;
            writer.join(false, &[ordered, related])
        }
        ("min", _) => compare(writer, right, "lt", left).and_then(|test| pick(writer, &test, right, left)),
        ("max", _) => compare(writer, right, "lt", left).and_then(|test| pick(writer, &test, left, right)),
        ("clamp", _) => {
            let (low, high) = (right, &call.operands[2]);
            let ordered = compare(writer, low, "le", high)?;
            writer.require(&ordered, "assertion failed: min <= max", call.line)?;
            let below = compare(writer, left, "lt", low)?;
            let above = match left.ty.as_scalar() {
                Some(_) => compare(writer, left, "gt", high)?,
                // A comparison of the user's may panic.
                None => writer.choose(&below, |writer, is_below| {
                    if is_below { Ok(Local::flag(false)) } else { compare(writer, left, "gt", high) }
                })?,
            };
            let capped = pick(writer, &above, high, left)?;
            let known = low.bounds().zip(high.bounds()).filter(|_| low.ty.as_scalar().is_some());
            Ok(pick(writer, &below, low, &capped)?.knowing(known.map(|(low, high)| low.union(high))))
        }
        _ => call.unknown(),
    }
}

/// A derived comparison. `fields` writes that of each field, in all variants, or that of an array's items.
pub fn structural(writer: &mut Writer<'_>, call: &Use, fields: &[Emit]) -> Flow {
    if !matches!(call.name, "eq" | "partial_cmp" | "cmp") {
        return provided(writer, call, &|writer, call| structural(writer, call, fields));
    }
    let (left, right) = (call.operands[0].target(), call.operands[1].target());
    writer.expect_type(&right, left.ty)?;
    let start = match left.ty.is_enum() {
        true => {
            // Derived orders follow the discriminants, which need not rise with the variants.
            let left = super::cast(writer, &left, discriminant_type(&left))?;
            let right = super::cast(writer, &right, left.ty)?;
            super::scalar::emit(writer, &call.derive(call.name, &[&left, &right], call.result))?
        }
        false => super::scalar::emit(writer, &call.derive(call.name, &[&Local::flag(true); 2], call.result))?,
    };
    let verdict = writer.mutable_copy("verdict", &start)?;
    // Compares two more parts if all before them were equal.
    let next = |writer: &mut Writer<'_>, emit: Emit, present: &Local, a: &Local, b: &Local| {
        let tied = match call.name {
            "eq" => vec![verdict.clone()],
            "cmp" => vec![holds(writer, &verdict, "==")?],
            _ => {
                let order = writer.part(&verdict, 1, 0)?;
                vec![writer.is_variant(&verdict, 1)?, holds(writer, &order, "==")?]
            }
        };
        let tied = writer.join(false, &[std::slice::from_ref(present), &tied].concat())?;
        writer.branch(&tied, |writer, tied| match tied {
            true => {
                emit(writer, &call.derive(call.name, &[a, b], call.result)).and_then(|it| writer.assign(&verdict, &it))
            }
            false => Ok(()),
        })
    };
    if let Kind::Array(..) = left.ty.kind {
        let len = writer.len(&left)?;
        writer.repeat(&len, |writer, index| {
            let (a, b) = (writer.item(&left, &index)?, writer.item(&right, &index)?);
            next(writer, fields[0], &Local::flag(true), &a, &b)
        })?;
    }
    let mut fields = fields.iter();
    for (variant, declared) in left.ty.variants().iter().enumerate() {
        for (field, &emit) in (0..declared.fields.len()).zip(&mut fields) {
            let present = if left.ty.is_enum() { writer.is_variant(&left, variant)? } else { Local::flag(true) };
            let (a, b) = (writer.part(&left, variant, field)?, writer.part(&right, variant, field)?);
            next(writer, emit, &present, &a, &b)?;
        }
    }
    writer.read(&verdict, call.name)
}

fn discriminant_type(of: &Local) -> &'static Type {
    if of.ty.is_repr_u128 {
        return u128::TYPE;
    }
    let holds_all = |ty: &&Type| of.ty.variants().iter().all(|it| Bounds::exactly(it.discriminant).fits(ty));
    [i32::TYPE, i64::TYPE, u64::TYPE].into_iter().find(holds_all).unwrap_or(i128::TYPE)
}

/// Implements the three comparisons for a type that compares by its type parameters, in order.
macro_rules! by_parts {
    ($group:ident [$($part:ident)* $(; $($other:tt)*)?] $ty:ty) => {
        implements! {
            $group for [$($part: Implements<traits::$group>,)* $($($other)*)?] $ty =
                |writer, call| structural(writer, call, &[$(<$part as Implements<traits::$group>>::emit),*])
        }
    };
    ($generics:tt $ty:ty) => {
        by_parts!(PartialEq $generics $ty);
        by_parts!(PartialOrd $generics $ty);
        by_parts!(Ord $generics $ty);
    };
}

macro_rules! tuple {
    ($($part:ident $at:tt)*) => { by_parts!([$($part)*] ($($part,)*)); };
}

for_each_tuple!(tuple);
by_parts!([]());
by_parts!([] Ordering);
by_parts!([T] Option<T>);
by_parts!([T E] Result<T, E>);
by_parts!([T] Wrapping<T>);
by_parts!([T] Saturating<T>);
by_parts!(PartialEq [T] Reverse<T>);
by_parts!([; T] PhantomData<T>);
by_parts!([T; const N: usize] [T; N]);

implements!(PartialOrd for [T: Implements<traits::PartialOrd>] Reverse<T> = |writer, call| reversed(writer, call, T::emit));
implements!(Ord for [T: Implements<traits::Ord>] Reverse<T> = |writer, call| reversed(writer, call, T::emit));

/// Compares two `Reverse`s by the comparison of what they hold.
fn reversed(writer: &mut Writer<'_>, call: &Use, inner: Emit) -> Flow {
    if !is_comparison(call.name) {
        return provided(writer, call, &|_, call| call.unknown());
    }
    let [left, right] = [0, 1].map(|side| writer.part(&call.operands[side].target(), 0, 0));
    inner(writer, &call.derive(call.name, &[&right?, &left?], call.result))
}
