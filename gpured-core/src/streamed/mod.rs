//! Host data that goes through a GPU piece by piece.
//!
//! Each piece is reduced to nodes of the tree while the next is on its way, and one more launch joins the nodes.

mod gather;
mod pieces;
mod progress;

pub use progress::{Meter, Progress};

use crate::array::{Array, Home};
use crate::cuda::{Gpu, RING_SLOTS, Recipe, Ring};
use crate::grouping::Grouping;
use crate::input::View;
use crate::job::{Bindings, Cuts, Job, Leaf, Origin, Walk};
use crate::lang::Value;
use crate::layout::Layout;
use crate::offsets::IntoOffsets;
use crate::partial::nodes;
use crate::{Buffer, Device, Error, Result};
use pieces::{Joining, Piece, Pieces};

/// The most bytes that the items of a piece take. Waking the threads that fill a slot must be cheap beside filling it.
const PIECE_BYTES: usize = 32 << 20;

/// Each leaf's items start at a multiple of this in a slot.
const LEAF_ALIGN: usize = 256;

impl Device {
    /// Host data of any size, to be reduced on this device. It takes adaptors and shapes as any [`View`] does.
    ///
    /// A GPU reads it in pieces through a ring of buffers, which holds 96 MiB of the GPU's memory during the call,
    /// beside an accumulator for each group.
    /// [`Pinned`](crate::Pinned) data is copied straight from where it is. The CPU reads it in place.
    ///
    /// A group must be a run of neighbouring items: the whole, `chunks`, `segments`, `runs` or the last axes. The verb
    /// refuses other groupings with [`Error::Unsupported`].
    ///
    /// ```
    /// # use gpured::{ops::Max, prelude::*};
    /// let (device, host) = (Device::auto()?, vec![3.0f32, -8.0, 5.0]);
    /// assert_eq!(Max.reduce(device.streamed(&host).map(lambda!(|v| v.abs())))?, 8.0);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn streamed<'a, T: Value>(&'a self, items: &'a [T]) -> View<'a, T> {
        View::of(Array::at(items.as_ptr(), items.len(), Home::Streamed(self, None)))
    }

    /// As [`streamed`](Self::streamed), and it tells `progress` how many of the call's items have been read, and how
    /// many there are.
    ///
    /// The reports come one at a time, from any thread, every few dozen megabytes. The first number rises, and on
    /// success it ends at the second. There is none if nothing is read.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let report = |done: usize, total: usize| eprint!("\r{}%", 100 * done / total);
    /// assert_eq!(Sum.reduce(Device::auto()?.streamed_with_progress(&[1u8; 1000], &report))?, 1000);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn streamed_with_progress<'a, T: Value>(
        &'a self,
        items: &'a [T],
        progress: &'a (dyn Fn(usize, usize) + Sync),
    ) -> View<'a, T> {
        View::of(Array::at(items.as_ptr(), items.len(), Home::Streamed(self, Some(progress))))
    }
}

fn has_streamed_input(bindings: &Bindings<'_>) -> bool {
    bindings.leaves.iter().any(|leaf| matches!(leaf.origin, Origin::Array(Array { home: Home::Streamed(..), .. })))
}

/// Whether a call that has passed `admit` has items to stream.
pub fn is_streamed(bindings: &Bindings<'_>) -> bool {
    has_streamed_input(bindings) && bindings.leaves[0].layout.shape.items() > 0
}

/// Refuses a grouping that cannot be streamed. The CPU does too, so that a program tested there also runs on a GPU.
pub fn admit(bindings: &Bindings<'_>, grouping: &Grouping<'_>) -> Result<()> {
    let shape = &bindings.leaves[0].layout.shape;
    let reason = match grouping {
        _ if !has_streamed_input(bindings) => return Ok(()),
        Grouping::Axes(axes) => {
            let moving = (0..shape.len()).filter(|&axis| shape[axis] > 1);
            if moving.map(|axis| axes.contains(&axis)).is_sorted() {
                return Ok(());
            }
            format!(
                "streamed data is reduced along its last axes only, not along {axes:?} of the shape {shape:?}; \
                 upload it, or `view` it on the CPU"
            )
        }
        Grouping::Segments(Ok(Cuts::Checked(offsets))) if offsets.device.is_some() => {
            "streamed data is cut on the host; make its `Offsets` from a slice, not from a buffer".into()
        }
        _ => return Ok(()),
    };
    Err(Error::Unsupported { reason })
}

/// The array of a leaf that goes through the ring. Plain host data that is zipped with streamed data does too.
fn on_host<'a>(leaf: &Leaf<'a>) -> Option<Array<'a>> {
    match leaf.origin {
        Origin::Array(array) if !array.is_on_gpu() => Some(array),
        _ => None,
    }
}

/// The most items of a piece: a power of two, so that a piece of a long group is a subtree.
pub fn piece_items(bindings: &Bindings<'_>) -> usize {
    let item_bytes: usize = bindings.leaves.iter().filter_map(on_host).map(|array| array.element.size).sum();
    1 << (PIECE_BYTES / item_bytes.max(1)).max(1).ilog2()
}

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
        Joining::Segments(offsets) => Grouping::Segments(offsets.into_cuts()),
    };
    // SAFETY: the caller's promise; the grouping has the job's groups.
    unsafe { nodes::join::<Acc>(gpu, job.bindings.reborrow(), recipe, nodes.array(), &grouping, outputs) }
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
            unsafe { nodes::write_roots::<Acc>(gpu, job, recipe, nodes) }
        })
    };
    // SAFETY: each piece writes its own nodes, one after another.
    unsafe { Buffer::written_by(bindings.site.device(), pieces.iter().map(Piece::nodes).sum(), write) }
}

/// Sends each piece to the GPU, and has `queue` queue its job.
fn feed(
    gpu: &Gpu,
    bindings: &Bindings<'_>,
    pieces: &[Piece],
    queue: &mut dyn FnMut(Job<'_>) -> Result<()>,
) -> Result<()> {
    let (device, lengths) = (bindings.site.device(), || pieces.iter().map(|piece| piece.items.len()));
    let (meter, longest) = (Meter::new(bindings, lengths().sum()), lengths().max().unwrap_or(0));
    let room = |array: Array<'_>| (longest * array.element.size).next_multiple_of(LEAF_ALIGN);
    let slot_bytes = bindings.leaves.iter().filter_map(on_host).map(room).sum();
    let slots = Buffer::<u8>::unwritten(device, slot_bytes * RING_SLOTS.min(pieces.len()))?;
    let slots = slots.array();
    // SAFETY: the ring's turns use no more slots than there are pieces, and it is dropped before them and the host data.
    let mut ring = unsafe { Ring::new(gpu, slots.address, slot_bytes) }?;

    for piece in pieces {
        let (mut turn, mut offsets, mut offset) = (ring.next_turn()?, Vec::new(), 0);
        let mut staged = bindings.reborrow();
        for leaf in &mut staged.leaves {
            let Some(array) = on_host(leaf) else { continue };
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
