//! Views whose order is not that of memory, which go through shared memory in tiles.

use super::tuning::Transpose;
use crate::algorithm::floor_power;
use crate::algorithm::loads::{Lines, Loading, Storage};
use crate::algorithm::nearness::{self, is_among, pitch, places};
use crate::job::{DimensionOrder, IterationSpace, Operand};
use crate::schedule::{Launch, List, Reading};
use gpured_kernels::{THREADS, TransposeArguments, TransposePolicy};

/// With these a block stays within the 48 KiB of shared memory that every GPU has.
const MAX_OPERANDS: usize = 3;
const MAX_ITEM_BYTES: usize = 16;
const MAX_DOWN: usize = 512;

/// `None` unless `space` is all of such a view. A thread may hold `most_items`.
#[inline]
pub fn launch<'a>(
    space: &'a IterationSpace,
    operands: &[Operand<'_>],
    out_bytes: usize,
    most_items: usize,
    tuning: &Transpose,
) -> Option<Launch<'a>> {
    if space.inner.len() == 1 || space.length < tuning.least_items || space.length < places(&space.inner) {
        return None;
    }
    let storage = Storage::of(operands, space);
    let item_bytes = storage.iter().map(|operand| operand.size).fold(out_bytes, usize::max);
    let items = floor_power(tuning.thread_bytes / item_bytes).min(tuning.most_items).min(most_items);
    if operands.len() > MAX_OPERANDS || item_bytes > MAX_ITEM_BYTES || items < tuning.least_thread_items {
        return None;
    }
    let outer = read_along(space, operands, out_bytes, tuning)?;
    let inner: DimensionOrder<'_> = space.inner.iter().filter(|it| !is_among(it, outer.iter().copied())).collect();
    let (columns, rows) = (places(outer.iter().copied()), places(inner.iter().copied()));

    let is_wide = items == tuning.most_items && (columns.is_multiple_of(64) || columns >= tuning.many_columns);
    let usual_across = columns.next_power_of_two().min(if is_wide { 64 } else { 32 });
    let down = (items * THREADS / usual_across).min(MAX_DOWN).min(rows.next_power_of_two());
    let across = (items * THREADS / down).min(THREADS).min(columns.next_power_of_two());
    let strips = columns.div_ceil(across);

    let lines = Lines::new(&storage, outer[0], 1, outer[1..].iter().chain(&inner).copied());
    let (policy, arguments) = (TransposePolicy { across, down }, TransposeArguments { columns, rows, strips });
    Some(Launch::new(policy, arguments, strips * rows.div_ceil(down), THREADS).reading(Reading {
        space,
        outer,
        inner,
        accesses: lines.accesses(1, Loading::Direct),
        list: List::None,
        intermediate: None,
        items: space.length,
        outlined: false,
        resident_blocks: tuning.resident_blocks,
    }))
}

/// The dimensions along which lanes should load, if those along which they store will not do.
fn read_along<'a>(
    space: &'a IterationSpace,
    operands: &[Operand<'_>],
    out_bytes: usize,
    tuning: &Transpose,
) -> Option<DimensionOrder<'a>> {
    let near = nearness::sharing_a_piece(space.inner.iter(), operands, tuning.piece_bytes);
    let least_run = tuning.stored_bytes.div_ceil(out_bytes);
    nearness::first_beyond(&space.inner, &near, least_run)?;
    let mut others: DimensionOrder<'_> = space.inner.iter().filter(|it| it.output_stride >= least_run).collect();
    others.sort_by_key(|dimension| nearness::memory_order(dimension, operands));
    let goes_on = |&count: &usize| {
        let (last, next) = (others[count - 1], others[count]);
        places(others[..count].iter().copied()) < tuning.many_columns
            && (1..=2 * pitch(last, operands) * last.extent).contains(&pitch(next, operands))
    };
    let count = 1 + (1..others.len()).take_while(goes_on).count();
    others.truncate(count);
    Some(others)
}
