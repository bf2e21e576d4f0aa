//! The upper levels of the tree, down to the pieces that fit in the cache.

use super::nodes::Stack;
use super::pieces::Pieces;
use super::route::Route;
use super::steps::RADIX;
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

#[derive(Clone, Copy)]
pub struct Tree<'a, 'r> {
    pub pieces: &'a Pieces<'a>,
    /// The nodes that fit in `PIECE_BYTES`.
    cached_nodes: usize,
    /// The most items to reduce as one piece.
    piece: usize,
    is_light: bool,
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

impl<'a, 'r> Tree<'a, 'r> {
    pub fn new(pieces: &'a Pieces<'a>, route: &'a Route<'r>) -> Self {
        let (node_bytes, keeps_one_node) = (pieces.node.size(), pieces.keeps_one_node());
        let cached_nodes = (PIECE_BYTES / node_bytes.max(4)).max(RADIX);
        let (piece, is_light) =
            (if keeps_one_node { GRAIN } else { cached_nodes }, node_bytes <= MOST_GATHERED_BYTES && !keeps_one_node);
        Self { pieces, cached_nodes, piece, is_light, route, rows: Rows::From(0) }
    }

    pub fn over(self, rows: Rows<'a>) -> Self {
        Self { rows, ..self }
    }

    /// The most groups to reduce side by side. Where they are not adjacent, all their items should stay in the cache.
    pub fn strip_width(&self) -> usize {
        let nodes = self.cached_nodes;
        let line = self.route.space.length.min(self.route.space.inner[0].extent.max(8)).min(64);
        if self.route.across.dense { nodes } else { nodes / line + 1 }.min(nodes)
    }

    /// Whether so many `rows` of `width` groups, which lie on several lines, are better gathered than cut at each line's end.
    fn gathers(&self, rows: usize, width: usize) -> bool {
        let (inner, most) = (&self.route.space.inner, self.cached_nodes);
        let has_long_lines = inner[0].extent.saturating_mul(width) >= most / 2;
        self.is_light && inner.len() > 1 && rows * width <= if has_long_lines { most / 16 } else { most }
    }

    /// Pushes the tree over `count` >= 1 items of the group at `group`, from `index` on.
    pub fn along(&self, group: &Place, index: usize, count: usize, position: usize, stack: &mut Stack) {
        let route = self.route;
        if count <= self.piece && route.is_straight(index, count) {
            return self.pieces.along(&route.item(group, index), &route.along, count, position as u64, stack);
        }
        let lines = route.transposed_line.map_or(0, |line| count / line);
        if (2..2 * TURNING_LINES).contains(&lines) && self.is_light {
            return self.in_turns(group, index..index + count, position, stack);
        }
        if self.gathers(count, 1) {
            return self
                .pieces
                .gathered(&Tile { route, group, items: index..index + count, position, width: 1 }, stack);
        }
        let half = count.next_power_of_two() / 2;
        let left = |stack: &mut Stack| self.along(group, index, half, position, stack);
        let right = |stack: &mut Stack| self.along(group, index + half, count - half, position + half, stack);
        self.push_both(count >= 2 * GRAIN, stack, left, right);
        self.pieces.join_top(stack, 1);
    }

    /// Pushes what `first` does, and then what `second` does.
    #[inline]
    fn push_both(
        &self,
        in_parallel: bool,
        stack: &mut Stack,
        first: impl FnOnce(&mut Stack) + Send,
        second: impl FnOnce(&mut Stack) + Send,
    ) {
        if !in_parallel {
            first(stack);
            return second(stack);
        }
        let mut other = self.pieces.stack();
        rayon::join(|| first(stack), || second(&mut other));
        stack.extend(&other, 0, other.len());
    }

    /// The same for `items` whose lines lie side by side in memory. It takes their chunks row by row, and then joins those.
    fn in_turns(&self, group: &Place, items: Range<usize>, position: usize, stack: &mut Stack) {
        let (line, mut chunks) = (self.route.transposed_line.expect("the lines lie side by side"), self.pieces.stack());
        let rows = 0..line.div_ceil(CHUNK);
        self.push_chunks(group, (&items, position), line, rows.clone(), &mut chunks);
        let mut places = vec![0; chunks.len()];
        chunk_starts(items.len(), line, rows).enumerate().for_each(|(place, first)| places[first / CHUNK] = place);
        let below = stack.len();
        for (chunk, &place) in places.iter().enumerate() {
            stack.extend(&chunks, place, 1);
            (0..chunk.trailing_ones()).for_each(|_| self.pieces.join_top(stack, 1));
        }
        (below + 1..stack.len()).for_each(|_| self.pieces.join_top(stack, 1));
    }

    /// Pushes the node of each chunk of `items` that starts in these `rows` of a `line`, in the order of `chunk_starts`.
    fn push_chunks(
        &self,
        group: &Place,
        (items, position): (&Range<usize>, usize),
        line: usize,
        rows: Range<usize>,
        stack: &mut Stack,
    ) {
        if rows.len() > 1 && rows.len() * CHUNK * items.len().div_ceil(line) >= 2 * GRAIN {
            let middle = rows.start + rows.len() / 2;
            let part = |rows| move |stack: &mut Stack| self.push_chunks(group, (items, position), line, rows, stack);
            return self.push_both(true, stack, part(rows.start..middle), part(middle..rows.end));
        }
        for first in chunk_starts(items.len(), line, rows) {
            self.along(group, items.start + first, CHUNK.min(items.len() - first), position + first, stack);
        }
    }

    /// Pushes the trees over `rows` of `width` neighbouring groups, from the one at `group` on.
    pub fn across(&self, group: &Place, width: usize, rows: Range<usize>, stack: &mut Stack) {
        let (route, count) = (self.route, rows.len());
        let (index, position, is_straight) = match self.rows {
            Rows::From(first) => (first + rows.start, rows.start, route.is_straight(first + rows.start, count)),
            Rows::Listed(order) => (order[rows.start] as usize, order[rows.start] as usize, count == 1),
        };
        if count * width <= RADIX * self.piece && is_straight {
            return self.pieces.across(&route.item(group, index), route, position..position + count, width, stack);
        }
        if matches!(self.rows, Rows::From(_)) && self.gathers(count, width) {
            return self.pieces.gathered(&Tile { route, group, items: index..index + count, position, width }, stack);
        }
        let middle = rows.start + count.next_power_of_two() / 2;
        let upper = |stack: &mut Stack| self.across(group, width, rows.start..middle, stack);
        let lower = |stack: &mut Stack| self.across(group, width, middle..rows.end, stack);
        self.push_both(count * width >= 16 * GRAIN, stack, upper, lower);
        self.pieces.join_top(stack, width);
    }
}

/// The first item of each chunk of so many `items` that starts in these `rows` of a `line`. A row is a chunk long.
fn chunk_starts(items: usize, line: usize, rows: Range<usize>) -> impl Iterator<Item = usize> {
    rows.flat_map(move |row| {
        (0..items).step_by(line).filter_map(move |line_start| {
            Some((line_start + row * CHUNK).next_multiple_of(CHUNK))
                .filter(|&first| first < items.min(line_start + line))
        })
    })
}
