//! Groups that each start one item after the last, and so share their subtrees.

use super::problem::Problem;
use crate::algorithm::floor_power;
use crate::algorithm::loads::{Lines, Loading};
use crate::error::Result;
use crate::job::DimensionOrder;
use crate::schedule::{Launch, Reading, Schedule};
use gpured_kernels::{Address, THREADS, WindowsArguments, WindowsPolicy};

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
    let mut policy = WindowsPolicy { depth, columns, widens: false, delivers };
    let mut arguments = WindowsArguments { lines, count, width, output_stride, ..Default::default() };
    let line_bytes = lines.saturating_mul(node_bytes);
    if !delivers {
        arguments.tails = schedule.scratch(count.saturating_mul(line_bytes));
    }
    loop {
        let (unit, tile_rows) = (1usize << arguments.unit_log2, THREADS * policy.depth / policy.columns);
        arguments.reach = if policy.delivers { width / unit } else { tile_rows / 4 };
        let rows = if policy.delivers { count.div_ceil(unit) } else { items / unit };
        arguments.tiles = rows.div_ceil(tile_rows + 1 - arguments.reach);
        if !policy.delivers && arguments.next_level == Address::default() {
            arguments.next_level = schedule.scratch(items.saturating_mul(line_bytes));
        }
        let blocks = arguments.tiles.saturating_mul(lines.saturating_mul(unit).div_ceil(policy.columns));
        schedule.push(Launch::new(policy, arguments, blocks, THREADS).reading(reading(lines * items)))?;
        if policy.delivers {
            return Ok(());
        }
        arguments.unit_log2 += arguments.reach.ilog2() as usize;
        std::mem::swap(&mut arguments.level, &mut arguments.next_level);
        policy = widening(problem, 1 << arguments.unit_log2, items);
    }
}

/// For a launch that starts from the subtrees of `unit` items, on lines of so many `items`.
fn widening(problem: &Problem<'_>, unit: usize, items: usize) -> WindowsPolicy {
    let (units, rows, most_depth) = (problem.space.length / unit, items / unit, depth(problem));
    let least_columns = floor_power(problem.tuning.windows.least_row_bytes / problem.workload.node_bytes.max(4));
    // Tiles of four windows' rows overlap little, and no tile needs more rows than there are.
    let wanted_rows = rows.min(4 * units).next_power_of_two();
    let columns = (THREADS * most_depth / wanted_rows).clamp(least_columns, unit.min(THREADS));
    let depth = (wanted_rows * columns / THREADS).clamp(1, most_depth);
    let tile_rows = THREADS * depth / columns;
    WindowsPolicy { depth, columns, widens: true, delivers: units <= tile_rows / 2 || rows <= tile_rows }
}

/// Whether sharing is worth it for such groups, of which a line has `count`.
pub fn serve(problem: &Problem<'_>, count: usize) -> bool {
    depth(problem) > 0 && count.min(problem.space.length) >= problem.tuning.windows.least_overlap
}
