//! One translation unit of CUDA C++.

use std::{any::TypeId, collections::HashMap};

use super::spelling::{Definitions, OWN_NAME, Types};
use super::value::encoded;
use super::writer::Function;
use super::{Leeway, Type, Value};

/// Functions that cost more than this are not forced inline, which bounds the time to compile.
const INLINE_COST: u32 = 4096;

fn qualifier_for(cost: u32) -> &'static str {
    if cost > INLINE_COST { "RS_LARGE_FN" } else { "RS_FN" }
}

/// The types, arguments and functions of one kernel, gathered as they are asked for.
#[derive(Default)]
pub struct Cx {
    pub(super) types: Types,
    pub(super) functions: Definitions,
    arguments: Vec<String>,
    /// The functions translated so far; `None` while one is being written.
    pub(super) translated: HashMap<(TypeId, Option<Caller>), Option<Function>>,
    /// That of the next function to be translated.
    pub(super) caller: Option<Caller>,
    panic_sites: Vec<PanicSite>,
    pub(super) refusal: Option<String>,
    pub(super) leeway: Leeway,
    pub(super) gathers: bool,
}

/// The file and the line at which `index` or `index_mut` is used. Rust reports their panics there.
pub(super) type Caller = (&'static str, u32);

/// A place in the user's Rust that can panic.
#[derive(Clone, Debug, PartialEq)]
pub struct PanicSite {
    /// The file, as `file!` gives it.
    pub file: &'static str,
    /// The line, from 1.
    pub line: u32,
    /// What went wrong.
    pub message: String,
}

/// A device function. If it panics it sets `panic` to its site's index plus one, and returns at once.
#[derive(Clone, Debug, Default)]
pub struct Callable {
    /// A rough count of its machine instructions once inlined, callees included.
    pub cost: u32,
    /// Whether it is known to give back its first operand as it is.
    pub is_identity: bool,
    pub(super) name: String,
    /// What it takes after its operands.
    pub(super) extras: Vec<String>,
}

impl Callable {
    /// The C++ expression that calls it, which needs `u32 panic` and `env` in scope.
    pub fn apply(&self, operands: &[&str]) -> String {
        let extras = self.extras.iter().map(String::as_str);
        let arguments: Vec<_> = ["panic"].into_iter().chain(operands.iter().copied()).chain(extras).collect();
        format!("{}({})", self.name, arguments.join(", "))
    }
}

impl Cx {
    /// The C++ type of `T`: trivial to copy and to construct. A tuple's fields are `_0`, `_1` and so on.
    pub fn type_name<T: Value>(&mut self) -> String {
        self.name_of(T::TYPE)
    }

    /// The same for a type that Rust may not have.
    pub fn name_of(&mut self, ty: &'static Type) -> String {
        self.types.name(ty)
    }

    /// A C++ expression with exactly the bits of `value`.
    pub fn literal<T: Value>(&mut self, value: &T) -> String {
        self.types.literal(T::TYPE, &encoded(value))
    }

    /// Adds a field to `Env`, which [`Binder::push`](super::Binder::push) fills, and returns its expression.
    pub fn argument<T: Value>(&mut self) -> String {
        self.argument_of(T::TYPE)
    }

    /// The same for a type that is known only at run time.
    pub fn argument_of(&mut self, ty: &'static Type) -> String {
        let number = self.arguments.len();
        self.arguments.push(format!(" {} a{number};", self.types.name(ty)));
        format!("env.a{number}")
    }

    /// A tuple of a type that [`Self::type_name`] gave, from its fields in Rust's order.
    pub fn record(&mut self, type_name: &str, fields: &[String]) -> String {
        let ty = self.types.named(type_name).expect("the name came from `type_name`");
        self.types.build(ty, 0, fields)
    }

    /// An `Option<T>` that holds this expression, or nothing.
    pub fn option<T: Value>(&mut self, some: Option<&str>) -> String {
        self.option_of(<Option<T> as super::DeviceType>::TYPE, some)
    }

    /// The same for the `Option` type `ty`.
    pub fn option_of(&mut self, ty: &'static Type, some: Option<&str>) -> String {
        self.types.build(ty, some.is_some().into(), some.map(String::from).as_slice())
    }

    /// Defines `returns NAME(u32& panic, params..., const Env& env) { body }`. Each parameter is a type and a name.
    pub fn function(
        &mut self,
        name_hint: &str,
        returns: &str,
        params: &[(&str, &str)],
        body: &str,
        cost: u32,
    ) -> Callable {
        self.function_with(qualifier_for(cost), name_hint, returns, params, body, cost)
    }

    /// As [`Self::function`], for a function that the compiler must not inline.
    pub fn outlined_function(
        &mut self,
        hint: &str,
        returns: &str,
        params: &[(&str, &str)],
        body: &str,
        cost: u32,
    ) -> Callable {
        self.function_with("RS_OUTLINED_FN", hint, returns, params, body, cost)
    }

    fn function_with(
        &mut self,
        qualifier: &str,
        hint: &str,
        returns: &str,
        params: &[(&str, &str)],
        body: &str,
        cost: u32,
    ) -> Callable {
        let params: String = params.iter().map(|(ty, name)| format!(", {ty} {name}")).collect();
        let definition =
            format!("{qualifier} {returns} {OWN_NAME}(u32& panic{params}, const Env& env) {{\n  {body}\n}}\n");
        Callable {
            cost,
            is_identity: false,
            name: self.functions.define('f', hint, definition),
            extras: vec!["env".into()],
        }
    }

    pub(super) fn define(&mut self, hint: &str, returns: &str, params: &[String], body: &str, cost: u32) -> Callable {
        let params: String = params.iter().map(|param| format!(", {param}")).collect();
        let definition = format!("{} {returns} {OWN_NAME}(u32& panic{params}) {{\n{body}}}\n", qualifier_for(cost));
        Callable { cost, is_identity: false, name: self.functions.define('f', hint, definition), extras: Vec::new() }
    }

    /// The value of `panic` that stands for `site`.
    pub(super) fn panic_code(&mut self, site: PanicSite) -> usize {
        if !self.panic_sites.contains(&site) {
            self.panic_sites.push(site.clone());
        }
        self.panic_sites.iter().take_while(|known| **known != site).count() + 1
    }

    /// Where the unit can panic; empty if it cannot.
    pub fn panic_sites(&self) -> &[PanicSite] {
        &self.panic_sites
    }

    /// How far the unit's results may differ from the CPU's.
    pub fn leeway(&self) -> Leeway {
        self.leeway
    }

    /// Whether it looks up an array at places that may depend on the item.
    pub fn gathers(&self) -> bool {
        self.gathers
    }

    /// What the compiler could not refuse, such as mutual recursion. The source is then of no use.
    pub fn refusal(&self) -> Option<&str> {
        self.refusal.as_deref()
    }

    /// The types, `struct Env` and the functions, to follow `gpured_kernels::LANGUAGE`.
    pub fn source(&self) -> String {
        format!("{}struct Env {{{} }};\n{}", self.types.source(), self.arguments.concat(), self.functions.text)
    }
}
