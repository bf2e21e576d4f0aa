//! The lowest levels of the tree: the only CPU code that is compiled anew for each operator and input.
//!
//! Each step is one plain loop over arrays, which the compiler turns into vector instructions. Whatever else can be done
//! without the types is left to `pieces`, since each line here adds to the time that users wait for rustc.

use super::steps::{Bytes, RADIX, Steps, Strided};
use crate::algorithm::host::{Dense, Moved, fill};
use crate::algorithm::patches::Patch;
use crate::algorithm::reduce::Reducer;
use crate::job::{Cursor, Presence, Producer};
use gpured_lang::{Cx, OperatorCode};
use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::slice::from_raw_parts_mut;

pub struct Typed<'a, Op, I> {
    op: &'a Op,
    input: &'a I,
}

pub type Node<Op, I> = <<I as Producer>::Presence as Presence>::Node<<Op as Reducer<<I as Producer>::Item>>::Acc>;

impl<'a, I: Producer, Op: Reducer<I::Item>> Typed<'a, Op, I> {
    /// Two steps at once spare a small node most of its stores.
    const SPAN: usize = if size_of::<Node<Op, I>>() == 4 { RADIX * RADIX } else { RADIX };

    /// # Safety
    /// Its methods will be given only places of items of `input`, in host memory.
    pub unsafe fn new(op: &'a Op, input: &'a I) -> Self {
        Self { op, input }
    }

    #[inline(always)]
    pub fn lift(&self, cursor: impl Cursor, position: u64) -> Node<Op, I> {
        // SAFETY: the promise made to `new`.
        match unsafe { self.input.produce(cursor) } {
            Some(item) => I::Presence::node(Some(self.op.lift_item(item, position))),
            None => I::Presence::node(None),
        }
    }

    #[inline(always)]
    pub fn parent(&self, left: Node<Op, I>, right: Node<Op, I>) -> Node<Op, I> {
        match (I::Presence::acc(left), I::Presence::acc(right)) {
            (Some(left), Some(right)) => I::Presence::node(Some(self.op.combine_pair(left, right))),
            (Some(_), None) => left,
            (None, _) => right,
        }
    }

    /// The node over `count` items, for an operator that folds them one by one.
    #[inline(always)]
    fn fold<C: Cursor>(&self, count: usize, cursor: impl Fn(usize) -> C, position: u64) -> Node<Op, I> {
        // SAFETY: the promise made to `new`.
        let item = |i: usize| Some((unsafe { self.input.produce(cursor(i)) }?, position.wrapping_add(i as u64)));
        let mut items = (0..count).filter_map(item);
        let Some((first, at)) = items.next() else { return I::Presence::node(None) };
        let mut acc = self.op.lift_item(first, at);
        items.for_each(|(item, at)| self.op.fold_item(&mut acc, item, at));
        I::Presence::node(Some(acc))
    }

    /// The tree over one to four nodes. Where `count` is known to be four, it has no branches.
    #[inline(always)]
    fn few(&self, count: usize, node: impl Fn(usize) -> Node<Op, I>) -> Node<Op, I> {
        let mut left = node(0);
        if count > 1 {
            left = self.parent(left, node(1));
        }
        if count > 2 {
            let mut right = node(2);
            if count > 3 {
                right = self.parent(right, node(3));
            }
            left = self.parent(left, right);
        }
        left
    }

    /// # Safety
    /// `bytes` have room for `count` aligned nodes from number `first` on.
    #[inline(always)]
    unsafe fn slots(bytes: &mut Bytes, first: usize, count: usize) -> &mut [MaybeUninit<Node<Op, I>>] {
        // SAFETY: the caller's promise.
        unsafe { from_raw_parts_mut(bytes.as_mut_ptr().cast::<MaybeUninit<Node<Op, I>>>().add(first), count) }
    }

    /// # Safety
    /// `bytes` have a node at `index`.
    #[inline(always)]
    unsafe fn read(bytes: &Bytes, index: usize) -> Node<Op, I> {
        // SAFETY: the caller's promise.
        unsafe { bytes.as_ptr().cast::<Node<Op, I>>().add(index).read() }
    }
}

