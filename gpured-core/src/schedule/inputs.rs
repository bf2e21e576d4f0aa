//! Where on the GPU a call finds what it reads, and which of that may have failed.

use super::builder::Schedule;
use super::foreign::ForeignUses;
use super::launch::Access;
use super::pipeline::Pipeline;
use crate::error::Result;
use crate::job::{Operand, Origin, PerOperand};
use crate::memory::{Allocation, Array};
use gpured_driver::Queue;
use gpured_kernels::Address;
use smallvec::SmallVec;

/// The address of item 0 of an operand's array. Of a host array only the part that the view reaches goes to the GPU, at
/// `copy`, so that item 0 may lie before it.
#[inline]
pub fn base_of(operand: &Operand<'_>, copy: u64) -> u64 {
    match operand.origin {
        Origin::Array(array) if array.is_on_gpu() => array.address(),
        Origin::Array(array) => copy.wrapping_sub((operand.layout.reach().start * array.element().size) as u64),
        Origin::Counter | Origin::List(..) => 0,
    }
}

impl Schedule<'_> {
    /// The memory of each buffer that it reads, and whose failure it would pass on.
    pub(super) fn fallible_inputs(&self) -> impl Iterator<Item = &Allocation> {
        let of_pipeline = self.pipeline.iter().flat_map(|Pipeline { bindings, .. }| {
            let operands = bindings.operands.iter().flat_map(|operand| operand.origin.arrays()).map(Array::allocation);
            operands.chain(bindings.tables().map(|table| table.allocation.as_ref()))
        });
        let others = self.arrays.iter().filter(|input| input.can_have_failed).map(|input| input.array.allocation());
        of_pipeline.chain(others).flatten()
    }

    /// The addresses of the statuses that are in use among those.
    #[inline]
    pub(super) fn statuses(&self, queue: &Queue<'_>) -> SmallVec<[u64; 2]> {
        let mut statuses = SmallVec::<[u64; 2]>::new();
        self.fallible_inputs().for_each(|allocation| {
            // Neighbouring vectors of a list are often parts of one buffer.
            let status = allocation.status(queue).map(|status| status.address());
            if let Some(status) = status.filter(|status| statuses.last() != Some(status)) {
                statuses.push(status);
            }
        });
        statuses
    }
}

#[derive(Default)]
pub struct Inputs<'a> {
    /// The address of item 0 of each operand.
    pub bases: PerOperand<u64>,
    /// Where in the table the addresses of a list's vectors are.
    pub list: Address,
    /// The address of each of the schedule's other arrays.
    pub arrays: SmallVec<[u64; 2]>,
    pub foreign: ForeignUses<'a>,
    /// Host data, uploaded for this call.
    copies: Vec<Allocation>,
}

impl<'a> Inputs<'a> {
    /// Uploads what is on the host, and adds the addresses of a list's vectors to the schedule's table.
    #[inline]
    pub fn new(queue: &Queue<'_>, schedule: &mut Schedule<'a>) -> Result<Self> {
        let mut inputs = Self::default();
        if let Some(Pipeline { bindings, .. }) = schedule.pipeline {
            let mut accesses =
                schedule.launches.iter().flat_map(|launch| &launch.variant.form).flat_map(|form| &form.accesses);
            let reads_padding = accesses.any(Access::reads_padding);
            for operand in bindings.operands {
                let copy = match operand.origin {
                    Origin::Array(array) if array.is_on_gpu() => inputs.locate(queue, &array, reads_padding)?,
                    Origin::Array(array) => inputs.locate(queue, &array.part(operand.layout.reach()), reads_padding)?,
                    Origin::List(vectors, _) => {
                        inputs.list = schedule.table([]);
                        schedule.table.reserve(vectors.len());
                        let (mut last, is_idle) = (None, !reads_padding && !queue.is_capturing());
                        for vector in vectors {
                            // Neighbouring vectors are often parts of one buffer, which is made ready once.
                            let buffer = vector.allocation().map(std::ptr::from_ref);
                            let is_ready = buffer.is_some() && (is_idle || buffer == last);
                            schedule.table.push(if is_ready {
                                vector.address()
                            } else {
                                inputs.locate(queue, vector, reads_padding)?
                            });
                            last = buffer;
                        }
                        0
                    }
                    Origin::Counter => 0,
                };
                inputs.bases.push(base_of(operand, copy));
            }
            bindings
                .tables()
                .flat_map(|table| &table.allocation)
                .try_for_each(|table| table.share_with_graph(queue))?;
        }
        for input in &schedule.arrays {
            let address = inputs.locate(queue, &input.array, false)?;
            inputs.arrays.push(address);
        }
        Ok(inputs)
    }

    /// The address of `array` on the GPU, which for a host array is that of a copy. With `reads_padding`, kernels load
    /// the whole vectors around its items, and so perhaps the padding after the last.
    #[inline]
    fn locate(&mut self, queue: &Queue<'_>, array: &Array<'a>, reads_padding: bool) -> Result<u64> {
        self.foreign.add(queue, array.owner())?;
        let (allocation, address) = if array.is_on_gpu() {
            (array.allocation(), array.address())
        } else {
            self.copies.push(array.upload(queue)?);
            (self.copies.last(), self.copies[self.copies.len() - 1].items().address())
        };
        if let Some(allocation) = allocation {
            allocation.share_with_graph(queue)?;
            if reads_padding {
                allocation.clear_padding(queue)?;
            }
        }
        Ok(address)
    }
}
