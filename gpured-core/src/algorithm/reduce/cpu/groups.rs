//! Shares the groups of a job among rayon's threads.

use super::nodes::Nodes;
use super::pieces::Pieces;
use super::route::Route;
use super::sinks::{Deliver, Shifted, deliver_all};
use super::steps::Steps;
use super::tree::{Rows, Tree};
use super::windows;
use crate::algorithm::host::share_out;
use crate::algorithm::offsets;
use crate::error::Result;
use crate::job::{Cut, CutBy, GroupLayout, Job, ProgressMeter};
use std::ops::Range;

/// Reduces each group of `job`, whose data is all on the host and which has no keys, and delivers it once.
pub fn run(steps: &dyn Steps, job: &Job<'_>, deliver: Deliver<'_>) -> Result<()> {
    let (space, boundaries, count) = match &job.groups {
        GroupLayout::Regular(spaces) => {
            let items = spaces.iter().map(|space| space.groups * space.length).sum();
            let meter = ProgressMeter::new(&job.bindings, items);
            let pieces = &Pieces::new(steps, meter.as_ref());
            return spaces.iter().try_for_each(|space| {
                let route = Route::new(&job.bindings, space, job.bindings.list());
                let (tree, deliver) = (Tree::new(pieces, &route), Shifted(deliver, space.first_output));
                let overlaps =
                    |&sliding: &usize| space.outer[sliding].extent.min(space.length) >= windows::LEAST_OVERLAP;
                match space.sliding().filter(|sliding| overlaps(sliding) && !pieces.uses_positions()) {
                    Some(sliding) => windows::run(&tree, sliding, &deliver),
                    None => regular(&tree, &deliver),
                }
            });
        }
        GroupLayout::Ragged { space, boundaries, count } => (space, *boundaries, *count),
        GroupLayout::Cut(layout) => {
            let CutBy::Segments(boundaries) = layout.by else { unreachable!("the job has no keys") };
            return cut(steps, job, layout, &offsets::on_host(boundaries, layout.space.length)?, None, deliver);
        }
    };
    let route = Route::new(&job.bindings, space, None);
    let vectors = job.bindings.list();
    let offsets = &*offsets::on_host(boundaries, space.length)?;
    let items = |groups: &Range<usize>| (offsets[groups.end] - offsets[groups.start]) as usize;
    let first_position = boundaries.first_position();
    let position = |group: usize| first_position.map_or(0, |first| first.wrapping_add(offsets[group]) as usize);
    let meter = ProgressMeter::new(&job.bindings, items(&(0..count)));
    let pieces = &Pieces::new(steps, meter.as_ref());
    share_out(0..count, &items, &|groups| {
        let (tree, mut stack, mut start) = (Tree::new(pieces, &route), pieces.stack(), route.origin().clone());
        groups.into_iter().try_for_each(|group| {
            let (mut first, length) = (offsets[group] as usize, items(&(group..group + 1)));
            if let Some(vectors) = vectors {
                (start[0], first) = (vectors.addresses()[group], 0);
            }
            if length > 0 {
                tree.along(&start, first, length, position(group), &mut stack);
            }
            deliver_all(deliver, group, 1, &mut stack)
        })
    })
}

/// Reduces the groups that valid `offsets` make of the places along a cut axis, which they take in `order` if there is one.
pub fn cut(
    steps: &dyn Steps,
    job: &Job<'_>,
    cut: &Cut<'_>,
    offsets: &[u64],
    order: Option<&[u64]>,
    deliver: Deliver<'_>,
) -> Result<()> {
    let (pieces, route) = (&Pieces::new(steps, None), Route::new(&job.bindings, &cut.space, job.bindings.list()));
    let reads_along = order.is_none() && !route.reads_across && job.bindings.list().is_none();
    let (columns, output_stride) = (route.columns().extent, route.columns().output_stride);
    let width = if reads_along { 1 } else { Tree::new(pieces, &route).strip_width().min(columns) };
    let row_strips = columns.div_ceil(width);
    // A task is one group in one strip.
    let rows_before = |task: usize| task / cut.count * cut.space.length + offsets[task % cut.count] as usize;
    let items = |tasks: &Range<usize>| (rows_before(tasks.end) - rows_before(tasks.start)) * width;
    share_out(0..cut.space.groups / columns * row_strips * cut.count, &items, &|tasks| {
        let (tree, mut stack) = (Tree::new(pieces, &route), pieces.stack());
        tasks.into_iter().try_for_each(|task| {
            let (strip, group) = (task / cut.count, task % cut.count);
            let (column, rows) = (strip % row_strips * width, offsets[group] as usize..offsets[group + 1] as usize);
            let (start, output) = route.group(strip / row_strips * columns + column);
            let (output, width) = (output + group * cut.output_stride, width.min(columns - column));
            if rows.is_empty() {
                return (0..width).try_for_each(|column| deliver.take(output + column * output_stride, 1, Nodes::NONE));
            } else if reads_along {
                tree.along(&start, rows.start, rows.len(), 0, &mut stack);
            } else {
                let tree = tree.over(order.map_or(Rows::From(rows.start), |order| Rows::Listed(&order[rows.clone()])));
                tree.across(&start, width, 0..rows.len(), &mut stack);
            }
            deliver_all(deliver, output, output_stride, &mut stack)
        })
    })
}

fn regular(tree: &Tree<'_, '_>, deliver: Deliver<'_>) -> Result<()> {
    let route = tree.route;
    let (groups, length) = (route.space.groups, route.space.length);
    if length == 0 {
        return (0..groups).try_for_each(|group| deliver.take(group, 1, Nodes::NONE));
    }
    if !route.reads_across {
        return share_out(0..groups, &|groups| groups.len() * length, &|groups| {
            let mut stack = tree.pieces.stack();
            groups.into_iter().try_for_each(|group| {
                let (start, output) = route.group(group);
                let first = route.space.first + group * route.space.step;
                tree.along(&start, first, length, 0, &mut stack);
                deliver_all(deliver, output, 1, &mut stack)
            })
        });
    }
    let (columns, width) = (route.columns().extent, tree.strip_width());
    let (row_strips, output_stride) = (columns.div_ceil(width), route.columns().output_stride);
    share_out(0..groups / columns * row_strips, &|strips| strips.len() * width.min(columns) * length, &|strips| {
        let mut stack = tree.pieces.stack();
        strips.into_iter().try_for_each(|strip| {
            // Strips that share their memory follow each other.
            let (strip, among) = (strip / route.interleaved, strip % route.interleaved);
            let (row, column) = (strip / row_strips * route.interleaved + among, strip % row_strips * width);
            let (start, output) = route.group(row * columns + column);
            tree.across(&start, width.min(columns - column), 0..length, &mut stack);
            deliver_all(deliver, output, output_stride, &mut stack)
        })
    })
}
