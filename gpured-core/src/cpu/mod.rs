//! The CPU back end: the one tree on rayon's threads.

mod folds;
mod metered;
mod route;
mod tree;

pub use folds::{Folds, RADIX};
pub use route::{Line, Route};

use crate::error::Result;
use crate::job::{Groups, Job};
use metered::metered;
use std::ops::Range;
use tree::Tree;

/// The items that are worth a task of their own.
const GRAIN: usize = 1 << 15;

/// Takes the roots of groups whose outputs start at one place and lie a stride apart, or `None` for one empty group.
type Deliver<'a, N> = &'a (dyn Fn(usize, usize, Option<&[N]>) -> Result<()> + Sync);

/// Reduces each group of `job`, whose data is all on the host, and delivers it once.
pub fn run<N: Copy + Send>(folds: &dyn Folds<N>, job: &Job<'_>, deliver: Deliver<'_, N>) -> Result<()> {
    let (walk, cuts, count) = match &job.groups {
        Groups::Regular(walks) => {
            let items = walks.iter().map(|walk| walk.groups * walk.length).sum();
            return metered(folds, &job.bindings, items, |folds| {
                walks.iter().try_for_each(|walk| {
                    let route = Route::new(&job.bindings, walk, job.bindings.list());
                    regular(&Tree::new(folds, &route), &|first, stride, roots| {
                        deliver(walk.first_output + first, stride, roots)
                    })
                })
            });
        }
        Groups::Ragged { walk, cuts, count } => (walk, *cuts, *count),
    };
    let route = Route::new(&job.bindings, walk, None);
    let vectors = job.bindings.list();
    let offsets = &*cuts.on_host(walk.length, vectors.unwrap_or_default())?;
    let items = |groups: &Range<usize>| (offsets[groups.end] - offsets[groups.start]) as usize;
    let first_position = cuts.first_position();
    let position = |group: usize| first_position.map_or(0, |first| first.wrapping_add(offsets[group]) as usize);
    metered(folds, &job.bindings, items(&(0..count)), |folds| {
        share_out(0..count, &items, &|groups| {
            let (tree, mut scratch, mut start) = (Tree::new(folds, &route), Vec::new(), route.origin.clone());
            groups.into_iter().try_for_each(|group| {
                let (mut first, length) = (offsets[group] as usize, items(&(group..group + 1)));
                if let Some(vectors) = vectors {
                    (start[0], first) = (vectors[group].address, 0);
                }
                let root = (length > 0).then(|| [tree.along(&start, first, length, position(group), &mut scratch)]);
                deliver(group, 1, root.as_ref().map(|root| &root[..]))
            })
        })
    })
}

fn regular<N: Copy + Send>(tree: &Tree<'_, N>, deliver: Deliver<'_, N>) -> Result<()> {
    let route = tree.route;
    let (groups, length) = (route.walk.groups, route.walk.length);
    if length == 0 {
        return (0..groups).try_for_each(|group| deliver(group, 1, None));
    }
    if !route.reads_across {
        return share_out(0..groups, &|groups| groups.len() * length, &|groups| {
            let mut scratch = Vec::new();
            groups.into_iter().try_for_each(|group| {
                let (start, output) = route.group(group);
                let first = route.walk.first + group * route.walk.step;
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

/// Runs `work` on pieces of `tasks`, in parallel where their `items` are many. It gives the leftmost error.
fn share_out(
    tasks: Range<usize>,
    items: &(dyn Fn(&Range<usize>) -> usize + Sync),
    work: &(dyn Fn(Range<usize>) -> Result<()> + Sync),
) -> Result<()> {
    if tasks.len() < 2 || items(&tasks).saturating_add(tasks.len()) < 2 * GRAIN {
        return work(tasks);
    }
    let middle = tasks.start + tasks.len() / 2;
    let (left, right) =
        rayon::join(|| share_out(tasks.start..middle, items, work), || share_out(middle..tasks.end, items, work));
    left.and(right)
}
