//! Sends a run of a host view's items to a slot of the ring, side by side and in the device's form.

use crate::array::Array;
use crate::driver::Turn;
use crate::error::Result;
use crate::job::{Leaf, Origin, Walk};
use crate::layout::Layout;
use rayon::prelude::*;
use std::mem::MaybeUninit;
use std::ops::Range;

/// The bytes that one thread copies at a time. One thread alone is several times slower than the bus.
const GRAIN_BYTES: usize = 512 << 10;

/// Puts `items`, which count in the row-major order of `layout`, at `offset` in the slot. Gives their address there.
pub fn send(turn: &mut Turn<'_>, offset: usize, array: Array<'_>, layout: &Layout, items: Range<usize>) -> Result<u64> {
    assert!(!array.is_on_gpu() && items.end <= layout.shape.items());
    let (walk, size) = (Walk::whole(&[Leaf { origin: Origin::Array(array), layout: *layout }]), array.element.size);
    let bytes = items.len() * size;
    if let [line] = &walk.inner[..]
        && line.strides[0] == 1
        && array.element.mirrored
    {
        let from = array.pointer::<u8>().wrapping_add((layout.offset + items.start) * size);
        // SAFETY: these are the items' bytes, which the call borrows for longer than it has the ring.
        if let Some(address) = unsafe { turn.send_if_pinned(offset, from, bytes) }? {
            return Ok(address);
        }
    }
    let grain = GRAIN_BYTES.div_ceil(size);
    turn.send_staged(offset, bytes, |staging| {
        let shares = staging.par_chunks_mut(grain * size).enumerate();
        // SAFETY: the walk is the array's, and each share lies within `items`.
        shares.for_each(|(share, to)| unsafe { gather(array, &walk, items.start + share * grain, to) });
    })
}

/// Fills `to` with the items of `walk` from number `first` on. Their padding is not initialised.
///
/// # Safety
/// The walk lies within the host array, and has those items.
unsafe fn gather(array: Array<'_>, walk: &Walk, mut first: usize, mut to: &mut [MaybeUninit<u8>]) {
    let (element, line) = (array.element, &walk.inner[0]);
    let (stride, mut encoded) = (line.strides[0], vec![0; if element.mirrored { 0 } else { element.size }]);
    while !to.is_empty() {
        let (mut index, mut rest) = (walk.starts[0] as isize, first);
        for dimension in &walk.inner {
            index += (rest % dimension.extent) as isize * dimension.strides[0];
            rest /= dimension.extent;
        }
        let count = (line.extent - first % line.extent).min(to.len() / element.size);
        let run;
        (run, to) = to.split_at_mut(count * element.size);
        first += count;
        let step = if stride == 1 && element.mirrored { run.len() } else { element.size };
        for (place, to) in run.chunks_exact_mut(step).enumerate() {
            // SAFETY: the item lies on the line, as do all those that `to` has room for.
            unsafe {
                let mut from =
                    array.pointer::<u8>().add((index + place as isize * stride) as usize * element.host_size);
                if !element.mirrored {
                    (element.encode)(from, &mut encoded);
                    from = encoded.as_mut_ptr();
                }
                from.copy_to_nonoverlapping(to.as_mut_ptr().cast(), step);
            }
        }
    }
}
