use super::tuning::GENERATIONS;
use crate::algorithm::Target;
use crate::error::Result;
use crate::memory::{Array, Element};
use crate::schedule::{Launch, Schedule};
use gpured_kernels::{FindRunsArguments, FindRunsPolicy, THREADS, WARPS};

/// Two schedules over the same spans of the keys. The host needs the number of runs between them, to allocate.
pub struct Plan<'a> {
    keys: Array<'a>,
    /// Of a key.
    words: usize,
    policy: FindRunsPolicy,
    /// The keys of a warp.
    span: usize,
}

impl<'a> Plan<'a> {
    /// There is at least one key.
    pub fn new(keys: Array<'a>, words: usize, target: Target) -> Self {
        let policy = FindRunsPolicy { key_bytes: keys.element().size, depth: target.tuning(GENERATIONS).depth };
        let span = (keys.len() / words).div_ceil(target.resident_blocks() * WARPS).next_multiple_of(32 * policy.depth);
        Self { keys, words, policy, span }
    }

    pub fn warps(&self) -> usize {
        (self.keys.len() / self.words).div_ceil(self.span)
    }

    /// Its output is the number of runs that start in each warp's span.
    pub fn counting(&self) -> Result<Schedule<'a>> {
        let mut schedule = Schedule::default();
        let (keys, counts) = (schedule.input(self.keys), schedule.output(Element::of::<u64>(), self.warps()));
        self.launch(schedule, FindRunsArguments { keys, counts, ..Default::default() })
    }

    /// Its outputs are the offsets that cut the runs, and the runs' keys. Counting has shown that the keys have not failed.
    pub fn writing(&self, first_runs: Vec<u64>, runs: usize) -> Result<Schedule<'a>> {
        let mut schedule = Schedule::default();
        let (keys, first_runs) = (schedule.infallible_input(self.keys), schedule.table(first_runs));
        let (starts, run_keys) =
            (schedule.output(Element::of::<u64>(), runs + 1), schedule.output(self.keys.element(), self.words * runs));
        self.launch(schedule, FindRunsArguments { keys, runs, first_runs, starts, run_keys, ..Default::default() })
    }

    fn launch(&self, mut schedule: Schedule<'a>, arguments: FindRunsArguments) -> Result<Schedule<'a>> {
        let Self { words, span, .. } = *self;
        let arguments = FindRunsArguments { count: self.keys.len() / words, words, span, ..arguments };
        schedule.push(Launch::new(self.policy, arguments, self.warps().div_ceil(WARPS), THREADS))?;
        Ok(schedule)
    }
}
