//! Takes the steps one by one.

use std::rc::Rc;

use super::calls::{INDEXING, LARGEST_BY_VALUE, Use};
use super::parts::{part_index, variant_index};
use super::{Access, Flow, Form, Local, Stop, Writer, refuse, stored_borrow};
use crate::builtins::{self, Iter};
use crate::probe::Callee;
use crate::step::{InferredIndex, Reg, Steps};
use crate::types::Kind;
use crate::{DeviceType, Inferred, Step, Type};

impl<'a> Writer<'a> {
    pub(super) fn run(&mut self, steps: Steps) -> Flow<()> {
        steps.iter().try_for_each(|step| self.take(step))
    }

    fn inferred(&self, index: InferredIndex) -> &'a Inferred<'a> {
        &self.inferred[index]
    }

    /// A variable that no branch assigned is read only where no branch arrives.
    pub(super) fn get(&mut self, register: Reg) -> Flow {
        let local = self.registers.get(register).cloned().flatten();
        local.map_or_else(|| self.unreachable(), Ok)
    }

    fn get_all(&mut self, registers: &[Reg]) -> Flow<Vec<Local>> {
        registers.iter().map(|&register| self.get(register)).collect()
    }

    pub(super) fn put(&mut self, register: Reg, local: Option<Local>) {
        if self.registers.len() <= register {
            self.registers.resize(register + 1, None);
        }
        self.registers[register] = local;
    }

    fn unreachable<T>(&mut self) -> Flow<T> {
        self.line("return {};");
        Err(Stop::Diverged)
    }

    fn take(&mut self, step: &'static Step) -> Flow<()> {
        let (to, local) = match *step {
            Step::Parameter { to, ty, name, passing } => (to, self.parameter(self.inferred(ty), name, passing)?),
            Step::Constant { to, value } => {
                (to, self.constant(self.inferred(value).ty, &self.inferred(value).bytes())?)
            }
            Step::Message { to, text } => (to, Local::new(<()>::TYPE, Form::Message(text))),
            Step::Read { to, from } => (to, self.get(from).and_then(|from| self.read(&from, "read"))?),
            Step::ReadThrough { to, from } => (to, self.get(from).and_then(|from| self.read(&from.target(), "read"))?),
            Step::View { to, from, is_indexed } => match self.get(from)? {
                // Rust looks at an array only once it has the index.
                of if is_indexed && matches!(of.ty.kind, Kind::Array(..)) => (to, of),
                of => (to, self.view(&of)),
            },
            Step::Bind { to, from, name, mutable } => {
                (to, self.get(from).and_then(|from| self.bind(&from, name, mutable))?)
            }
            Step::Deref { to, from, ty } => match ty.is_some_and(|ty| self.inferred(ty).nested != 0) {
                true => (to, self.get(from)?.dereferenced()),
                false => (to, self.get(from)?.target()),
            },
            Step::Borrow { to, from } => (to, self.get(from).and_then(|from| self.borrow(&from))?),
            Step::Field { to, of, part } => (to, self.get(of).and_then(|of| self.field(&of.target(), part))?),
            Step::Part { to, of, variant, part } => {
                let of = self.get(of)?;
                let variant = variant_index(of.ty, variant)?;
                match of.form {
                    Form::Slice(_) => (to, self.part_of_slice(&of, part)?),
                    _ => (to, self.part(&of, variant, part_index(of.ty, variant, part)?)?),
                }
            }
            Step::Index { to, callee, of, index, line } => {
                let (inferred, of, index) = (self.inferred(callee), self.get(of)?, self.get(index)?);
                let Some(Callee::Emitted(emit)) = inferred.callee else { return refuse("this cannot be indexed") };
                let call = Use::new(INDEXING, vec![of.clone(), index], of, inferred.ty, line);
                (to, emit(self, &Use { inner_references: inferred.inner_references, ..call })?)
            }
            Step::Slice { to, ty, of, start, end, inclusive, line } => {
                let (of, [start, end]) = (self.get(of)?, [start, end].map(|end| end.map(|end| self.get(end))));
                let ends = (start.transpose()?, end.transpose()?, inclusive);
                (to, self.checked_slice(self.inferred(ty).ty, &of, ends, line)?)
            }
            Step::Build { to, ty, variant, fields, base } => {
                let fields = fields.iter().map(|&(part, value)| Ok((part, self.get(value)?))).collect::<Flow<_>>()?;
                let base = base.map(|base| self.get(base)).transpose()?;
                (to, self.build_from(self.inferred(ty).ty, variant, fields, base)?)
            }
            Step::Fill { to, ty, item } => {
                let item = self.get(item)?;
                (to, self.array(self.inferred(ty).ty, |_, _| Ok(item))?)
            }
            Step::Range { to, start, end, inclusive } => {
                let range = Iter::Range { start: self.get(start)?, end: self.get(end)?, inclusive };
                (to, Local::new(const { &Type::iterator(<()>::TYPE) }, Form::Iter(Rc::new(range))))
            }
            Step::Cast { to, ty, from } => {
                (to, self.get(from).and_then(|from| builtins::cast(self, &from, self.inferred(ty).ty))?)
            }
            Step::Call { to, callee, name, operands, receiver, line } => {
                let (inferred, operands, receiver) =
                    (self.inferred(callee), self.get_all(operands)?, self.get(receiver)?);
                let Inferred { references, unique, nested, inner_references, .. } = *inferred;
                let operands = operands.iter().enumerate().map(|(at, operand)| self.as_passed(operand, at, inferred));
                let operands = operands.collect::<Flow<_>>()?;
                let receiver = if references & !unique & 1 == 1 { receiver.target() } else { receiver };
                let call = Use::new(name, operands, receiver, inferred.ty, line);
                let call = Use { references, unique, nested, inner_references, ..call };
                let result = match inferred.callee {
                    Some(Callee::Emitted(emit)) => self.call_emitted(emit, &call)?,
                    Some(Callee::Defined(define)) => self.call(define, &call)?,
                    Some(Callee::Unmarked(function)) => {
                        return refuse(format!("`{name}` on line {line} is `{function}`, which needs `#[device]`"));
                    }
                    None => return refuse(format!("`{name}` cannot be called")),
                };
                // Writes to a copy would be lost.
                if inferred.gives_unique && result.access != Access::Borrowed {
                    return stored_borrow();
                }
                (to, result)
            }
            Step::Closure { to, closure } => {
                // A variable that has no value yet only shares its name with something in the closure.
                for &(from, view) in closure.borrowed {
                    let viewed = self.registers.get(from).cloned().flatten().map(|variable| self.view(&variable));
                    self.put(view, viewed);
                }
                let value = |&(from, copy): &(Reg, Reg)| Some((copy, self.registers.get(from)?.clone()?));
                let borrowing = Form::Closure(closure, closure.moved.iter().filter_map(value).collect());
                (to, self.copy_closure(&Local::new(<()>::TYPE, borrowing))?)
            }
            Step::Invoke { to, closure, operands } => {
                let (closure, operands) = (self.get(closure)?, self.get_all(operands)?);
                (to, self.invoke(&closure, &operands)?)
            }
            Step::Test { to, of, relation, ref pattern } => {
                (to, self.get(of).and_then(|of| self.test(&of, relation, pattern))?)
            }
            Step::Join { to, any, tests } => (to, self.get_all(tests).and_then(|tests| self.join(any, &tests))?),
            Step::Ways { to, test, choices } => {
                let choices = choices.iter().map(|ways| self.get_all(ways)).collect::<Flow<Vec<_>>>()?;
                (to, self.get(test).and_then(|test| self.ways(&test, &choices))?)
            }
            Step::Attempts { ways, body } => {
                return self.get(ways).and_then(|ways| self.attempt(&ways, |writer| writer.run(body)));
            }
            Step::Select { to, test, yes, no } => {
                let (test, yes, no) = (self.get(test)?, self.get(yes)?, self.get(no)?);
                (to, self.select(&test, &yes, &no)?)
            }
            Step::Declare { to, name, mutable } => {
                let variable = self.declare(name, mutable);
                self.declared.retain(|(register, _)| *register != to);
                self.declared.push((to, variable));
                self.put(to, None);
                return Ok(());
            }
            Step::Assign { place, value } => return self.assign_register(place, value),
            Step::Both { first, second, swapped } => {
                let order = if self.get(swapped)?.exact() == Some(1) { [second, first] } else { [first, second] };
                return order.into_iter().try_for_each(|steps| self.run(steps));
            }
            Step::If { test, then, otherwise } => {
                let test = self.get(test)?;
                return self.branch(&test, |writer, side| writer.run(if side { then } else { otherwise }));
            }
            Step::Block { label, body } => return self.block(label, |writer| writer.run(body)),
            Step::Break { label } => return self.leave(label),
            Step::Loop { body } => return self.forever(|writer| writer.run(body)),
            Step::For { item, over, body } => {
                let over = self.get(over)?;
                return builtins::for_each(self, &over, |writer, value| {
                    writer.put(item, Some(value));
                    writer.run(body)
                });
            }
            Step::Return { value } => return self.give_back(value),
            Step::Lend { place } => return self.lend(place),
            Step::Panic { message, line } => return self.panic(message, line),
            Step::Unreachable => return self.unreachable(),
        };
        self.put(to, Some(local));
        Ok(())
    }

