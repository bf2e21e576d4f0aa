//! Picks the kernels of a scan: `short` for groups of which many fit a block, `walk` for those that one warp can take, and
//! `tiles` for the others.

mod general;
mod mailbox;
mod short;
mod tiles;
mod walk;

pub use mailbox::mailbox;

use super::program::Facts;
use super::sequences::{Cuts, Sequences};
use super::tuning::{GENERATIONS, Tuning};
use crate::algorithm::loads::{Lines, Loading, Storage};
use crate::algorithm::{Target, by_key, floor_power, offsets};
use crate::error::Result;
use crate::job::{Boundaries, IterationSpace, Job, Mode, Prefixes};
use crate::schedule::{Integers, Intermediate, List, Pipeline, Program, Reading, Schedule};
use gpured_kernels::REGISTER_BYTES;

struct Problem<'a, 'j> {
    job: &'a Job<'j>,
    sequences: &'a Sequences,
    copy: Option<Intermediate>,
    prefixes: Prefixes<'a>,
    facts: &'static Facts,
    tuning: &'static Tuning,
    target: Target,
}

/// The launches for `job`, which has the scan of `program` inlined.
pub fn schedule<'a>(
    job: &'a Job<'_>,
    sequences: &'a Sequences,
    prefixes: Prefixes<'a>,
    (program, facts): &'static (Program, Facts),
    target: Target,
) -> Result<Schedule<'a>> {
    let cuts = Cuts::of(job);
    let may_be_empty = facts.filters || prefixes.is_exclusive || !matches!(cuts, Cuts::Period);
    let can_refuse = may_be_empty && !facts.has_empty_answer;
    let pipeline = Pipeline { program, bindings: job.bindings.view(), mode: Mode::Overwrite, can_refuse };
    let mut schedule = Schedule::of(pipeline, sequences.items());
    if sequences.items() == 0 {
        return Ok(schedule);
    }
    let copy = sequences.copy.as_ref().map(|copy| copy.add(&mut schedule, job, target)).transpose()?;
    let problem = Problem { job, sequences, copy, prefixes, facts, tuning: target.tuning(GENERATIONS), target };
    add_launches(&mut schedule, &problem, cuts)?;
    target.finish(&mut schedule);
    Ok(schedule)
}

#[inline]
fn add_launches<'a, 'j>(schedule: &mut Schedule<'a>, problem: &Problem<'a, 'j>, cuts: Cuts<'a, 'j>) -> Result<()> {
    let target = problem.target;
    let (offsets, segments, order) = match cuts {
        Cuts::Period if target.is_general() => return general::add_periods(schedule, problem),
        Cuts::Period if short::takes_periods(problem) => return short::add_periods(schedule, problem),
        Cuts::Period if walk::takes_periods(problem) => return walk::add_periods(schedule, problem),
        Cuts::Period => return tiles::add_periods(schedule, problem),
        Cuts::Offsets(Boundaries::Vectors(offsets), _) => return tiles::add_vectors(schedule, problem, offsets),
        Cuts::Offsets(boundaries, count) => {
            (offsets::Located::within(schedule, boundaries)?, count, Integers::default())
        }
        Cuts::Keys(keys) => {
            let members = by_key::add_members(schedule, keys, &keys.places, target)?;
            (offsets::Located::at(members.offsets, keys.groups), keys.groups, members.order)
        }
    };
    let longest_walked = if target.is_general() {
        Some(general::longest_walked(problem))
    } else {
        walk::longest_segment(problem, segments)
    };
    let longest_short = longest_walked.unwrap_or_else(|| short::longest_segment(problem, order));
    let offsets = tiles::add_segments(schedule, problem, offsets, order, longest_short)?;
    match longest_walked {
        Some(longest) => walk::add(schedule, problem, offsets, segments, order, longest),
        None => short::add_segments(schedule, problem, offsets, segments, order),
    }
}

impl<'a> Problem<'a, '_> {
    fn node_bytes(&self) -> usize {
        self.facts.costs.node_bytes
    }

    fn is_outlined(&self) -> bool {
        self.facts.costs.lift + self.facts.costs.combine > self.tuning.outlined_from
            || self.node_bytes() > REGISTER_BYTES
    }

    fn storage(&self, space: &IterationSpace) -> impl std::ops::Deref<Target = [Storage]> + use<> {
        match self.copy {
            Some(Intermediate { item_bytes, .. }) => Storage::in_scratch(item_bytes, item_bytes, true),
            None => Storage::of(&self.job.bindings.operands, space),
        }
    }

    /// The items of a thread that has so many `bytes` for them, and so many `copies` of the operator's code for each.
    fn depth(&self, bytes: usize, copies: usize, order: Integers) -> usize {
        let (costs, storage) = (self.facts.costs, self.storage(&self.sequences.space));
        let widest = storage.iter().map(|operand| operand.size).max().unwrap_or(0);
        let held = self.node_bytes().max(widest).max(4) + if order.bytes > 0 { size_of::<u64>() } else { 0 };
        let code = costs.lift + copies * costs.combine.max(1) + self.facts.deliver;
        // Above its least depth, that of `walk` follows the lengths.
        let most = if self.target.is_general() { self.tuning.walk.least_depth } else { usize::MAX };
        if self.is_outlined() {
            1
        } else {
            floor_power((bytes / held).min(4 * self.tuning.unroll_budget / code).min(most))
        }
    }

    fn is_light(&self) -> bool {
        self.node_bytes() <= self.tuning.tiles.light_bytes && !self.is_outlined()
    }

    fn resident_blocks(&self, usual: usize) -> usize {
        if self.is_light() { usual.min(self.target.blocks_per_multiprocessor()) } else { 1 }
    }

    /// Item by item through `space`, with its outer dimension `nearest` first. It counts as so many `items`.
    fn reading(&self, space: &'a IterationSpace, nearest: usize, items: usize, resident_blocks: usize) -> Reading<'a> {
        let lines = Lines::new(&self.storage(space), &space.inner[0], 1, space.inner[1..].iter().chain(&space.outer));
        let list = match (self.job.bindings.list(), Cuts::of(self.job)) {
            (None, _) => List::None,
            (Some(_), Cuts::Offsets(Boundaries::Vectors(_), _)) => List::Each,
            (Some(_), _) => List::Stack,
        };
        Reading {
            space,
            outer: space.outer_from(nearest),
            inner: space.inner.iter().collect(),
            accesses: lines.accesses(1, Loading::Direct),
            list,
            intermediate: self.copy,
            items,
            outlined: self.is_outlined(),
            resident_blocks,
        }
    }
}

/// Whether neighbours along the inner dimensions have neighbouring outputs.
fn is_adjacent(space: &IterationSpace) -> bool {
    let mut items = 1;
    space.inner.iter().all(|dimension| {
        let is_next = dimension.output_stride == items || dimension.extent == 1;
        items *= dimension.extent;
        is_next
    })
}
