//! Scans: at each item, the one tree over its group up to there.
//!
//! On a GPU the maps and zips that follow a scan run in its pass, so the pipeline there may be more than the stage.

#[allow(unsafe_code, reason = "it has the CPU's inner loops")]
mod cpu;
mod plan;
mod program;
mod recording;
mod sequences;
mod tuning;

pub use plan::mailbox;
pub use sequences::shape_of;

use super::reduce::{Reducer, Typed};
use super::{Target, check, general};
use crate::error::Result;
use crate::job::{
    self, AnyProducer, Bindings, Grouping, Job, LaunchScan, Mode, Prefixes, Producer, ResultPer, ScanStage, Split,
    TypedJob, Unsplit,
};
use crate::memory::{ArrayMut, Device, Gpu};
use crate::schedule::{Program, Schedule, execute};
use sequences::Sequences;

/// A pipeline that has one scan outside any other stage, and where its items go.
#[derive(Clone, Copy)]
pub struct Fused<'a> {
    pub pipeline: &'a dyn AnyProducer,
    pub stage: &'a dyn ScanStage,
    pub split: Split,
    pub device: &'a Device,
}

impl<'a> Fused<'a> {
    /// The scan alone, into one array.
    pub fn of(stage: &'a dyn ScanStage, device: &'a Device) -> Self {
        Self { pipeline: stage, stage, split: stage.unsplit(), device }
    }

    /// `None` unless all of `pipeline`, which `job` was bound from and which has no holes, can run in the pass of a scan.
    pub fn find(pipeline: &'a dyn AnyProducer, job: &Job<'a>, split: Split) -> Option<Self> {
        let ([bound], bindings) = (&job.bindings.stages[..], &job.bindings) else { return None };
        // A list is its pipeline's only operand, and the axes of a grouping are those of the stage's own shape.
        let fits =
            bindings.operands.len() == 1 || (!bound.is_over_list && bound.shape == bindings.operands[0].layout.shape);
        let streams_alike =
            if bound.is_streamed { job::has_flat_pieces(bindings) } else { !job::is_streamed(bindings) };
        (fits && streams_alike).then_some(Self { pipeline, stage: bound.stage.as_scan()?, split, device: job.device() })
    }

    /// Hands `then` the job with the scan inlined. Stages before the scan are not yet collected.
    fn with_job(&self, then: &mut dyn FnMut(&Job<'_>, &Grouping<'_>, Prefixes<'_>) -> Result<()>) -> Result<()> {
        self.stage.with_grouping(self.device, &mut |grouping, prefixes| {
            let mut bindings = Bindings { inlines_stage: true, ..Bindings::default() };
            self.pipeline.bind_any(&mut bindings)?;
            bindings.admit_tables()?;
            bindings.device.admit(Some(self.device))?;
            then(&Job::new(bindings, grouping, &[], ResultPer::Group)?, grouping, prefixes)
        })
    }

    /// Hands `then` the job and its launches, and runs nothing unless the stage has to find its groups.
    pub fn plan(&self, target: Target, then: &mut dyn FnMut(&Job<'_>, Schedule<'_>) -> Result<()>) -> Result<()> {
        self.with_job(&mut |job, grouping, prefixes| {
            let (program, sequences) = (program::of(self, job, prefixes)?, Sequences::for_gpu(job, grouping, target));
            then(job, plan::schedule(job, &sequences, prefixes, program, target)?)
        })
    }

    /// Queues it on `gpu`, which is its device. Under `GPURED_CHECK`, `on_cpu` repeats it.
    pub fn run(&self, gpu: &Gpu, outputs: &mut [ArrayMut<'_>], on_cpu: check::Run<'_>) -> Result<()> {
        self.with_job(&mut |job, grouping, prefixes| {
            let program = program::of(self, job, prefixes)?;
            let launch_piece: LaunchScan<'_> = &|job, grouping, earlier, outputs| {
                // A piece that carries on from others has a program of its own.
                let prefixes = Prefixes { earlier, ..prefixes };
                launch(gpu, job, grouping, prefixes, program::of(self, job, prefixes)?, outputs)
            };
            let collected = |job: &Job<'_>, outputs: &mut [ArrayMut<'_>]| match job::is_streamed(&job.bindings) {
                true => self.stage.in_pieces(gpu, job, program.1.scanned.clone(), outputs, launch_piece),
                false => launch(gpu, job, grouping, prefixes, program, outputs),
            };
            let mut on_gpu = |outputs: &mut [ArrayMut<'_>]| match job.has_stages() {
                true => collected(&job.after(&job.collect_stages()?)?, outputs),
                false => collected(job, outputs),
            };
            if check::is_on() {
                check::compare(gpu, (&program.0.name, program.0.leeway), Mode::Overwrite, outputs, &mut on_gpu, on_cpu)
            } else {
                on_gpu(outputs)
            }
        })
    }
}

fn launch(
    gpu: &Gpu,
    job: &Job<'_>,
    grouping: &Grouping<'_>,
    prefixes: Prefixes<'_>,
    program: &'static (Program, program::Facts),
    outputs: &mut [ArrayMut<'_>],
) -> Result<()> {
    general::if_need_be(gpu, |target| {
        let sequences = Sequences::for_gpu(job, grouping, target);
        execute(gpu, &mut plan::schedule(job, &sequences, prefixes, program, target)?, outputs)
    })
}

/// Writes the items of `stage`, which scans `input` with `op`, to `output`.
pub fn write<I: Producer, Op: Reducer<I::Item>>(
    stage: &dyn ScanStage,
    (input, op): (&I, &Op),
    device: &Device,
    output: ArrayMut<'_>,
) -> Result<()> {
    let mut on_cpu = |outputs: &mut [ArrayMut<'_>]| {
        stage.with_grouping(device, &mut |grouping, prefixes| {
            let mut typed = TypedJob::new(input, |binder| op.bind_captures(binder), grouping, &[], ResultPer::Group)?;
            typed.admit(Some(device))?;
            recording::note_carries(typed.job(), &Typed::<_, _, Unsplit>::new(op, input))?;
            let stages = typed.job().collect_stages()?;
            let (typed, sequences) = (typed.after(&stages)?, Sequences::new(typed.job(), grouping));
            let mut run = |typed: &TypedJob<'_, I>| cpu::run(op, typed, &sequences, prefixes, &mut outputs[0]);
            if device.is_gpu() { typed.on_host(&mut run) } else { run(&typed) }
        })
    };
    match device.gpu() {
        _ if output.len() == 0 => Ok(()),
        Some(gpu) => Fused::of(stage, device).run(gpu, &mut [output], &mut on_cpu),
        None => Fused::of(stage, device).record().and_then(|()| on_cpu(&mut [output])),
    }
}
