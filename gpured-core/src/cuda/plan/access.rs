//! How wide the loads from each leaf can be.

use super::{Problem, alignment};
use crate::job::{Dimension, Leaf, Origin, PerLeaf};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    Dense,
    Repeated,
    Strided,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// `align` is that of every whole pack, or `WHOLE_WORDS`.
    Array {
        spacing: Spacing,
        align: usize,
    },
    Counter {
        spacing: Spacing,
    },
}

/// As in `layers/leaf.cuh`.
const WHOLE_WORDS: usize = 0;

/// The widest load.
pub const VECTOR_BYTES: usize = 16;

/// The address of item 0 of a leaf's array. Of a host array only the part that the view reaches goes to the GPU, at `copy`.
pub fn base_of(leaf: &Leaf<'_>, copy: u64) -> u64 {
    match leaf.origin {
        Origin::Array(array) if array.is_on_gpu() => array.address,
        Origin::Array(array) => copy.wrapping_sub((leaf.layout.reach().start * array.element.size) as u64),
        Origin::Counter | Origin::List(..) => 0,
    }
}

/// What the planner needs to know of a leaf.
#[derive(Clone, Copy)]
pub struct Operand {
    /// 0 for a counter.
    pub size: usize,
    /// Only its alignment counts.
    address: usize,
    /// Whether every word that holds a byte of an item may be read whole.
    padded: bool,
}

impl Operand {
    pub fn new(leaf: &Leaf<'_>, start: usize) -> Self {
        let size = leaf.origin.element().map_or(0, |element| element.size);
        let arrays = match &leaf.origin {
            Origin::Array(array) => std::slice::from_ref(array),
            Origin::List(vectors, _) => vectors,
            Origin::Counter => &[],
        };
        let on_gpu = || arrays.iter().filter(|array| array.is_on_gpu());
        let address = match leaf.origin {
            Origin::List(..) => on_gpu().fold(0, |bits, vector| bits | vector.address),
            _ => base_of(leaf, 0).wrapping_add(start.wrapping_mul(size) as u64),
        };
        Self { size, address: address as usize, padded: on_gpu().all(|array| array.allocation().is_some()) }
    }
}

/// One leaf, seen along the dimension in which packs run.
#[derive(Clone, Copy)]
pub struct Line {
    operand: Operand,
    spacing: Spacing,
    /// Of the places where a line of packs starts.
    align: usize,
}

pub struct Lines(PerLeaf<Line>);

impl Problem<'_> {
    /// Packs run along `along`, from any multiple of `start_multiple` items, and from any place in `others`.
    pub(super) fn lines<'d>(
        &self,
        along: &Dimension,
        start_multiple: usize,
        others: impl Iterator<Item = &'d Dimension> + Clone,
    ) -> Lines {
        let line = |(leaf, &operand): (usize, &Operand)| {
            let stride = if along.extent == 1 { 1 } else { along.strides[leaf] };
            let (spacing, step) = match stride {
                1 => (Spacing::Dense, start_multiple),
                0 => (Spacing::Repeated, 0),
                _ => (Spacing::Strided, stride as usize),
            };
            let steps = others.clone().fold(step, |bits, dimension| bits | dimension.strides[leaf] as usize);
            Line {
                operand,
                spacing,
                align: alignment(operand.address | steps.wrapping_mul(operand.size), VECTOR_BYTES),
            }
        };
        Lines(self.operands.iter().enumerate().map(line).collect())
    }
}

impl Lines {
    fn dense(&self) -> impl Iterator<Item = &Line> {
        self.0.iter().filter(|line| line.spacing == Spacing::Dense && line.operand.size > 0)
    }

    /// The bytes loaded for each item.
    pub fn item_bytes(&self) -> usize {
        self.0.iter().filter(|line| line.spacing != Spacing::Repeated).map(|line| line.operand.size).sum()
    }

    /// The fewest rows of `width` items that make whole vectors in every dense leaf; `None` without such a leaf.
    pub fn vector_pack(&self, width: usize) -> Option<usize> {
        self.dense().map(|line| VECTOR_BYTES / alignment(line.operand.size * width, VECTOR_BYTES)).max()
    }

    /// The most items that a lane can read with `loads` loads from each dense leaf.
    pub fn items_in(&self, loads: usize) -> usize {
        self.dense().map(|line| loads * line.align.max(4) / line.operand.size).min().unwrap_or(usize::MAX)
    }

    /// For packs of `items` items.
    pub fn accesses(&self, items: usize) -> PerLeaf<Access> {
        let access = |&Line { operand, spacing, align }: &Line| {
            let bytes = operand.size * if spacing == Spacing::Dense { items } else { 1 };
            match alignment(bytes, align) {
                _ if operand.size == 0 => Access::Counter { spacing },
                ..4 if operand.padded && bytes >= 8 && bytes.is_multiple_of(4) => {
                    Access::Array { spacing, align: WHOLE_WORDS }
                }
                align => Access::Array { spacing, align },
            }
        };
        self.0.iter().map(access).collect()
    }
}
