//! The finished subtrees of some ranges of the one tree. It knows nothing of devices.

use crate::error::{Error, Result};
use crate::memory::MAX_ITEMS;
use std::ops::Range;

/// Cuts `positions` into the fewest aligned runs of 2^k <= `longest` items, which is a power of two.
pub fn subtrees(mut positions: Range<u64>, longest: u64) -> impl Iterator<Item = Range<u64>> {
    std::iter::from_fn(move || {
        let Range { start, end } = positions;
        let fitting = (end - start).checked_ilog2()?;
        positions.start += 1 << fitting.min((start | longest).trailing_zeros());
        Some(start..positions.start)
    })
}

/// The positions of `len` items from `start` on.
pub fn positions(start: u64, len: usize) -> Result<Range<u64>> {
    let (size, limit) = (u128::from(start) + len as u128, MAX_ITEMS as u128);
    if size > limit {
        return Err(Error::TooLarge { what: "the position after the last item", size, limit });
    }
    Ok(start..size as u64)
}

#[derive(Clone)]
pub struct Subtree<A> {
    pub positions: Range<u64>,
    /// `None` if all its items were filtered out.
    pub root: Option<A>,
}

#[derive(Clone)]
pub struct Forest<A> {
    /// In order, apart, and no two of them siblings.
    subtrees: Vec<Subtree<A>>,
    /// Where the last part ends. A part without items can put it past the last subtree.
    end: u64,
}

pub type Combine<'a, A> = &'a dyn Fn(A, A) -> A;

impl<A: Copy> Forest<A> {
    pub fn empty(end: u64) -> Self {
        Self { subtrees: Vec::new(), end }
    }

    /// `subtrees` are in order and apart, and lie before `end`. It joins those that are siblings.
    pub fn new(subtrees: impl IntoIterator<Item = Subtree<A>>, end: u64, combine: Combine<'_, A>) -> Self {
        let mut joined: Vec<Subtree<A>> = Vec::new();
        for mut right in subtrees {
            while let Some(left) = joined.pop_if(|left| are_siblings(&left.positions, &right.positions)) {
                let root = parent(left.root, right.root, combine);
                right = Subtree { positions: left.positions.start..right.positions.end, root };
            }
            joined.push(right);
        }
        Self { subtrees: joined, end }
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    /// Each unbroken range of positions, with its subtrees.
    pub fn ranges(&self) -> impl Iterator<Item = (Range<u64>, &[Subtree<A>])> {
        let runs = self.subtrees.chunk_by(|left, right| left.positions.end == right.positions.start);
        runs.map(|run| (run[0].positions.start..run[run.len() - 1].positions.end, run))
    }

    pub fn merge(&self, other: &Self, combine: Combine<'_, A>) -> Result<Self> {
        let mut ranges: Vec<_> = self.ranges().chain(other.ranges()).collect();
        ranges.sort_by_key(|(range, _)| range.start);
        for ((left, _), (right, _)) in ranges.iter().zip(ranges.iter().skip(1)) {
            if right.start < left.end {
                return Err(Error::Overlap { start: right.start, end: left.end.min(right.end) });
            }
        }
        Ok(Self::new(ranges.iter().flat_map(|(_, run)| *run).cloned(), self.end.max(other.end), combine))
    }

    /// The root of the whole tree, or `None` if it has no items.
    pub fn root(&self, combine: Combine<'_, A>) -> Result<Option<A>> {
        let mut reached = 0;
        let ranges = self.ranges().map(|(range, _)| range);
        for Range { start, end } in ranges.chain(std::iter::once(self.end..self.end)) {
            if start > reached {
                return Err(Error::Gap { start: reached, end: start });
            }
            reached = end;
        }
        Ok(self.subtrees.iter().rfold(None, |right, left| parent(left.root, right, combine)))
    }
}

fn are_siblings(left: &Range<u64>, right: &Range<u64>) -> bool {
    let len = left.end - left.start;
    left.end == right.start && right.end - right.start == len && left.start & len == 0
}

fn parent<A>(left: Option<A>, right: Option<A>, combine: Combine<'_, A>) -> Option<A> {
    match (left, right) {
        (Some(left), Some(right)) => Some(combine(left, right)),
        (left, right) => left.or(right),
    }
}
