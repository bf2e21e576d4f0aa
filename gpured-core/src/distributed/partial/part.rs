//! From the items of one part to its subtrees, in one pass.

use super::forest::{self, Forest, Subtree};
use crate::algorithm::reduce::{self, Reduce};
use crate::api::grouping::Source;
use crate::api::input::{Input, IntoInput};
use crate::api::operator::Reduction;
use crate::distributed::streamed;
use crate::error::{Error, Result};
use crate::job::{Bindings, Grouping, Subtrees, is_streamed, piece_items};
use crate::memory::Backing;
use gpured_lang::Binder;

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
        let bindings = Reduce::bind(op, self)?;
        let (items, streaming_gpu) = (bindings.items(), bindings.device.get().gpu().filter(|_| is_streamed(&bindings)));
        let positions = forest::positions(start, items)?;
        if positions.is_empty() {
            return Ok(Forest::empty(start));
        }
        let longest = if streaming_gpu.is_some() { piece_items(&bindings) as u64 } else { longest_subtree(items) };
        let cuts: Vec<_> = forest::subtrees(positions.clone(), longest).collect();
        let offsets: Vec<u64> = cuts.iter().map(|cut| cut.start - start).chain([items as u64]).collect();
        let call =
            Reduce::new(op, self, &Grouping::Subtrees(Subtrees { offsets: &offsets, first_position: start }), &[])?;
        let roots = call.roots(if streaming_gpu.is_some() { &streamed::reduce::<Op::Acc> } else { &reduce::launch })?;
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
    let mut owners = captures.tables.iter().filter_map(|owner| owner.downcast_ref::<Backing>());
    let Some(Backing { device, .. }) = owners.find(|owner| owner.device.is_gpu()) else { return Ok(()) };
    Err(Error::Unsupported {
        reason: format!(
            "parts are merged on the host, so their operator cannot capture a table of {device}; \
             use the table in the input's `map`"
        ),
    })
}
