//! Floating-point operations.

use super::scalar::{apply, words};
use super::{Gpu, Implements, Method, compare, convert, traits};
use crate::Leeway;
use crate::types::Scalar;
use crate::{DeviceType, Flow, Local, Use, Writer};

methods! {
    Float: min max clamp copysign total_cmp recip sqrt mul_add floor ceil round trunc fract to_degrees to_radians abs_sub
    is_nan is_infinite is_finite is_normal is_subnormal is_sign_positive is_sign_negative to_bits from_bits
    powi powf exp exp2 exp_m1 ln ln_1p log log2 log10 cbrt hypot sin cos tan sin_cos asin acos atan atan2
    sinh cosh tanh asinh acosh atanh
}
methods!(StdFloat: round_ties_even next_up next_down);

/// The costs of an f32 division or square root, and of a function of the maths library.
const DIVISION: u32 = 12;
const LIBRARY: u32 = 60;

pub(super) fn emit(writer: &mut Writer<'_>, call: &Use, scalar: Scalar) -> Flow {
    if let Some(formula) = on_bits(call.name) {
        return apply(writer, call, formula, 2);
    }
    match call.name {
        "total_cmp" => {
            let mut key = |operand| apply(writer, &call.derive("key", &[operand], i64::TYPE), "rs::total_order($0)", 3);
            let (left, right) = (key(&call.operands[0])?, key(&call.operands[1])?);
            compare::ordering(writer, &left, &right)
        }
        "sin_cos" => {
            let mut part = |name| emit(writer, &call.derive(name, &[&call.operands[0]], call.operands[0].ty), scalar);
            let parts = vec![part("sin")?, part("cos")?];
            writer.build(call.result, 0, parts)
        }
        "clamp" => {
            let ordered = writer.relate(&call.operands[1], "<=", &call.operands[2])?;
            writer.require(&ordered, "min > max, or either was NaN", call.line)?;
            apply(writer, call, "rs::clamp($0, $1, $2)", 4)
        }
        _ if scalar.is_half() => through_f32(writer, call),
        name => {
            let Some((formula, cost)) = formula(name) else { return call.unknown() };
            writer.cx.leeway = writer.cx.leeway.max(leeway(name));
            apply(writer, call, formula, cost * words(scalar))
        }
    }
}

fn leeway(name: &str) -> Leeway {
    const OF_THE_MATHS_LIBRARY: &str = "powi powf exp exp2 exp_m1 ln ln_1p log log2 log10 cbrt hypot \
                                        sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh";
    match name {
        "min" | "max" => Leeway::SignOfZero,
        _ if OF_THE_MATHS_LIBRARY.split(' ').any(|known| known == name) => Leeway::Unbounded,
        _ => Leeway::Exact,
    }
}

/// The operations that all four types have in C++ itself.
fn on_bits(name: &str) -> Option<&'static str> {
    Some(match name {
        "neg" => "rs::negate($0)",
        "abs" => "rs::magnitude($0)",
        "copysign" => "rs::with_sign($0, $1)",
        "is_sign_negative" | "is_negative" => "rs::is_sign_negative($0)",
        "is_sign_positive" | "is_positive" => "!rs::is_sign_negative($0)",
        "is_normal" => "rs::is_normal($0)",
        "is_subnormal" => "rs::is_subnormal($0)",
        "lesser" => "rs::lesser($0, $1)",
        "greater" => "rs::greater($0, $1)",
        _ => return None,
    })
}

fn through_f32(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let half = call.operands[0].ty;
    let is_half = |ty: &crate::Type| ty.as_scalar().is_some_and(Scalar::is_half);
    let widen = |operand: &Local| {
        if is_half(operand.ty) { convert::cast(writer, operand, f32::TYPE) } else { Ok(operand.clone()) }
    };
    let operands = call.operands.iter().map(widen).collect::<Flow<_>>()?;
    let result = if is_half(call.result) { f32::TYPE } else { call.result };
    // For `abs_sub` the `half` crate has a formula of its own, which drops a NaN.
    let name = if call.name == "abs_sub" { "sub" } else { call.name };
    let mut value = super::scalar::emit(writer, &Use { name, operands, result, ..call.clone() })?;
    if name != call.name {
        value = super::compute(writer, "max", &value, &Local::text(f32::TYPE, "0.0f"))?;
    }
    if is_half(call.result) { convert::cast(writer, &value, half) } else { Ok(value) }
}

