//! The trees over pieces that fit in the cache, level by level.

use super::nodes::Stack;
use super::route::Route;
use super::steps::{Bytes, RADIX, Steps, Strided};
use super::tile::Tile;
use crate::algorithm::host::{Line, prefetch};
use crate::job::ProgressMeter;
use gpured_lang::Cx;
use std::alloc::Layout;
use std::ops::Range;

/// The items that are read between two rounds of prefetching.
const BURST: usize = 256;

/// Its methods take only the stacks that it makes.
#[derive(Clone, Copy)]
pub struct Pieces<'a> {
    steps: &'a dyn Steps,
    pub node: Layout,
    span: Option<usize>,
    /// For streamed data, which the CPU reads in place.
    meter: Option<&'a ProgressMeter<'a>>,
}

impl<'a> Pieces<'a> {
    pub fn new(steps: &'a dyn Steps, meter: Option<&'a ProgressMeter<'a>>) -> Self {
        Self { steps, node: steps.node(), span: steps.span(), meter }
    }

    pub fn stack(&self) -> Stack {
        Stack::new(self.node)
    }

    /// Whether it folds the items of a group into one node, so that no level of nodes need fit the cache.
    pub fn keeps_one_node(&self) -> bool {
        self.span.is_none()
    }

    pub fn uses_positions(&self) -> bool {
        self.steps.emit(&mut Cx::default()).uses_positions
    }

    /// Pushes the tree over `count` >= 1 items on a line from `first`.
    pub fn along(&self, first: &[u64], line: &Line, count: usize, position: u64, stack: &mut Stack) {
        let (size, down) = (self.node.size(), &line.strides[..]);
        let from = |top: usize, depth, is_dense| {
            let position = position.wrapping_add(top as u64);
            Strided { first, down, top, depth, across: down, step: RADIX, position, position_step: RADIX, is_dense }
        };
        let room = stack.room(if self.keeps_one_node() { 1 } else { 2 * count.div_ceil(RADIX) });
        // SAFETY: the room has twice the level above the items. Each call writes the nodes that are counted for it.
        unsafe {
            if let Some(span) = self.span {
                let (mut spans, mut done) = (0, 0);
                while line.dense && count - done >= span {
                    let (more, at) = (BURST.min(count - done) >> span.ilog2(), position.wrapping_add(done as u64));
                    prefetch(first, &line.item_bytes, done, more * span);
                    self.steps.lift_spans(first, done, at, more, &mut room[spans * size..]);
                    (spans, done) = (spans + more, done + more * span);
                }
                let (rest, fours, odd) = (&mut room[spans * size..], (count - done) / RADIX, count % RADIX);
                if fours > 0 {
                    self.steps.lift_strided(&from(done, RADIX, false), fours, rest);
                }
                if odd > 0 {
                    self.steps.lift_strided(&from(count - odd, odd, false), 1, &mut rest[fours * size..]);
                }
                self.climb(rest, fours + usize::from(odd > 0), 1);
                self.climb(room, spans + usize::from(done < count), 1);
            } else {
                self.steps.lift_strided(&from(0, count, line.dense), 1, room);
            }
            self.keep(stack, 1, count);
        }
    }

    /// Pushes the trees of `width` neighbouring groups over their `rows`, which lie on a line from `first`.
    pub fn across(&self, first: &[u64], route: &Route<'_>, rows: Range<usize>, width: usize, stack: &mut Stack) {
        let (down, across, row_bytes) = (&route.along.strides[..], &route.across.strides[..], width * self.node.size());
        let (count, depth) = (rows.len(), if self.keeps_one_node() { rows.len() } else { RADIX });
        let (filled, dense) = (count.div_ceil(depth), if route.across.dense { count / RADIX } else { 0 });
        let (room, dense) = (stack.room(2 * filled * width), if self.keeps_one_node() { 0 } else { dense });
        // SAFETY: the room has twice the level above the items, of which each row is written.
        unsafe {
            self.steps.lift_rows(first, down, rows.start as u64, [dense, width], room);
            for row in dense..filled {
                let (top, position) = (row * depth, rows.start.wrapping_add(row * depth) as u64);
                let depth = depth.min(count - top);
                let items =
                    Strided { first, down, top, depth, across, step: 1, position, position_step: 0, is_dense: false };
                self.steps.lift_strided(&items, width, &mut room[row * row_bytes..]);
            }
            self.climb(room, filled, width);
            self.keep(stack, width, count * width);
        }
    }

    /// Pushes the trees over the items of `tile`. The operator has a span.
    pub fn gathered(&self, tile: &Tile<'_, '_>, stack: &mut Stack) {
        assert!(!self.keeps_one_node());
        let (rows, width) = (tile.items.len(), tile.width);
        let room = stack.room(2 * rows * width);
        // SAFETY: a tile has at least one row, and its patches fill every slot.
        unsafe {
            tile.for_each_patch(&mut |patch| {
                let strides = [&patch.along.line.strides[..], &patch.across.line.strides[..]];
                self.steps.lift_patch(patch, &patch.corner.place, strides, room);
            });
            self.climb(room, rows, width);
            self.keep(stack, width, rows * width);
        }
    }

    /// Makes each of `count` nodes from `left` on the parent of itself and its counterpart from `right` on.
    pub fn join(&self, stack: &mut Stack, left: usize, right: usize, count: usize) {
        let (left, right) = stack.pair(left, right, count);
        // SAFETY: both have so many nodes.
        unsafe { self.steps.join(left, right, count) }
    }

    /// Puts the parents of the two top rows of `width` nodes in their place.
    pub fn join_top(&self, stack: &mut Stack, width: usize) {
        self.join(stack, stack.len() - 2 * width, stack.len() - width, width);
        stack.pop(width);
    }

    /// Puts the trees over `rows` of `width` nodes in the place of the first.
    ///
    /// # Safety
    /// Those are written at the start of `room`, which has the level above them too.
    #[inline]
    unsafe fn climb(&self, room: &mut Bytes, mut rows: usize, width: usize) {
        let row_bytes = width * self.node.size();
        let (mut nodes, mut above) = room.split_at_mut(rows * row_bytes);
        let mut is_at_start = true;
        // SAFETY: each level is written before it is read, and is smaller than the one two below it.
        unsafe {
            while rows > 1 {
                let (whole, rest) = (rows / RADIX, rows % RADIX);
                if width == 1 {
                    self.steps.level(nodes, rows, above);
                } else {
                    // The tree of up to three rows is a fold from the left.
                    let (last, others) = nodes[whole * RADIX * row_bytes..].split_at_mut(rest.min(1) * row_bytes);
                    (1..rest).for_each(|row| self.steps.join(last, &others[(row - 1) * row_bytes..], width));
                    if whole == 0 {
                        break;
                    }
                    above[whole * row_bytes..][..last.len()].copy_from_slice(last);
                    self.steps.level_across(nodes, [whole, width], above);
                }
                (nodes, above, rows, is_at_start) = (above, nodes, rows.div_ceil(RADIX), !is_at_start);
            }
        }
        if !is_at_start {
            above[..row_bytes].copy_from_slice(&nodes[..row_bytes]);
        }
    }

    /// # Safety
    /// The first `count` nodes of the stack's room are written. They are over so many `items`.
    #[inline]
    unsafe fn keep(&self, stack: &mut Stack, count: usize, items: usize) {
        // SAFETY: the caller's promise.
        unsafe { stack.keep(count) };
        self.meter.inspect(|meter| meter.advance(items));
    }
}
