//! Where on the GPU a call finds what it reads, and which of that may have failed.

use super::builder::Schedule;
use super::foreign::ForeignUses;
use super::launch::Access;
use super::pipeline::Pipeline;
use super::region::Region;
use crate::error::Result;
use crate::job::{BindingsView, Operand, Origin, PerOperand};
use crate::memory::{Allocation, Array, Vectors};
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
        Origin::Counter | Origin::List(..) | Origin::Stage(..) => 0,
    }
}

impl Schedule<'_> {
    /// The memory of each buffer that it reads, and whose failure it would pass on.
    pub(super) fn fallible_inputs(&self) -> impl Iterator<Item = &Allocation> {
        self.allocations(|_| true)
    }

    /// The same, of only those lists that are `wanted`.
    #[inline]
    fn allocations(&self, wanted: impl Fn(&&Vectors<'_>) -> bool) -> impl Iterator<Item = &Allocation> {
        let of_pipeline = self.pipelines().flat_map(|Pipeline { bindings, .. }| {
            let operands = bindings.operands.iter().map(|operand| operand.origin.array()?.allocation());
            operands.chain(bindings.tables().map(|(table, _)| table.allocation()))
        });
        let lists = self.pipelines().filter_map(|pipeline| pipeline.bindings.operands.first()?.origin.list());
        let others = self.arrays.iter().filter(|input| input.can_have_failed).map(|input| input.array.allocation());
        lists.filter(wanted).flat_map(Vectors::allocations).chain(of_pipeline.chain(others).flatten())
    }

    /// The addresses of the statuses that are in use among those.
    #[inline]
    pub(super) fn statuses(&self, queue: &Queue<'_>) -> SmallVec<[u64; 2]> {
        let mut statuses = SmallVec::<[u64; 2]>::new();
        self.allocations(|vectors| vectors.can_have_failed || queue.is_capturing()).for_each(|allocation| {
            // Neighbouring vectors of a list are often parts of one buffer.
            let status = allocation.status(queue).map(|status| status.address());
            if let Some(status) = status.filter(|status| statuses.last() != Some(status)) {
                statuses.push(status);
            }
        });
        if !self.steps.is_empty() {
            statuses.sort_unstable();
            statuses.dedup();
        }
        statuses
    }
}

/// Puts `env` in the place of the captures of `pipeline`, if those are in the `table`.
#[inline]
fn replace_env(table: &mut [u64], pipeline: Pipeline<'_>, place: Address, env: Option<&[u8]>) {
    if let Some(env) = env.filter(|_| pipeline.has_env_in_memory()) {
        bytemuck::cast_slice_mut(table)[Region::of(place).1 as usize..][..env.len()].copy_from_slice(env);
    }
}

#[derive(Default)]
pub struct Inputs<'a> {
    /// The address of item 0 of each operand.
    pub bases: PerOperand<u64>,
    /// The same for each step.
    pub step_bases: Vec<PerOperand<u64>>,
    /// Stands in for the captures, and then the same for each step.
    pub env: Option<Vec<u8>>,
    pub step_envs: Vec<Option<Vec<u8>>>,
    /// Where in the table the addresses of a list's vectors are.
    pub list: Address,
    /// The address of each of the schedule's other arrays.
    pub arrays: SmallVec<[u64; 2]>,
    pub foreign: ForeignUses<'a>,
    /// Host data, uploaded for this call.
    copies: Vec<Allocation>,
    /// The sources of some of those, each with the address of its copy.
    uploaded: Vec<(Array<'a>, u64)>,
}

