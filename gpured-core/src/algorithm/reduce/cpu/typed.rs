//! The lowest levels of the tree: the only CPU code that is compiled anew for each operator and input.
//!
//! It goes level by level in plain loops over arrays, which the compiler turns into vector instructions.

use super::folds::{Folds, RADIX};
use super::groups::Deliver;
use super::route::Route;
use super::tile::Tile;
use crate::algorithm::host::{Dense, Line, Moved, fill, prefetch};
use crate::algorithm::patches::Patch;
use crate::algorithm::reduce::Reducer;
use crate::error::Result;
use crate::job::{Cursor, Job, Presence, Producer, TypedJob};
use std::mem::MaybeUninit;
use std::ops::Range;

/// The items that are read between two rounds of prefetching.
const BURST: usize = 128;

/// Has `run` reduce each group of `job`, which runs on the CPU, and delivers the roots.
///
/// # Safety
/// `run` gives the folds only places of the job's items.
pub unsafe fn for_each_root<I: Producer, Op: Reducer<I::Item>>(
    op: &Op,
    job: &TypedJob<'_, I>,
    run: impl FnOnce(&Typed<'_, Op, I>, &Job<'_>, Deliver<'_, Node<Op, I>>) -> Result<()>,
    deliver: &(impl Fn(usize, Option<Op::Acc>) -> Result<()> + Sync),
) -> Result<()> {
    assert!(!job.job().device().is_gpu());
    // SAFETY: the job was bound from this input, and runs on the CPU because all its data is there. The rest is the
    // caller's promise.
    let folds = unsafe { Typed::new(op, job.input()) };
    run(&folds, job.job(), &|first, stride, roots| {
        let Some(roots) = roots else { return deliver(first, None) };
        let mut output = first;
        for &root in roots {
            deliver(output, I::Presence::acc(root))?;
            output += stride;
        }
        Ok(())
    })
}

pub struct Typed<'a, Op, I> {
    op: &'a Op,
    input: &'a I,
}

pub type Node<Op, I> = <<I as Producer>::Presence as Presence>::Node<<Op as Reducer<<I as Producer>::Item>>::Acc>;

impl<'a, I: Producer, Op: Reducer<I::Item>> Typed<'a, Op, I> {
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

    #[inline(always)]
    fn four(&self, node: impl Fn(usize) -> Node<Op, I>) -> Node<Op, I> {
        self.parent(self.parent(node(0), node(1)), self.parent(node(2), node(3)))
    }

    /// Up to three nodes, whose tree is a fold from the left.
    #[inline(always)]
    fn few(&self, count: usize, node: impl Fn(usize) -> Node<Op, I>) -> Node<Op, I> {
        let mut root = node(0);
        for i in 1..count {
            root = self.parent(root, node(i));
        }
        root
    }

    /// Writes the `count.div_ceil(RADIX)` nodes two levels above `count` nodes.
    #[inline(always)]
    pub fn level(&self, count: usize, node: impl Fn(usize) -> Node<Op, I>, above: &mut [MaybeUninit<Node<Op, I>>]) {
        let (whole, rest) = above.split_at_mut(count / RADIX);
        fill(whole, |i| self.four(|k| node(i.wrapping_mul(RADIX).wrapping_add(k))));
        if !count.is_multiple_of(RADIX) {
            rest[0].write(self.few(count % RADIX, |k| node(count / RADIX * RADIX + k)));
        }
    }

    /// The tree over the first `filled` of `nodes`. `above` has room for the level above them.
    ///
    /// # Safety
    /// Those are written, and there is at least one.
    pub unsafe fn root<'n>(
        &self,
        mut nodes: &'n mut [MaybeUninit<Node<Op, I>>],
        mut filled: usize,
        mut above: &'n mut [MaybeUninit<Node<Op, I>>],
    ) -> Node<Op, I> {
        while filled > 1 {
            // SAFETY: the level before wrote the first `filled` nodes, and `level` asks for no others.
            self.level(filled, |i| unsafe { nodes.get_unchecked(i).assume_init() }, above);
            (nodes, above, filled) = (above, nodes, filled.div_ceil(RADIX));
        }
        // SAFETY: every level has a node.
        unsafe { nodes[0].assume_init() }
    }

    /// As `level`, for `width` groups side by side, where `node` takes a row and a column.
    #[inline(always)]
    fn level_across(
        &self,
        rows: usize,
        width: usize,
        node: impl Fn(usize, usize) -> Node<Op, I>,
        above: &mut [MaybeUninit<Node<Op, I>>],
    ) {
        for row in 0..rows.div_ceil(RADIX) {
            let (slots, top) = (&mut above[row * width..][..width], row * RADIX);
            match rows - top {
                RADIX.. => fill(slots, |i| self.four(|k| node(top.wrapping_add(k), i))),
                rest => fill(slots, |i| self.few(rest, |k| node(top.wrapping_add(k), i))),
            }
        }
    }

    /// As `root`, for `width` groups side by side. Their roots take the place of the first row.
    ///
    /// # Safety
    /// The first `filled` rows are written, and there is at least one.
    unsafe fn climb(
        &self,
        nodes: &mut [MaybeUninit<Node<Op, I>>],
        mut filled: usize,
        width: usize,
        above: &mut [MaybeUninit<Node<Op, I>>],
    ) {
        while filled > 1 {
            // SAFETY: the level before wrote the first `filled` rows, and `level_across` asks for no others.
            let node = |row: usize, i: usize| unsafe {
                nodes.get_unchecked(row.wrapping_mul(width).wrapping_add(i)).assume_init()
            };
            self.level_across(filled, width, node, above);
            filled = filled.div_ceil(RADIX);
            nodes[..filled * width].copy_from_slice(&above[..filled * width]);
        }
    }

    fn lift_patch(&self, &Patch { corner, along, across }: &Patch<'_>, leaves: &mut [MaybeUninit<Node<Op, I>>]) {
        let (first, strides, row_strides) = (&corner.place[..], &along.line.strides[..], &across.line.strides[..]);
        for row in 0..across.extent {
            let (start, leaves) =
                (Moved(Dense(first, 0), row_strides, row), &mut leaves[corner.slot + row * across.slot_step..]);
            for i in 0..along.extent {
                let position =
                    corner.position.wrapping_add((row * across.position_step + i * along.position_step) as u64);
                leaves[i * along.slot_step].write(self.lift(Moved(start, strides, i), position));
            }
        }
    }
}

