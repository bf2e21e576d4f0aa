//! The launch for groups of middling length, of which each warp takes its own.

use super::{Problem, is_adjacent};
use crate::algorithm::floor_power;
use crate::error::Result;
use crate::schedule::{Integers, Launch, Schedule};
use gpured_kernels::{ScanWalkArguments, ScanWalkPolicy, THREADS, WARPS};

/// The unrolled copies of the operator for each item.
const COPIES: usize = 16;

/// The warps that can run at once.
fn resident_warps(problem: &Problem<'_, '_>) -> usize {
    problem.target.multiprocessors() * problem.resident_blocks(problem.tuning.walk.resident_blocks) * WARPS
}

/// The longest group that a warp may take without holding up the end of the launch; `None` if groups lie side by side.
pub fn longest(problem: &Problem<'_, '_>) -> Option<usize> {
    let (sequences, tuning) = (problem.sequences, &problem.tuning.walk);
    let share = sequences.items() / (resident_warps(problem) * tuning.least_rounds);
    let reads_along = sequences.space.nearest_outer(&problem.job.bindings.operands).is_none();
    reads_along.then(|| share.clamp(*tuning.longest.start(), *tuning.longest.end()))
}

pub fn takes_periods(problem: &Problem<'_, '_>) -> bool {
    let period = problem.sequences.period;
    let fills_tiles = || 100 * period >= problem.tuning.walk.full_percent * period.next_power_of_two();
    problem.prefixes.earlier.is_none() && longest(problem).is_some_and(|longest| period <= longest) && !fills_tiles()
}

/// The longest that it takes, if so many `segments` of each line are its kind.
pub fn longest_segment(problem: &Problem<'_, '_>, segments: usize) -> Option<usize> {
    longest(problem).filter(|_| segments <= problem.sequences.space.length / problem.tuning.walk.least_mean_segment)
}

pub fn add_periods<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a, '_>) -> Result<()> {
    let (period, none) = (problem.sequences.period, Integers::default());
    add(schedule, problem, none, problem.sequences.space.length.div_ceil(period), none, period)
}

/// Each line has so many `segments`. With valid `offsets` it takes those up to the `longest`, and the items outside them all.
pub fn add<'a>(
    schedule: &mut Schedule<'a>,
    problem: &Problem<'a, '_>,
    offsets: Integers,
    segments: usize,
    order: Integers,
    longest: usize,
) -> Result<()> {
    let (space, tuning, prefixes) = (&problem.sequences.space, &problem.tuning.walk, problem.prefixes);
    let mean = space.length / segments.max(1);
    let depth = problem
        .depth(tuning.thread_bytes, COPIES, order)
        .min(floor_power(mean / tuning.items_a_row).max(tuning.least_depth));
    let policy = ScanWalkPolicy {
        depth,
        offset_bytes: offsets.bytes,
        order_bytes: order.bytes,
        is_adjacent: is_adjacent(space) && !problem.target.is_general(),
        any_order: problem.facts.costs.any_order,
        is_exclusive: prefixes.is_exclusive,
        from_end: prefixes.from_end,
    };
    let (groups, filling) = (space.groups * segments, resident_warps(problem));
    let batch = (tuning.batch_items / mean.max(1)).min(groups / filling).clamp(1, tuning.most_batch);
    // However few the segments, any number of items may lie outside them.
    let ungrouped = if offsets.bytes > 0 { problem.sequences.items().div_ceil(THREADS).min(filling) } else { 0 };
    let arguments = ScanWalkArguments {
        places: space.groups,
        length: space.length,
        segments,
        longest,
        batch,
        offsets: offsets.address,
        order: order.address,
    };
    // With offsets it reads only items that the tiles have left out.
    let items = if offsets.bytes > 0 { 0 } else { problem.sequences.items() };
    let class = tuning.blocks_by_bytes.iter().find(|(bytes, _)| depth * problem.node_bytes() <= *bytes);
    let reading =
        problem.reading(space, 0, items, problem.resident_blocks(class.map_or(tuning.resident_blocks, |it| it.1)));
    let blocks = groups.div_ceil(batch).max(ungrouped).div_ceil(tuning.warps);
    schedule.push(Launch::new(policy, arguments, blocks, 32 * tuning.warps).reading(reading))
}
