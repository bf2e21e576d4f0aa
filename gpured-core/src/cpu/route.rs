//! A walk in terms of host addresses.

use crate::array::Array;
use crate::job::{Bindings, Dimension, Dimensions, Origin, PerLeaf, Walk};

/// An address in each array, and a number in each counter.
pub type Place = PerLeaf<u64>;

/// Groups this short are cheaper to reduce side by side, whatever their strides.
const SHORT_GROUP: usize = 64;

/// The distance between neighbouring items in each leaf, in bytes.
pub struct Line {
    pub strides: PerLeaf<isize>,
    /// Whether the items are adjacent in every leaf.
    pub dense: bool,
    /// The memory that an item takes in each leaf, which for a counter is none.
    pub item_bytes: PerLeaf<usize>,
}

pub struct Route<'a> {
    pub walk: &'a Walk,
    pub origin: Place,
    /// Within a group.
    pub along: Line,
    /// From a group to its neighbour.
    pub across: Line,
    /// Whether neighbouring groups are reduced side by side.
    pub reads_across: bool,
    outer: Dimensions,
    units: PerLeaf<usize>,
    stack: Option<&'a [Array<'a>]>,
}

impl<'a> Route<'a> {
    pub fn new(bindings: &Bindings<'_>, walk: &'a Walk, stack: Option<&'a [Array<'a>]>) -> Self {
        let origins = || bindings.leaves.iter().map(|leaf| leaf.origin);
        let units: PerLeaf<usize> = origins().map(|origin| origin.element().map_or(1, |of| of.host_size)).collect();
        let base = |origin| if let Origin::Array(array) = origin { array.address } else { 0 };
        let origin =
            origins().zip(&walk.starts).zip(&units).map(|((at, &start), &unit)| base(at) + (start * unit) as u64);

        let mut outer = walk.outer.clone();
        let across_is_nearer =
            walk.nearest_outer(&bindings.leaves).inspect(|&nearest| outer.swap(0, nearest)).is_some();
        let line = |dimension: &Dimension| Line {
            strides: dimension.strides.iter().zip(&units).map(|(&stride, &unit)| stride * unit as isize).collect(),
            item_bytes: origins().map(|origin| origin.element().map_or(0, |of| of.host_size)).collect(),
            dense: dimension.strides.iter().all(|&stride| stride == 1),
        };
        let reads_across = across_is_nearer || walk.groups > 1 && walk.step == 0 && walk.length <= SHORT_GROUP;
        let (along, across) = (line(&walk.inner[0]), line(&outer[0]));
        Self { walk, origin: origin.collect(), along, across, reads_across, outer, units, stack }
    }

    /// The dimension along which neighbouring groups lie.
    pub fn columns(&self) -> &Dimension {
        &self.outer[0]
    }

    /// Where group `index` starts, and its place among the outputs.
    pub fn group(&self, index: usize) -> (Place, usize) {
        self.locate(&self.origin, &self.outer, index)
    }

    /// Where item `index` of the inner dimensions lies, for the group that starts at `group`.
    pub fn item(&self, group: &Place, index: usize) -> Place {
        match self.stack {
            Some(vectors) => Place::from_slice(&[group[0] + vectors[index].address]),
            None => self.locate(group, &self.walk.inner, index).0,
        }
    }

    /// Whether the `count` items from `index` on lie on one line.
    pub fn is_straight(&self, index: usize, count: usize) -> bool {
        match &self.walk.inner[..] {
            _ if self.stack.is_some() => count == 1,
            [first, _, ..] => index % first.extent + count <= first.extent,
            _ => true,
        }
    }

    fn locate(&self, from: &Place, dimensions: &[Dimension], mut index: usize) -> (Place, usize) {
        let (mut place, mut output) = (Place::from_slice(from), 0);
        for (number, dimension) in dimensions.iter().enumerate() {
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
