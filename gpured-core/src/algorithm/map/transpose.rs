//! Views whose order is not that of memory, which go through shared memory in tiles.

use super::tiled::{Tiled, WORD_BYTES};
use crate::algorithm::floor_power;
use crate::algorithm::loads::{Lines, Loading};
use crate::algorithm::nearness::{self, is_among, pitch, places};
use crate::job::DimensionOrder;
use crate::schedule::Launch;
use gpured_kernels::{THREADS, TransposeArguments, TransposePolicy};

/// Each row of a tile takes shared memory for its place.
const MAX_DOWN: usize = 512;

/// `None` unless it is such a view.
pub fn launch<'a>(tiled: &Tiled<'a, '_>) -> Option<Launch<'a>> {
    let (&Tiled { space, loaded_bytes, out_bytes, tuning, .. }, outer) = (tiled, read_along(tiled)?);
    let inner: DimensionOrder<'_> = space.inner.iter().filter(|it| !is_among(it, outer.iter().copied())).collect();
    let (columns, rows) = (places(outer.iter().copied()), places(inner.iter().copied()));
    if loaded_bytes < WORD_BYTES && columns * loaded_bytes <= tuning.least_across_bytes {
        return None;
    }

    let line_rank = nearness::continuing(&outer);
    let (line, others) = (places(outer[..line_rank].iter().copied()), outer[line_rank..].iter().chain(&inner).copied());
    let lines_from = |start_multiple| Lines::new(&tiled.storage, outer[0], start_multiple, others.clone());
    let fits = |width: &usize| line.is_multiple_of(*width) || line >= tuning.least_ragged_bundles * width;
    let widest =
        if lines_from(1).strided_bytes() == 0 && columns <= u32::MAX as usize { tiled.word_items() } else { 1 };
    let width = [widest, widest / 2].into_iter().filter(|&width| width > 0).find(fits).unwrap_or(1);
    let most_loads = floor_power(tuning.most_loads / if width > 1 { tiled.operands.len() } else { 1 });
    let (line_bundles, loads) = (line.div_ceil(width), (tiled.items / width).min(most_loads));
    let bundles = columns / line * line_bundles;

    let run = outer.iter().map(|dimension| dimension.output_stride).min().unwrap_or(1);
    let (pack, lead) = pack_and_lead(tiled, run, bundles, loads);
    let span = if lead > 0 { run } else { rows };

    let is_wide = loads == tuning.most_loads && (columns.is_multiple_of(64) || columns >= tuning.many_columns);
    let usual_across = bundles.next_power_of_two().min(if lead == 0 && width == 1 && is_wide { 64 } else { 32 });
    let tiles_of = |down: usize| (span + lead.saturating_sub(1)).div_ceil(down - lead);
    let mut down = (loads * THREADS / usual_across).min(MAX_DOWN).min((span + 2 * lead).next_power_of_two());
    // Tiles of half the height may have an eighth fewer rows in all.
    if down * out_bytes >= 2 * tuning.piece_bytes && down > 2 * lead && 4 * tiles_of(down / 2) <= 7 * tiles_of(down) {
        down /= 2;
    }
    let across = (loads * THREADS / down).min(THREADS).min(bundles.next_power_of_two()).max(THREADS.div_ceil(down));
    let (strips, span_tiles) = (bundles.div_ceil(across), tiles_of(down));

    let policy = TransposePolicy { across, down, width, pack, lead };
    let arguments = TransposeArguments { line, line_bundles, bundles, strips, span, span_tiles };
    let accesses = lines_from(line % width).accesses(width, Loading::Direct);
    let launch = Launch::new(policy, arguments, strips * (rows / span) * span_tiles, THREADS);
    Some(launch.reading(tiled.reading(outer, inner, accesses)))
}

/// How a tile is stored, where so many outputs in a `run` are neighbours. With a lead it keeps to one run.
fn pack_and_lead(
    &Tiled { out_bytes, tuning, .. }: &Tiled<'_, '_>,
    run: usize,
    bundles: usize,
    loads: usize,
) -> (usize, usize) {
    if out_bytes > WORD_BYTES / 2 {
        let sector = floor_power(tuning.stored_bytes / out_bytes);
        let is_large = bundles >= tuning.least_led_bundles && loads >= tuning.least_led_loads;
        let leads = is_large && run >= tuning.least_led_sectors * sector && !run.is_multiple_of(sector);
        return (1, if leads { sector } else { 0 });
    }
    match WORD_BYTES / out_bytes {
        word if run.is_multiple_of(word) => (word, 0),
        word if run * bundles >= loads * THREADS => (word, word),
        _ => (1, 0),
    }
}

/// The dimensions along which lanes should load, if those along which they store will not do.
pub fn read_along<'a>(&Tiled { space, operands, out_bytes, tuning, .. }: &Tiled<'a, '_>) -> Option<DimensionOrder<'a>> {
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
