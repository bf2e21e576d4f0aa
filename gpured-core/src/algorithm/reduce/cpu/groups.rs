//! Shares the groups of a job among rayon's threads.

use super::folds::Folds;
use super::metered::metered;
use super::route::Route;
use super::tree::Tree;
use crate::algorithm::host::share_out;
use crate::algorithm::offsets;
use crate::error::Result;
use crate::job::{Groups, Job};
use std::ops::Range;

/// Takes the roots of groups whose outputs start at one place and lie a stride apart, or `None` for one empty group.
type Deliver<'a, N> = &'a (dyn Fn(usize, usize, Option<&[N]>) -> Result<()> + Sync);

/// Reduces each group of `job`, whose data is all on the host, and delivers it once.
pub fn run<N: Copy + Send>(folds: &dyn Folds<N>, job: &Job<'_>, deliver: Deliver<'_, N>) -> Result<()> {
    let (space, boundaries, count) = match &job.groups {
        Groups::Regular(spaces) => {
            let items = spaces.iter().map(|space| space.groups * space.length).sum();
            return metered(folds, &job.bindings, items, |folds| {
                spaces.iter().try_for_each(|space| {
                    let route = Route::new(&job.bindings, space, job.bindings.list());
                    regular(&Tree::new(folds, &route), &|first, stride, roots| {
                        deliver(space.first_output + first, stride, roots)
                    })
                })
            });
        }
        Groups::Ragged { space, boundaries, count } => (space, *boundaries, *count),
    };
    let route = Route::new(&job.bindings, space, None);
    let vectors = job.bindings.list();
    let offsets = &*offsets::on_host(boundaries, space.length, vectors.unwrap_or_default())?;
    let items = |groups: &Range<usize>| (offsets[groups.end] - offsets[groups.start]) as usize;
    let first_position = boundaries.first_position();
    let position = |group: usize| first_position.map_or(0, |first| first.wrapping_add(offsets[group]) as usize);
    metered(folds, &job.bindings, items(&(0..count)), |folds| {
        share_out(0..count, &items, &|groups| {
            let (tree, mut scratch, mut start) = (Tree::new(folds, &route), Vec::new(), route.origin().clone());
            groups.into_iter().try_for_each(|group| {
                let (mut first, length) = (offsets[group] as usize, items(&(group..group + 1)));
                if let Some(vectors) = vectors {
                    (start[0], first) = (vectors[group].address(), 0);
                }
                let root = (length > 0).then(|| [tree.along(&start, first, length, position(group), &mut scratch)]);
                deliver(group, 1, root.as_ref().map(|root| &root[..]))
            })
        })
    })
}

fn regular<N: Copy + Send>(tree: &Tree<'_, '_, N>, deliver: Deliver<'_, N>) -> Result<()> {
    let route = tree.route;
    let (groups, length) = (route.space.groups, route.space.length);
    if length == 0 {
        return (0..groups).try_for_each(|group| deliver(group, 1, None));
    }
    if !route.reads_across {
        return share_out(0..groups, &|groups| groups.len() * length, &|groups| {
            let mut scratch = Vec::new();
            groups.into_iter().try_for_each(|group| {
                let (start, output) = route.group(group);
                let first = route.space.first + group * route.space.step;
                deliver(output, 1, Some(&[tree.along(&start, first, length, 0, &mut scratch)]))
            })
        });
    }
    let (columns, width) = (route.columns().extent, tree.strip_width());
    let (row_strips, output_stride) = (columns.div_ceil(width), route.columns().output_stride);
    share_out(0..groups / columns * row_strips, &|strips| strips.len() * width.min(columns) * length, &|strips| {
        let mut spare = Vec::new();
        strips.into_iter().try_for_each(|strip| {
            let column = strip % row_strips * width;
            let (start, output) = route.group(strip / row_strips * columns + column);
            let roots = tree.across(&start, width.min(columns - column), 0..length, &mut spare);
            let outcome = deliver(output, output_stride, Some(&roots));
            spare.push(roots);
            outcome
        })
    })
}
