//! Which operations each scalar type has, and the formulas in which most are given.

use half::{bf16, f16};

use super::{Gpu, Implements, Method, compare, convert, float, integer, traits};
use crate::forms::Borrowing;
use crate::types::{Class, Scalar};
use crate::{DeviceType, Flow, Local, Use, Writer};

/// A number, a `bool` or a `char`.
pub trait Primitive {}

/// A trait that scalars implement wherever Rust lets them, which the user's own function has already shown.
pub trait ScalarTrait {}

macro_rules! scalar_traits {
    ($($name:ident)*) => {$( impl ScalarTrait for traits::$name {} )*};
}

impl<Trait: ScalarTrait, Left, Right> ScalarTrait for Borrowing<Trait, Left, Right> {}

scalar_traits!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not PartialEq PartialOrd From Zero);
scalar_traits!(AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);

#[diagnostic::do_not_recommend]
impl<T: Primitive, Rhs: Primitive, Trait: ScalarTrait> Implements<Trait, Rhs> for T {
    fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
        emit(writer, call)
    }
}

macro_rules! groups {
    ($($($ty:ident)*: $groups:tt;)*) => {$($( impl Primitive for $ty {} groups!($ty $groups); )*)*};
    ($ty:ident [$($group:ident)*]) => {$( implements!($group for [] $ty = emit); )*};
}

groups! {
    u8 u16 u32 u64 u128 usize: [Number Extremum Ord Integer Unsigned];
    i8 i16 i32 i64 i128 isize: [Number Extremum Ord Integer Signed SignedInteger];
    f32 f64: [Number Extremum Signed Float StdFloat];
    f16 bf16: [Number Extremum Signed Float];
    bool: [Extremum Ord Bool];
    char: [Ord];
}

methods!(Zero(T,): is_zero);
methods!(Number: is_one div_euclid rem_euclid midpoint to_le_bytes to_ne_bytes to_be_bytes);
methods!(Number: from_le_bytes from_ne_bytes from_be_bytes);
methods!(Signed: abs signum is_positive is_negative);
methods!(Bool: then then_some);

/// Writes any operation on scalars.
pub(super) fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
    if let Some(name) = call.name.strip_suffix("_assign") {
        let (place, right) = (call.receiver.target(), &call.operands[1]);
        let value = emit(writer, &call.derive(name, &[&call.operands[0], right], place.ty))?;
        writer.assign(&place, &value)?;
        return Ok(Local::unit());
    }
    if let Some(outcome) = convert::emit(writer, call) {
        return outcome;
    }
    let Some(scalar) = call.operands.first().and_then(|first| first.ty.as_scalar()) else { return call.unknown() };
    if let Some(outcome) = compare::scalars(writer, call) {
        return outcome;
    }
    match (call.name, scalar.class) {
        ("is_zero" | "is_one", _) => {
            let other =
                convert::cast(writer, &Local::number(u8::TYPE, (call.name == "is_one").into()), call.operands[0].ty)?;
            writer.relate(&call.operands[0], "==", &other)
        }
        (_, Class::Float) => float::emit(writer, call, scalar),
        (_, Class::Bool) => boolean(writer, call),
        _ => integer::emit(writer, call, scalar),
    }
}

fn boolean(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let formula = match call.name {
        "not" => return writer.relate(&call.operands[0], "==", &Local::flag(false)),
        "bitand" | "min" | "lesser" => "$0 & $1",
        "bitor" | "max" | "greater" => "$0 | $1",
        "bitxor" => "$0 != $1",
        "clamp" => return compare::provided(writer, call, &emit),
        "then" | "then_some" => {
            return writer.choose(&call.operands[0], |writer, side| {
                let value = match side {
                    true if call.name == "then" => vec![writer.invoke(&call.operands[1], &[])?],
                    true => vec![call.operands[1].clone()],
                    false => Vec::new(),
                };
                writer.build(call.result, side.into(), value)
            });
        }
        _ => return call.unknown(),
    };
    apply(writer, call, formula, 1)
}

/// Fills in a C++ formula: `$0` to `$2` are the operands, `$T` is the first one's type and `$R` the result's.
pub(super) fn expand(writer: &mut Writer<'_>, call: &Use, formula: &str) -> Flow<String> {
    let mut pieces = formula.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (key, rest) = piece.split_at(1);
        text += &match key.parse().ok().map(|at: usize| call.operands.get(at)) {
            Some(Some(operand)) => writer.spell(operand)?,
            Some(None) => return call.unknown(),
            None => writer.type_name(if key == "R" { call.result } else { call.operands[0].ty }),
        };
        text += rest;
    }
    Ok(text)
}

/// Evaluates a formula as the call's result.
pub(super) fn apply(writer: &mut Writer<'_>, call: &Use, formula: &str, cost: u32) -> Flow {
    let text = expand(writer, call, formula)?;
    writer.evaluate(call.result, call.name, &text, cost)
}

/// Panics where a formula holds.
pub(super) fn guard(writer: &mut Writer<'_>, call: &Use, formula: &str, message: &str) -> Flow<()> {
    let condition = expand(writer, call, formula)?;
    writer.panic_if(&condition, message, call.line);
    Ok(())
}

/// How many registers a scalar fills, by which most costs grow.
pub(super) fn words(scalar: Scalar) -> u32 {
    scalar.bits.div_ceil(32)
}
