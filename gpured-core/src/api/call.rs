//! From a verb to its algorithm, with the detour that streamed data takes on a GPU.

use super::destination::Destination;
use super::grouping::{Keying, NoKeys};
use super::input::Input;
use super::operator::Reduction;
use crate::algorithm::map::{self, Collect};
use crate::algorithm::reduce::{self, Reduce};
use crate::algorithm::{by_key, compact};
use crate::distributed::streamed;
use crate::error::{Result, expect_length};
use crate::job::{Grouping, Job, Mode, Outputs, Parts, Presence, Unsplit, is_streamed};
use crate::memory::{ArrayMut, Buffer};

/// Whether `job` streams its input through a GPU.
#[inline]
fn streams(job: &Job<'_>) -> bool {
    job.device().is_gpu() && is_streamed(&job.bindings)
}

fn run<I: Input, Op: Reduction<I::Item>, K: Keying, P: Parts<Op::Out>>(
    call: &Reduce<'_, Op, I>,
    mode: Mode,
    outputs: &mut [ArrayMut<'_>],
) -> Result<()> {
    if K::HAS_KEYS {
        by_key::run::<I, Op, P>(call, mode, outputs)
    } else {
        call.run::<P>(mode, outputs, if streams(call.job()) { &streamed::reduce::<Op::Acc> } else { &reduce::launch })
    }
}

/// The result for all the items.
pub fn reduce_to_value<I: Input, Op: Reduction<I::Item>>(op: &Op, input: &I) -> Result<Op::Out> {
    let call = Reduce::new(op, input, &Grouping::Whole, &[])?;
    ArrayMut::written_value(|output| run::<I, Op, NoKeys, Unsplit>(&call, Mode::Overwrite, &mut [output]))
}

pub fn reduce_to_buffer<I: Input, Op: Reduction<I::Item>, K: Keying>(
    op: &Op,
    input: &I,
    grouping: &Grouping<'_>,
) -> Result<Buffer<Op::Out>> {
    let call = Reduce::new(op, input, grouping, &[])?;
    let (device, len) = (call.job().device(), call.job().groups.count());
    Buffer::written_by(device, len, |output| run::<I, Op, K, Unsplit>(&call, Mode::Overwrite, &mut [output]))
}

/// `Mode::Accumulate` is for operators whose output is their accumulator.
pub fn reduce_into<I: Input, Op: Reduction<I::Item>, K: Keying, D: Destination<Op::Out>>(
    op: &Op,
    input: &I,
    grouping: &Grouping<'_>,
    mut destination: D,
    mode: Mode,
) -> Result<()> {
    let mut outputs = Outputs::new();
    destination.bind(&mut outputs)?;
    let call = Reduce::new(op, input, grouping, &outputs)?;
    run::<I, Op, K, D::Parts>(&call, mode, &mut outputs)
}

pub fn collect<I: Input>(input: &I) -> Result<Buffer<I::Item>> {
    let call = Collect::new(input, &[])?;
    if I::Presence::FILTERS {
        return compact::to_buffer(&call);
    }
    let launch: map::Launcher<'_> = if streams(call.job()) { &streamed::collect } else { &map::launch };
    Buffer::written_by(call.job().device(), call.job().bindings.items(), |output| {
        call.run::<Unsplit>(&mut [output], launch)
    })
}

pub fn collect_into<I: Input, D: Destination<I::Item>>(input: &I, mut destination: D) -> Result<()> {
    let mut outputs = Outputs::new();
    destination.bind(&mut outputs)?;
    let call = Collect::new(input, &outputs)?;
    let goes_straight = match call.job().bindings.stages.iter().any(|bound| bound.is_streamed) {
        // Results that are larger than the GPU's memory have to reach the host piece by piece.
        true if call.job().device().is_gpu() && call.fused::<D::Parts>().is_some() => {
            !outputs.iter().any(ArrayMut::is_on_gpu)
        }
        _ => !streams(call.job()),
    };
    if goes_straight {
        return call.run::<D::Parts>(&mut outputs, &map::launch);
    }
    // The destination is written at once and last, so that it stays as it was if a piece cannot be sent.
    Collect::new(&&collect(input)?, &outputs)?.run::<D::Parts>(&mut outputs, &map::launch)
}

pub fn compact_into<I: Input, D: Destination<I::Item>>(
    input: &I,
    mut destination: D,
    mut count: impl Destination<u64>,
) -> Result<()> {
    let mut outputs = Outputs::new();
    destination.bind(&mut outputs)?;
    let mut call = Collect::new(input, &outputs)?;
    count.bind(&mut outputs)?;
    expect_length("the destination of the count", 1, outputs[D::Parts::COUNT].len())?;
    call.admit(outputs[D::Parts::COUNT].device())?;
    compact::write::<I, D::Parts>(&call, &mut outputs)
}
