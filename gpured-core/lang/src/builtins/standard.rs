//! The free functions of `std` that have device versions.
//!
//! A call of a function named `min`, say, resolves to the type `min` here unless that function has `#[device]`.
#![allow(non_camel_case_types, reason = "each type bears the name of its function")]

use super::compare::Ordered;
use crate::{DeviceFn, Flow, Local, Twin, Use, Writer};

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
    swap [T] (T, T) => (), |writer, call| exchange(writer, &call.operands[0].target(), &call.operands[1].target());
    replace [T] (T, T) => T, |writer, call| replace_in(writer, &call.operands[0].target(), &call.operands[1]);
    from_fn [T, const N: usize, Closure] (Closure,) => [T; N],
        |writer, call| writer.array(call.result, |writer, index| writer.invoke(&call.operands[0], &[index]));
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
