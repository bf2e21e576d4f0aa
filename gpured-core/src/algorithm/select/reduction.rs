//! Reductions by an operator such as `TopK`. A selection fills each ranking of the roots, and the tree the rest.

use super::tuning::GENERATIONS;
use super::{Wanted, plan, program};
use crate::algorithm::reduce::{self, Phase, Recipe};
use crate::algorithm::{Target, general};
use crate::error::Result;
use crate::job::{GroupLayout, Job};
use crate::memory::{ArrayMut, Gpu};
use crate::schedule::{Pipeline, Schedule, execute};
use gpured_kernels::REGISTER_BYTES;

/// As [`reduce::launch`].
pub fn launch(gpu: &Gpu, job: &Job<'_>, recipe: &dyn Recipe, phase: Phase, outputs: &mut [ArrayMut<'_>]) -> Result<()> {
    reduce::expect_an_answer(job, recipe, phase)?;
    general::if_need_be(gpu, |target| {
        with_schedule(job, recipe, phase, target, |mut schedule| execute(gpu, &mut schedule, outputs))
    })
}

/// As [`reduce::with_schedule`], to which it leaves other operators and short groups.
pub fn with_schedule(
    job: &Job<'_>,
    recipe: &dyn Recipe,
    phase: Phase,
    target: Target,
    then: impl FnOnce(Schedule<'_>) -> Result<()>,
) -> Result<()> {
    let ((whole, facts), groups) = (reduce::program::of(recipe, phase, &job.bindings)?, job.groups.count());
    let pays = |k: usize| {
        let (length, tuning) = (mean_length(job), &target.tuning(GENERATIONS).rankings);
        let is_slow =
            facts.costs.node_bytes > REGISTER_BYTES || length.saturating_mul(k * k) >= tuning.least_comparisons;
        k > 1 && (target.is_general() || length > 0 && is_slow)
    };
    let Some(ranked) = facts.ranked.as_ref().filter(|ranked| groups > 0 && ranked.ks.iter().any(|&k| pays(k))) else {
        return reduce::with_schedule(job, recipe, phase, target, then);
    };
    let mut schedule = Schedule::of(reduce::pipeline(job, phase, (whole, facts)), groups);
    let roots = schedule.scratch(groups.saturating_mul(ranked.root_bytes));
    let step = |program| Pipeline::for_step(program, job.bindings.view());
    if ranked.has_others {
        let (program, facts) = reduce::program::of(recipe, Phase::UnrankedRoots, &job.bindings)?;
        schedule.in_steps(step(program), roots, |schedule| {
            reduce::plan::add_launches(schedule, job, facts.costs, target)
        })?;
    }
    for (ranking, &k) in ranked.ks.iter().enumerate() {
        let (program, facts) = program::of_ranking(recipe, ranking, &job.bindings)?;
        schedule.in_steps(step(program), roots, |schedule| {
            plan::add_launches(schedule, job, Wanted::Best(k), facts, target)
        })?;
    }
    reduce::plan::add_finish(&mut schedule, job, (roots, ranked.root_bytes), facts.costs, target)?;
    target.finish(&mut schedule);
    then(schedule)
}

fn mean_length(job: &Job<'_>) -> usize {
    let space = job.groups.first();
    match job.groups {
        GroupLayout::Regular(_) => space.length,
        _ => space.groups.saturating_mul(space.length) / job.groups.count(),
    }
}
