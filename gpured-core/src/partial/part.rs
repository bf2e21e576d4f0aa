//! From the items of one part to its subtrees, in one pass.

use super::forest::{self, Forest, Subtree};
use crate::array::{Array, Residence};
use crate::call::{Call, run_on_cpu};
use crate::cuda;
use crate::destination::Unsplit;
use crate::error::{Error, Result};
use crate::grouping::Source;
use crate::input::{Input, IntoInput};
use crate::job::{Bindings, Job, Mode, Subtrees, Walk, is_streamed, piece_items};
use crate::lang::Binder;
use crate::operator::Reduction;
use crate::streamed;
use std::sync::OnceLock;

/// A [`Source`] that can be part of a whole: an input, or [`shards`](super::shards()).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a part of a whole",
    note = "a partial result is for one group: pass an input without a grouping"
)]
pub trait Ungrouped: Source {
    #[doc(hidden)]
    fn into_part(self) -> impl Part<Self::Item>;
}

impl<I: IntoInput> Ungrouped for I {
    fn into_part(self) -> impl Part<I::Item> {
        self.into_input()
    }
}

/// Neighbouring items of a whole.
pub trait Part<T> {
    fn items(&self) -> Result<usize>;

    /// The subtrees of the items, of which the first has position `start`.
    fn forest<Op: Reduction<T>>(&self, op: &Op, start: u64) -> Result<Forest<Op::Acc>>;
}

impl<I: Input> Part<I::Item> for I {
    fn items(&self) -> Result<usize> {
        Ok(self.bind(&mut Bindings::default())?.items())
    }

    fn forest<Op: Reduction<I::Item>>(&self, op: &Op, start: u64) -> Result<Forest<Op::Acc>> {
        expect_to_run_on_host(op)?;
        let bindings = Call::bind(op, self)?;
        let (walk, device) = (Walk::whole(&bindings.leaves), bindings.site.device());
        let positions = forest::positions(start, walk.length)?;
        if positions.is_empty() {
            return Ok(Forest::empty(start));
        }
        let is_streamed = device.is_gpu() && is_streamed(&bindings);
        let longest = if is_streamed { piece_items(&bindings) as u64 } else { longest_subtree(walk.length) };
        let cuts: Vec<_> = forest::subtrees(positions.clone(), longest).collect();
        let offsets: Vec<u64> = cuts.iter().map(|cut| cut.start - start).chain([walk.length as u64]).collect();
        let subtrees = Subtrees { offsets: &offsets, first_position: start };
        let job = || Job { bindings: bindings.reborrow(), groups: subtrees.of(walk.clone()) };
        let call = Call { op, input: self, job: job() };

        let roots = if let Some(gpu) = &device.gpu {
            call.with_recipe::<Unsplit, _>(Mode::Overwrite, |recipe| {
                if is_streamed {
                    // SAFETY: the recipe is the job's own.
                    return unsafe { streamed::roots(gpu, &call.job, recipe) }?.to_vec();
                }
                let mut roots = vec![None; cuts.len()];
                // SAFETY: as above, and there is a node for each subtree.
                unsafe { cuda::write_roots::<Op::Acc>(gpu, job(), recipe, Array::host_mut(&mut roots)) }?;
                Ok(roots)
            })?
        } else {
            let roots = vec![OnceLock::new(); cuts.len()];
            let deliver = |subtree: usize, root| {
                roots[subtree].get_or_init(|| root);
                Ok(())
            };
            // SAFETY: the job was bound from this input, and all its data is on the host.
            unsafe { run_on_cpu(op, self, &call.job, &deliver) }?;
            roots.into_iter().map(|root| root.into_inner().flatten()).collect()
        };
        let subtrees = cuts.into_iter().zip(roots).map(|(positions, root)| Subtree { positions, root });
        Ok(Forest::new(subtrees, positions.end, &|a, b| op.combine(a, b)))
    }
}

/// On a GPU one warp ends each subtree while all others wait, so the host joins the top levels of a long part.
fn longest_subtree(items: usize) -> u64 {
    1 << items.ilog2().saturating_sub(4).max(20)
}

/// Fails for an operator that the host cannot run, as merging needs.
pub(super) fn expect_to_run_on_host<T>(op: &impl Reduction<T>) -> Result<()> {
    let mut captures = Binder::default();
    op.bind(&mut captures);
    let mut owners = captures.tables.iter().filter_map(|owner| owner.downcast_ref::<Residence>());
    let Some(Residence { device, .. }) = owners.find(|owner| owner.device.is_gpu()) else { return Ok(()) };
    Err(Error::Unsupported {
        reason: format!(
            "parts are merged on the host, so their operator cannot capture a table of {device}; \
             use the table in the input's `map`"
        ),
    })
}
