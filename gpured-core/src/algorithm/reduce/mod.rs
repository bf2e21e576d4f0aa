//! Reductions: one result for each group, by the one tree.

#[allow(unsafe_code, reason = "it has the CPU's inner loops")]
pub(super) mod cpu;
pub(super) mod plan;
pub(super) mod program;
mod reducer;
mod scalars;
mod tuning;

pub use program::{Phase, Recipe};
pub use reducer::Reducer;
pub use scalars::Scalar;

use super::stages::{self, Ending, WithHeld};
use super::{Target, check, general};
use crate::error::{Error, Result, expect_at_most};
use crate::job::{
    self, Bindings, GroupLayout, Grouping, Job, Mode, Parts, Producer, ResultPer, Rows, TypedJob, Unsplit,
};
use crate::memory::{ArrayMut, Gpu};
use crate::schedule::{Pipeline, Program, Schedule, StandIn, execute, execute_or};
use gpured_lang::{Cx, Value};

/// Two nodes a warp must fit the 48 KiB of shared memory that every GPU has, with room to spare.
const MAX_ACCUMULATOR_BYTES: usize = 4096;

/// A bound and checked call.
pub struct Reduce<'a, Op, I> {
    op: &'a Op,
    typed: TypedJob<'a, I>,
}

impl<'a, I: Producer, Op: Reducer<I::Item>> Reduce<'a, Op, I> {
    /// The CPU has the limit too, so that a program tested there also runs on a GPU.
    pub fn check_accumulator() -> Result<()> {
        expect_at_most("the accumulator's size in bytes", Op::Acc::DEVICE_SIZE, MAX_ACCUMULATOR_BYTES)
    }

    /// What a call would read, and where it would run.
    pub fn bind(op: &'a Op, input: &'a I) -> Result<Bindings<'a>> {
        Self::check_accumulator()?;
        job::bind(input, |binder| op.bind_captures(binder))
    }

    /// `outputs` are those of the destination, or none if the call makes its own.
    #[inline]
    pub fn new<'o: 'a>(op: &'a Op, input: &'a I, grouping: &Grouping<'a>, outputs: &[ArrayMut<'o>]) -> Result<Self> {
        Self::check_accumulator()?;
        Ok(Self {
            op,
            typed: TypedJob::new(input, |binder| op.bind_captures(binder), grouping, outputs, ResultPer::Group)?,
        })
    }

    pub fn job(&self) -> &Job<'a> {
        self.typed.job()
    }

    /// Its code, for results that are split into the parts `P`.
    pub fn recipe<P: Parts<Op::Out>>(&self) -> impl Recipe {
        program::Typed::<_, _, P>::new(self.op, &self.typed)
    }

    /// Hands `then` the one launch that does all of it on a GPU, if it has stages and a kernel can hold those. It was made
    /// with `grouping`.
    pub fn with_held<P: Parts<Op::Out>>(
        &self,
        grouping: &Grouping<'_>,
        mode: Mode,
        then: WithHeld<'_>,
    ) -> Result<bool> {
        let rows = Rows::of(grouping, self.job().bindings.operands[0].layout.shape);
        let mut bindings = stages::bind(self.typed.input(), self.job())?;
        self.op.bind_captures(&mut bindings.captures);
        stages::with_held(bindings, Ending::Reduce { recipe: &self.recipe::<P>(), mode, rows }, then)
    }

    /// Writes the results to `outputs`, which are the parts `P` of one a group. `Mode::Accumulate` is for operators whose
    /// output is their accumulator.
    pub fn run<P: Parts<Op::Out>>(&self, mode: Mode, outputs: &mut [ArrayMut<'_>], launch: Launcher<'_>) -> Result<()> {
        self.run_with::<P>(mode, outputs, launch, cpu::results::<I, Op, P>)
    }

    /// The same, with another CPU form.
    #[inline]
    pub(super) fn run_with<P: Parts<Op::Out>>(
        &self,
        mode: Mode,
        outputs: &mut [ArrayMut<'_>],
        launch: Launcher<'_>,
        on_cpu: impl Fn(&Op, &TypedJob<'_, I>, Mode, &mut [ArrayMut<'_>]) -> Result<()> + Sync,
    ) -> Result<()> {
        match self.job() {
            job if job.has_stages() => {
                let stages = job.collect_stages()?;
                Reduce { op: self.op, typed: self.typed.after(&stages)? }
                    .run_collected::<P>(mode, outputs, launch, &on_cpu)
            }
            _ => self.run_collected::<P>(mode, outputs, launch, &on_cpu),
        }
    }

    /// The same, for a job that has no stages.
    fn run_collected<P: Parts<Op::Out>>(
        &self,
        mode: Mode,
        outputs: &mut [ArrayMut<'_>],
        launch: Launcher<'_>,
        on_cpu: &(impl Fn(&Op, &TypedJob<'_, I>, Mode, &mut [ArrayMut<'_>]) -> Result<()> + Sync),
    ) -> Result<()> {
        let (job, recipe, phase) = (self.job(), self.recipe::<P>(), Phase::Whole(mode));
        match job.device().gpu() {
            _ if job.groups.count() == 0 => Ok(()),
            None => on_cpu(self.op, &self.typed, mode, outputs),
            Some(gpu) if !check::is_on() => launch(gpu, job, &recipe, phase, outputs),
            Some(gpu) => checked(gpu, job, &recipe, phase, outputs, launch, &mut |outputs| {
                self.typed.on_host(&mut |typed| on_cpu(self.op, typed, mode, outputs))
            }),
        }
    }

    /// The root of each group's tree, of which there is at least one; `None` for a group without items.
    pub fn roots(&self, launch: Launcher<'_>) -> Result<Vec<Option<Op::Acc>>> {
        let (job, recipe) = (self.job(), self.recipe::<Unsplit>());
        if job.has_stages() {
            let stages = job.collect_stages()?;
            return Reduce { op: self.op, typed: self.typed.after(&stages)? }.roots(launch);
        }
        let Some(gpu) = job.device().gpu() else { return cpu::roots(self.op, &self.typed) };
        ArrayMut::written_vec(job.groups.count(), |roots| {
            if !check::is_on() {
                return launch(gpu, job, &recipe, Phase::Roots, &mut [roots]);
            }
            checked(gpu, job, &recipe, Phase::Roots, &mut [roots], launch, &mut |outputs| {
                self.typed.on_host(&mut |typed| {
                    cpu::roots(self.op, typed).map(|roots| outputs[0].host_slice().copy_from_slice(&roots))
                })
            })
        })
    }
}

