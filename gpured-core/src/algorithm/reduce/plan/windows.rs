//! Groups that each start one item after the last, and so share their subtrees.

use super::problem::Problem;
use crate::algorithm::floor_power;
use crate::algorithm::loads::{Lines, Loading};
use crate::error::Result;
use crate::job::DimensionOrder;
use crate::schedule::{Launch, Reading, Schedule};
use gpured_kernels::{Address, THREADS, WidenWindowsArguments, WidenWindowsPolicy, WindowsArguments, WindowsPolicy};

/// The nodes of a thread; 0 if a block cannot hold one for each.
fn depth(problem: &Problem<'_>) -> usize {
    let bytes = problem.target.shared_bytes_per_thread();
    match problem.workload.node_bytes.max(4) {
        node_bytes if node_bytes > bytes => 0,
        node_bytes => floor_power(problem.tuning.windows.thread_bytes.min(bytes) / node_bytes)
            .min(problem.workload.unroll_limit(1)),
    }
}

/// The groups start along outer dimension `sliding`. `nearest` is the one that is cheapest to read along, if any beats it.
pub fn add<'a>(
    schedule: &mut Schedule<'a>,
    problem: &Problem<'a>,
    sliding: usize,
    nearest: Option<usize>,
) -> Result<()> {
    let (space, node_bytes) = (problem.space, problem.workload.node_bytes);
    let (count, width, output_stride) = (space.outer[sliding].extent, space.length, space.outer[sliding].output_stride);
    let (lines, items, depth) = (space.groups / count, count + width - 1, depth(problem));
    let mut outer: DimensionOrder<'_> = space.outer_from(nearest.unwrap_or(sliding));
    outer.retain(|dimension| !std::ptr::eq(*dimension, &space.outer[sliding]));
    let reading = |items| {
        let accesses = Lines::new(&problem.operands, &space.inner[0], 1, space.inner[1..].iter().chain(&space.outer))
            .accesses(1, Loading::Direct);
        let blocks = problem.workload.resident_blocks(1).min(problem.tuning.windows.resident_blocks);
        Reading { items, ..problem.reading(outer.clone(), accesses, blocks) }
    };

    // At most half of a tile is there only for the places of the other half.
    let nodes = THREADS * depth;
    let delivers = width <= nodes / 2;
    let columns = nearest
        .filter(|_| delivers)
        .map_or(1, |_| floor_power(nodes / 2 / width).min(lines.next_power_of_two()).min(32));
    let reach = if delivers { width } else { floor_power(nodes / 4) };
    let places = if delivers { count } else { items };
    let tiles = places.div_ceil(nodes / columns + 1 - reach);
    let mut array =
        |len: usize| schedule.scratch(if delivers { 0 } else { len.saturating_mul(lines).saturating_mul(node_bytes) });
    let ([mut level, mut next_level], tails) = ([array(items), array(items)], array(count));
    let arguments = WindowsArguments { lines, count, width, reach, tiles, output_stride, level, tails };
    let launch = Launch::new(
        WindowsPolicy { depth, columns, delivers },
        arguments,
        tiles.saturating_mul(lines.div_ceil(columns)),
        THREADS,
    );
    schedule.push(launch.reading(reading(lines * items)))?;

    let policy = WidenWindowsPolicy { depth: depth.min(problem.tuning.windows.widening_depth) };
    for size in (reach.ilog2()..=width.ilog2()).filter(|_| !delivers).map(|bit| 1 << bit) {
        let is_last = 2 * size > width;
        let tiles = if is_last { count } else { items }.div_ceil(THREADS * policy.depth);
        let next = if is_last { Address::default() } else { next_level };
        let arguments =
            WidenWindowsArguments { count, width, size, tiles, output_stride, level, next_level: next, tails };
        schedule.push(
            Launch::new(policy, arguments, tiles.saturating_mul(lines), THREADS).reading(reading(lines * items)),
        )?;
        std::mem::swap(&mut level, &mut next_level);
    }
    Ok(())
}

/// Whether sharing is worth it for such groups, of which a line has `count`.
pub fn serve(problem: &Problem<'_>, count: usize) -> bool {
    depth(problem) > 0 && count.min(problem.space.length) >= problem.tuning.windows.least_overlap
}
