//! What the writer knows about the result of a step.

use std::rc::Rc;

use super::slices::Span;
use crate::builtins::Iter;
use crate::spelling::scalar_literal;
use crate::step::Reg;
use crate::types::{Class, Kind};
use crate::{Closure, DeviceType, Type};

/// A value or a place in the function being written.
#[derive(Clone)]
pub struct Local {
    pub(crate) ty: &'static Type,
    pub(crate) form: Form,
    pub(crate) access: Access,
    /// For a `&mut`, how many further ones lie around it.
    pub(crate) outer_borrows: u8,
    /// The range of an integer or a `bool`, or of an enum's variant index, where it is narrower than the type's.
    pub(crate) known: Option<Bounds>,
}

#[derive(Clone)]
pub(crate) enum Form {
    /// A C++ expression with no side effect.
    Text(String),
    /// A tuple that has not been stored, so it may hold `&mut`s.
    Tuple(Vec<Local>),
    /// With the variables that it owns, by their registers.
    Closure(&'static Closure, Vec<(Reg, Local)>),
    Iter(Rc<Iter>),
    Slice(Rc<Span>),
    Message(&'static str),
}

/// A shared reference is a copy of its target, which cannot change while it lives. A `&mut` is its target's own text.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// Never changes, so its text can stand in for it.
    Stable,
    /// A place that may change: reading it takes a copy.
    Mutable,
    /// A `&mut` to the place.
    Borrowed,
    /// A part that a pattern reached through a `&mut`.
    Inherited,
    /// A copy of what `Index` gave, or a part of that. To change it, Rust would have called `IndexMut`.
    Indexed,
}

/// An inclusive range. Knowing these spares a kernel the checks, and the panic sites, that cannot fail.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Bounds {
    pub low: i128,
    pub high: i128,
}

impl Bounds {
    pub fn exactly(value: i128) -> Self {
        Self { low: value, high: value }
    }

    /// `None` for `u128` and for types with no range.
    pub fn of_type(ty: &Type) -> Option<Self> {
        let (low, high) = match ty.kind {
            Kind::Enum(_, variants) => (0, variants.len() as i128 - 1),
            Kind::Scalar(scalar) => match scalar.class {
                Class::Bool => (0, 1),
                Class::Signed => (i128::MIN >> (128 - scalar.bits), i128::MAX >> (128 - scalar.bits)),
                Class::Unsigned if scalar.bits < 128 => (0, (1 << scalar.bits) - 1),
                _ => return None,
            },
            _ => return None,
        };
        Some(Self { low, high })
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn fits(self, ty: &Type) -> bool {
        Self::of_type(ty).map_or(self.low >= 0, |range| range.union(self) == range)
    }

    /// The range of an operation that has its extremes at the corners.
    pub fn corners(self, other: Self, operation: impl Fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let corner = |a, b| operation(a, b).map(Self::exactly);
        let lows = corner(self.low, other.low)?.union(corner(self.low, other.high)?);
        Some(lows.union(corner(self.high, other.low)?).union(corner(self.high, other.high)?))
    }
}

impl Local {
    pub(crate) fn new(ty: &'static Type, form: Form) -> Self {
        Self { ty, form, access: Access::Stable, outer_borrows: 0, known: None }
    }

    pub(crate) fn text(ty: &'static Type, text: impl Into<String>) -> Self {
        Self::new(ty, Form::Text(text.into()))
    }

    pub(crate) fn unit() -> Self {
        Self::new(<()>::TYPE, Form::Tuple(Vec::new()))
    }

    /// An integer or a `bool`.
    pub(crate) fn number(ty: &'static Type, value: i128) -> Self {
        let scalar = ty.as_scalar().expect("only scalars are numbers");
        let text = scalar_literal(scalar, value as u128 & u128::MAX >> (128 - scalar.bits));
        Self::text(ty, text).knowing(Some(Bounds::exactly(value)))
    }

    pub(crate) fn flag(value: bool) -> Self {
        Self::number(bool::TYPE, value.into())
    }

    pub(crate) fn knowing(self, known: Option<Bounds>) -> Self {
        Self { known, ..self }
    }

    pub(crate) fn accessed(self, access: Access) -> Self {
        Self { access, ..self }
    }

    /// The place behind any `&mut`s, or else the local itself.
    pub(crate) fn target(&self) -> Self {
        let is_fixed = matches!(self.access, Access::Stable | Access::Indexed);
        Self { access: if is_fixed { self.access } else { Access::Mutable }, outer_borrows: 0, ..self.clone() }
    }

    /// What is behind one `&mut`.
    pub(crate) fn dereferenced(&self) -> Self {
        self.outer_borrows
            .checked_sub(1)
            .map_or_else(|| self.target(), |fewer| Self { outer_borrows: fewer, ..self.clone() })
    }

    pub(crate) fn bounds(&self) -> Option<Bounds> {
        self.known.or_else(|| Bounds::of_type(self.ty))
    }

    pub(crate) fn exact(&self) -> Option<i128> {
        self.bounds().filter(|bounds| bounds.low == bounds.high).map(|bounds| bounds.low)
    }

    pub(crate) fn may_be(&self, value: i128) -> bool {
        self.bounds().is_none_or(|bounds| (bounds.low..=bounds.high).contains(&value))
    }

    pub(crate) fn is_below(&self, limit: i128) -> bool {
        self.bounds().is_some_and(|bounds| bounds.low >= 0 && bounds.high < limit)
    }
}
