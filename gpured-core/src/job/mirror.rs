//! A GPU job's data on the host, so that the CPU can repeat the job.

use super::bindings::{CallDevice, Operand, Origin};
use super::groups::{Boundaries, Groups};
use super::{Job, Producer, TypedJob};
use crate::error::{Error, Result};
use crate::memory::{Array, CheckedCopy, HostCopy, OffsetArray, Offsets};
use gpured_lang::with_host_copies;

/// Below this many items one thread does the work, which saves starting the others.
const PARALLEL_FROM: usize = 1 << 20;

impl<I: Producer> TypedJob<'_, I> {
    /// Has `work` run this job on the CPU, over copies of its data.
    pub fn on_host(&self, work: &mut (dyn FnMut(&TypedJob<'_, I>) -> Result<()> + Send)) -> Result<()> {
        let input = self.input;
        on_host(&self.job, &mut |job| {
            work(&TypedJob { input, job: Job { bindings: job.bindings.reborrow(), groups: job.groups.clone() } })
        })
    }
}

fn on_host(job: &Job<'_>, work: &mut (dyn FnMut(&Job<'_>) -> Result<()> + Send)) -> Result<()> {
    let copies = job.bindings.operands.iter().map(copies_of).collect::<Result<Vec<_>>>()?;
    let arrays: Vec<Vec<Array<'_>>> =
        copies.iter().map(|copies| copies.iter().map(HostCopy::array).collect()).collect();
    let mut bindings = job.bindings.reborrow();
    bindings.device = CallDevice::default();
    for (operand, arrays) in bindings.operands.iter_mut().zip(&arrays) {
        operand.origin = match operand.origin {
            Origin::Array(_) => Origin::Array(arrays[0]),
            Origin::Counter => Origin::Counter,
            Origin::List(_, element) => Origin::List(arrays, element),
        };
    }
    let mut groups = job.groups.clone();
    if let Groups::Ragged { boundaries, .. } = &mut groups
        && let Boundaries::Checked(Offsets { copy: CheckedCopy::Gpu(copy), .. }) = *boundaries
    {
        // The CPU downloads plain offsets itself.
        *boundaries = Boundaries::Unchecked(OffsetArray::in_bytes(copy.offsets.array(), copy.integer)?);
    }

    let tables: Vec<_> = job.bindings.view().tables().filter_map(|table| table.gpu_array()).collect();
    let copies = tables.iter().map(|&table| HostCopy::of(table)).collect::<Result<Vec<_>>>()?;
    let moves: Vec<_> =
        tables.iter().zip(&copies).map(|(table, copy)| (table.address(), copy.array().address())).collect();
    let (threads, job) = (usize::from(job.bindings.items() < PARALLEL_FROM), Job { bindings, groups });
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_scoped(
            // SAFETY: the copies outlive the pool. Its threads run only translated code, which keeps no reference.
            |thread| unsafe { with_host_copies(&moves, || thread.run()) },
            |pool| pool.install(|| work(&job)),
        )
        .map_err(|error| Error::Unavailable { reason: format!("cannot start threads for GPURED_CHECK: {error}") })?
}

fn copies_of(operand: &Operand<'_>) -> Result<Vec<HostCopy>> {
    match operand.origin {
        // SAFETY: the copy takes the array's place under the same layout.
        Origin::Array(array) => Ok(vec![unsafe { HostCopy::of_part(array, operand.layout.reach()) }?]),
        origin => origin.arrays().iter().map(|&vector| HostCopy::of(vector)).collect(),
    }
}
