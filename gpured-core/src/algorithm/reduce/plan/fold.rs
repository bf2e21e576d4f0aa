//! Groups of one length, for an operator that folds items into an accumulator in any order.

use super::problem::Problem;
use super::workload::Folding;
use crate::algorithm::loads::{Lines, Loading, VECTOR_BYTES};
use crate::algorithm::{alignment, floor_power, general};
use crate::error::Result;
use crate::schedule::{Launch, List, Schedule};
use gpured_kernels::{FoldArguments, FoldPolicy};

/// The threads of a block: whole warps, as many as there is shared memory for.
fn block_threads(problem: &Problem<'_>, folding: Folding) -> usize {
    (problem.target.dynamic_shared_bytes(1) / folding.slot_bytes).min(problem.tuning.fold.most_threads) / 32 * 32
}

pub fn serves(problem: &Problem<'_>, folding: Folding) -> bool {
    problem.space.length > 0 && problem.list == List::None && block_threads(problem, folding) > 0
}

pub fn add<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a>, folding: Folding) -> Result<()> {
    let (space, outer, tuning) = (problem.space, problem.space.outer_from(0), &problem.tuning.fold);
    let (groups, length, first, step, inner) = (space.groups, space.length, space.first, space.step, &space.inner);
    let lines = Lines::new(&problem.operands, &inner[0], first | step, outer.iter().copied().chain(&inner[1..]));
    let by_code = problem.tuning.operators.unroll_budget / (folding.cost + tuning.item_cost);
    let is_general = problem.target.is_general();
    let by_bytes = if is_general { general::DEPTH } else { problem.tuning.thread_bytes / lines.item_bytes().max(1) };
    let items = floor_power(by_bytes.min(by_code));
    // A pack must not leave its line.
    let by_lines = if inner.len() > 1 { alignment(inner[0].extent | first | step, VECTOR_BYTES) } else { VECTOR_BYTES };
    let pack = floor_power(lines.vector_pack(1).filter(|_| !is_general).unwrap_or(1).min(by_lines).min(items));

    let (block, slot_bytes) = (block_threads(problem, folding), folding.slot_bytes);
    let worthwhile = length / (slot_bytes / tuning.slot_bytes_an_item).max(items);
    let team = if worthwhile >= block { block } else { floor_power(worthwhile) };
    // The last block takes the node of each part in one thread.
    let parts = (problem.target.multiprocessors() / groups).min(worthwhile / block).clamp(1, block);
    let share = length.div_ceil(parts).next_multiple_of(pack);
    let parts = length.div_ceil(share);

    let blocks = groups.div_ceil(block / team) * parts;
    let mut arguments = FoldArguments { groups, length, first, step, team, parts, share, ..Default::default() };
    if parts > 1 {
        (arguments.partials, arguments.tickets) = (schedule.scratch(blocks * slot_bytes), schedule.tickets(groups));
    }
    if problem.has_one_group {
        schedule.set_signals();
    }
    let policy =
        FoldPolicy { block, slot_bytes, pack, packs: (items / pack).min(problem.tuning.tiles.most_single_packs) };
    let reading = problem.reading(outer, lines.accesses(pack, Loading::Direct), 1);
    schedule.push(Launch::new(policy, arguments, blocks, block).with_shared(block * slot_bytes).reading(reading))
}
