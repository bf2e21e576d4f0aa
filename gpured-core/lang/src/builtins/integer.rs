//! Integer operations.

use super::scalar::{apply, expand, guard, words};
use super::{Gpu, Implements, Method, cast, compare, compute, option, scalar, traits};
use crate::types::{Class, Scalar};
use crate::writer::Bounds;
use crate::{DeviceType, Flow, Local, Use, Writer};

methods! {
    Integer: pow isqrt ilog ilog2 ilog10 abs_diff unbounded_shl unbounded_shr
    wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem wrapping_neg wrapping_pow wrapping_shl wrapping_shr
    wrapping_div_euclid wrapping_rem_euclid
    checked_add checked_sub checked_mul checked_div checked_rem checked_neg checked_pow checked_shl checked_shr
    checked_div_euclid checked_rem_euclid checked_ilog2 checked_ilog10
    overflowing_add overflowing_sub overflowing_mul overflowing_div overflowing_rem overflowing_neg overflowing_pow
    overflowing_shl overflowing_shr overflowing_div_euclid overflowing_rem_euclid
    saturating_add saturating_sub saturating_mul saturating_div saturating_pow
    count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones rotate_left rotate_right
    swap_bytes reverse_bits to_be to_le from_be from_le signed_shl signed_shr unsigned_shl unsigned_shr
}
methods! {
    SignedInteger: unsigned_abs cast_unsigned wrapping_abs checked_abs overflowing_abs saturating_abs saturating_neg
    wrapping_add_unsigned wrapping_sub_unsigned
}
methods! {
    Unsigned: cast_signed is_power_of_two next_power_of_two checked_next_power_of_two div_ceil next_multiple_of
    is_multiple_of wrapping_add_signed carrying_add borrowing_sub carrying_mul carrying_mul_add
}

/// An operation that can overflow. C++ has `rs::NAME`, which wraps, and `rs::NAME_overflows`.
struct Arithmetic {
    name: &'static str,
    /// For Rust's panic message.
    verb: &'static str,
    /// Whether a zero on the right, and overflow, panic in every build.
    divides: bool,
}

const ARITHMETIC: [Arithmetic; 13] = {
    const fn entry(name: &'static str, verb: &'static str, divides: bool) -> Arithmetic {
        Arithmetic { name, verb, divides }
    }
    [
        entry("add", "add", false),
        entry("sub", "subtract", false),
        entry("mul", "multiply", false),
        entry("neg", "negate", false),
        entry("abs", "negate", false),
        entry("pow", "multiply", false),
        entry("shl", "shift left", false),
        entry("shr", "shift right", false),
        entry("next_power_of_two", "add", false),
        entry("div", "divide", true),
        entry("div_euclid", "divide", true),
        entry("rem", "calculate the remainder", true),
        entry("rem_euclid", "calculate the remainder", true),
    ]
};

fn division_cost(scalar: Scalar, divisor: &Local) -> u32 {
    match scalar.bits {
        128 => 1000,
        _ if divisor.exact().is_some() => 4 * words(scalar) * words(scalar),
        64 => 100,
        _ => 25,
    }
}

