use super::tuning::TABLES;
use crate::algorithm::Target;
use crate::error::Result;
use crate::memory::Array;
use crate::schedule::{Launch, Schedule};
use gpured_kernels::{FindRunsArguments, FindRunsPolicy, THREADS, WARPS};

/// Two schedules over the same spans of the keys. The host needs the number of runs between them, to allocate.
pub struct Plan<'a> {
    keys: Array<'a>,
    policy: FindRunsPolicy,
    /// The keys of a warp.
    span: usize,
}

impl<'a> Plan<'a> {
    /// There is at least one key.
    pub fn new(keys: Array<'a>, target: Target) -> Self {
        let policy = FindRunsPolicy { key_bytes: keys.element().size, depth: target.tuning(TABLES).depth };
        let span = keys.len().div_ceil(target.resident_blocks() * WARPS).next_multiple_of(32 * policy.depth);
        Self { keys, policy, span }
    }

    pub fn warps(&self) -> usize {
        self.keys.len().div_ceil(self.span)
    }

    /// Its output is the number of runs that start in each warp's span.
    pub fn counting(&self) -> Result<Schedule<'a>> {
        self.launch(Schedule::default(), FindRunsArguments { counts: Schedule::output(0), ..Default::default() })
    }

    /// Its outputs are the offsets that cut the runs, and the runs' keys.
    pub fn writing(&self, first_runs: Vec<u64>) -> Result<Schedule<'a>> {
        let mut schedule = Schedule::default();
        let (first_runs, starts, run_keys) = (schedule.table(first_runs), Schedule::output(0), Schedule::output(1));
        self.launch(schedule, FindRunsArguments { first_runs, starts, run_keys, ..Default::default() })
    }

    fn launch(&self, mut schedule: Schedule<'a>, arguments: FindRunsArguments) -> Result<Schedule<'a>> {
        let (keys, count, span) = (schedule.input(self.keys), self.keys.len(), self.span);
        let arguments = FindRunsArguments { keys, count, span, ..arguments };
        schedule.push(Launch::new(self.policy, arguments, self.warps().div_ceil(WARPS), THREADS))?;
        Ok(schedule)
    }
}
