//! From a verb to its algorithm, with the detour that streamed data takes on a GPU.

use super::destination::Destination;
use super::input::Input;
use super::operator::Reduction;
use crate::algorithm::map::Collect;
use crate::algorithm::reduce::Reduce;
use crate::distributed::streamed;
use crate::error::Result;
use crate::job::{Grouping, Job, Mode, Outputs, Parts, Unsplit, is_streamed};
use crate::memory::{ArrayMut, Buffer, Gpu};

/// The GPU through which `job` streams its input, if it does.
#[inline]
fn streaming_gpu<'a>(job: &Job<'a>) -> Option<&'a Gpu> {
    job.device().gpu().filter(|_| is_streamed(&job.bindings))
}

fn run<I: Input, Op: Reduction<I::Item>, P: Parts<Op::Out>>(
    call: &Reduce<'_, Op, I>,
    mode: Mode,
    outputs: &mut [ArrayMut<'_>],
) -> Result<()> {
    match streaming_gpu(call.job()) {
        Some(gpu) => streamed::reduce::<Op::Acc>(gpu, call.job(), &call.recipe::<P>(), mode, outputs),
        None => call.run::<P>(mode, outputs),
    }
}

/// The result for all the items.
pub fn reduce_to_value<I: Input, Op: Reduction<I::Item>>(op: &Op, input: &I) -> Result<Op::Out> {
    let call = Reduce::new(op, input, &Grouping::Whole, &[])?;
    ArrayMut::written_value(|output| run::<I, Op, Unsplit>(&call, Mode::Overwrite, &mut [output]))
}

pub fn reduce_to_buffer<I: Input, Op: Reduction<I::Item>>(
    op: &Op,
    input: &I,
    grouping: &Grouping<'_>,
) -> Result<Buffer<Op::Out>> {
    let call = Reduce::new(op, input, grouping, &[])?;
    let (device, len) = (call.job().device(), call.job().groups.count());
    Buffer::written_by(device, len, |output| run::<I, Op, Unsplit>(&call, Mode::Overwrite, &mut [output]))
}

/// `Mode::Accumulate` is for operators whose output is their accumulator.
pub fn reduce_into<I: Input, Op: Reduction<I::Item>, D: Destination<Op::Out>>(
    op: &Op,
    input: &I,
    grouping: &Grouping<'_>,
    mut destination: D,
    mode: Mode,
) -> Result<()> {
    let mut outputs = Outputs::new();
    destination.bind(&mut outputs)?;
    let call = Reduce::new(op, input, grouping, &outputs)?;
    run::<I, Op, D::Parts>(&call, mode, &mut outputs)
}

pub fn collect<I: Input>(input: &I) -> Result<Buffer<I::Item>> {
    let call = Collect::new(input, &[])?;
    let job = call.job();
    match streaming_gpu(job) {
        Some(gpu) => streamed::collect(gpu, job, &call.recipe::<Unsplit>()),
        None => Buffer::written_by(job.device(), job.bindings.items(), |output| call.run::<Unsplit>(&mut [output])),
    }
}

pub fn collect_into<I: Input, D: Destination<I::Item>>(input: &I, mut destination: D) -> Result<()> {
    let mut outputs = Outputs::new();
    destination.bind(&mut outputs)?;
    let call = Collect::new(input, &outputs)?;
    let Some(gpu) = streaming_gpu(call.job()) else { return call.run::<D::Parts>(&mut outputs) };
    // The destination is written at once and last, so that it stays as it was if a piece cannot be sent.
    let items = streamed::collect::<I::Item>(gpu, call.job(), &call.recipe::<Unsplit>())?;
    Collect::new(&&items, &outputs)?.run::<D::Parts>(&mut outputs)
}
