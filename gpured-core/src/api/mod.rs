//! What users write: inputs, groupings, operators and destinations. Their verbs hand the work to an algorithm.

mod call;
pub mod chain;
#[macro_use]
pub mod destination;
pub mod grouping;
#[allow(unsafe_code, reason = "each adaptor's `item` is part of the CPU's inner loops")]
pub mod input;
mod inspect;
pub mod operator;
pub mod select;
pub mod stage;
pub mod testing;
