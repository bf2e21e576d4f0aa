//! Groups of one length, read along their items.

use super::order::Order;
use super::problem::Problem;
use super::tile::Tile;
use crate::algorithm::loads::{Loading, Storage};
use crate::algorithm::{floor_power, general};
use crate::error::Result;
use crate::job::{DimensionOrder, IterationSpace, PerOperand};
use crate::schedule::{Access, Launch, List, Reading, Schedule};
use gpured_kernels::{Address, RowsArguments, RowsPolicy, ShortRowsArguments, ShortRowsPolicy, THREADS, WARPS};

/// Groups that are reduced as rows, `width` of them side by side.
struct Rows<'a> {
    outer: DimensionOrder<'a>,
    tile: Tile,
    width: usize,
    /// Between the outputs of those.
    column_stride: usize,
}

pub fn add<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a>) -> Result<()> {
    let outer = problem.space.outer_from(0);
    let tile = Tile::perhaps_crossing(problem, &outer);
    add_rows(schedule, problem, Rows { outer, tile, width: 1, column_stride: 0 })
}

/// The same by the general kernel.
pub fn add_general<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a>) -> Result<()> {
    let &IterationSpace { groups, length, first, step, .. } = problem.space;
    let packs = problem.workload.unroll_limit(1).min(problem.tuning.rows.general_packs);
    let policy = RowsPolicy { packs, compute_bound: true, ..Default::default() };
    let arguments = RowsArguments { groups, length, first, step, ..Default::default() };
    let reading =
        problem.reading(problem.space.outer_from(0), problem.operands.iter().map(Storage::general_access).collect(), 1);
    let launch = long(schedule, problem, policy, arguments, reading);
    schedule.push(launch.for_any_rank(general::RANK))
}

/// Whether outer dimension `nearest` is a few columns that fill their rows, as x, y and z do in a list of points.
pub fn can_interleave(problem: &Problem<'_>, nearest: usize) -> bool {
    let (space, tuning) = (problem.space, &problem.tuning.rows);
    let (columns, width) = (&space.outer[nearest], space.outer[nearest].extent);
    let fills_rows = columns.strides.iter().zip(&space.inner[0].strides).all(|steps| steps == (&1, &(width as isize)));
    let is_small =
        width <= tuning.interleaved_columns && width * problem.workload.node_bytes <= tuning.interleaved_bytes;
    fills_rows && is_small && space.inner.len() == 1 && problem.list == List::None
}

pub fn add_interleaved<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a>, nearest: usize) -> Result<()> {
    let mut outer = problem.space.outer_from(0);
    let columns = outer.remove(nearest);
    let tile = Tile::new(problem, columns, columns.extent, 0, &outer);
    add_rows(schedule, problem, Rows { outer, tile, width: columns.extent, column_stride: columns.output_stride })
}

#[inline]
fn add_rows<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a>, rows: Rows<'a>) -> Result<()> {
    let (space, workload, tuning) = (problem.space, problem.workload, &problem.tuning.short_rows);
    let Rows { tile: Tile { pack, packs, crosses_lines, .. }, width, column_stride, .. } = rows;
    let groups = space.groups / width;
    if groups >= tuning.least_groups && (1..=tuning.most_lanes * pack * packs).contains(&space.length) {
        return add_short(schedule, problem, rows);
    }
    if problem.has_one_group {
        schedule.set_signals();
    }
    let (length, first, step) = (space.length, space.first, space.step);
    let arguments = RowsArguments { groups, length, first, step, column_stride, ..Default::default() };
    let (mut outer, mut policy) = (rows.outer, RowsPolicy { width, pack, packs, crosses_lines, ..Default::default() });
    let (mut resident_blocks, dear) = (workload.long_row_blocks(width), &problem.tuning.rows.dear);
    if workload.has_dear_joins() && width == 1 && rows.tile.loading == Loading::Direct {
        // Only on a single line may a pack be longer than the tile's.
        let longest = if space.inner.len() == 1 && problem.list == List::None { pack * packs } else { pack };
        let filling = floor_power(dear.pack_bytes / rows.tile.lines.item_bytes().max(1));
        (policy.pack, policy.packs, policy.has_dear_joins) = (longest.min(filling).max(pack), 1, true);
        resident_blocks = dear.resident_blocks;
    }
    // Groups that repeat the same items share one read of them.
    if let Some(repeating) = outer.iter().position(|it| it.extent > 1 && it.repeats()).filter(|_| space.step == 0) {
        outer.swap(0, repeating);
        policy.rise = (1..=problem.tuning.order.most_repeats).rfind(|rise| outer[0].extent % rise == 0).unwrap_or(1);
    }
    let reading = problem.reading(outer, rows.tile.accesses(policy.pack * width), resident_blocks);
    let launch = long(schedule, problem, policy, arguments, reading);
    schedule.push(launch)
}

