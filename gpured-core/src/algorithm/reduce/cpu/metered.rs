//! Reports the progress of streamed data, which the CPU reads in place.

use super::folds::Folds;
use super::route::Route;
use super::tile::Tile;
use crate::algorithm::host::Line;
use crate::job::{Bindings, ProgressMeter};
use std::ops::Range;

/// Hands `work`, which reads `total` items, folds that report on them if an input asks for that.
pub fn metered<N, R>(
    folds: &dyn Folds<N>,
    bindings: &Bindings<'_>,
    total: usize,
    work: impl FnOnce(&dyn Folds<N>) -> R,
) -> R {
    let metered = ProgressMeter::new(bindings, total).map(|meter| Metered { folds, meter });
    work(metered.as_ref().map_or(folds, |metered| metered))
}

struct Metered<'a, N> {
    folds: &'a dyn Folds<N>,
    meter: ProgressMeter<'a>,
}

impl<N> Folds<N> for Metered<'_, N> {
    fn keeps_one_node(&self) -> bool {
        self.folds.keeps_one_node()
    }

    fn along(&self, first: &[u64], line: &Line, count: usize, position: u64, scratch: &mut Vec<N>) -> N {
        let root = self.folds.along(first, line, count, position, scratch);
        self.meter.advance(count);
        root
    }

    fn across(&self, first: &[u64], route: &Route<'_>, rows: Range<usize>, width: usize, roots: &mut Vec<N>) {
        self.folds.across(first, route, rows.clone(), width, roots);
        self.meter.advance(rows.len() * width);
    }

    fn gathered(&self, tile: &Tile<'_, '_>, roots: &mut Vec<N>) {
        self.folds.gathered(tile, roots);
        self.meter.advance(tile.items.len() * tile.width);
    }

    fn join(&self, left: &mut [N], right: &[N]) {
        self.folds.join(left, right);
    }
}
