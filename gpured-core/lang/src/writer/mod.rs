//! Writes one function's C++ from its steps.
//!
//! Each operation gets a statement and a fresh name, which settles Rust's order of evaluation and its shadowing.

mod calls;
mod changes;
mod control;
mod local;
mod parts;
mod patterns;
mod slices;
mod steps;
mod variables;

pub use calls::{Emit, Function, Use};
pub use local::Local;
pub(super) use local::{Access, Bounds, Form};

use super::portable::signature;
use super::spelling::identifier;
use super::step::Reg;
use super::types::Kind;
use super::{Cx, FunctionBody, Inferred, PanicSite, Type};

/// Costs stop here, so that callers can add and multiply them freely.
const MOST_COST: u32 = 1 << 20;

/// Why the writer left a run of steps early.
pub enum Stop {
    /// Control never gets past this point.
    Diverged,
    /// The device cannot do this.
    Refused(String),
}

/// The outcome of writing something.
pub type Flow<T = Local> = Result<T, Stop>;

pub(super) fn refuse<T>(why: impl Into<String>) -> Flow<T> {
    Err(Stop::Refused(why.into()))
}

fn stored_borrow<T>() -> Flow<T> {
    refuse("a `&mut` cannot be stored, reassigned, returned or chosen; work on copies instead")
}

/// The state of one function while it is written.
pub struct Writer<'a> {
    pub(super) cx: &'a mut Cx,
    pub(crate) rust: &'static FunctionBody,
    inferred: &'a [Inferred<'a>],
    changes: changes::Changes,
    /// How many calls of `#[device]` functions have been written.
    pub(crate) user_calls: usize,
    /// The C++ variables that each call of a closure sets, innermost last.
    pub(crate) call_flags: Vec<String>,
    caller: Option<crate::cx::Caller>,
    registers: Vec<Option<Local>>,
    /// The variables of `Declare` steps.
    declared: Vec<(Reg, variables::Variable)>,
    /// The `Block`s around the current step.
    blocks: Vec<control::Block>,
    /// The C++ type and the name of each.
    parameters: Vec<(String, String)>,
    function: Function,
    /// Each line with its depth. An empty one keeps the place of a declaration or a pragma.
    lines: Vec<(usize, String)>,
    depth: usize,
    /// How often the loops of known length around the current step run it.
    repeats: i128,
    names: usize,
}

impl Writer<'_> {
    pub(super) fn line(&mut self, text: impl Into<String>) {
        self.lines.push((self.depth, text.into()));
    }

    fn reserve_line(&mut self) -> usize {
        self.line("");
        self.lines.len() - 1
    }

    pub(super) fn fresh(&mut self, hint: &str) -> String {
        self.names += 1;
        identifier('v', self.names, hint)
    }

    pub(super) fn spend(&mut self, cost: u32) {
        self.function.call.cost = self.function.call.cost.saturating_add(cost).min(MOST_COST);
    }

    pub(super) fn type_name(&mut self, ty: &'static Type) -> String {
        self.cx.types.name(ty)
    }

    /// The name of a type that is about to be given storage.
    fn stored_type(&mut self, ty: &'static Type) -> Flow<String> {
        match ty.kind {
            Kind::Iterator(_) => {
                refuse("a range or an iterator cannot be stored or passed on; use it where it is made")
            }
            Kind::Slice(_) => slices::stored(),
            _ => Ok(self.type_name(ty)),
        }
    }

    /// Evaluates `expression` here, once.
    pub(super) fn evaluate(&mut self, ty: &'static Type, hint: &str, expression: &str, cost: u32) -> Flow {
        let (type_name, name) = (self.stored_type(ty)?, self.fresh(hint));
        self.line(format!("const {type_name} {name} = {expression};"));
        self.spend(cost);
        Ok(Local::text(ty, name))
    }

    /// The C++ expression of a value, or of the target of a `&mut`.
    pub(super) fn spell(&mut self, local: &Local) -> Flow<String> {
        match &local.form {
            Form::Text(text) => {
                self.cx.types.note(local.ty);
                Ok(text.clone())
            }
            Form::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.spell_stored(part)).collect::<Flow<Vec<_>>>()?;
                Ok(self.cx.types.build(local.ty, 0, &parts))
            }
            Form::Slice(_) => slices::stored(),
            _ => refuse("a closure, a range or an iterator cannot be stored or passed on; use it where it is made"),
        }
    }

    /// The C++ expression of a value that is about to be stored.
    fn spell_stored(&mut self, local: &Local) -> Flow<String> {
        if local.access == Access::Borrowed {
            return stored_borrow();
        }
        self.spell(local)
    }

    /// Guards against the one coercion that changes a value's type unseen: that of `Deref`.
    pub(super) fn expect_type(&mut self, local: &Local, ty: &'static Type) -> Flow<()> {
        if self.type_name(local.ty) == self.type_name(ty) {
            return Ok(());
        }
        if let Kind::Slice(_) = ty.kind {
            return slices::stored();
        }
        refuse(format!("`{}` cannot be coerced to `{}`; name the field instead", signature(local.ty), signature(ty)))
    }

    /// Guards a built-in that clones, which the device does by copying.
    pub(super) fn expect_plain_clone(&self, ty: &Type, call: &Use) -> Flow<()> {
        let Some(own) = ty.with_own_clone() else { return Ok(()) };
        let (Use { name, line, .. }, own) = (call, signature(own));
        refuse(format!(
            "`{name}` on line {line} runs the `Clone` of `{own}`, which may not copy; derive it beside `Value`, or copy the \
             value with `*`, `copied` or `[value; N]`"
        ))
    }

    fn panic_statement(&mut self, message: &str, line: u32) -> String {
        let (file, line) = self.caller.unwrap_or((self.rust.file, line));
        let code = self.cx.panic_code(PanicSite { file, line, message: message.into() });
        self.function.can_panic = true;
        self.spend(2);
        format!("{{ panic = {code}; return {{}}; }}")
    }

    pub(super) fn panic_if(&mut self, condition: &str, message: &str, line: u32) {
        let statement = self.panic_statement(message, line);
        self.line(format!("if ({condition}) {statement}"));
    }

    /// Panics unless `test` holds.
    pub(super) fn require(&mut self, test: &Local, message: &str, line: u32) -> Flow<()> {
        if test.exact() != Some(1) {
            let condition = format!("!{}", self.spell(test)?);
            self.panic_if(&condition, message, line);
        }
        Ok(())
    }

    fn panic<T>(&mut self, message: &str, line: u32) -> Flow<T> {
        let statement = self.panic_statement(message, line);
        self.line(statement);
        Err(Stop::Diverged)
    }
}
