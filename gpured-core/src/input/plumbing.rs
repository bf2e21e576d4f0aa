//! What the back ends hand to an input to get items from it.

use crate::lang::{Call, Cx, Value};
use std::fmt::Write;

/// Stands on one item of each leaf, in host memory.
pub trait Cursor: Copy {
    /// The place in `leaf`, whose items take `size` bytes: an address, or a counter's number.
    ///
    /// # Safety
    /// There is such a leaf.
    unsafe fn place(self, leaf: usize, size: usize) -> u64;
}

/// Whether a pipeline has holes, as a type, so that only one that has pays for them on the CPU.
pub trait Presence: 'static {
    const FILTERS: bool;
    type Node<A: Value>: Copy + Send + Sync;

    fn node<A: Value>(acc: Option<A>) -> Self::Node<A>;
    fn acc<A: Value>(node: Self::Node<A>) -> Option<A>;
}

pub struct WithoutHoles;

impl Presence for WithoutHoles {
    const FILTERS: bool = false;
    type Node<A: Value> = A;

    #[inline(always)]
    fn node<A: Value>(acc: Option<A>) -> A {
        acc.expect("an unfiltered input has no holes")
    }

    #[inline(always)]
    fn acc<A: Value>(node: A) -> Option<A> {
        Some(node)
    }
}

pub struct WithHoles;

impl Presence for WithHoles {
    const FILTERS: bool = true;
    type Node<A: Value> = Option<A>;

    #[inline(always)]
    fn node<A: Value>(acc: Option<A>) -> Option<A> {
        acc
    }

    #[inline(always)]
    fn acc<A: Value>(node: Option<A>) -> Option<A> {
        node
    }
}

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
