//! Chains of stages over rows that fit on the chip, in one launch with one read.
//!
//! It has no CPU form. There, and wherever no kernel can hold a chain, the stages are collected one by one.

mod plan;
mod program;
mod rows;
mod tuning;

use super::{Target, check, general, recording, reduce};
use crate::error::Result;
use crate::job::{AnyProducer, Bindings, HeldStage, Job, Mode, Rows, Split, Store};
use crate::memory::{ArrayMut, Device, Gpu};
use crate::schedule::{Program, Schedule, execute, prepare};
use plan::Team;
use program::Facts;
use rows::Measured;

/// The verb that ends a chain.
#[derive(Clone, Copy)]
pub enum Ending<'a> {
    Collect {
        pipeline: &'a dyn AnyProducer,
        split: Split,
    },
    /// `rows` are its groups, if they are such.
    Reduce {
        recipe: &'a dyn reduce::Recipe,
        mode: Mode,
        rows: Option<Rows<'a>>,
    },
}

/// A call whose stages one kernel holds.
pub struct Held<'h, 'a> {
    /// Any stages that it has left are zipped into the chain, and are collected first.
    pub job: &'h Job<'a>,
    stores: &'h [&'a Store<'a>],
    rows: Measured<'h>,
    team: Team,
    mode: Mode,
    program: &'static (Program, Facts),
    target: Target,
}

pub type WithHeld<'w> = &'w mut dyn FnMut(&Held<'_, '_>) -> Result<()>;

/// The bindings that `add` makes, with their stages held. They have passed the checks of `job`.
pub fn bind<'a>(job: &'a Job<'_>, add: impl FnOnce(&mut Bindings<'a>) -> Result<()>) -> Result<Bindings<'a>> {
    let (device, updates_in_place) = (job.bindings.device, job.bindings.updates_in_place);
    let mut bindings = Bindings { held: Some(Vec::new()), device, updates_in_place, ..Bindings::default() };
    if job.bindings.items() > 0 && !job.reads_streamed() {
        add(&mut bindings)?;
    }
    Ok(bindings)
}

/// Calls `then` if a kernel can hold the stages of `bindings` and their `ending`, and tells whether it has.
pub fn with_held(mut bindings: Bindings<'_>, ending: Ending<'_>, target: Target, then: WithHeld<'_>) -> Result<bool> {
    // Such a kernel is made for the length of a row, so there is no general one.
    let held = bindings.held.take().filter(|_| !target.is_general()).unwrap_or_default();
    let stores: Vec<_> =
        held.iter().filter_map(|&stage| if let HeldStage::Store(store) = stage { Some(store) } else { None }).collect();
    let mode = if let Ending::Reduce { mode, .. } = ending { mode } else { Mode::Overwrite };
    // One launch has one mode for all its outputs. A stage that is zipped in may read the same store, and so write it first.
    let can_store = mode == Mode::Overwrite && bindings.stages.is_empty();
    if held.is_empty() || stores.iter().any(|store| !can_store || !store.is_untouched()) {
        return Ok(false);
    }
    let Some(rows) = Measured::of(&held, ending, bindings.items()) else { return Ok(false) };
    let job = rows.job(bindings)?;
    let program = program::of(ending, &job.bindings)?;
    // A failure sticks to all the outputs of a launch, and an empty group is no reason to lose stored items.
    if !stores.is_empty() && program.1.can_refuse(&rows) {
        return Ok(false);
    }
    let Some((team, rows)) = Team::choose(&job, rows, &program.1, target) else { return Ok(false) };
    then(&Held { job: &job, stores: &stores, rows, team, mode, program, target }).map(|()| true)
}

/// Does what [`with_held`] does, for one call.
pub type Holder<'h> = &'h dyn Fn(Target, WithHeld<'_>) -> Result<bool>;

/// Runs a call in one launch if `device` is a GPU and a kernel can hold its stages, and tells whether the call has run.
/// `apart` runs it stage by stage.
pub fn run_held(
    device: &Device,
    holder: Holder<'_>,
    outputs: &mut [ArrayMut<'_>],
    apart: check::Run<'_>,
) -> Result<bool> {
    match device.gpu() {
        Some(gpu) => holder(Target::of(gpu), &mut |held| held.run(gpu, outputs, apart)),
        None => recording::note(&mut |target, visit| holder(target, &mut |held| visit(held.schedule()?)).map(drop))
            .map(|()| false),
    }
}

impl Held<'_, '_> {
    pub fn schedule(&self) -> Result<Schedule<'_>> {
        plan::schedule(self, self.job)
    }

    /// Queues it on `gpu`, which is its device. Under `GPURED_CHECK`, `apart` repeats it stage by stage.
    fn run(&self, gpu: &Gpu, outputs: &mut [ArrayMut<'_>], apart: check::Run<'_>) -> Result<()> {
        // This comes first, since what a launch stores to is claimed for good.
        if gpu.may_lack_kernels()
            && let Err(error) = prepare(gpu, self.schedule()?)
        {
            return if general::lacks_kernel(gpu, &error) { apart(outputs) } else { Err(error) };
        }
        let mut on_gpu = |outputs: &mut [ArrayMut<'_>]| match self.job.has_stages() {
            true => self.launch(gpu, &self.job.after(&self.job.collect_stages()?)?, outputs),
            false => self.launch(gpu, self.job, outputs),
        };
        if !check::is_on() {
            return on_gpu(outputs);
        }
        check::compare(gpu, (&self.program.0.name, self.program.0.leeway), self.mode, outputs, &mut on_gpu, apart)
    }

    fn launch(&self, gpu: &Gpu, job: &Job<'_>, outputs: &mut [ArrayMut<'_>]) -> Result<()> {
        let mut schedule = plan::schedule(self, job)?;
        if self.stores.is_empty() {
            return execute(gpu, &mut schedule, outputs);
        }
        Store::write_once(self.stores, |stored| {
            let write = |outputs: Vec<ArrayMut<'_>>| {
                let mut all: Vec<ArrayMut<'_>> = outputs;
                all.extend(stored);
                execute(gpu, &mut schedule, &mut all)
            };
            ArrayMut::write_each_in_parts(outputs, Box::new(write))
        })
    }
}
