//! What the CPU forms of all algorithms share: an iteration space as host addresses, and rayon's threads.

use crate::error::Result;
use crate::job::{Bindings, Cursor, Dimension, IterationSpace, Origin, PerOperand};
use std::borrow::Borrow;
use std::mem::MaybeUninit;
use std::ops::Range;

/// The items that are worth a task of their own.
pub const GRAIN: usize = 1 << 15;

/// An address in each array, and a number in each counter.
pub type Place = PerOperand<u64>;

/// The distance between neighbouring items in each operand, in bytes.
pub struct Line {
    pub strides: PerOperand<isize>,
    /// Whether the items are adjacent in every operand.
    pub dense: bool,
    /// The memory that an item takes in each operand, which for a counter is none.
    pub item_bytes: PerOperand<usize>,
}

impl Line {
    /// The greatest distance in any array.
    pub fn pitch(&self) -> usize {
        let of_arrays = self.strides.iter().zip(&self.item_bytes).filter(|&(_, &bytes)| bytes > 0);
        of_arrays.map(|(stride, _)| stride.unsigned_abs()).max().unwrap_or(0)
    }
}

/// Finds the items of a space whose operands are all on the host.
pub struct Addressing {
    pub origin: Place,
    item_bytes: PerOperand<usize>,
    /// What a stride of 1 adds to a place: an item's bytes, or for a counter 1.
    units: PerOperand<usize>,
}

impl Addressing {
    pub fn new(bindings: &Bindings<'_>, space: &IterationSpace) -> Self {
        assert!(bindings.stages.is_empty(), "stages are collected before a job runs");
        let origins = || bindings.operands.iter().map(|operand| operand.origin);
        let sizes = |of_counter| origins().map(move |origin| origin.element().map_or(of_counter, |of| of.host_size));
        let base = |origin| if let Origin::Array(array) = origin { array.address() } else { 0 };
        let origin =
            origins().zip(&space.starts).zip(sizes(1)).map(|((at, &start), unit)| base(at) + (start * unit) as u64);
        Self { origin: origin.collect(), item_bytes: sizes(0).collect(), units: sizes(1).collect() }
    }

    pub fn line(&self, dimension: &Dimension) -> Line {
        Line {
            strides: dimension.strides.iter().zip(&self.units).map(|(&stride, &unit)| stride * unit as isize).collect(),
            item_bytes: self.item_bytes.clone(),
            dense: dimension.strides.iter().all(|&stride| stride == 1),
        }
    }

    /// The place `index` steps through `dimensions` from `from`, and the number of outputs that those steps pass.
    pub fn locate(&self, from: &Place, dimensions: &[impl Borrow<Dimension>], mut index: usize) -> (Place, usize) {
        let (mut place, mut output) = (Place::from_slice(from), 0);
        for (number, dimension) in dimensions.iter().map(Borrow::borrow).enumerate() {
            let mut step = index;
            if number + 1 < dimensions.len() {
                (step, index) = (index % dimension.extent, index / dimension.extent);
            }
            output += step * dimension.output_stride;
            for ((at, &stride), &unit) in place.iter_mut().zip(&dimension.strides).zip(&self.units) {
                *at = at.wrapping_add_signed((step as isize * stride * unit as isize) as i64);
            }
        }
        (place, output)
    }
}

/// All the items of a space that has one group, in order.
pub struct Walk<'a> {
    addressing: Addressing,
    dimensions: &'a [Dimension],
    pub line: Line,
}

impl<'a> Walk<'a> {
    pub fn new(bindings: &Bindings<'_>, space: &'a IterationSpace) -> Self {
        let addressing = Addressing::new(bindings, space);
        Self { line: addressing.line(&space.inner[0]), dimensions: &space.inner, addressing }
    }

    /// As `runs`, for short `items` that are taken in turn with other work.
    pub fn prefetched_runs(&self, items: Range<usize>) -> impl Iterator<Item = (Place, Range<usize>)> {
        self.runs(items).inspect(|(first, run)| {
            if self.line.dense {
                prefetch(first, &self.line.item_bytes, 0, run.len());
            }
        })
    }

    /// Cuts `items` into runs that each lie on one line, and gives those with the place of their first item.
    pub fn runs(&self, items: Range<usize>) -> impl Iterator<Item = (Place, Range<usize>)> {
        let (Range { mut start, end }, extent) = (items, self.dimensions[0].extent);
        std::iter::from_fn(move || {
            let run = (start < end).then(|| start..end.min(start - start % extent + extent))?;
            start = run.end;
            Some((self.addressing.locate(&self.addressing.origin, self.dimensions, run.start).0, run))
        })
    }
}

/// Some items on from a place, where items are adjacent.
#[derive(Clone, Copy)]
pub struct Dense<'a>(pub &'a [u64], pub usize);

impl Cursor for Dense<'_> {
    #[inline(always)]
    unsafe fn origin_and_offset(self, operand: usize, size: usize) -> (u64, isize) {
        // SAFETY: the caller's promise.
        (unsafe { *self.0.get_unchecked(operand) }, self.1.wrapping_mul(size) as isize)
    }
}

/// Some steps along a line from where another cursor stands.
#[derive(Clone, Copy)]
pub struct Moved<'a, C>(pub C, pub &'a [isize], pub usize);

impl<C: Cursor> Cursor for Moved<'_, C> {
    #[inline(always)]
    unsafe fn origin_and_offset(self, operand: usize, size: usize) -> (u64, isize) {
        // SAFETY: the caller's promise.
        let ((origin, offset), stride) =
            unsafe { (self.0.origin_and_offset(operand, size), self.1.get_unchecked(operand)) };
        (origin, offset.wrapping_add(stride.wrapping_mul(self.2 as isize)))
    }
}

/// Asks for the memory that lies ahead of `count` adjacent items from item `done` on. The processor's own guess stops at
/// each page, and rests while other work is done.
#[inline]
pub fn prefetch(first: &[u64], sizes: &[usize], done: usize, count: usize) {
    const PREFETCH_BYTES: u64 = 4096;
    for (&first, &size) in first.iter().zip(sizes) {
        let ahead = first.wrapping_add(done as u64 * size as u64).wrapping_add(PREFETCH_BYTES);
        for line in 0..(count as u64 * size as u64).min(PREFETCH_BYTES) / 64 {
            prefetch_line(ahead.wrapping_add(64 * line));
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn prefetch_line(address: u64) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 has SSE, and a prefetch never faults, whatever the address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch_line(_: u64) {}

#[inline(always)]
pub fn fill<N>(slots: &mut [MaybeUninit<N>], node: impl Fn(usize) -> N) {
    let mut i = 0;
    while i < slots.len() {
        slots[i].write(node(i));
        i += 1;
    }
}

/// Runs `work` on pieces of `tasks`, in parallel where their `items` are many. It gives the leftmost error.
pub fn share_out(
    tasks: Range<usize>,
    items: &(dyn Fn(&Range<usize>) -> usize + Sync),
    work: &(dyn Fn(Range<usize>) -> Result<()> + Sync),
) -> Result<()> {
    if tasks.len() < 2 || items(&tasks).saturating_add(tasks.len()) < 2 * GRAIN {
        return work(tasks);
    }
    let middle = tasks.start + tasks.len() / 2;
    let (left, right) =
        rayon::join(|| share_out(tasks.start..middle, items, work), || share_out(middle..tasks.end, items, work));
    left.and(right)
}
