//! Reading, binding and assigning.

use super::{Access, Flow, Form, Local, Stop, Writer, refuse};
use crate::Type;
use crate::spelling::{FROM_BITS, OWN_NAME};
use crate::types::{Class, Kind, little_endian};
use crate::writer::Bounds;

/// Constant arrays of more items than this lie in device memory, so that indexing one does not first copy it.
const ITEMS_IN_REGISTERS: usize = 4;
/// A larger constant is given by its bytes: a large `rs::Array` has constructors, which device memory does not run.
const LARGEST_LITERAL: usize = 256;

/// A variable that is declared before its type is known.
pub(crate) struct Variable {
    name: String,
    /// Where its declaration goes.
    line: usize,
    mutable: bool,
    /// Set by the first assignment.
    local: Option<Local>,
}

impl Variable {
    /// Its value once all branches have been written. If none assigned it, none gets this far.
    pub fn value(&self) -> Flow {
        self.local.clone().ok_or(Stop::Diverged)
    }
}

impl Writer<'_> {
    pub(crate) fn declare(&mut self, hint: &str, mutable: bool) -> Variable {
        Variable { name: self.fresh(hint), line: self.reserve_line(), mutable, local: None }
    }

    pub(crate) fn set(&mut self, variable: &mut Variable, value: &Local) -> Flow<()> {
        if !variable.mutable
            && value.ty.variants().first().is_some_and(|unit| unit.name.is_empty() && unit.fields.is_empty())
        {
            variable.local = Some(Local::unit());
            return Ok(());
        }
        let text = self.spell_stored(value)?;
        let known = match &variable.local {
            Some(earlier) => {
                self.expect_type(value, earlier.ty)?;
                self.spend(words(value.ty));
                earlier.known.zip(value.known).map(|(earlier, now)| earlier.union(now))
            }
            None => {
                self.lines[variable.line].1 = format!("{} {};", self.stored_type(value.ty)?, variable.name);
                value.known
            }
        };
        if variable.mutable {
            self.note_write(&variable.name);
        }
        self.line(format!("{} = {text};", variable.name));
        let local = Local::text(value.ty, &variable.name);
        variable.local = Some(if variable.mutable { local.accessed(Access::Mutable) } else { local.knowing(known) });
        Ok(())
    }

    /// A new place that holds a copy of `value`.
    pub(crate) fn mutable_copy(&mut self, hint: &str, value: &Local) -> Flow {
        let (ty, name, text) = (self.stored_type(value.ty)?, self.fresh(hint), self.spell_stored(value)?);
        self.line(format!("{ty} {name} = {text};"));
        Ok(Local::text(value.ty, name).accessed(Access::Mutable))
    }

    /// A new place with nothing in it yet.
    pub(crate) fn blank(&mut self, ty: &'static Type, hint: &str) -> Flow {
        let (type_name, name) = (self.stored_type(ty)?, self.fresh(hint));
        self.line(format!("{type_name} {name};"));
        Ok(Local::text(ty, name).accessed(Access::Mutable))
    }

    /// What a place holds now, safe from later assignments.
    pub(crate) fn read(&mut self, from: &Local, hint: &str) -> Flow {
        match from.access {
            Access::Stable => Ok(from.clone()),
            Access::Indexed => Ok(from.clone().accessed(Access::Stable)),
            // In Rust it may be, or be coerced to, a shared reference that the target holds.
            Access::Borrowed | Access::Inherited => Ok(self.view(from).accessed(Access::Borrowed)),
            Access::Mutable if matches!(from.form, Form::Slice(_)) => Ok(from.clone().accessed(Access::Stable)),
            Access::Mutable => {
                let text = self.spell(from)?;
                self.evaluate(from.ty, hint, &text, 0)
            }
        }
    }

    pub(super) fn bind(&mut self, from: &Local, name: &str, mutable: bool) -> Flow {
        match from.form {
            Form::Closure(..) => self.copy_closure(from),
            _ if mutable && from.access != Access::Borrowed => self.mutable_copy(name, from),
            _ => self.read(from, name),
        }
    }

    /// A closure with its own copies of the variables that it owns. Anything else stays as it is.
    pub(super) fn copy_closure(&mut self, from: &Local) -> Flow {
        let Form::Closure(closure, owned) = &from.form else { return Ok(from.clone()) };
        let copies = owned.iter().map(|(register, variable)| Ok((*register, self.bind(variable, "moved", true)?)));
        Ok(Local::new(from.ty, Form::Closure(closure, copies.collect::<Flow<_>>()?)))
    }

    /// The place itself, or a temporary if it is only a value.
    pub(crate) fn writable(&mut self, place: &Local) -> Flow {
        match &place.form {
            Form::Slice(span) => self.writable_slice(place.ty, span),
            _ if place.access == Access::Indexed => refuse(
                "a method or a pattern changes what your `Index` gives; borrow it first, as in `let item = &mut a[i];`",
            ),
            _ if place.access == Access::Stable => self.mutable_copy("temporary", place),
            Form::Text(text) => {
                self.note_write(text);
                Ok(place.target())
            }
            _ => Ok(place.target()),
        }
    }

    /// `&mut place`.
    pub(super) fn borrow(&mut self, place: &Local) -> Flow {
        let outer_borrows = place.outer_borrows.saturating_add((place.access == Access::Borrowed).into());
        Ok(Local { access: Access::Borrowed, outer_borrows, ..self.writable(place)? })
    }

    pub(crate) fn assign(&mut self, place: &Local, value: &Local) -> Flow<()> {
        self.expect_type(value, place.ty)?;
        if place.access == Access::Borrowed {
            self.spell_stored(place)?;
        }
        let place = self.writable(place)?;
        let (place, value) = (self.spell(&place)?, self.spell_stored(value)?);
        self.line(format!("{place} = {value};"));
        Ok(())
    }

    pub(crate) fn constant(&mut self, ty: &'static Type, bytes: &[u8]) -> Flow {
        if ty.size > LARGEST_LITERAL && bytes.iter().any(|&byte| byte != 0) {
            let words = bytes.chunks(8).map(|word| format!("{:#x}", little_endian(word))).collect::<Vec<_>>();
            let name = self.type_name(ty);
            let definition = format!("RS_CONSTANT rs::Image<{name}> {OWN_NAME} = {{{{{}}}}};\n", words.join(", "));
            return Ok(Local::text(ty, format!("{}.value()", self.cx.functions.define('k', "constant", definition))));
        }
        let text = self.cx.types.literal(ty, bytes);
        match ty.kind {
            Kind::Scalar(scalar) => {
                let known = match scalar.class {
                    Class::Float => None,
                    Class::Signed => Some(scalar.sign_extend(scalar.read(bytes))),
                    _ => scalar.read(bytes).try_into().ok(),
                };
                Ok(Local::text(ty, text).knowing(known.map(Bounds::exactly)))
            }
            Kind::Array(_, len) if len > ITEMS_IN_REGISTERS && !text.ends_with(">{}") && !text.contains(FROM_BITS) => {
                let definition = format!("RS_CONSTANT {} {OWN_NAME} = {text};\n", self.type_name(ty));
                Ok(Local::text(ty, self.cx.functions.define('k', "constant", definition)))
            }
            _ => {
                let known = ty.is_enum().then(|| Bounds::exactly(ty.variant_in(bytes) as i128));
                Ok(self.evaluate(ty, "constant", &text, 0)?.knowing(known))
            }
        }
    }
}

/// How many registers a value fills.
fn words(ty: &Type) -> u32 {
    ty.size.div_ceil(4) as u32
}
