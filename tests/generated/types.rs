//! The types of generated code, and their constants. `program/prelude.rs` defines those that `std` lacks.

use std::fmt;

use crate::random::Random;

pub const SIGNED: &str = "i8 i16 i32 i32 i64 i128 isize";
pub const UNSIGNED: &str = "u8 u16 u32 u32 u64 u128 usize";

#[derive(Clone, PartialEq)]
pub enum Ty {
    /// A type without parameters.
    Named(&'static str),
    Tuple(Vec<Ty>),
    Array(Box<Ty>, usize),
    /// `Option`, `Pair` or `Shape`.
    Generic(&'static str, Box<Ty>),
}

impl Ty {
    pub const UNIT: Self = Self::Tuple(Vec::new());

    pub fn integer(random: &mut Random) -> Self {
        let names = random.pick(&[SIGNED, UNSIGNED]);
        Self::Named(random.word(names))
    }

    pub fn any(random: &mut Random, depth: usize) -> Self {
        let inner = |random: &mut Random| Self::any(random, depth - 1);
        match random.below(if depth == 0 { 7 } else { 13 }) {
            0..4 => Self::integer(random),
            4 => Self::Named(random.word("f32 f32 f64 f64 f16 bf16")),
            5 => Self::Named("bool"),
            6 => Self::Named(random.word("Level Level Ordering Keywords")),
            7 | 8 => Self::Tuple((0..random.pick(&[0, 1, 2, 2, 2, 3])).map(|_| inner(random)).collect()),
            9 => Self::Array(Box::new(inner(random)), random.pick(&[0, 1, 2, 3, 3, 5])),
            _ => Self::Generic(random.word("Option Option Pair Shape"), Box::new(inner(random))),
        }
    }

    /// The kinds in `grammar` that it belongs to.
    pub fn kinds(&self) -> Vec<&'static str> {
        match *self {
            Self::Named(name) if name.starts_with('i') => vec!["integer", "signed", "number"],
            Self::Named(name) if name.starts_with('u') => vec!["integer", "unsigned", "number"],
            Self::Named("f32" | "f64") => vec!["float", "number"],
            Self::Named("f16" | "bf16") => vec!["half"],
            Self::Named(name) | Self::Generic(name, _) => vec![name],
            Self::Tuple(_) => vec!["tuple"],
            Self::Array(..) => vec!["array"],
        }
    }

    pub fn is(&self, kind: &str) -> bool {
        self.kinds().contains(&kind)
    }

    pub fn inner(&self) -> Option<&Self> {
        if let Self::Array(inner, _) | Self::Generic(_, inner) = self { Some(inner) } else { None }
    }

    /// The suffixes that reach its fields or items, with their types.
    pub fn parts(&self) -> Vec<(String, Self)> {
        let field = |name: &str, ty: &Self| (format!(".{name}"), ty.clone());
        match self {
            Self::Tuple(parts) => parts.iter().enumerate().map(|(at, ty)| field(&format!("{at} "), ty)).collect(),
            Self::Array(item, len) => (0..*len).map(|at| (format!("[{at}]"), (**item).clone())).collect(),
            Self::Generic("Pair", part) => vec![field("left", part), field("right", part)],
            Self::Named("Keywords") => [("int", "u8"), ("r#struct", "i64"), ("tag", "bool"), ("größe", "i16")]
                .map(|(name, ty)| field(name, &Self::Named(ty)))
                .into(),
            _ => Vec::new(),
        }
    }

    /// A tuple, an array or a struct, as an expression or a pattern, from the text of each of its `parts`.
    pub fn assemble(&self, parts: &[String]) -> String {
        let fields = self.parts().into_iter().zip(parts).map(|((name, _), part)| format!("{}: {part}", &name[1..]));
        match self {
            Self::Tuple(_) => format!("({})", parts.iter().map(|part| format!("{part}, ")).collect::<String>()),
            Self::Array(..) => format!("[{}]", parts.join(", ")),
            _ => format!("({} {{ {} }})", self.kinds()[0], fields.rev().collect::<Vec<_>>().join(", ")),
        }
    }

    /// A value whose type needs no inference, with `part` for its contents.
    pub fn value(&self, random: &mut Random, part: &mut dyn FnMut(&Self, &mut Random) -> String) -> String {
        match self {
            Self::Named(name) if self.is("integer") => match random.below(8) {
                0 => format!("{name}::{}", random.word("MIN MAX")),
                1 if self.is("signed") => format!("(-{}{name})", random.word("1 2 128")),
                _ => format!("{}{name}", random.word("0 1 2 3 5 7 0x10_ 100 127")),
            },
            Self::Named(name) if self.is("float") && !random.one_in(5) => {
                format!("({}{name})", random.word("0.0 -0.0 1.0 0.1 -2.5 3e9 1e-40 255.5"))
            }
            Self::Named(name) if self.is("float") || self.is("half") => {
                format!("{name}::{}", random.word("MAX MIN_POSITIVE EPSILON NAN NEG_INFINITY"))
            }
            Self::Named("bool") => random.word("true false").into(),
            Self::Named("Level") => format!("Level::{}", random.word("High Low Next")),
            Self::Named("Ordering") => format!("Ordering::{}", random.word("Less Equal Greater")),
            Self::Array(item, 0) => format!("[{}; 0]", part(item, random)),
            Self::Generic("Option", inner) if random.one_in(4) => format!("None::<{inner}>"),
            Self::Generic("Option", inner) => format!("Some({})", part(inner, random)),
            Self::Generic("Shape", inner) => match random.below(4) {
                0 => format!("Shape::<{inner}>::Empty"),
                1 => format!("Shape::Dot({})", part(inner, random)),
                _ => {
                    let level = part(&Self::Named("Level"), random);
                    format!("(Shape::Line {{ level: {level}, from: {} }})", part(inner, random))
                }
            },
            _ => self.assemble(&self.parts().iter().map(|(_, ty)| part(ty, random)).collect::<Vec<_>>()),
        }
    }

    pub fn constant(&self, random: &mut Random) -> String {
        self.value(random, &mut Self::constant)
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::Tuple(parts) => f.write_str(&self.assemble(&parts.iter().map(Self::to_string).collect::<Vec<_>>())),
            Self::Array(item, len) => write!(f, "[{item}; {len}]"),
            Self::Generic(name, inner) => write!(f, "{name}<{inner}>"),
        }
    }
}
