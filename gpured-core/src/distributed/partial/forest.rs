//! The finished subtrees of some ranges of the one tree. It knows nothing of devices.

use crate::error::{Error, Result};
use crate::memory::MAX_ITEMS;
use std::collections::BTreeMap;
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
    /// By their first positions. They lie apart, and no two of them are siblings.
    subtrees: BTreeMap<u64, Subtree<A>>,
    /// Where the last part ends. A part without items can put it past the last subtree.
    end: u64,
}

pub type Combine<'a, A> = &'a dyn Fn(A, A) -> A;

impl<A: Copy> Forest<A> {
    pub fn empty(end: u64) -> Self {
        Self { subtrees: BTreeMap::new(), end }
    }

    /// `subtrees` are in order and apart, and lie before `end`. It joins those that are siblings.
    pub fn new(subtrees: impl IntoIterator<Item = Subtree<A>>, end: u64, combine: Combine<'_, A>) -> Self {
        let mut forest = Self::empty(end);
        forest.insert(subtrees, combine);
        forest
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn subtree_count(&self) -> usize {
        self.subtrees.len()
    }

    /// Each unbroken range of positions, in order.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        let mut pieces = self.subtrees.values().map(|subtree| &subtree.positions).peekable();
        std::iter::from_fn(move || {
            let mut range = pieces.next()?.clone();
            while let Some(next) = pieces.next_if(|next| next.start == range.end) {
                range.end = next.end;
            }
            Some(range)
        })
    }

    /// The subtrees that start at these positions, in order.
    pub fn subtrees_in(&self, positions: Range<u64>) -> impl DoubleEndedIterator<Item = &Subtree<A>> {
        self.subtrees.range(positions).map(|(_, subtree)| subtree)
    }

    pub fn merge(mut self, other: &Self, combine: Combine<'_, A>) -> Result<Self> {
        self.add(other, combine).map(|()| self)
    }

    /// Adds the subtrees of `other`, each in logarithmic time. After an error or a panic `self` is as it was.
    pub fn add(&mut self, other: &Self, combine: Combine<'_, A>) -> Result<()> {
        if let Some(Range { start, end }) = other.ranges().find_map(|range| self.first_overlap(range)) {
            return Err(Error::Overlap { start, end });
        }
        self.insert(other.subtrees.values().cloned(), combine);
        self.end = self.end.max(other.end);
        Ok(())
    }

    /// The first unbroken range of `positions` that is here already.
    fn first_overlap(&self, positions: Range<u64>) -> Option<Range<u64>> {
        let from_before = self.subtrees_in(0..positions.start).next_back();
        let from_before = from_before.filter(|subtree| subtree.positions.end > positions.start);
        let mut overlap = from_before.or_else(|| self.subtrees_in(positions.clone()).next())?.positions.clone();
        while let Some(next) = self.subtrees.get(&overlap.end).filter(|_| overlap.end < positions.end) {
            overlap.end = next.positions.end;
        }
        Some(overlap.start.max(positions.start)..overlap.end.min(positions.end))
    }

    /// `subtrees` are in order, and apart from each other and from those that are here.
    fn insert(&mut self, subtrees: impl IntoIterator<Item = Subtree<A>>, combine: Combine<'_, A>) {
        // The operator may panic, so the map changes only after the last join.
        let (mut joined, mut replaced) = (Vec::<Subtree<A>>::new(), Vec::new());
        for mut subtree in subtrees {
            loop {
                let wanted = sibling_of(&subtree.positions);
                let sibling = joined.pop_if(|last| last.positions == wanted).or_else(|| {
                    let held = self.subtrees.get(&wanted.start).filter(|held| held.positions == wanted)?;
                    replaced.push(wanted.start);
                    Some(held.clone())
                });
                let Some(sibling) = sibling else { break };
                let is_left = wanted.start < subtree.positions.start;
                let (left, right) = if is_left { (sibling, subtree) } else { (subtree, sibling) };
                let root = parent(left.root, right.root, combine);
                subtree = Subtree { positions: left.positions.start..right.positions.end, root };
            }
            joined.push(subtree);
        }
        for start in replaced {
            self.subtrees.remove(&start);
        }
        self.subtrees.extend(joined.into_iter().map(|subtree| (subtree.positions.start, subtree)));
    }

    /// The root of the whole tree, or `None` if it has no items.
    pub fn root(&self, combine: Combine<'_, A>) -> Result<Option<A>> {
        self.expect_no_gap()?;
        Ok(self.subtrees.values().rfold(None, |right, left| parent(left.root, right, combine)))
    }

    /// Fails unless it has every item up to its end, and so many `more` have positions after that.
    pub fn expect_to_go_on(&self, more: usize) -> Result<()> {
        positions(self.end, more).and(self.expect_no_gap())
    }

    /// The sizes of the subtrees that are not all holes, or-ed together, and their roots in order.
    pub fn present_roots(&self) -> (u64, Vec<A>) {
        let present = || {
            self.subtrees
                .values()
                .filter_map(|Subtree { positions, root }| Some((positions.end - positions.start, (*root)?)))
        };
        (present().fold(0, |sizes, (size, _)| sizes | size), present().map(|(_, root)| root).collect())
    }

    fn expect_no_gap(&self) -> Result<()> {
        let mut reached = 0;
        for Range { start, end } in self.ranges().chain(std::iter::once(self.end..self.end)) {
            if start > reached {
                return Err(Error::Gap { start: reached, end: start });
            }
            reached = end;
        }
        Ok(())
    }
}

/// The positions of the other child of a subtree's parent: 8..12 for 12..16, and the reverse.
fn sibling_of(positions: &Range<u64>) -> Range<u64> {
    let len = positions.end - positions.start;
    let start = positions.start ^ len;
    start..start + len
}

fn parent<A>(left: Option<A>, right: Option<A>, combine: Combine<'_, A>) -> Option<A> {
    match (left, right) {
        (Some(left), Some(right)) => Some(combine(left, right)),
        (left, right) => left.or(right),
    }
}
