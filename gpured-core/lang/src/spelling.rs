//! How types, fields and constants are written in C++.

use std::collections::HashMap;

use super::types::{Class, Field, Kind, Scalar, Type};

/// Stands for a definition's own name until it has one.
pub(super) const OWN_NAME: &str = "\u{1}";

/// A legal C++ name that still recalls `hint`. No keyword or built-in starts with a letter, a number and `_`.
pub(super) fn identifier(letter: char, number: usize, hint: &str) -> String {
    let hint: String = hint.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').collect();
    format!("{letter}{number}_{}", hint.trim_start_matches('_'))
}

/// Definitions in the order of their first use, each kept once.
#[derive(Default)]
pub(super) struct Definitions {
    pub text: String,
    names: HashMap<(String, String), String>,
}

impl Definitions {
    pub fn define(&mut self, letter: char, hint: &str, definition: String) -> String {
        let number = self.names.len();
        let name = self.names.entry((hint.into(), definition)).or_insert_with_key(|(_, definition)| {
            let name = identifier(letter, number, hint);
            self.text += &definition.replace(OWN_NAME, &name);
            name
        });
        name.clone()
    }
}

/// The C++ name of a field.
pub(super) fn member(ty: &Type, variant: usize, field: usize) -> String {
    let declared: &Field = &ty.variants()[variant].fields[field];
    match ty.kind {
        Kind::Enum(..) => identifier('v', variant, &field.to_string()),
        _ if declared.is_positional() => format!("_{field}"),
        _ => identifier('m', field, declared.name),
    }
}

/// For a C++ variable of the `Option` type `ty`: whether it is `None`, and what it holds otherwise.
pub fn open_option(ty: &'static Type, option: &str) -> (String, String) {
    let some = member(ty, 1, 0);
    (format!("{option}.tag == 0"), format!("{option}.{some}"))
}

/// A member of a C++ struct.
enum Member {
    Tag,
    Padding { offset: usize, len: usize },
    Field { variant: usize, field: usize, offset: usize, ty: &'static Type },
}

/// The members of a struct or enum in memory order, with padding only where C++ would not put it.
fn members(ty: &Type) -> Vec<Member> {
    let mut fields = Vec::new();
    for variant in 0..ty.variants().len() {
        fields.extend(ty.parts(variant).into_iter().enumerate().map(|(field, part)| (variant, field, part)));
    }
    fields.sort_by_key(|(_, _, (offset, _))| *offset);
    let mut members = if ty.is_enum() { vec![Member::Tag] } else { Vec::new() };
    let mut end = members.len();
    for (variant, field, (offset, ty)) in fields {
        if end.next_multiple_of(ty.align) != offset {
            members.push(Member::Padding { offset: end, len: offset - end });
        }
        members.push(Member::Field { variant, field, offset, ty });
        end = offset + ty.size;
    }
    if end.next_multiple_of(ty.align) != ty.size {
        members.push(Member::Padding { offset: end, len: ty.size - end });
    }
    members
}

/// The types of one translation unit.
#[derive(Default)]
pub(super) struct Types {
    definitions: Definitions,
    named: Vec<(&'static Type, String)>,
    has_128_bits: bool,
}

/// Only the units that need these have them, since NVRTC on Windows has no `__int128`.
const INTEGERS_OF_128_BITS: &str = "using u128 = unsigned __int128;
using i128 = __int128;
namespace rs { template <> struct Integers<16> { using Unsigned = u128; using Signed = i128; using Wide = u128; }; }
";

impl Types {
    /// The C++ of all types so far.
    pub fn source(&self) -> String {
        [if self.has_128_bits { INTEGERS_OF_128_BITS } else { "" }, &self.definitions.text].concat()
    }

    /// Records that the unit spells this type, or a value of it.
    pub fn note(&mut self, ty: &Type) {
        self.has_128_bits |= ty.as_scalar().is_some_and(|scalar| scalar.bits == 128);
    }

