//! One group whose order is not that of memory, read across its lines.

use super::access::{Loading, Operand};
use super::rows::{FIRST_NODE, plan_nodes};
use super::{Plans, Problem, THREADS, Template, floor_power};
use crate::job::Dimension;
use smallvec::smallvec;
use std::ops::RangeInclusive;

/// As in `groupings/transposed.cuh`.
const CHUNK_RUNS: usize = 8;

/// A warp that reads along shorter lines meets their neighbours soon enough, and fewer items are not worth two launches.
const MIN_LINE: usize = 64;
const MIN_ITEMS: usize = 1 << 19;

/// The nodes of chunks may take this share of the input's bytes.
const SCRATCH_ONE_IN: usize = 16;

/// The nodes a thread in shared memory. Fewer leave the block too little to read.
const PASSES: RangeInclusive<usize> = 4..=16;

/// The items of a run.
const DEPTH: usize = 16;

/// The two launches, if the walk is such a group.
pub fn plan<'a>(problem: &Problem<'a>) -> Option<Plans<'a>> {
    let (walk, workload) = (problem.walk, problem.workload);
    if walk.groups != 1 || walk.first != 0 || walk.length < MIN_ITEMS {
        return None;
    }
    let line = line_length(problem).filter(|&line| line >= MIN_LINE)?;
    let (lines, input_bytes) = (walk.length.div_ceil(line), input_bytes(problem));
    // Where lines start anywhere in a run, a load spans as many rows as a run has: 453 against 507 us on an H100.
    let is_staggered = lines > 8 && !line.is_multiple_of(DEPTH) && workload.node_bytes <= input_bytes / walk.length;
    let depth = workload.unroll_limit(1).min(if is_staggered { DEPTH / 2 } else { DEPTH });
    let (chunk, passes) =
        (CHUNK_RUNS * depth, floor_power(problem.properties.slot_bytes() / workload.node_bytes).min(*PASSES.end()));
    let chunks = walk.length.div_ceil(chunk);
    if !PASSES.contains(&passes) || chunks > input_bytes / SCRATCH_ONE_IN / workload.node_bytes {
        return None;
    }

    let across = if lines <= 64 { lines } else { 32 };
    let strips = lines.div_ceil(across);
    let longest_share = THREADS * passes / across / CHUNK_RUNS * chunk;
    let parts = line.div_ceil(longest_share).max(problem.properties.resident_blocks() / 2 / strips);
    let share = line.div_ceil(parts).next_multiple_of(chunk);

    let mut reading = problem.blank(Template::Transposed, walk.outer.clone());
    (reading.variant.depth, reading.variant.passes) = (depth, passes);
    reading.variant.leaves = problem.lines(&walk.inner[0], 1, walk.inner[1..].iter()).accesses(1, Loading::Direct);
    reading.work = smallvec![walk.length, line, across, THREADS / across, strips, share, FIRST_NODE];
    reading.blocks = strips * line.div_ceil(share);
    let mut joining = plan_nodes(problem, chunks);
    joining.variant.leaves = reading.variant.leaves.clone();
    Some(smallvec![reading, joining])
}

/// The items from one to its neighbour in memory, in the group's order.
fn line_length(problem: &Problem<'_>) -> Option<usize> {
    let is_near = |dimension: &Dimension| {
        let mut steps = dimension.strides.iter().zip(&problem.operands);
        steps.all(|(stride, operand)| operand.size == 0 || stride.unsigned_abs() <= 1)
    };
    let inner = &problem.walk.inner;
    Some(inner[..inner.iter().position(is_near)?].iter().map(|dimension| dimension.extent).product())
}

/// Roughly the bytes of the largest array, which are fewer than the view's if it repeats items.
fn input_bytes(problem: &Problem<'_>) -> usize {
    let walk = problem.walk;
    let bytes = |(leaf, operand): (usize, &Operand)| {
        let span = |dimension: &Dimension| dimension.extent.saturating_mul(dimension.strides[leaf].unsigned_abs());
        walk.inner.iter().map(span).max().unwrap_or(0).min(walk.length).saturating_mul(operand.size)
    };
    problem.operands.iter().enumerate().map(bytes).max().unwrap_or(0)
}
