//! Views of a few long rows whose items alternate in the outputs.

use super::tiled::{Tiled, WORD_BYTES};
use crate::algorithm::floor_power;
use crate::algorithm::loads::{Lines, Loading, VECTOR_BYTES};
use crate::algorithm::nearness::{memory_order, pitch};
use crate::job::DimensionOrder;
use crate::schedule::Launch;
use gpured_kernels::{InterleaveArguments, InterleavePolicy, THREADS};
use smallvec::smallvec;

/// With a multiple of so many rows, too many lanes would meet on each bank of the shared memory.
const CONFLICTING_ROWS: usize = 8;

/// `None` unless it is such a view.
pub fn launch<'a>(tiled: &Tiled<'a, '_>) -> Option<Launch<'a>> {
    let &Tiled { space, operands, loaded_bytes, out_bytes, tuning, .. } = tiled;
    let (nearest, along) = space.inner.iter().enumerate().min_by_key(|(_, it)| memory_order(it, operands))?;
    let (rows, columns, item_bytes) = (along.output_stride, along.extent, loaded_bytes.max(out_bytes));
    // The plain kernel is as quick for a few rows of words.
    let least_rows = if item_bytes < WORD_BYTES { 2 } else { tuning.least_word_rows };
    let serves = rows >= least_rows
        && !rows.is_multiple_of(CONFLICTING_ROWS)
        && (item_bytes < WORD_BYTES || rows % 2 == 1 || rows <= tuning.most_even_rows)
        && pitch(&space.inner[0], operands) > 0
        && (1..=2 * loaded_bytes).contains(&pitch(along, operands));
    if !serves {
        return None;
    }

    let inner: DimensionOrder<'_> = space.inner[..nearest].iter().chain(&space.inner[nearest + 1..]).collect();
    let lines_from = |start_multiple| Lines::new(&tiled.storage, along, start_multiple, inner.iter().copied());
    let is_bundled = lines_from(1).strided_bytes() == 0;
    let width = if is_bundled { tiled.word_items() } else { 1 };
    let most_loads = (tiled.items / width).min(floor_power(tuning.most_loads / operands.len()));
    let across = floor_power(most_loads * THREADS / rows).min(columns.div_ceil(width).next_power_of_two());
    let (loads, strips) = ((across * rows).div_ceil(THREADS), columns.div_ceil(across * width));
    let is_full = 2 * loads >= most_loads && across * width * loaded_bytes >= tuning.least_row_bytes;
    if loads > most_loads || !is_full {
        return None;
    }

    let pack = if out_bytes.is_power_of_two() { VECTOR_BYTES / out_bytes } else { 1 };
    let (policy, arguments) =
        (InterleavePolicy { across, loads, width, pack }, InterleaveArguments { rows, columns, strips });
    let accesses = lines_from(columns % width).accesses(width, Loading::Direct);
    let launch = Launch::new(policy, arguments, strips * (space.length / rows / columns), THREADS);
    Some(launch.reading(tiled.reading(smallvec![along], inner, accesses)))
}
