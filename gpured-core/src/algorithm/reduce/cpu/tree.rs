//! The upper levels of the tree, down to the pieces that `Folds` takes.

use super::folds::{Folds, RADIX};
use super::route::Route;
use crate::algorithm::host::{GRAIN, Place};
use std::ops::Range;

/// The nodes of a piece should stay in the first-level cache.
const PIECE_BYTES: usize = 16 << 10;

pub struct Tree<'a, 'r, N> {
    folds: &'a dyn Folds<N>,
    pub route: &'a Route<'r>,
    /// Only `across` takes other rows than the inner dimensions' own.
    rows: Rows<'a>,
}

/// Which items of the inner dimensions make a group.
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    /// Neighbours from this one on, from which their positions count.
    From(usize),
    /// These, whose positions they are.
    Listed(&'a [u64]),
}

impl<'a, 'r, N: Copy + Send> Tree<'a, 'r, N> {
    pub fn new(folds: &'a dyn Folds<N>, route: &'a Route<'r>) -> Self {
        Self { folds, route, rows: Rows::From(0) }
    }

    pub fn over(self, rows: Rows<'a>) -> Self {
        Self { rows, ..self }
    }

    fn cached_nodes() -> usize {
        (PIECE_BYTES / size_of::<N>().max(4)).max(RADIX)
    }

    /// The most items to reduce as one piece.
    fn piece(&self) -> usize {
        if self.folds.keeps_one_node() { GRAIN } else { Self::cached_nodes() }
    }

    /// The most groups to reduce side by side. Where they are not adjacent, all their items should stay in the cache.
    pub fn strip_width(&self) -> usize {
        let nodes = Self::cached_nodes();
        if self.route.across.dense { nodes } else { nodes / self.route.space.length.min(64) + 1 }.min(nodes)
    }

    /// The tree over `count` >= 1 items of the group at `group`, from `index` on.
    pub fn along(&self, group: &Place, index: usize, count: usize, position: usize, scratch: &mut Vec<N>) -> N {
        if count <= self.piece() && self.route.is_straight(index, count) {
            return self.folds.along(
                &self.route.item(group, index),
                &self.route.along,
                count,
                position as u64,
                scratch,
            );
        }
        let half = count.next_power_of_two() / 2;
        let left = |scratch: &mut Vec<N>| self.along(group, index, half, position, scratch);
        let right = |scratch: &mut Vec<N>| self.along(group, index + half, count - half, position + half, scratch);
        let (left, right) = if count < 2 * GRAIN {
            (left(scratch), right(scratch))
        } else {
            rayon::join(|| left(scratch), || right(&mut Vec::new()))
        };
        let mut parent = [left];
        self.folds.join(&mut parent, &[right]);
        parent[0]
    }

    /// The trees over `rows` of `width` neighbouring groups, from the one at `group` on. `spare` recycles vectors.
    pub fn across(&self, group: &Place, width: usize, rows: Range<usize>, spare: &mut Vec<Vec<N>>) -> Vec<N> {
        let (route, count) = (self.route, rows.len());
        let (index, position, is_straight) = match self.rows {
            Rows::From(first) => (first + rows.start, rows.start, route.is_straight(first + rows.start, count)),
            Rows::Listed(order) => (order[rows.start] as usize, order[rows.start] as usize, count == 1),
        };
        if count * width <= RADIX * self.piece() && is_straight {
            let mut roots = spare.pop().unwrap_or_default();
            self.folds.across(&route.item(group, index), route, position..position + count, width, &mut roots);
            return roots;
        }
        let middle = rows.start + count.next_power_of_two() / 2;
        let upper = |spare: &mut Vec<Vec<N>>| self.across(group, width, rows.start..middle, spare);
        let lower = |spare: &mut Vec<Vec<N>>| self.across(group, width, middle..rows.end, spare);
        let (mut roots, right) = if count * width < 16 * GRAIN {
            (upper(spare), lower(spare))
        } else {
            rayon::join(|| upper(spare), || lower(&mut Vec::new()))
        };
        self.folds.join(&mut roots, &right);
        spare.push(right);
        roots
    }
}
