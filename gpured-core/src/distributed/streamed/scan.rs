//! Scans streamed data piece by piece. A piece of a long group carries on from the subtrees of those before it.

use super::feed::feed;
use super::pieces::{Piece, Pieces};
use crate::algorithm::reduce::{self, Phase};
use crate::distributed::partial::{Combine, Forest, earlier_of, forest_of};
use crate::error::{Error, Result};
use crate::job::{Bindings, Grouping, Job, LaunchScan, Operand, Outputs, ResultPer, even_step, piece_items};
use crate::memory::{ArrayMut, Gpu, Layout, Shape};
use gpured_lang::Value;
use std::ops::Range;

/// The reduction with a scan's input and operator, which takes its pieces to subtrees.
pub struct Carry<'c, 'j, Acc> {
    pub job: &'c Job<'j>,
    pub recipe: &'c dyn reduce::Recipe,
    pub combine: Combine<'c, Acc>,
    /// Where its operands lie among those of the scan's whole pipeline.
    pub operands: Range<usize>,
    /// What each group carries on from.
    pub earlier: &'c Forest<Acc>,
}

/// Writes the items of `job`, which has its scan inlined, to `outputs` on the host or to a new buffer.
pub fn scan<Acc: Value>(
    gpu: &Gpu,
    job: &Job<'_>,
    carry: &Carry<'_, '_, Acc>,
    outputs: &mut [ArrayMut<'_>],
    launch: LaunchScan<'_>,
) -> Result<()> {
    let pieces = Pieces::covering(&job.groups, job.bindings.items(), piece_items(&job.bindings))?;
    let ranges: Vec<_> = pieces.iter().map(|piece| piece.items.clone()).collect();
    let mut forest = carry.earlier.clone();
    let write = |mut outputs: Vec<ArrayMut<'_>>| {
        feed(gpu, &job.bindings, &ranges, &mut |index, sent| {
            let (piece, mut bindings) = (&pieces[index], sent.reborrow());
            bindings.operands.iter_mut().for_each(|operand| operand.layout = flat(operand, &piece.items));
            let mut parts: Outputs<'_> = outputs.iter_mut().map(|all| all.split_off_front(piece.items.len())).collect();
            let grouping = piece.grouping();
            let job = Job::new(bindings.reborrow(), &grouping, &[], ResultPer::Group)?;
            earlier_of(&forest, |earlier| launch(&job, &grouping, earlier, &mut parts))
                .and_then(|()| wait_for(gpu, &parts))
                .map_err(|error| from_the_start(error, piece))?;
            if pieces.get(index + 1).is_some_and(Piece::carries_on) {
                return carry.advance(gpu, &bindings, &mut forest);
            }
            forest.clone_from(carry.earlier);
            Ok(())
        })
    };
    ArrayMut::write_each_in_parts(outputs, Box::new(write))
}

/// The layout of some `items` of `operand` as one dimension.
fn flat(operand: &Operand<'_>, items: &Range<usize>) -> Layout {
    let (step, shape) = (even_step(operand).expect("the scan has checked its operands"), Shape::one(items.len()));
    let offset = operand.layout.offset.wrapping_add_signed((items.start as isize).wrapping_mul(step));
    Layout { offset, shape, strides: shape.row_major(step) }
}

/// Reports a piece's failure now, while it is known where the piece starts.
fn wait_for(gpu: &Gpu, outputs: &[ArrayMut<'_>]) -> Result<()> {
    outputs.iter().filter_map(ArrayMut::allocation).try_for_each(|allocation| allocation.check(&gpu.stream.enter()?))
}

fn from_the_start(error: Error, piece: &Piece) -> Error {
    if let Error::Empty { group, lack } = error { lack.at(piece.items.start + group) } else { error }
}

impl<Acc: Value> Carry<'_, '_, Acc> {
    /// Adds the items of `piece` to the end of `forest`.
    fn advance(&self, gpu: &Gpu, piece: &Bindings<'_>, forest: &mut Forest<Acc>) -> Result<()> {
        let more = forest_of(forest.end(), piece.items(), None, self.combine, |subtrees| {
            let mut bindings = self.job.bindings.reborrow();
            bindings.operands = piece.operands[self.operands.clone()].into();
            bindings.stages.clear();
            let job = Job::new(bindings, &Grouping::Subtrees(subtrees), &[], ResultPer::Group)?;
            ArrayMut::written_vec(job.groups.count(), |roots| {
                reduce::launch(gpu, &job, self.recipe, Phase::Roots, &mut [roots])
            })
        })?;
        forest.add(&more, self.combine)
    }
}
