//! The launches of a selection: warps take the short groups, and blocks the chunks of the long ones.

use super::Wanted;
use super::program::Facts;
use super::tuning::{GENERATIONS, Tuning};
use crate::algorithm::loads::{Lines, Loading, Storage};
use crate::algorithm::offsets::{self, Chunking, Located, Tasks};
use crate::algorithm::{Target, by_key, floor_power, general};
use crate::error::Result;
use crate::job::{Boundaries, Cut, CutBy, GroupLayout, IterationSpace, Job, Mode};
use crate::schedule::{Integers, Launch, List, Pipeline, Program, Reading, Schedule};
use gpured_kernels::{
    GATHERED_KEYS, QUANTILE_DIGIT_BITS, QUANTILE_PROGRESS_BYTES, QUANTILE_TALLY_WORDS, SelectArguments, SelectPolicy,
    THREADS, WARPS,
};

/// Of a group, since one block looks at what all of them have kept.
const MOST_CHUNKS: usize = 1024;

/// The groups of one space.
struct Problem<'a, 'j> {
    job: &'a Job<'j>,
    space: &'a IterationSpace,
    wanted: Wanted<'a>,
    facts: &'static Facts,
    tuning: &'static Tuning,
    target: Target,
    /// What all its launches share.
    policy: SelectPolicy,
    arguments: SelectArguments,
}

/// For a job that has groups.
pub fn schedule<'a>(
    job: &'a Job<'_>,
    wanted: Wanted<'a>,
    (program, facts): &'static (Program, Facts),
    target: Target,
) -> Result<Schedule<'a>> {
    let (groups, ranks) = (job.groups.count(), matches!(wanted, Wanted::Best(_)));
    let pipeline = Pipeline { program, bindings: job.bindings.view(), mode: Mode::Overwrite, can_refuse: !ranks };
    let mut schedule = Schedule::of(pipeline, groups * wanted.results());
    if ranks {
        schedule.resize_outputs(2.., groups);
    }
    add_launches(&mut schedule, job, wanted, facts, target)?;
    target.finish(&mut schedule);
    Ok(schedule)
}

pub fn add_launches<'a>(
    schedule: &mut Schedule<'a>,
    job: &'a Job<'_>,
    wanted: Wanted<'a>,
    facts: &'static Facts,
    target: Target,
) -> Result<()> {
    let problem = |space| Problem::new(job, space, wanted, facts, target);
    match &job.groups {
        GroupLayout::Regular(spaces) => spaces.iter().try_for_each(|space| problem(space).add_regular(schedule))?,
        GroupLayout::Ragged { space, boundaries: Boundaries::Vectors(offsets), .. } => {
            problem(space).add_vectors(schedule, offsets)?
        }
        &GroupLayout::Ragged { ref space, boundaries, .. } => {
            let offsets = Located::within(schedule, boundaries)?;
            problem(space).add_segments(schedule, offsets, Integers::default(), 1)?;
        }
        GroupLayout::Cut(Cut { space, by, count, output_stride }) => {
            let (offsets, order) = match by {
                CutBy::Segments(boundaries) => (Located::within(schedule, *boundaries)?, Integers::default()),
                CutBy::Keys(keys) => {
                    let members = by_key::add_members(schedule, keys, &keys.places, target)?;
                    (Located::at(members.offsets, *count), members.order)
                }
            };
            problem(space).add_segments(schedule, offsets, order, *output_stride)?;
        }
    }
    Ok(())
}

impl<'a, 'j> Problem<'a, 'j> {
    fn new(
        job: &'a Job<'j>,
        space: &'a IterationSpace,
        wanted: Wanted<'a>,
        facts: &'static Facts,
        target: Target,
    ) -> Self {
        let tuning = target.tuning(GENERATIONS);
        let loaded: usize = Storage::of(&job.bindings.operands, space).iter().map(|operand| operand.size).sum();
        let by_code = tuning.unroll_budget / facts.instructions.max(1);
        let by_code = if target.is_general() { by_code.min(general::DEPTH) } else { by_code };
        let depth = floor_power((tuning.thread_bytes / loaded.max(facts.key_bytes)).min(by_code));
        let place_bytes = if space.length < u32::MAX as usize { 4 } else { 8 };
        let blocks = (target.multiprocessors() * tuning.resident_blocks).min(MOST_CHUNKS);
        let share = space.groups.saturating_mul(space.length).div_ceil(blocks);
        // A block counts its items in 32 bits.
        let chunk =
            share.clamp(tuning.least_chunk, 1 << 31).max(space.length.div_ceil(MOST_CHUNKS)).next_power_of_two();
        let IterationSpace { groups: lines, length, first, step, .. } = *space;
        let arguments = SelectArguments {
            lines,
            segments: 1,
            length,
            first,
            step,
            chunk_log2: chunk.ilog2() as usize,
            line_chunks: length / chunk + 1,
            results: wanted.results(),
            ..Default::default()
        };
        let policy = SelectPolicy { depth, place_bytes, ..Default::default() };
        Self { job, space, wanted, facts, tuning, target, policy, arguments }
    }

