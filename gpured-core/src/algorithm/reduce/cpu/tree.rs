//! The upper levels of the tree, down to the pieces that `Folds` takes.

use super::folds::{Folds, RADIX};
use super::route::Route;
use super::tile::Tile;
use crate::algorithm::host::{GRAIN, Place};
use std::ops::Range;

/// The nodes of a piece should stay in the first-level cache.
const PIECE_BYTES: usize = 16 << 10;

/// Larger nodes cost more to lift and to join than short lines do to find.
const MOST_GATHERED_BYTES: usize = 64;

/// Where lines lie side by side in memory, so many of them take turns, each with a chunk of so many items.
const TURNING_LINES: usize = 128;
const CHUNK: usize = 128;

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
        let line = self.route.space.length.min(self.route.space.inner[0].extent.max(8)).min(64);
        if self.route.across.dense { nodes } else { nodes / line + 1 }.min(nodes)
    }

    fn is_light(&self) -> bool {
        size_of::<N>() <= MOST_GATHERED_BYTES && !self.folds.keeps_one_node()
    }

    /// Whether so many `rows` of `width` groups, which lie on several lines, are better gathered than cut at each line's end.
    fn gathers(&self, rows: usize, width: usize) -> bool {
        let (inner, most) = (&self.route.space.inner, Self::cached_nodes());
        let has_long_lines = inner[0].extent.saturating_mul(width) >= most / 2;
        self.is_light() && inner.len() > 1 && rows * width <= if has_long_lines { most / 16 } else { most }
    }

    /// The tree over `count` >= 1 items of the group at `group`, from `index` on.
    pub fn along(&self, group: &Place, index: usize, count: usize, position: usize, scratch: &mut Vec<N>) -> N {
        let route = self.route;
        if count <= self.piece() && route.is_straight(index, count) {
            return self.folds.along(&route.item(group, index), &route.along, count, position as u64, scratch);
        }
        let lines = route.transposed_line.map_or(0, |line| count / line);
        if (2..2 * TURNING_LINES).contains(&lines) && self.is_light() {
            return self.in_turns(group, index..index + count, position);
        }
        if self.gathers(count, 1) {
            self.folds.gathered(&Tile { route, group, items: index..index + count, position, width: 1 }, scratch);
            return scratch[0];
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

    /// The same for `items` whose lines lie side by side in memory. It takes their chunks row by row, and then joins those.
    fn in_turns(&self, group: &Place, items: Range<usize>, position: usize) -> N {
        let line = self.route.transposed_line.expect("the lines lie side by side");
        let mut chunks = self.chunks_in_rows(group, (&items, position), line, 0..line.div_ceil(CHUNK));
        let mut level = vec![chunks[0].1; chunks.len()];
        chunks.drain(..).for_each(|(chunk, node)| level[chunk] = node);
        while level.len() > 1 {
            let rights: Vec<N> = level[1..].iter().step_by(2).copied().collect();
            level = level.into_iter().step_by(2).collect();
            self.folds.join(&mut level[..rights.len()], &rights);
        }
        level[0]
    }

    /// The number and the node of each chunk of `items` that starts in these `rows` of a `line`. A row is a chunk long.
    fn chunks_in_rows(
        &self,
        group: &Place,
        (items, position): (&Range<usize>, usize),
        line: usize,
        rows: Range<usize>,
    ) -> Vec<(usize, N)> {
        if rows.len() > 1 && rows.len() * CHUNK * items.len().div_ceil(line) >= 2 * GRAIN {
            let (middle, part) =
                (rows.start + rows.len() / 2, |rows| self.chunks_in_rows(group, (items, position), line, rows));
            let (upper, lower) = rayon::join(|| part(rows.start..middle), || part(middle..rows.end));
            return [upper, lower].concat();
        }
        let (mut chunks, mut scratch) = (Vec::new(), Vec::new());
        for row in rows {
            for line_start in (0..items.len()).step_by(line) {
                let first = (line_start + row * CHUNK).next_multiple_of(CHUNK);
                if first < items.len().min(line_start + line) {
                    let count = CHUNK.min(items.len() - first);
                    let node = self.along(group, items.start + first, count, position + first, &mut scratch);
                    chunks.push((first / CHUNK, node));
                }
            }
        }
        chunks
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
        if matches!(self.rows, Rows::From(_)) && self.gathers(count, width) {
            let mut roots = spare.pop().unwrap_or_default();
            self.folds.gathered(&Tile { route, group, items: index..index + count, position, width }, &mut roots);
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