    pub fn name(&mut self, ty: &'static Type) -> String {
        self.note(ty);
        if let Some((_, name)) = self.named.iter().find(|(known, _)| std::ptr::eq(*known, ty)) {
            return name.clone();
        }
        let name = match &ty.kind {
            Kind::Scalar(scalar) => return scalar_name(*scalar).into(),
            Kind::Array(item, len) => format!("rs::Array<{}, {len}>", self.name(item)),
            Kind::Table(item) => format!("rs::Table<{}>", self.name(item)),
            Kind::Slice(item) => format!("rs::Slice<{}>", self.name(item)),
            // Never compiled: the writer refuses to store an iterator.
            Kind::Iterator(_) => "void".into(),
            Kind::Record(record) => self.define(ty, if record.name.is_empty() { "tuple" } else { record.name }),
            Kind::Enum(name, _) => self.define(ty, name),
        };
        self.named.push((ty, name.clone()));
        name
    }

    pub fn named(&self, name: &str) -> Option<&'static Type> {
        self.named.iter().find(|(_, known)| known == name).map(|(ty, _)| *ty)
    }

    fn define(&mut self, ty: &'static Type, hint: &str) -> String {
        let (Type { size, align, .. }, mut body) = (ty, String::new());
        let mut checks = format!("sizeof({OWN_NAME}) == {size} && alignof({OWN_NAME}) == {align}");
        for each in members(ty) {
            body += &match each {
                Member::Tag => " u8 tag;".into(),
                Member::Padding { offset, len } => format!(" u8 {}[{len}];", identifier('p', offset, "padding")),
                Member::Field { variant, field, offset, ty: part } => {
                    let name = self.name(part);
                    checks += &format!(" && sizeof({name}) == {}", part.size);
                    format!(" {name} {}; /* at {offset} */", member(ty, variant, field))
                }
            };
        }
        let definition = format!("struct alignas({align}) {OWN_NAME} {{{body} }};\nstatic_assert({checks});\n");
        self.definitions.define('T', hint, definition)
    }

    /// An array, a struct or a variant with these parts, given in Rust's order.
    pub fn build(&mut self, ty: &'static Type, chosen: usize, parts: &[String]) -> String {
        let name = self.name(ty);
        if let Kind::Array(..) = ty.kind {
            return format!("{name}{{{{{}}}}}", parts.join(", "));
        }
        let values = members(ty).into_iter().map(|member| match member {
            Member::Tag => chosen.to_string(),
            Member::Field { variant, field, .. } if variant == chosen => parts[field].clone(),
            _ => "{}".into(),
        });
        format!("{name}{{{}}}", values.collect::<Vec<_>>().join(", "))
    }

    /// The value with this device representation, to the bit.
    pub fn literal(&mut self, ty: &'static Type, bytes: &[u8]) -> String {
        self.note(ty);
        match ty.kind {
            Kind::Scalar(scalar) => scalar_literal(scalar, scalar.read(bytes)),
            _ if bytes[..ty.size].iter().all(|&byte| byte == 0) => format!("{}{{}}", self.name(ty)),
            _ => {
                let variant = ty.variant_in(bytes);
                let parts = ty.parts(variant).into_iter().map(|(offset, part)| self.literal(part, &bytes[offset..]));
                let parts: Vec<_> = parts.collect();
                self.build(ty, variant, &parts)
            }
        }
    }
}

pub(super) fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar.name {
        "usize" => "u64",
        "isize" => "i64",
        "char" => "u32",
        name => name,
    }
}

/// The start of a literal that is no constant expression in C++.
pub(super) const FROM_BITS: &str = "rs::from_bits";

pub(super) fn scalar_literal(scalar: Scalar, bits: u128) -> String {
    let name = scalar_name(scalar);
    match (scalar.class, scalar.bits) {
        (Class::Bool, _) => (bits != 0).to_string(),
        (Class::Float, 16) => format!("{name}{{{bits:#x}}}"),
        (Class::Float, width) => {
            let (value, suffix) = match width {
                32 => (f32::from_bits(bits as u32).into(), "f"),
                _ => (f64::from_bits(bits as u64), ""),
            };
            let least_normal = if width == 32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
            if value == 0.0 || (value.is_finite() && value.abs() >= least_normal) {
                // The digits that name an f64 exactly also name the f32 that it came from.
                format!("({value:?}{suffix})")
            } else {
                format!("{FROM_BITS}<{name}>(u{width}({bits:#x}ull))")
            }
        }
        (_, 128) => format!("{name}(u128({:#x}ull) << 64 | {:#x}ull)", bits >> 64, bits as u64),
        (Class::Signed, _) if scalar.sign_extend(bits) > i64::MIN.into() => {
            format!("{name}({}ll)", scalar.sign_extend(bits))
        }
        _ => format!("{name}({bits}ull)"),
    }
}
