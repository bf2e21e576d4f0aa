//! A call with its types erased. All that is compiled for each pipeline is its [`Form`].

use super::program::{Phase, Recipe, Typed};
use super::{Launcher, Reducer, check_accumulator, checked, with_held};
use crate::algorithm::{check, recording, stages};
use crate::error::Result;
use crate::job::{Bindings, Grouping, Job, Mode, Parts, Producer, ResultPer};
use crate::memory::ArrayMut;
use gpured_lang::Value;

/// A way to reduce on the CPU.
pub trait CpuForm {
    /// Writes the result of each group of `job`.
    ///
    /// # Safety
    /// The job runs on the CPU, and its operands are those of `input`, or stand in for them.
    unsafe fn results<I: Producer, Op: Reducer<I::Item>, P: Parts<Op::Out>>(
        op: &Op,
        input: &I,
        job: &Job<'_>,
        mode: Mode,
        outputs: &mut [ArrayMut<'_>],
    ) -> Result<()>;
}

/// An operator, an input and a destination's parts, for every device.
pub trait Form: Recipe + Sync {
    fn accumulator_bytes(&self) -> usize;

    /// # Safety
    /// As for [`CpuForm::results`].
    unsafe fn on_cpu(&self, job: &Job<'_>, mode: Mode, outputs: &mut [ArrayMut<'_>]) -> Result<()>;
}

impl<I: Producer, Op: Reducer<I::Item>, P: Parts<Op::Out>, Cpu: CpuForm> Form for Typed<'_, Op, I, P, Cpu> {
    fn accumulator_bytes(&self) -> usize {
        Op::Acc::DEVICE_SIZE
    }

    unsafe fn on_cpu(&self, job: &Job<'_>, mode: Mode, outputs: &mut [ArrayMut<'_>]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { Cpu::results::<I, Op, P>(self.op, self.input, job, mode, outputs) }
    }
}

/// A bound and checked call.
pub struct Call<'a> {
    form: &'a dyn Form,
    job: Job<'a>,
}

impl<'a> Call<'a> {
    /// `outputs` are those of the destination, or none if the call makes its own.
    #[inline]
    pub fn new<'o: 'a>(form: &'a dyn Form, grouping: &Grouping<'a>, outputs: &[ArrayMut<'o>]) -> Result<Self> {
        check_accumulator(form.accumulator_bytes())?;
        let mut bindings = Bindings::default();
        form.bind(&mut bindings)?;
        bindings.admit_tables()?;
        Ok(Self { form, job: Job::new(bindings, grouping, outputs, ResultPer::Group)? })
    }

    pub fn job(&self) -> &Job<'a> {
        &self.job
    }

    /// Writes the results to `outputs`, in one launch if it has stages and a kernel can hold those. It was made with
    /// `grouping`. `Mode::Accumulate` is for operators whose output is their accumulator.
    pub fn run(
        &self,
        grouping: &Grouping<'_>,
        mode: Mode,
        outputs: &mut [ArrayMut<'_>],
        launch: Launcher<'_>,
    ) -> Result<()> {
        let (job, apart) = (&self.job, &mut |outputs: &mut [ArrayMut<'_>]| self.run_apart(mode, outputs, launch));
        let holder: stages::Holder<'_> = &|target, then| with_held(job, self.form, grouping, mode, target, then);
        if job.keys().is_none() && job.has_stages() && stages::run_held(job.device(), holder, outputs, apart)? {
            return Ok(());
        }
        apart(outputs)
    }

    /// The same, but it collects any stages first.
    pub fn run_apart(&self, mode: Mode, outputs: &mut [ArrayMut<'_>], launch: Launcher<'_>) -> Result<()> {
        if !self.job.has_stages() {
            return self.run_collected(mode, outputs, launch);
        }
        let stages = self.job.collect_stages()?;
        Call { form: self.form, job: self.job.after(&stages)? }.run_collected(mode, outputs, launch)
    }

    fn run_collected(&self, mode: Mode, outputs: &mut [ArrayMut<'_>], launch: Launcher<'_>) -> Result<()> {
        let (job, form, phase) = (&self.job, self.form, Phase::Whole(mode));
        match job.device().gpu() {
            _ if job.groups.count() == 0 => job.check_inputs(),
            None => {
                recording::note_reduction(job, form, phase)?;
                // SAFETY: the job was bound from this form, and has no stages left.
                unsafe { form.on_cpu(job, mode, outputs) }
            }
            Some(gpu) if !check::is_on() => launch(gpu, job, form, phase, outputs),
            Some(gpu) => checked(gpu, job, form, phase, outputs, launch, &mut |outputs| {
                // SAFETY: that job has copies of this one's operands on the host.
                job.on_host(&mut |job, _| unsafe { form.on_cpu(&job, mode, outputs) })
            }),
        }
    }
}
