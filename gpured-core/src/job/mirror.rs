//! A GPU job's data on the host, so that the CPU can repeat the job.

use super::bindings::{Bindings, CallDevice, Operand, Origin};
use super::groups::{Boundaries, Cut, CutBy, GroupLayout};
use super::keys::Keys;
use super::{Job, Producer, TypedJob};
use crate::error::{Error, Result};
use crate::memory::{Array, CheckedCopy, Groups, HostCopy, Offsets, Vectors};
use gpured_lang::with_host_copies;

/// Below this many items one thread does the work, which saves starting the others.
const PARALLEL_FROM: usize = 1 << 20;

/// Takes a job, and proof that `'s` outlives it.
type WithJob<'w, 's> = &'w mut (dyn for<'j> FnMut(Job<'j>, &'j &'s ()) -> Result<()> + Send);

impl<I: Producer> TypedJob<'_, I> {
    /// Has `work` run this job on the CPU, over copies of its data.
    pub fn on_host(&self, work: &mut (dyn FnMut(&TypedJob<'_, I>) -> Result<()> + Send)) -> Result<()> {
        let input = self.input;
        self.job.on_host(&mut |job, _| work(&TypedJob { input, job }))
    }
}

impl Job<'_> {
    /// Hands `work` this job for the CPU, over copies of its data.
    pub fn on_host<'s>(&'s self, work: WithJob<'_, 's>) -> Result<()> {
        let checked = self.keys().and_then(|keys| keys.source.checked());
        let checked =
            checked.map(|groups| groups.keys_to_vec().map(|keys| Groups::of_keys(keys, groups.count))).transpose()?;
        let of_keys = self.keys().filter(|_| checked.is_none()).map(|keys| &keys.bindings);
        on_host(
            &[&self.bindings].into_iter().chain(of_keys).map(Bindings::reborrow).collect::<Vec<_>>(),
            &mut |copies| {
                let keys = match (self.keys(), &checked) {
                    (Some(keys), None) => Some(keys.over(copies[1].reborrow())),
                    (_, checked) => checked.as_ref().map(|checked| Keys::new(checked, checked.count)).transpose()?,
                };
                work(self.over(copies[0].reborrow(), keys, readable)?, &&())
            },
        )
    }

    /// This job, which has keys, with others in their place.
    pub fn with_keys<'c>(&'c self, keys: Keys<'c>) -> Result<Job<'c>> {
        self.over(self.bindings.reborrow(), Some(keys), Ok)
    }

    /// This job over other `bindings`, and other `keys` if it has any. Its boundaries go through `readable`.
    pub(super) fn over<'c>(
        &'c self,
        bindings: Bindings<'c>,
        keys: Option<Keys<'c>>,
        readable: fn(Boundaries<'c>) -> Result<Boundaries<'c>>,
    ) -> Result<Job<'c>> {
        let groups = match &self.groups {
            GroupLayout::Regular(spaces) => GroupLayout::Regular(spaces.clone()),
            GroupLayout::Ragged { space, boundaries, count } => {
                GroupLayout::Ragged { space: space.clone(), boundaries: readable(*boundaries)?, count: *count }
            }
            GroupLayout::Cut(Cut { space, by, count, output_stride }) => {
                let by = match by {
                    CutBy::Segments(boundaries) => CutBy::Segments(readable(*boundaries)?),
                    CutBy::Keys(_) => CutBy::Keys(Box::new(keys.expect("the job has keys"))),
                };
                GroupLayout::Cut(Cut { space: space.clone(), by, count: *count, output_stride: *output_stride })
            }
        };
        Ok(Job { bindings, groups })
    }
}

/// The CPU downloads plain offsets itself.
fn readable(boundaries: Boundaries<'_>) -> Result<Boundaries<'_>> {
    match boundaries {
        Boundaries::Checked(Offsets { copy: CheckedCopy::Gpu(_), .. }) => {
            boundaries.offsets().map(Boundaries::Unchecked)
        }
        _ => Ok(boundaries),
    }
}

/// Runs `work` on copies of `all`, whose operands and tables are on the host.
pub fn on_host(all: &[Bindings<'_>], work: &mut (dyn FnMut(&[Bindings<'_>]) -> Result<()> + Send)) -> Result<()> {
    let copies = all.iter().flat_map(|bindings| &bindings.operands).map(copies_of).collect::<Result<Vec<_>>>()?;
    let operands = all.iter().flat_map(|bindings| &bindings.operands);
    let lists: Vec<_> = operands.zip(&copies).map(|(operand, copies)| listed(operand, copies)).collect();
    let mut moved: Vec<_> = all.iter().map(Bindings::reborrow).collect();
    moved.iter_mut().for_each(|bindings| bindings.device = CallDevice::default());
    for (operand, (copies, list)) in
        moved.iter_mut().flat_map(|bindings| &mut bindings.operands).zip(copies.iter().zip(&lists))
    {
        operand.origin = match (operand.origin, list) {
            (_, Some(vectors)) => Origin::List(vectors),
            (Origin::Array(_), _) => Origin::Array(copies[0].array()),
            (Origin::Stage(..), _) => unreachable!("stages are collected before a job runs"),
            (counter, _) => counter,
        };
    }

    let tables = all.iter().flat_map(|bindings| bindings.view().tables());
    let tables: Vec<_> = tables.map(|(table, _)| table).filter(Array::is_on_gpu).collect();
    let copies = tables.iter().map(|&table| HostCopy::of(table)).collect::<Result<Vec<_>>>()?;
    let moves: Vec<_> = tables
        .iter()
        .zip(&copies)
        .map(|(table, copy)| ((table.address(), table.len(), table.element().id()), copy.array().address()))
        .collect();
    rayon::ThreadPoolBuilder::new()
        .num_threads(usize::from(all[0].items() < PARALLEL_FROM))
        .build_scoped(
            // SAFETY: the copies outlive the pool. Its threads run only translated code, which keeps no reference.
            |thread| unsafe { with_host_copies(&moves, || thread.run()) },
            |pool| pool.install(|| work(&moved)),
        )
        .map_err(|error| Error::Unavailable { reason: format!("cannot start threads for GPURED_CHECK: {error}") })?
}

fn copies_of(operand: &Operand<'_>) -> Result<Vec<HostCopy>> {
    match operand.origin {
        // SAFETY: the copy takes the array's place under the same layout.
        Origin::Array(array) => Ok(vec![unsafe { HostCopy::of_part(array, operand.layout.reach()) }?]),
        origin => origin.list().into_iter().flat_map(Vectors::iter).map(HostCopy::of).collect(),
    }
}

/// The `copies` of the vectors of `operand`, if it is a list.
fn listed<'c>(operand: &Operand<'_>, copies: &'c [HostCopy]) -> Option<Vectors<'c>> {
    let mut vectors = Vectors::with_capacity(operand.origin.list()?.element(), copies.len());
    copies.iter().for_each(|copy| vectors.push(copy.array()));
    Some(vectors)
}
