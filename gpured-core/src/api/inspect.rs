//! The verbs that plan a call and do not run it: they load its kernels, or show it.

use super::destination::Destination;
use super::input::Input;
use super::operator::Reduction;
use crate::algorithm::compact::{self, Writes};
use crate::algorithm::map::{self, Collect};
use crate::algorithm::reduce::{self, Phase, Recipe, Reduce};
use crate::algorithm::scan::Fused;
use crate::algorithm::stages::Held;
use crate::algorithm::{Target, by_key, general, select};
use crate::error::{Error, Result};
use crate::job::{Bindings, GroupLayout, Grouping, Job, Mode, Outputs, Parts, Presence, Unsplit};
use crate::memory::Device;
use crate::schedule::{self, Explanation, Schedule};
use std::any::Any;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Prepare,
    Sources,
    Explain,
}

/// Takes the schedules of a call in order.
pub struct Inspection {
    purpose: Purpose,
    device: Device,
    target: Target,
    sources: Vec<String>,
    explanation: Explanation,
}

impl Inspection {
    fn new(purpose: Purpose, job: &Job<'_>) -> Result<Self> {
        let refusal = match purpose {
            Purpose::Prepare => Some("prepared, as its kernels depend on its pieces; make it once instead"),
            Purpose::Explain => {
                Some("explained, as its launches depend on its pieces; explain a `view` of one piece instead")
            }
            Purpose::Sources => None,
        };
        if let Some(rest) = refusal.filter(|_| job.reads_streamed()) {
            return Err(Error::Unsupported { reason: format!("a streamed call cannot be {rest}") });
        }
        let (device, explanation) = (job.device().clone(), Explanation::new(job.device(), Schedule::default())?);
        Ok(Self { purpose, target: Target::shown_for(&device), device, sources: Vec::new(), explanation })
    }

