//! Formulas over the fields of another crate's numbers and vectors.

use super::scalar;
use crate::{DeviceType, Emit, Flow, Local, Use, Writer};

/// An expression over the parts of the operands.
#[derive(Clone)]
pub enum Term {
    Part(Local),
    /// A method of scalars, or `if` with a condition and two values.
    Apply(&'static str, Vec<Term>),
}

impl Term {
    fn write(&self, writer: &mut Writer<'_>, call: &Use) -> Flow {
        let (name, terms) = match self {
            Self::Part(part) => return Ok(part.clone()),
            Self::Apply(name, terms) => (*name, terms),
        };
        let operands = terms.iter().map(|term| term.write(writer, call)).collect::<Flow<Vec<_>>>()?;
        if name == "if" {
            return writer.choose(&operands[0], |_, holds| Ok(operands[if holds { 1 } else { 2 }].clone()));
        }
        let result = if super::is_comparison(name) { bool::TYPE } else { operands[0].ty };
        scalar::emit(writer, &call.derive(name, &operands.iter().collect::<Vec<_>>(), result))
    }
}

/// Builds a term from prefix notation: `term!(add (mul a b) c)`.
macro_rules! term {
    ($part:ident) => { $part.clone() };
    (($($inner:tt)+)) => { term!($($inner)+) };
    ($name:ident $($operand:tt)+) => { Term::Apply(stringify!($name), vec![$(term!($operand)),+]) };
}

/// Writes the call's result: a scalar, or else what has these parts.
pub fn result(writer: &mut Writer<'_>, call: &Use, terms: &[Term]) -> Flow {
    let mut values = terms.iter().map(|term| term.write(writer, call)).collect::<Flow<Vec<_>>>()?;
    if values.len() == 1 { Ok(values.remove(0)) } else { writer.build(call.result, 0, values) }
}

/// Writes the call if it is a compound assignment, whose operator `emit` writes.
pub fn assignment(writer: &mut Writer<'_>, call: &Use, emit: Emit) -> Option<Flow> {
    let (name, place) = (call.name.strip_suffix("_assign")?, call.receiver.target());
    let value = emit(writer, &call.derive(name, &[&call.operands[0], &call.operands[1]], place.ty));
    Some(value.and_then(|value| writer.assign(&place, &value)).map(|()| Local::unit()))
}
