//! From the items of one part to its subtrees, in one pass.

use super::forest::{self, Combine, Forest, Subtree};
use crate::algorithm::reduce::{self, Reduce};
use crate::api::grouping::Source;
use crate::api::input::{Input, IntoInput};
use crate::api::operator::Reduction;
use crate::distributed::streamed;
use crate::error::{Error, Result};
use crate::job::{Bindings, Earlier, Grouping, Subtrees, is_streamed, piece_items};
use crate::memory::{Array, captured};
use gpured_lang::{Binder, Value};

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
        let streams = bindings.device.get().is_gpu() && is_streamed(&bindings);
        let longest = streams.then(|| piece_items(&bindings) as u64);
        forest_of(start, bindings.items(), longest, &|a, b| op.combine(a, b), |subtrees| {
            let call = Reduce::new(op, self, &Grouping::Subtrees(subtrees), &[])?;
            call.roots(if streams { &streamed::reduce } else { &reduce::launch })
        })
    }
}

/// The forest of so many `items` from position `start` on. `roots` reduces its subtrees, which have at most the
/// `longest` number of items if there is one.
pub fn forest_of<A: Copy>(
    start: u64,
    items: usize,
    longest: Option<u64>,
    combine: Combine<'_, A>,
    roots: impl FnOnce(Subtrees<'_>) -> Result<Vec<Option<A>>>,
) -> Result<Forest<A>> {
    let positions = forest::positions(start, items)?;
    if positions.is_empty() {
        return Ok(Forest::empty(start));
    }
    let cuts: Vec<_> = forest::subtrees(positions.clone(), longest.unwrap_or(longest_subtree(items))).collect();
    let offsets: Vec<u64> = cuts.iter().map(|cut| cut.start - start).chain([items as u64]).collect();
    let roots = roots(Subtrees { offsets: &offsets, first_position: start })?;
    let subtrees = cuts.into_iter().zip(roots).map(|(positions, root)| Subtree { positions, root });
    Ok(Forest::new(subtrees, positions.end, combine))
}

/// Hands `then` a forest without gaps as what a scan carries on from; `None` if it has no items.
pub fn earlier_of<A: Value, R>(forest: &Forest<A>, then: impl FnOnce(Option<Earlier<'_>>) -> R) -> R {
    let (items, (present, roots)) = (forest.end(), forest.present_roots());
    then((items > 0).then(|| Earlier { items, present, roots: Array::host(&roots) }))
}

/// On a GPU one warp ends each subtree while all others wait, so the host joins the top levels of a long part.
fn longest_subtree(items: usize) -> u64 {
    1 << items.ilog2().saturating_sub(4).max(20)
}

/// Fails for an operator that the host cannot run, as merging needs.
pub fn expect_to_run_on_host<T>(op: &impl Reduction<T>) -> Result<()> {
    let mut captures = Binder::default();
    op.bind(&mut captures);
    let mut devices = captured(&captures.tables).filter_map(|(table, _)| table.device());
    let Some(device) = devices.find(|device| device.is_gpu()) else { return Ok(()) };
    Err(Error::Unsupported {
        reason: format!(
            "parts are merged on the host, so their operator cannot capture a table of {device}; \
             use the table in the input's `map`"
        ),
    })
}
