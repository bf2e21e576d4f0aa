//! gpured on candle's tensors, beside candle's own operations: on a GPU with the feature `candle-0_11-cuda`.
//! Every call takes tensors and gives new ones. Softmax and RMS norm need the feature `_candle-peer`.

mod contest;
mod cumsum;
mod index_add;
#[cfg(feature = "_candle-peer")]
mod layers;
mod reductions;
mod top_k;

use crate::data::Data;
use crate::trial::Case;

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    let cases = reductions::cases().chain(cumsum::cases()).chain(index_add::cases()).chain(top_k::cases());
    #[cfg(feature = "_candle-peer")]
    let cases = cases.chain(layers::cases());
    cases.collect()
}