/// Does what [`launch`] does, perhaps in several steps.
pub type Launcher<'l> = &'l dyn Fn(&Gpu, &Job<'_>, &dyn Recipe, Phase, &mut [ArrayMut<'_>]) -> Result<()>;

fn checked(
    gpu: &Gpu,
    job: &Job<'_>,
    recipe: &dyn Recipe,
    phase: Phase,
    outputs: &mut [ArrayMut<'_>],
    launch: Launcher<'_>,
    on_cpu: check::Run<'_>,
) -> Result<()> {
    let (program, _) = program::of(recipe, phase, &job.bindings)?;
    let mut of_keys = Cx::default();
    if let Some(keys) = job.keys() {
        keys.source.emit_keys(&mut of_keys);
    }
    let code = (&*program.name, program.leeway.max(of_keys.leeway()));
    check::compare(gpu, code, phase.mode(), outputs, &mut |outputs| launch(gpu, job, recipe, phase, outputs), on_cpu)
}

/// Hands `then` the launches for one phase of `job`, which has no keys.
#[inline]
pub fn with_schedule(
    job: &Job<'_>,
    recipe: &dyn Recipe,
    phase: Phase,
    target: Target,
    then: impl FnOnce(Schedule<'_>) -> Result<()>,
) -> Result<()> {
    with_program(job, (recipe, program::of(recipe, phase, &job.bindings)?), phase, target, then)
}

/// The program of a recipe for one phase.
type Found = &'static (Program, program::Facts);

#[inline]
fn with_program(
    job: &Job<'_>,
    (recipe, (program, facts)): (&dyn Recipe, Found),
    phase: Phase,
    target: Target,
    then: impl FnOnce(Schedule<'_>) -> Result<()>,
) -> Result<()> {
    let pipeline = pipeline(job, phase, (program, facts));
    if let Some(scalar) = facts.scalar.filter(|_| plan::prefers_scalars(facts.costs, target))
        && let Some(spaces) = scalars::spaces(job, scalar)
    {
        let (program, facts) = program::of(recipe, Phase::Scalars(phase.mode()), &job.bindings)?;
        let bindings = pipeline.bindings.in_scalars(scalar.size);
        let mut schedule = Schedule::of(Pipeline { program, bindings, ..pipeline }, job.groups.count());
        plan::add_scalars(&mut schedule, job, (scalar, &spaces), facts.costs, target)?;
        return then(schedule);
    }
    let mut schedule = Schedule::of(pipeline, job.groups.count());
    plan::add_launches(&mut schedule, job, facts.costs, target)?;
    then(schedule)
}

#[inline]
pub(super) fn pipeline<'a>(
    job: &'a Job<'_>,
    phase: Phase,
    (program, facts): (&'static Program, &program::Facts),
) -> Pipeline<'a> {
    let can_refuse = facts.refuses_empty && (facts.filters || !matches!(job.groups, GroupLayout::Regular(_)));
    Pipeline { program, bindings: job.bindings.view(), mode: phase.mode(), can_refuse }
}

/// Fails if the host can see that the groups are empty, and the operator has no answer for that.
#[inline]
pub fn expect_an_answer(job: &Job<'_>, recipe: &dyn Recipe, phase: Phase) -> Result<()> {
    let are_empty =
        matches!(&job.groups, GroupLayout::Regular(spaces) if spaces.first().is_some_and(|space| space.length == 0));
    if are_empty && program::of(recipe, phase, &job.bindings)?.1.refuses_empty {
        Err(Error::Empty { group: 0 })
    } else {
        Ok(())
    }
}

/// Queues one phase of `job`, which has at least one group, on its GPU.
pub fn launch(gpu: &Gpu, job: &Job<'_>, recipe: &dyn Recipe, phase: Phase, outputs: &mut [ArrayMut<'_>]) -> Result<()> {
    expect_an_answer(job, recipe, phase)?;
    let (target, found) = (Target::of(gpu), program::of(recipe, phase, &job.bindings)?);
    let by_general: StandIn<'_> = &|outputs| execute(gpu, &mut general_schedule(job, recipe, phase, target)?, outputs);
    let stand_in = general::spaces(job).filter(|_| plan::has_general_kernel(found.1.costs)).map(|_| by_general);
    with_program(job, (recipe, found), phase, target, |mut schedule| execute_or(gpu, &mut schedule, outputs, stand_in))
}

/// For a job that a general kernel serves.
pub fn general_schedule<'a>(
    job: &'a Job<'_>,
    recipe: &dyn Recipe,
    phase: Phase,
    target: Target,
) -> Result<Schedule<'a>> {
    let (program, facts) = program::of(recipe, phase, &job.bindings)?;
    let mut schedule = Schedule::of(pipeline(job, phase, (program, facts)), job.groups.count());
    let spaces = general::spaces(job).expect("a general kernel serves it");
    plan::add_general(&mut schedule, job, spaces, facts.costs, target).map(|()| schedule)
}
