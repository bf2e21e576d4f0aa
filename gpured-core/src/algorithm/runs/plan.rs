use super::tuning::GENERATIONS;
use crate::algorithm::Target;
use crate::error::Result;
use crate::memory::{Array, Element};
use crate::schedule::{Launch, Schedule};
use gpured_kernels::{FindRunsArguments, FindRunsPolicy, THREADS, WARPS};

/// Some buckets of keys of one word.
#[derive(Clone, Copy)]
pub struct Buckets<'a> {
    /// A bit for each bucket, in `u32`s.
    pub flags: Array<'a>,
    /// A key's bucket is its bits from this one up.
    pub shift: usize,
}

/// Two schedules over the same spans of the keys. The host needs the number of runs between them, to allocate.
pub struct Plan<'a> {
    keys: Array<'a>,
    /// Of a key.
    pub words: usize,
    policy: FindRunsPolicy,
    /// The keys of a warp.
    span: usize,
    picked: Option<Buckets<'a>>,
}

impl<'a> Plan<'a> {
    /// There is at least one key.
    pub fn new(keys: Array<'a>, words: usize, target: Target) -> Self {
        let (tuning, count) = (target.tuning(GENERATIONS), keys.len() / words);
        let offset_bytes = if count <= u32::MAX as usize { size_of::<u32>() } else { size_of::<u64>() };
        let policy = FindRunsPolicy { key_bytes: keys.element().size, offset_bytes, depth: tuning.depth, picks: false };
        let warps = target.multiprocessors() * tuning.resident_blocks * WARPS;
        Self { keys, words, policy, span: count.div_ceil(warps).next_multiple_of(32 * policy.depth), picked: None }
    }

    /// Makes each key of the `picked` buckets a start, and no other.
    pub fn picking(self, picked: Buckets<'a>) -> Self {
        Self { picked: Some(picked), policy: FindRunsPolicy { picks: true, ..self.policy }, ..self }
    }

    pub fn blocks(&self) -> usize {
        (self.keys.len() / self.words).div_ceil(self.span * WARPS)
    }

    /// The `u32`s that have a bit for each key.
    pub fn mark_words(&self) -> usize {
        self.blocks() * WARPS * self.span / 32
    }

    pub fn word_bytes(&self) -> usize {
        self.policy.key_bytes
    }

    pub fn offset_bytes(&self) -> usize {
        self.policy.offset_bytes
    }

    /// Its outputs are the number of runs that start in each block's keys, and the marks of those starts.
    pub fn counting(&self) -> Result<Schedule<'a>> {
        let mut schedule = Schedule::default();
        let (keys, counts) = (schedule.input(self.keys), schedule.output(Element::of::<u64>(), self.blocks()));
        let marks = schedule.output(Element::of::<u32>(), self.mark_words());
        let (flags, bucket_shift) =
            self.picked.map(|it| (schedule.infallible_input(it.flags), it.shift)).unwrap_or_default();
        self.launch(schedule, FindRunsArguments { keys, marks, counts, flags, bucket_shift, ..Default::default() })
    }

    /// Its outputs are the offsets that cut the runs, and the runs' keys. Counting has shown that the keys have not failed.
    pub fn writing<'m>(&self, marks: Array<'m>, first_runs: Vec<u64>, runs: usize) -> Result<Schedule<'m>>
    where
        'a: 'm,
    {
        let mut schedule = Schedule::default();
        let [keys, marks] = [self.keys, marks].map(|array| schedule.infallible_input(array));
        let offset = if self.offset_bytes() == size_of::<u32>() { Element::of::<u32>() } else { Element::of::<u64>() };
        let (starts, run_keys) =
            (schedule.output(offset, runs + 1), schedule.output(self.keys.element(), self.words * runs));
        let first_runs = schedule.table(first_runs);
        self.launch(
            schedule,
            FindRunsArguments { keys, runs, marks, first_runs, starts, run_keys, ..Default::default() },
        )
    }

    fn launch<'s>(&self, mut schedule: Schedule<'s>, arguments: FindRunsArguments) -> Result<Schedule<'s>> {
        let Self { words, span, .. } = *self;
        let arguments = FindRunsArguments { count: self.keys.len() / words, words, span, ..arguments };
        schedule.push(Launch::new(self.policy, arguments, self.blocks(), THREADS))?;
        Ok(schedule)
    }
}