    fn chunk(&self) -> usize {
        1 << self.arguments.chunk_log2
    }

    /// The longest group that a warp takes.
    fn longest_short(&self) -> usize {
        let (tuning, groups) = (self.tuning, self.arguments.lines.saturating_mul(self.arguments.segments));
        let fill_the_gpu = groups >= self.target.multiprocessors() * tuning.least_warps;
        let walks = matches!(self.wanted, Wanted::Best(..=32)) && fill_the_gpu;
        if walks { tuning.longest_walked } else { 32 * self.policy.depth }
    }

    fn add_regular(mut self, schedule: &mut Schedule<'a>) -> Result<()> {
        if self.target.is_general() {
            return self.add_general(schedule);
        }
        let (length, tuning, key_bytes) = (self.space.length, self.tuning, self.facts.key_bytes);
        let in_a_lane = (tuning.lane_bytes / key_bytes).min(tuning.unroll_budget / self.facts.instructions.max(1));
        if matches!(self.wanted, Wanted::Quantiles(_)) && (1..=floor_power(in_a_lane)).contains(&length) {
            (self.policy.in_lanes, self.policy.depth) = (true, length.next_power_of_two());
            return self.add_short(schedule);
        }
        if length > self.longest_short() {
            return self.add_long(schedule, length.div_ceil(self.chunk()));
        }
        self.arguments.longest_short = length;
        self.policy.depth = length.div_ceil(32).next_power_of_two().min(self.policy.depth);
        self.add_short(schedule)
    }

    /// For groups of one length, which does not change the policy.
    fn add_general(mut self, schedule: &mut Schedule<'a>) -> Result<()> {
        let (length, lists_all) = (self.space.length, self.target.lists_all());
        self.arguments.longest_short = self.longest_short();
        let is_long = length > self.longest_short();
        if is_long || lists_all {
            self.add_long(schedule, length.div_ceil(self.chunk()))?;
        }
        if !is_long || lists_all { self.add_short(schedule) } else { Ok(()) }
    }

    fn add_segments(
        mut self,
        schedule: &mut Schedule<'a>,
        offsets: Located,
        order: Integers,
        output_stride: usize,
    ) -> Result<()> {
        self.arguments.segments = offsets.segments();
        self.arguments.longest_short = self.longest_short();
        let chunking =
            Chunking::of_tiles(offsets.segments(), self.space.length, self.chunk(), self.longest_short() + 1)?;
        (self.policy.order_bytes, self.arguments.order, self.arguments.output_stride) =
            (order.bytes, order.address, output_stride);
        let tasks = offsets.validate(schedule, chunking, self.target)?;
        self.add_tasks(schedule, &tasks, offsets.segments())?;
        self.add_short(schedule)
    }

    /// The host lists every vector of `each`, however short.
    fn add_vectors(mut self, schedule: &mut Schedule<'a>, offsets: &[u64]) -> Result<()> {
        let count = offsets.len() - 1;
        let chunking = Chunking::of_tiles(count, self.space.length, self.chunk(), 0)?;
        let tasks = offsets::tasks_of_vectors(schedule, offsets, chunking);
        self.arguments.output_stride = 1;
        self.add_tasks(schedule, &tasks, count)
    }

    fn add_tasks(&mut self, schedule: &mut Schedule<'a>, tasks: &Tasks, segments: usize) -> Result<()> {
        self.policy.offset_bytes = tasks.offset_bytes;
        let (offsets, task_count, chunk_bits) = (tasks.offsets, tasks.count, tasks.chunking.chunk_bits);
        self.arguments =
            SelectArguments { segments, offsets, tasks: tasks.list, task_count, chunk_bits, ..self.arguments };
        if tasks.most == 0 && !self.target.lists_all() { Ok(()) } else { self.add_long(schedule, tasks.most) }
    }

