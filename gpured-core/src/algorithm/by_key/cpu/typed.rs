//! The only CPU code of this algorithm that is compiled anew for each operator and input.

use super::Run;
use super::bins::Bins;
use crate::algorithm::host::{Dense, Moved, fill};
use crate::algorithm::reduce::Reducer;
use crate::algorithm::reduce::cpu::{Node, Pieces, RADIX, Stack, Steps, Typed};
use crate::job::Producer;
use std::mem::MaybeUninit;
use std::slice::{from_raw_parts, from_raw_parts_mut};

pub(super) trait KeyedFolds<N>: Steps {
    /// Appends the nodes of the run's items whose key is not `hole`.
    fn lift(&self, run: &Run<'_>, hole: Option<u32>, nodes: &mut Vec<N>);

    /// Joins each item to the bin of its key, if there is one.
    fn fill(&self, run: &Run<'_>, bins: &mut Bins<N>);

    /// The tree over at least one node. `scratch` is room to work in.
    fn tree(&self, nodes: &[N], scratch: &mut Vec<N>) -> N;

    /// The same over the items of a run.
    fn tree_of_run(&self, run: &Run<'_>, scratch: &mut Option<Stack>) -> N;

    /// Makes each of `left` the parent of itself and its counterpart in `right`.
    fn join_each(&self, left: &mut [N], right: &[N]);
}

impl<I: Producer, Op: Reducer<I::Item>> Typed<'_, Op, I> {
    /// As parameters, the slices are known not to overlap, so that the loop becomes vector instructions.
    #[inline(never)]
    fn lift_adjacent(&self, first: &[u64], position: u64, nodes: &mut [MaybeUninit<Node<Op, I>>]) {
        fill(nodes, |i| self.lift(Dense(first, i), position.wrapping_add(i as u64)));
    }
}

impl<I: Producer, Op: Reducer<I::Item>> KeyedFolds<Node<Op, I>> for Typed<'_, Op, I> {
    fn lift(&self, &Run { first, line, position, keys }: &Run<'_>, hole: Option<u32>, nodes: &mut Vec<Node<Op, I>>) {
        let at = |i: usize| position.wrapping_add(i) as u64;
        if line.dense && hole.is_none() {
            nodes.reserve(keys.len());
            self.lift_adjacent(first, position as u64, &mut nodes.spare_capacity_mut()[..keys.len()]);
            // SAFETY: that has written so many more.
            unsafe { nodes.set_len(nodes.len() + keys.len()) };
        } else {
            let kept = (0..keys.len()).filter(|&i| Some(keys[i]) != hole);
            nodes.extend(kept.map(|i| self.lift(Moved(Dense(first, 0), &line.strides, i), at(i))));
        }
    }

    fn fill(&self, &Run { first, line, position, keys }: &Run<'_>, bins: &mut Bins<Node<Op, I>>) {
        let (at, parent) = (|i: usize| position.wrapping_add(i) as u64, |left, right| self.parent(left, right));
        if !Op::COMMUTES {
            unreachable!("bins lose the order of the items");
        } else if line.dense {
            bins.add_each(keys, |i| self.lift(Dense(first, i), at(i)), parent);
        } else {
            bins.add_each(keys, |i| self.lift(Moved(Dense(first, 0), &line.strides, i), at(i)), parent);
        }
    }

    fn tree(&self, nodes: &[Node<Op, I>], scratch: &mut Vec<Node<Op, I>>) -> Node<Op, I> {
        let (mut nodes, filled) = (nodes, nodes.len().div_ceil(RADIX));
        scratch.clear();
        scratch.reserve(2 * filled);
        let (mut lower, mut upper) = scratch.spare_capacity_mut().split_at_mut(filled);
        while nodes.len() > 1 {
            // SAFETY: each level has room for the one above it, and is written before it is read. Two never overlap.
            unsafe {
                self.level(bytes(nodes), nodes.len(), bytes_mut(lower));
                nodes = from_raw_parts(lower.as_ptr().cast(), nodes.len().div_ceil(RADIX));
            }
            (lower, upper) = (upper, lower);
        }
        nodes[0]
    }

    fn tree_of_run(&self, run: &Run<'_>, scratch: &mut Option<Stack>) -> Node<Op, I> {
        let pieces = Pieces::new(self, None);
        let stack = scratch.get_or_insert_with(|| pieces.stack());
        stack.pop(stack.len());
        pieces.along(run.first, run.line, run.keys.len(), run.position as u64, stack);
        // SAFETY: these steps have made it.
        unsafe { stack.top(1).typed()[0] }
    }

    fn join_each(&self, left: &mut [Node<Op, I>], right: &[Node<Op, I>]) {
        let (count, right) = (left.len(), &right[..left.len()]);
        // SAFETY: both have so many nodes, and only nodes are written.
        unsafe { self.join(bytes_mut(left), bytes(right), count) }
    }
}

fn bytes<N>(nodes: &[N]) -> &[MaybeUninit<u8>] {
    // SAFETY: any memory may be read so.
    unsafe { from_raw_parts(nodes.as_ptr().cast(), size_of_val(nodes)) }
}

/// # Safety
/// Only `N`s are written to them.
unsafe fn bytes_mut<N>(nodes: &mut [N]) -> &mut [MaybeUninit<u8>] {
    // SAFETY: the caller's promise.
    unsafe { from_raw_parts_mut(nodes.as_mut_ptr().cast(), size_of_val(nodes)) }
}
