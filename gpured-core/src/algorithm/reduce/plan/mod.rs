//! Picks the kernels of a reduction, their policies and their grids.

mod bundling;
mod columns;
mod cut;
mod fold;
mod general;
mod large;
mod order;
mod problem;
mod rows;
mod segments;
mod tile;
mod transposed;
mod windows;
mod workload;

pub use cut::{Members, add_search, add_windows, windows};
pub use workload::{Costs, Folding, slot_bytes};

use super::tuning::GENERATIONS;
use crate::algorithm::loads::{Lines, Loading, Storage};
use crate::algorithm::{Target, offsets};
use crate::error::Result;
use crate::job::{Cut, CutBy, GroupLayout, IterationSpace, Job, PerOperand};
use crate::memory::Element;
use crate::schedule::{Access, Integers, Intermediate, Launch, List, Reading, Schedule};
use gpured_kernels::{Address, FinishArguments, FinishPolicy, THREADS};
use problem::Problem;
use workload::Workload;

/// For a job without keys.
#[inline]
pub fn add_launches<'a>(schedule: &mut Schedule<'a>, job: &'a Job<'_>, costs: Costs, target: Target) -> Result<()> {
    if target.is_general() {
        return general::add(schedule, job, costs, target);
    }
    match &job.groups {
        GroupLayout::Regular(spaces) => {
            spaces.iter().try_for_each(|space| add_space(schedule, job, space, costs, target))
        }
        &GroupLayout::Ragged { ref space, boundaries, count } => {
            segments::expect_within_reach(space.length)?;
            let tasks = offsets::tasks_for(schedule, boundaries, count, space.length, target)?;
            let problem = problem_of(job, space, List::Each, costs, target);
            segments::add(schedule, &problem, &tasks, count, boundaries.first_position())
        }
        GroupLayout::Cut(cut) => {
            let CutBy::Segments(boundaries) = cut.by else { unreachable!("the job has no keys") };
            let offsets = offsets::valid(schedule, boundaries, cut.space.length, target)?;
            add_cut(schedule, job, cut, Members { offsets, order: Integers::default(), reaching: None }, costs, target)
        }
    }
}

/// For groups of `job` that have one length.
#[inline]
pub fn add_space<'a>(
    schedule: &mut Schedule<'a>,
    job: &'a Job<'_>,
    space: &'a IterationSpace,
    costs: Costs,
    target: Target,
) -> Result<()> {
    let nearest = space.nearest_outer(&job.bindings.operands).filter(|_| space.length > 0);
    let problem = problem_of(job, space, List::Stack, costs, target);
    if let Some(folding) = costs.folding.filter(|&folding| fold::serves(&problem, folding)) {
        return fold::add(schedule, &problem, folding);
    }
    match space
        .sliding()
        .filter(|&sliding| !costs.uses_positions && windows::serve(&problem, space.outer[sliding].extent))
    {
        Some(sliding) => windows::add(schedule, &problem, sliding, nearest),
        None if large::serves(costs) && space.length == 0 => {
            add_finish(schedule, job, Default::default(), costs, target)
        }
        None if large::serves(costs) => large::add(schedule, &problem, costs),
        None => {
            let nearest = nearest.or_else(|| columns::beside_short_lines(&problem));
            match transposed::Cut::of(&problem, &job.bindings.operands, nearest) {
                Some(cut) => transposed::add(schedule, &problem, cut),
                None => add_regular(schedule, &problem, nearest),
            }
        }
    }
}

/// Whether the general kernel serves an operator without a great stack or a long compilation.
#[inline]
pub fn has_general_kernel(costs: Costs) -> bool {
    !large::serves(costs)
}

/// For the `spaces` of `job`.
pub fn add_general<'a>(
    schedule: &mut Schedule<'a>,
    job: &Job<'_>,
    spaces: &'a [IterationSpace],
    costs: Costs,
    target: Target,
) -> Result<()> {
    spaces.iter().try_for_each(|space| rows::add_general(schedule, &problem_of(job, space, List::Stack, costs, target)))
}

/// Whether nodes are better taken apart, where the operator allows that.
#[inline]
pub fn prefers_scalars(costs: Costs, target: Target) -> bool {
    costs.node_bytes > *target.tuning(GENERATIONS).tiles.staged_bytes.end()
}