fn add_short<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a>, rows: Rows<'a>) -> Result<()> {
    let (space, workload, tuning) = (problem.space, problem.workload, &problem.tuning.short_rows);
    let Rows { outer, tile, width, column_stride } = rows;
    let (groups, length, first, step) = (space.groups / width, space.length, space.first, space.step);
    let row_bytes = length * (tile.lines.item_bytes() * width).max(1);
    let pack = tile.pack.min(length.next_power_of_two());
    let row_packs = length.div_ceil(pack).next_power_of_two();
    // A team needs at least as many lanes as a lane has packs.
    let lanes = if row_bytes <= tuning.one_lane_bytes && row_packs <= tile.packs {
        1
    } else if row_packs == tuning.packs && workload.is_bound_by_joins(width) && !workload.has_cheap_joins() {
        row_packs / tuning.dear_join_packs.min(tile.packs)
    } else if row_packs <= tuning.packs {
        row_packs
    } else {
        (row_packs / tile.packs.min(tuning.packs)).clamp(tuning.packs, 32)
    };
    let packs = row_packs / lanes;
    let most_depth =
        if tile.crosses_lines { problem.tuning.tiles.crossing_items / (pack * packs) } else { tuning.most_depth };
    let depth = floor_power(
        (tuning.lane_bytes * lanes / row_bytes).min(workload.unroll_limit(width) / (pack * packs)).min(most_depth),
    );
    // A known length saves the checks for the end, and these lengths are few enough to get a kernel each.
    let fixed_length = if length <= 32 || length.is_power_of_two() { length } else { 0 };

    // A group's items on one line are near, and the others come soon after.
    let line = &space.inner[0];
    let order = Order::new(problem, Default::default(), outer, problem.pitch(line).saturating_mul(line.extent));
    let (rise, near_groups, crosses_lines) = (order.rise, order.near_groups, tile.crosses_lines);
    let compute_bound = workload.is_compute_bound();
    let policy = ShortRowsPolicy { width, lanes, pack, packs, depth, rise, crosses_lines, fixed_length, compute_bound };
    let arguments = ShortRowsArguments { groups, length, near_groups, first, step, column_stride };
    let blocks = order.padded(groups, near_groups).div_ceil(THREADS / lanes * depth);
    let reading = problem.reading(order.outer, tile.accesses(pack * width), workload.resident_blocks(width));
    schedule.push(Launch::new(policy, arguments, blocks, THREADS).reading(reading))
}

/// Joins the `count` nodes of each group that an earlier launch, with these `accesses`, has left at `nodes`.
pub fn add_join<'a>(
    schedule: &mut Schedule<'a>,
    problem: &Problem<'a>,
    accesses: PerOperand<Access>,
    nodes: Address,
    count: usize,
) -> Result<()> {
    let policy = RowsPolicy { packs: problem.workload.partial_packs(1), reads_nodes: true, ..Default::default() };
    let reading = problem.reading(problem.space.outer_from(0), accesses, problem.workload.long_row_blocks(1));
    let arguments = RowsArguments { groups: problem.space.groups, length: count, nodes, ..Default::default() };
    let launch = long(schedule, problem, policy, arguments, Reading { items: 0, ..reading });
    schedule.push(launch)
}

/// Shares each group among warps and blocks, and fills in the rest of `policy` and `arguments`.
#[inline]
fn long<'a>(
    schedule: &mut Schedule<'a>,
    problem: &Problem<'_>,
    mut policy: RowsPolicy,
    mut arguments: RowsArguments,
    reading: Reading<'a>,
) -> Launch<'a> {
    let (workload, tuning, RowsArguments { groups, length, .. }) = (problem.workload, &problem.tuning.rows, arguments);
    let (tile_items, nodes_bytes) = (32 * policy.pack * policy.packs, workload.node_bytes * policy.width);
    let tiles = groups.saturating_mul(length.div_ceil(tile_items));
    let (one_in, most_tiles) = if policy.has_dear_joins {
        (tuning.dear.filled_one_in, tuning.dear.tiles_a_warp)
    } else {
        (1, tuning.tiles_a_warp)
    };
    let to_fill = tiles.saturating_mul(one_in).div_ceil(problem.target.resident_blocks() * WARPS).next_power_of_two();
    let most_parts = floor_power(tuning.most_part_bytes / nodes_bytes).min(tuning.most_parts);
    let to_bound_parts = length.div_ceil(most_parts * WARPS).next_power_of_two();
    // A warp counts its items in 32 bits.
    let span = (tile_items * to_fill.min(most_tiles)).max(to_bound_parts).min(1 << 31);
    let warps = length.div_ceil(span).max(1);
    let (team, parts) = (warps.next_power_of_two().min(WARPS), warps.div_ceil(WARPS));
    let blocks = groups.div_ceil(WARPS / team).saturating_mul(parts);

    policy.rise = if parts > 1 { policy.rise } else { 1 };
    policy.partial_packs = workload.partial_packs(policy.width);
    policy.compute_bound |= workload.is_compute_bound();
    let gather = parts.div_ceil(WARPS).next_power_of_two().max(32 * policy.partial_packs);
    [arguments.span_log2, arguments.team_log2, arguments.gather_log2] =
        [span, team, gather].map(|n| n.ilog2() as usize);
    arguments.parts = parts;
    if parts > 1 {
        (arguments.partials, arguments.tickets) =
            (schedule.scratch(blocks.saturating_mul(nodes_bytes)), schedule.tickets(groups));
    }
    Launch::new(policy, arguments, blocks, THREADS).reading(reading)
}