impl<I: Producer, Op: Reducer<I::Item>> Steps for Typed<'_, Op, I> {
    fn node(&self) -> Layout {
        Layout::new::<Node<Op, I>>()
    }

    fn span(&self) -> Option<usize> {
        if Op::FOLDS_ITEMS { None } else { Some(Self::SPAN) }
    }

    fn emit(&self, cx: &mut Cx) -> OperatorCode {
        self.op.emit_functions(cx)
    }

    unsafe fn lift_spans(&self, first: &[u64], from: usize, position: u64, count: usize, out: &mut Bytes) {
        let leaf = |i: usize| self.lift(Dense(first, from.wrapping_add(i)), position.wrapping_add(i as u64));
        let four = |i: usize| self.few(RADIX, |k| leaf(i.wrapping_mul(RADIX).wrapping_add(k)));
        // SAFETY: the caller's promise.
        let out = unsafe { Self::slots(out, 0, count) };
        if Op::FOLDS_ITEMS {
            unreachable!("it has no span");
        } else if Self::SPAN == RADIX {
            fill(out, four);
        } else {
            fill(out, |i| self.few(RADIX, |k| four(i.wrapping_mul(RADIX).wrapping_add(k))));
        }
    }

    unsafe fn lift_rows(
        &self,
        first: &[u64],
        down: &[isize],
        position: u64,
        [rows, width]: [usize; 2],
        out: &mut Bytes,
    ) {
        let leaf = |row: usize, i| self.lift(Moved(Dense(first, i), down, row), position.wrapping_add(row as u64));
        let mut row = 0;
        while !Op::FOLDS_ITEMS && row < rows {
            // SAFETY: the caller's promise.
            let slots = unsafe { Self::slots(out, row.wrapping_mul(width), width) };
            fill(slots, |i| self.few(RADIX, |k| leaf(row.wrapping_mul(RADIX).wrapping_add(k), i)));
            row += 1;
        }
    }

    unsafe fn lift_strided(&self, items: &Strided<'_>, count: usize, out: &mut Bytes) {
        let &Strided { first, down, across, top, depth, step, position_step, position, is_dense } = items;
        let cursor =
            |i: usize, k: usize| Moved(Moved(Moved(Dense(first, 0), down, top), across, i.wrapping_mul(step)), down, k);
        let at = |i: usize| position.wrapping_add(i.wrapping_mul(position_step) as u64);
        let leaf = |i: usize, k: usize| self.lift(cursor(i, k), at(i).wrapping_add(k as u64));
        // SAFETY: the caller's promise.
        let out = unsafe { Self::slots(out, 0, count) };
        if !Op::FOLDS_ITEMS {
            match depth {
                RADIX => fill(out, |i| self.few(RADIX, |k| leaf(i, k))),
                _ => fill(out, |i| self.few(depth % RADIX, |k| leaf(i, k))),
            }
        } else if is_dense {
            out[0].write(self.fold(depth, |k| Dense(first, k), position));
        } else {
            fill(out, |i| self.fold(depth, |k| cursor(i, k), at(i)));
        }
    }

    unsafe fn lift_patch(
        &self,
        &Patch { corner, along, across }: &Patch<'_>,
        first: &[u64],
        [strides, row_strides]: [&[isize]; 2],
        out: &mut Bytes,
    ) {
        let (leaves, mut row) = (out.as_mut_ptr().cast::<Node<Op, I>>(), 0);
        while !Op::FOLDS_ITEMS && row < across.extent {
            let (start, mut i) = (Moved(Dense(first, 0), row_strides, row), 0);
            let (slot, position) = (row.wrapping_mul(across.slot_step), row.wrapping_mul(across.position_step));
            while i < along.extent {
                let slot = corner.slot.wrapping_add(slot).wrapping_add(i.wrapping_mul(along.slot_step));
                let position = position.wrapping_add(i.wrapping_mul(along.position_step));
                let leaf = self.lift(Moved(start, strides, i), corner.position.wrapping_add(position as u64));
                // SAFETY: the caller's promise.
                unsafe { leaves.add(slot).write(leaf) };
                i += 1;
            }
            row += 1;
        }
    }

    unsafe fn level(&self, nodes: &Bytes, count: usize, out: &mut Bytes) {
        let (whole, rest) = (count / RADIX, count % RADIX);
        // SAFETY: the caller's promise.
        unsafe {
            let node = |i: usize, k: usize| Self::read(nodes, i.wrapping_mul(RADIX).wrapping_add(k));
            fill(Self::slots(out, 0, whole), |i| self.few(RADIX, |k| node(i, k)));
            if rest > 0 {
                Self::slots(out, whole, 1)[0].write(self.few(rest, |k| node(whole, k)));
            }
        }
    }

    unsafe fn level_across(&self, nodes: &Bytes, [rows, width]: [usize; 2], out: &mut Bytes) {
        let mut row = 0;
        while !Op::FOLDS_ITEMS && row < rows {
            let (start, top) = (row.wrapping_mul(width), row.wrapping_mul(RADIX));
            // SAFETY: the caller's promise.
            unsafe {
                let node = |k: usize, i| Self::read(nodes, top.wrapping_add(k).wrapping_mul(width).wrapping_add(i));
                let slots = Self::slots(out, start, width);
                fill(slots, |i| self.few(RADIX, |k| node(k, i)));
            }
            row += 1;
        }
    }

    unsafe fn join(&self, left: &mut Bytes, right: &Bytes, count: usize) {
        let (left, mut i) = (left.as_mut_ptr().cast::<Node<Op, I>>(), 0);
        while i < count {
            // SAFETY: the caller's promise.
            unsafe { left.add(i).write(self.parent(left.add(i).read(), Self::read(right, i))) };
            i += 1;
        }
    }
}
