//! Reductions: one result for each group, by the one tree.

#[allow(unsafe_code, reason = "it has the CPU's inner loops")]
mod cpu;
mod plan;
mod program;
mod reducer;
mod tuning;

pub use program::{Phase, Recipe};
pub use reducer::Reducer;

use super::Target;
use crate::error::{Error, Result, expect_at_most};
use crate::job::{self, Bindings, Grouping, Groups, Job, Mode, Parts, Producer, ResultPer, TypedJob, Unsplit};
use crate::memory::{ArrayMut, Gpu};
use crate::schedule::{Pipeline, Schedule, execute};
use gpured_lang::Value;

/// Two nodes a warp must fit the 48 KiB of shared memory that every GPU has, with room to spare.
const MAX_ACCUMULATOR_BYTES: usize = 4096;

/// A bound and checked call.
pub struct Reduce<'a, Op, I> {
    op: &'a Op,
    typed: TypedJob<'a, I>,
}

impl<'a, I: Producer, Op: Reducer<I::Item>> Reduce<'a, Op, I> {
    /// The CPU has the limit too, so that a program tested there also runs on a GPU.
    fn check_accumulator() -> Result<()> {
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

    /// Writes the results to `outputs`, which are the parts `P` of one a group. `Mode::Accumulate` is for operators whose
    /// output is their accumulator.
    pub fn run<P: Parts<Op::Out>>(&self, mode: Mode, outputs: &mut [ArrayMut<'_>]) -> Result<()> {
        match self.job().device().gpu() {
            _ if self.job().groups.count() == 0 => Ok(()),
            Some(gpu) => launch(gpu, self.job(), &self.recipe::<P>(), Phase::Whole(mode), outputs),
            None => cpu::results::<I, Op, P>(self.op, &self.typed, mode, outputs),
        }
    }

    /// The root of each group's tree, of which there is at least one; `None` for a group without items.
    pub fn roots(&self) -> Result<Vec<Option<Op::Acc>>> {
        let Some(gpu) = self.job().device().gpu() else { return cpu::roots(self.op, &self.typed) };
        let write =
            |roots: ArrayMut<'_>| launch(gpu, self.job(), &self.recipe::<Unsplit>(), Phase::Roots, &mut [roots]);
        ArrayMut::written_vec(self.job().groups.count(), write)
    }
}

/// The launches for one phase of `job`.
#[inline]
pub fn schedule<'a>(job: &'a Job<'_>, recipe: &dyn Recipe, phase: Phase, target: Target) -> Result<Schedule<'a>> {
    let (program, facts) = program::of(recipe, phase, &job.bindings)?;
    let can_refuse = facts.refuses_empty && (facts.filters || matches!(job.groups, Groups::Ragged { .. }));
    let mut schedule = Schedule::of(
        Pipeline { program, bindings: job.bindings.view(), mode: phase.mode(), can_refuse },
        job.groups.count(),
    );
    plan::add_launches(&mut schedule, job, facts.costs, target)?;
    Ok(schedule)
}

/// Fails if the host can see that the groups are empty, and the operator has no answer for that.
#[inline]
pub fn expect_an_answer(job: &Job<'_>, recipe: &dyn Recipe, phase: Phase) -> Result<()> {
    let are_empty =
        matches!(&job.groups, Groups::Regular(spaces) if spaces.first().is_some_and(|space| space.length == 0));
    if are_empty && program::of(recipe, phase, &job.bindings)?.1.refuses_empty {
        Err(Error::Empty { group: 0 })
    } else {
        Ok(())
    }
}

/// Queues one phase of `job`, which has at least one group, on its GPU.
pub fn launch(gpu: &Gpu, job: &Job<'_>, recipe: &dyn Recipe, phase: Phase, outputs: &mut [ArrayMut<'_>]) -> Result<()> {
    expect_an_answer(job, recipe, phase)?;
    execute(gpu, &mut schedule(job, recipe, phase, Target::of(gpu))?, outputs)
}
