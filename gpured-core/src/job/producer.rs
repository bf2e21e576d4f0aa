//! What algorithms need of a typed input.

use super::bindings::Bindings;
use super::code::Body;
use crate::error::Result;
use crate::memory::Shape;
use gpured_lang::{Binder, Cx, Value};

/// Makes items from operands. Every `Input` is one. Its methods visit the operands and the captures in one order.
pub trait Producer: Sync {
    type Item: Value;
    type Presence: Presence;
    const OPERANDS: usize;
    /// Whether it is a stage, with no adaptor after it.
    const IS_STAGE: bool = false;
    /// For keys, whether each names a group by the way that it is made.
    const IS_IN_RANGE: bool = false;

    /// Adds the operands and the captures, and gives the shape of the items.
    fn bind_operands<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape>;

    /// Writes the C++ that makes an item, and gives its expression.
    fn emit_item(&self, cx: &mut Cx, body: &mut Body) -> String;

    /// Makes an item on the CPU; `None` for a hole.
    ///
    /// # Safety
    /// `cursor` stands on an item of each operand, and those are in host memory.
    unsafe fn produce(&self, cursor: impl Cursor) -> Option<Self::Item>;
}

/// What `input` reads. `bind_rest` adds the captures of what follows it.
#[inline]
pub fn bind<'a>(input: &'a impl Producer, bind_rest: impl FnOnce(&mut Binder<'a>)) -> Result<Bindings<'a>> {
    let mut bindings = Bindings::default();
    input.bind_operands(&mut bindings)?;
    bind_rest(&mut bindings.captures);
    bindings.admit_tables()?;
    Ok(bindings)
}

/// Stands on one item of each operand, in host memory.
pub trait Cursor: Copy {
    /// The place in `operand`, whose items take `size` bytes: an address, or a counter's number.
    ///
    /// # Safety
    /// There is such an operand.
    #[inline(always)]
    unsafe fn place(self, operand: usize, size: usize) -> u64 {
        // SAFETY: the caller's promise.
        let (origin, offset) = unsafe { self.origin_and_offset(operand, size) };
        origin.wrapping_add(offset as u64)
    }

    /// The place in two parts, the first of which a loop does not change. The compiler makes vector loads only if a
    /// pointer is made from that part alone.
    ///
    /// # Safety
    /// As for `place`.
    unsafe fn origin_and_offset(self, operand: usize, size: usize) -> (u64, isize);
}

/// Whether a pipeline has holes, as a type, so that only one that has pays for them on the CPU.
pub trait Presence: 'static {
    const FILTERS: bool;
    type Node<A: Value>: Copy + Send + Sync;

    fn node<A: Value>(acc: Option<A>) -> Self::Node<A>;
    fn acc<A: Value>(node: Self::Node<A>) -> Option<A>;
}

/// What `Unfiltered` asks of an input's presence.
#[diagnostic::on_unimplemented(
    message = "`zip`, `enumerate` and `collect_into` cannot follow `filter` or `filter_map`",
    label = "this input has holes"
)]
pub trait HoleFree {}

pub struct WithoutHoles;

impl HoleFree for WithoutHoles {}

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
