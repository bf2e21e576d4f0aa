//! Host data that goes through a GPU piece by piece.
//!
//! Each piece is reduced to nodes of the tree while the next is on its way, and one more launch joins the nodes.

mod gather;
mod pieces;

use crate::array::Array;
use crate::buffer::Buffer;
use crate::cuda::{self, Recipe};
use crate::driver::{Gpu, RING_SLOTS, Ring};
use crate::error::Result;
use crate::job::{Bindings, Cuts, Grouping, Job, Leaf, Meter, Origin, Walk, piece_items};
use crate::lang::Value;
use crate::layout::Layout;
use crate::offsets::OffsetArray;
use pieces::{Joining, Piece, Pieces};

/// Each leaf's items start at a multiple of this in a slot.
const LEAF_ALIGN: usize = 256;

/// Runs a job that has streamed items on `gpu`.
///
/// # Safety
/// As for `cuda::run`, and the job's accumulator is `Acc`.
pub unsafe fn run<Acc: Value>(gpu: &Gpu, job: &Job<'_>, recipe: &Recipe<'_>, outputs: &[Array<'_>]) -> Result<()> {
    let pieces = Pieces::new(&job.groups, piece_items(&job.bindings))?;
    // SAFETY: the caller's promise.
    let nodes = unsafe { reduce_pieces::<Acc>(gpu, &job.bindings, recipe, &pieces.list) }?;
    let grouping = match &pieces.joining {
        Joining::Chunks(length) => Grouping::Chunks(*length),
        Joining::Segments(offsets) => Grouping::Segments(Ok(Cuts::Unchecked(OffsetArray::host(offsets)))),
    };
    // SAFETY: the caller's promise; the grouping has the job's groups.
    unsafe { cuda::join_roots::<Acc>(gpu, job.bindings.reborrow(), recipe, nodes.array(), &grouping, outputs) }
}

/// The root of each group of a job, none of which is longer than a piece.
///
/// # Safety
/// `recipe` is that of `job`, whose accumulator is `Acc`.
pub unsafe fn roots<Acc: Value>(gpu: &Gpu, job: &Job<'_>, recipe: &Recipe<'_>) -> Result<Buffer<Option<Acc>>> {
    // SAFETY: the caller's promise.
    unsafe { reduce_pieces(gpu, &job.bindings, recipe, &Pieces::new(&job.groups, piece_items(&job.bindings))?.list) }
}

/// # Safety
/// `recipe` is that of the call with these `bindings`, whose accumulator is `Acc`, and `pieces` cut its items.
unsafe fn reduce_pieces<Acc: Value>(
    gpu: &Gpu,
    bindings: &Bindings<'_>,
    recipe: &Recipe<'_>,
    pieces: &[Piece],
) -> Result<Buffer<Option<Acc>>> {
    let write = |mut rest: Array<'_>| {
        feed(gpu, bindings, pieces, &mut |job| {
            let (count, len) = (job.groups.count(), rest.len);
            let nodes = rest.part(0..count);
            rest = rest.part(count..len);
            // SAFETY: the caller's promise; a piece's job differs from the whole in where its items are.
            unsafe { cuda::write_roots::<Acc>(gpu, job, recipe, nodes) }
        })
    };
    // SAFETY: each piece writes its own nodes, one after another.
    unsafe { Buffer::written_by(bindings.site.device(), pieces.iter().map(Piece::nodes).sum(), write) }
}

/// Sends each piece to the GPU, and has `queue` queue its job. Plain host data that is zipped with streamed data goes
/// through the ring too.
fn feed(
    gpu: &Gpu,
    bindings: &Bindings<'_>,
    pieces: &[Piece],
    queue: &mut dyn FnMut(Job<'_>) -> Result<()>,
) -> Result<()> {
    let (device, lengths) = (bindings.site.device(), || pieces.iter().map(|piece| piece.items.len()));
    let (meter, longest) = (Meter::new(bindings, lengths().sum()), lengths().max().unwrap_or(0));
    let room = |array: Array<'_>| (longest * array.element.size).next_multiple_of(LEAF_ALIGN);
    let slot_bytes = bindings.leaves.iter().filter_map(Leaf::on_host).map(room).sum();
    let slots = Buffer::<u8>::unwritten(device, slot_bytes * RING_SLOTS.min(pieces.len()))?;
    let slots = slots.array();
    // Kernels load a few bytes around a piece and discard them, which compute-sanitizer would report if unwritten.
    // SAFETY: this is the whole of the buffer.
    unsafe { gpu.stream.enter()?.set_bytes(slots.address, 0, slots.len) }?;
    // SAFETY: the ring's turns use no more slots than there are pieces, and it is dropped before them and the host data.
    let mut ring = unsafe { Ring::new(&gpu.stream, &gpu.spare_ring, slots.address, slot_bytes) }?;

    for piece in pieces {
        let (mut turn, mut offsets, mut offset) = (ring.next_turn()?, Vec::new(), 0);
        let mut staged = bindings.reborrow();
        for leaf in &mut staged.leaves {
            let Some(array) = leaf.on_host() else { continue };
            let address = gather::send(&mut turn, offset, array, &leaf.layout, piece.items.clone())?;
            offset += room(array);
            // As if all the items lay in row-major order around those of the piece, which are all that its job reads.
            let address = address.wrapping_sub(piece.items.start.wrapping_mul(array.element.size) as u64);
            let shape = leaf.layout.shape;
            leaf.origin = Origin::Array(Array { address, len: shape.items(), home: slots.home, ..array });
            leaf.layout = Layout { offset: 0, shape, strides: shape.row_major(1) };
        }
        let whole = Walk::whole(&staged.leaves);
        turn.read_by(|| queue(Job { groups: piece.groups(&whole, &mut offsets), bindings: staged }))?;
        meter.iter().for_each(|meter| meter.advance(piece.items.len()));
    }
    Ok(())
}
