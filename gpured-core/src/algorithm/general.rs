//! General kernels, which take any shape, strides and alignment. One stands in while a tuned kernel compiles.

use super::nearness::places;
use crate::job::{GroupLayout, IterationSpace, Job};

/// The most dimensions across the groups, and within one.
pub const RANK: usize = 8;

/// Each takes room for all dimensions in a kernel's parameters.
const MAX_OPERANDS: usize = 8;

/// A general kernel counts in 32 bits, and would be slower than the compiler on more.
const MAX_ITEMS: usize = 1 << 30;

/// The spaces of `job`, if a general kernel serves it.
#[inline]
pub fn spaces<'a>(job: &'a Job<'_>) -> Option<&'a [IterationSpace]> {
    let fits = |space: &IterationSpace| {
        space.outer.len().max(space.inner.len()) <= RANK
            && space.groups.saturating_mul(space.length.max(1)).max(places(&space.inner)) <= MAX_ITEMS
    };
    match &job.groups {
        GroupLayout::Regular(spaces) if job.bindings.operands.len() <= MAX_OPERANDS && spaces.iter().all(fits) => {
            Some(spaces)
        }
        _ => None,
    }
}
