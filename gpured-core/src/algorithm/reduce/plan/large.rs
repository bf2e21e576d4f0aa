//! Groups of one length, whose nodes are too large to go from lane to lane.

use super::problem::Problem;
use super::workload::{Costs, slot_bytes};
use crate::algorithm::floor_power;
use crate::algorithm::loads::{Lines, Loading, VECTOR_BYTES};
use crate::error::Result;
use crate::schedule::{Launch, Reading, Schedule};
use gpured_kernels::{Address, LargeArguments, LargePolicy, REGISTER_BYTES, THREADS};

/// The shared memory that a block has for the addresses of its leaves.
const SOURCE_BYTES: usize = THREADS * size_of::<Address>();

/// The slots that a tile of so many nodes takes.
fn slots(tile: usize) -> usize {
    tile + tile / 2
}

pub fn serves(costs: Costs) -> bool {
    costs.accumulator_bytes > floor_power(REGISTER_BYTES) && costs.accumulator_align <= VECTOR_BYTES
}

/// For groups that have items.
pub fn add<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a>, costs: Costs) -> Result<()> {
    let (space, outer, tuning) = (problem.space, problem.space.outer_from(0), &problem.tuning.large);
    let (slot_bytes, shared_bytes) =
        (slot_bytes(costs.node_bytes, VECTOR_BYTES), problem.target.dynamic_shared_bytes(2) - SOURCE_BYTES);
    let shared_bytes = if shared_bytes >= slots(tuning.least_tile) * slot_bytes {
        shared_bytes
    } else {
        problem.target.dynamic_shared_bytes(1) - SOURCE_BYTES
    };
    let tile = floor_power(shared_bytes / slot_bytes * 2 / 3).min(tuning.most_tile).min(THREADS);
    let resident_blocks =
        (problem.target.dynamic_shared_bytes(1) / (slots(tile) * slot_bytes)).min(tuning.resident_blocks);
    let filling = problem.target.multiprocessors() * resident_blocks * tuning.waves;
    let lines = Lines::new(&problem.operands, &space.inner[0], 1, outer.iter().copied().chain(&space.inner[1..]));

    let (groups, mut length, mut nodes) = (space.groups, space.length, Address::default());
    let mut reads_nodes = false;
    loop {
        let span = length.next_power_of_two().min(tile);
        let tiles =
            floor_power(groups * length.div_ceil(tile) / filling).min(length.div_ceil(tile).next_power_of_two());
        let parts = length.div_ceil(span * tiles);
        let blocks = groups.div_ceil(tile / span) * parts;
        let [span_log2, tiles_log2] = [span, tiles].map(|count| count.ilog2() as usize);
        let arguments = LargeArguments {
            groups,
            length,
            first: space.first,
            step: space.step,
            span_log2,
            tiles_log2,
            parts,
            nodes,
            partials: schedule.scratch(if parts > 1 { blocks * costs.node_bytes } else { 0 }),
            carries: schedule.scratch(blocks.saturating_mul(tiles_log2 * costs.node_bytes)),
        };
        let policy = LargePolicy {
            tile,
            slot_bytes,
            reads_nodes,
            copies_items: costs.items_are_accumulators,
            copies_roots: costs.roots_are_results,
        };
        let reading = problem.reading(outer.clone(), lines.accesses(1, Loading::Direct), resident_blocks);
        let reading = Reading { items: if reads_nodes { 0 } else { reading.items }, ..reading };
        schedule.push(
            Launch::new(policy, arguments, blocks, THREADS).with_shared(slots(tile) * slot_bytes).reading(reading),
        )?;
        if parts == 1 && (reads_nodes || !problem.target.lists_all()) {
            return Ok(());
        }
        (length, nodes, reads_nodes) = (parts, arguments.partials, true);
    }
}
