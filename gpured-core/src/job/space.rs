//! Iteration spaces: where the items of groups of one length lie.

use super::bindings::{Operand, Origin, PerOperand};
use smallvec::{SmallVec, smallvec};

/// A dimension that all operands step along together. Strides count items.
#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    pub extent: usize,
    pub strides: PerOperand<isize>,
    pub output_stride: usize,
}

/// Fastest first, never empty, and with an extent of 1 only where that is all there is.
pub type Dimensions = SmallVec<[Dimension; 2]>;

/// Some of the dimensions of a space, in the order in which an algorithm takes them.
pub type DimensionOrder<'a> = SmallVec<[&'a Dimension; 4]>;

/// Groups of one length. Item `i` of group `g` lies at `starts`, plus `g` steps through `outer`, plus
/// `first + g * step + i` steps through `inner`.
#[derive(Clone, Debug)]
pub struct IterationSpace {
    pub starts: PerOperand<usize>,
    pub outer: Dimensions,
    pub inner: Dimensions,
    pub groups: usize,
    pub length: usize,
    /// This and `step` are 0 unless `inner` has several dimensions.
    pub first: usize,
    pub step: usize,
    pub first_output: usize,
}

impl IterationSpace {
    /// Reduces the axes for which `reduced` holds, and keeps the others.
    pub fn over_axes(operands: &[Operand<'_>], reduced: impl Fn(usize) -> bool) -> Self {
        let (outer, inner) = (merged(operands, |axis| !reduced(axis)), merged(operands, &reduced));
        let items = |dimensions: &Dimensions| dimensions.iter().map(|dimension| dimension.extent).product();
        Self {
            starts: operands.iter().map(|operand| operand.layout.offset).collect(),
            groups: items(&outer),
            length: items(&inner),
            outer,
            inner,
            first: 0,
            step: 0,
            first_output: 0,
        }
    }

    /// The space along `axis`, for results that have `count` groups in that axis's place, and the outputs between those.
    pub fn cut_along(operands: &[Operand<'_>], axis: usize, count: usize) -> (Self, usize) {
        let mut space = Self::over_axes(operands, |other| other == axis);
        let (after, mut before) = (merged(operands, |other| other > axis), merged(operands, |other| other < axis));
        let row: usize = after.iter().map(|dimension| dimension.extent).product();
        // A job whose results would not fit is refused.
        before.iter_mut().for_each(|it| it.output_stride = it.output_stride.wrapping_mul(row).wrapping_mul(count));
        if space.groups > 1 {
            space.outer = after.into_iter().chain(before).filter(|dimension| dimension.extent > 1).collect();
        }
        (space, row)
    }

    /// One group of `length` adjacent items of one operand.
    pub fn flat(length: usize) -> Self {
        let dimension = |extent, stride| smallvec![Dimension { extent, strides: smallvec![stride], output_stride: 1 }];
        let (outer, inner) = (dimension(1, 0), dimension(length, 1));
        Self { starts: smallvec![0], outer, inner, groups: 1, length, first: 0, step: 0, first_output: 0 }
    }

    /// All the items as one group.
    pub fn whole(operands: &[Operand<'_>]) -> Self {
        Self::over_axes(operands, |_| true)
    }

    /// `groups` neighbouring runs of `length` items of this one group, from item `first` on.
    pub fn chunks(&self, first: usize, groups: usize, length: usize) -> Self {
        let mut space = Self { groups, length, ..self.clone() };
        space.outer[0].extent = groups;
        if let [line] = &mut space.inner[..] {
            line.extent = length;
            for ((start, across), &along) in space.starts.iter_mut().zip(&mut space.outer[0].strides).zip(&line.strides)
            {
                *start = start.wrapping_add_signed(along.wrapping_mul(first as isize));
                *across = if groups > 1 { along * length as isize } else { 0 };
            }
        } else {
            (space.first, space.step) = (first, length);
        }
        space
    }

    /// The `count` runs of `width` items along each line of a space that [`Self::cut_along`] made, or of a whole one.
    pub fn windows(mut self, count: usize, width: usize, output_stride: usize) -> Self {
        let mut strides = self.inner[0].strides.clone();
        if let [line] = &mut self.inner[..] {
            line.extent = width;
        } else {
            strides.fill(0);
            self.step = 1;
        }
        self.outer.push(Dimension { extent: count, strides, output_stride });
        // Groups count in the order of their outputs.
        self.outer.sort_by_key(|dimension| (dimension.extent == 1, dimension.output_stride));
        self.outer.truncate(self.outer.iter().filter(|dimension| dimension.extent != 1).count().max(1));
        Self { groups: self.groups * count, length: width, ..self }
    }

    /// The outer dimension along which each group starts one item after the last, if there is one.
    #[inline]
    pub fn sliding(&self) -> Option<usize> {
        match &self.inner[..] {
            [line] if line.strides.iter().any(|&stride| stride != 0) => {
                self.outer.iter().position(|it| it.strides == line.strides)
            }
            [_, _, ..] if (self.first, self.step) == (0, 1) => Some(0),
            _ => None,
        }
    }

    /// The outer dimension that is cheapest to read along, if it beats the inner one.
    pub fn nearest_outer(&self, operands: &[Operand<'_>]) -> Option<usize> {
        if self.groups < 2 || self.step != 0 {
            return None;
        }
        let nearest = nearest(&self.outer, operands);
        let has_no_line = self.length == 1 || matches!(operands[0].origin, Origin::List(..));
        // A warp reaches past a short line that only repeats an item.
        let line = self.inner.iter().find(|it| !it.repeats() || it.extent >= 32).unwrap_or(&self.inner[0]);
        (has_no_line || self.outer[nearest].fetched_bytes(operands) < line.fetched_bytes(operands)).then_some(nearest)
    }

    /// The outer dimensions, with number `first` in the place of the fastest.
    pub fn outer_from(&self, first: usize) -> DimensionOrder<'_> {
        swapped(&self.outer, first)
    }
}

impl Dimension {
    /// Whether all its places have the same items.
    pub fn repeats(&self) -> bool {
        self.strides.iter().all(|&stride| stride == 0)
    }

    /// The bytes that memory delivers for each step along it.
    fn fetched_bytes(&self, operands: &[Operand<'_>]) -> usize {
        /// Memory is fetched in pieces of about this size, however little of one is used.
        const SECTOR: usize = 32;
        let sizes = operands.iter().map(|operand| operand.origin.element().map_or(0, |element| element.size));
        let gaps = sizes.zip(&self.strides).map(|(size, stride)| (size, size * stride.unsigned_abs()));
        gaps.map(|(size, gap)| gap.clamp(size, size + SECTOR)).sum()
    }
}

fn nearest(dimensions: &[Dimension], operands: &[Operand<'_>]) -> usize {
    (0..dimensions.len()).min_by_key(|&index| dimensions[index].fetched_bytes(operands)).unwrap_or(0)
}

fn swapped(dimensions: &[Dimension], first: usize) -> DimensionOrder<'_> {
    let mut order: DimensionOrder<'_> = dimensions.iter().collect();
    order.swap(0, first);
    order
}

/// The chosen axes, with neighbours made one wherever every operand allows it.
fn merged(operands: &[Operand<'_>], chosen: impl Fn(usize) -> bool) -> Dimensions {
    let shape = &operands[0].layout.shape;
    let (mut dimensions, mut items, is_empty) = (Dimensions::new(), 1, shape.items() == 0);
    for axis in (0..shape.len()).rev().filter(|&axis| chosen(axis) && shape[axis] != 1) {
        let strides: PerOperand<isize> =
            operands.iter().map(|operand| if is_empty { 1 } else { operand.layout.strides[axis] }).collect();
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
        dimensions.push(Dimension { extent: 1, strides: PerOperand::from_elem(0, operands.len()), output_stride: 1 });
    }
    dimensions
}
