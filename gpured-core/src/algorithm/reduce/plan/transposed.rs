//! Long groups whose order is not that of memory, read across their lines.

use super::problem::Problem;
use super::rows;
use crate::algorithm::floor_power;
use crate::algorithm::loads::{Lines, Loading, Storage};
use crate::algorithm::nearness::{self, is_among, places};
use crate::error::Result;
use crate::job::{Dimension, Operand};
use crate::schedule::{Launch, List, Schedule};
use gpured_kernels::{CHUNK_RUNS, LINE_DIGITS, THREADS, TransposedArguments, TransposedPolicy};
use smallvec::{SmallVec, smallvec};

/// The extent of a dimension along which lines lie, and what a step along it adds to a line's number.
type Digits = SmallVec<[(usize, usize); LINE_DIGITS]>;

/// How such groups are cut.
pub struct Cut {
    /// The items from one to its neighbour in memory, in a group's order. It is the whole group if that lies in another.
    line: usize,
    digits: Digits,
    policy: TransposedPolicy,
}

impl Cut {
    /// `None` unless the space has such groups, and is large enough to gain from it. The kernel for columns would read
    /// along outer dimension `nearest`.
    #[inline]
    pub fn of(problem: &Problem<'_>, operands: &[Operand<'_>], nearest: Option<usize>) -> Option<Self> {
        let (space, workload, tuning) = (problem.space, problem.workload, &problem.tuning.transposed);
        let (items, rank) = (space.groups * space.length, space.inner.len() + space.outer.len());
        let starts_with_its_lines = space.first == 0 && (space.step == 0 || space.groups == 1);
        if rank == 2 || items < tuning.least_items || space.length < tuning.least_length || !starts_with_its_lines {
            return None;
        }
        let near = nearness::sharing_a_piece(space.inner.iter().chain(&space.outer), operands, tuning.piece_bytes);
        let is_unserved = |outer| nearest.is_none() && is_among(outer, near.iter().copied());
        let line_rank = nearness::first_beyond(&space.inner, &near, tuning.least_line).or(space
            .outer
            .iter()
            .any(is_unserved)
            .then_some(space.inner.len()))?;
        let line = places(&space.inner[..line_rank]);
        let (digits, input_bytes) = (digits(problem, operands, line_rank), input_bytes(problem));
        let is_staggered = space.length.div_ceil(line) > tuning.few_lines
            && !line.is_multiple_of(tuning.depth)
            && workload.node_bytes <= input_bytes / items;
        let depth = workload.unroll_limit(1).min(if is_staggered { tuning.staggered_depth } else { tuning.depth });
        let shared_bytes = problem.target.shared_bytes_per_thread();
        // Fewer blocks of wide nodes fit a multiprocessor, so each may have more of its shared memory.
        let is_wide = workload.node_bytes > tuning.narrow_node_bytes
            && tuning.wide_passes * workload.node_bytes <= shared_bytes * 4 / 3;
        let passes = if is_wide {
            tuning.wide_passes
        } else {
            floor_power(shared_bytes / workload.node_bytes).min(*tuning.passes.end())
        };
        let most_chunks = input_bytes / tuning.scratch_one_in / workload.node_bytes;
        let fits = tuning.passes.contains(&passes)
            && space.groups * space.length.div_ceil(CHUNK_RUNS * depth) <= most_chunks
            && digits.len() <= LINE_DIGITS
            && items / line < i32::MAX as usize
            && problem.list == List::None;
        fits.then_some(Self { line, digits, policy: TransposedPolicy { depth, passes } })
    }
}

/// Adds two launches: one reduces the groups' chunks, and the other joins those.
pub fn add<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a>, Cut { line, digits, policy }: Cut) -> Result<()> {
    let (space, tuning) = (problem.space, &problem.tuning.transposed);
    let (length, group_lines, chunk) = (space.length, space.length.div_ceil(line), CHUNK_RUNS * policy.depth);
    let lines = space.groups * group_lines;
    let usual_across =
        if problem.workload.node_bytes > tuning.narrow_node_bytes { tuning.wide_across } else { tuning.usual_across };
    let across = if lines <= tuning.most_across { lines } else { usual_across };
    let (strips, chunks) = (lines.div_ceil(across), length.div_ceil(chunk));
    // A block's runs must fit its shared memory, and there should be blocks for half of the GPU.
    let longest_share = THREADS * policy.passes / across / CHUNK_RUNS * chunk;
    let parts = line.div_ceil(longest_share).max(problem.target.resident_blocks() / 2 / strips);
    let share = line.div_ceil(parts).next_multiple_of(chunk);

    let nodes = schedule.scratch(space.groups * chunks * problem.workload.node_bytes);
    let mut arguments = TransposedArguments {
        length,
        line,
        lines,
        group_lines,
        rank: digits.len(),
        across,
        down: THREADS / across,
        strips,
        share,
        nodes,
        ..Default::default()
    };
    for (place, digit) in digits.into_iter().enumerate() {
        (arguments.extents[place], arguments.units[place]) = digit;
    }
    let others = space.inner[1..].iter().chain(&space.outer);
    let accesses = Lines::new(&problem.operands, &space.inner[0], 1, others).accesses(1, Loading::Direct);
    let reading = problem.reading(space.outer_from(0), accesses.clone(), problem.workload.resident_blocks(1));
    schedule.push(Launch::new(policy, arguments, strips * line.div_ceil(share), THREADS).reading(reading))?;
    rows::add_join(schedule, problem, accesses, nodes, chunks)
}

/// Those that count the lines in the order of memory, where a line spans the first `line_rank` inner dimensions.
fn digits(problem: &Problem<'_>, operands: &[Operand<'_>], line_rank: usize) -> Digits {
    let space = problem.space;
    // A chunk of a view has only its first lines.
    if space.length < places(&space.inner) {
        return smallvec![(space.length.div_ceil(places(&space.inner[..line_rank])), 1)];
    }
    let dimensions = space.inner[line_rank..].iter().chain(&space.outer).filter(|dimension| dimension.extent > 1);
    let mut units: SmallVec<[_; LINE_DIGITS]> =
        dimensions.scan(1, |unit, it| Some((it, std::mem::replace(unit, *unit * it.extent)))).collect();
    units.sort_by_key(|(dimension, _)| nearness::memory_order(dimension, operands));
    units.into_iter().map(|(dimension, unit)| (dimension.extent, unit)).collect()
}

/// Roughly the bytes of the largest array, which are fewer than the view's if it repeats items.
fn input_bytes(problem: &Problem<'_>) -> usize {
    let space = problem.space;
    let bytes = |(index, operand): (usize, &Storage)| {
        let span = |dimension: &Dimension| dimension.extent.saturating_mul(dimension.strides[index].unsigned_abs());
        let longest = space.inner.iter().chain(&space.outer).map(span).max().unwrap_or(0);
        longest.min(space.groups * space.length).saturating_mul(operand.size)
    };
    problem.operands.iter().enumerate().map(bytes).max().unwrap_or(0)
}
