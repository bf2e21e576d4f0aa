//! Picks the way of a reduction by key.

mod bins;
pub mod sort;
pub mod sweep;

use super::program::{self, Facts, Role};
use super::tuning::GENERATIONS;
use crate::algorithm::Target;
use crate::algorithm::loads::Storage;
use crate::algorithm::reduce::Recipe;
use crate::algorithm::reduce::plan::{Members, add_cut, add_segments_of};
use crate::error::Result;
use crate::job::{Cut, CutBy, GroupLayout, IterationSpace, Job, Keys, Mode};
use crate::memory::Numbers;
use crate::schedule::{Integers, Intermediate, Pipeline, Program, Schedule};
use sort::{Kept, Moving, Place, Sort};
use sweep::Source;

/// What all three ways start from.
struct Problem<'a, 'j> {
    job: &'a Job<'j>,
    cut: &'a Cut<'j>,
    keys: &'a Keys<'j>,
    recipe: &'a dyn Recipe,
    mode: Mode,
    facts: &'static Facts,
    /// That of an array with one item for each key.
    flat: &'a IterationSpace,
    target: Target,
}

/// Hands `then` the launches for `job`, which has keys.
pub fn with_schedule<R>(
    job: &Job<'_>,
    recipe: &dyn Recipe,
    mode: Mode,
    target: Target,
    then: impl FnOnce(Schedule<'_>) -> Result<R>,
) -> Result<R> {
    let GroupLayout::Cut(cut @ Cut { by: CutBy::Keys(keys), .. }) = &job.groups else { unreachable!("it has keys") };
    let ((gathering, facts), flat) =
        (program::of(recipe, Role::Gather(mode), &job.bindings)?, IterationSpace::flat(keys.len()));
    let problem = Problem { job, cut, keys, recipe, mode, facts, flat: &flat, target };
    let has_keys = keys.len() > 0 && keys.source.checked().is_none_or(|groups| groups.keys.is_some());
    // Gathering serves every operator, size and layout, and so is the one way that has general kernels.
    if target.is_general() {
        let mut schedule = problem.gathering(gathering)?;
        target.finish(&mut schedule);
        return then(schedule);
    }
    let is_flat = has_keys && cut.space.groups == 1 && job.bindings.list().is_none();
    if is_flat && let Some(bins) = bins::Plan::new(&problem)? {
        return then(bins.schedule(&problem)?);
    }
    then(if is_flat && problem.can_move_items() { problem.moving()? } else { problem.gathering(gathering)? })
}

impl<'a> Problem<'a, '_> {
    /// One with no launches yet, whose results `pipeline` writes.
    fn schedule_of(&self, pipeline: Pipeline<'a>) -> Schedule<'a> {
        let can_refuse = self.facts.reduction.refuses_empty;
        Schedule::of(Pipeline { mode: self.mode, can_refuse, ..pipeline }, self.job.groups.count())
    }

    fn pipeline(&self, program: &'static Program) -> Pipeline<'a> {
        Pipeline::for_step(program, self.job.bindings.view())
    }

    fn can_move_items(&self) -> bool {
        let (payload, tuning) = (&self.facts.payload, &self.target.tuning(GENERATIONS).partition);
        let operand_bytes: usize =
            Storage::of(&self.job.bindings.operands, &self.cut.space).iter().map(|it| it.size).sum();
        payload.ty.size <= tuning.most_item_bytes
            && operand_bytes <= tuning.most_operand_bytes
            && payload.cost <= tuning.most_cost
    }

    fn moving(&self) -> Result<Schedule<'a>> {
        let (bindings, payload) = (&self.job.bindings, &self.facts.payload);
        let (joining, joined) = program::of(self.recipe, Role::Join(self.mode), bindings)?;
        let mut schedule = self.schedule_of(self.pipeline(joining));
        let pipeline = self.pipeline(&program::of(self.recipe, Role::Move, bindings)?.0);
        let source = Source::of(pipeline, &self.cut.space, payload.cost);
        let (items, known) = (
            Moving { source, bytes: payload.ty.size, is_copy: payload.is_copy, are_places: false },
            self.keys.members(),
        );

        let sort = Sort::by_groups(self.keys, self.flat, self.target)?;
        let kept = Kept { offsets: known.is_none().then_some(Place::Anywhere), ..Kept::default() };
        let sorted = sort.add(&mut schedule, items, kept)?;
        let offsets = known.map_or(sorted.offsets, |members| input(&mut schedule, &members.offsets));
        let moved = (Intermediate { address: sorted.items.address, item_bytes: payload.ty.size }, payload.ty.align);
        add_segments_of(
            &mut schedule,
            moved,
            self.flat,
            (offsets, self.keys.groups),
            joined.reduction.costs,
            self.target,
        )?;
        Ok(schedule)
    }

    fn gathering(&self, program: &'static Program) -> Result<Schedule<'a>> {
        let mut schedule = self.schedule_of(self.pipeline(program));
        let members = add_members(&mut schedule, self.keys, self.flat, self.target)?;
        add_cut(&mut schedule, self.job, self.cut, members, self.facts.reduction.costs, self.target)?;
        Ok(schedule)
    }
}

/// Adds the sort of the places of `keys`, unless that is done. `flat` is the space of an array with an item for each.
pub fn add_members<'a>(
    schedule: &mut Schedule<'a>,
    keys: &'a Keys<'_>,
    flat: &'a IterationSpace,
    target: Target,
) -> Result<Members> {
    let Some(known) = keys.members() else {
        let (sort, places) = (Sort::by_groups(keys, flat, target)?, Moving::places(flat)?);
        let sorted = sort.add(schedule, places, Kept { offsets: Some(Place::Anywhere), ..Kept::default() })?;
        return Ok(Members { offsets: sorted.offsets, order: sorted.items, reaching: None });
    };
    Ok(Members {
        offsets: input(schedule, &known.offsets),
        order: input(schedule, &known.order),
        reaching: known.reaching.as_ref().map(|reaching| input(schedule, reaching).address),
    })
}

fn input<'a>(schedule: &mut Schedule<'a>, numbers: &'a Numbers) -> Integers {
    Integers { address: schedule.infallible_input(numbers.array()), bytes: numbers.bytes() }
}