pub(super) fn emit(writer: &mut Writer<'_>, call: &Use, scalar: Scalar) -> Flow {
    let (mode, name) = match call.name.split_once('_') {
        Some((mode @ ("wrapping" | "checked" | "overflowing" | "saturating"), name)) => (mode, name),
        _ => ("", call.name),
    };
    if let Some(operation) = ARITHMETIC.iter().find(|operation| operation.name == name) {
        return arithmetic(writer, call, scalar, operation, mode);
    }
    if name.starts_with("ilog") {
        return logarithm(writer, call, scalar, name, mode == "checked");
    }
    let last = &call.operands[call.operands.len() - 1];
    let (formula, cost) = match call.name {
        "clamp" => return compare::provided(writer, call, &scalar::emit),
        "div_ceil" | "next_multiple_of" => return round_up(writer, call),
        "carrying_add" | "borrowing_sub" => return with_carry(writer, call, scalar),
        "carrying_mul" | "carrying_mul_add" => return widening_product(writer, call, scalar),
        "signed_shl" | "unsigned_shl" => return emit(writer, &Use { name: "shl", ..call.clone() }, scalar),
        "signed_shr" | "unsigned_shr" => {
            if writer.rust.checked && !last.is_below(scalar.bits.into()) {
                guard(writer, call, "rs::shr_overflows($0, $1)", "attempt to shift right with overflow")?;
            }
            let sign = if call.name == "signed_shr" { "Signed" } else { "Unsigned" };
            return apply(writer, call, &format!("$T(rs::shr(rs::{sign}<$T>($0), $1))"), words(scalar));
        }
        "not" => ("$T(~$0)", 1),
        "bitand" => ("$T($0 & $1)", 1),
        "bitor" => ("$T($0 | $1)", 1),
        "bitxor" => ("$T($0 ^ $1)", 1),
        "min" | "lesser" => ("$1 < $0 ? $1 : $0", 1),
        "max" | "greater" => ("$1 < $0 ? $0 : $1", 1),
        "abs_diff" => ("$0 < $1 ? rs::sub($R($1), $R($0)) : rs::sub($R($0), $R($1))", 3),
        "unsigned_abs" => ("$R(rs::abs($0))", 1),
        "signum" => ("$T(($0 > 0) - ($0 < 0))", 3),
        "is_positive" => ("$0 > 0", 1),
        "is_negative" => ("$0 < 0", 1),
        "midpoint" => ("rs::midpoint($0, $1)", 4),
        "isqrt" => {
            if scalar.class == Class::Signed && last.bounds().is_none_or(|bounds| bounds.low < 0) {
                guard(writer, call, "$0 < 0", "argument of integer square root cannot be negative")?;
            }
            ("rs::isqrt($0)", 200)
        }
        "unbounded_shl" => ("rs::shl_overflows($0, $1) ? $T(0) : rs::shl($0, $1)", 3),
        "unbounded_shr" => ("rs::shr_overflows($0, $1) ? $T(-($0 < 0)) : rs::shr($0, $1)", 3),
        "wrapping_add_signed" | "wrapping_add_unsigned" => ("rs::add($0, $T($1))", 1),
        "wrapping_sub_unsigned" => ("rs::sub($0, $T($1))", 1),
        "cast_signed" | "cast_unsigned" | "to_le" | "from_le" => ("$R($0)", 0),
        "is_power_of_two" => ("rs::count_ones($0) == 1", 2),
        "is_multiple_of" => ("$1 == 0 ? $0 == 0 : $0 % $1 == 0", division_cost(scalar, last)),
        "count_ones" => ("rs::count_ones($0)", 2),
        "count_zeros" => ("rs::count_ones($T(~$0))", 2),
        "leading_zeros" => ("rs::leading_zeros($0)", 3),
        "leading_ones" => ("rs::leading_zeros($T(~$0))", 3),
        "trailing_zeros" => ("rs::trailing_zeros($0)", 4),
        "trailing_ones" => ("rs::trailing_zeros($T(~$0))", 4),
        "rotate_left" => ("rs::rotate_left($0, $1)", 2),
        "rotate_right" => ("rs::rotate_left($0, 0u - $1)", 2),
        "swap_bytes" | "to_be" | "from_be" => ("rs::swap_bytes($0)", 2),
        "reverse_bits" => ("rs::reverse_bits($0)", 2),
        _ => return call.unknown(),
    };
    Ok(apply(writer, call, formula, cost * words(scalar))?.knowing(exact_range(call.name, &call.operands, scalar)))
}