impl<'a> Inputs<'a> {
    /// Uploads what is on the host, and adds the addresses of a list's vectors to the schedule's table.
    #[inline]
    pub fn new(queue: &Queue<'_>, schedule: &mut Schedule<'a>) -> Result<Self> {
        let mut inputs = Self::default();
        let forms = schedule.launches.iter().flat_map(|launch| &launch.variant.form);
        let reads_padding = forms.flat_map(|form| &form.accesses).any(Access::reads_padding);
        if let Some(pipeline @ Pipeline { bindings, .. }) = schedule.pipeline {
            if let Some(vectors) = bindings.operands[0].origin.list() {
                inputs.list = schedule.table([]);
                inputs.list_vectors(queue, vectors, reads_padding, &mut schedule.table)?;
            }
            inputs.bases = inputs.bases_of(queue, bindings, reads_padding)?;
            inputs.env = inputs.env_of(queue, bindings)?;
            replace_env(&mut schedule.table, pipeline, Address::default(), inputs.env.as_deref());
        }
        for step in &schedule.steps {
            let bases = inputs.bases_of(queue, step.pipeline.bindings, reads_padding)?;
            let env = inputs.env_of(queue, step.pipeline.bindings)?;
            replace_env(&mut schedule.table, step.pipeline, step.env, env.as_deref());
            inputs.step_bases.push(bases);
            inputs.step_envs.push(env);
        }
        for input in &schedule.arrays {
            let address = inputs.locate_once(queue, &input.array, false)?;
            inputs.arrays.push(address);
        }
        Ok(inputs)
    }

    #[inline]
    fn bases_of(
        &mut self,
        queue: &Queue<'_>,
        bindings: BindingsView<'a>,
        reads_padding: bool,
    ) -> Result<PerOperand<u64>> {
        let mut bases = PerOperand::new();
        for operand in bindings.operands {
            let copy = match operand.origin {
                Origin::Array(array) if array.is_on_gpu() => self.locate(queue, &array, reads_padding)?,
                Origin::Array(array) => self.locate_once(queue, &array.part(operand.layout.reach()), reads_padding)?,
                Origin::List(..) | Origin::Counter => 0,
                Origin::Stage(..) => unreachable!("stages are collected before a job runs"),
            };
            bases.push(base_of(operand, copy));
        }
        Ok(bases)
    }

    /// The captures with the addresses of copies of their tables, if any of those is on the host.
    #[inline]
    fn env_of(&mut self, queue: &Queue<'_>, bindings: BindingsView<'a>) -> Result<Option<Vec<u8>>> {
        let mut env = None;
        for (table, place) in bindings.tables() {
            let address = self.locate_once(queue, &table, false)?.to_le_bytes();
            if !table.is_on_gpu() {
                env.get_or_insert_with(|| bindings.env.to_vec())[place..][..address.len()].copy_from_slice(&address);
            }
        }
        Ok(env)
    }

    fn list_vectors(
        &mut self,
        queue: &Queue<'_>,
        vectors: &Vectors<'a>,
        reads_padding: bool,
        table: &mut Vec<u64>,
    ) -> Result<()> {
        if vectors.are_ready(reads_padding) && !queue.is_capturing() {
            table.extend_from_slice(vectors.addresses());
            return Ok(());
        }
        let mut last = None;
        for vector in vectors.iter() {
            // Neighbouring vectors are often parts of one buffer, which is made ready once.
            let buffer = vector.allocation().map(std::ptr::from_ref);
            let is_ready = buffer.is_some() && buffer == last;
            table.push(if is_ready { vector.address() } else { self.locate(queue, &vector, reads_padding)? });
            last = buffer;
        }
        Ok(())
    }

    /// As [`Self::locate`], for an array that other launches may read too, and that should cross the bus only once.
    fn locate_once(&mut self, queue: &Queue<'_>, array: &Array<'a>, reads_padding: bool) -> Result<u64> {
        let is_same = |(known, _): &&(Array<'_>, u64)| known.is_same_as(array);
        match self.uploaded.iter().find(is_same) {
            Some(&(_, address)) => Ok(address),
            None if array.is_on_gpu() => self.locate(queue, array, reads_padding),
            None => self.locate(queue, array, reads_padding).inspect(|&address| self.uploaded.push((*array, address))),
        }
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
