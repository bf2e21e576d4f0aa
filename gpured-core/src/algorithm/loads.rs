//! How wide a kernel's loads from each operand can be.

use super::alignment;
use crate::job::{Dimension, IterationSpace, Operand, Origin, PerOperand};
use crate::memory::{Element, Owner};
use crate::schedule::{Access, Spacing, base_of};

/// The widest load.
pub const VECTOR_BYTES: usize = 16;

/// How a kernel loads packs, beyond each lane loading whole ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Loading {
    Direct,
    /// It also loads packs that start at any item.
    Loose,
    /// A warp loads a full tile as one run.
    Staged,
}

/// What a planner needs to know of an operand's memory.
#[derive(Clone, Copy)]
pub struct Storage {
    /// Of an item; 0 for a counter.
    pub size: usize,
    item_align: usize,
    /// Of the space's first item. Only its alignment counts.
    address: usize,
    /// Whether every aligned vector that holds a byte of an item may be read whole.
    padded: bool,
}

impl Storage {
    /// That of each of the `operands` of `space`.
    #[inline]
    pub fn of(operands: &[Operand<'_>], space: &IterationSpace) -> PerOperand<Self> {
        operands.iter().zip(&space.starts).map(|(operand, &start)| Self::new(operand, start)).collect()
    }

    /// That of the only `operand` of a `space` whose items are the scalars of its arrays.
    pub fn of_scalars(operand: &Operand<'_>, scalar: &Element, space: &IterationSpace) -> PerOperand<Self> {
        let whole = Self::new(operand, 0);
        let address = whole.address.wrapping_add(space.starts[0].wrapping_mul(scalar.size));
        PerOperand::from_elem(Self { size: scalar.size, item_align: scalar.align, address, ..whole }, 1)
    }

    /// That of an array in scratch memory, as the only operand.
    pub fn in_scratch(size: usize, item_align: usize, padded: bool) -> PerOperand<Self> {
        PerOperand::from_elem(Self { size, item_align, address: 0, padded }, 1)
    }

    /// For single items, wherever they lie.
    pub fn general_access(&self) -> Access {
        Access::general((self.size > 0).then_some(self.item_align))
    }

    fn new(operand: &Operand<'_>, start: usize) -> Self {
        let (size, item_align) = operand.origin.element().map_or((0, 1), |element| (element.size, element.align));
        let (array, list) = (operand.origin.array(), operand.origin.list());
        let padded = array.is_none_or(|array| array.is_padded()) && list.is_none_or(|vectors| vectors.are_padded);
        let address = match operand.origin {
            Origin::List(vectors) => vectors.address_bits,
            // A buffer of the CPU is planned for as one of a GPU, which starts aligned wherever a view of it starts.
            Origin::Array(array) if !array.is_on_gpu() && matches!(array.owner(), Owner::Buffer(_)) => {
                start.wrapping_mul(size) as u64
            }
            _ => base_of(operand, 0).wrapping_add(start.wrapping_mul(size) as u64),
        };
        Self { size, item_align, address: address as usize, padded }
    }
}

/// One operand, seen along the dimension in which packs run.
#[derive(Clone, Copy)]
struct OperandLine {
    storage: Storage,
    spacing: Spacing,
    /// Of the places where a line of packs starts.
    align: usize,
}

/// All the operands, seen along the dimension in which packs run.
pub struct Lines(PerOperand<OperandLine>);

impl Lines {
    /// Packs run along `along`, from any multiple of `start_multiple` items, and from any place in `others`.
    #[inline]
    pub fn new<'d>(
        operands: &[Storage],
        along: &Dimension,
        start_multiple: usize,
        others: impl Iterator<Item = &'d Dimension> + Clone,
    ) -> Self {
        let line = |(operand, &storage): (usize, &Storage)| {
            let stride = if along.extent == 1 { 1 } else { along.strides[operand] };
            let (spacing, step) = match stride {
                1 => (Spacing::Dense, start_multiple),
                0 => (Spacing::Repeated, 0),
                _ => (Spacing::Strided, stride as usize),
            };
            // A sum of multiples of some numbers is as well aligned as those numbers or-ed together.
            let steps = others.clone().fold(step, |bits, dimension| bits | dimension.strides[operand] as usize);
            OperandLine {
                storage,
                spacing,
                align: alignment(storage.address | steps.wrapping_mul(storage.size), VECTOR_BYTES),
            }
        };
        Self(operands.iter().enumerate().map(line).collect())
    }

    fn dense(&self) -> impl Iterator<Item = &OperandLine> {
        self.0.iter().filter(|line| line.spacing == Spacing::Dense && line.storage.size > 0)
    }

    /// The bytes loaded for each item.
    pub fn item_bytes(&self) -> usize {
        self.0.iter().filter(|line| line.spacing != Spacing::Repeated).map(|line| line.storage.size).sum()
    }

    /// The part of those that is loaded item by item.
    pub fn strided_bytes(&self) -> usize {
        self.0.iter().filter(|line| line.spacing == Spacing::Strided).map(|line| line.storage.size).sum()
    }

    /// The fewest rows of `width` items that make whole vectors in every dense operand; `None` without such an operand.
    pub fn vector_pack(&self, width: usize) -> Option<usize> {
        self.dense().map(|line| VECTOR_BYTES / alignment(line.storage.size * width, VECTOR_BYTES)).max()
    }

    /// The most items that a lane can read with `loads` loads from each dense operand.
    pub fn items_in(&self, loads: usize) -> usize {
        self.dense().map(|line| loads * line.align.max(4) / line.storage.size).min().unwrap_or(usize::MAX)
    }

    /// Whether a pack that starts anywhere can be read in whole vectors.
    pub fn are_padded(&self) -> bool {
        self.dense().all(|line| line.storage.padded)
    }

    /// The size of an item of the only dense operand, if it is an odd number of the words that it is loaded in. The lanes
    /// of a warp can then take their items from shared memory with no two on one bank.
    pub fn odd_item_bytes(&self) -> Option<usize> {
        let mut dense = self.dense();
        let (line, size) = dense.next().map(|line| (line, line.storage.size)).filter(|_| dense.next().is_none())?;
        let word = alignment(size, line.align);
        (word >= 4 && size / word % 2 == 1).then_some(size)
    }

    /// For packs of `items` items.
    pub fn accesses(&self, items: usize, loading: Loading) -> PerOperand<Access> {
        let access = |&OperandLine { storage, spacing, align }: &OperandLine| {
            let is_dense = spacing == Spacing::Dense;
            let align = alignment(storage.size * if is_dense { items } else { 1 }, align);
            // Set only where it changes the code, so that no kernel is compiled twice over.
            let padded = storage.padded && is_dense && (loading == Loading::Loose || storage.item_align < 4);
            match storage.size {
                0 => Access::Counter { spacing },
                _ => Access::Array { spacing, align, padded, staged: is_dense && loading == Loading::Staged },
            }
        };
        self.0.iter().map(access).collect()
    }
}
