//! What the CPU forms of all algorithms share: an iteration space as host addresses, and rayon's threads.

use crate::error::Result;
use crate::job::{Bindings, Cursor, Dimension, IterationSpace, Origin, PerOperand};
use std::borrow::Borrow;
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

/// Finds the items of a space whose operands are all on the host.
pub struct Addressing {
    pub origin: Place,
    item_bytes: PerOperand<usize>,
    /// What a stride of 1 adds to a place: an item's bytes, or for a counter 1.
    units: PerOperand<usize>,
}

impl Addressing {
    pub fn new(bindings: &Bindings<'_>, space: &IterationSpace) -> Self {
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

/// Some items on from a place, where items are adjacent.
#[derive(Clone, Copy)]
pub struct Dense<'a>(pub &'a [u64], pub usize);

impl Cursor for Dense<'_> {
    #[inline(always)]
    unsafe fn place(self, operand: usize, size: usize) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { self.0.get_unchecked(operand) }.wrapping_add(self.1.wrapping_mul(size) as u64)
    }
}

/// Some steps along a line from where another cursor stands.
#[derive(Clone, Copy)]
pub struct Moved<'a, C>(pub C, pub &'a [isize], pub usize);

impl<C: Cursor> Cursor for Moved<'_, C> {
    #[inline(always)]
    unsafe fn place(self, operand: usize, size: usize) -> u64 {
        // SAFETY: the caller's promise.
        let (from, stride) = unsafe { (self.0.place(operand, size), self.1.get_unchecked(operand)) };
        from.wrapping_add(stride.wrapping_mul(self.2 as isize) as u64)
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
