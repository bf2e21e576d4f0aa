//! `collect`: each item of a pipeline goes to its output, in row-major order.

#[allow(unsafe_code, reason = "it is one of the CPU's inner loops")]
mod cpu;
mod dense_copy;
mod interleave;
mod plan;
mod tiled;
mod transpose;
mod tuning;

pub use dense_copy::DenseCopy;
pub use plan::Costs;

use super::scan::Fused;
use super::stages::{self, Ending, WithHeld};
use super::{Target, check, general, recording};
use crate::error::{Error, Result, expect_at_most};
use crate::job::{
    Body, CppType, Grouping, InputCode, Job, Mode, Part, Parts, Presence, Producer, ResultPer, Split, TypedJob,
};
use crate::memory::{ArrayMut, Device, Gpu};
use crate::schedule::{Pipeline, Program, ProgramCache, ProgramText, Schedule, StandIn, execute, execute_or};
use gpured_lang::{Cx, Value};
use std::any::TypeId;
use std::marker::PhantomData;

/// A thread holds a whole item in its local memory, which the GPU reserves for every thread that it can run.
const MAX_ITEM_BYTES: usize = 4096;

/// A bound and checked call. When it runs, a hole is an item whose group has no answer.
pub struct Collect<'a, I>(TypedJob<'a, I>);

