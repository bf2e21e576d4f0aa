//! Sends runs of a call's host items through the ring, side by side and in the device's form.

use crate::error::Result;
use crate::job::{Bindings, IterationSpace, Operand, Origin, ProgressMeter};
use crate::memory::{Array, Gpu, Layout};
use gpured_driver::{DeviceSlice, Ring, Turn};
use rayon::prelude::*;
use std::mem::MaybeUninit;
use std::ops::Range;

/// The bytes that one thread copies at a time. One thread alone is several times slower than the bus.
const GRAIN_BYTES: usize = 512 << 10;

/// Sends each of `pieces`, which are ranges of the items in row-major order, and has `launch` queue the work on it.
///
/// `launch` gets the piece's number, and bindings of which it may read that piece's items only. Plain host data that is
/// zipped with streamed data goes through the ring too.
pub fn feed(
    gpu: &Gpu,
    bindings: &Bindings<'_>,
    pieces: &[Range<usize>],
    launch: &mut dyn FnMut(usize, &Bindings<'_>) -> Result<()>,
) -> Result<()> {
    let (device, lengths) = (bindings.device.get(), || pieces.iter().map(Range::len));
    let (meter, longest) = (ProgressMeter::new(bindings, lengths().sum()), lengths().max().unwrap_or(0));
    let room = |array: Array<'_>| Turn::room_for(longest * array.element().size);
    let slot_bytes = bindings.operands.iter().filter_map(Operand::on_host).map(room).sum();

    Ring::with(&gpu.stream, &gpu.spare_ring, slot_bytes, pieces.len(), |ring| {
        for (index, items) in pieces.iter().enumerate() {
            let (mut turn, mut sent) = (ring.next_turn()?, bindings.reborrow());
            for (operand, on_gpu) in bindings.operands.iter().zip(&mut sent.operands) {
                let Some(array) = operand.on_host() else { continue };
                let (place, shape) = (send(&mut turn, array, &operand.layout, items.clone())?, operand.layout.shape);
                // As if all the items lay in row-major order around those of the piece, so that item 0 lies before it.
                let layout = Layout { offset: items.start.wrapping_neg(), shape, strides: shape.row_major(1) };
                *on_gpu = Operand { origin: Origin::Array(array.piece_at(place, device)), layout };
            }
            turn.read_by(|| launch(index, &sent))?;
            meter.iter().for_each(|meter| meter.advance(items.len()));
        }
        Ok(())
    })
}

/// Sends `items`, which count in the row-major order of `layout`, and gives their place on the GPU.
fn send<'t, 'a>(
    turn: &mut Turn<'t, 'a>,
    array: Array<'a>,
    layout: &Layout,
    items: Range<usize>,
) -> Result<DeviceSlice<'t>> {
    let (space, size) =
        (IterationSpace::whole(&[Operand { origin: Origin::Array(array), layout: *layout }]), array.element().size);
    if let [line] = &space.inner[..]
        && line.strides[0] == 1
        && let Some(bytes) = array.part(layout.offset + items.start..layout.offset + items.end).mirrored_bytes()
        && let Some(place) = turn.send_if_pinned(bytes)?
    {
        return Ok(place);
    }
    let grain = GRAIN_BYTES.div_ceil(size);
    Ok(turn.send_staged(items.len() * size, |staging| {
        let shares = staging.par_chunks_mut(grain * size).enumerate();
        shares.for_each(|(share, to)| gather(array, &space, items.start + share * grain, to));
    })?)
}

/// Fills `to` with the items of `space` from number `first` on, a line at a time.
fn gather(array: Array<'_>, space: &IterationSpace, mut first: usize, mut to: &mut [MaybeUninit<u8>]) {
    let (size, line) = (array.element().size, &space.inner[0]);
    while !to.is_empty() {
        let (mut index, mut rest) = (space.starts[0], first);
        for dimension in &space.inner {
            index = index.wrapping_add_signed((rest % dimension.extent) as isize * dimension.strides[0]);
            rest /= dimension.extent;
        }
        let count = (line.extent - first % line.extent).min(to.len() / size);
        let run;
        (run, to) = to.split_at_mut(count * size);
        array.encode_line(index, line.strides[0], run);
        first += count;
    }
}
