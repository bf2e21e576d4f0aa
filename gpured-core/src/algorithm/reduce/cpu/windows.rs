//! Groups that each start one item after the last share their subtrees, as in `reduce/windows.cuh`.

use super::nodes::Stack;
use super::pieces::Pieces;
use super::sinks::{Deliver, deliver_all};
use super::tree::Tree;
use crate::algorithm::host::share_out;
use crate::error::Result;
use std::ops::Range;

/// From so many items in a window, and as many windows in a line, sharing beats a tree for each.
pub const LEAST_OVERLAP: usize = 64;

/// The fewest windows of a task.
const STRETCH: usize = 8192;

/// The groups of the route's space start along its outer dimension `sliding`.
pub fn run(tree: &Tree<'_, '_>, sliding: usize, deliver: Deliver<'_>) -> Result<()> {
    let (route, space) = (tree.route, tree.route.space);
    let (width, along) = (space.length, &space.outer[sliding]);
    let others: Vec<_> = space.outer.iter().filter(|&dimension| !std::ptr::eq(dimension, along)).collect();
    let stretch = STRETCH.max(2 * width);
    let stretches = along.extent.div_ceil(stretch);
    share_out(
        0..space.groups / along.extent * stretches,
        &|tasks| tasks.len() * stretch.min(along.extent),
        &|mut tasks| {
            tasks.try_for_each(|task| {
                let ((start, output), first) = (route.locate(&others, task / stretches), task % stretches * stretch);
                let count = stretch.min(along.extent - first);
                let mut leaves = tree.pieces.stack();
                (first..first + count + width - 1).for_each(|item| tree.along(&start, item, 1, 0, &mut leaves));
                let output = output + first * along.output_stride;
                deliver_all(deliver, output, along.output_stride, &mut roots(tree.pieces, leaves, width))
            })
        },
    )
}

/// The tree over each window of `level`, which starts as the leaves.
fn roots(pieces: &Pieces<'_>, mut level: Stack, width: usize) -> Stack {
    let (count, mut tails, mut copies) = (level.len() + 1 - width, pieces.stack(), pieces.stack());
    for size in (0..=width.ilog2()).map(|bit| 1 << bit) {
        let in_larger = width & !(2 * size - 1);
        if width & size != 0 {
            copies.extend(&level, in_larger, count);
            if tails.len() > 0 {
                copies.extend(&tails, 0, count);
                pieces.join_top(&mut copies, count);
                tails.pop(count);
            }
            std::mem::swap(&mut tails, &mut copies);
        }
        // The operator may panic, so it joins only what some window has. With few windows that is not every place.
        let needed = |start: usize| start..start + if count >= 2 * size { count + in_larger - 2 * size } else { count };
        for Range { start, end } in (0..in_larger).step_by(if count >= 2 * size { width } else { 2 * size }).map(needed)
        {
            let (len, top) = (end - start, level.len());
            copies.extend(&level, start + size, len);
            level.extend(&copies, 0, len);
            pieces.join(&mut level, start, top, len);
            level.pop(len);
            copies.pop(len);
        }
    }
    tails
}
