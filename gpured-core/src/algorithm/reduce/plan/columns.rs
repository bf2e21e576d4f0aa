//! Groups of one length, read across.

use super::problem::Problem;
use crate::algorithm::floor_power;
use crate::algorithm::loads::{Lines, Loading};
use crate::error::Result;
use crate::schedule::{Access, Launch, Schedule};
use gpured_kernels::{ColumnsArguments, ColumnsPolicy, FAN_IN, THREADS};

/// A block keeps at least one node a thread in shared memory, of which every GPU has 48 KiB.
const MAX_NODE_BYTES: usize = 160;

pub fn fits(problem: &Problem<'_>) -> bool {
    problem.workload.node_bytes <= MAX_NODE_BYTES
}

/// Reads along outer dimension `nearest`.
pub fn add<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a>, nearest: usize) -> Result<()> {
    let (space, workload, tuning) = (problem.space, problem.workload, &problem.tuning.columns);
    let outer = space.outer_from(nearest);
    let (columns, length) = (outer[0].extent, space.length);
    let lines_from = |start_multiple| {
        Lines::new(&problem.operands, outer[0], start_multiple, outer[1..].iter().copied().chain(&space.inner))
    };
    let width = bundle_width(problem, &lines_from(columns), columns);
    // The last bundle of a row ends where the row does.
    let lines = lines_from(columns % width);
    let accesses = lines.accesses(width, Loading::Direct);

    // A pack that is shifted out of the words around it takes a word more than it fills.
    let is_shifted = |access: &&Access| width > 1 && matches!(access, Access::Array { align: ..4, padded: true, .. });
    let (row_bytes, shifted_words) = (width * lines.item_bytes(), accesses.iter().filter(is_shifted).count());
    let filling = floor_power(problem.tuning.thread_bytes / (row_bytes + 4 * shifted_words).max(4));
    let (least_depth, usual_depth) = (*tuning.depth.start(), *tuning.depth.end());
    let most_depth = usual_depth * if width == 1 && columns >= tuning.narrow && length >= tuning.tall { 2 } else { 1 };
    let depth =
        filling.clamp(least_depth, most_depth).min(workload.unroll_limit(width)).min(length.next_power_of_two());

    let is_one_load = width == 1 || row_bytes <= 4;
    let shared_bytes = problem.target.shared_bytes_per_thread();
    let slot_bytes = if is_one_load { shared_bytes } else { shared_bytes - shared_bytes / tuning.cache_keeps_one_in };
    let passes = if length <= depth {
        1
    } else {
        floor_power(slot_bytes / (width * workload.node_bytes)).min(tuning.most_passes)
    };
    let policy = ColumnsPolicy { width, depth, passes, compute_bound: workload.is_compute_bound() };

    let mut arguments = grid(problem, &policy, columns);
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
    schedule.push(launch.reading(problem.reading(outer, accesses, resident_blocks)))
}

/// How many neighbouring columns a thread takes.
fn bundle_width(problem: &Problem<'_>, lines: &Lines, columns: usize) -> usize {
    let (workload, tuning) = (problem.workload, &problem.tuning.columns);
    let node_bytes = workload.node_bytes;
    let loads =
        if columns < tuning.narrow && problem.space.length > *tuning.depth.end() { 1 } else { tuning.bundle_loads };
    let by_loads = lines.vector_pack(1).unwrap_or(1).min(lines.items_in(loads));
    let by_registers = if node_bytes <= tuning.bundled_node_bytes {
        tuning.bundle_bytes / node_bytes
    } else {
        4 / lines.item_bytes().max(1)
    };
    let by_code = workload.unroll_limit(*tuning.depth.start());
    floor_power(
        [by_loads, by_registers, MAX_NODE_BYTES / node_bytes, by_code, columns]
            .into_iter()
            .fold(tuning.bundle_columns, usize::min),
    )
}

/// The shape of a block and of the grid, as arguments that have no scratch yet.
fn grid(problem: &Problem<'_>, policy: &ColumnsPolicy, columns: usize) -> ColumnsArguments {
    let (tuning, length) = (&problem.tuning.columns, problem.space.length);
    let (runs, row_bundles) = (length.div_ceil(policy.depth), columns.div_ceil(policy.width));
    let bundles = row_bundles * (problem.space.groups / columns);

    // Narrow rows leave threads over, which go further down.
    let mut down = runs.next_power_of_two().min(tuning.usual_down);
    while down < runs && 2 * down * row_bundles <= THREADS {
        down *= 2;
    }
    // A small problem gets more blocks from narrower strips, and then from fewer passes.
    let (mut passes, wanted) = (policy.passes, tuning.least_blocks * problem.target.multiprocessors());
    let blocks =
        |down: usize, passes: usize| bundles.div_ceil(THREADS / down).saturating_mul(runs.div_ceil(down * passes));
    while blocks(down, passes) < wanted && down < runs && down < tuning.most_down {
        down *= 2;
    }
    while blocks(down, passes) < wanted && passes > 1 && down * passes < runs {
        passes /= 2;
    }
    // A block that is half as high spans a row that would take two strips.
    let is_tall = runs > down;
    if is_tall && down == tuning.usual_down && row_bundles.div_ceil(THREADS / down) == 2 {
        down /= 2;
    }
    let widest = if is_tall { row_bundles.min(THREADS / down) } else { THREADS / down };
    let strips = bundles.div_ceil(widest);
    let (across, parts) = (bundles.div_ceil(strips), runs.div_ceil(down * passes));
    ColumnsArguments {
        length,
        columns,
        row_bundles,
        bundles,
        across,
        down,
        strips,
        passes,
        parts,
        ..Default::default()
    }
}
