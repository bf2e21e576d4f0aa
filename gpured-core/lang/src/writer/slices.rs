//! Slices. Within a function one is a range of its array, so that the array can stay in registers.

use std::rc::Rc;

use super::{Access, Bounds, Flow, Form, Local, Writer, refuse};
use crate::builtins::{compute, distance};
use crate::types::Kind;
use crate::{DeviceType, Part, Type};

/// Some items of `whole`: an array, a table, or a parameter that is a slice.
pub(crate) struct Span {
    whole: Local,
    start: Local,
    pub(super) len: Local,
}

/// A stored slice could outlive the copy of an array that it points into.
pub(super) fn stored<T>() -> Flow<T> {
    refuse("a slice cannot be stored, returned, reassigned or chosen by a branch; keep its start and its end instead")
}

fn count(value: usize) -> Local {
    Local::number(usize::TYPE, value as i128)
}

impl Writer<'_> {
    fn span(&mut self, of: &Local) -> Flow<Rc<Span>> {
        match &of.form {
            Form::Slice(span) => Ok(span.clone()),
            _ => Ok(Rc::new(Span { whole: of.target(), start: count(0), len: self.len(of)? })),
        }
    }

    /// A slice of type `ty` with `len` items of an array, a table or a slice, unchecked. It is a `&mut` if `of` is.
    pub(crate) fn slice(&mut self, ty: &'static Type, of: &Local, start: &Local, len: Local) -> Flow {
        let outer = self.span(of)?;
        let (start, mut len) = (self.add_counts(&outer.start, start)?, len);
        if let Some((most, own)) = outer.len.bounds().zip(len.bounds()).filter(|(most, own)| own.high > most.high) {
            len.known = Some(Bounds { low: own.low.min(most.high), high: most.high });
        }
        let access = if of.access == Access::Borrowed { Access::Borrowed } else { Access::Stable };
        Ok(Local::new(ty, Form::Slice(Rc::new(Span { whole: outer.whole.clone(), start, len }))).accessed(access))
    }

    /// The same with all the items.
    pub(crate) fn whole_slice(&mut self, ty: &'static Type, of: &Local) -> Flow {
        self.len(of).and_then(|len| self.slice(ty, of, &count(0), len))
    }

    fn add_counts(&mut self, left: &Local, right: &Local) -> Flow {
        match (left.exact(), right.exact()) {
            (Some(0), _) => Ok(right.clone()),
            (_, Some(0)) => Ok(left.clone()),
            _ => compute(self, "wrapping_add", left, right),
        }
    }

    /// The ends are those of a range, with whether it is inclusive.
    pub(super) fn checked_slice(
        &mut self,
        ty: &'static Type,
        of: &Local,
        (start, end, inclusive): (Option<Local>, Option<Local>, bool),
        line: u32,
    ) -> Flow {
        let (start, mut len) = (start.unwrap_or(count(0)), self.len(of)?);
        if let Some(end) = end {
            let is_inside = self.relate(&end, if inclusive { "<" } else { "<=" }, &len)?;
            self.require(&is_inside, "range end index out of range for slice", line)?;
            len = self.add_counts(&end, &count(inclusive.into()))?;
        }
        let rises = self.relate(&start, "<=", &len)?;
        self.require(&rises, "slice index starts after its end", line)?;
        distance(self, &start, &len).and_then(|len| self.slice(ty, &of.target(), &start, len))
    }

    pub(super) fn item_of_slice(&mut self, span: &Span, access: Access, index: &Local) -> Flow {
        let item = self.add_counts(&span.start, index).and_then(|index| self.item(&span.whole, &index))?;
        Ok(if access == Access::Borrowed { item.accessed(Access::Inherited) } else { item })
    }

    /// The item that a pattern names. Nothing reads it before the pattern's test of the length has passed.
    pub(super) fn part_of_slice(&mut self, of: &Local, part: Part) -> Flow {
        let index = match part {
            Part::Front(index) => count(index),
            Part::Back(index) => self.len(of).and_then(|len| compute(self, "wrapping_sub", &len, &count(index + 1)))?,
            Part::Named(_) => return refuse("a slice has no fields"),
        };
        self.item(of, &index)
    }

    /// The same slice, over a place that can be written.
    pub(super) fn writable_slice(&mut self, ty: &'static Type, span: &Span) -> Flow {
        let span = Span { whole: self.writable(&span.whole)?, start: span.start.clone(), len: span.len.clone() };
        Ok(Local::new(ty, Form::Slice(Rc::new(span))).accessed(Access::Mutable))
    }

    /// The argument for a parameter of the slice type `ty`, to which an array is coerced.
    pub(super) fn spell_slice(&mut self, ty: &'static Type, of: &Local) -> Flow<String> {
        let (Kind::Slice(wanted), Kind::Slice(item) | Kind::Array(item, _)) = (&ty.kind, &of.ty.kind) else {
            return self.expect_type(of, ty).and_then(|()| stored());
        };
        self.expect_type(&Local::text(item, ""), wanted)?;
        let span = self.span(of)?;
        let [whole, start, len] = [&span.whole, &span.start, &span.len].map(|part| self.spell(part));
        Ok(format!("rs::slice({}.items + {}, {})", whole?, start?, len?))
    }
}
