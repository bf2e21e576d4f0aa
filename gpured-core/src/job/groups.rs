//! The groups of a call, checked against its input.

use super::keys::Keys;
use super::space::IterationSpace;
use crate::error::Result;
use crate::memory::{CheckedCopy, OffsetArray, Offsets};
use smallvec::SmallVec;

/// Where ragged groups begin and end.
#[derive(Clone, Copy)]
pub enum Boundaries<'a> {
    Unchecked(OffsetArray<'a>),
    /// They end within the input.
    Checked(&'a Offsets),
    /// Each vector of the list is a group. They would lie at these offsets, one after another.
    Vectors(&'a [u64]),
    Subtrees(Subtrees<'a>),
}

impl<'a> Boundaries<'a> {
    /// Those of `segments`, wherever they are.
    pub fn offsets(self) -> Result<OffsetArray<'a>> {
        match self {
            Self::Unchecked(offsets) => Ok(offsets),
            Self::Checked(Offsets { copy: CheckedCopy::Host(offsets), .. }) => Ok(OffsetArray::host(offsets)),
            Self::Checked(Offsets { copy: CheckedCopy::Gpu(copy), .. }) => {
                Ok(OffsetArray { array: copy.offsets.array(), integer: copy.integer })
            }
            Self::Vectors(_) | Self::Subtrees(_) => unreachable!("no offsets give these boundaries"),
        }
    }

    /// Whether a GPU needs a copy of them in memory of its own.
    pub fn are_uploaded(self) -> bool {
        match self {
            Self::Unchecked(OffsetArray { array, .. }) => array.len() > 1 && array.is_uploaded(),
            Self::Checked(offsets) => matches!(offsets.copy, CheckedCopy::Host(_)),
            Self::Vectors(_) | Self::Subtrees(_) => false,
        }
    }

    /// That of the input's first item, if positions run on through the groups.
    pub fn first_position(self) -> Option<u64> {
        if let Self::Subtrees(subtrees) = self { Some(subtrees.first_position) } else { None }
    }
}

/// Segments that are nodes of one tree: positions run on through them, and each starts at a position that is a
/// multiple of a power of two no less than its length.
#[derive(Clone, Copy)]
pub struct Subtrees<'a> {
    /// At least two, in order and within the input.
    pub offsets: &'a [u64],
    /// That of the input's first item, modulo 2^64.
    pub first_position: u64,
}

impl<'a> Subtrees<'a> {
    pub fn of(self, space: IterationSpace) -> GroupLayout<'a> {
        assert!(self.offsets.is_sorted() && self.offsets[self.offsets.len() - 1] <= space.length as u64);
        GroupLayout::Ragged { space, boundaries: Boundaries::Subtrees(self), count: self.offsets.len() - 1 }
    }
}

/// The places along a space's inner dimensions fall into `count` groups, in the same way for each of its outer places.
pub struct Cut<'a> {
    pub space: IterationSpace,
    pub by: CutBy<'a>,
    pub count: usize,
    /// Between the results of neighbouring groups.
    pub output_stride: usize,
}

pub enum CutBy<'a> {
    Segments(Boundaries<'a>),
    /// There is one for each place.
    Keys(Box<Keys<'a>>),
}

pub enum GroupLayout<'a> {
    /// None of the spaces has 0 groups.
    Regular(SmallVec<[IterationSpace; 1]>),
    /// `count` pieces of the space's one group.
    Ragged {
        space: IterationSpace,
        boundaries: Boundaries<'a>,
        count: usize,
    },
    Cut(Cut<'a>),
}

impl<'a> GroupLayout<'a> {
    /// `None` for groups of one length, and for those by key.
    pub fn boundaries(&self) -> Option<Boundaries<'a>> {
        match *self {
            Self::Ragged { boundaries, .. } | Self::Cut(Cut { by: CutBy::Segments(boundaries), .. }) => {
                Some(boundaries)
            }
            _ => None,
        }
    }

    /// The space of its first group.
    pub fn first(&self) -> &IterationSpace {
        match self {
            Self::Regular(spaces) => &spaces[0],
            Self::Ragged { space, .. } | Self::Cut(Cut { space, .. }) => space,
        }
    }

    pub fn regular(spaces: impl IntoIterator<Item = IterationSpace>) -> Self {
        Self::Regular(spaces.into_iter().filter(|space| space.groups > 0).collect())
    }

    /// The space of a job that has one group.
    pub fn only(&self) -> &IterationSpace {
        match self {
            Self::Regular(spaces) if spaces.len() == 1 && spaces[0].groups == 1 => &spaces[0],
            _ => unreachable!("the job has one group"),
        }
    }

    #[inline]
    pub fn count(&self) -> usize {
        match self {
            Self::Regular(spaces) => spaces.iter().map(|space| space.groups).sum(),
            Self::Ragged { count, .. } => *count,
            Self::Cut(cut) => cut.count * cut.space.groups,
        }
    }
}
