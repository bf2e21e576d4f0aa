//! What an input needs to make its items on the CPU.

use crate::lang::Value;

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