/// The formula for `f32` and `f64`, and its cost. The C functions are overloaded for both.
fn formula(name: &str) -> Option<(&'static str, u32)> {
    Some(match name {
        "add" => ("$0 + $1", 1),
        "sub" => ("$0 - $1", 1),
        "mul" => ("$0 * $1", 1),
        "div" => ("$0 / $1", DIVISION),
        "rem" => ("fmod($0, $1)", LIBRARY),
        "recip" => ("$T(1) / $0", DIVISION),
        "sqrt" => ("sqrt($0)", DIVISION),
        "mul_add" => ("fma($0, $1, $2)", 1),
        "min" => ("rs::min_number($0, $1)", 1),
        "max" => ("rs::max_number($0, $1)", 1),
        "floor" => ("floor($0)", 2),
        "ceil" => ("ceil($0)", 2),
        "trunc" => ("trunc($0)", 2),
        "round" => ("round($0)", 4),
        "round_ties_even" => ("rint($0)", 2),
        "fract" => ("$0 - trunc($0)", 3),
        "signum" => ("$0 != $0 ? $0 : rs::with_sign($T(1), $0)", 3),
        "abs_sub" => ("$0 <= $1 ? $T(0) : $0 - $1", 3),
        "div_euclid" => ("rs::float_div_euclid($0, $1)", 2 * LIBRARY),
        "rem_euclid" => ("rs::float_rem_euclid($0, $1)", LIBRARY),
        "midpoint" => ("rs::float_midpoint($0, $1)", 6),
        "next_up" => ("rs::next_up($0)", 6),
        "next_down" => ("rs::negate(rs::next_up(rs::negate($0)))", 6),
        "to_degrees" => ("$0 * $T(57.29577951308232)", 1),
        "to_radians" => ("$0 * ($T(3.141592653589793) / $T(180))", 1),
        "is_nan" => ("$0 != $0", 1),
        "is_infinite" => ("rs::magnitude($0) == rs::infinity<$T>()", 1),
        "is_finite" => ("rs::magnitude($0) < rs::infinity<$T>()", 1),
        "powi" => ("rs::powi($0, $1)", LIBRARY),
        "powf" => ("pow($0, $1)", 2 * LIBRARY),
        "exp" => ("exp($0)", LIBRARY / 4),
        "exp2" => ("exp2($0)", LIBRARY / 4),
        "exp_m1" => ("expm1($0)", LIBRARY / 2),
        "ln" => ("log($0)", LIBRARY / 2),
        "ln_1p" => ("log1p($0)", LIBRARY / 2),
        "log" => ("log($0) / log($1)", LIBRARY),
        "log2" => ("log2($0)", LIBRARY / 2),
        "log10" => ("log10($0)", LIBRARY / 2),
        "cbrt" => ("cbrt($0)", LIBRARY),
        "hypot" => ("hypot($0, $1)", LIBRARY),
        "sin" => ("sin($0)", 2 * LIBRARY),
        "cos" => ("cos($0)", 2 * LIBRARY),
        "tan" => ("tan($0)", 2 * LIBRARY),
        "asin" => ("asin($0)", LIBRARY),
        "acos" => ("acos($0)", LIBRARY),
        "atan" => ("atan($0)", LIBRARY),
        "atan2" => ("atan2($0, $1)", LIBRARY),
        "sinh" => ("sinh($0)", LIBRARY),
        "cosh" => ("cosh($0)", LIBRARY),
        "tanh" => ("tanh($0)", LIBRARY),
        "asinh" => ("asinh($0)", LIBRARY),
        "acosh" => ("acosh($0)", LIBRARY),
        "atanh" => ("atanh($0)", LIBRARY),
        _ => return None,
    })
}
