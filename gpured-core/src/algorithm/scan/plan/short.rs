//! The launch for groups of which many fit a block.

use super::{Problem, is_adjacent};
use crate::algorithm::floor_power;
use crate::algorithm::reduce::plan::add_search;
use crate::error::Result;
use crate::schedule::{Integers, Launch, Schedule};
use gpured_kernels::{ScanShortArguments, ScanShortPolicy, THREADS};

/// The items of a thread; `None` if a block cannot hold as many nodes as it has threads.
fn depth(problem: &Problem<'_, '_>, order: Integers) -> Option<usize> {
    let fitting = problem.target.shared_bytes_per_thread() / problem.node_bytes().max(1);
    (fitting > 0).then(|| problem.depth(problem.tuning.short.thread_bytes, 1, order).min(floor_power(fitting)))
}

pub fn takes_periods(problem: &Problem<'_, '_>) -> bool {
    let (bindings, tuning) = (&problem.job.bindings, &problem.tuning.short);
    let reads_across = problem.sequences.space.nearest_outer(&bindings.operands).is_some();
    problem.sequences.period <= if reads_across { tuning.longest_column } else { tuning.longest_row }
        && depth(problem, Integers::default()).is_some()
        && bindings.list().is_none()
        && problem.prefixes.earlier.is_none()
}

/// A segment that starts in a block's window may reach so far past it.
pub fn longest_segment(problem: &Problem<'_, '_>, order: Integers) -> usize {
    depth(problem, order).map_or(0, |depth| problem.tuning.short.longest_segment.min(THREADS * depth / 4))
}

fn policy(problem: &Problem<'_, '_>, order: Integers) -> ScanShortPolicy {
    let (depth, prefixes) = (depth(problem, order).unwrap_or(1), problem.prefixes);
    let (is_exclusive, from_end) = (prefixes.is_exclusive, prefixes.from_end);
    ScanShortPolicy { depth, order_bytes: order.bytes, is_exclusive, from_end, ..Default::default() }
}

pub fn add_periods<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a, '_>) -> Result<()> {
    let (space, period) = (&problem.sequences.end_to_end, problem.sequences.period);
    let policy = ScanShortPolicy { is_adjacent: is_adjacent(space), ..policy(problem, Integers::default()) };
    let (window, length) = (THREADS * policy.depth / period * period, space.length);
    let (windows, reciprocal) = (length.div_ceil(window), (1usize << 31).div_ceil(period));
    let arguments = ScanShortArguments { length, window, windows, period, reciprocal, ..Default::default() };
    let reading = problem.reading(space, 0, length, problem.resident_blocks(problem.tuning.short.resident_blocks));
    schedule.push(Launch::new(policy, arguments, windows, THREADS).reading(reading))
}

/// It takes the short ones among the `segments` that valid `offsets` cut, and the items outside them all.
pub fn add_segments<'a>(
    schedule: &mut Schedule<'a>,
    problem: &Problem<'a, '_>,
    offsets: Integers,
    segments: usize,
    order: Integers,
) -> Result<()> {
    let (space, longest) = (&problem.sequences.space, longest_segment(problem, order));
    let policy = ScanShortPolicy {
        offset_bytes: offsets.bytes,
        longest,
        is_adjacent: is_adjacent(space),
        ..policy(problem, order)
    };
    let (window, length) = (THREADS * policy.depth - longest, space.length);
    let windows = length.div_ceil(window);
    let reaching = schedule.scratch((windows + 1) * size_of::<u64>());
    add_search(schedule, offsets, segments, (window, windows + 1), reaching)?;
    let (offsets, order) = (offsets.address, order.address);
    let arguments =
        ScanShortArguments { length, window, windows, segments, offsets, reaching, order, ..Default::default() };
    // It reads only items that the tiles have left out.
    let reading = problem.reading(space, 0, 0, problem.resident_blocks(problem.tuning.short.resident_blocks));
    schedule.push(Launch::new(policy, arguments, windows * space.groups, THREADS).reading(reading))
}
