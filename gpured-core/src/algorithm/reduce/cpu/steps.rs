//! The loops that the caller supplies: they alone know the operator and the input.

use crate::algorithm::patches::Patch;
use gpured_lang::{Cx, OperatorCode};
use std::alloc::Layout;
use std::mem::MaybeUninit;

/// The nodes that one step joins: two levels of the tree.
pub const RADIX: usize = 4;

/// Those of some nodes. As parameters, slices are known not to overlap, so that the loops become vector instructions.
pub type Bytes = [MaybeUninit<u8>];

/// The items below some nodes.
pub struct Strided<'a> {
    pub first: &'a [u64],
    /// The strides within a node, along which its `depth` items lie from number `top` on.
    pub down: &'a [isize],
    pub top: usize,
    /// At most `RADIX`, if the operator has a span.
    pub depth: usize,
    /// The strides, of which there are `step` from one node to the next.
    pub across: &'a [isize],
    pub step: usize,
    /// That of the first item, and what the next node adds to it.
    pub position: u64,
    pub position_step: usize,
    /// Whether there is one node, whose items are adjacent from `first` on.
    pub is_dense: bool,
}

/// # Safety
/// In each method, `out` is aligned and has room for the nodes that are written, and other bytes hold those that are read.
#[allow(clippy::missing_safety_doc, reason = "the trait has it")]
pub trait Steps: Sync {
    fn node(&self) -> Layout;

    /// The items of a node of `lift_spans`. `None` for an operator that folds any number of items into one node, and has
    /// only `lift_strided`, `level` and `join`.
    fn span(&self) -> Option<usize>;

    /// The operator's device version, which alone tells whether it uses positions.
    fn emit(&self, cx: &mut Cx) -> OperatorCode;

    /// Writes `count` nodes over adjacent items, from item `from` on, which has that `position`.
    unsafe fn lift_spans(&self, first: &[u64], from: usize, position: u64, count: usize, out: &mut Bytes);

    /// Writes so many rows of a width. Each is over `RADIX` rows of adjacent items.
    unsafe fn lift_rows(&self, first: &[u64], down: &[isize], position: u64, shape: [usize; 2], out: &mut Bytes);

    unsafe fn lift_strided(&self, items: &Strided<'_>, count: usize, out: &mut Bytes);

    /// Writes each leaf of `patch` to its slot. The patch starts at `first`, and has these `strides` along and across.
    unsafe fn lift_patch(&self, patch: &Patch<'_>, first: &[u64], strides: [&[isize]; 2], out: &mut Bytes);

    /// Writes the `count.div_ceil(RADIX)` nodes two levels above `count` nodes.
    unsafe fn level(&self, nodes: &Bytes, count: usize, out: &mut Bytes);

    /// Writes so many rows of a width. Each is over `RADIX` rows of `nodes`.
    unsafe fn level_across(&self, nodes: &Bytes, shape: [usize; 2], out: &mut Bytes);

    /// Makes each of `count` nodes in `left` the parent of itself and its counterpart in `right`.
    unsafe fn join(&self, left: &mut Bytes, right: &Bytes, count: usize);
}
