//! The groups of a call, checked against its input.

use super::walk::Walk;
use crate::array::Array;
use crate::error::Result;
use crate::offsets::{CheckedCopy, OffsetArray, Offsets};
use smallvec::SmallVec;
use std::borrow::Cow;

/// Where ragged groups begin and end.
#[derive(Clone, Copy)]
pub enum Cuts<'a> {
    Unchecked(OffsetArray<'a>),
    /// They end within the input.
    Checked(&'a Offsets),
    /// Each vector of the list is a group.
    Vectors,
    Subtrees(Subtrees<'a>),
}

impl<'a> Cuts<'a> {
    /// Checked offsets into `items` items. `vectors` are those of the call's list, if it has one.
    pub fn on_host(self, items: usize, vectors: &[Array<'_>]) -> Result<Cow<'a, [u64]>> {
        Ok(match self {
            Self::Unchecked(offsets) => offsets.check_on_host(items)?.into(),
            Self::Checked(Offsets { copy: CheckedCopy::Host(offsets), .. }) => offsets.into(),
            Self::Checked(_) => unreachable!("`Offsets` on a GPU make the call run there, and are never streamed"),
            Self::Vectors => offsets_of(vectors).collect(),
            Self::Subtrees(subtrees) => subtrees.offsets.into(),
        })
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
    /// At least two, and within the input.
    pub offsets: &'a [u64],
    /// That of the input's first item, modulo 2^64.
    pub first_position: u64,
}

impl<'a> Subtrees<'a> {
    pub fn of(self, walk: Walk) -> Groups<'a> {
        Groups::Ragged { walk, cuts: Cuts::Subtrees(self), count: self.offsets.len() - 1 }
    }
}

/// The offsets at which `vectors` would lie, one after another.
pub fn offsets_of(vectors: &[Array<'_>]) -> impl Iterator<Item = u64> {
    let ends = vectors.iter().scan(0, |end, vector| {
        *end += vector.len as u64;
        Some(*end)
    });
    std::iter::once(0).chain(ends)
}

pub enum Groups<'a> {
    /// None of the walks has 0 groups.
    Regular(SmallVec<[Walk; 1]>),
    /// `count` pieces of the walk's one group.
    Ragged { walk: Walk, cuts: Cuts<'a>, count: usize },
}

impl Groups<'_> {
    pub fn regular(walks: impl IntoIterator<Item = Walk>) -> Self {
        Self::Regular(walks.into_iter().filter(|walk| walk.groups > 0).collect())
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Regular(walks) => walks.iter().map(|walk| walk.groups).sum(),
            Self::Ragged { count, .. } => *count,
        }
    }
}
