//! Where the items of groups of one length lie.

use super::bindings::{Leaf, Origin, PerLeaf};
use smallvec::SmallVec;

/// A dimension that all leaves step along together. Strides count items.
#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    pub extent: usize,
    pub strides: PerLeaf<isize>,
    pub output_stride: usize,
}

/// Fastest first, never empty, and with an extent of 1 only where that is all there is.
pub type Dimensions = SmallVec<[Dimension; 2]>;

/// Groups of one length. Item `i` of group `g` lies at `starts`, plus `g` steps through `outer`, plus
/// `first + g * step + i` steps through `inner`.
#[derive(Clone, Debug)]
pub struct Walk {
    pub starts: PerLeaf<usize>,
    pub outer: Dimensions,
    pub inner: Dimensions,
    pub groups: usize,
    pub length: usize,
    /// This and `step` are 0 unless `inner` has several dimensions.
    pub first: usize,
    pub step: usize,
    pub first_output: usize,
}

impl Walk {
    /// Reduces the axes for which `reduced` holds, and keeps the others.
    pub fn over_axes(leaves: &[Leaf<'_>], reduced: impl Fn(usize) -> bool) -> Self {
        let (outer, inner) = (merged(leaves, |axis| !reduced(axis)), merged(leaves, &reduced));
        let items = |dimensions: &Dimensions| dimensions.iter().map(|dimension| dimension.extent).product();
        Self {
            starts: leaves.iter().map(|leaf| leaf.layout.offset).collect(),
            groups: items(&outer),
            length: items(&inner),
            outer,
            inner,
            first: 0,
            step: 0,
            first_output: 0,
        }
    }

    /// All the items as one group.
    pub fn whole(leaves: &[Leaf<'_>]) -> Self {
        Self::over_axes(leaves, |_| true)
    }

    /// `groups` neighbouring runs of `length` items of this one group, from item `first` on.
    pub fn chunks(&self, first: usize, groups: usize, length: usize) -> Self {
        let mut walk = Self { groups, length, ..self.clone() };
        walk.outer[0].extent = groups;
        if let [line] = &mut walk.inner[..] {
            line.extent = length;
            for ((start, across), &along) in walk.starts.iter_mut().zip(&mut walk.outer[0].strides).zip(&line.strides) {
                *start = start.wrapping_add_signed(along.wrapping_mul(first as isize));
                *across = if groups > 1 { along * length as isize } else { 0 };
            }
        } else {
            (walk.first, walk.step) = (first, length);
        }
        walk
    }

    /// The outer dimension that is cheapest to read along, if it beats the inner one.
    pub fn nearest_outer(&self, leaves: &[Leaf<'_>]) -> Option<usize> {
        /// Memory is fetched in pieces of about this size, however little of one is used.
        const SECTOR: usize = 32;
        let fetched = |dimension: &Dimension| -> usize {
            let sizes = leaves.iter().map(|leaf| leaf.origin.element().map_or(0, |element| element.size));
            let gaps = sizes.zip(&dimension.strides).map(|(size, stride)| (size, size * stride.unsigned_abs()));
            gaps.map(|(size, gap)| gap.clamp(size, size + SECTOR)).sum()
        };
        if self.groups < 2 || self.step != 0 {
            return None;
        }
        let nearest = (0..self.outer.len()).min_by_key(|&outer| fetched(&self.outer[outer]))?;
        let has_no_line = self.length == 1 || matches!(leaves[0].origin, Origin::List(..));
        (has_no_line || fetched(&self.outer[nearest]) < fetched(&self.inner[0])).then_some(nearest)
    }
}

/// The chosen axes, with neighbours made one wherever every leaf allows it.
fn merged(leaves: &[Leaf<'_>], chosen: impl Fn(usize) -> bool) -> Dimensions {
    let shape = &leaves[0].layout.shape;
    let (mut dimensions, mut items, is_empty) = (Dimensions::new(), 1, shape.items() == 0);
    for axis in (0..shape.len()).rev().filter(|&axis| chosen(axis) && shape[axis] != 1) {
        let strides: PerLeaf<isize> =
            leaves.iter().map(|leaf| if is_empty { 1 } else { leaf.layout.strides[axis] }).collect();
        let continues = |last: &Dimension| {
            last.strides.iter().zip(&strides).all(|(fast, &slow)| fast.checked_mul(last.extent as isize) == Some(slow))
        };
        match dimensions.last_mut() {
            Some(last) if is_empty || continues(last) => last.extent *= shape[axis],
            _ => dimensions.push(Dimension { extent: shape[axis], strides, output_stride: items }),
        }
        items *= shape[axis];
    }
    if dimensions.is_empty() {
        dimensions.push(Dimension { extent: 1, strides: PerLeaf::from_elem(0, leaves.len()), output_stride: 1 });
    }
    dimensions
}
