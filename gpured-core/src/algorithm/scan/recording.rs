//! The kernels of a scan, for a thread that records.

use super::sequences::Sequences;
use super::{Fused, plan, program};
use crate::algorithm::recording;
use crate::algorithm::reduce::{Phase, Recipe};
use crate::error::Result;
use crate::job::{Boundaries, Earlier, GroupLayout, Grouping, Job, Prefixes, ResultPer, is_streamed};
use crate::memory::{Array, OffsetArray};

impl Fused<'_> {
    /// Notes its kernels, if the thread records.
    pub fn record(&self) -> Result<()> {
        if !recording::is_on() {
            return Ok(());
        }
        self.with_job(&mut |job, grouping, prefixes| {
            let from_the_start = Prefixes { earlier: None, ..prefixes };
            if !is_streamed(&job.bindings) {
                // A partial result that has no items is as good as none.
                return [prefixes, from_the_start].into_iter().try_for_each(|it| self.note(job, grouping, it));
            }
            // A piece starts a group, carries one on, or has several segments.
            let earlier = Some(Earlier { items: 1, present: 0, roots: Array::host::<u8>(&[]) });
            let segments = Grouping::Segments(Ok(Boundaries::Unchecked(OffsetArray::host(&[0, 1]))));
            let mut pieces =
                vec![(Grouping::Whole, from_the_start), (Grouping::Whole, Prefixes { earlier, ..prefixes })];
            pieces.extend(matches!(job.groups, GroupLayout::Ragged { .. }).then_some((segments, from_the_start)));
            pieces.iter().try_for_each(|(grouping, prefixes)| {
                self.note(&Job::new(job.bindings.reborrow(), grouping, &[], ResultPer::Group)?, grouping, *prefixes)
            })
        })
    }

    fn note(&self, job: &Job<'_>, grouping: &Grouping<'_>, prefixes: Prefixes<'_>) -> Result<()> {
        let program = program::of(self, job, prefixes)?;
        recording::note_job(job, &mut |job, target, visit| match target.is_general() || !is_streamed(&job.bindings) {
            true => visit(plan::schedule(job, &Sequences::for_gpu(job, grouping, target), prefixes, program, target)?),
            false => Ok(()),
        })
    }
}

/// Notes the reduction that carries a streamed scan from piece to piece. `job` and `recipe` are of its input and
/// operator.
pub fn note_carries(job: &Job<'_>, recipe: &dyn Recipe) -> Result<()> {
    if recording::is_on() && is_streamed(&job.bindings) {
        recording::note_reduction(job, recipe, Phase::Roots)
    } else {
        Ok(())
    }
}
