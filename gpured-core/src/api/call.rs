//! From a verb to its algorithm, with the detour that streamed data takes on a GPU.

use super::destination::Destination;
use super::grouping::{Keying, NoKeys};
use super::input::Input;
use super::operator::Reduction;
use crate::algorithm::map::{self, Collect};
use crate::algorithm::reduce::{self, Call, Launcher};
use crate::algorithm::{by_key, check, compact, recording, select};
use crate::distributed::streamed;
use crate::error::{Result, expect_length};
use crate::job::{Grouping, Job, Mode, Outputs, Parts, Presence, Unsplit, is_streamed};
use crate::memory::{ArrayMut, Buffer, Device};
use gpured_lang::Value;

/// Whether `job` streams its input through a GPU.
#[inline]
fn streams(job: &Job<'_>) -> bool {
    job.device().is_gpu() && is_streamed(&job.bindings)
}

/// A reduction for every device.
pub type Form<'a, Op, I, K, P = Unsplit> = reduce::Typed<'a, Op, I, P, <K as Keying>::Cpu>;

/// How a reduction is launched unless it is streamed. The linker drops those that no pipeline names.
pub fn usual_launcher<T, Op: Reduction<T>, K: Keying>() -> Launcher<'static> {
    if K::HAS_KEYS {
        &by_key::launch
    } else if Op::RANKS {
        &select::reduction::launch
    } else {
        &reduce::launch
    }
}

pub fn launcher(job: &Job<'_>, usual: Launcher<'static>) -> Result<Launcher<'static>> {
    if job.groups.count() == 0 {
        by_key::check_keys(job)?;
    }
    Ok(if streams(job) && job.keys().is_none() { &streamed::reduce } else { usual })
}

/// The result for all the items.
pub fn reduce_to_value<I: Input, Op: Reduction<I::Item>>(op: &Op, input: &I) -> Result<Op::Out> {
    to_value(&Form::<_, _, NoKeys>::new(op, input), usual_launcher::<I::Item, Op, NoKeys>())
}

fn to_value<T: Value>(form: &dyn reduce::Form, usual: Launcher<'static>) -> Result<T> {
    ArrayMut::written_value(|output| to_outputs(form, usual, &Grouping::Whole, Mode::Overwrite, &mut [output]))
}

pub fn reduce_to_buffer<I: Input, Op: Reduction<I::Item>, K: Keying>(
    op: &Op,
    input: &I,
    grouping: &Grouping<'_>,
) -> Result<Buffer<Op::Out>> {
    to_buffer(&Form::<_, _, K>::new(op, input), usual_launcher::<I::Item, Op, K>(), grouping)
}

fn to_buffer<T: Value>(
    form: &dyn reduce::Form,
    usual: Launcher<'static>,
    grouping: &Grouping<'_>,
) -> Result<Buffer<T>> {
    let call = Call::new(form, grouping, &[])?;
    let (device, len) = (call.job().device(), call.job().groups.count());
    Buffer::written_by(device, len, |output| {
        call.run(grouping, Mode::Overwrite, &mut [output], launcher(call.job(), usual)?)
    })
}

/// `Mode::Accumulate` is for operators whose output is their accumulator.
pub fn reduce_into<I: Input, Op: Reduction<I::Item>, K: Keying, D: Destination<Op::Out>>(
    op: &Op,
    input: &I,
    grouping: &Grouping<'_>,
    destination: D,
    mode: Mode,
) -> Result<()> {
    let (form, mut outputs) = (Form::<_, _, K, D::Parts>::new(op, input), Outputs::new());
    destination.bind(&mut outputs)?;
    to_outputs(&form, usual_launcher::<I::Item, Op, K>(), grouping, mode, &mut outputs)
}

fn to_outputs(
    form: &dyn reduce::Form,
    usual: Launcher<'static>,
    grouping: &Grouping<'_>,
    mode: Mode,
    outputs: &mut [ArrayMut<'_>],
) -> Result<()> {
    let call = Call::new(form, grouping, outputs)?;
    call.run(grouping, mode, outputs, launcher(call.job(), usual)?)
}

pub fn collect<I: Input>(input: &I) -> Result<Buffer<I::Item>> {
    let call = Collect::new(input, &[])?;
    if I::Presence::FILTERS {
        return compact::to_buffer(&call);
    }
    Buffer::written_by(call.job().device(), call.job().bindings.items(), |output| write_new(&call, output))
}

/// Writes the items of `call` to new memory on its device.
pub fn write_new<I: Input>(call: &Collect<'_, I>, output: ArrayMut<'_>) -> Result<()> {
    let launch: map::Launcher<'_> = if streams(call.job()) { &streamed::collect } else { &map::launch };
    call.run::<Unsplit>(&mut [output], launch)
}

pub fn collect_into<I: Input, D: Destination<I::Item>>(input: &I, destination: D) -> Result<()> {
    let mut outputs = Outputs::new();
    destination.bind(&mut outputs)?;
    write::<I, D::Parts>(input, None, &mut outputs)
}

/// Writes the items of `input` to the parts `P` in `outputs`, on `device` if there is one.
pub fn write<I: Input, P: Parts<I::Item>>(
    input: &I,
    device: Option<&Device>,
    outputs: &mut [ArrayMut<'_>],
) -> Result<()> {
    let mut call = Collect::new(input, outputs)?;
    call.admit(device)?;
    let (bindings, is_gpu) = (&call.job().bindings, call.job().device().is_gpu());
    // A recording takes the way of a GPU, to see its kernels.
    let acts_as_gpu = is_gpu || recording::is_on();
    let goes_straight = match bindings.stages.iter().any(|bound| bound.is_streamed) {
        // The CPU could not repeat a call that has overwritten its input.
        _ if is_gpu && bindings.updates_in_place && check::is_on() => false,
        // Results that are larger than the GPU's memory have to reach the host piece by piece.
        true if acts_as_gpu && call.fused::<P>().is_some() => outputs.iter().all(|output| output.device().is_none()),
        _ => !(acts_as_gpu && is_streamed(bindings)),
    };
    if goes_straight {
        return call.run::<P>(outputs, &map::launch);
    }
    // The destination is written at once and last, so that it stays as it was if a piece cannot be sent.
    let items = Buffer::<I::Item>::temporary(call.job().device(), bindings.items(), |output| write_new(&call, output))?;
    Collect::new(&&items, outputs)?.run::<P>(outputs, &map::launch)
}

pub fn compact_into<I: Input, D: Destination<I::Item>>(
    input: &I,
    destination: D,
    count: impl Destination<u64>,
) -> Result<()> {
    let mut outputs = Outputs::new();
    destination.bind(&mut outputs)?;
    let mut call = Collect::new(input, &outputs)?;
    count.bind(&mut outputs)?;
    expect_length("the destination of the count", 1, outputs[D::Parts::COUNT].len())?;
    call.admit(outputs[D::Parts::COUNT].device())?;
    compact::write::<I, D::Parts>(&call, &mut outputs)
}