impl<'a, I: Producer> Collect<'a, I> {
    /// `outputs` are those of the destination, or none if the call makes its own.
    pub fn new<'o: 'a>(input: &'a I, outputs: &[ArrayMut<'o>]) -> Result<Self> {
        Self::limited(input, outputs, ("the size in bytes of an item to collect", I::Item::DEVICE_SIZE))
    }

    /// The same, where the limit is on `what` part of an item the user knows of.
    pub fn limited<'o: 'a>(
        input: &'a I,
        outputs: &[ArrayMut<'o>],
        (what, bytes): (&'static str, usize),
    ) -> Result<Self> {
        // The CPU has the limit too, so that a program tested there also runs on a GPU.
        expect_at_most(what, bytes, MAX_ITEM_BYTES)?;
        let typed = TypedJob::new(input, |_| (), &Grouping::Whole, outputs, ResultPer::Item)?;
        if typed.job().bindings.list().is_some() {
            let reason =
                "the vectors of `stack` or `each` are collected only after `scan` or `with`; collect them one by one";
            return Err(Error::Unsupported { reason: reason.into() });
        }
        Ok(Self(typed))
    }

    /// Ties it to `device`, if there is one.
    pub fn admit(&mut self, device: Option<&'a Device>) -> Result<()> {
        self.0.admit(device)
    }

    pub fn typed(&self) -> &TypedJob<'a, I> {
        &self.0
    }

    /// The scan in whose pass all of it can run on a GPU, for results that are split into the parts `P`.
    pub fn fused<P: Parts<I::Item>>(&self) -> Option<Fused<'a>> {
        Fused::find(self.0.input(), self.job(), Split::of::<I::Item, P>())
    }

    /// Hands `then` the one launch that does all of it on a GPU, if a kernel can hold its stages. A lone scan has its own.
    pub fn with_held<P: Parts<I::Item>>(&self, target: Target, then: WithHeld<'_>) -> Result<bool> {
        if matches!(&self.job().bindings.stages[..], [bound] if bound.stage.as_scan().is_some() && !bound.follows_stages)
            && !self.job().bindings.updates_in_place
        {
            return Ok(false);
        }
        let ending = Ending::Collect { pipeline: self.0.input(), split: Split::of::<I::Item, P>() };
        stages::with_held(
            stages::bind(self.job(), |bindings| self.0.input().bind_operands(bindings).map(drop))?,
            ending,
            target,
            then,
        )
    }

    pub fn job(&self) -> &Job<'a> {
        self.0.job()
    }

    /// Its code, for results that are split into the parts `P`.
    pub fn recipe<P: Parts<I::Item>>(&self) -> impl Recipe {
        Typed(&self.0, PhantomData::<P>)
    }

    /// Writes the items to `outputs`, which are the parts `P` of as many.
    pub fn run<P: Parts<I::Item>>(&self, outputs: &mut [ArrayMut<'_>], launch: Launcher<'_>) -> Result<()> {
        let (job, recipe) = (self.job(), self.recipe::<P>());
        match job.device().gpu() {
            _ if job.bindings.items() == 0 => job.collect_stages().map(drop),
            _ if job.has_stages() => self.run_stages::<P>(outputs, launch),
            None => record(job, &recipe).and_then(|()| cpu::run::<I, P>(&self.0, outputs)),
            Some(gpu) if !check::is_on() => launch(gpu, job, &recipe, outputs),
            Some(gpu) => check::compare(
                gpu,
                program_of(job, &recipe).map(|(program, _)| (&*program.name, program.leeway))?,
                Mode::Overwrite,
                outputs,
                &mut |outputs| launch(gpu, job, &recipe, outputs),
                &mut |outputs| self.0.on_host(&mut |typed| cpu::run::<I, P>(typed, outputs)),
            ),
        }
    }

    fn run_stages<P: Parts<I::Item>>(&self, outputs: &mut [ArrayMut<'_>], launch: Launcher<'_>) -> Result<()> {
        let (device, bindings) = (self.job().device(), &self.job().bindings);
        let apart = &mut |outputs: &mut [ArrayMut<'_>]| self.run_apart::<P>(outputs, launch);
        if !I::Presence::FILTERS
            && stages::run_held(device, &|target, then| self.with_held::<P>(target, then), outputs, apart)?
        {
            return Ok(());
        }
        // A scan's kernels may write an item that another thread has yet to read.
        if bindings.updates_in_place {
            return self.run_apart::<P>(outputs, launch);
        }
        let is_alone = I::IS_STAGE && P::COUNT == 1 && outputs[0].element().is::<I::Item>();
        match (bindings.stages[0].stage.as_scan().filter(|_| is_alone), self.fused::<P>(), device.gpu()) {
            (Some(scan), ..) => outputs[0].write_in_parts(|output| scan.write(device, output)),
            (_, Some(fused), Some(gpu)) => fused.run(gpu, outputs, &mut |outputs| {
                self.0.after(&self.job().collect_stages()?)?.on_host(&mut |typed| cpu::run::<I, P>(typed, outputs))
            }),
            (_, Some(fused), None) => fused.record().and_then(|()| apart(outputs)),
            _ => apart(outputs),
        }
    }

    /// Collects the stages first.
    fn run_apart<P: Parts<I::Item>>(&self, outputs: &mut [ArrayMut<'_>], launch: Launcher<'_>) -> Result<()> {
        Collect(self.0.after(&self.job().collect_stages()?)?).run::<P>(outputs, launch)
    }
}

/// Does what [`launch`] does, perhaps in several steps.
pub type Launcher<'l> = &'l dyn Fn(&Gpu, &Job<'_>, &dyn Recipe, &mut [ArrayMut<'_>]) -> Result<()>;

/// Describes a call as C++, should its kernels not be compiled yet.
pub trait Recipe {
    /// With the steps chosen at run time, these decide the code: the types of the input, and of where its items go.
    fn types(&self) -> [TypeId; 2];

    /// The input, the type of its items, and their parts.
    fn emit(&self, cx: &mut Cx) -> (InputCode, CppType, Vec<Part>);
}

struct Typed<'j, 'a, I, P>(&'j TypedJob<'a, I>, PhantomData<P>);

impl<I: Producer, P: Parts<I::Item>> Recipe for Typed<'_, '_, I, P> {
    fn types(&self) -> [TypeId; 2] {
        [typeid::of::<I>(), TypeId::of::<P>()]
    }

    fn emit(&self, cx: &mut Cx) -> (InputCode, CppType, Vec<Part>) {
        (self.0.emit(cx, Body::default()), CppType::of::<I::Item>(cx), P::list())
    }
}

/// The launch for `job`, whose items are one group.
pub fn schedule<'a>(job: &'a Job<'_>, recipe: &dyn Recipe, target: Target) -> Result<Schedule<'a>> {
    let (mut schedule, costs) = empty_schedule(job, recipe)?;
    match target.is_general() && job.groups.only().length > 0 {
        true => plan::add_general(&mut schedule, job)?,
        false => plan::add_launch(&mut schedule, job.groups.only(), &job.bindings.operands, costs, target)?,
    }
    Ok(schedule)
}

/// The same by the general kernel, for a job that it serves.
pub fn general_schedule<'a>(job: &'a Job<'_>, recipe: &dyn Recipe) -> Result<Schedule<'a>> {
    let (mut schedule, _) = empty_schedule(job, recipe)?;
    plan::add_general(&mut schedule, job).map(|()| schedule)
}

#[inline]
fn empty_schedule<'a>(job: &'a Job<'_>, recipe: &dyn Recipe) -> Result<(Schedule<'a>, &'static Costs)> {
    let (program, costs) = program_of(job, recipe)?;
    let pipeline =
        Pipeline { program, bindings: job.bindings.view(), mode: Mode::Overwrite, can_refuse: costs.filters };
    Ok((Schedule::of(pipeline, job.groups.only().length), costs))
}

/// Queues `job`, which has items, on its GPU.
pub fn launch(gpu: &Gpu, job: &Job<'_>, recipe: &dyn Recipe, outputs: &mut [ArrayMut<'_>]) -> Result<()> {
    let by_general: StandIn<'_> = &|outputs| execute(gpu, &mut general_schedule(job, recipe)?, outputs);
    let stand_in = general::spaces(job).map(|_| by_general);
    general::if_need_be(gpu, |target| execute_or(gpu, &mut schedule(job, recipe, target)?, outputs, stand_in))
}

fn record(job: &Job<'_>, recipe: &dyn Recipe) -> Result<()> {
    recording::note(&mut |target, visit| visit(schedule(job, recipe, target)?))
}

#[inline]
fn program_of(job: &Job<'_>, recipe: &dyn Recipe) -> Result<&'static (Program, Costs)> {
    static PROGRAMS: ProgramCache<[TypeId; 2], Costs> = ProgramCache::new();
    PROGRAMS.get(recipe.types(), &job.bindings, |cx| program(recipe.emit(cx)))
}

pub(super) fn program(
    (InputCode { body, item, filters }, out, parts): (InputCode, CppType, Vec<Part>),
) -> (ProgramText, Costs) {
    let members = format!(
        "static constexpr bool FILTERS = {filters};
static GPURED_INLINE bool make(u32& panic, const Env& env, Out& out{parameters}) {{
{statements}  out = {item};
  return true;
}}
",
        parameters = body.parameters(),
        statements = body.statements,
    );
    let costs = Costs { instructions: body.cost as usize, out_bytes: out.size, filters };
    (ProgramText { name: "collect".into(), operand_types: body.operand_types, out, parts, members }, costs)
}
