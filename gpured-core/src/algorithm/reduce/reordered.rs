//! Groups whose operator takes its items in any order, which may as well be that of memory.

use crate::algorithm::nearness::{continuing, memory_order, places};
use crate::job::{Dimension, DimensionOrder, Dimensions, GroupLayout, IterationSpace, Job};

/// The groups of `job` with their items in that order; `None` unless they span several whole dimensions.
#[inline]
pub fn space(job: &Job<'_>) -> Option<IterationSpace> {
    let (GroupLayout::Regular(spaces), None) = (&job.groups, job.bindings.list()) else { return None };
    let [space] = &spaces[..] else { return None };
    if space.inner.len() == 1 || space.first != 0 || space.step != 0 || space.length != places(&space.inner) {
        return None;
    }
    let mut sorted: DimensionOrder<'_> = space.inner.iter().collect();
    sorted.sort_by_key(|dimension| memory_order(dimension, &job.bindings.operands));
    let (mut inner, mut rest) = (Dimensions::new(), &sorted[..]);
    while !rest.is_empty() {
        let merged = rest.split_off(..continuing(rest))?;
        inner.push(Dimension { extent: places(merged.iter().copied()), ..merged[0].clone() });
    }
    Some(IterationSpace { inner, ..space.clone() })
}
