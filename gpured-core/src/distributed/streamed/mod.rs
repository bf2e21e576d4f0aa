//! Host data that goes through a GPU piece by piece, each on its way while the one before is worked on.
//!
//! A reduction takes each piece to nodes of the tree, and one more launch joins the nodes.

mod feed;
mod pieces;
mod recording;
mod scan;

pub use recording::record;
pub use scan::{Carry, scan};

use crate::algorithm::map;
use crate::algorithm::reduce::{self, Phase};
use crate::error::Result;
use crate::job::{Boundaries, GroupLayout, Grouping, IterationSpace, Job, Origin, ResultPer, piece_items};
use crate::memory::{Allocation, ArrayMut, Backing, Gpu, Layout, OffsetArray};
use feed::feed;
use pieces::{Joining, Piece, Pieces, split};

/// As [`reduce::launch`], for a streamed job. For `Phase::Roots`, no group is longer than a piece.
pub fn reduce(
    gpu: &Gpu,
    job: &Job<'_>,
    recipe: &dyn reduce::Recipe,
    phase: Phase,
    outputs: &mut [ArrayMut<'_>],
) -> Result<()> {
    let pieces = Pieces::new(&job.groups, piece_items(&job.bindings))?;
    let nodes = Backing::written_on_gpu(
        job.device(),
        recipe.node(),
        pieces.list.iter().map(Piece::nodes).sum(),
        Allocation::for_results,
        &mut |nodes| write_nodes(gpu, job, recipe, &pieces.list, nodes),
    )?;
    let nodes = nodes.gpu_array(recipe.node());
    match phase {
        Phase::Whole(mode) | Phase::Join(mode) | Phase::Scalars(mode) => {
            let joining = joining_job(job, (Origin::Array(nodes), nodes.len()), &pieces.joining, outputs)?;
            reduce::launch(gpu, &joining, recipe, Phase::Join(mode), outputs)
        }
        Phase::Roots | Phase::UnrankedRoots => nodes.download(&mut outputs[0]),
    }
}

fn write_nodes(
    gpu: &Gpu,
    job: &Job<'_>,
    recipe: &dyn reduce::Recipe,
    pieces: &[Piece],
    mut nodes: ArrayMut<'_>,
) -> Result<()> {
    let ranges: Vec<_> = pieces.iter().map(|piece| piece.items.clone()).collect();
    feed(gpu, &job.bindings, &ranges, &mut |index, bindings| {
        let (piece, mut offsets) = (&pieces[index], Vec::new());
        let job = Job {
            groups: piece.groups(&IterationSpace::whole(&bindings.operands), &mut offsets),
            bindings: bindings.reborrow(),
        };
        reduce::launch(gpu, &job, recipe, Phase::Roots, &mut [nodes.split_off_front(piece.nodes())])
    })
}

/// The job that reduces the `count` `nodes` of all the pieces of `job` to its results.
fn joining_job<'a, 'o: 'a>(
    job: &'a Job<'_>,
    (nodes, count): (Origin<'a>, usize),
    joining: &'a Joining,
    outputs: &[ArrayMut<'o>],
) -> Result<Job<'a>> {
    let grouping = match joining {
        Joining::Chunks(length) => Grouping::Chunks(*length),
        Joining::Segments(offsets) => Grouping::Segments(Ok(Boundaries::Unchecked(OffsetArray::host(offsets)))),
    };
    // The nodes take the place of the operands, and the captures stay.
    let mut bindings = job.bindings.reborrow();
    bindings.operands.clear();
    bindings.add_operand(nodes, Layout::flat(count)?, None)?;
    Job::new(bindings, &grouping, outputs, ResultPer::Group)
}

/// As [`map::launch`], for a streamed job and one output on its GPU.
pub fn collect(gpu: &Gpu, job: &Job<'_>, recipe: &dyn map::Recipe, outputs: &mut [ArrayMut<'_>]) -> Result<()> {
    outputs[0].write_in_parts(|items| write_items(gpu, job, recipe, items))
}

fn write_items(gpu: &Gpu, job: &Job<'_>, recipe: &dyn map::Recipe, mut items: ArrayMut<'_>) -> Result<()> {
    let ranges: Vec<_> = split(0..items.len(), piece_items(&job.bindings)).collect();
    feed(gpu, &job.bindings, &ranges, &mut |index, bindings| {
        let range = &ranges[index];
        let piece = IterationSpace::whole(&bindings.operands).chunks(range.start, 1, range.len());
        let job = Job { groups: GroupLayout::regular([piece]), bindings: bindings.reborrow() };
        map::launch(gpu, &job, recipe, &mut [items.split_off_front(range.len())])
    })
}
