//! What the two kernels that reorder a view in shared memory start from.

use super::tuning::Transpose;
use crate::algorithm::floor_power;
use crate::algorithm::loads::Storage;
use crate::algorithm::nearness::places;
use crate::job::{DimensionOrder, IterationSpace, Operand, PerOperand};
use crate::schedule::{Access, List, Reading};

/// With these a block stays within the 48 KiB of shared memory that every GPU has.
const MAX_OPERANDS: usize = 3;
const MAX_ITEM_BYTES: usize = 16;

/// Smaller items are loaded and stored several at a time.
pub const WORD_BYTES: usize = 4;

pub struct Tiled<'a, 'o> {
    pub space: &'a IterationSpace,
    pub operands: &'o [Operand<'o>],
    pub storage: PerOperand<Storage>,
    /// Of the largest operand's item.
    pub loaded_bytes: usize,
    pub out_bytes: usize,
    /// Those that a thread holds.
    pub items: usize,
    pub tuning: &'static Transpose,
}

impl<'a, 'o> Tiled<'a, 'o> {
    /// `None` unless `space` is all of a large view of several dimensions. A thread may hold `most_items`.
    #[inline]
    pub fn of(
        space: &'a IterationSpace,
        operands: &'o [Operand<'o>],
        out_bytes: usize,
        most_items: usize,
        tuning: &'static Transpose,
    ) -> Option<Self> {
        if space.inner.len() == 1 || space.length < tuning.least_items || space.length < places(&space.inner) {
            return None;
        }
        let storage = Storage::of(operands, space);
        let loaded_bytes = storage.iter().map(|operand| operand.size).fold(1, usize::max);
        let item_bytes = loaded_bytes.max(out_bytes);
        let items = floor_power(tuning.thread_bytes / item_bytes).min(most_items);
        let fits = operands.len() <= MAX_OPERANDS && item_bytes <= MAX_ITEM_BYTES && items >= tuning.least_thread_items;
        fits.then_some(Self { space, operands, storage, loaded_bytes, out_bytes, items, tuning })
    }

    /// The items that one load brings from neighbouring places.
    pub fn word_items(&self) -> usize {
        floor_power(WORD_BYTES / self.loaded_bytes).min(self.items)
    }

    /// Lanes load along the `outer` dimensions.
    pub fn reading(
        &self,
        outer: DimensionOrder<'a>,
        inner: DimensionOrder<'a>,
        accesses: PerOperand<Access>,
    ) -> Reading<'a> {
        Reading {
            space: self.space,
            outer,
            inner,
            accesses,
            list: List::None,
            intermediate: None,
            items: self.space.length,
            outlined: false,
            resident_blocks: self.tuning.resident_blocks,
        }
    }
}
