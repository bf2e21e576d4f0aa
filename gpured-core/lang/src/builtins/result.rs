//! The methods of `Result`.

use std::slice;

use super::{Gpu, Implements, Method, option, traits};
use crate::writer::Form;
use crate::{Flow, Local, Use, Value, Writer};

methods! {
    Result: is_ok is_err is_ok_and is_err_and ok err unwrap expect unwrap_or unwrap_or_else map map_err map_or map_or_else
    and and_then or or_else
}
implements!(Result for [T, E] Result<T, E> = emit);
method!(unwrap_or_default [T: Value + Default, E, Args] traits::Result, Result<T, E>, Args => T = option::or_default::<T>);

fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let result = writer.read(&call.operands[0].target(), "result")?;
    let ((is_ok, value), error) = (option::open(writer, &result)?, writer.part(&result, 1, 0)?);
    let (first, last) = (&call.operands[1.min(call.operands.len() - 1)], &call.operands[call.operands.len() - 1]);
    match call.name {
        "is_ok" => Ok(is_ok),
        "is_err" => writer.is_variant(&result, 1),
        "unwrap" | "expect" => {
            let message =
                if let Form::Message(text) = last.form { text } else { "called `Result::unwrap()` on an `Err` value" };
            writer.require(&is_ok, message, call.line).map(|()| value)
        }
        name => writer.choose(&is_ok, |writer, is_ok| {
            let (held, variant) = (if is_ok { &value } else { &error }, usize::from(!is_ok));
            let mapped = |writer: &mut Writer<'_>, closure| writer.invoke(closure, slice::from_ref(held));
            match (name, is_ok) {
                ("ok", true) | ("err", false) => writer.build(call.result, 1, vec![held.clone()]),
                ("ok" | "err", _) => writer.build(call.result, 0, Vec::new()),
                ("unwrap_or" | "unwrap_or_else", true) => Ok(value.clone()),
                ("is_ok_and" | "map_or" | "map_or_else" | "and_then", true) => mapped(writer, last),
                ("is_err_and" | "unwrap_or_else" | "map_or_else" | "or_else", false) => mapped(writer, first),
                ("is_ok_and" | "is_err_and", _) => Ok(Local::flag(false)),
                ("and", true) | ("unwrap_or" | "map_or" | "or", false) => Ok(first.clone()),
                ("map", true) | ("map_err", false) => {
                    mapped(writer, last).and_then(|held| writer.build(call.result, variant, vec![held]))
                }
                _ => writer.build(call.result, variant, vec![held.clone()]),
            }
        }),
    }
}
