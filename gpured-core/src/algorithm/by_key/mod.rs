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

pub use cpu::{Integer, KeyReader, with_members};
pub use groups::sort_once;
pub use plan::{add_members, with_schedule};

use super::Target;
use super::reduce::{Phase, Recipe, Reduce, Reducer};
use crate::error::Result;
use crate::job::{Job, Mode, Parts, Producer};
use crate::memory::{ArrayMut, Gpu};
use crate::schedule::execute;

/// As [`Reduce::run`], for a call that has keys.
pub fn run<I: Producer, Op: Reducer<I::Item>, P: Parts<Op::Out>>(
    call: &Reduce<'_, Op, I>,
    mode: Mode,
    outputs: &mut [ArrayMut<'_>],
) -> Result<()> {
    // No result would report a bad key.
    if let Some(keys) =
        call.job().keys().filter(|keys| call.job().groups.count() == 0 && keys.source.checked().is_none())
    {
        sort_once(keys)?;
    }
    call.run_with::<P>(mode, outputs, &launch, cpu::results::<I, Op, P>)
}

fn launch(gpu: &Gpu, job: &Job<'_>, recipe: &dyn Recipe, phase: Phase, outputs: &mut [ArrayMut<'_>]) -> Result<()> {
    with_schedule(job, recipe, phase.mode(), Target::of(gpu), |mut schedule| execute(gpu, &mut schedule, outputs))
}
