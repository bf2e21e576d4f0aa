//! Defining functions and calling them.

use std::any::TypeId;

use super::{Access, Flow, Form, Local, Stop, Writer, refuse, stored_borrow};
use crate::cx::Caller;
use crate::types::Kind;
use crate::{Callable, Cx, Define, FunctionBody, Inferred, Passing, Type, builtins};

/// Larger parameters are passed by reference.
pub(super) const LARGEST_BY_VALUE: usize = 128;
/// The same in a function that gathers, which would first copy them to the stack.
pub(super) const LARGEST_UNGATHERED: usize = 16;

/// The name of a [`Use`] of `Index` or `IndexMut`.
pub(super) const INDEXING: &str = "[]";

/// A translated function.
#[derive(Clone, Default)]
pub struct Function {
    pub(super) call: Callable,
    pub(super) can_panic: bool,
    /// Whether it or a callee looks up an array at places that may depend on the item.
    pub(super) gathers: bool,
    /// Whether it or a callee uses an impl of which references to the same types may have another.
    has_own_operator: bool,
    /// The sum of `DeviceType::INNER_REFERENCES` over its parameters and its result.
    inner_references: u64,
    parameters: Vec<(&'static Type, Passing)>,
    /// `None` if it was refused.
    returns: Option<&'static Type>,
    /// Whether it gives the address of its result.
    pub(super) returns_place: bool,
}

impl Function {
    /// Its call, with `arguments` for its last parameters.
    pub fn with(self, arguments: Vec<String>) -> Callable {
        Callable { extras: arguments, ..self.call }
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
    /// A bit for each operand that is a reference in Rust.
    pub(crate) references: u16,
    /// The same for a `&mut`, and for a reference to a reference.
    pub(crate) unique: u16,
    pub(crate) nested: u16,
    /// The sum of `DeviceType::INNER_REFERENCES` over the operands and the result.
    pub(crate) inner_references: u64,
    /// In `min`, `max` and `clamp` of `Ord`: the type's `PartialOrd`, by which `std` decides them.
    pub(crate) order: Option<Emit>,
}

impl Use {
    pub(crate) fn new(
        name: &'static str,
        operands: Vec<Local>,
        receiver: Local,
        result: &'static Type,
        line: u32,
    ) -> Self {
        Self {
            name,
            operands,
            receiver,
            result,
            line,
            references: 0,
            unique: 0,
            nested: 0,
            inner_references: 0,
            order: None,
        }
    }

    /// Another call on the same line, on which this one is built.
    pub(crate) fn derive(&self, name: &'static str, operands: &[&Local], result: &'static Type) -> Self {
        let operands: Vec<_> = operands.iter().copied().cloned().collect();
        let receiver = operands[0].clone();
        Self::new(name, operands, receiver, result, self.line)
    }

