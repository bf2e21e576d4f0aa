//! The only CPU code of this algorithm that is compiled anew for each operator and input.

use super::Run;
use super::bins::Bins;
use crate::algorithm::host::{Dense, Moved, fill};
use crate::algorithm::reduce::Reducer;
use crate::algorithm::reduce::cpu::{Folds, Node, RADIX, Typed};
use crate::job::Producer;
use std::mem::MaybeUninit;

pub(super) trait KeyedFolds<N>: Folds<N> {
    /// Appends the nodes of the run's items whose key is not `hole`.
    fn lift(&self, run: &Run<'_>, hole: Option<u32>, nodes: &mut Vec<N>);

    /// Joins each item to the bin of its key, if there is one.
    fn fill(&self, run: &Run<'_>, bins: &mut Bins<N>);

    /// The tree over at least one node. `scratch` is room to work in.
    fn tree(&self, nodes: &[N], scratch: &mut Vec<N>) -> N;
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
        let filled = nodes.len().div_ceil(RADIX);
        scratch.clear();
        scratch.reserve(2 * filled);
        let (lower, upper) = scratch.spare_capacity_mut().split_at_mut(filled);
        // SAFETY: `level` asks only for the nodes that it is told of.
        self.level(nodes.len(), |i| unsafe { *nodes.get_unchecked(i) }, lower);
        assert!(filled > 0);
        // SAFETY: that level has written them.
        unsafe { self.root(lower, filled, upper) }
    }
}