    fn add_short(&self, schedule: &mut Schedule<'a>) -> Result<()> {
        let policy = SelectPolicy { is_short: true, ..self.policy };
        let blocks =
            (self.arguments.lines * self.arguments.segments).div_ceil(if policy.in_lanes { THREADS } else { WARPS });
        match self.wanted {
            Wanted::Best(_) => self.push(schedule, policy, self.arguments, blocks),
            Wanted::Quantiles(quantiles) => quantiles.iter().enumerate().try_for_each(|(done, quantile)| {
                self.push(
                    schedule,
                    policy,
                    SelectArguments { done, quantile_bits: quantile.to_bits(), ..self.arguments },
                    blocks,
                )
            }),
        }
    }

    /// A line has at most so many `tasks`.
    fn add_long(&self, schedule: &mut Schedule<'a>, tasks: usize) -> Result<()> {
        let (length, has_parts) = (self.space.length, self.space.length > self.chunk());
        let slots = if has_parts { self.arguments.lines * self.arguments.line_chunks } else { 0 };
        let most_blocks =
            if self.policy.offset_bytes > 0 { 4 * self.target.resident_blocks() } else { i32::MAX as usize };
        let blocks = self.arguments.lines.saturating_mul(tasks).min(most_blocks);
        let mut arguments = SelectArguments { tickets: schedule.tickets(slots), ..self.arguments };
        match self.wanted {
            Wanted::Best(k) => {
                let entry_bytes = 2 * self.facts.key_bytes.max(self.policy.place_bytes);
                let (most, few, real) =
                    (self.tuning.candidate_bytes / entry_bytes, self.tuning.few_candidates, k.min(length));
                let wants_few = 4 * real <= few && !self.target.is_general();
                let policy = SelectPolicy { capacity: if wants_few { few.min(most) } else { most }, ..self.policy };
                // More than half of its room would have a block sort at every step, so further launches find the rest.
                let round = real.clamp(1, policy.capacity / 2);
                arguments.kept = schedule.scratch(2 * slots * round * entry_bytes);
                for done in (0..real.max(1)).step_by(round) {
                    let (wanted, written) =
                        if done + round < real { (round, round) } else { ((real - done).max(1), k - done) };
                    self.push(schedule, policy, SelectArguments { done, wanted, written, ..arguments }, blocks)?;
                }
            }
            Wanted::Quantiles(quantiles) => {
                arguments.kept =
                    schedule.scratch(slots * (QUANTILE_PROGRESS_BYTES + GATHERED_KEYS * self.facts.key_bytes));
                arguments.tallies = schedule.zeroed(slots * QUANTILE_TALLY_WORDS * size_of::<u64>());
                // Beside one for each digit, there is one that may miss and one that gathers.
                let passes = if has_parts { self.facts.key_bits.div_ceil(QUANTILE_DIGIT_BITS) + 2 } else { 1 };
                for ((done, quantile), pass) in
                    quantiles.iter().enumerate().flat_map(|it| (0..passes).map(move |pass| (it, pass)))
                {
                    self.push(
                        schedule,
                        self.policy,
                        SelectArguments { done, quantile_bits: quantile.to_bits(), pass, ..arguments },
                        blocks,
                    )?;
                }
            }
        }
        Ok(())
    }

    fn push(
        &self,
        schedule: &mut Schedule<'a>,
        policy: SelectPolicy,
        arguments: SelectArguments,
        blocks: usize,
    ) -> Result<()> {
        let (space, bindings) = (self.space, &self.job.bindings);
        let lines = Lines::new(
            &Storage::of(&bindings.operands, space),
            &space.inner[0],
            1,
            space.inner[1..].iter().chain(&space.outer),
        );
        let list = match (bindings.list(), &self.job.groups) {
            (None, _) => List::None,
            (Some(_), GroupLayout::Ragged { .. }) => List::Each,
            (Some(_), _) => List::Stack,
        };
        let resident_blocks =
            if self.facts.key_bytes > 8 || policy.depth == 1 { 1 } else { self.tuning.resident_blocks };
        schedule.push(Launch::new(policy, arguments, blocks, THREADS).reading(Reading {
            space,
            outer: space.outer_from(0),
            inner: space.inner.iter().collect(),
            accesses: lines.accesses(1, Loading::Direct),
            list,
            intermediate: None,
            items: space.groups * space.length,
            outlined: false,
            resident_blocks: resident_blocks.min(self.target.blocks_per_multiprocessor()),
        }))
    }
}
