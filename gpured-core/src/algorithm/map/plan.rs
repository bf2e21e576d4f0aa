use super::transpose;
use super::tuning::GENERATIONS;
use crate::algorithm::loads::{Lines, Loading, Storage, VECTOR_BYTES};
use crate::algorithm::{Target, alignment, floor_power, general};
use crate::error::Result;
use crate::job::{DimensionOrder, Job};
use crate::schedule::{Launch, List, Reading, Schedule};
use gpured_kernels::{MapArguments, MapPolicy, THREADS};

/// What an item weighs.
pub struct Costs {
    /// Roughly.
    pub instructions: usize,
    pub out_bytes: usize,
    pub filters: bool,
}

pub fn add_launch<'a>(schedule: &mut Schedule<'a>, job: &'a Job<'_>, costs: &Costs, target: Target) -> Result<()> {
    let (space, operands, tuning) = (job.groups.only(), &job.bindings.operands, target.tuning(GENERATIONS));
    if space.length == 0 {
        return Ok(());
    }
    let most_items = floor_power(tuning.unroll_budget / costs.instructions.max(1));
    if let Some(launch) = transpose::launch(space, operands, costs.out_bytes, most_items, &tuning.transpose) {
        return schedule.push(launch);
    }
    let inner: DimensionOrder<'_> = space.inner.iter().collect();
    let lines = Lines::new(&Storage::of(operands, space), inner[0], 0, inner[1..].iter().copied());

    // A pack is one vector on the side that has the larger items, so that neither side's lanes lie far apart.
    let by_stores = if costs.out_bytes > tuning.packed_out_bytes { 1 } else { VECTOR_BYTES / costs.out_bytes };
    let by_loads = lines.vector_pack(1).unwrap_or(usize::MAX).min(lines.items_in(tuning.pack_loads));
    let by_strides = tuning.thread_bytes / lines.strided_bytes().max(1);
    // With several dimensions, a pack must not cross the end of a line or of the range.
    let by_lines = if inner.len() == 1 {
        usize::MAX
    } else {
        alignment(inner[0].extent | space.first | space.length, VECTOR_BYTES)
    };
    let pack = floor_power([by_stores, by_loads, by_strides, by_lines].into_iter().fold(most_items, usize::min));
    let filling = tuning.thread_bytes / (pack * lines.item_bytes().max(costs.out_bytes));
    let packs = floor_power(filling.min(tuning.most_packs).min(most_items / pack));

    let is_small = costs.out_bytes.max(lines.item_bytes()) <= tuning.small_bytes;
    let (arguments, blocks) =
        (MapArguments { first: space.first, count: space.length }, space.length.div_ceil(THREADS * pack * packs));
    schedule.push(Launch::new(MapPolicy { pack, packs }, arguments, blocks, THREADS).reading(Reading {
        space,
        outer: Default::default(),
        inner,
        accesses: lines.accesses(pack, Loading::Direct),
        list: List::None,
        intermediate: None,
        items: space.length,
        outlined: false,
        resident_blocks: if is_small && most_items > 1 { tuning.resident_blocks } else { 1 },
    }))
}

/// The same by the general kernel, for a job that has items.
pub fn add_general<'a>(schedule: &mut Schedule<'a>, job: &'a Job<'_>) -> Result<()> {
    let space = job.groups.only();
    let (arguments, blocks) =
        (MapArguments { first: space.first, count: space.length }, space.length.div_ceil(THREADS));
    let launch = Launch::new(MapPolicy { pack: 1, packs: 1 }, arguments, blocks, THREADS).reading(Reading {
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
