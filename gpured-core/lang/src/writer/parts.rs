//! Taking tuples, arrays, structs and enums apart, and putting them together.

use super::calls::LARGEST_UNGATHERED;
use super::{Access, Bounds, Flow, Form, Local, Writer, refuse};
use crate::builtins::Iter;
use crate::portable::signature;
use crate::spelling::member;
use crate::types::Kind;
use crate::{DeviceType, Part, Type};

/// The index of the variant that `name` means. A struct may go by an alias, so its name is not checked.
pub(super) fn variant_index(ty: &Type, name: &str) -> Flow<usize> {
    match ty.variants().iter().position(|variant| variant.name == name) {
        _ if !ty.is_enum() => Ok(0),
        Some(index) => Ok(index),
        None => refuse(format!("`{}` has no variant `{name}`; use the name it was declared with", signature(ty))),
    }
}

fn part_count(ty: &Type, variant: usize) -> usize {
    match ty.kind {
        Kind::Array(_, len) => len,
        _ => ty.variants().get(variant).map_or(0, |variant| variant.fields.len()),
    }
}

pub(super) fn part_index(ty: &Type, variant: usize, part: Part) -> Flow<usize> {
    let count = part_count(ty, variant);
    let index = match part {
        Part::Front(index) => Some(index),
        Part::Back(index) => count.checked_sub(index + 1),
        Part::Named(name) => ty.variants().get(variant).and_then(|it| it.fields.iter().position(|it| it.name == name)),
    };
    match index {
        Some(index) if index < count => Ok(index),
        _ => through_deref(ty),
    }
}

fn through_deref<T>(ty: &Type) -> Flow<T> {
    refuse(format!("a field of `{}` is reached through `Deref`; name its whole path", signature(ty)))
}

impl Writer<'_> {
    pub(super) fn field(&mut self, of: &Local, field: Part) -> Flow {
        if let Form::Iter(iter) = &of.form
            && let Iter::Range { start, end, .. } = &**iter
        {
            return Ok(if matches!(field, Part::Named("start")) { start } else { end }.clone());
        }
        let index = part_index(of.ty, 0, field)?;
        match &of.ty.declared {
            Some(it) if !it.visibilities[index].admits(it.module, self.rust.module) => through_deref(of.ty),
            _ => self.part(of, 0, index),
        }
    }

    pub(crate) fn part(&mut self, of: &Local, variant: usize, index: usize) -> Flow {
        match (&of.form, &of.ty.kind) {
            (Form::Tuple(parts), _) => Ok(parts[index].clone()),
            (_, Kind::Array(..)) => self.item(of, &Local::number(usize::TYPE, index as i128)),
            _ => {
                let text = format!("{}.{}", self.spell(of)?, member(of.ty, variant, index));
                Ok(Local::text(of.ty.variants()[variant].fields[index].ty, text).accessed(inherited(of)))
            }
        }
    }

    /// An item of an array, a table or a slice, unchecked.
    pub(crate) fn item(&mut self, of: &Local, index: &Local) -> Flow {
        if let Form::Slice(span) = &of.form {
            return self.item_of_slice(span, of.access, index);
        }
        let text = format!("{}.items[{}]", self.spell(of)?, self.spell(index)?);
        match of.ty.kind {
            Kind::Array(item, _) => {
                // An index that is made of loop counters has no more values than the loops have rounds.
                let counts = index.bounds().is_some_and(|index| index.high.saturating_sub(index.low) < self.repeats);
                self.function.gathers |= !counts && of.access == Access::Stable && of.ty.size > LARGEST_UNGATHERED;
                Ok(Local::text(item, text).accessed(inherited(of)))
            }
            Kind::Table(item) | Kind::Slice(item) => {
                self.spend(4);
                // As a mutable place it is loaded once, when it is read.
                Ok(Local::text(item, text).accessed(Access::Mutable))
            }
            _ => refuse(format!("`{}` cannot be indexed", signature(of.ty))),
        }
    }

    pub(crate) fn len(&mut self, of: &Local) -> Flow {
        Ok(match (&of.form, &of.ty.kind) {
            (Form::Slice(span), _) => span.len.clone(),
            (_, &Kind::Array(_, len)) => Local::number(usize::TYPE, len as i128),
            _ => Local::text(usize::TYPE, format!("{}.len", self.spell(of)?)),
        })
    }

    pub(crate) fn checked_item(&mut self, of: &Local, index: &Local, line: u32) -> Flow {
        let len = self.len(of)?;
        self.expect_type(index, usize::TYPE)?;
        if !len.exact().is_some_and(|len| index.is_below(len)) {
            let condition = format!("{} >= {}", self.spell(index)?, self.spell(&len)?);
            self.panic_if(&condition, "index out of bounds", line);
        }
        self.item(&of.target(), index)
    }

    /// An enum's variant index.
    pub(crate) fn tag(&mut self, of: &Local) -> Flow {
        Ok(Local::text(u8::TYPE, format!("{}.tag", self.spell(of)?)).knowing(of.bounds()))
    }

    pub(crate) fn build(&mut self, ty: &'static Type, variant: usize, parts: Vec<Local>) -> Flow {
        for (part, (_, expected)) in parts.iter().zip(ty.parts(variant)) {
            self.expect_type(part, expected)?;
        }
        if matches!(&ty.kind, Kind::Record(record) if record.name.is_empty()) {
            let viewed = |part: Local| if part.access == Access::Borrowed { self.view(&part) } else { part };
            return Ok(Local::new(ty, Form::Tuple(parts.into_iter().map(viewed).collect())));
        }
        let parts = parts.iter().map(|part| self.spell_stored(part)).collect::<Flow<Vec<_>>>()?;
        let text = self.cx.types.build(ty, variant, &parts);
        Ok(self.evaluate(ty, "built", &text, 0)?.knowing(ty.is_enum().then(|| Bounds::exactly(variant as i128))))
    }

    /// Builds from fields in any order, taking the others from `base`.
    pub(super) fn build_from(
        &mut self,
        ty: &'static Type,
        variant: &str,
        fields: Vec<(Part, Local)>,
        base: Option<Local>,
    ) -> Flow {
        let variant = variant_index(ty, variant)?;
        let mut parts = vec![None; part_count(ty, variant)];
        for (part, value) in fields {
            parts[part_index(ty, variant, part)?] = Some(value);
        }
        let parts = parts.into_iter().enumerate().map(|(index, part)| match (part, &base) {
            (Some(part), _) => Ok(part),
            (None, Some(base)) => self.part(base, variant, index).and_then(|part| self.read(&part, "base")),
            (None, None) => refuse("a function with an upper-case name is taken for a constructor; rename it"),
        });
        let parts = parts.collect::<Flow<_>>()?;
        self.build(ty, variant, parts)
    }

    /// An array with `item(index)` at each index.
    pub(crate) fn array(&mut self, ty: &'static Type, item: impl FnOnce(&mut Self, Local) -> Flow) -> Flow {
        let array = self.blank(ty, "array")?;
        let len = self.len(&array)?;
        self.repeat(&len, |writer, index| {
            let place = writer.item(&array, &index)?;
            let value = item(writer, index)?;
            writer.assign(&place, &value)
        })?;
        Ok(array.accessed(Access::Stable))
    }
}

fn inherited(whole: &Local) -> Access {
    if whole.access == Access::Borrowed { Access::Inherited } else { whole.access }
}
