//! Items that lie on many short lines, whose leaves are gathered before they are joined.

use super::route::Route;
use crate::algorithm::host::Place;
use crate::algorithm::patches::{Corner, Patch, Side, Sides, for_each_patch};
use std::convert::Infallible;
use std::ops::Range;

/// Some items of each of a few neighbouring groups, in a space of several inner dimensions.
pub struct Tile<'a, 'r> {
    pub route: &'a Route<'r>,
    /// Where the first group starts.
    pub group: &'a Place,
    /// Of the inner dimensions. There is at least one.
    pub items: Range<usize>,
    /// That of the first of those.
    pub position: usize,
    pub width: usize,
}

impl Tile<'_, '_> {
    /// Visits patches that have each item once. Its slot is its row times the width, plus its column.
    pub fn for_each_patch(&self, visit: &mut dyn FnMut(&Patch<'_>)) {
        let Self { route, group, ref items, position, width } = *self;
        let side = |line, extent, slot_step, position_step| Side {
            extent,
            line,
            slot_step,
            position_step,
            cost: line.pitch(),
        };
        let mut index = items.start;
        // Each turn takes the largest block that starts at `index`.
        while index < items.end {
            let (mut sides, mut step) = (Sides::new(), 1);
            for (dimension, line) in route.space.inner.iter().zip(route.inner_lines()) {
                let extent = (dimension.extent - index / step % dimension.extent).min((items.end - index) / step);
                if extent > 0 {
                    sides.push(side(line, extent, step * width, step));
                    step *= extent;
                }
                if extent < dimension.extent {
                    break;
                }
            }
            sides.extend((width > 1).then(|| side(&route.across, width, 1, 0)));
            let row = index - items.start;
            let corner = Corner {
                place: route.item(group, index),
                slot: row * width,
                position: position.wrapping_add(row) as u64,
            };
            let Ok(()) = for_each_patch::<Infallible>(corner, sides, &mut |patch| {
                visit(patch);
                Ok(())
            });
            index += step;
        }
    }
}