fn arithmetic(writer: &mut Writer<'_>, call: &Use, scalar: Scalar, operation: &Arithmetic, mode: &str) -> Flow {
    let Arithmetic { name, verb, divides } = *operation;
    let (left, right) = (&call.operands[0], &call.operands[call.operands.len() - 1]);
    let operands = if call.operands.len() == 1 { "$0" } else { "$0, $1" };
    let (wrapped, overflows) = (format!("rs::{name}({operands})"), format!("rs::{name}_overflows({operands})"));
    let cost = match name {
        _ if divides => division_cost(scalar, right),
        "mul" => words(scalar).pow(2),
        "pow" => 100 * words(scalar),
        _ => words(scalar),
    };
    let range = exact_range(name, &call.operands, scalar).filter(|range| range.fits(left.ty));
    let may_overflow = match name {
        "shl" | "shr" => !right.is_below(scalar.bits.into()),
        _ if divides => {
            scalar.class == Class::Signed && right.may_be(-1) && left.may_be(i128::MIN >> (128 - scalar.bits))
        }
        _ => range.is_none(),
    };
    if mode == "checked" {
        let fails = expand(writer, call, &format!("{}{overflows}", if divides { "$1 == 0 || " } else { "" }))?;
        let valid = writer.evaluate(bool::TYPE, "valid", &format!("!({fails})"), 2 * cost)?;
        return option::some_if(writer, call, &valid, |writer| {
            apply(writer, &Use { result: left.ty, ..call.clone() }, &wrapped, cost)
        });
    }
    if divides && right.may_be(0) {
        let message =
            if verb == "divide" { "divide by zero" } else { "calculate the remainder with a divisor of zero" };
        guard(writer, call, "$1 == 0", &format!("attempt to {message}"))?;
    }
    match mode {
        "overflowing" => {
            let value = apply(writer, &Use { result: left.ty, ..call.clone() }, &wrapped, cost)?;
            let flag = apply(writer, &Use { result: bool::TYPE, ..call.clone() }, &overflows, 2 * cost)?;
            writer.build(call.result, 0, vec![value, flag])
        }
        "saturating" => {
            let falls = match name {
                "add" => "$1 < 0",
                "sub" => "$1 > 0",
                "mul" => "($0 < 0) != ($1 < 0)",
                "pow" => "$0 < 0 && $1 % 2 == 1",
                _ => "false",
            };
            apply(
                writer,
                call,
                &format!("!{overflows} ? {wrapped} : {falls} ? rs::MIN<$T> : rs::MAX<$T>"),
                3 * cost + 2,
            )
        }
        _ => {
            if mode.is_empty() && may_overflow && (divides || writer.rust.checked) {
                writer.spend(if divides { 2 } else { 2 * cost });
                guard(writer, call, &overflows, &format!("attempt to {verb} with overflow"))?;
            }
            Ok(apply(writer, call, &wrapped, cost)?.knowing(range))
        }
    }
}

/// The range of the mathematical result, where the operands' ranges give one.
fn exact_range(name: &str, operands: &[Local], scalar: Scalar) -> Option<Bounds> {
    let natural = |local: &Local| local.bounds().filter(|bounds| bounds.low >= 0);
    let (first, last) = (operands.first()?, operands.last()?);
    let up_to = |high| Some(Bounds { low: 0, high });
    match name {
        "add" => first.bounds()?.corners(last.bounds()?, i128::checked_add),
        "sub" => first.bounds()?.corners(last.bounds()?, i128::checked_sub),
        "mul" => first.bounds()?.corners(last.bounds()?, i128::checked_mul),
        "neg" => Bounds::exactly(0).corners(last.bounds()?, i128::checked_sub),
        "min" => first.bounds()?.corners(last.bounds()?, |a, b| Some(a.min(b))),
        "max" => first.bounds()?.corners(last.bounds()?, |a, b| Some(a.max(b))),
        "div" => first.bounds()?.corners(natural(last)?, i128::checked_div),
        "rem" if scalar.class == Class::Unsigned || natural(first).is_some() => up_to((natural(last)?.high - 1).max(0)),
        "rem_euclid" => up_to((natural(last)?.high - 1).max(0)),
        "bitand" => up_to(operands.iter().filter_map(natural).map(|bounds| bounds.high).min()?),
        "shr" if last.is_below(scalar.bits.into()) => first.bounds()?.corners(last.bounds()?, |a, b| Some(a >> b)),
        "shl" if last.is_below(scalar.bits.min(127).into()) => {
            first.bounds()?.corners(last.bounds()?, |a, b| a.checked_mul(1 << b))
        }
        "count_ones" | "count_zeros" | "leading_zeros" | "leading_ones" | "trailing_zeros" | "trailing_ones" => {
            up_to(scalar.bits.into())
        }
        _ => None,
    }
}

