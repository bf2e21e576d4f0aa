//! Groups of one length, read along their items.

use super::tile::Tile;
use super::{List, Plan, Problem, THREADS, Template, WARPS, floor_power};
use crate::job::{Dimension, Dimensions, PerLeaf};
use smallvec::smallvec;

/// The most columns that are reduced as one row of items, and the most bytes that their nodes may take.
const INTERLEAVED_COLUMNS: usize = 7;
const INTERLEAVED_BYTES: usize = 64;

/// A warp takes this many tiles in turn once the GPU is full.
const TILES_A_WARP: usize = 8;

/// The most blocks whose results the last one joins, and the most bytes those may take.
const MAX_PARTS: usize = 4096;
const PARTIAL_BYTES: usize = 512 << 10;

/// The partials below this are those of the blocks.
pub const FIRST_NODE: usize = MAX_PARTS;

/// With fewer groups than this a warp each is as fast, and one kernel serves every length.
const MANY_GROUPS: usize = 2048;

pub fn plan<'a>(problem: &Problem<'a>) -> Plan<'a> {
    let walk = problem.walk;
    let tile = problem.tile(&walk.inner[0], 1, walk.first | walk.step, &walk.outer);
    launch(problem, &tile, walk.outer.clone(), 1, 0)
}

/// The plan for a few columns that fill their rows, if outer dimension `nearest` is such.
pub fn plan_interleaved<'a>(problem: &Problem<'a>, nearest: usize) -> Option<Plan<'a>> {
    let (walk, mut outer) = (problem.walk, problem.walk.outer.clone());
    let columns = outer.remove(nearest);
    let width = columns.extent;
    let fills_rows = columns.strides.iter().zip(&walk.inner[0].strides).all(|steps| steps == (&1, &(width as isize)));
    let is_small = width <= INTERLEAVED_COLUMNS && width * problem.workload.node_bytes <= INTERLEAVED_BYTES;
    if !(fills_rows && is_small && walk.inner.len() == 1 && problem.list == List::None) {
        return None;
    }
    if outer.is_empty() {
        outer.push(Dimension { extent: 1, strides: PerLeaf::from_elem(0, columns.strides.len()), output_stride: 0 });
    }
    let tile = problem.tile(&columns, width, 0, &outer);
    Some(launch(problem, &tile, outer, width, columns.output_stride))
}

fn launch<'a>(problem: &Problem<'a>, tile: &Tile, outer: Dimensions, width: usize, column_stride: usize) -> Plan<'a> {
    let walk = problem.walk;
    let groups = walk.groups / width;
    let is_short = groups >= MANY_GROUPS && (1..=16 * tile.pack * tile.packs).contains(&walk.length);
    let mut plan = problem.blank(if is_short { Template::ShortRows } else { Template::Rows }, outer);
    plan.work = smallvec![groups, walk.length, walk.first, walk.step, column_stride];
    plan.variant.width = width;
    if is_short {
        short(problem, tile, groups, &mut plan)
    } else {
        long(problem, [tile.pack, tile.packs], groups, walk.length, &mut plan)
    }
    plan.variant.leaves = tile.lines.accesses(plan.variant.pack * width, tile.loading);
    plan
}

fn short(problem: &Problem<'_>, tile: &Tile, groups: usize, plan: &mut Plan<'_>) {
    let (length, variant) = (problem.walk.length, &mut plan.variant);
    let row_bytes = length * (tile.lines.item_bytes() * variant.width).max(1);
    let pack = tile.pack.min(length.next_power_of_two());
    let slots = length.div_ceil(pack).next_power_of_two();
    let lanes = match slots {
        _ if row_bytes <= 32 && slots <= tile.packs => 1,
        ..=4 => slots,
        _ => (slots / tile.packs.min(4)).clamp(4, 32),
    };
    let packs = slots / lanes;
    let most_depth = problem.workload.unroll_limit(variant.width) / (pack * packs);
    let depth = floor_power((96 * lanes / row_bytes).min(most_depth).min(8));
    (variant.lanes, variant.pack, variant.packs, variant.depth) = (lanes, pack, packs, depth);
    variant.resident_blocks = problem.workload.resident_blocks(variant.width);
    variant.fixed_length = if length <= 32 || length.is_power_of_two() { length } else { 0 };
    plan.blocks = groups.div_ceil(THREADS / lanes * depth);
}

/// One group of `count` nodes, which lie among the partials from `FIRST_NODE` on.
pub fn plan_nodes<'a>(problem: &Problem<'a>, count: usize) -> Plan<'a> {
    let mut plan = problem.blank(Template::Nodes, problem.walk.outer.clone());
    plan.work = smallvec![1, count, FIRST_NODE, 0, 0];
    long(problem, [1, problem.workload.partial_packs(1)], 1, count, &mut plan);
    plan.partial_nodes = FIRST_NODE + count;
    plan
}

fn long(problem: &Problem<'_>, [pack, packs]: [usize; 2], groups: usize, length: usize, plan: &mut Plan<'_>) {
    let (variant, tile_items) = (&mut plan.variant, 32 * pack * packs);
    let tiles = groups.saturating_mul(length.div_ceil(tile_items));
    let to_fill = tiles.div_ceil(problem.properties.resident_blocks() * WARPS).next_power_of_two();
    let most_parts = floor_power(PARTIAL_BYTES / (problem.workload.node_bytes * variant.width)).min(MAX_PARTS);
    let to_bound_parts = length.div_ceil(most_parts * WARPS).next_power_of_two();
    // A warp counts its items in 32 bits.
    let span = (tile_items * to_fill.min(TILES_A_WARP)).max(to_bound_parts).min(1 << 31);
    let warps = length.div_ceil(span).max(1);
    let (team, parts) = (warps.next_power_of_two().min(WARPS), warps.div_ceil(WARPS));

    (variant.pack, variant.packs) = (pack, packs);
    variant.resident_blocks = problem.workload.roomy_blocks(variant.width);
    variant.partial_packs = problem.workload.partial_packs(variant.width);
    let gather = parts.div_ceil(WARPS).next_power_of_two().max(32 * variant.partial_packs);
    plan.work.extend([span.ilog2() as usize, team.ilog2() as usize, parts, gather.ilog2() as usize]);
    plan.blocks = groups.div_ceil(WARPS / team).saturating_mul(parts);
    if parts > 1 {
        (plan.partial_nodes, plan.tickets) = (plan.blocks.saturating_mul(variant.width), groups);
    }
}
