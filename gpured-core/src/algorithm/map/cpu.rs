use crate::algorithm::host::{Addressing, Dense, GRAIN, Moved};
use crate::algorithm::patches::{Corner, Patch, Side, Sides, for_each_patch};
use crate::error::{Lack, Result};
use crate::job::{Job, Parts, Presence, Producer, ProgressMeter, TypedJob};
use crate::memory::ArrayMut;
use smallvec::SmallVec;

/// The items of a block whose sources and results stay in the cache together.
const CACHED_ITEMS: usize = 4096;

type Work<'w> = &'w (dyn Fn(&Patch<'_>) -> Result<()> + Sync);

/// Writes each item of `job`, which runs on the CPU.
pub fn run<I: Producer, P: Parts<I::Item>>(job: &TypedJob<'_, I>, outputs: &mut [ArrayMut<'_>]) -> Result<()> {
    assert!(!job.job().device().is_gpu() && P::fit_on_host(outputs, job.job().bindings.items()));
    let (input, arrays) = (job.input(), &*outputs);
    in_patches(job.job(), size_of::<I::Item>(), &|patch| {
        let (first, strides, row_strides) =
            (&patch.corner.place, &patch.along.line.strides, &patch.across.line.strides);
        // SAFETY: the job was bound from this input, and its checked layouts have the patch's items in host memory. The
        // outputs fit, and each belongs to one item of one patch.
        unsafe { write_patch::<I, P>(input, arrays, patch, first, strides, row_strides) }
    })?;
    // SAFETY: the patches cover all the items.
    outputs.iter_mut().for_each(|output| unsafe { output.assume_written() });
    Ok(())
}

/// The slices are those of the patch. As parameters they are known not to change, which lets the compiler use vectors.
///
/// # Safety
/// The patch has items of `input` in host memory. Its slots are items of `arrays`, which fit, and which no other thread uses.
#[inline(never)]
unsafe fn write_patch<I: Producer, P: Parts<I::Item>>(
    input: &I,
    arrays: &[ArrayMut<'_>],
    &Patch { corner: &Corner { slot, .. }, along, across }: &Patch<'_>,
    first: &[u64],
    strides: &[isize],
    row_strides: &[isize],
) -> Result<()> {
    let is_dense = along.line.dense && along.slot_step == 1;
    for row in 0..across.extent {
        let (output, in_row) = (slot + row * across.slot_step, |at| Moved(at, row_strides, row));
        // SAFETY: the caller's promise.
        unsafe {
            let write = |index, item: Option<_>| match item {
                None if I::Presence::FILTERS => Err(Lack::Item.at(index)),
                item => {
                    P::write(arrays, index, item.expect("an unfiltered input has no holes"));
                    Ok(())
                }
            };
            if is_dense {
                (0..along.extent).try_for_each(|i| write(output + i, input.produce(in_row(Dense(first, i)))))?;
            } else {
                let cursor = |i| Moved(in_row(Dense(first, 0)), strides, i);
                (0..along.extent).try_for_each(|i| write(output + i * along.slot_step, input.produce(cursor(i))))?;
            }
        }
    }
    Ok(())
}

/// Cuts the items into patches, whose slots are their outputs, and shares those among rayon's threads.
fn in_patches(job: &Job<'_>, out_bytes: usize, work: Work<'_>) -> Result<()> {
    let (space, bindings) = (job.groups.only(), &job.bindings);
    if space.length == 0 {
        return Ok(());
    }
    let (addressing, meter) = (Addressing::new(bindings, space), ProgressMeter::new(bindings, space.length));
    let lines: SmallVec<[_; 2]> = space.inner.iter().map(|dimension| addressing.line(dimension)).collect();
    let sides = space.inner.iter().zip(&lines).map(|(dimension, line)| {
        let (extent, slot_step) = (dimension.extent, dimension.output_stride);
        Side { extent, line, slot_step, position_step: 0, cost: slot_step }
    });
    halve(Corner { place: addressing.origin.clone(), slot: 0, position: 0 }, sides.collect(), out_bytes, &|patch| {
        work(patch)?;
        meter.iter().for_each(|meter| meter.advance(patch.along.extent * patch.across.extent));
        Ok(())
    })
}

/// Halves a block until it fits the cache, each time along the side that least breaks up its loads and its stores.
fn halve(corner: Corner, mut sides: Sides<'_>, out_bytes: usize, work: Work<'_>) -> Result<()> {
    let items: usize = sides.iter().map(|side| side.extent).product();
    if items <= if sides.len() == 1 { GRAIN } else { CACHED_ITEMS } {
        return for_each_patch(corner, sides, &mut |patch| work(patch));
    }
    let span = |side: &Side<'_>| {
        let stored = side.slot_step * out_bytes.max(1);
        side.extent * Some(side.line.pitch()).filter(|&pitch| pitch > 0).map_or(stored, |pitch| pitch.min(stored))
    };
    let cut = (0..sides.len()).filter(|&index| sides[index].extent > 1).max_by_key(|&index| span(&sides[index]));
    let cut = cut.expect("a block of several items has a side of several");
    let (half, mut right_corner, mut right_sides) =
        (sides[cut].extent.next_power_of_two() / 2, corner.clone(), sides.clone());
    right_corner.advance(&sides[cut], half as isize);
    (sides[cut].extent, right_sides[cut].extent) = (half, sides[cut].extent - half);
    let left = || halve(corner, sides, out_bytes, work);
    let right = || halve(right_corner, right_sides, out_bytes, work);
    if items < 2 * GRAIN {
        return left().and_then(|()| right());
    }
    let (left, right) = rayon::join(left, right);
    left.and(right)
}
