//! Defining functions and calling them.

use std::any::TypeId;

use super::{Access, Flow, Form, Local, Stop, Writer, refuse};
use crate::{Callable, Cx, Define, FunctionBody, Inferred, Passing, Type, builtins};

/// Larger parameters are passed by reference.
const LARGEST_BY_VALUE: usize = 128;

/// A translated function.
#[derive(Clone, Default)]
pub struct Function {
    pub(super) call: Callable,
    pub(super) can_panic: bool,
    parameters: Vec<(&'static Type, Passing)>,
}

impl Function {
    /// Its call, with `arguments` for its last parameters.
    pub fn with(self, arguments: &[String]) -> Callable {
        Callable { extras: arguments.to_vec(), ..self.call }
    }
}

/// One use of a function, a method or an operator.
#[derive(Clone)]
pub struct Use {
    pub(crate) name: &'static str,
    /// Their values, the receiver's first.
    pub(crate) operands: Vec<Local>,
    /// The place of the first operand, for methods that borrow it.
    pub(crate) receiver: Local,
    pub(crate) result: &'static Type,
    pub(crate) line: u32,
}

impl Use {
    /// Another call on the same line, on which this one is built.
    pub(crate) fn derive(&self, name: &'static str, operands: &[&Local], result: &'static Type) -> Self {
        let operands: Vec<_> = operands.iter().copied().cloned().collect();
        Self { name, receiver: operands[0].clone(), operands, result, line: self.line }
    }

    pub(crate) fn unknown<T>(&self) -> Flow<T> {
        refuse(format!("`{}` on line {} has no GPU version for these types", self.name, self.line))
    }
}

/// Writes a use, and gives its result.
pub type Emit = fn(&mut Writer<'_>, &Use) -> Flow;

impl Cx {
    /// Adds a function to the unit, unless the one that `key` stands for is there already.
    pub fn translate(&mut self, key: TypeId, rust: &'static FunctionBody, inferred: &[Inferred]) -> Function {
        let outcome = match self.translated.get(&key) {
            Some(Some(function)) => return function.clone(),
            Some(None) => Err("it calls itself through other functions; use a loop instead".into()),
            None => {
                self.translated.insert(key, None);
                Writer::write(self, rust, inferred)
            }
        };
        let function = outcome.unwrap_or_else(|why| {
            let FunctionBody { name, file, line, .. } = rust;
            self.refusal.get_or_insert(format!("`{name}` at {file}:{line} cannot run on the GPU: {why}"));
            Function::default()
        });
        self.translated.insert(key, Some(function.clone()));
        function
    }
}

impl<'a> Writer<'a> {
    fn write(cx: &'a mut Cx, rust: &'static FunctionBody, inferred: &'a [Inferred]) -> Result<Function, String> {
        let mut writer = Writer {
            cx,
            rust,
            inferred,
            registers: vec![Some(Local::unit())],
            declared: Vec::new(),
            blocks: Vec::new(),
            parameters: Vec::new(),
            function: Function::default(),
            lines: Vec::new(),
            depth: 1,
            names: 0,
        };
        let returns = inferred[rust.returns].ty;
        if let Err(Stop::Refused(why)) = writer.stored_type(returns).and_then(|_| writer.run(rust.steps)) {
            return Err(why);
        }
        let returns = writer.type_name(returns);
        let lines = writer.lines.iter().filter(|(_, text)| !text.is_empty());
        let body: String = lines.map(|(depth, text)| format!("{}{text}\n", "  ".repeat(*depth))).collect();
        let call = writer.cx.define(rust.name, &returns, &writer.parameters, &body, writer.function.call.cost);
        Ok(Function { call, ..writer.function })
    }

    pub(super) fn parameter(&mut self, ty: &'static Type, hint: &str, passing: Passing) -> Flow {
        let unique = passing == Passing::Unique;
        let (type_name, name) = (self.stored_type(ty)?, self.fresh(hint));
        self.parameters.push(match unique {
            true => format!("{type_name}& {name}"),
            false if ty.size > LARGEST_BY_VALUE => format!("const {type_name}& {name}"),
            false => format!("{type_name} {name}"),
        });
        self.function.parameters.push((ty, passing));
        Ok(Local::text(ty, name).accessed(if unique { Access::Borrowed } else { Access::Stable }))
    }

    /// A built-in may answer with an expression of its operands, which must not follow later changes to a `&mut`.
    pub(super) fn call_emitted(&mut self, emit: Emit, call: &Use) -> Flow {
        let result = emit(self, call)?;
        let borrows = call.operands.iter().any(|operand| operand.access == Access::Borrowed);
        let follows = borrows && matches!(result.form, Form::Text(_));
        self.read(&if follows { result.accessed(Access::Mutable) } else { result }, call.name)
    }

    /// Calls a `#[device]` function or method.
    pub fn call(&mut self, define: Define, call: &Use) -> Flow {
        let callee = define(self.cx);
        let mut operands = Vec::new();
        for (at, (&(ty, passing), operand)) in callee.parameters.iter().zip(&call.operands).enumerate() {
            self.expect_type(operand, ty)?;
            let operand = match passing {
                // The callee would get a copy, and could hand that back as the `&mut`.
                Passing::Value if operand.access == Access::Borrowed => {
                    return refuse(format!("`{}` gets a `&mut` for a parameter that is not written as one", call.name));
                }
                Passing::Unique => self.writable(if at == 0 { &call.receiver } else { operand })?,
                _ => operand.clone(),
            };
            operands.push(self.spell(&operand)?);
        }
        let expression = callee.call.apply(&operands.iter().map(String::as_str).collect::<Vec<_>>());
        let result = self.evaluate(call.result, call.name, &expression, callee.call.cost)?;
        if callee.can_panic {
            self.function.can_panic = true;
            self.line("if (panic) return {};");
        }
        Ok(result)
    }

    /// Calls a method of a `#[device] impl` of a known trait, or builds the trait's provided method from them.
    pub fn call_member(&mut self, members: &[(&str, Define)], call: &Use) -> Flow {
        match members.iter().find(|(name, _)| *name == call.name) {
            Some(&(_, define)) => self.call(define, call),
            None => builtins::provided(self, call, &|writer, call| match members.iter().find(|it| it.0 == call.name) {
                Some(&(_, define)) => writer.call(define, call),
                None => call.unknown(),
            }),
        }
    }

    /// Writes a closure's body here.
    pub(crate) fn invoke(&mut self, closure: &Local, operands: &[Local]) -> Flow {
        let Form::Closure(closure, owned) = &closure.form else {
            return refuse("only a closure that is written in the function can be called through a variable");
        };
        for (register, variable) in owned {
            self.put(*register, Some(variable.clone()));
        }
        for (&register, operand) in closure.parameters.iter().zip(operands) {
            let operand = self.read(operand, "operand")?;
            self.put(register, Some(operand));
        }
        self.run(closure.body)?;
        self.get(closure.result)
    }
}
