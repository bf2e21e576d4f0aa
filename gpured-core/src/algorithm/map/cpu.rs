use crate::algorithm::host::{Addressing, Dense, Line, Moved, share_out};
use crate::error::{Error, Result};
use crate::job::{Job, Parts, Presence, Producer, ProgressMeter, TypedJob};
use crate::memory::ArrayMut;
use std::ops::Range;

/// Neighbouring items on one line, and the outputs that they go to.
struct Run<'a> {
    first: &'a [u64],
    line: &'a Line,
    count: usize,
    output: usize,
    output_stride: usize,
}

/// Writes each item of `job`, which runs on the CPU.
pub fn run<I: Producer, P: Parts<I::Item>>(job: &TypedJob<'_, I>, outputs: &mut [ArrayMut<'_>]) -> Result<()> {
    assert!(!job.job().device().is_gpu() && P::fit_on_host(outputs, job.job().bindings.items()));
    let (input, arrays) = (job.input(), &*outputs);
    for_each_run(job.job(), &|&Run { first, line, count, output, output_stride }| {
        // SAFETY: the job was bound from this input, and its checked layouts have the run's items in host memory. The
        // outputs fit, and each belongs to one item of one run.
        unsafe {
            let write = |index, item: Option<_>| match item {
                None if I::Presence::FILTERS => Err(Error::Empty { group: index }),
                item => {
                    P::write(arrays, index, item.expect("an unfiltered input has no holes"));
                    Ok(())
                }
            };
            if line.dense && output_stride == 1 {
                (0..count).try_for_each(|i| write(output + i, input.produce(Dense(first, i))))
            } else {
                let cursor = |i| Moved(Dense(first, 0), &line.strides, i);
                (0..count).try_for_each(|i| write(output + i * output_stride, input.produce(cursor(i))))
            }
        }
    })?;
    // SAFETY: the runs cover all the items.
    outputs.iter_mut().for_each(|output| unsafe { output.assume_written() });
    Ok(())
}

/// Cuts the items into runs, and shares those among rayon's threads.
fn for_each_run(job: &Job<'_>, work: &(dyn Fn(&Run<'_>) -> Result<()> + Sync)) -> Result<()> {
    let (space, bindings) = (job.groups.only(), &job.bindings);
    let (addressing, dimensions) = (Addressing::new(bindings, space), space.inner_from_nearest(&bindings.operands));
    let (line, along, meter) =
        (addressing.line(dimensions[0]), dimensions[0], ProgressMeter::new(bindings, space.length));
    share_out(0..space.length, &Range::len, &|Range { mut start, end }| {
        while start < end {
            let (first, output) = addressing.locate(&addressing.origin, &dimensions, start);
            let count = (along.extent - start % along.extent).min(end - start);
            work(&Run { first: &first, line: &line, count, output, output_stride: along.output_stride })?;
            meter.iter().for_each(|meter| meter.advance(count));
            start += count;
        }
        Ok(())
    })
}
