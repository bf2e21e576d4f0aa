//! Conversions between scalars.

use std::{array::TryFromSliceError, convert::Infallible, num::TryFromIntError};

use super::array::read_item;
use super::counts::number;
use super::scalar::{apply, words};
use super::{Gpu, Implements, Method, option, traits};
use crate::types::{Class, Kind};
use crate::writer::{Access, Bounds, refuse};
use crate::{DeviceType, Flow, Local, Slice, Type, Use, Writer};

methods! {
    Number: as_ to_f32 to_f64 to_i8 to_i16 to_i32 to_i64 to_isize to_u8 to_u16 to_u32 to_u64 to_usize
    from_f32 from_i32 from_i64 from_u32 from_u64 from_usize
}

operator_method!(from From [S, P] T, (S,) => T, (P,) as <(), P> S = from);
operator_method!(into From [S, P] S, (S,) => T, (P,) as <(), P> S = from);
// `T::from(x)` and `NumCast::from(x)`, which names no type but that of its result.
method!(from [T: Implements<traits::Number>, S: Implements<traits::Number>] traits::NumCast, T, (S,) => Option<T> = T::emit);
method! {
    from [T: Implements<traits::Number>, S: Implements<traits::Number>] traits::NumCast, Option<T>, (S,) => Option<T> =
        T::emit
}

/// A type that has `TryFrom<Source>` on the device, with that `Error`.
pub trait Fallible<Source, Error> {}

impl<T: Implements<traits::Integer>, S: Implements<traits::Integer>> Fallible<S, TryFromIntError> for T {}
impl<T: Implements<traits::Integer>, S: Implements<traits::Integer>> Fallible<S, Infallible> for T {}
impl<T, const N: usize> Fallible<Slice<T>, TryFromSliceError> for [T; N] {}

method!(try_from [T: Fallible<S, E>, S, E] traits::TryFrom, T, (S,) => Result<T, E> = try_convert);
method!(try_into [T: Fallible<S, E>, S, E] traits::TryFrom, S, (S,) => Result<T, E> = try_convert);

fn try_convert(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let (from, [to, error]) = (&call.operands[0], [0, 1].map(|variant| call.result.variants()[variant].fields[0].ty));
    let fits = match to.kind {
        // The array would be a copy, where Rust has a `&mut` to the items themselves.
        Kind::Array(..) if call.receiver.access == Access::Borrowed && call.inner_references != 0 => {
            return call.unknown();
        }
        Kind::Array(_, len) => writer.len(from).and_then(|given| writer.relate(&given, "==", &number(len)))?,
        _ => fits(writer, from, to)?,
    };
    writer.choose(&fits, |writer, fits| {
        let held = match to.kind {
            _ if !fits => writer.build(error, 0, Vec::new()),
            Kind::Array(..) => writer.array(to, |writer, index| read_item(writer, from, &index)),
            _ => cast(writer, from, to),
        }?;
        writer.build(call.result, (!fits).into(), vec![held])
    })
}

/// Writes the call if it is a conversion.
pub(super) fn emit(writer: &mut Writer<'_>, call: &Use) -> Option<Flow> {
    let from = call.operands.first()?;
    let suffix = call.name.strip_prefix("to_").or(call.name.strip_prefix("from_"));
    let is_type = |name: &str| name.ends_with("size") || name.ends_with(|c: char| c.is_ascii_digit());
    Some(match suffix {
        Some("bits" | "le_bytes" | "ne_bytes") => apply(writer, call, "rs::from_bits<$R>($0)", 0),
        Some("be_bytes") => apply(writer, call, "rs::from_reversed_bytes<$R>($0)", 4),
        _ if !(matches!(call.name, "from" | "as_") || suffix.is_some_and(is_type)) => return None,
        // The user may implement `AsPrimitive` for a number, with a type of their own.
        _ if call.name == "as_" && call.result.as_scalar().is_none() => call.unknown(),
        _ if call.result.is_enum() => checked_cast(writer, call),
        _ if from.ty.as_scalar()?.name == "f64" && call.result.as_scalar()?.is_half() => {
            refuse("`half` rounds an f64 differently on each processor; write `from_f32(x as f32)`")
        }
        _ => cast(writer, from, call.result),
    })
}

