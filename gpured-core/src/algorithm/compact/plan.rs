use super::tuning::GENERATIONS;
use crate::algorithm::loads::{Lines, Loading, Storage};
use crate::algorithm::map::{self, Costs, Recipe};
use crate::algorithm::scan::mailbox;
use crate::algorithm::{Target, floor_power, general};
use crate::error::Result;
use crate::job::{Job, Mode, Part};
use crate::memory::Element;
use crate::schedule::{Launch, List, Pipeline, Program, ProgramCache, Reading, Schedule};
use gpured_kernels::{CompactArguments, CompactPolicy, THREADS};
use std::any::TypeId;

/// The outputs of a launch.
#[derive(Clone, Copy, PartialEq)]
pub enum Writes {
    Count,
    /// So many, which is all that remain.
    Items(usize),
    /// The front of outputs that have room for every item, and then the count.
    Both,
}

impl Writes {
    fn items_and_count(self) -> (bool, bool) {
        (self != Self::Count, !matches!(self, Self::Items(_)))
    }
}

pub fn program(job: &Job<'_>, recipe: &dyn Recipe, writes: Writes) -> Result<&'static (Program, Costs)> {
    static PROGRAMS: ProgramCache<([TypeId; 2], bool, bool), Costs> = ProgramCache::new();
    let (items, count) = writes.items_and_count();
    PROGRAMS.get((recipe.types(), items, count), &job.bindings, |cx| {
        let (mut text, costs) = map::program(recipe.emit(cx));
        text.parts.retain(|_| items);
        text.parts.extend(count.then(|| Part { path: Part::APART.into(), element: Element::of::<u64>() }));
        (text, costs)
    })
}

/// The launch for `job`, whose items are one group.
pub fn schedule<'a>(job: &'a Job<'_>, recipe: &dyn Recipe, writes: Writes, target: Target) -> Result<Schedule<'a>> {
    let ((program, costs), space, tuning) =
        (program(job, recipe, writes)?, job.groups.only(), target.tuning(GENERATIONS));
    let (writes_items, writes_count) = writes.items_and_count();
    // Outputs that are written only in part keep their other items, and so also a failure.
    let mode = if writes == Writes::Both { Mode::Accumulate } else { Mode::Overwrite };
    let room = if let Writes::Items(count) = writes { count } else { space.length };
    let mut schedule = Schedule::of(Pipeline { program, bindings: job.bindings.view(), mode, can_refuse: false }, room);
    if writes_count {
        schedule.resize_outputs(program.output_count() - 1.., 1);
    }

    let lines = Lines::new(&Storage::of(&job.bindings.operands, space), &space.inner[0], 1, space.inner[1..].iter());
    let held = lines.item_bytes().max(costs.out_bytes).max(4);
    let by_bytes = if target.is_general() {
        (tuning.thread_bytes / costs.out_bytes.max(1)).min(general::DEPTH)
    } else {
        tuning.thread_bytes / held
    };
    let depth = floor_power(by_bytes.min(tuning.unroll_budget / costs.instructions.max(1)));
    let tiles = space.length.div_ceil(THREADS * depth).max(1);
    let resident_blocks = if depth > 1 { tuning.resident_blocks.min(target.blocks_per_multiprocessor()) } else { 1 };
    let filling = target.multiprocessors() * tuning.resident_blocks;
    // A thread parks its items and two words, which the alignment of a large item would round up too far.
    let can_park = held <= 32 && depth * held <= target.shared_bytes_per_thread();
    let defers = writes_items && tiles > filling && can_park && tuning.defers && !target.is_general();
    let (mailbox, tidied_words) = mailbox(&mut schedule, tiles, 32, size_of::<u64>());
    let arguments =
        CompactArguments { count: space.length, room, ahead: tuning.prefetch_distance, mailbox, tidied_words };
    let policy = CompactPolicy { depth, defers, writes_items, writes_count };
    let launch = Launch::new(policy, arguments, if defers { filling } else { tiles }, THREADS);
    schedule.push(launch.reading(Reading {
        space,
        outer: Default::default(),
        inner: space.inner.iter().collect(),
        accesses: lines.accesses(1, Loading::Direct),
        list: List::None,
        intermediate: None,
        items: space.length,
        outlined: false,
        resident_blocks,
    }))?;
    target.finish(&mut schedule);
    Ok(schedule)
}