    fn assign_register(&mut self, place: Reg, value: Reg) -> Flow<()> {
        let value = self.get(value)?;
        let Some(at) = self.declared.iter().position(|(register, _)| *register == place) else {
            return self.get(place).and_then(|place| self.assign(&place, &value));
        };
        let (_, mut variable) = self.declared.swap_remove(at);
        self.set(&mut variable, &value)?;
        self.put(place, variable.value().ok());
        self.declared.push((place, variable));
        Ok(())
    }

    fn lend(&mut self, place: Reg) -> Flow<()> {
        let place = self.get(place)?;
        self.expect_type(&place, self.inferred(self.rust.returns).ty)?;
        let place = self.spell(&place)?;
        self.note_write(&place);
        self.function.returns_place = true;
        self.line(format!("return &{place};"));
        Err(Stop::Diverged)
    }

    fn give_back(&mut self, value: Reg) -> Flow<()> {
        let value = self.get(value)?;
        self.expect_type(&value, self.inferred(self.rust.returns).ty)?;
        let mut text = self.spell(&value)?;
        // Without a last copy, C++ can build a large result where the caller wants it.
        let copying = format!("const {} {text} = ", self.type_name(value.ty));
        let copied = self.lines.last().and_then(|(_, line)| line.strip_prefix(&copying)?.strip_suffix(';'));
        if let Some(original) = copied.filter(|_| value.ty.size > LARGEST_BY_VALUE) {
            text = original.into();
            self.lines.pop();
        }
        self.line(format!("return {text};"));
        Err(Stop::Diverged)
    }
}
