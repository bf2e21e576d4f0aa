//! Groups of one length, read across.

use super::bundling::Bundling;
use super::order::{self, Order};
use super::problem::Problem;
use crate::algorithm::floor_power;
use crate::algorithm::loads::Loading;
use crate::error::Result;
use crate::schedule::{Access, Launch, List, Schedule};
use gpured_kernels::{ColumnsArguments, ColumnsPolicy, FAN_IN, THREADS};
use smallvec::smallvec;

/// A block keeps at least one node a thread in shared memory, of which every GPU has 48 KiB.
pub const MAX_NODE_BYTES: usize = 160;

pub fn fits(problem: &Problem<'_>) -> bool {
    problem.workload.node_bytes <= MAX_NODE_BYTES
}

/// The outer dimension whose places lie just beyond each of a group's many short lines, if there is one.
#[inline]
pub fn beside_short_lines(problem: &Problem<'_>) -> Option<usize> {
    let (space, tuning) = (problem.space, &problem.tuning.columns);
    if space.inner.len() == 1 || space.groups < 2 || space.step != 0 || problem.list != List::None || !fits(problem) {
        return None;
    }
    let line_bytes = problem.pitch(&space.inner[0]).saturating_mul(space.inner[0].extent);
    let is_beside = |&index: &usize| (1..=2 * line_bytes).contains(&problem.pitch(&space.outer[index]));
    let are_short = line_bytes < tuning.short_line_bytes && space.length > tuning.few_items;
    (0..space.outer.len())
        .filter(|index| are_short && is_beside(index))
        .min_by_key(|&it| problem.pitch(&space.outer[it]))
}

/// Reads along outer dimension `nearest`.
pub fn add<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a>, nearest: usize) -> Result<()> {
    let (space, workload, tuning) = (problem.space, problem.workload, &problem.tuning.columns);
    let mut others = space.outer_from(0);
    let first = others.remove(nearest);
    let order = Order::new(problem, smallvec![first], others, problem.pitch(first).saturating_mul(first.extent));
    let Bundling { columns, width, pack, lines } = Bundling::new(problem, &order);
    let (length, spans_dimensions) = (space.length, columns > first.extent);
    let accesses = lines.accesses(width * pack, Loading::Direct);

    // A pack that is shifted out of the words around it takes a word more than it fills.
    let is_shifted = |access: &&Access| width > 1 && matches!(access, Access::Array { align: ..4, padded: true, .. });
    let (row_bytes, shifted_words) = (width * lines.item_bytes(), accesses.iter().filter(is_shifted).count());
    let filling = floor_power(problem.tuning.thread_bytes / (row_bytes + 4 * shifted_words).max(4));
    let (least_depth, usual_depth) = (*tuning.depth.start(), *tuning.depth.end());
    let most_depth = usual_depth * if width == 1 && columns >= tuning.narrow && length >= tuning.tall { 2 } else { 1 };
    let most_depth = if pack > 1 { usual_depth } else { most_depth };
    let depth = filling
        .clamp(least_depth, most_depth)
        .min(workload.unroll_limit(width))
        .min(length.next_power_of_two())
        .max(pack);
    let run_bytes = depth * row_bytes.max(4) + 4 * depth * shifted_words;
    let bundles = (tuning.short_bytes / run_bytes).min(workload.unroll_limit(width) / depth);
    let fills_gpu = space.groups / width >= problem.target.resident_blocks() * THREADS;
    let bundles = if length <= depth && fills_gpu { floor_power(bundles.min(tuning.most_bundles)) } else { 1 };

    let is_one_load = width == 1 || row_bytes <= 4;
    let shared_bytes = problem.target.shared_bytes_per_thread();
    let slot_bytes = if is_one_load { shared_bytes } else { shared_bytes - shared_bytes / tuning.cache_keeps_one_in };
    let passes = if length <= depth {
        1
    } else {
        floor_power(slot_bytes / (width * workload.node_bytes)).min(tuning.most_passes)
    };
    let (rise, compute_bound) = (order.rise, workload.is_compute_bound());
    let mut policy =
        ColumnsPolicy { width, spans_dimensions, depth, pack, bundles, rise, tile_across: 0, passes, compute_bound };

    let mut arguments = grid(problem, &policy, &order, columns);
    use_tiles(problem, &order, &mut policy, &mut arguments);
    let ColumnsArguments { bundles, across, down, strips, parts, .. } = arguments;
    let (mut level, mut partials, mut tickets) = (parts, 0usize, 0);
    while level > 1 {
        partials = partials.saturating_add(level * bundles * width);
        level = level.div_ceil(down * passes * FAN_IN);
        tickets += level * strips;
    }
    (arguments.partials, arguments.tickets) =
        (schedule.scratch(partials.saturating_mul(workload.node_bytes)), schedule.tickets(tickets));

    let is_scarce = !workload.is_light() || depth > usual_depth || shifted_words > 0;
    let most_blocks = match is_scarce {
        true if depth > usual_depth && workload.node_bytes > tuning.tall_node_bytes => tuning.scarce_blocks - 1,
        true => tuning.scarce_blocks,
        false => usize::MAX,
    };
    let resident_blocks = workload.resident_blocks(1).min(most_blocks);
    let launch = Launch::new(policy, arguments, strips.saturating_mul(parts), (across * down).next_multiple_of(32));
    schedule.push(launch.reading(problem.reading(order.outer, accesses, resident_blocks)))
}

