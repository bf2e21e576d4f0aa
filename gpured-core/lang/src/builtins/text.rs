//! The methods of `char`, and those for ASCII of bytes and their slices.

use super::array::{Items, read_item};
use super::counts::{compute, distance, number};
use super::scalar::{apply, guard};
use super::{Gpu, Implements, Method, option, traits};
use crate::{DeviceType, Flow, Use, Writer};

methods! {
    Ascii: is_ascii is_ascii_alphabetic is_ascii_alphanumeric is_ascii_control is_ascii_digit is_ascii_graphic
    is_ascii_hexdigit is_ascii_lowercase is_ascii_punctuation is_ascii_uppercase is_ascii_whitespace to_ascii_lowercase
    to_ascii_uppercase eq_ignore_ascii_case
}
methods!(Char: to_digit is_digit from_digit from_u32 len_utf8 len_utf16 is_whitespace is_control);
implements!(Ascii for [] u8 = emit);
implements!(Ascii for [] char = emit);
implements!(Char for [] char = emit);

macro_rules! of_bytes {
    ($($name:ident)*) => {$( method!($name [S: Items<Item = u8>, Args, Out] traits::Array, S, Args => Out = trim); )*};
}

of_bytes!(trim_ascii trim_ascii_start trim_ascii_end);

fn trim(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let (bytes, len) = (call.receiver.target(), writer.len(&call.operands[0])?);
    // The first byte that is no space, and the one after the last.
    let (start, end) = (writer.mutable_copy("start", &len)?, writer.mutable_copy("end", &number(0))?);
    writer.repeat(&len, |writer, index| {
        let byte = read_item(writer, &bytes, &index)?;
        let is_space = emit(writer, &call.derive("is_ascii_whitespace", &[&byte], bool::TYPE))?;
        writer.branch(&is_space, |writer, is_space| {
            if is_space {
                return Ok(());
            }
            compute(writer, "min", &start, &index).and_then(|first| writer.assign(&start, &first))?;
            compute(writer, "wrapping_add", &index, &number(1)).and_then(|next| writer.assign(&end, &next))
        })
    })?;
    let start = if call.name.ends_with("end") { number(0) } else { writer.read(&start, "start")? };
    let end = if call.name.ends_with("start") { len } else { writer.read(&end, "end")? };
    distance(writer, &start, &end).and_then(|len| writer.slice(call.result, &bytes, &start, len))
}

/// The test of each class of characters, by its method.
fn class(name: &str) -> Option<String> {
    let ranges: &[(u32, u32)] = match name {
        "is_ascii" => &[(0, 127)],
        "is_ascii_alphabetic" => &[(65, 90), (97, 122)],
        "is_ascii_alphanumeric" => &[(48, 57), (65, 90), (97, 122)],
        "is_ascii_control" => &[(0, 31), (127, 127)],
        "is_ascii_digit" => &[(48, 57)],
        "is_ascii_graphic" => &[(33, 126)],
        "is_ascii_hexdigit" => &[(48, 57), (65, 70), (97, 102)],
        "is_ascii_lowercase" => &[(97, 122)],
        "is_ascii_punctuation" => &[(33, 47), (58, 64), (91, 96), (123, 126)],
        "is_ascii_uppercase" => &[(65, 90)],
        "is_ascii_whitespace" => &[(9, 10), (12, 13), (32, 32)],
        "is_control" => &[(0, 31), (127, 159)],
        "is_whitespace" => &[
            (9, 13),
            (32, 32),
            (0x85, 0x85),
            (0xA0, 0xA0),
            (0x1680, 0x1680),
            (0x2000, 0x200A),
            (0x2028, 0x2029),
            (0x202F, 0x202F),
            (0x205F, 0x205F),
            (0x3000, 0x3000),
        ],
        _ => return None,
    };
    Some(ranges.iter().map(|(low, high)| format!("$0 - {low}u <= {}u", high - low)).collect::<Vec<_>>().join(" || "))
}

fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
    if let Some(test) = class(call.name) {
        return apply(writer, call, &test, 2 * test.split("||").count() as u32);
    }
    let of_type = |result| Use { result, ..call.clone() };
    if call.name.ends_with("_digit") && call.operands[1].bounds().is_none_or(|radix| radix.low < 2 || radix.high > 36) {
        let test = if call.name == "from_digit" { "$1 > 36" } else { "$1 < 2 || $1 > 36" };
        guard(writer, call, test, "radix must be in the range 2 to 36 inclusive")?;
    }
    let (test, formula) = match call.name {
        "to_ascii_lowercase" => return apply(writer, call, "$T($0 - 65u < 26 ? $0 + 32 : $0)", 3),
        "to_ascii_uppercase" => return apply(writer, call, "$T($0 - 97u < 26 ? $0 - 32 : $0)", 3),
        "eq_ignore_ascii_case" => {
            return apply(writer, call, "$0 == $1 || (($0 ^ $1) == 32 && ($0 | 32) - 97u < 26)", 5);
        }
        "len_utf8" => return apply(writer, call, "1 + ($0 >= 0x80) + ($0 >= 0x800) + ($0 >= 0x10000)", 6),
        "len_utf16" => return apply(writer, call, "1 + ($0 >= 0x10000)", 2),
        "from_u32" => ("$0 < 0x110000 && $0 - 0xD800u >= 0x800", "$0"),
        "from_digit" => ("$0 < $1", "$0 + ($0 < 10 ? 48 : 87)"),
        _ => {
            let digit = "$0 - 48u < 10 ? $0 - 48 : ($0 | 32) - 97u < 26 ? ($0 | 32) - 87 : 36";
            let digit = apply(writer, &of_type(u32::TYPE), digit, 6)?;
            let is_digit = writer.relate(&digit, "<", &call.operands[1])?;
            return match call.name {
                "is_digit" => Ok(is_digit),
                _ => option::some_if(writer, call, &is_digit, |_| Ok(digit.clone())),
            };
        }
    };
    let is_valid = apply(writer, &of_type(bool::TYPE), test, 3)?;
    option::some_if(writer, call, &is_valid, |writer| apply(writer, &of_type(char::TYPE), formula, 2))
}
