//! The only CPU code of a scan that is compiled anew for each operator and input.

use crate::algorithm::host::{Dense, Moved, fill};
use crate::algorithm::reduce::Reducer;
use crate::algorithm::reduce::cpu::{self as reduce, Node};
use crate::algorithm::route::Run;
use crate::error::{Lack, Result};
use crate::job::{Presence, Producer, ProgressMeter};
use crate::memory::ArrayMut;
use std::mem::MaybeUninit;

pub trait ScanFolds<N>: Sync {
    /// Appends the nodes of the first `count` items of `run`.
    fn lift(&self, run: &Run<'_>, count: usize, nodes: &mut Vec<N>);

    /// The tree over `nodes`, which it works in. Their number is a power of two.
    fn tree(&self, nodes: &mut [N]) -> N;

    /// Replaces each of `nodes` with the tree over those up to it.
    fn scan(&self, nodes: &mut [N]);

    /// Joins each of `lefts`, the last one first, on the left of each of `nodes`.
    fn join_lefts(&self, lefts: &[N], nodes: &mut [N]);

    /// Writes the results of `prefixes` to the outputs of `run`.
    fn deliver(&self, run: &Run<'_>, prefixes: &[N]) -> Result<()>;

    /// The same with `count` answers for no items.
    fn deliver_empty(&self, run: &Run<'_>, count: usize) -> Result<()>;
}

pub struct Typed<'a, Op, I> {
    op: &'a Op,
    nodes: reduce::Typed<'a, Op, I>,
    output: &'a ArrayMut<'a>,
    meter: Option<&'a ProgressMeter<'a>>,
}

impl<'a, I: Producer, Op: Reducer<I::Item>> Typed<'a, Op, I> {
    /// # Safety
    /// Its methods will be given only places of items of `input`, in host memory. `output` is an array of results on
    /// the host, and they will be given each of its places at most once.
    pub unsafe fn new(
        op: &'a Op,
        input: &'a I,
        output: &'a ArrayMut<'a>,
        meter: Option<&'a ProgressMeter<'a>>,
    ) -> Self {
        // SAFETY: the caller's promise.
        Self { op, nodes: unsafe { reduce::Typed::new(op, input) }, output, meter }
    }

    /// As parameters, the slices are known not to overlap, so that the loop becomes vector instructions.
    #[inline(never)]
    fn lift_into(&self, first: &[u64], run: &Run<'_>, nodes: &mut [MaybeUninit<Node<Op, I>>]) {
        let (position, strides) = (run.position, &run.line.strides[..]);
        if run.line.dense {
            fill(nodes, |i| self.nodes.lift(Dense(first, i), position.wrapping_add(i as u64)));
        } else {
            fill(nodes, |i| self.nodes.lift(Moved(Dense(first, 0), strides, i), position.wrapping_add(i as u64)));
        }
    }

    #[inline(always)]
    fn write(&self, run: &Run<'_>, count: usize, result: impl Fn(usize) -> Option<Op::Out>) -> Result<()> {
        let (first, stride) = (self.output.pointer::<Op::Out>().wrapping_add(run.output), run.output_stride);
        let write = |i: usize, stride: usize| {
            let Some(result) = result(i) else { return Err(Lack::Item.at(run.output + i * stride)) };
            // SAFETY: the promise made to `new`.
            unsafe { first.add(i * stride).write(result) };
            Ok(())
        };
        // With a known stride the loop becomes vector instructions.
        match stride {
            1 => (0..count).try_for_each(|i| write(i, 1))?,
            _ => (0..count).try_for_each(|i| write(i, stride))?,
        }
        self.meter.inspect(|meter| meter.advance(count));
        Ok(())
    }
}

impl<I: Producer, Op: Reducer<I::Item>> ScanFolds<Node<Op, I>> for Typed<'_, Op, I> {
    fn lift(&self, run: &Run<'_>, count: usize, nodes: &mut Vec<Node<Op, I>>) {
        nodes.reserve(count);
        self.lift_into(run.first, run, &mut nodes.spare_capacity_mut()[..count]);
        // SAFETY: that has written so many more.
        unsafe { nodes.set_len(nodes.len() + count) };
    }

    fn tree(&self, mut nodes: &mut [Node<Op, I>]) -> Node<Op, I> {
        while nodes.len() > 1 {
            let half = nodes.len() / 2;
            (0..half).for_each(|i| nodes[i] = self.nodes.parent(nodes[2 * i], nodes[2 * i + 1]));
            nodes = &mut nodes[..half];
        }
        nodes[0]
    }

    fn scan(&self, nodes: &mut [Node<Op, I>]) {
        let parent = |left, right| self.nodes.parent(left, right);
        if Op::COMMUTES {
            return (1..nodes.len()).for_each(|i| nodes[i] = parent(nodes[i - 1], nodes[i]));
        }
        // The lowest three levels at once, since their runs are too short for vector instructions.
        let (whole, rest) = nodes.as_chunks_mut::<8>();
        for eight in whole {
            for (left, right) in
                [(0, 1), (2, 3), (4, 5), (6, 7), (1, 2), (1, 3), (5, 6), (5, 7), (3, 4), (3, 5), (3, 6), (3, 7)]
            {
                eight[right] = parent(eight[left], eight[right]);
            }
        }
        let join_halves = |nodes: &mut [Node<Op, I>], mut size: usize| {
            while size < nodes.len() {
                for (left, right) in nodes.chunks_mut(2 * size).filter_map(|pair| pair.split_at_mut_checked(size)) {
                    let left = left[size - 1];
                    right.iter_mut().for_each(|node| *node = parent(left, *node));
                }
                size *= 2;
            }
        };
        join_halves(rest, 1);
        join_halves(nodes, 8);
    }

    fn join_lefts(&self, lefts: &[Node<Op, I>], nodes: &mut [Node<Op, I>]) {
        let parent = |left, right| self.nodes.parent(left, right);
        if Op::COMMUTES {
            let Some(left) = lefts.iter().copied().reduce(parent) else { return };
            return nodes.iter_mut().for_each(|node| *node = parent(left, *node));
        }
        let (rest, fours) = lefts.as_rchunks::<4>();
        for &[a, b, c, d] in fours.iter().rev() {
            nodes.iter_mut().for_each(|node| *node = parent(a, parent(b, parent(c, parent(d, *node)))));
        }
        for &left in rest.iter().rev() {
            nodes.iter_mut().for_each(|node| *node = parent(left, *node));
        }
    }

    fn deliver(&self, run: &Run<'_>, prefixes: &[Node<Op, I>]) -> Result<()> {
        self.write(run, prefixes.len(), |i| match I::Presence::acc(prefixes[i]) {
            Some(acc) => Some(self.op.finish_root(acc)),
            None => self.op.for_empty_group(),
        })
    }

    fn deliver_empty(&self, run: &Run<'_>, count: usize) -> Result<()> {
        self.write(run, count, |_| self.op.for_empty_group())
    }
}