/// `from as to`. `f16` and `bf16` convert through `f32`.
pub(crate) fn cast(writer: &mut Writer<'_>, from: &Local, to: &'static Type) -> Flow {
    let Some(target) = to.as_scalar() else {
        // Any other cast only names the type that its operand has.
        return if matches!(to.kind, Kind::Iterator(_)) { Ok(()) } else { writer.expect_type(from, to) }
            .map(|()| from.clone());
    };
    let Some(source) = from.ty.as_scalar() else { return discriminant(writer, from, to) };
    let (name, value) = (writer.type_name(to), writer.spell(from)?);
    let (text, cost) = match (source.class, target.class) {
        _ if source == target => return Ok(from.clone()),
        (Class::Float, _) | (_, Class::Float) => {
            (format!("rs::cast<{name}>({value})"), if source.bits.max(target.bits) > 64 { 40 } else { 2 })
        }
        _ if target.bits < source.bits => (format!("rs::narrow<{name}>({value})"), 0),
        _ => (format!("{name}({value})"), words(target) - words(source).min(words(target))),
    };
    let known = from.bounds().filter(|bounds| target.class != Class::Float && bounds.fits(to));
    Ok(writer.evaluate(to, "cast", &text, cost)?.knowing(known))
}

fn discriminant(writer: &mut Writer<'_>, from: &Local, to: &'static Type) -> Flow {
    let Kind::Enum(_, variants) = from.ty.kind else { return refuse("`as` converts only numbers and enums") };
    let tag = writer.tag(from)?;
    let first = variants[0].discriminant;
    let mut text = writer.spell(&tag)?;
    if variants.iter().zip(0..).all(|(variant, at)| first.checked_add(at) == Some(variant.discriminant)) {
        let name = writer.type_name(to);
        text = format!("rs::add({name}({text}), {})", writer.spell(&Local::number(to, first))?);
    } else {
        let mut chain = String::new();
        for (at, variant) in variants.iter().enumerate() {
            chain += &format!("{text} == {at} ? {} : ", writer.spell(&Local::number(to, variant.discriminant))?);
        }
        text = chain + "0";
    }
    let known = variants.iter().map(|variant| Bounds::exactly(variant.discriminant)).reduce(Bounds::union);
    Ok(writer.evaluate(to, "discriminant", &text, 2)?.knowing(known.filter(|known| known.fits(to))))
}

/// The conversions of num-traits, which give `None` for what an integer type cannot hold.
fn checked_cast(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let (from, to) = (&call.operands[0], option::payload_type(call.result));
    fits(writer, from, to).and_then(|fits| option::some_if(writer, call, &fits, |writer| cast(writer, from, to)))
}

fn fits(writer: &mut Writer<'_>, from: &Local, to: &'static Type) -> Flow {
    let is_float = to.as_scalar().is_some_and(|scalar| scalar.class == Class::Float);
    if is_float || from.bounds().is_some_and(|bounds| bounds.fits(to)) {
        Ok(Local::flag(true))
    } else {
        // `half` reaches the 128-bit types by way of the 64-bit ones.
        let limit = match to.as_scalar().filter(|_| from.ty.as_scalar().is_some_and(|from| from.is_half())) {
            Some(to) if to.name == "u128" => u64::TYPE,
            Some(to) if to.name == "i128" => i64::TYPE,
            _ => to,
        };
        let text = format!("rs::fits<{}>({})", writer.type_name(limit), writer.spell(from)?);
        writer.evaluate(bool::TYPE, "fits", &text, 4)
    }
}
