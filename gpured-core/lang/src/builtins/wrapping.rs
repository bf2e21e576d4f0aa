//! The operators of `Wrapping` and `Saturating`.

use std::num::{Saturating, Wrapping};

use super::scalar::{self, Primitive};
use super::{Implements, traits};
use crate::forms::Borrowing;
use crate::{Flow, Local, Use, Writer};

macro_rules! operators {
    ($left:ty, $right:ty: $($group:ident)*) => {$(
        operators!(one [] traits::$group, $left, $right);
        operators!(one [L, R] Borrowing<traits::$group, L, R>, $left, $right);
    )*};
    (one [$($generics:tt)*] $group:ty, $left:ty, $right:ty) => {
        #[diagnostic::do_not_recommend]
        impl<T: Primitive, $($generics)*> Implements<$group, $right> for $left {
            fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
                emit(writer, call)
            }
        }
    };
}

macro_rules! wrappers {
    ($($wrapper:ty),*) => {$(
        operators!($wrapper, $wrapper: Add Sub Mul Div Rem BitAnd BitOr BitXor Neg Not);
        operators!($wrapper, $wrapper: AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign);
        operators!($wrapper, T: AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign);
    )*};
}

wrappers!(Wrapping<T>, Saturating<T>);
operators!(Wrapping<T>, usize: Shl Shr ShlAssign ShrAssign);

/// For each operator, the method of an integer that `Wrapping` and `Saturating` use.
const METHODS: [(&str, [&str; 2]); 8] = [
    ("add", ["wrapping_add", "saturating_add"]),
    ("sub", ["wrapping_sub", "saturating_sub"]),
    ("mul", ["wrapping_mul", "saturating_mul"]),
    ("div", ["wrapping_div", "saturating_div"]),
    ("rem", ["wrapping_rem", "rem"]),
    ("neg", ["wrapping_neg", "saturating_neg"]),
    ("shl", ["wrapping_shl"; 2]),
    ("shr", ["wrapping_shr"; 2]),
];

fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let (ty, name) = (call.operands[0].ty, call.name.trim_end_matches("_assign"));
    let methods = METHODS.iter().find(|(operator, _)| *operator == name);
    let method = methods.map_or(name, |(_, methods)| methods[usize::from(ty.variants()[0].name == "Saturating")]);
    let number = |operand: &Local| {
        if operand.ty.as_scalar().is_some() { Ok(operand.clone()) } else { writer.part(&operand.target(), 0, 0) }
    };
    let numbers = call.operands.iter().map(number).collect::<Flow<Vec<_>>>()?;
    let value = scalar::emit(writer, &call.derive(method, &numbers.iter().collect::<Vec<_>>(), numbers[0].ty))?;
    let wrapped = writer.build(ty, 0, vec![value])?;
    if name == call.name {
        Ok(wrapped)
    } else {
        writer.assign(&call.receiver.target(), &wrapped).map(|()| Local::unit())
    }
}
