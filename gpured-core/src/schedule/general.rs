//! Takes the layout of the operands out of a schedule's kernels, so that they serve any rank, strides and alignment.

use super::builder::Schedule;
use super::launch::{Access, List, Spacing};
use crate::job::Operand;

/// The most dimensions across the groups, and within one.
pub const GENERAL_RANK: usize = 8;

impl Access {
    /// For single items of an array, wherever they lie. Without an `item_align` it is for a counter.
    pub fn general(item_align: Option<usize>) -> Self {
        let spacing = Spacing::Strided;
        let array = |align: usize| Self::Array { spacing, align: align.min(16), padded: false, staged: false };
        item_align.map_or(Self::Counter { spacing }, array)
    }
}

impl Schedule<'_> {
    /// Its planner has chosen packs of one item for the launches that read a pipeline's own operands.
    #[cold]
    pub fn generalise(&mut self) {
        let general = |operand: &Operand<'_>| Access::general(operand.origin.element().map(|element| element.align));
        for index in 0..self.launches.len() {
            let Some(operands) = self.pipeline_of(&self.launches[index]).map(|it| it.bindings.operands) else {
                continue;
            };
            let launch = &mut self.launches[index];
            // What an earlier launch has left always lies the same way.
            if launch.traversal.as_ref().is_some_and(|traversal| traversal.intermediate.is_some()) {
                continue;
            }
            let form = launch.variant.form.as_mut().expect("it runs a pipeline");
            form.accesses = operands.iter().map(general).collect();
            // The vectors of a list have one dimension.
            if form.list == List::None {
                launch.fill_rank(GENERAL_RANK);
            }
        }
    }
}
