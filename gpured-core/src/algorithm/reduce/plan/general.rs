//! The general kernels of a reduction: which they are depends on the operator and the kind of grouping alone.

use super::problem::Problem;
use super::workload::Costs;
use super::{Members, add_cut, add_finish, cut, fold, large, problem_of, rows, segments};
use crate::algorithm::{Target, offsets};
use crate::error::Result;
use crate::job::{Boundaries, CutBy, GroupLayout, Job};
use crate::schedule::{Integers, List, Schedule};

/// For a job without keys.
#[cold]
pub fn add<'a>(schedule: &mut Schedule<'a>, job: &'a Job<'_>, costs: Costs, target: Target) -> Result<()> {
    let between = |schedule: &mut Schedule<'a>, boundaries, length| {
        let offsets = offsets::valid(schedule, boundaries, length, target);
        offsets.map(|offsets| Members { offsets, order: Integers::default(), reaching: None })
    };
    match &job.groups {
        GroupLayout::Regular(spaces) => spaces.iter().try_for_each(|space| {
            let problem = problem_of(job, space, List::Stack, costs, target);
            if large::serves(costs) {
                add_large(schedule, job, &problem, costs)
            } else {
                rows::add_general(schedule, &problem)
            }
        }),
        &GroupLayout::Ragged {
            ref space,
            boundaries: listed @ (Boundaries::Vectors(_) | Boundaries::Subtrees(_)),
            count,
        } => {
            segments::expect_within_reach(space.length)?;
            let tasks = offsets::tasks_for(schedule, listed, count, space.length, target)?;
            segments::add(
                schedule,
                &problem_of(job, space, List::Each, costs, target),
                &tasks,
                count,
                listed.first_position(),
            )
        }
        // As a cut with one column, so that a single kernel takes segments of all lengths, and rows of all widths.
        &GroupLayout::Ragged { ref space, boundaries, count } => {
            let members = between(schedule, boundaries, space.length)?;
            cut::add(schedule, &problem_of(job, space, List::None, costs, target), (count, 1), 0, members)
        }
        GroupLayout::Cut(cut) => {
            let CutBy::Segments(boundaries) = cut.by else { unreachable!("the job has no keys") };
            let members = between(schedule, boundaries, cut.space.length)?;
            add_cut(schedule, job, cut, members, costs, target)
        }
    }
}

fn add_large<'a>(schedule: &mut Schedule<'a>, job: &'a Job<'_>, problem: &Problem<'a>, costs: Costs) -> Result<()> {
    let is_empty = problem.space.length == 0;
    if is_empty || problem.target.lists_all() {
        add_finish(schedule, job, Default::default(), costs, problem.target)?;
    }
    match costs.folding.filter(|&folding| fold::serves(problem, folding)) {
        Some(folding) => fold::add(schedule, problem, folding),
        None if is_empty => Ok(()),
        None => large::add(schedule, problem, costs),
    }
}
