//! Groups of one length, read across.

use super::access::{Lines, Loading};
use super::tile::THREAD_BYTES;
use super::{Plan, Problem, THREADS, Template, floor_power};
use smallvec::smallvec;

/// A block keeps at least one node a thread in shared memory, of which every GPU has 48 KiB.
const MAX_NODE_BYTES: usize = 160;

/// The most columns that a thread holds side by side, and the most bytes that their nodes may take. With 8, a sum of
/// f16 took 369 us on an H100, against 353.
const MAX_WIDTH: usize = 4;
const BUNDLE_BYTES: usize = 32;

/// The rows in a run. Fewer leave wide nodes mostly to shared memory: 923 against 583 us for 108 bytes on an H100.
const MIN_DEPTH: usize = 4;
const MAX_DEPTH: usize = 16;

/// From this many rows on, a thread that has one column takes runs twice as long. For an argmin on an H100 that gave
/// 367 against 386 us, but over 256 rows it took a quarter longer.
const TALL: usize = 4096;

/// As in `groupings/columns.cuh`.
const FAN_IN: usize = 4;

/// Reads along outer dimension `nearest`, unless the nodes are too large for that.
pub fn plan<'a>(problem: &Problem<'a>, nearest: usize) -> Option<Plan<'a>> {
    let (walk, workload) = (problem.walk, problem.workload);
    if workload.node_bytes > MAX_NODE_BYTES {
        return None;
    }
    let mut outer = walk.outer.clone();
    outer.swap(0, nearest);
    let (columns, length) = (outer[0].extent, walk.length);
    let lines_from = |start_multiple| problem.lines(&outer[0], start_multiple, outer[1..].iter().chain(&walk.inner));
    let width = bundle_width(problem, &lines_from(columns), columns);
    // The last bundle of a row ends where the row does.
    let lines = lines_from(columns % width);

    let leaves = lines.accesses(width, Loading::Direct);
    let shifted_words = leaves.iter().filter(|access| width > 1 && access.is_shifted()).count();
    let filling = floor_power(THREAD_BYTES / (width * lines.item_bytes() + 4 * shifted_words).max(4));
    let most_depth = if width == 1 && columns >= 32 && length >= TALL { 2 * MAX_DEPTH } else { MAX_DEPTH };
    let depth = filling.clamp(MIN_DEPTH, most_depth).min(workload.unroll_limit(width)).min(length.next_power_of_two());
    let runs = length.div_ceil(depth);
    let is_one_word = width == 1 || width * lines.item_bytes() <= 4;
    // Shared memory comes out of the cache, which bundles of several loads need: with all of it, a sum over 257 columns
    // took 1.5 times the floor on an H100.
    let slot_bytes = problem.properties.slot_bytes() / if is_one_word { 1 } else { 2 };
    let most_passes = if runs == 1 { 1 } else { floor_power(slot_bytes / (width * workload.node_bytes)).min(8) };
    let row_bundles = columns.div_ceil(width);
    let bundles = row_bundles * (walk.groups / columns);

    let mut down = runs.next_power_of_two().min(8);
    while down < runs && 2 * down * row_bundles <= THREADS {
        down *= 2;
    }
    // A small problem gets more blocks from narrower strips, and then from fewer passes.
    let wanted = 2 * problem.properties.multiprocessors;
    let blocks =
        |down: usize, passes: usize| bundles.div_ceil(THREADS / down).saturating_mul(runs.div_ceil(down * passes));
    let mut passes = most_passes;
    while blocks(down, passes) < wanted && down < runs && down < 32 {
        down *= 2;
    }
    while blocks(down, passes) < wanted && passes > 1 && down * passes < runs {
        passes /= 2;
    }
    let is_tall = runs > down;
    if is_tall && down == 8 && (33..=64).contains(&row_bundles) {
        down = 4;
    }
    let widest = if is_tall { row_bundles.min(THREADS / down) } else { THREADS / down };
    let strips = bundles.div_ceil(widest);
    let (across, parts) = (bundles.div_ceil(strips), runs.div_ceil(down * passes));

    let mut plan = problem.blank(Template::Columns, outer);
    let variant = &mut plan.variant;
    (variant.width, variant.depth, variant.passes) = (width, depth, most_passes);
    variant.leaves = leaves;
    // Shifted packs take further words: 461 against 577 us for 1,001 columns of u8 on an H100.
    if !workload.is_light() || depth > MAX_DEPTH || shifted_words > 0 {
        variant.resident_blocks = variant.resident_blocks.min(3);
    }
    plan.work = smallvec![length, columns, row_bundles, bundles, across, down, strips, passes, parts];
    (plan.blocks, plan.threads) = (strips.saturating_mul(parts), (across * down).next_multiple_of(32));
    let mut level = parts;
    while level > 1 {
        plan.partial_nodes = plan.partial_nodes.saturating_add(level * bundles * width);
        level = level.div_ceil(down * most_passes * FAN_IN);
        plan.tickets += level * strips;
    }
    Some(plan)
}

/// How many neighbouring columns a thread takes.
fn bundle_width(problem: &Problem<'_>, lines: &Lines, columns: usize) -> usize {
    let workload = problem.workload;
    // Even where each column is a load of its own, 16 bytes a thread beat 4: 256 against 313 us on an H200. That is so
    // unless rows are narrow, and the lanes of a load fall on the same banks: 360 against 252 us for 9 columns.
    let loads = if columns < 32 && problem.walk.length > MAX_DEPTH { 1 } else { 4 };
    let by_loads = lines.vector_pack(1).unwrap_or(1).min(lines.items_in(loads));
    // Wide nodes would spill: 261 against 453 us for an argmin there.
    let by_registers =
        if workload.node_bytes <= 8 { BUNDLE_BYTES / workload.node_bytes } else { 4 / lines.item_bytes().max(1) };
    let limits = [by_loads, by_registers, MAX_NODE_BYTES / workload.node_bytes, workload.unroll_limit(4), columns];
    floor_power(limits.into_iter().fold(MAX_WIDTH, usize::min))
}
