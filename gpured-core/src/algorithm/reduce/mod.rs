//! Reductions: one result for each group, by the one tree.

#[allow(unsafe_code, reason = "it hands the CPU's inner loops a job whose types are erased")]
mod call;
#[allow(unsafe_code, reason = "it has the CPU's inner loops")]
pub(super) mod cpu;
pub(super) mod plan;
pub(super) mod program;
mod reducer;
mod reordered;
mod scalars;
mod tuning;

pub use call::{Call, CpuForm, Form};
pub use cpu::Unkeyed;
pub use program::{Phase, Recipe, Typed};
pub use reducer::Reducer;
pub use scalars::Scalar;

use super::stages::{self, Ending, WithHeld};
use super::{Target, check, general, recording};
use crate::error::{Lack, Result, expect_at_most};
use crate::job::{
    self, Bindings, GroupLayout, Grouping, Job, Mode, Parts, Producer, ResultPer, Rows, TypedJob, Unsplit,
};
use crate::memory::{ArrayMut, Gpu};
use crate::schedule::{Pipeline, Program, Schedule, StandIn, execute, execute_or};
use gpured_lang::{Cx, Value};

/// Two nodes a warp must fit the 48 KiB of shared memory that every GPU has, with room to spare.
const MAX_ACCUMULATOR_BYTES: usize = 4096;

/// The CPU has the limit too, so that a program tested there also runs on a GPU.
pub fn check_accumulator(bytes: usize) -> Result<()> {
    expect_at_most("the accumulator's size in bytes", bytes, MAX_ACCUMULATOR_BYTES)
}

/// A bound and checked call that is to be inspected, or to give its roots. One that gives results is a [`Call`].
pub struct Reduce<'a, Op, I> {
    op: &'a Op,
    typed: TypedJob<'a, I>,
}

impl<'a, I: Producer, Op: Reducer<I::Item>> Reduce<'a, Op, I> {
    /// What a call would read, and where it would run.
    pub fn bind(op: &'a Op, input: &'a I) -> Result<Bindings<'a>> {
        check_accumulator(Op::Acc::DEVICE_SIZE)?;
        job::bind(input, |binder| op.bind_captures(binder))
    }

    /// `outputs` are those of the destination, or none if the call makes its own.
    #[inline]
    pub fn new<'o: 'a>(op: &'a Op, input: &'a I, grouping: &Grouping<'a>, outputs: &[ArrayMut<'o>]) -> Result<Self> {
        check_accumulator(Op::Acc::DEVICE_SIZE)?;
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
        Typed::<_, _, P>::new(self.op, self.typed.input())
    }

    /// The root of each group's tree, of which there is at least one; `None` for a group without items.
    pub fn roots(&self, launch: Launcher<'_>) -> Result<Vec<Option<Op::Acc>>> {
        let (job, recipe) = (self.job(), self.recipe::<Unsplit>());
        if job.has_stages() {
            job.refuse_capture("wait for a result on the host")?;
            let stages = job.collect_stages()?;
            return Reduce { op: self.op, typed: self.typed.after(&stages)? }.roots(launch);
        }
        let Some(gpu) = job.device().gpu() else {
            recording::note_reduction(job, &recipe, Phase::Roots)?;
            return cpu::roots(self.op, &self.typed);
        };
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

/// Hands `then` the one launch that does all of `job` on a GPU, if a kernel can hold its stages. It was made of `recipe`
/// and `grouping`.
pub fn with_held(
    job: &Job<'_>,
    recipe: &dyn Recipe,
    grouping: &Grouping<'_>,
    mode: Mode,
    target: Target,
    then: WithHeld<'_>,
) -> Result<bool> {
    let rows = Rows::of(grouping, job.bindings.operands[0].layout.shape);
    stages::with_held(
        stages::bind(job, |bindings| recipe.bind(bindings))?,
        Ending::Reduce { recipe, mode, rows },
        target,
        then,
    )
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
    if let Some(scalar) = facts.scalar.filter(|_| !target.is_general() && plan::prefers_scalars(facts.costs, target))
        && let Some(spaces) = scalars::spaces(job, scalar)
    {
        let (program, facts) = program::of(recipe, Phase::Scalars(phase.mode()), &job.bindings)?;
        let bindings = pipeline.bindings.in_scalars(scalar.size);
        let mut schedule = Schedule::of(Pipeline { program, bindings, ..pipeline }, job.groups.count());
        plan::add_scalars(&mut schedule, job, (scalar, &spaces), facts.costs, target)?;
        return then(schedule);
    }
    let may_reorder = facts.costs.any_order && !facts.costs.uses_positions && !target.is_general();
    let reordered = if may_reorder { reordered::space(job) } else { None };
    let mut schedule = Schedule::of(pipeline, job.groups.count());
    match &reordered {
        Some(space) => plan::add_space(&mut schedule, job, space, facts.costs, target)?,
        None => plan::add_launches(&mut schedule, job, facts.costs, target)?,
    }
    target.finish(&mut schedule);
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
        Err(Lack::Group.at(0))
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
    general::if_need_be(gpu, |target| {
        with_program(job, (recipe, found), phase, target, |mut schedule| {
            execute_or(gpu, &mut schedule, outputs, stand_in)
        })
    })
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