fn logarithm(writer: &mut Writer<'_>, call: &Use, scalar: Scalar, name: &str, checked: bool) -> Flow {
    let (formula, cost) = match name {
        "ilog2" => ("rs::BITS<$T> - 1 - rs::leading_zeros($0)", 4),
        "ilog10" => ("rs::ilog($0, $T(10))", 200),
        _ => ("rs::ilog($0, $1)", 800),
    };
    let value = |writer: &mut Writer<'_>| {
        apply(writer, &Use { result: u32::TYPE, ..call.clone() }, formula, cost * words(scalar))
    };
    let positive = writer.relate(&call.operands[0], ">", &Local::number(call.operands[0].ty, 0))?;
    if checked {
        return option::some_if(writer, call, &positive, value);
    }
    if call.operands.get(1).is_some_and(|base| base.bounds().is_none_or(|base| base.low < 2)) {
        guard(writer, call, "$1 < 2", "base of integer logarithm must be at least 2")?;
    }
    writer.require(&positive, "argument of integer logarithm must be positive", call.line)?;
    value(writer)
}

/// `div_ceil` and `next_multiple_of`.
fn round_up(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let (ty, value, step) = (call.result, &call.operands[0], &call.operands[1]);
    let rest = scalar::emit(writer, &call.derive("rem", &[value, step], ty))?;
    if call.name == "div_ceil" {
        return apply(writer, &call.derive(call.name, &[value, step, &rest], ty), "$T($0 / $1 + ($2 != 0))", 4);
    }
    let gap = apply(writer, &call.derive("gap", &[step, &rest], ty), "$1 == 0 ? $T(0) : $T($0 - $1)", 2)?;
    scalar::emit(writer, &call.derive("add", &[value, &gap], ty))
}

/// `carrying_add` and `borrowing_sub`.
fn with_carry(writer: &mut Writer<'_>, call: &Use, scalar: Scalar) -> Flow {
    let both = format!("rs::with_carry<{}, $T>($0, $1, $2)", call.name == "borrowing_sub");
    let value =
        apply(writer, &Use { result: call.operands[0].ty, ..call.clone() }, &format!("{both}.value"), words(scalar))?;
    let carry = apply(writer, &Use { result: bool::TYPE, ..call.clone() }, &format!("{both}.carry"), 2)?;
    writer.build(call.result, 0, vec![value, carry])
}

/// The two halves of the product of the first two operands, plus the others.
fn widening_product(writer: &mut Writer<'_>, call: &Use, scalar: Scalar) -> Flow {
    let (ty, wide) = match scalar.bits {
        128 => return call.unknown(),
        bits => (call.operands[0].ty, if bits == 64 { u128::TYPE } else { u64::TYPE }),
    };
    let mut whole = cast(writer, &call.operands[0], wide)?;
    for (operand, name) in call.operands[1..].iter().zip(["wrapping_mul", "wrapping_add", "wrapping_add"]) {
        whole = compute(writer, name, &whole, operand)?;
    }
    let high = compute(writer, "wrapping_shr", &whole, &Local::number(u32::TYPE, scalar.bits.into()))?;
    let halves = vec![cast(writer, &whole, ty)?, cast(writer, &high, ty)?];
    writer.build(call.result, 0, halves)
}
