//! Picks the kernels of a reduction, their policies and their grids.

mod columns;
mod problem;
mod rows;
mod segments;
mod tile;
mod transposed;
mod workload;

pub use workload::Costs;

use super::tuning::GENERATIONS;
use crate::algorithm::Target;
use crate::algorithm::loads::Storage;
use crate::error::Result;
use crate::job::{Groups, IterationSpace, Job};
use crate::schedule::{List, Schedule};
use problem::Problem;
use workload::Workload;

#[inline]
pub fn add_launches<'a>(schedule: &mut Schedule<'a>, job: &'a Job<'_>, costs: Costs, target: Target) -> Result<()> {
    let (bindings, tuning) = (&job.bindings, target.tuning(GENERATIONS));
    let problem = |space: &'a IterationSpace, list| Problem {
        space,
        operands: Storage::of(&bindings.operands, space),
        list: if bindings.list().is_some() { list } else { List::None },
        workload: Workload::new(costs, &tuning.operators),
        target,
        tuning,
        has_one_group: job.groups.count() == 1,
    };
    match &job.groups {
        Groups::Regular(spaces) => spaces.iter().try_for_each(|space| {
            let nearest = space.nearest_outer(&bindings.operands).filter(|_| space.length > 0);
            add_regular(schedule, &problem(space, List::Stack), nearest)
        }),
        Groups::Ragged { space, boundaries, count } => segments::add(
            schedule,
            &problem(space, List::Each),
            *boundaries,
            *count,
            bindings.list().unwrap_or_default(),
        ),
    }
}

/// `nearest` is the outer dimension that is cheaper to read along than the groups themselves, if there is one.
fn add_regular<'a>(schedule: &mut Schedule<'a>, problem: &Problem<'a>, nearest: Option<usize>) -> Result<()> {
    match nearest {
        Some(nearest) if rows::can_interleave(problem, nearest) => rows::add_interleaved(schedule, problem, nearest),
        Some(nearest) if columns::fits(problem) => columns::add(schedule, problem, nearest),
        _ => match transposed::Cut::of(problem) {
            Some(cut) => transposed::add(schedule, problem, cut),
            None => rows::add(schedule, problem),
        },
    }
}
