//! Finds the runs of equal keys, which a reduction then takes as segments.

mod cpu;
mod plan;
mod tuning;

use super::{Target, recording};
use crate::error::Result;
use crate::memory::{Array, ArrayMut, Buffer, Device, Gpu, Numbers};
use crate::schedule::execute;
use gpured_lang::Value;

pub use plan::{Buckets, Plan};

/// The key of each run, and the offsets that cut the runs, on `device`. `keys` are `K`s, which are equal if their bits are.
pub fn find<K: Value + Eq>(device: &Device, keys: Array<'_>) -> Result<(Buffer<K>, Numbers)> {
    let Some(gpu) = device.gpu().filter(|_| keys.is_on_gpu() && keys.len() > 0) else {
        record(keys)?;
        let (run_keys, starts) = cpu::find::<K>(keys.host_slice().unwrap_or_default())?;
        // As wide as a GPU writes them, so that the same kernels follow.
        let starts = match starts.iter().map(|&start| u32::try_from(start)).collect::<Result<Vec<_>, _>>() {
            Ok(narrow) => Numbers::U32(device.upload(&narrow)?),
            Err(_) => Numbers::U64(device.upload(&starts)?),
        };
        return Ok((device.upload(&run_keys)?, starts));
    };
    let mut counted = Counted::new(device, gpu, Plan::new(keys, 1, Target::of(gpu)))?;
    let run_keys = Buffer::written_by(device, counted.runs, |run_keys| counted.write(gpu, run_keys))?;
    Ok((run_keys, counted.starts))
}

/// The same on a GPU, for at least one key of several `words`: the first word of every key, then the second, and so on.
pub fn find_by_words(device: &Device, gpu: &Gpu, keys: Array<'_>, words: usize) -> Result<(Numbers, Numbers)> {
    Counted::new(device, gpu, Plan::new(keys, words, Target::of(gpu)))?.list(device, gpu)
}

/// Those of at least one key that lie in the `buckets`, and their places, after which stands the number of all keys.
pub fn pick(device: &Device, gpu: &Gpu, keys: Array<'_>, buckets: Buckets<'_>) -> Result<(Numbers, Numbers)> {
    Counted::new(device, gpu, Plan::new(keys, 1, Target::of(gpu)).picking(buckets))?.list(device, gpu)
}

/// Notes the one kernel that counts and writes the runs of such `keys`, if the thread records.
pub fn record(keys: Array<'_>) -> Result<()> {
    if keys.len() == 0 {
        return Ok(());
    }
    recording::note(&mut |target, visit| visit(Plan::new(keys, 1, target).counting()?))
}

/// Runs that are marked and counted, with room for their offsets.
struct Counted<'a> {
    plan: Plan<'a>,
    marks: Numbers,
    /// The number of each block's first run.
    first_runs: Vec<u64>,
    runs: usize,
    starts: Numbers,
}

impl<'a> Counted<'a> {
    /// It waits for the GPU.
    fn new(device: &Device, gpu: &Gpu, plan: Plan<'a>) -> Result<Self> {
        let mut marks = Numbers::unwritten(device, size_of::<u32>(), plan.mark_words())?;
        let count = |counts: ArrayMut<'_>| execute(gpu, &mut plan.counting()?, &mut [counts, marks.array_mut()]);
        let (mut first_runs, mut runs) = (ArrayMut::written_vec::<u64>(plan.blocks(), count)?, 0);
        for count in &mut first_runs {
            runs += std::mem::replace(count, runs);
        }
        let starts = Numbers::unwritten(device, plan.offset_bytes(), runs as usize + 1)?;
        Ok(Self { plan, marks, first_runs, runs: runs as usize, starts })
    }

    /// The words of the runs' keys, and the offsets.
    fn list(mut self, device: &Device, gpu: &Gpu) -> Result<(Numbers, Numbers)> {
        let mut run_keys = Numbers::unwritten(device, self.plan.word_bytes(), self.plan.words * self.runs)?;
        self.write(gpu, run_keys.array_mut())?;
        Ok((run_keys, self.starts))
    }

    fn write(&mut self, gpu: &Gpu, run_keys: ArrayMut<'_>) -> Result<()> {
        let mut schedule = self.plan.writing(self.marks.array(), std::mem::take(&mut self.first_runs), self.runs)?;
        execute(gpu, &mut schedule, &mut [self.starts.array_mut(), run_keys])
    }
}
