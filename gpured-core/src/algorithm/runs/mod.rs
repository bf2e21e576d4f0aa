//! Finds the runs of equal keys, which a reduction then takes as segments.

mod cpu;
mod plan;
mod tuning;

use super::{Target, recording};
use crate::error::Result;
use crate::memory::{Array, ArrayMut, Buffer, Device, Gpu, Numbers};
use crate::schedule::execute;
use gpured_lang::Value;

pub use plan::Plan;

/// The key of each run, and the offsets that cut the runs, on `device`. `keys` are `K`s, which are equal if their bits are.
pub fn find<K: Value + Eq>(device: &Device, keys: Array<'_>) -> Result<(Buffer<K>, Buffer<u64>)> {
    let Some(gpu) = device.gpu().filter(|_| keys.is_on_gpu() && keys.len() > 0) else {
        record(keys)?;
        let (run_keys, starts) = cpu::find::<K>(keys.host_slice().unwrap_or_default())?;
        return Ok((device.upload(&run_keys)?, device.upload(&starts)?));
    };
    let plan = Plan::new(keys, 1, Target::of(gpu));
    let (first_runs, runs) = count(gpu, &plan)?;
    let mut starts = None;
    let run_keys = Buffer::written_by(device, runs, |run_keys| {
        let write = |starts: ArrayMut<'_>| execute(gpu, &mut plan.writing(first_runs, runs)?, &mut [starts, run_keys]);
        Buffer::written_by(device, runs + 1, write).map(|written| starts = Some(written))
    })?;
    Ok((run_keys, starts.expect("both are written by one launch")))
}

/// The same on a GPU, for at least one key of several `words`: the first word of every key, then the second, and so on.
pub fn find_by_words(device: &Device, gpu: &Gpu, keys: Array<'_>, words: usize) -> Result<(Numbers, Numbers)> {
    let plan = Plan::new(keys, words, Target::of(gpu));
    let (first_runs, runs) = count(gpu, &plan)?;
    let mut run_keys = Numbers::unwritten(device, keys.element().size, words * runs)?;
    let mut starts = Numbers::unwritten(device, size_of::<u64>(), runs + 1)?;
    execute(gpu, &mut plan.writing(first_runs, runs)?, &mut [starts.array_mut(), run_keys.array_mut()])?;
    Ok((run_keys, starts))
}

/// Notes the one kernel that counts and writes the runs of such `keys`, if the thread records.
pub fn record(keys: Array<'_>) -> Result<()> {
    if keys.len() == 0 {
        return Ok(());
    }
    recording::note(&mut |target, visit| visit(Plan::new(keys, 1, target).counting()?))
}

/// The number of each warp's first run, and the number of all runs. It waits for them.
fn count(gpu: &Gpu, plan: &Plan<'_>) -> Result<(Vec<u64>, usize)> {
    let mut counts =
        ArrayMut::written_vec::<u64>(plan.warps(), |counts| execute(gpu, &mut plan.counting()?, &mut [counts]))?;
    let mut runs = 0;
    for count in &mut counts {
        runs += std::mem::replace(count, runs);
    }
    Ok((counts, runs as usize))
}
