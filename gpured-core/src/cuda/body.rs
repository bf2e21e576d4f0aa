use crate::lang::{Call, Cx, Value};
use std::fmt::Write;

/// The C++ statements that turn one item of each leaf into the pipeline's item. They return false for a hole or a panic.
#[derive(Default)]
pub struct Body {
    /// The C++ type of each leaf's items, which arrive as `leaf0`, `leaf1` and so on.
    pub leaf_types: Vec<String>,
    pub statements: String,
    pub cost: u32,
    variables: usize,
}

impl Body {
    pub fn leaf<T: Value>(&mut self, cx: &mut Cx) -> String {
        self.leaf_types.push(cx.type_name::<T>());
        format!("leaf{}", self.leaf_types.len() - 1)
    }

    pub fn variable(&mut self, expression: &str) -> String {
        self.variables += 1;
        let name = format!("value{}", self.variables);
        let _ = writeln!(self.statements, "  const auto {name} = {expression};");
        name
    }

    pub fn call(&mut self, function: &Call, operands: &[&str]) -> String {
        self.cost = self.cost.saturating_add(function.cost);
        let result = self.variable(&function.apply(operands));
        self.stop_if("panic");
        result
    }

    pub fn pair<A: Value, B: Value>(&mut self, cx: &mut Cx, first: String, second: String) -> String {
        let pair = cx.type_name::<(A, B)>();
        self.variable(&cx.record(&pair, &[first, second]))
    }

    pub fn stop_if(&mut self, condition: &str) {
        let _ = writeln!(self.statements, "  if ({condition}) return false;");
    }
}