    /// The place behind operand `at` of a function like `mem::swap`, whose first operand settles the type of that.
    pub(crate) fn lent_place(&self, at: usize) -> Flow {
        let is_of_a_borrow = self.nested & 1 == 1 && self.operands[at].outer_borrows > 0;
        if is_of_a_borrow { stored_borrow() } else { Ok(self.operands[at].target()) }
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
        let key @ (_, caller) = (key, self.caller.take());
        let outcome = match self.translated.get(&key) {
            Some(Some(function)) => return function.clone(),
            Some(None) => Err("it calls itself through other functions; use a loop instead".into()),
            None => {
                self.translated.insert(key, None);
                Writer::write(self, rust, inferred, caller)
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
    fn write(
        cx: &'a mut Cx,
        rust: &'static FunctionBody,
        inferred: &'a [Inferred<'a>],
        caller: Option<Caller>,
    ) -> Result<Function, String> {
        if let Some(name) = inferred.iter().find_map(|it| it.misleading_name) {
            return Err(format!(
                "`{name}` is not a variant by the name that it was declared with; use that, or for a constant upper case"
            ));
        }
        let mut writer = Writer {
            cx,
            rust,
            inferred,
            caller,
            changes: Default::default(),
            user_calls: 0,
            call_flags: Vec::new(),
            registers: vec![Some(Local::unit())],
            declared: Vec::new(),
            blocks: Vec::new(),
            parameters: Vec::new(),
            function: Function { inner_references: inferred[rust.returns].inner_references, ..Function::default() },
            lines: Vec::new(),
            depth: 1,
            repeats: 1,
            names: 0,
        };
        let returns = inferred[rust.returns].ty;
        if let Err(Stop::Refused(why)) = writer.stored_type(returns).and_then(|_| writer.run(rust.steps)) {
            return Err(why);
        }
        writer.settle_views();
        writer.function.returns = Some(returns);
        let returns = writer.type_name(returns) + if writer.function.returns_place { "*" } else { "" };
        let lines = writer.lines.iter().filter(|(_, text)| !text.is_empty());
        let body: String = lines.map(|(depth, text)| format!("{}{text}\n", "  ".repeat(*depth))).collect();
        let largest = if writer.function.gathers { LARGEST_UNGATHERED } else { LARGEST_BY_VALUE };
        let declare = |((type_name, name), &(ty, passing)): (&(String, String), &(&Type, Passing))| match passing {
            _ if matches!(ty.kind, Kind::Slice(_)) => format!("{type_name} {name}"),
            _ if passing.is_unique() => format!("{type_name}& {name}"),
            _ if ty.size > largest => format!("const {type_name}& {name}"),
            _ => format!("{type_name} {name}"),
        };
        let parameters: Vec<_> = writer.parameters.iter().zip(&writer.function.parameters).map(declare).collect();
        writer.cx.gathers |= writer.function.gathers;
        let call = writer.cx.define(rust.name, &returns, &parameters, &body, writer.function.call.cost);
        Ok(Function { call, ..writer.function })
    }

    pub(super) fn parameter(&mut self, inferred: &Inferred, hint: &str, passing: Passing) -> Flow {
        let (ty, unique) = (inferred.ty, passing.is_unique());
        self.function.inner_references = self.function.inner_references.wrapping_add(inferred.inner_references);
        let is_slice = matches!(ty.kind, Kind::Slice(_));
        let (type_name, name) = (if is_slice { self.type_name(ty) } else { self.stored_type(ty)? }, self.fresh(hint));
        self.parameters.push((type_name, name.clone()));
        self.function.parameters.push((ty, passing));
        let local = Local::text(ty, name).accessed(if unique { Access::Borrowed } else { Access::Stable });
        if is_slice { self.whole_slice(ty, &local) } else { Ok(local) }
    }

    /// Operand `at` of a `call` as Rust has it, since no step tells that a `&mut` was coerced to another reference.
    pub(super) fn as_passed(&mut self, operand: &Local, at: usize, call: &Inferred) -> Flow {
        match [call.references & !call.unique, call.nested].map(|bits| bits >> at & 1 == 1) {
            [true, _] if operand.access == Access::Borrowed => self.read(&operand.target(), "shared"),
            [_, false] => self.copy_closure(&Local { outer_borrows: 0, ..operand.clone() }),
            _ => Ok(operand.clone()),
        }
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
        self.call_defined(&callee, call)
    }

    fn call_defined(&mut self, callee: &Function, call: &Use) -> Flow {
        let (Use { name, line, .. }, mut operands) = (call, Vec::new());
        if callee.has_own_operator && callee.inner_references != call.inner_references {
            return refuse(format!(
                "`{name}` on line {line} has references inside an operand, so it may use another `impl` than the one with \
                 `#[device]`; pass the values"
            ));
        }
        for (at, (&(ty, passing), operand)) in callee.parameters.iter().zip(&call.operands).enumerate() {
            let is_slice = matches!(ty.kind, Kind::Slice(_));
            if !is_slice {
                self.expect_type(operand, ty)?;
            }
            let operand = match passing {
                // The callee would get a copy, and could hand that back as the `&mut`.
                Passing::Value if operand.access == Access::Borrowed || call.unique >> at & 1 == 1 => {
                    return refuse(format!("`{}` gets a `&mut` for a parameter that is not written as one", call.name));
                }
                // The callee is translated for the target, and would take its operators for those of the reference.
                Passing::Value
                    if call.references >> at & 1 == 1 && callee.has_own_operator && ty.as_scalar().is_none() =>
                {
                    return refuse(format!(
                        "`{name}` on line {line} gets a reference for a type parameter; pass the value"
                    ));
                }
                Passing::UniqueToAny if operand.outer_borrows > 0 => return stored_borrow(),
                Passing::Unique | Passing::UniqueToAny => {
                    self.writable(if at == 0 { &call.receiver } else { operand })?
                }
                // It is coerced to the reference that the target holds, and the callee may get that target too.
                Passing::Shared if call.nested >> at & 1 == 1 => self.read(&operand.target(), "shared")?,
                _ => operand.clone(),
            };
            operands.push(if is_slice { self.spell_slice(ty, &operand) } else { self.spell(&operand) }?);
        }
        let expression = callee.call.apply(&operands.iter().map(String::as_str).collect::<Vec<_>>());
        let result = if callee.returns_place {
            let (ty, address) = (self.type_name(call.result), self.fresh("place"));
            self.spend(callee.call.cost);
            self.line(format!("{ty}* const {address} = {expression};"));
            Local::text(call.result, format!("(*{address})")).accessed(Access::Mutable)
        } else {
            self.evaluate(call.result, call.name, &expression, callee.call.cost)?
        };
        self.user_calls += 1;
        self.function.has_own_operator |= callee.has_own_operator;
        self.function.gathers |= callee.gathers;
        if callee.can_panic {
            self.function.can_panic = true;
            self.line("if (panic) return {};");
        }
        Ok(result)
    }

    /// Calls a method of a `#[device] impl` of a known trait, or builds the trait's provided method from them.
    pub fn call_member(&mut self, members: &[(&'static str, Define)], call: &Use) -> Flow {
        if let (INDEXING, &[(name, define)]) = (call.name, members) {
            return self.call_index(define, &Use { name, ..call.clone() });
        }
        // `Ord` for references has the provided methods, whatever their targets have.
        let is_provided = call.order.is_some() && call.references & 1 == 1;
        let find = |name| members.iter().find(|member| member.0 == name).map(|member| member.1);
        let member = |writer: &mut Writer<'_>, define: Define, part: &Use| {
            let mut callee = define(writer.cx);
            // Outer references make no difference to a comparison.
            callee.has_own_operator |=
                !builtins::is_comparison(part.name) || callee.inner_references != call.inner_references;
            writer
                .call_defined(&callee, &Use { references: 0, inner_references: call.inner_references, ..part.clone() })
        };
        match find(call.name).filter(|_| !is_provided) {
            Some(define) => member(self, define, call),
            None => builtins::provided(self, call, &|writer, part| match find(part.name) {
                Some(define) => member(writer, define, part),
                None => part.unknown(),
            }),
        }
    }

    fn call_index(&mut self, define: Define, call: &Use) -> Flow {
        self.cx.caller = self.caller.or(Some((self.rust.file, call.line)));
        let callee = define(self.cx);
        // An index with references inside may have an `impl` of its own.
        let Some(result) = callee.returns.filter(|_| call.inner_references == 0) else { return call.unknown() };
        let item =
            self.call_defined(&callee, &Use { result, inner_references: callee.inner_references, ..call.clone() })?;
        Ok(if callee.returns_place { item } else { item.accessed(Access::Indexed) })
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
        for flag in self.call_flags.clone() {
            self.line(format!("{flag} = true;"));
        }
        let caller = self.caller.take();
        let outcome = self.run(closure.body);
        self.caller = caller;
        outcome.and_then(|()| self.get(closure.result))
    }
}
