//! The general kernels of a streamed reduction, for whichever pieces its sizes may make.

use super::joining_job;
use super::pieces::Joining;
use crate::algorithm::recording;
use crate::algorithm::reduce::{self, Phase, Recipe};
use crate::error::Result;
use crate::job::{Boundaries, GroupLayout, IterationSpace, Job, Origin, Subtrees};
use crate::memory::OffsetArray;

/// Notes those of [`reduce`](super::reduce()). Tuned ones would gain little, since the bus is slower than either.
pub fn record(job: &Job<'_>, recipe: &dyn Recipe, phase: Phase) -> Result<()> {
    let note = |job: &Job<'_>, phase| {
        recording::note(&mut |target, visit| match target.is_general() {
            true => reduce::with_schedule(job, recipe, phase, target, visit),
            false => Ok(()),
        })
    };
    let note_piece = |groups| note(&Job { groups, bindings: job.bindings.reborrow() }, Phase::Roots);
    let (space, offsets) = (IterationSpace::whole(&job.bindings.operands).chunks(0, 1, 1), [0, 1]);
    note_piece(Subtrees { offsets: &offsets, first_position: 0 }.of(space.clone()))?;

    let Phase::Whole(mode) = phase else { return Ok(()) };
    let (groups, joining) = match job.groups {
        GroupLayout::Regular(_) => (GroupLayout::regular([space]), Joining::Chunks(1)),
        _ => {
            let boundaries = Boundaries::Unchecked(OffsetArray::host(&offsets));
            (GroupLayout::Ragged { space, boundaries, count: 1 }, Joining::Segments(offsets.into()))
        }
    };
    note_piece(groups)?;
    note(&joining_job(job, (Origin::Stage(0, recipe.node()), 1), &joining, &[])?, Phase::Join(mode))
}
