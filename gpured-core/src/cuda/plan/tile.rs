//! How many items a thread holds at once, and in packs of what size.

use super::access::{Lines, Loading};
use super::{List, Problem, Workload, alignment, floor_power};
use crate::job::{Dimension, Dimensions};
use std::ops::RangeInclusive;

/// The bytes that a thread should have in flight.
pub const THREAD_BYTES: usize = 128;

/// The instructions that a thread's unrolled tree may take, which bounds the time to compile.
const UNROLL_BUDGET: usize = 2048;

/// The instructions of a join that costs no more than exchanging its operands between lanes.
const CHEAP_JOIN: usize = 16;

/// A tile's ragged end is unrolled to a pack's length, with a branch for each item.
const LONGEST_PACK: usize = 16;

/// The bytes of nodes that a thread can keep in registers.
pub const REGISTER_BYTES: usize = 256;

/// Nodes whose exchanges between lanes cost more than their loads, and of which a thread can still hold two.
const LARGE_BYTES: RangeInclusive<usize> = 65..=128;

impl Workload {
    fn cost(&self) -> usize {
        // Each join also moves its nodes.
        self.lift_cost + self.combine_cost + self.node_bytes.div_ceil(4)
    }

    /// Whether arithmetic, not memory, bounds the speed, so that compiling quickly matters more than fast paths.
    pub fn is_bulky(&self) -> bool {
        self.lift_cost + self.combine_cost > 56 || self.is_heavy()
    }

    /// Whether it is as small and cheap as a sum.
    pub fn is_light(&self) -> bool {
        self.node_bytes <= 8 && self.cost() <= 6
    }

    pub fn is_heavy(&self) -> bool {
        self.cost() > UNROLL_BUDGET / 4 || self.node_bytes > REGISTER_BYTES
    }

    /// Four blocks leave a thread 64 registers: enough to have all its loads in flight, unless the nodes are wide.
    pub fn resident_blocks(&self, width: usize) -> usize {
        match self.node_bytes * width {
            _ if self.is_heavy() => 1,
            ..=28 => 4,
            29..=64 => 3,
            65..=128 => 2,
            _ => 1,
        }
    }

    /// The same for a kernel that keeps its loads in flight with few warps. There even one spilled word costs more than
    /// a block less: 366 against 342 us for `(Min, Max, Sum)` on an H100.
    pub fn roomy_blocks(&self, width: usize) -> usize {
        self.resident_blocks(width).min(if self.is_bound_by_joins(width) { 4 } else { 3 })
    }

    /// Whether its nodes are small but slow to join, as with a filter, so that it wants many warps.
    fn is_bound_by_joins(&self, width: usize) -> bool {
        self.node_bytes * width <= 8 && self.combine_cost > CHEAP_JOIN / 2
    }

    /// The most rows of `width` items that a thread's tree may span.
    pub fn unroll_limit(&self, width: usize) -> usize {
        let limit = if self.is_heavy() { 2048 / self.node_bytes } else { UNROLL_BUDGET / (self.cost() * width) };
        floor_power(if self.is_bulky() { limit.min(8) } else { limit })
    }

    /// The nodes that a lane takes at once from what other warps have left.
    pub fn partial_packs(&self, width: usize) -> usize {
        floor_power(
            (UNROLL_BUDGET / 8 / (self.cost() * width)).min(REGISTER_BYTES / 4 / (self.node_bytes * width)).min(8),
        )
    }
}

/// A lane holds `packs` packs of `pack` neighbouring items.
pub struct Tile {
    pub lines: Lines,
    pub pack: usize,
    pub packs: usize,
    pub loading: Loading,
}

impl Problem<'_> {
    /// The tile for reading `width` interleaved groups along their items. A group starts at any place in `outer`, and
    /// at a multiple of `start_multiple` items of the inner dimensions, where 0 stands for their start.
    pub(super) fn tile(&self, along: &Dimension, width: usize, start_multiple: usize, outer: &Dimensions) -> Tile {
        let inner = &self.walk.inner;
        let lines = self.lines(along, start_multiple, outer.iter().chain(&inner[1..]));
        // A pack must not leave its line.
        let longest_pack = match self.list {
            List::Stack => 1,
            _ if inner.len() > 1 => alignment(inner[0].extent | start_multiple, THREAD_BYTES),
            _ => THREAD_BYTES,
        };
        let node_bytes = self.workload.node_bytes * width;
        let is_straight = inner.len() == 1 && self.list != List::Stack;
        if is_straight
            && width == 1
            && LARGE_BYTES.contains(&node_bytes)
            && lines.odd_item_bytes().is_some_and(|bytes| LARGE_BYTES.contains(&bytes))
            && !self.workload.is_bulky()
        {
            // For sums of 108 bytes on an H100, 109 against 121 us.
            return Tile { lines, pack: 1, packs: 2, loading: Loading::Staged };
        }
        // Each pack costs an exchange of nodes between lanes, so dear nodes want long packs. But the further apart
        // neighbouring lanes read, the more often the cache is asked, so a pack is at most four loads.
        let (vectors, least_pack, least_items, most_items) = match node_bytes {
            ..=8 if self.workload.combine_cost <= CHEAP_JOIN => (1, 1, 1, 64),
            ..=16 => (2, 1, 1, 64),
            _ if LARGE_BYTES.contains(&node_bytes) => (4, 2, 4, 16),
            _ => (4, 1, 1, 16),
        };
        let four_loads = floor_power(lines.items_in(4) / width);
        let wanted = lines.vector_pack(width).map_or(8, |pack| (pack * vectors).min(four_loads).min(LONGEST_PACK));
        let wanted = wanted.max(least_pack);
        let filling = floor_power(THREAD_BYTES / if lines.item_bytes() > 0 { lines.item_bytes() * width } else { 4 })
            .min(most_items);
        let items = filling.max(wanted).max(least_items).min(self.workload.unroll_limit(width));
        let pack = wanted.min(items).min(longest_pack);
        let most_packs = match pack {
            1 => 16,
            // More would spill: 345 against 399 us for a filtered sum on an H100.
            _ if self.workload.is_bound_by_joins(width) => 4,
            _ => 8,
        };
        let packs = (items / pack).min(most_packs).min(floor_power(REGISTER_BYTES / node_bytes));
        Tile { lines, pack, packs, loading: Loading::Direct }
    }
}
