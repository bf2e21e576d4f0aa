//! Validates the offsets of segments, and lists the chunks of the long ones as tasks for a kernel's warps.

mod cpu;
mod plan;
mod tuning;

pub use cpu::{on_host, validate};
pub use plan::{Chunking, Located, Tasks, standalone, tasks_at, tasks_for, tasks_of_vectors, valid};

use super::Target;
use crate::error::Result;
use crate::memory::{Buffer, Device, Gpu, OffsetArray, OffsetsOnGpu, status};
use crate::schedule::execute;
use gpured_kernels::Validation;

/// Validates a copy of `offsets`, and waits for the verdict. They are on `device`, which is `gpu`, and there is at least one.
pub fn keep_on_gpu(device: &Device, gpu: &Gpu, offsets: OffsetArray<'_>) -> Result<OffsetsOnGpu> {
    let OffsetArray { array, integer } = offsets;
    let bytes = if integer.bytes == 4 { array.cast::<u32, u8>() } else { array.cast::<u64, u8>() }?;
    let copy = Buffer::<u8>::copy_on_gpu(device, bytes)?;
    let array = OffsetArray::in_bytes(copy.array(), integer)?.array;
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
