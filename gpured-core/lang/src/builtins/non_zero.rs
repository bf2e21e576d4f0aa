//! `NonZero`, which has a number for its one field.

use std::num::NonZero;

use super::{Gpu, Implements, Inherent, Method, option, scalar, structural, traits};
use crate::writer::Bounds;
use crate::{Flow, Local, Use, Writer};

macro_rules! non_zero {
    ($($ty:ident)*) => {$(
        method!(new [] Inherent, NonZero<$ty>, ($ty,) => Option<NonZero<$ty>> = new);
        method!(get [] Inherent, NonZero<$ty>, (NonZero<$ty>,) => $ty = |writer, call: &Use| get(writer, &call.operands[0]));
        implements!(PartialEq for [] NonZero<$ty> = compare);
        implements!(PartialOrd for [] NonZero<$ty> = compare);
        implements!(Ord for [] NonZero<$ty> = compare);
        operators!($ty: From Div Rem DivAssign RemAssign);
    )*};
}

macro_rules! operators {
    ($ty:ty: $($group:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Implements<traits::$group, NonZero<$ty>> for $ty {
            fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
                on_numbers(writer, call)
            }
        }
    )*};
}

non_zero!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

fn new(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let number = &call.operands[0];
    let is_valid = writer.relate(number, "!=", &Local::number(number.ty, 0))?;
    let ty = option::payload_type(call.result);
    option::some_if(writer, call, &is_valid, |writer| writer.build(ty, 0, vec![number.clone()]))
}

/// The number. If it is unsigned, a division by it is known not to panic.
fn get(writer: &mut Writer<'_>, non_zero: &Local) -> Flow {
    let number = writer.part(&non_zero.target(), 0, 0).and_then(|number| writer.read(&number, "number"))?;
    let known = number.bounds().filter(|bounds| bounds.low == 0).map(|bounds| Bounds { low: 1, ..bounds });
    Ok(number.knowing(known))
}

fn compare(writer: &mut Writer<'_>, call: &Use) -> Flow {
    structural(writer, call, &[scalar::emit])
}

/// An operation whose last operand is a `NonZero`.
fn on_numbers(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let mut call = call.clone();
    if let Some(last) = call.operands.last_mut() {
        *last = get(writer, last)?;
    }
    scalar::emit(writer, &call)
}
