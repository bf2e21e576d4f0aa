//! One group whose order is not that of memory, read across its lines.

use super::problem::Problem;
use super::rows;
use crate::algorithm::floor_power;
use crate::algorithm::loads::{Lines, Loading, Storage};
use crate::error::Result;
use crate::job::Dimension;
use crate::schedule::{Launch, Schedule};
use gpured_kernels::{CHUNK_RUNS, THREADS, TransposedArguments, TransposedPolicy};

/// How such a group is cut.
pub struct Cut {
    /// The items from one to its neighbour in memory, in the group's order.
    line: usize,
    policy: TransposedPolicy,
}

impl Cut {
    /// `None` unless the space is such a group, and large enough to gain from it.
    #[inline]
    pub fn of(problem: &Problem<'_>) -> Option<Self> {
        let (space, workload, tuning) = (problem.space, problem.workload, &problem.tuning.transposed);
        if space.groups != 1 || space.first != 0 || space.length < tuning.least_items {
            return None;
        }
        let line = line_length(problem).filter(|&line| line >= tuning.least_line)?;
        let input_bytes = input_bytes(problem);
        let is_staggered = space.length.div_ceil(line) > tuning.few_lines
            && !line.is_multiple_of(tuning.depth)
            && workload.node_bytes <= input_bytes / space.length;
        let depth = workload.unroll_limit(1).min(if is_staggered { tuning.staggered_depth } else { tuning.depth });
        let passes =
            floor_power(problem.target.shared_bytes_per_thread() / workload.node_bytes).min(*tuning.passes.end());
        let most_chunks = input_bytes / tuning.scratch_one_in / workload.node_bytes;
        let fits = tuning.passes.contains(&passes) && space.length.div_ceil(CHUNK_RUNS * depth) <= most_chunks;
        fits.then_some(Self { line, policy: TransposedPolicy { depth, passes } })
    }
}

/// Adds two launches: one reduces the group's chunks, and the other joins those.
pub fn add<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a>, Cut { line, policy }: Cut) -> Result<()> {
    let (space, tuning) = (problem.space, &problem.tuning.transposed);
    let (length, lines, chunk) = (space.length, space.length.div_ceil(line), CHUNK_RUNS * policy.depth);
    let across = if lines <= tuning.most_across { lines } else { tuning.usual_across };
    let (strips, chunks) = (lines.div_ceil(across), length.div_ceil(chunk));
    // A block's runs must fit its shared memory, and there should be blocks for half of the GPU.
    let longest_share = THREADS * policy.passes / across / CHUNK_RUNS * chunk;
    let parts = line.div_ceil(longest_share).max(problem.target.resident_blocks() / 2 / strips);
    let share = line.div_ceil(parts).next_multiple_of(chunk);

    let nodes = schedule.scratch(chunks * problem.workload.node_bytes);
    let arguments = TransposedArguments { length, line, across, down: THREADS / across, strips, share, nodes };
    let accesses =
        Lines::new(&problem.operands, &space.inner[0], 1, space.inner[1..].iter()).accesses(1, Loading::Direct);
    let reading = problem.reading(space.outer_from(0), accesses.clone(), problem.workload.resident_blocks(1));
    schedule.push(Launch::new(policy, arguments, strips * line.div_ceil(share), THREADS).reading(reading))?;
    rows::add_join(schedule, problem, accesses, nodes, chunks)
}

fn line_length(problem: &Problem<'_>) -> Option<usize> {
    let is_near = |dimension: &Dimension| {
        let mut steps = dimension.strides.iter().zip(&problem.operands);
        steps.all(|(stride, operand)| operand.size == 0 || stride.unsigned_abs() <= 1)
    };
    let inner = &problem.space.inner;
    Some(inner[..inner.iter().position(is_near)?].iter().map(|dimension| dimension.extent).product())
}

/// Roughly the bytes of the largest array, which are fewer than the view's if it repeats items.
fn input_bytes(problem: &Problem<'_>) -> usize {
    let space = problem.space;
    let bytes = |(index, operand): (usize, &Storage)| {
        let span = |dimension: &Dimension| dimension.extent.saturating_mul(dimension.strides[index].unsigned_abs());
        space.inner.iter().map(span).max().unwrap_or(0).min(space.length).saturating_mul(operand.size)
    };
    problem.operands.iter().enumerate().map(bytes).max().unwrap_or(0)
}
