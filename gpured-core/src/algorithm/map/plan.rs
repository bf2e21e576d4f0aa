use super::tiled::{Tiled, WORD_BYTES};
use super::tuning::{GENERATIONS, Tuning};
use super::{interleave, transpose};
use crate::algorithm::loads::{Lines, Loading, Storage, VECTOR_BYTES};
use crate::algorithm::nearness::places;
use crate::algorithm::{Target, alignment, floor_power, general};
use crate::error::Result;
use crate::job::{DimensionOrder, IterationSpace, Job, Operand};
use crate::schedule::{Launch, List, Reading, Schedule};
use gpured_kernels::{MapArguments, MapPolicy, THREADS};

/// What an item weighs.
pub struct Costs {
    /// Roughly.
    pub instructions: usize,
    pub out_bytes: usize,
    pub filters: bool,
}

/// For the items of `space`, which is one group.
pub fn add_launch<'a>(
    schedule: &mut Schedule<'a>,
    space: &'a IterationSpace,
    operands: &[Operand<'_>],
    costs: &Costs,
    target: Target,
) -> Result<()> {
    let tuning = target.tuning(GENERATIONS);
    if space.length == 0 {
        return Ok(());
    }
    let most_items = floor_power(tuning.unroll_budget / costs.instructions.max(1));
    let tiled = Tiled::of(space, operands, costs.out_bytes, most_items, &tuning.transpose);
    if let Some(launch) = tiled.and_then(|tiled| interleave::launch(&tiled).or_else(|| transpose::launch(&tiled))) {
        return schedule.push(launch);
    }
    let inner: DimensionOrder<'_> = space.inner.iter().collect();
    let storage = Storage::of(operands, space);
    let lines = Lines::new(&storage, inner[0], 0, inner[1..].iter().copied());

    // A pack is one vector on the side that has the larger items, so that neither side's lanes lie far apart.
    let by_stores = if costs.out_bytes > tuning.packed_out_bytes { 1 } else { VECTOR_BYTES / costs.out_bytes };
    let by_loads = lines.vector_pack(1).unwrap_or(usize::MAX).min(lines.items_in(tuning.pack_loads));
    let gathered = floor_power(tuning.gathered_pack.min(tuning.thread_bytes / lines.item_bytes().max(1)));
    let by_strides = if lines.strided_bytes() > 0 { gathered } else { usize::MAX };
    // With several dimensions, a whole pack must not cross the end of a line or of the range.
    let by_lines = if inner.len() == 1 {
        usize::MAX
    } else {
        alignment(inner[0].extent | space.first | space.length, VECTOR_BYTES)
    };
    let whole = floor_power([by_stores, by_loads, by_strides, by_lines].into_iter().fold(most_items, usize::min));
    let crossing = floor_power([by_stores, gathered, inner[0].extent + 1].into_iter().fold(most_items, usize::min));
    let (rise, row) = rows_in_turns(space, &storage, tuning).unwrap_or((1, 1));
    let is_short = whole * costs.out_bytes < WORD_BYTES || (whole == 1 && inner[0].extent < tuning.short_line);
    let crosses_lines = by_lines < crossing && is_short;
    let pack = if crosses_lines { crossing } else { whole };
    let pack_loads = if crosses_lines || lines.strided_bytes() > 0 { pack } else { 1 };
    let filling = tuning.thread_bytes / (pack * lines.item_bytes().max(costs.out_bytes));
    let packs = floor_power(filling.min(tuning.most_loads / pack_loads).min(most_items / pack));
    let accesses = match crosses_lines {
        true => Lines::new(&storage, inner[0], 1, inner[1..].iter().copied()).accesses(1, Loading::Direct),
        false => lines.accesses(pack, Loading::Direct),
    };

    let is_small = costs.out_bytes.max(lines.item_bytes()) <= tuning.small_bytes;
    let near_packs = (row / pack).max(1);
    let arguments = MapArguments { first: space.first, count: space.length, near_packs };
    let blocks = space.length.next_multiple_of(rise * near_packs * pack).div_ceil(THREADS * pack * packs);
    schedule.push(Launch::new(MapPolicy { pack, packs, rise, crosses_lines }, arguments, blocks, THREADS).reading(
        Reading {
            space,
            outer: Default::default(),
            inner,
            accesses,
            list: List::None,
            intermediate: None,
            items: space.length,
            outlined: false,
            resident_blocks: if is_small && most_items > 1 { tuning.resident_blocks } else { 1 },
        },
    ))
}

/// How many rows threads should take in turn, and the items of a row, if an array has its neighbours a long row apart.
#[inline]
fn rows_in_turns(space: &IterationSpace, storage: &[Storage], tuning: &Tuning) -> Option<(usize, usize)> {
    if space.inner.len() == 1 || space.length < places(&space.inner) || space.length >= 1 << 31 {
        return None;
    }
    let turned = |(operand, Storage { size, .. }): (usize, &Storage)| {
        let pitches = space.inner.iter().map(|dimension| size * dimension.strides[operand].unsigned_abs());
        let (nearest, pitch) = pitches.enumerate().min_by_key(|(_, pitch)| pitch.wrapping_sub(1))?;
        let rise = tuning.sector_bytes.checked_div(pitch)?.min(tuning.most_rise).min(space.inner[nearest].extent);
        let (row, gap) = (places(&space.inner[..nearest]), size * space.inner[0].strides[operand].unsigned_abs());
        (rise > 1 && row >= tuning.least_turned_row && gap >= tuning.sector_bytes).then_some((rise, row))
    };
    storage.iter().enumerate().find_map(turned)
}

/// The same by the general kernel, for a job that has items.
pub fn add_general<'a>(schedule: &mut Schedule<'a>, job: &'a Job<'_>) -> Result<()> {
    let space = job.groups.only();
    let (arguments, blocks) =
        (MapArguments { first: space.first, count: space.length, near_packs: 0 }, space.length.div_ceil(THREADS));
    let launch = Launch::new(MapPolicy::default(), arguments, blocks, THREADS).reading(Reading {
        space,
        outer: Default::default(),
        inner: space.inner.iter().collect(),
        accesses: Storage::of(&job.bindings.operands, space).iter().map(Storage::general_access).collect(),
        list: List::None,
        intermediate: None,
        items: space.length,
        outlined: false,
        resident_blocks: 1,
    });
    schedule.push(launch.for_any_rank(general::RANK))
}
