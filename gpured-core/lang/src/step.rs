//! What the macros make of a function body: steps that name no types.
//!
//! A macro cannot see types, so wherever one matters a step refers to an [`Inferred`](super::Inferred), which rustc
//! works out. The [`Writer`](super::Writer) follows the steps with those at hand, and writes C++.
#![allow(missing_docs, reason = "each variant's text describes its fields")]

/// Names the result of a step. Register 0 holds `()`.
pub type Reg = usize;
/// A position in the function's list of what rustc inferred.
pub type InferredIndex = usize;
/// Steps to take in order.
pub type Steps = &'static [Step];

/// One function.
#[derive(Debug)]
pub struct FunctionBody {
    pub name: &'static str,
    pub file: &'static str,
    pub line: u32,
    pub module: super::Module,
    /// Whether integer overflow panics.
    pub checked: bool,
    /// The return type.
    pub returns: InferredIndex,
    pub steps: Steps,
}

/// One operation. Its result goes to the register `to`.
#[derive(Debug)]
pub enum Step {
    /// The next parameter.
    Parameter { to: Reg, ty: InferredIndex, name: &'static str, passing: Passing },
    /// A value that the host computed.
    Constant { to: Reg, value: InferredIndex },
    /// The argument of `expect`.
    Message { to: Reg, text: &'static str },
    /// What a place holds now.
    Read { to: Reg, from: Reg },
    /// The same behind any references.
    ReadThrough { to: Reg, from: Reg },
    /// The receiver of a method, or what is sliced or indexed, as it is before the other operands.
    View { to: Reg, from: Reg, is_indexed: bool },
    /// A variable with a value.
    Bind { to: Reg, from: Reg, name: &'static str, mutable: bool },
    /// A variable that gets its value and its type from an `Assign`.
    Declare { to: Reg, name: &'static str, mutable: bool },
    /// `place = value`.
    Assign { place: Reg, value: Reg },
    /// `*from`, or `from` itself if it is no reference. A pattern has no `ty` for it.
    Deref { to: Reg, from: Reg, ty: Option<InferredIndex> },
    /// `&mut from`.
    Borrow { to: Reg, from: Reg },
    /// `of.field`, which looks through references.
    Field { to: Reg, of: Reg, part: Part },
    /// A field or a fixed item in a pattern. `variant` matters only in an enum.
    Part { to: Reg, of: Reg, variant: &'static str, part: Part },
    /// `of[index]`.
    Index { to: Reg, callee: InferredIndex, of: Reg, index: Reg, line: u32 },
    /// `of[start..end]`, or `of[start..=end]`.
    Slice { to: Reg, ty: InferredIndex, of: Reg, start: Option<Reg>, end: Option<Reg>, inclusive: bool, line: u32 },
    /// A tuple, an array, a struct or a variant; fields that are not listed come from `base`.
    Build { to: Reg, ty: InferredIndex, variant: &'static str, fields: &'static [(Part, Reg)], base: Option<Reg> },
    /// `[item; N]`.
    Fill { to: Reg, ty: InferredIndex, item: Reg },
    /// `start..end` or `start..=end`.
    Range { to: Reg, start: Reg, end: Reg, inclusive: bool },
    /// `from as ty`.
    Cast { to: Reg, ty: InferredIndex, from: Reg },
    /// A function, method or operator. `receiver` is the place from which the first operand was read.
    Call { to: Reg, callee: InferredIndex, name: &'static str, operands: &'static [Reg], receiver: Reg, line: u32 },
    /// A closure, which is written out wherever it is called.
    Closure { to: Reg, closure: &'static Closure },
    /// A call of a closure.
    Invoke { to: Reg, closure: Reg, operands: &'static [Reg] },
    /// Whether `of` stands in `relation` (such as `<=`) to what a pattern names.
    Test { to: Reg, of: Reg, relation: &'static str, pattern: Pattern },
    /// Whether all tests hold, or with `any` whether one does.
    Join { to: Reg, any: bool, tests: &'static [Reg] },
    /// In how many ways a pattern matches: if `test` holds, the product over its `choices` of their alternatives' ways.
    Ways { to: Reg, test: Reg, choices: &'static [&'static [Reg]] },
    /// A guarded arm, which Rust tries for each of those ways.
    Attempts { ways: Reg, body: Steps },
    /// `if test { yes } else { no }`, for the bindings of alternative patterns.
    Select { to: Reg, test: Reg, yes: Reg, no: Reg },
    /// Two runs of steps, in the other order if the constant `swapped` holds.
    Both { first: Steps, second: Steps, swapped: Reg },
    /// A branch.
    If { test: Reg, then: Steps, otherwise: Steps },
    /// Steps that a `Break` can leave.
    Block { label: usize, body: Steps },
    /// Goes to the end of a `Block`.
    Break { label: usize },
    /// Repeats until a `Break`.
    Loop { body: Steps },
    /// Repeats with each item of an array or an iterator in the register `item`.
    For { item: Reg, over: Reg, body: Steps },
    /// Leaves the function.
    Return { value: Reg },
    /// Leaves `index_mut`.
    Lend { place: Reg },
    /// Panics.
    Panic { message: &'static str, line: u32 },
    /// Rust has proved that nothing gets here.
    Unreachable,
}

/// Whether a parameter's type is written as `T`, `&T` or `&mut T`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Passing {
    Value,
    Shared,
    Unique,
    /// A `&mut` to a reference, or to a type parameter, which may be one.
    UniqueToAny,
}

impl Passing {
    pub(crate) fn is_unique(self) -> bool {
        matches!(self, Self::Unique | Self::UniqueToAny)
    }
}

/// Names a field or an item.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    Named(&'static str),
    /// Counted from the first.
    Front(usize),
    /// Counted from the last.
    Back(usize),
}

/// What a pattern compares with.
#[derive(Debug)]
pub enum Pattern {
    /// The name of a variant, or of the struct itself.
    Variant(&'static str),
    /// A number in decimal, or a `bool`.
    Literal(&'static str),
    Constant(InferredIndex),
    /// A number of items.
    Length(usize),
}

/// A closure's steps, the registers of its parameters and that of its result.
#[derive(Debug)]
pub struct Closure {
    /// The variables that a `move` closure copies, each with the register of its copy.
    pub moved: &'static [(Reg, Reg)],
    /// Those that another closure borrows, each with the register by which it does.
    pub borrowed: &'static [(Reg, Reg)],
    pub parameters: &'static [Reg],
    pub body: Steps,
    pub result: Reg,
}
