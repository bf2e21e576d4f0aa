//! Groups that each start one item after the last share their subtrees, as in `reduce/windows.cuh`.

use super::folds::Folds;
use super::groups::Deliver;
use super::tree::Tree;
use crate::algorithm::host::share_out;
use crate::error::Result;
use std::ops::Range;

/// From so many items in a window, and as many windows in a line, sharing beats a tree for each.
pub const LEAST_OVERLAP: usize = 64;

/// The fewest windows of a task.
const STRETCH: usize = 8192;

/// The groups of the route's space start along its outer dimension `sliding`.
pub fn run<N: Copy + Send>(
    folds: &dyn Folds<N>,
    tree: &Tree<'_, '_, N>,
    sliding: usize,
    deliver: Deliver<'_, N>,
) -> Result<()> {
    let (route, space) = (tree.route, tree.route.space);
    let (width, along) = (space.length, &space.outer[sliding]);
    let others: Vec<_> = space.outer.iter().filter(|&dimension| !std::ptr::eq(dimension, along)).collect();
    let stretch = STRETCH.max(2 * width);
    let stretches = along.extent.div_ceil(stretch);
    share_out(
        0..space.groups / along.extent * stretches,
        &|tasks| tasks.len() * stretch.min(along.extent),
        &|mut tasks| {
            let mut scratch = Vec::new();
            tasks.try_for_each(|task| {
                let ((start, output), first) = (route.locate(&others, task / stretches), task % stretches * stretch);
                let count = stretch.min(along.extent - first);
                let leaves =
                    (first..first + count + width - 1).map(|item| tree.along(&start, item, 1, 0, &mut scratch));
                deliver(
                    output + first * along.output_stride,
                    along.output_stride,
                    Some(&roots(folds, leaves.collect(), width)),
                )
            })
        },
    )
}

/// The tree over each window of `level`, which starts as the leaves.
fn roots<N: Copy>(folds: &dyn Folds<N>, mut level: Vec<N>, width: usize) -> Vec<N> {
    let (count, mut tails, mut rights) = (level.len() + 1 - width, Vec::new(), Vec::new());
    for size in (0..=width.ilog2()).map(|bit| 1 << bit) {
        let in_larger = width & !(2 * size - 1);
        if width & size != 0 {
            let mut subtrees = level[in_larger..][..count].to_vec();
            if !tails.is_empty() {
                folds.join(&mut subtrees, &tails);
            }
            tails = subtrees;
        }
        // The operator may panic, so it joins only what some window has. With few windows that is not every place.
        let needed = |start: usize| start..start + if count >= 2 * size { count + in_larger - 2 * size } else { count };
        for Range { start, end } in (0..in_larger).step_by(if count >= 2 * size { width } else { 2 * size }).map(needed)
        {
            rights.clear();
            rights.extend_from_slice(&level[start + size..end + size]);
            folds.join(&mut level[start..end], &rights);
        }
    }
    tails
}
