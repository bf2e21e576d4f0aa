//! An input as C++.

use super::held::{HeldCode, Work};
use super::producer::{Presence, Producer};
use gpured_lang::{Callable, Cx, DeviceType, OperatorCode, Type, Value};
use std::fmt::Write;
use std::mem::take;
use std::ops::Range;

/// The C++ statements that turn one item of each operand into the pipeline's item. They return false for a hole or a panic.
#[derive(Default)]
pub struct Body {
    /// The C++ type of each operand's items, which arrive as `operand0`, `operand1` and so on.
    pub operand_types: Vec<String>,
    pub statements: String,
    pub cost: u32,
    variables: usize,
    /// As in `Bindings`.
    pub inlines_stage: bool,
    pub inlined: Option<Box<InlinedStage>>,
    /// As in `Bindings`. The statements are those after the last.
    pub held: Option<Vec<HeldCode>>,
}

/// The code of a stage, whose result the statements of a [`Body`] then take as a variable.
pub struct InlinedStage {
    pub input: InputCode,
    /// Those of the whole pipeline that it reads.
    pub operands: Range<usize>,
    pub operator: OperatorCode,
    pub acc: CppType,
    pub result: CppType,
}

impl InlinedStage {
    pub const VARIABLE: &str = "staged";
}

impl Body {
    pub fn inlining_a_stage() -> Self {
        Self { inlines_stage: true, ..Self::default() }
    }

    pub fn holding_stages() -> Self {
        Self { held: Some(Vec::new()), ..Self::default() }
    }

    /// Whether a stage that is about to emit its input is to be held.
    pub fn holds_next(&self) -> bool {
        self.held.is_some() && self.operand_types.is_empty()
    }

    /// Ends the statements so far with a stage that does this `work` on their `item`.
    pub fn hold(&mut self, (item, ty): (String, CppType), filters: bool, work: Work) {
        let held = self.held.as_mut().expect("it holds stages");
        let operands = held.last().map_or(0, |last| last.operands.end)..self.operand_types.len();
        let body = Self { statements: take(&mut self.statements), cost: take(&mut self.cost), ..Self::default() };
        held.push(HeldCode { input: InputCode { body, item, filters }, operands, item: ty, work });
    }

    /// Turns the statements so far into a variable of type `ty`, which is `value`, or 0 for a hole.
    pub fn enclose(&mut self, ty: &str, value: &str) -> String {
        let statements = take(&mut self.statements);
        let enclosed = self.variable(&format!("[&]() -> {ty} {{\n{statements}  return {value};\n  }}()"));
        self.stop_if("panic");
        enclosed
    }

    /// The code of a stage's `input`, and the operands that it adds to this body's.
    pub fn input_of_stage<I: Producer>(&mut self, input: &I, cx: &mut Cx) -> (InputCode, Range<usize>) {
        let (mut body, first) =
            (Self { operand_types: self.operand_types.clone(), ..Self::default() }, self.operand_types.len());
        let item = input.emit_item(cx, &mut body);
        self.operand_types.clone_from(&body.operand_types);
        (InputCode { body, item, filters: I::Presence::FILTERS }, first..self.operand_types.len())
    }

    pub fn operand<T: Value>(&mut self, cx: &mut Cx) -> String {
        self.operand_of(cx, T::TYPE)
    }

    pub fn operand_of(&mut self, cx: &mut Cx, ty: &'static Type) -> String {
        self.operand_types.push(cx.name_of(ty));
        format!("operand{}", self.operand_types.len() - 1)
    }

    pub fn variable(&mut self, expression: &str) -> String {
        self.variables += 1;
        let name = format!("value{}", self.variables);
        let _ = writeln!(self.statements, "  const auto {name} = {expression};");
        name
    }

    pub fn call(&mut self, function: &Callable, operands: &[&str]) -> String {
        self.cost = self.cost.saturating_add(function.cost);
        let result = self.variable(&function.apply(operands));
        self.stop_if("panic");
        result
    }

    /// It takes what it is given, so that no adaptor is compiled with the code to drop that. So does `keep_if`.
    pub fn map(&mut self, function: Callable, item: String) -> String {
        self.call(&function, &[&item])
    }

    pub fn keep_if(&mut self, test: Callable, item: String) -> String {
        let kept = self.call(&test, &[&item]);
        self.stop_if(&format!("!{kept}"));
        item
    }

    pub fn tuple<T: Value>(&mut self, cx: &mut Cx, fields: &[String]) -> String {
        let tuple = cx.type_name::<T>();
        self.variable(&cx.record(&tuple, fields))
    }

    /// The parameters, each after a comma, of a function that has the statements.
    pub fn parameters(&self) -> String {
        self.operand_types.iter().enumerate().map(|(i, ty)| format!(", const {ty}& operand{i}")).collect()
    }

    pub fn stop_if(&mut self, condition: &str) {
        let _ = writeln!(self.statements, "  if ({condition}) return false;");
    }
}

/// How a pipeline makes an item.
pub struct InputCode {
    pub body: Body,
    /// The expression for the item, after `body`.
    pub item: String,
    /// Whether some items may be holes.
    pub filters: bool,
}

impl InputCode {
    pub fn of<I: Producer>(input: &I, cx: &mut Cx) -> Self {
        Self::within(Body::default(), input, cx)
    }

    pub fn within<I: Producer>(mut body: Body, input: &I, cx: &mut Cx) -> Self {
        Self { item: input.emit_item(cx, &mut body), body, filters: I::Presence::FILTERS }
    }
}

/// A Rust type's counterpart.
#[derive(Clone)]
pub struct CppType {
    pub name: String,
    pub size: usize,
    pub align: usize,
    /// Which of its bytes belong to no field.
    pub padding: Vec<bool>,
}

impl CppType {
    pub fn of<T: Value>(cx: &mut Cx) -> Self {
        Self::of_type(cx, <T as DeviceType>::TYPE)
    }

    pub fn of_type(cx: &mut Cx, ty: &'static Type) -> Self {
        let (size, align) = ty.layout();
        Self { name: cx.name_of(ty), size, align, padding: ty.padding() }
    }
}