/// Has blocks take tiles of very short groups, if the results of those lie across them.
fn use_tiles(problem: &Problem<'_>, order: &Order<'_>, policy: &mut ColumnsPolicy, arguments: &mut ColumnsArguments) {
    let (slots, near, run) = (policy.bundles * THREADS, arguments.near_bundles, order.stored_rows);
    // The gaps between a tile's columns add up to a half, which is still within the 48 KiB of every GPU.
    let fits = policy.bundles * policy.width * problem.workload.node_bytes <= problem.target.shared_bytes_per_thread();
    if policy.bundles == 1 || policy.rise == 1 || run == 1 || !fits {
        return;
    }
    policy.tile_across = floor_power(slots / run).max(32).min(near.next_power_of_two());
    let rows = slots / policy.tile_across;
    policy.rise = if run <= rows { rows / run * run } else { rows };
    arguments.strips = near.div_ceil(policy.tile_across) * (arguments.bundles / near).div_ceil(policy.rise);
}

/// The shape of a block and of the grid, as arguments that have no scratch yet.
fn grid(problem: &Problem<'_>, policy: &ColumnsPolicy, order: &Order<'_>, columns: usize) -> ColumnsArguments {
    let (tuning, length) = (&problem.tuning.columns, problem.space.length);
    let (runs, row_bundles) = (length.div_ceil(policy.depth), columns.div_ceil(policy.width));
    let [near_bundles, bundles] =
        [order.near_groups, problem.space.groups].map(|groups| groups / columns * row_bundles);
    let (threads, side_by_side) = (order.padded(bundles, near_bundles), near_bundles * order.rise);

    // With fewer threads down a column, more go side by side, and fewer wait for others.
    let stays_low = (order.rise > 1 && order::writes_much(problem))
        || (runs <= tuning.few_runs && bundles >= problem.target.resident_blocks() * THREADS);
    let high_enough = if stays_low { runs.div_ceil(policy.passes) } else { runs };
    let mut down = high_enough.next_power_of_two().min(tuning.usual_down);
    // Narrow rows leave threads over, which go further down.
    while down < high_enough && 2 * down * side_by_side <= THREADS {
        down *= 2;
    }
    // A small problem gets more blocks from narrower strips, and then from fewer passes.
    let (mut passes, wanted) = (policy.passes, tuning.least_blocks * problem.target.multiprocessors());
    let blocks =
        |down: usize, passes: usize| threads.div_ceil(THREADS / down).saturating_mul(runs.div_ceil(down * passes));
    while blocks(down, passes) < wanted && down < runs && down < tuning.most_down {
        down *= 2;
    }
    while blocks(down, passes) < wanted && passes > 1 && down * passes < runs {
        passes /= 2;
    }
    // A block that is half as high spans a row that would take two strips.
    let is_tall = high_enough > down;
    if is_tall && down == tuning.usual_down && side_by_side.div_ceil(THREADS / down) == 2 {
        down /= 2;
    }
    let widest = if is_tall { side_by_side.min(THREADS / down) } else { THREADS / down };
    let strips = threads.div_ceil(widest * policy.bundles);
    let across = if policy.bundles > 1 || order.rise > 1 { widest } else { threads.div_ceil(strips) };
    let parts = runs.div_ceil(down * passes);
    ColumnsArguments {
        length,
        columns,
        row_bundles,
        near_bundles,
        bundles,
        across,
        down,
        strips,
        passes,
        parts,
        ..Default::default()
    }
}
