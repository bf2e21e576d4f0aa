//! Compaction: the items of a pipeline that are no holes go to neighbouring outputs, in order.

#[allow(unsafe_code, reason = "it is one of the CPU's inner loops")]
mod cpu;
mod plan;
mod tuning;

pub use plan::{Writes, schedule};

use super::map::{Collect, Recipe};
use super::{check, general, recording};
use crate::error::{Error, Result};
use crate::job::{Job, Parts, Producer, TypedJob, Unsplit, is_streamed};
use crate::memory::{Array, ArrayMut, Buffer, Gpu, HostCopy};
use crate::schedule::execute;
use gpured_lang::Leeway;

/// Fails for streamed input. The CPU does too, so that a program tested there also runs on a GPU.
pub fn admit(job: &Job<'_>) -> Result<()> {
    let reason = "streamed data cannot be collected after a filter; upload it, or `view` it on the CPU";
    if is_streamed(&job.bindings) { Err(Error::Unsupported { reason: reason.into() }) } else { Ok(()) }
}

/// A new buffer of the items that remain. It waits for their number.
pub fn to_buffer<I: Producer>(call: &Collect<'_, I>) -> Result<Buffer<I::Item>> {
    admit(call.job())?;
    call.job().refuse_capture("wait for the number of items")?;
    let (device, recipe, stages) = (call.job().device(), call.recipe::<Unsplit>(), call.job().collect_stages()?);
    let typed = call.typed().after(&stages)?;
    let Some(gpu) = device.gpu() else {
        record(typed.job(), &recipe, &[Writes::Count, Writes::Items(0)])?;
        let starts = cpu::starts(&typed)?;
        return Buffer::written_by(device, starts[starts.len() - 1], |items| {
            cpu::write::<I, Unsplit>(&typed, &starts, &mut [items])
        });
    };
    let launch = |writes, output: ArrayMut<'_>| launch(gpu, typed.job(), &recipe, writes, &mut [output]);
    let count = ArrayMut::written_value::<u64>(|count| launch(Writes::Count, count))?;
    let buffer = Buffer::written_by(device, count as usize, |items| launch(Writes::Items(count as usize), items))?;
    if check::is_on() {
        compare::<I, Unsplit>(&typed, &recipe, &[buffer.array()], count)?;
    }
    Ok(buffer)
}

/// Writes the items that remain to the front of `outputs`, which are the parts `P` of one for each item and then an
/// array for their number.
pub fn write<I: Producer, P: Parts<I::Item>>(call: &Collect<'_, I>, outputs: &mut [ArrayMut<'_>]) -> Result<()> {
    admit(call.job())?;
    call.job().refuse_to_capture_for(outputs)?;
    let (recipe, stages) = (call.recipe::<P>(), call.job().collect_stages()?);
    let typed = call.typed().after(&stages)?;
    let Some(gpu) = call.job().device().gpu() else {
        record(typed.job(), &recipe, &[Writes::Both])?;
        let (starts, (items, count)) = (cpu::starts(&typed)?, outputs.split_at_mut(P::COUNT));
        cpu::write::<I, P>(&typed, &starts, items)?;
        count[0].host_slice::<u64>()[0] = starts[starts.len() - 1] as u64;
        return Ok(());
    };
    launch(gpu, typed.job(), &recipe, Writes::Both, outputs)?;
    if !check::is_on() || gpu.stream.enter()?.is_capturing() {
        return Ok(());
    }
    let Some(copies) = check::sound_copies(gpu, outputs)? else { return Ok(()) };
    let count = copies[P::COUNT].array().read::<u64>()?[0];
    let items: Vec<_> = copies[..P::COUNT].iter().map(|copy| copy.array().part(0..count as usize)).collect();
    compare::<I, P>(&typed, &recipe, &items, count)
}

fn launch(gpu: &Gpu, job: &Job<'_>, recipe: &dyn Recipe, writes: Writes, outputs: &mut [ArrayMut<'_>]) -> Result<()> {
    general::if_need_be(gpu, |target| execute(gpu, &mut schedule(job, recipe, writes, target)?, outputs))
}

fn record(job: &Job<'_>, recipe: &dyn Recipe, launches: &[Writes]) -> Result<()> {
    recording::note(&mut |target, visit| {
        launches.iter().try_for_each(|&writes| visit(schedule(job, recipe, writes, target)?))
    })
}

/// Fails unless the CPU also finds `count` items, and the parts `P` of them that the GPU has `found`.
#[cold]
fn compare<I: Producer, P: Parts<I::Item>>(
    typed: &TypedJob<'_, I>,
    recipe: &dyn Recipe,
    found: &[Array<'_>],
    count: u64,
) -> Result<()> {
    let (program, _) = plan::program(typed.job(), recipe, Writes::Count)?;
    if program.leeway == Leeway::Unbounded {
        return Ok(());
    }
    let found = found.iter().map(|&array| HostCopy::of(array)).collect::<Result<Vec<_>>>()?;
    check::against_cpu((&program.name, program.leeway), &found, None, &mut |outputs| {
        typed.on_host(&mut |typed| match cpu::starts(typed)? {
            starts if starts.last() == Some(&(count as usize)) => cpu::write::<I, P>(typed, &starts, outputs),
            starts => {
                let [gpu, cpu] = [count as usize, starts[starts.len() - 1]].map(|count| format!("{count} items"));
                Err(Error::Disagreement { operator: program.name.clone(), group: 0, gpu, cpu })
            }
        })
    })
}
