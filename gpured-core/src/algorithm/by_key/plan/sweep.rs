//! How the kernels of this algorithm read a pipeline: as one run of items.

use crate::algorithm::by_key::program;
use crate::algorithm::by_key::tuning::GENERATIONS;
use crate::algorithm::loads::{Lines, Loading, Storage, VECTOR_BYTES};
use crate::algorithm::{Target, alignment, floor_power, general};
use crate::error::Result;
use crate::job::{BindingsView, IterationSpace, PerOperand};
use crate::schedule::{Integers, Intermediate, List, Pipeline, Program, Reading};

/// A pipeline, and where its items lie.
#[derive(Clone)]
pub struct Source<'a> {
    pub pipeline: Pipeline<'a>,
    space: &'a IterationSpace,
    operands: PerOperand<Storage>,
    intermediate: Option<Intermediate>,
    /// The instructions for an item.
    cost: usize,
}

/// A thread holds `packs` packs of `pack` neighbouring items.
#[derive(Clone, Copy)]
pub struct Sweep {
    pub pack: usize,
    pub packs: usize,
}

impl<'a> Source<'a> {
    pub fn of(pipeline: Pipeline<'a>, space: &'a IterationSpace, cost: usize) -> Self {
        Self { pipeline, space, operands: Storage::of(pipeline.bindings.operands, space), intermediate: None, cost }
    }

    /// For a `program` without captures, over what fills `flat`.
    pub fn over(program: &'static Program, items: Intermediate, flat: &'a IterationSpace) -> Self {
        let size = if items.address == Intermediate::COUNTER.address { 0 } else { items.item_bytes };
        let (pipeline, operands) = (
            Pipeline::for_step(program, BindingsView::default()),
            Storage::in_scratch(size, alignment(size, VECTOR_BYTES), false),
        );
        Self { pipeline, space: flat, operands, intermediate: Some(items), cost: 0 }
    }

    /// For keys that fill `flat`.
    pub fn of_keys(Integers { address, bytes }: Integers, flat: &'a IterationSpace) -> Result<Self> {
        Ok(Self::over(program::stored_keys(bytes)?, Intermediate { address, item_bytes: bytes }, flat))
    }

    fn lines(&self) -> Lines {
        Lines::new(&self.operands, &self.space.inner[0], 0, self.space.inner[1..].iter())
    }

    /// Whether its kernels must serve any layout. What an earlier launch has left has only one.
    fn is_general(&self, target: Target) -> bool {
        target.is_general() && self.intermediate.is_none()
    }

    /// The bytes loaded for each item.
    pub fn item_bytes(&self) -> usize {
        self.lines().item_bytes()
    }

    /// For a kernel that adds `cost` instructions an item. Without `are_neighbours`, it takes the items in its own order.
    pub fn sweep(&self, cost: usize, are_neighbours: bool, target: Target) -> Sweep {
        let (lines, inner, tuning) = (self.lines(), &self.space.inner, &target.tuning(GENERATIONS).sweeps);
        let by_code = tuning.unroll_budget / (self.cost + cost).max(1);
        if self.is_general(target) {
            return Sweep { pack: 1, packs: floor_power(by_code.min(general::DEPTH)) };
        }
        let items = floor_power((tuning.thread_bytes / lines.item_bytes().max(1)).min(tuning.most_items).min(by_code));
        // With several dimensions, a pack must not cross the end of a line.
        let by_lines = if inner.len() > 1 { alignment(inner[0].extent, VECTOR_BYTES) } else { VECTOR_BYTES };
        let by_loads = lines.vector_pack(1).unwrap_or(4).min(lines.items_in(2));
        let pack = if are_neighbours { floor_power(by_loads.min(by_lines).min(items)) } else { 1 };
        Sweep { pack, packs: items / pack }
    }

    /// In packs of `pack` items. It counts as a pass over the input if it `reads_items`, and not only keys.
    pub fn reading(&self, pack: usize, reads_items: bool, resident_blocks: usize) -> Reading<'a> {
        Reading {
            space: self.space,
            outer: Default::default(),
            inner: self.space.inner.iter().collect(),
            accesses: self.lines().accesses(pack, Loading::Direct),
            list: List::None,
            intermediate: self.intermediate,
            items: if reads_items { self.space.length } else { 0 },
            outlined: false,
            resident_blocks,
        }
    }

    /// The same as the reading of a kernel that only looks at keys.
    pub fn reading_keys(&self, Sweep { pack, .. }: Sweep, target: Target) -> Reading<'a> {
        let tuning = &target.tuning(GENERATIONS).sweeps;
        let is_light = self.cost == 0 && self.item_bytes() <= size_of::<u64>() && !self.is_general(target);
        self.reading(
            pack,
            false,
            target.blocks_per_multiprocessor().min(tuning.resident_blocks / if is_light { 1 } else { 2 }),
        )
    }
}
