//! One axis cut into groups, with the others kept.

use super::problem::Problem;
use super::segments::expect_within_reach;
use crate::algorithm::loads::{Lines, Loading};
use crate::algorithm::{alignment, floor_power};
use crate::error::Result;
use crate::schedule::{Integers, Launch, Schedule};
use gpured_kernels::{Address, CUT_CHUNK, CutArguments, CutPolicy, SearchArguments, SearchPolicy, THREADS};

/// The places along the axis that each group has.
#[derive(Clone, Copy)]
pub struct Members {
    /// Valid ones, into `order`.
    pub offsets: Integers,
    /// The places, group by group. With 0 bytes each there is no array, and they are in their own order.
    pub order: Integers,
    /// What [`add_windows`] finds for them, if that is known.
    pub reaching: Option<Address>,
}

/// The windows into which the kernel cuts an axis of that `length`.
pub fn windows(length: usize) -> usize {
    length.div_ceil(CUT_CHUNK)
}

/// Adds a launch that finds which of the `segments` reaches into each window of an axis. It writes a `u64` for each.
pub fn add_windows(
    schedule: &mut Schedule<'_>,
    offsets: Integers,
    segments: usize,
    length: usize,
    reaching: Address,
) -> Result<()> {
    add_search(schedule, offsets, segments, (CUT_CHUNK, windows(length)), reaching)
}

/// Adds a launch that writes the number of `offsets` below each of so many multiples of a step, from 0 on.
pub fn add_search(
    schedule: &mut Schedule<'_>,
    offsets: Integers,
    segments: usize,
    (step, searches): (usize, usize),
    counts: Address,
) -> Result<()> {
    let policy = SearchPolicy { number_bytes: offsets.bytes, order_bytes: 0, depth: 4 };
    let (gate, numbers) = (schedule.gate(), offsets.address);
    let arguments =
        SearchArguments { gate, numbers, length: segments + 1, step, searches, counts, ..Default::default() };
    let blocks = searches.div_ceil(THREADS * policy.depth);
    if blocks == 0 { Ok(()) } else { schedule.push(Launch::new(policy, arguments, blocks, THREADS)) }
}

/// For so many `segments`, whose results lie `output_stride` apart. Bundles lie along outer dimension `nearest`.
pub fn add<'a>(
    schedule: &mut Schedule<'a>,
    problem: &Problem<'a>,
    (segments, output_stride): (usize, usize),
    nearest: usize,
    Members { offsets, order, reaching: known }: Members,
) -> Result<()> {
    let (space, workload, tuning) = (problem.space, problem.workload, &problem.tuning.cut);
    expect_within_reach(space.length)?;
    let outer = space.outer_from(nearest);
    let lines = Lines::new(&problem.operands, outer[0], 0, outer[1..].iter().copied().chain(&space.inner));
    let by_loads = lines.vector_pack(1).unwrap_or(1).min(lines.items_in(1));
    let widest =
        by_loads.min(tuning.bundle_bytes / workload.node_bytes).min(workload.unroll_limit(*tuning.depth.start()));
    let is_general = problem.target.is_general();
    let width = if is_general { 1 } else { alignment(outer[0].extent, floor_power(widest)) };
    let filling = if is_general { 1 } else { floor_power(tuning.thread_bytes / (width * lines.item_bytes()).max(1)) };
    let depth = filling.clamp(*tuning.depth.start(), *tuning.depth.end()).min(workload.unroll_limit(width));

    let (windows, bundles) = (windows(space.length), space.groups / width);
    let reaching = known.unwrap_or_else(|| schedule.scratch(windows * size_of::<u64>()));
    if known.is_none() {
        add_windows(schedule, offsets, segments, space.length, reaching)?;
    }

    // The last threads join the results of many chunks while the rest of the GPU is idle.
    let partial_depth = floor_power(tuning.thread_bytes / (width * workload.node_bytes)).min(depth);
    let (offset_bytes, order_bytes) = (offsets.bytes, order.bytes);
    let policy = CutPolicy { width, depth, partial_depth, offset_bytes, order_bytes };
    // Only a group of several chunks leaves partial results.
    let slots = if windows > 1 { windows * bundles } else { 0 };
    let arguments = CutArguments {
        offsets: offsets.address,
        order: order.address,
        reaching,
        segments,
        windows,
        bundles,
        output_stride,
        partials: schedule.scratch(slots.saturating_mul(2 * width * workload.node_bytes)),
        tickets: schedule.tickets(slots),
    };
    let blocks = (windows + segments).saturating_mul(bundles).div_ceil(tuning.threads);
    let resident_blocks = workload.resident_blocks(width).min(tuning.resident_blocks);
    let reading = problem.reading(outer, lines.accesses(width, Loading::Direct), resident_blocks);
    schedule.push(Launch::new(policy, arguments, blocks, tuning.threads).reading(reading))
}