    /// Has `plan` hand it the schedules. Where tuned kernels cannot be had, it prepares the general ones.
    fn of_all(mut self, plan: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<Self> {
        match self.device.clone().gpu().filter(|_| self.purpose == Purpose::Prepare) {
            Some(gpu) => general::if_need_be(gpu, |target| {
                self.target = target;
                plan(&mut self)
            })?,
            None => plan(&mut self)?,
        }
        Ok(self)
    }

    pub fn target(&self) -> Target {
        self.target
    }

    /// The one that `Stage::plan` is given.
    pub fn of(erased: &mut dyn Any) -> &mut Self {
        erased.downcast_mut().expect("stages are planned for an inspection")
    }

    pub fn into_sources(self) -> Vec<String> {
        self.sources
    }

    pub fn into_explanation(self) -> Explanation {
        self.explanation
    }

    /// Notes a temporary buffer of so many `items`.
    pub fn buffer<T: gpured_lang::Value>(&mut self, items: usize) {
        self.explanation.add_buffer(items.saturating_mul(T::DEVICE_SIZE));
    }

    pub fn visit(&mut self, schedule: Schedule<'_>) -> Result<()> {
        match (self.purpose, self.device.gpu()) {
            (Purpose::Prepare, Some(gpu)) => schedule::prepare(gpu, schedule)?,
            (Purpose::Prepare, None) => {}
            (Purpose::Sources, _) => self.sources.extend(schedule::sources(&schedule)),
            (Purpose::Explain, _) => self.explanation.add(Explanation::new(&self.device, schedule)?),
        }
        Ok(())
    }

    pub fn stages(&mut self, bindings: &Bindings<'_>) -> Result<()> {
        expect_known_groups(bindings)?;
        let device = self.device.clone();
        bindings.stages.iter().try_for_each(|bound| bound.stage.plan(&device, bound.shape.items(), self))
    }

    pub fn scan(&mut self, fused: Fused<'_>) -> Result<()> {
        fused.plan(self.target, &mut |job, schedule| self.stages_of(job).and_then(|()| self.visit(schedule)))
    }

    fn stages_of(&mut self, job: &Job<'_>) -> Result<()> {
        self.stages(&job.bindings)?;
        job.keys().map_or(Ok(()), |keys| self.stages(&keys.bindings))
    }

    fn held(&mut self, held: &Held<'_, '_>) -> Result<()> {
        self.stages_of(held.job)?;
        self.visit(held.schedule()?)
    }

    /// A reduction whose stages, if it has any, are collected first.
    pub fn reduction(&mut self, job: &Job<'_>, recipe: &dyn Recipe, phase: Phase) -> Result<()> {
        let target = self.target;
        self.stages_of(job)?;
        if job.groups.count() == 0 && (self.purpose != Purpose::Sources || matches!(job.groups, GroupLayout::Cut(_))) {
            return Ok(());
        }
        match job.keys() {
            Some(_) => by_key::with_schedule(job, recipe, phase.mode(), target, |schedule| self.visit(schedule)),
            None => select::reduction::with_schedule(job, recipe, phase, target, |schedule| self.visit(schedule)),
        }
    }

    /// A call that writes every item, to the parts `P`.
    pub fn collection<I: Input, P: Parts<I::Item>>(&mut self, call: &Collect<'_, I>) -> Result<()> {
        let job = call.job();
        if job.has_stages() && call.with_held::<P>(self.target, &mut |held| self.held(held))? {
            return Ok(());
        }
        if let Some(fused) = call.fused::<P>() {
            return expect_known_groups(&job.bindings).and_then(|()| self.scan(fused));
        }
        self.stages_of(job)?;
        self.visit(map::schedule(job, &call.recipe::<P>(), self.target)?)
    }
}

fn expect_known_groups(bindings: &Bindings<'_>) -> Result<()> {
    let reason = "a stage over `runs` or `group_by` cannot be planned ahead, as it first has to find its groups";
    match bindings.stages.iter().any(|bound| bound.finds_groups) {
        true => Err(Error::Unsupported { reason: reason.into() }),
        false => Ok(()),
    }
}

/// Inspects a call of `reduce`.
pub fn reduce<I: Input, Op: Reduction<I::Item>>(
    op: &Op,
    input: &I,
    grouping: &Grouping<'_>,
    purpose: Purpose,
) -> Result<Inspection> {
    reduction::<I, Op, Unsplit>(&Reduce::new(op, input, grouping, &[])?, grouping, Mode::Overwrite, purpose)
}

/// Inspects a call of `reduce_into` or `accumulate_into`.
pub fn reduce_into<I: Input, Op: Reduction<I::Item>, D: Destination<Op::Out>>(
    op: &Op,
    input: &I,
    grouping: &Grouping<'_>,
    destination: D,
    mode: Mode,
    purpose: Purpose,
) -> Result<Inspection> {
    let mut outputs = Outputs::new();
    destination.bind(&mut outputs)?;
    reduction::<I, Op, D::Parts>(&Reduce::new(op, input, grouping, &outputs)?, grouping, mode, purpose)
}

fn reduction<I: Input, Op: Reduction<I::Item>, P: Parts<Op::Out>>(
    call: &Reduce<'_, Op, I>,
    grouping: &Grouping<'_>,
    mode: Mode,
    purpose: Purpose,
) -> Result<Inspection> {
    let (job, recipe) = (call.job(), call.recipe::<P>());
    if purpose == Purpose::Explain {
        reduce::expect_an_answer(job, &recipe, Phase::Whole(mode))?;
    }
    let inspection = Inspection::new(purpose, job)?;
    if purpose == Purpose::Prepare && !job.device().is_gpu() {
        return Ok(inspection);
    }
    inspection.of_all(&mut |inspection| {
        let target = inspection.target;
        if job.has_stages()
            && reduce::with_held(job, &recipe, grouping, mode, target, &mut |held| inspection.held(held))?
        {
            return Ok(());
        }
        inspection.reduction(job, &recipe, Phase::Whole(mode))
    })
}

/// Inspects a call of `collect`, or one that writes the parts `P` of the items.
pub fn collect<I: Input, P: Parts<I::Item>>(call: &Collect<'_, I>, purpose: Purpose) -> Result<Inspection> {
    let (job, mut inspection) = (call.job(), Inspection::new(purpose, call.job())?);
    if !I::Presence::FILTERS {
        return inspection.collection::<I, P>(call).map(|()| inspection);
    }
    inspection.stages_of(job)?;
    for writes in [Writes::Count, Writes::Items(job.bindings.items())] {
        inspection.visit(compact::schedule(job, &call.recipe::<P>(), writes, inspection.target)?)?;
    }
    Ok(inspection)
}
