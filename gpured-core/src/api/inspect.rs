//! The verbs that plan a call and do not run it: they load its kernels, or show it.

use super::destination::Destination;
use super::input::Input;
use super::operator::Reduction;
use crate::algorithm::compact::{self, Writes};
use crate::algorithm::map::{self, Collect};
use crate::algorithm::reduce::{self, Phase, Recipe, Reduce};
use crate::algorithm::scan::Fused;
use crate::algorithm::{Target, by_key};
use crate::error::{Error, Result};
use crate::job::{BoundStage, GroupLayout, Grouping, Job, Mode, Outputs, Parts, Presence, Unsplit, is_streamed};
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
        Some(gpu) if job.groups.count() > 0 => {
            plan(job, recipe, phase, &mut |_, schedule| schedule::prepare(gpu, schedule))
        }
        _ => Ok(()),
    }
}

pub fn sources(job: &Job<'_>, recipe: &dyn Recipe, phase: Phase) -> Result<Vec<String>> {
    if matches!(job.groups, GroupLayout::Cut(_)) && job.groups.count() == 0 {
        return Ok(Vec::new());
    }
    sources_of(|visit| plan(job, recipe, phase, visit))
}

pub fn explain(job: &Job<'_>, recipe: &dyn Recipe, phase: Phase) -> Result<Explanation> {
    reduce::expect_an_answer(job, recipe, phase)?;
    explained(job, |visit| if job.groups.count() == 0 { Ok(()) } else { plan(job, recipe, phase, visit) })
}

pub fn explain_collect<I: Input>(input: &I) -> Result<Explanation> {
    let call = Collect::new(input, &[])?;
    explained(call.job(), |visit| plan_collect::<I, Unsplit>(&call, visit))
}

/// Takes the schedules of a call in order, each with the bytes of the temporary buffer that it writes.
pub type Visit<'v> = &'v mut dyn FnMut(usize, Schedule<'_>) -> Result<()>;

fn plan(job: &Job<'_>, recipe: &dyn Recipe, phase: Phase, visit: Visit<'_>) -> Result<()> {
    let target = Target::shown_for(job.device());
    plan_stages(job, visit)?;
    match job.keys() {
        Some(_) => by_key::with_schedule(job, recipe, phase.mode(), target, |schedule| visit(0, schedule)),
        None => visit(0, reduce::schedule(job, recipe, phase, target)?),
    }
}

pub fn plan_collect<I: Input, P: Parts<I::Item>>(call: &Collect<'_, I>, visit: Visit<'_>) -> Result<()> {
    let (job, recipe, target) = (call.job(), call.recipe::<P>(), Target::shown_for(call.job().device()));
    if let Some(fused) = call.fused::<P>().filter(|_| !I::Presence::FILTERS) {
        return plan_scan(fused, &job.bindings.stages[0], 0, visit);
    }
    plan_stages(job, visit)?;
    if !I::Presence::FILTERS {
        return visit(0, map::schedule(job, &recipe, target)?);
    }
    let both = [Writes::Count, Writes::Items(job.bindings.items())];
    both.into_iter().try_for_each(|writes| visit(0, compact::schedule(job, &recipe, writes, target)?))
}

fn plan_stages(job: &Job<'_>, visit: Visit<'_>) -> Result<()> {
    job.stages().try_for_each(|bound| {
        let fused = Fused::of(bound.stage, job.device());
        plan_scan(fused, bound, bound.shape.items().saturating_mul((fused.split.list)()[0].element.size), visit)
    })
}

fn plan_scan(fused: Fused<'_>, bound: &BoundStage<'_>, buffer_bytes: usize, visit: Visit<'_>) -> Result<()> {
    if bound.finds_groups {
        let reason = "a scan over `runs` or `group_by` cannot be planned ahead, as it first has to find its groups";
        return Err(Error::Unsupported { reason: reason.into() });
    }
    fused.plan(&mut |job, schedule| plan_stages(job, visit).and_then(|()| visit(buffer_bytes, schedule)))
}

pub fn sources_of(plan: impl FnOnce(Visit<'_>) -> Result<()>) -> Result<Vec<String>> {
    let mut sources = Vec::new();
    plan(&mut |_, schedule| {
        sources.extend(schedule::sources(&schedule));
        Ok(())
    })?;
    Ok(sources)
}

fn explained(job: &Job<'_>, plan: impl FnOnce(Visit<'_>) -> Result<()>) -> Result<Explanation> {
    refuse_streamed(job, "explained, as its launches depend on its pieces; explain a `view` of one piece instead")?;
    let mut explanation = Explanation::new(job.device(), Schedule::default())?;
    plan(&mut |buffer_bytes, schedule| {
        Explanation::new(job.device(), schedule).map(|next| explanation.add(next, buffer_bytes))
    })?;
    Ok(explanation)
}

fn refuse_streamed(job: &Job<'_>, rest: &str) -> Result<()> {
    if is_streamed(&job.bindings) || job.stages().any(|bound| bound.reads_streamed) {
        Err(Error::Unsupported { reason: format!("a streamed call cannot be {rest}") })
    } else {
        Ok(())
    }
}
