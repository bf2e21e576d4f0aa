//! The free functions of `std` that have device versions.
//!
//! A call of a function named `min`, say, resolves to the type `min` here unless that function has `#[device]`.
#![allow(non_camel_case_types, reason = "each type bears the name of its function")]

use std::slice;

use super::compare::{self, Ordered};
use super::{Implements, Iter, option, traits};
use crate::{DeviceFn, DeviceType, Emit, Flow, Local, Twin, Use, Value, Writer};

macro_rules! functions {
    ($($name:ident [$($generics:tt)*] $args:ty => $out:ty, $emit:expr;)*) => {$(
        #[doc = concat!("Stands for `", stringify!($name), "` of `std`.")]
        pub struct $name;

        #[diagnostic::do_not_recommend]
        impl<Function, Instance> DeviceFn<Function, (Function, Instance)> for $name {
            type Found = Self;
            const FOUND: Self = Self;
        }

        impl $name {
            /// Its device version.
            pub fn device<$($generics)*>(self) -> Twin<$args, $out> {
                Twin::emitted($emit)
            }
        }
    )*};
}

functions! {
    min [T: Ordered] (T, T) => T, |writer, call| T::choose(writer, &Use { name: "min", ..call.clone() });
    max [T: Ordered] (T, T) => T, |writer, call| T::choose(writer, &Use { name: "max", ..call.clone() });
    swap [T] (T, T) => (), |writer, call| exchange(writer, &call.lent_place(0)?, &call.lent_place(1)?);
    replace [T] (T, T) => T, |writer, call| replace_in(writer, &call.lent_place(0)?, &call.operands[1]);
    take [T: Value + Default] (T,) => T,
        |writer, call| option::default::<T>(writer).and_then(|it| replace_in(writer, &call.lent_place(0)?, &it));
    min_by [T, Closure] (T, T, Closure) => T, |writer, call| choose_by(writer, call, "<=", None);
    max_by [T, Closure] (T, T, Closure) => T, |writer, call| choose_by(writer, call, ">", None);
    min_by_key [T, K: Implements<traits::PartialOrd>] (T, T, K) => T, |writer, call| choose_by(writer, call, "<=", Some(K::emit));
    max_by_key [T, K: Implements<traits::PartialOrd>] (T, T, K) => T, |writer, call| choose_by(writer, call, ">", Some(K::emit));
    once [T, Out] (T,) => Out, |_, call| Iter::Once(call.operands[0].clone()).into_result(call);
    successors [First, Closure, Out] (First, Closure) => Out,
        |_, call| Iter::Successors(call.operands[0].clone(), call.operands[1].clone()).into_result(call);
    from_fn [T, const N: usize, Closure] (Closure,) => [T; N],
        |writer, call| writer.array(call.result, |writer, index| writer.invoke(&call.operands[0], &[index]));
}

/// The first operand if it stands in that `relation` to the second, and else the second. The third is a closure that
/// orders them, or that gives keys with that `PartialOrd`.
fn choose_by(writer: &mut Writer<'_>, call: &Use, relation: &str, of_keys: Option<Emit>) -> Flow {
    let [first, second, closure] = &call.operands[..] else { return call.unknown() };
    let is_first = match of_keys {
        None => {
            writer.invoke(closure, &call.operands[..2]).and_then(|order| compare::holds(writer, &order, relation))?
        }
        Some(emit) => {
            let (later, earlier) =
                (writer.invoke(closure, slice::from_ref(second))?, writer.invoke(closure, slice::from_ref(first))?);
            let falls = emit(writer, &call.derive("lt", &[&later, &earlier], bool::TYPE))?;
            writer.relate(&falls, "==", &Local::flag(relation == ">"))?
        }
    };
    writer.choose(&is_first, |_, is_first| Ok(if is_first { first } else { second }.clone()))
}

fn replace_in(writer: &mut Writer<'_>, place: &Local, value: &Local) -> Flow {
    let old = writer.read(place, "old")?;
    writer.assign(place, value)?;
    Ok(old)
}

pub(super) fn exchange(writer: &mut Writer<'_>, first: &Local, second: &Local) -> Flow {
    let old = replace_in(writer, first, second)?;
    writer.assign(second, &old).map(|()| Local::unit())
}
