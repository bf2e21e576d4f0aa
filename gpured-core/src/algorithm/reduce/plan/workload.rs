//! What an operator and its input weigh, and what follows from that for every kernel.

use crate::algorithm::floor_power;
use crate::algorithm::reduce::tuning::Operators;
use gpured_kernels::REGISTER_BYTES;

#[derive(Clone, Copy)]
pub struct Costs {
    pub node_bytes: usize,
    pub out_bytes: usize,
    pub accumulator_bytes: usize,
    pub accumulator_align: usize,
    /// Instructions from the operands' items to an accumulator, roughly.
    pub lift: usize,
    pub combine: usize,
    /// Whether a leaf may depend on its position, and so be of no use to another group.
    pub uses_positions: bool,
    pub any_order: bool,
    pub folding: Option<Folding>,
    /// Whether there is one operand, whose items are the leaves as they are.
    pub items_are_accumulators: bool,
    /// Whether there is one output, which takes each root as it is.
    pub roots_are_results: bool,
}

/// Between neighbouring threads' nodes of so many `bytes` in shared memory. An odd number of words apart, the same field of
/// each falls on another bank.
pub fn slot_bytes(bytes: usize, word: usize) -> usize {
    (bytes.div_ceil(word) | 1) * word
}

/// Of an operator that adds items to an accumulator in place.
#[derive(Clone, Copy)]
pub struct Folding {
    /// Instructions for an item.
    pub cost: usize,
    /// The shared memory for the node of one thread.
    pub slot_bytes: usize,
}

#[derive(Clone, Copy)]
pub struct Workload {
    pub node_bytes: usize,
    pub out_bytes: usize,
    arithmetic: usize,
    combine: usize,
    tuning: &'static Operators,
}

impl Workload {
    pub fn new(Costs { node_bytes, out_bytes, lift, combine, .. }: Costs, tuning: &'static Operators) -> Self {
        Self { node_bytes, out_bytes, arithmetic: lift + combine, combine, tuning }
    }

    /// The instructions for each item. Each join also moves its nodes.
    fn cost(&self) -> usize {
        self.arithmetic + self.node_bytes.div_ceil(4)
    }

    /// Whether arithmetic, not memory, bounds the speed, so that compiling quickly matters more than fast paths.
    pub fn is_compute_bound(&self) -> bool {
        self.arithmetic > self.tuning.compute_bound || self.is_outlined()
    }

    /// Whether it is as small and cheap as a sum.
    pub fn is_light(&self) -> bool {
        self.node_bytes <= self.tuning.light_node_bytes && self.cost() <= self.tuning.light_cost
    }

    /// Whether it is too large to inline even four times.
    pub fn is_outlined(&self) -> bool {
        self.cost() > self.tuning.unroll_budget / 4 || self.node_bytes > REGISTER_BYTES
    }

    /// Whether lanes that idle through a join cost more than waiting for loads does.
    pub fn has_dear_joins(&self) -> bool {
        self.combine > self.tuning.dear_join && self.node_bytes <= self.tuning.dear_join_bytes
    }

    pub fn has_cheap_joins(&self) -> bool {
        self.combine <= self.tuning.cheap_join
    }

    /// Whether `width` nodes are small but slow to join, as with a filter, so that it wants many warps.
    pub fn is_bound_by_joins(&self, width: usize) -> bool {
        self.node_bytes * width <= self.tuning.light_node_bytes && self.combine > self.tuning.cheap_join / 2
    }

    /// The blocks that must fit a multiprocessor, where a thread reduces `width` groups side by side.
    pub fn resident_blocks(&self, width: usize) -> usize {
        let class = self.tuning.resident_blocks.iter().find(|(bytes, _)| self.node_bytes * width <= *bytes);
        class.filter(|_| !self.is_outlined()).map_or(1, |&(_, blocks)| blocks)
    }

    /// The same for a kernel that keeps its loads in flight with few warps.
    pub fn long_row_blocks(&self, width: usize) -> usize {
        let (usual, bound_by_joins) = (self.tuning.long_row_blocks, self.tuning.slow_join_blocks);
        self.resident_blocks(width).min(if self.is_bound_by_joins(width) { bound_by_joins } else { usual })
    }

    /// The most rows of `width` items that a thread's tree may span.
    pub fn unroll_limit(&self, width: usize) -> usize {
        let Operators { outlined_bytes, unroll_budget, compute_bound_items, .. } = *self.tuning;
        let limit =
            if self.is_outlined() { outlined_bytes / self.node_bytes } else { unroll_budget / (self.cost() * width) };
        floor_power(if self.is_compute_bound() { limit.min(compute_bound_items) } else { limit })
    }

    /// The nodes that a lane takes at once from what other warps have left. That is little work, so it gets an eighth
    /// of the budget for code.
    pub fn partial_packs(&self, width: usize) -> usize {
        let (most, bytes) = (self.tuning.most_partials, self.tuning.most_partial_bytes);
        floor_power(
            (self.tuning.unroll_budget / 8 / (self.cost() * width)).min(bytes / (self.node_bytes * width)).min(most),
        )
    }
}
