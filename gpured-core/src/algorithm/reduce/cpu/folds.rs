//! The lowest levels of the tree, which the caller supplies: they alone know the operator and the input.

use super::route::Route;
use super::tile::Tile;
use crate::algorithm::host::Line;
use std::ops::Range;

/// The nodes that one step joins: two levels of the tree.
pub const RADIX: usize = 4;

pub trait Folds<N>: Sync {
    /// Whether it folds the items of a group into one node, so that no level of nodes need fit the cache.
    fn keeps_one_node(&self) -> bool;

    /// The tree over `count` >= 1 items on a line from `first`. `scratch` is room to work in.
    fn along(&self, first: &[u64], line: &Line, count: usize, position: u64, scratch: &mut Vec<N>) -> N;

    /// Sets `roots` to the trees of `width` neighbouring groups over their `rows`, which lie on a line from `first`.
    fn across(&self, first: &[u64], route: &Route<'_>, rows: Range<usize>, width: usize, roots: &mut Vec<N>);

    /// Sets `roots` to the trees over the items of `tile`.
    fn gathered(&self, tile: &Tile<'_, '_>, roots: &mut Vec<N>);

    /// Makes each of `left` the parent of itself and its counterpart in `right`.
    fn join(&self, left: &mut [N], right: &[N]);
}
