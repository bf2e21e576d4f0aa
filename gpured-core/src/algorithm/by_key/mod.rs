//! Reductions by key: for each key, the one tree over its items in their order.
//!
//! On a GPU there are three ways, all with the same bits. An `any_order` operator fills bins in one pass. Other small
//! items move in a stable radix partition, and are then reduced as segments. Rows and large items stay where they are,
//! and are gathered through the partition of their places.

#[allow(unsafe_code, reason = "it has the CPU's inner loops")]
mod cpu;
pub mod distinct;
mod groups;
mod plan;
mod program;
mod tuning;

pub use cpu::{Integer, KeyReader, Keyed, with_members};
pub use groups::{sort_once, with_keys_as_on_gpu};
pub use plan::{add_members, with_schedule};

use super::general;
use super::reduce::{Phase, Recipe};
use crate::error::Result;
use crate::job::Job;
use crate::memory::{ArrayMut, Gpu};
use crate::schedule::execute;

/// Reports a bad key, for a job that has no work that would.
pub fn check_keys(job: &Job<'_>) -> Result<()> {
    job.keys().filter(|keys| keys.source.checked().is_none()).map_or(Ok(()), |keys| sort_once(keys).map(drop))
}

/// The `Launcher` of a job that has keys.
pub fn launch(gpu: &Gpu, job: &Job<'_>, recipe: &dyn Recipe, phase: Phase, outputs: &mut [ArrayMut<'_>]) -> Result<()> {
    general::if_need_be(gpu, |target| {
        with_schedule(job, recipe, phase.mode(), target, |mut schedule| execute(gpu, &mut schedule, outputs))
    })
}
