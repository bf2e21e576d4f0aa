//! Validates the offsets of segments, and lists the chunks of the long ones as tasks for a kernel's warps.

mod cpu;
mod plan;
mod tuning;

pub use cpu::{on_host, validate};
pub use plan::{Chunking, Located, Tasks, standalone, tasks_at, tasks_for, tasks_of_vectors, valid};

use super::{Target, recording};
use crate::error::Result;
use crate::memory::{Buffer, Device, Gpu, MAX_ITEMS, Numbers, OffsetArray, OffsetsOnGpu, status};
use crate::schedule::execute;
use gpured_kernels::Validation;

/// Validates a copy of `offsets`, and waits for the verdict. They are on `device`, which is `gpu`, and there is at least one.
pub fn keep_on_gpu(device: &Device, gpu: &Gpu, offsets: OffsetArray<'_>) -> Result<OffsetsOnGpu> {
    let OffsetArray { array, integer } = offsets;
    let copy = match integer.bytes {
        4 => Numbers::U32(Buffer::copy_on_gpu(device, array)?),
        _ => Numbers::U64(Buffer::copy_on_gpu(device, array)?),
    };
    let array = copy.array();
    let offset = |index: usize| -> Result<u64> {
        let one = array.part(index..index + 1);
        Ok(if integer.bytes == 4 { one.read::<u32>()?[0].into() } else { one.read::<u64>()?[0] })
    };
    let (first, last) = (offset(0)?, offset(array.len() - 1)?);

    let (mut schedule, words) = standalone(OffsetArray { array, integer }, last, Target::of(gpu))?;
    let tasks = Buffer::<u64>::written_by(device, words, |tasks| execute(gpu, &mut schedule, &mut [tasks]))?;
    drop(schedule);
    let found = tasks.array().part(0..size_of::<Validation>() / size_of::<u64>()).read::<u64>()?;
    let Validation { verdict, task_count, listed_starts, longest } =
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&found));
    status::outcome(verdict)?;
    Ok(OffsetsOnGpu { offsets: copy, tasks, integer, first, last, longest, task_count, listed_starts })
}

/// What [`keep_on_gpu`] would give, but in the CPU's memory and without the tasks, so that a recording plans the calls
/// that take it as a GPU does.
pub fn record_keeping(offsets: OffsetArray<'_>) -> Result<OffsetsOnGpu> {
    let (OffsetArray { array, integer }, valid) = (offsets, validate(offsets, MAX_ITEMS)?);
    let (first, last) = (valid[0], valid[valid.len() - 1]);
    recording::note(&mut |target, visit| visit(standalone(offsets, last, target)?.0))?;
    let copy = match integer.bytes {
        4 => Numbers::U32(Buffer::on_cpu(array.read()?.into_owned())),
        _ => Numbers::U64(Buffer::on_cpu(array.read()?.into_owned())),
    };
    let longest = valid.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0).min(u32::MAX.into()) as usize;
    let ((task_count, listed_starts), tasks) =
        (Chunking::count_tasks(&valid, Target::H100), Buffer::on_cpu(Vec::new()));
    Ok(OffsetsOnGpu { offsets: copy, tasks, integer, first, last, longest, task_count, listed_starts })
}
