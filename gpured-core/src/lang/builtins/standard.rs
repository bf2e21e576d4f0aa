//! The free functions of `std` that have device versions.
//!
//! A call of a function named `min`, say, resolves to the type `min` here unless that function has `#[device]`.
#![allow(non_camel_case_types, reason = "each type bears the name of its function")]

use std::any::type_name;

use super::{Implements, traits};
use crate::lang::writer::refuse;
use crate::lang::{DeviceFn, Emit, Flow, Local, Slot, Twin, Use, Writer};

macro_rules! functions {
    ($($name:ident = $function:expr, [$($generics:tt)*] $args:ty => $out:ty, $emit:expr;)*) => {$(
        #[doc = concat!("Stands for `", stringify!($name), "` of `std`.")]
        pub struct $name {
            is_std: bool,
        }

        impl DeviceFn for $name {
            type Found = Self;

            fn find<F>(_: Slot<F>) -> Self {
                Self { is_std: path(type_name::<F>()) == path(std::any::type_name_of_val(&$function)) }
            }
        }

        impl $name {
            /// Its device version.
            pub fn device<$($generics)*>(self) -> Twin<$args, $out> {
                let emit: Emit = $emit;
                Twin::emitted(if self.is_std { emit } else { unmarked })
            }
        }
    )*};
}

functions! {
    min = std::cmp::min::<u8>, [T: Implements<traits::Ord>] (T, T) => T,
        |writer, call| T::emit(writer, &Use { name: "min", ..call.clone() });
    max = std::cmp::max::<u8>, [T: Implements<traits::Ord>] (T, T) => T,
        |writer, call| T::emit(writer, &Use { name: "max", ..call.clone() });
    swap = std::mem::swap::<u8>, [T] (T, T) => (),
        |writer, call| exchange(writer, &call.operands[0].target(), &call.operands[1].target());
    replace = std::mem::replace::<u8>, [T] (T, T) => T,
        |writer, call| replace_in(writer, &call.operands[0].target(), &call.operands[1]);
    from_fn = std::array::from_fn::<u8, 1, fn(usize) -> u8>, [T, const N: usize] ((),) => [T; N],
        |writer, call| writer.array(call.result, |writer, index| writer.invoke(&call.operands[0], &[index]));
}

/// A function's path without its type arguments.
fn path(type_name: &str) -> &str {
    type_name.split('<').next().unwrap_or_default()
}

fn unmarked(_: &mut Writer<'_>, call: &Use) -> Flow {
    refuse(format!("`{}` on line {} has no GPU version; put `#[device]` on its definition", call.name, call.line))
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
