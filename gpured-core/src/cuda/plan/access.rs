//! How wide the loads from each leaf can be.

use super::{Problem, alignment};
use crate::array::Array;
use crate::job::{Dimension, Leaf, Origin, PerLeaf};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    Dense,
    Repeated,
    Strided,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Array {
        spacing: Spacing,
        /// That of every whole pack.
        align: usize,
        /// Whether packs are cut out of the aligned words around them.
        padded: bool,
        /// Whether a full tile goes through shared memory.
        staged: bool,
    },
    Counter {
        spacing: Spacing,
    },
}

impl Access {
    pub fn reads_padding(&self) -> bool {
        matches!(self, Self::Array { padded: true, .. })
    }

    /// Whether its whole packs take a word more than they fill.
    pub fn is_shifted(&self) -> bool {
        matches!(self, Self::Array { align: ..4, padded: true, .. })
    }
}

/// How a kernel loads packs, beyond each lane loading whole ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Loading {
    Direct,
    /// It also loads packs that start at any item.
    Loose,
    /// A warp loads a full tile as one run.
    Staged,
}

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
    item_align: usize,
    /// Only its alignment counts.
    address: usize,
    /// Whether every aligned vector that holds a byte of an item may be read whole.
    padded: bool,
}

impl Operand {
    pub fn new(leaf: &Leaf<'_>, start: usize) -> Self {
        let (size, item_align) = leaf.origin.element().map_or((0, 1), |element| (element.size, element.align));
        let on_gpu = || leaf.origin.arrays().iter().filter(|array| array.is_on_gpu());
        let address = match leaf.origin {
            Origin::List(..) => on_gpu().fold(0, |bits, vector| bits | vector.address),
            _ => base_of(leaf, 0).wrapping_add(start.wrapping_mul(size) as u64),
        };
        let is_padded = |array: &Array<'_>| {
            array.allocation().is_some() || (array.address as usize | (array.len * size)).is_multiple_of(VECTOR_BYTES)
        };
        Self { size, item_align, address: address as usize, padded: on_gpu().all(is_padded) }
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

    /// Whether a pack that starts anywhere can be read in whole vectors.
    pub fn are_padded(&self) -> bool {
        self.dense().all(|line| line.operand.padded)
    }

    /// The size of an item of the only dense leaf, if it is an odd number of the words that it is loaded in. The lanes
    /// of a warp can then take their items from shared memory with no two on one bank.
    pub fn odd_item_bytes(&self) -> Option<usize> {
        let mut dense = self.dense();
        let (line, size) = dense.next().map(|line| (line, line.operand.size)).filter(|_| dense.next().is_none())?;
        let word = alignment(size, line.align);
        (word >= 4 && size / word % 2 == 1).then_some(size)
    }

    /// For packs of `items` items.
    pub fn accesses(&self, items: usize, loading: Loading) -> PerLeaf<Access> {
        let access = |&Line { operand, spacing, align }: &Line| {
            let is_dense = spacing == Spacing::Dense;
            let align = alignment(operand.size * if is_dense { items } else { 1 }, align);
            // Set only where it matters, so that no kernel is compiled twice over.
            let padded = operand.padded && is_dense && (loading == Loading::Loose || operand.item_align < 4);
            match operand.size {
                0 => Access::Counter { spacing },
                _ => Access::Array { spacing, align, padded, staged: is_dense && loading == Loading::Staged },
            }
        };
        self.0.iter().map(access).collect()
    }
}
