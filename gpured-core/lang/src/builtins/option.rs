//! The methods of `Option`.

use super::{Gpu, Implements, Iter, Method, traits};
use crate::value::encoded;
use crate::writer::{Access, Form};
use crate::{Flow, Local, Type, Use, Value, Writer};

methods! {
    Option: is_some is_none is_some_and is_none_or unwrap expect unwrap_or unwrap_or_else map map_or map_or_else
    and and_then or or_else xor filter zip copied cloned as_ref take replace ok_or ok_or_else flatten iter into_iter
}
implements!(Option for [T] Option<T> = emit);
implements!(Iterable for [T] Option<T> = emit);

method!(unwrap_or_default [T: Value + Default, Args] traits::Option, Option<T>, Args => T = or_default::<T>);

const SOME: usize = 1;

/// The index of `Some` in an `Option`, or that of `Ok` in a `Result`.
pub(super) fn holding_variant(ty: &Type) -> usize {
    ty.variants()[0].fields.is_empty().into()
}

/// Whether an `Option` is `Some` or a `Result` is `Ok`, and what it holds then.
pub(super) fn open(writer: &mut Writer<'_>, of: &Local) -> Flow<(Local, Local)> {
    let variant = holding_variant(of.ty);
    Ok((writer.is_variant(of, variant)?, writer.part(of, variant, 0)?))
}

/// A new place for the result of `call`, which holds `None`.
pub(super) fn empty_place(writer: &mut Writer<'_>, call: &Use) -> Flow {
    writer.build(call.result, 0, Vec::new()).and_then(|none| writer.mutable_copy(call.name, &none))
}

/// Assigns `Some(value)`.
pub(super) fn put(writer: &mut Writer<'_>, place: &Local, value: Local) -> Flow<()> {
    writer.build(place.ty, SOME, vec![value]).and_then(|some| writer.assign(place, &some))
}

/// The host computes it, as it does any constant.
pub(super) fn default<T: Value + Default>(writer: &mut Writer<'_>) -> Flow {
    writer.constant(T::TYPE, &encoded(&T::default()))
}

pub(super) fn or_default<T: Value + Default>(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let (is_present, value) = open(writer, &call.operands[0])?;
    writer.choose(&is_present, |writer, is_present| if is_present { Ok(value.clone()) } else { default::<T>(writer) })
}

pub(super) fn payload_type(option: &Type) -> &'static Type {
    option.variants()[SOME].fields[0].ty
}

/// `Some(value)` if the test holds, else `None`, as the call's result.
pub(super) fn some_if(
    writer: &mut Writer<'_>,
    call: &Use,
    test: &Local,
    mut value: impl FnMut(&mut Writer<'_>) -> Flow,
) -> Flow {
    writer.choose(test, |writer, some| {
        let parts = if some { vec![value(writer)?] } else { Vec::new() };
        writer.build(call.result, some.into(), parts)
    })
}

fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let option = writer.read(&call.operands[0].target(), "option")?;
    let (is_some, value) = (writer.is_variant(&option, SOME)?, writer.part(&option, SOME, 0)?);
    let (first, last) = (&call.operands[1.min(call.operands.len() - 1)], &call.operands[call.operands.len() - 1]);
    let mapped = |writer: &mut Writer<'_>| writer.invoke(last, std::slice::from_ref(&value));
    let none = |writer: &mut Writer<'_>| writer.build(call.result, 0, Vec::new());
    match call.name {
        "is_some" => Ok(is_some),
        "is_none" => writer.is_variant(&option, 0),
        "into_iter" if call.receiver.access == Access::Borrowed => call.unknown(),
        "iter" | "into_iter" => Iter::of_option(option).into_result(call),
        "copied" | "as_ref" => Ok(option),
        "cloned" => writer.expect_plain_clone(option.ty, call).map(|()| option),
        "unwrap" | "expect" => {
            let message =
                if let Form::Message(text) = last.form { text } else { "called `Option::unwrap()` on a `None` value" };
            writer.require(&is_some, message, call.line)?;
            Ok(value)
        }
        "take" | "replace" => {
            let next = if call.name == "take" {
                none(writer)?
            } else {
                writer.build(call.result, SOME, vec![last.clone()])?
            };
            writer.assign(&call.receiver.target(), &next)?;
            Ok(option)
        }
        "map" => some_if(writer, call, &is_some, mapped),
        "filter" => {
            let keep =
                writer.choose(&is_some, |writer, some| if some { mapped(writer) } else { Ok(Local::flag(false)) })?;
            some_if(writer, call, &keep, |_| Ok(value.clone()))
        }
        "zip" => {
            let both = [is_some, writer.is_variant(last, SOME)?];
            let (both, other) = (writer.join(false, &both)?, writer.part(last, SOME, 0)?);
            let pair = writer.build(payload_type(call.result), 0, vec![value, other])?;
            some_if(writer, call, &both, |_| Ok(pair.clone()))
        }
        name => writer.choose(&is_some, |writer, some| match (name, some) {
            ("is_some_and" | "is_none_or" | "map_or" | "map_or_else" | "and_then", true) => mapped(writer),
            ("is_some_and" | "is_none_or", false) => Ok(Local::flag(name == "is_none_or")),
            ("unwrap_or" | "unwrap_or_else", true) => Ok(value.clone()),
            ("or" | "or_else", true) => Ok(option.clone()),
            ("and", true) | ("unwrap_or" | "map_or" | "or" | "xor", false) => Ok(first.clone()),
            ("unwrap_or_else" | "map_or_else" | "or_else", false) => writer.invoke(first, &[]),
            ("and" | "and_then" | "flatten", false) => none(writer),
            ("flatten", true) => Ok(value.clone()),
            ("ok_or" | "ok_or_else", true) => writer.build(call.result, 0, vec![value.clone()]),
            ("ok_or", false) => writer.build(call.result, 1, vec![first.clone()]),
            ("ok_or_else", false) => {
                writer.invoke(first, &[]).and_then(|error| writer.build(call.result, 1, vec![error]))
            }
            ("xor", true) => {
                let alone = writer.is_variant(last, 0)?;
                some_if(writer, call, &alone, |_| Ok(value.clone()))
            }
            _ => call.unknown(),
        }),
    }
}