impl<I: Producer, Op: Reducer<I::Item>> Folds<Node<Op, I>> for Typed<'_, Op, I> {
    fn keeps_one_node(&self) -> bool {
        Op::FOLDS_ITEMS
    }

    fn along(
        &self,
        first: &[u64],
        line: &Line,
        count: usize,
        position: u64,
        scratch: &mut Vec<Node<Op, I>>,
    ) -> Node<Op, I> {
        let (mut filled, strides) = (count.div_ceil(RADIX), &line.strides[..]);
        if Op::FOLDS_ITEMS {
            return match line.dense {
                true => self.fold(count, |i| Dense(first, i), position),
                false => self.fold(count, |i| Moved(Dense(first, 0), strides, i), position),
            };
        }
        scratch.clear();
        scratch.reserve(2 * filled);
        let (nodes, above) = scratch.spare_capacity_mut().split_at_mut(filled);
        let at = |i: usize| position.wrapping_add(i as u64);
        let dense = |i: usize| self.lift(Dense(first, i), at(i));
        if line.dense && size_of::<Node<Op, I>>() == 4 && count.is_multiple_of(BURST) {
            // Two steps at once spare so cheap a node most of its stores.
            filled /= RADIX;
            for (burst, above) in nodes[..filled].chunks_mut(BURST / RADIX / RADIX).enumerate() {
                prefetch(&first[..I::OPERANDS], &line.item_bytes, burst * BURST, BURST);
                let step = |from: usize, i: usize| from.wrapping_mul(RADIX).wrapping_add(i);
                let top = burst * BURST / RADIX / RADIX;
                fill(above, |i| self.four(|j| self.four(|k| dense(step(step(top.wrapping_add(i), j), k)))));
            }
        } else if line.dense {
            for (burst, above) in nodes.chunks_mut(BURST / RADIX).enumerate() {
                let done = burst * BURST;
                prefetch(&first[..I::OPERANDS], &line.item_bytes, done, BURST);
                self.level(BURST.min(count - done), |i| dense(done.wrapping_add(i)), above);
            }
        } else {
            self.level(count, |i| self.lift(Moved(Dense(first, 0), strides, i), at(i)), nodes);
        }
        // SAFETY: `count` is at least 1, and the level above the items has been written.
        unsafe { self.root(nodes, filled, above) }
    }

    fn across(&self, first: &[u64], route: &Route<'_>, rows: Range<usize>, width: usize, roots: &mut Vec<Node<Op, I>>) {
        let (down, across) = (&route.along.strides[..], &route.across.strides[..]);
        let filled = rows.len().div_ceil(RADIX);
        roots.clear();
        if Op::FOLDS_ITEMS {
            let cursor = |row, i| Moved(Moved(Dense(first, 0), across, i), down, row);
            return roots.extend((0..width).map(|i| self.fold(rows.len(), |row| cursor(row, i), rows.start as u64)));
        }
        roots.reserve(2 * filled * width);
        let (nodes, above) = roots.spare_capacity_mut().split_at_mut(filled * width);
        let at = |row: usize| rows.start.wrapping_add(row) as u64;
        if route.across.dense {
            self.level_across(rows.len(), width, |row, i| self.lift(Moved(Dense(first, i), down, row), at(row)), nodes);
        } else {
            let cursor = |row, i| Moved(Moved(Dense(first, 0), across, i), down, row);
            self.level_across(rows.len(), width, |row, i| self.lift(cursor(row, i), at(row)), nodes);
        }
        // SAFETY: there is at least one row, and the level above the items has been written. `climb` leaves the roots first.
        unsafe {
            self.climb(nodes, filled, width, above);
            roots.set_len(width);
        }
    }

    fn gathered(&self, tile: &Tile<'_, '_>, roots: &mut Vec<Node<Op, I>>) {
        let (rows, width) = (tile.items.len(), tile.width);
        roots.clear();
        roots.reserve((rows + rows.div_ceil(RADIX)) * width);
        let (nodes, above) = roots.spare_capacity_mut().split_at_mut(rows * width);
        tile.for_each_patch(&mut |patch| self.lift_patch(patch, nodes));
        // SAFETY: a tile has at least one row, and its patches have filled every slot. The roots end up first.
        unsafe {
            if width == 1 {
                let root = self.root(nodes, rows, above);
                nodes[0].write(root);
            } else {
                self.climb(nodes, rows, width, above);
            }
            roots.set_len(width);
        }
    }

    fn join(&self, left: &mut [Node<Op, I>], right: &[Node<Op, I>]) {
        let right = &right[..left.len()];
        let mut i = 0;
        while i < left.len() {
            left[i] = self.parent(left[i], right[i]);
            i += 1;
        }
    }
}