/// For the `spaces` that `scalars::spaces` made of those of `job`.
pub fn add_scalars<'a>(
    schedule: &mut Schedule<'a>,
    job: &Job<'_>,
    (scalar, spaces): (&Element, &'a [IterationSpace]),
    costs: Costs,
    target: Target,
) -> Result<()> {
    spaces.iter().try_for_each(|space| {
        let operands = Storage::of_scalars(&job.bindings.operands[0], scalar, space);
        let problem = Problem { operands, has_one_group: false, ..problem_of(job, space, List::None, costs, target) };
        add_regular(schedule, &problem, Some(0))
    })
}

/// Reduces the `members` of each group of `cut`, which is that of `job`.
pub fn add_cut<'a>(
    schedule: &mut Schedule<'a>,
    job: &'a Job<'_>,
    cut: &'a Cut<'_>,
    members: Members,
    costs: Costs,
    target: Target,
) -> Result<()> {
    let nearest = cut.space.nearest_outer(&job.bindings.operands).unwrap_or(0);
    cut::add(
        schedule,
        &problem_of(job, &cut.space, List::Stack, costs, target),
        (cut.count, cut.output_stride),
        nearest,
        members,
    )
}

/// Reduces `segments` pieces of `items`, which fill `space`, and which an earlier launch has left with their padding.
pub fn add_segments_of<'a>(
    schedule: &mut Schedule<'a>,
    (items, item_align): (Intermediate, usize),
    space: &'a IterationSpace,
    (offsets, segments): (Integers, usize),
    costs: Costs,
    target: Target,
) -> Result<()> {
    let (tuning, tasks) =
        (target.tuning(GENERATIONS), offsets::tasks_at(schedule, offsets, segments, space.length, target)?);
    let problem = Problem {
        space,
        operands: Storage::in_scratch(items.item_bytes, item_align, true),
        list: List::None,
        intermediate: Some(items),
        workload: Workload::new(costs, &tuning.operators),
        target,
        tuning,
        has_one_group: segments == 1,
    };
    segments::add(schedule, &problem, &tasks, segments, None)
}

/// Joins the `count` nodes that an earlier launch over `job`, which has one group, has left at `nodes`.
pub fn add_join<'a>(
    schedule: &mut Schedule<'a>,
    job: &'a Job<'_>,
    accesses: PerOperand<Access>,
    (nodes, count): (Address, usize),
    costs: Costs,
    target: Target,
) -> Result<()> {
    rows::add_join(schedule, &problem_of(job, job.groups.only(), List::None, costs, target), accesses, nodes, count)
}

/// Makes the results of `job` from the `roots` of its groups, each an `Option` of so many `bytes`.
pub fn add_finish<'a>(
    schedule: &mut Schedule<'a>,
    job: &'a Job<'_>,
    (roots, bytes): (Address, usize),
    costs: Costs,
    target: Target,
) -> Result<()> {
    let (problem, groups) = (problem_of(job, job.groups.first(), List::None, costs, target), job.groups.count());
    let lines = Lines::new(&problem.operands, &problem.space.inner[0], 1, std::iter::empty());
    let reading =
        Reading { items: 0, ..problem.reading(problem.space.outer_from(0), lines.accesses(1, Loading::Direct), 1) };
    if problem.has_one_group {
        schedule.set_signals();
    }
    let (policy, arguments) = (FinishPolicy { root_bytes: bytes }, FinishArguments { groups, roots });
    schedule.push(Launch::new(policy, arguments, groups.div_ceil(THREADS), THREADS).reading(reading))
}

/// `list` tells what a list is, should the job have one.
#[inline]
fn problem_of<'a>(job: &Job<'_>, space: &'a IterationSpace, list: List, costs: Costs, target: Target) -> Problem<'a> {
    let tuning = target.tuning(GENERATIONS);
    Problem {
        space,
        operands: Storage::of(&job.bindings.operands, space),
        list: if job.bindings.list().is_some() { list } else { List::None },
        intermediate: None,
        workload: Workload::new(costs, &tuning.operators),
        target,
        tuning,
        has_one_group: job.groups.count() == 1,
    }
}

/// `nearest` is the outer dimension that is cheaper to read along than the groups themselves, if there is one.
fn add_regular<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a>, nearest: Option<usize>) -> Result<()> {
    match nearest {
        Some(nearest) if rows::can_interleave(problem, nearest) => rows::add_interleaved(schedule, problem, nearest),
        Some(nearest) if columns::fits(problem) => columns::add(schedule, problem, nearest),
        _ => rows::add(schedule, problem),
    }
}
