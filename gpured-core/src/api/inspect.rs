//! The verbs that plan a call and do not run it: they load its kernels, or show it.

use super::destination::Destination;
use super::input::Input;
use super::operator::Reduction;
use crate::algorithm::map::{self, Collect};
use crate::algorithm::reduce::{self, Phase, Recipe, Reduce};
use crate::algorithm::{Target, by_key};
use crate::error::{Error, Result};
use crate::job::{GroupLayout, Grouping, Job, Mode, Outputs, Unsplit, is_streamed};
use crate::schedule::{self, Explanation, Schedule};

/// What to do with a reduction, instead of running it.
pub type Inspect<R> = fn(&Job<'_>, &dyn Recipe, Phase) -> Result<R>;

/// Inspects a call of `reduce`.
pub fn reduce<I: Input, Op: Reduction<I::Item>, R>(
    op: &Op,
    input: &I,
    grouping: &Grouping<'_>,
    inspect: Inspect<R>,
) -> Result<R> {
    let call = Reduce::new(op, input, grouping, &[])?;
    inspect(call.job(), &call.recipe::<Unsplit>(), Phase::Whole(Mode::Overwrite))
}

/// Inspects a call of `reduce_into` or `accumulate_into`.
pub fn reduce_into<I: Input, Op: Reduction<I::Item>, D: Destination<Op::Out>, R>(
    op: &Op,
    input: &I,
    grouping: &Grouping<'_>,
    mut destination: D,
    mode: Mode,
    inspect: Inspect<R>,
) -> Result<R> {
    let mut outputs = Outputs::new();
    destination.bind(&mut outputs)?;
    let call = Reduce::new(op, input, grouping, &outputs)?;
    inspect(call.job(), &call.recipe::<D::Parts>(), Phase::Whole(mode))
}

pub fn prepare(job: &Job<'_>, recipe: &dyn Recipe, phase: Phase) -> Result<()> {
    refuse_streamed(job, "prepared, as its kernels depend on its pieces; make it once instead")?;
    match job.device().gpu() {
        Some(gpu) if job.groups.count() > 0 => plan(job, recipe, phase, |schedule| schedule::prepare(gpu, schedule)),
        _ => Ok(()),
    }
}

pub fn sources(job: &Job<'_>, recipe: &dyn Recipe, phase: Phase) -> Result<Vec<String>> {
    if matches!(job.groups, GroupLayout::Cut(_)) && job.groups.count() == 0 {
        return Ok(Vec::new());
    }
    plan(job, recipe, phase, |schedule| Ok(schedule::sources(&schedule)))
}

pub fn explain(job: &Job<'_>, recipe: &dyn Recipe, phase: Phase) -> Result<Explanation> {
    reduce::expect_an_answer(job, recipe, phase)?;
    if job.groups.count() == 0 {
        return explained(job, Schedule::default());
    }
    plan(job, recipe, phase, |schedule| explained(job, schedule))
}

/// Hands `then` the schedule of a reduction.
fn plan<R>(
    job: &Job<'_>,
    recipe: &dyn Recipe,
    phase: Phase,
    then: impl FnOnce(Schedule<'_>) -> Result<R>,
) -> Result<R> {
    let target = Target::shown_for(job.device());
    match job.keys() {
        Some(_) => by_key::with_schedule(job, recipe, phase.mode(), target, then),
        None => then(reduce::schedule(job, recipe, phase, target)?),
    }
}

pub fn explain_collect(input: &impl Input) -> Result<Explanation> {
    let call = Collect::new(input, &[])?;
    explained(call.job(), map::schedule(call.job(), &call.recipe::<Unsplit>(), Target::shown_for(call.job().device()))?)
}

fn explained(job: &Job<'_>, schedule: Schedule<'_>) -> Result<Explanation> {
    refuse_streamed(job, "explained, as its launches depend on its pieces; explain a `view` of one piece instead")?;
    Explanation::new(job.device(), schedule)
}

fn refuse_streamed(job: &Job<'_>, rest: &str) -> Result<()> {
    if is_streamed(&job.bindings) {
        Err(Error::Unsupported { reason: format!("a streamed call cannot be {rest}") })
    } else {
        Ok(())
    }
}
