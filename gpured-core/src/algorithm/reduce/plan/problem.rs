use super::workload::Workload;
use crate::algorithm::Target;
use crate::algorithm::loads::Storage;
use crate::algorithm::reduce::tuning::Tuning;
use crate::job::{Dimension, DimensionOrder, IterationSpace, PerOperand};
use crate::schedule::{Access, Intermediate, List, Reading};

/// What the planners of all kernels start from.
pub struct Problem<'a> {
    pub space: &'a IterationSpace,
    pub operands: PerOperand<Storage>,
    pub list: List,
    pub intermediate: Option<Intermediate>,
    pub workload: Workload,
    pub target: Target,
    pub tuning: &'static Tuning,
    /// Whether the call has one group, so that the thread that delivers it can tell the host.
    pub has_one_group: bool,
}

impl<'a> Problem<'a> {
    /// The bytes between neighbouring places, in the array where those lie furthest apart.
    pub fn pitch(&self, dimension: &Dimension) -> usize {
        let bytes = |(operand, stride): (&Storage, &isize)| operand.size * stride.unsigned_abs();
        self.operands.iter().zip(&dimension.strides).map(bytes).max().unwrap_or(0)
    }

    /// A reading of all the items.
    #[inline]
    pub fn reading(
        &self,
        outer: DimensionOrder<'a>,
        accesses: PerOperand<Access>,
        resident_blocks: usize,
    ) -> Reading<'a> {
        let (space, list, outlined) = (self.space, self.list, self.workload.is_outlined());
        let (inner, items) = (space.inner.iter().collect(), space.groups * space.length);
        Reading {
            space,
            outer,
            inner,
            accesses,
            list,
            intermediate: self.intermediate,
            items,
            outlined,
            resident_blocks,
        }
    }
}
