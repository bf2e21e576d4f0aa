//! One pass counts what remains of each chunk, and a second writes that.

use crate::algorithm::host::{Dense, GRAIN, Moved, Walk};
use crate::error::{Result, filled};
use crate::job::{Parts, Producer, TypedJob};
use crate::memory::ArrayMut;
use rayon::prelude::*;

/// Visits the items of chunk `number` of `job`, which `walk` goes through, with `None` for a hole.
#[inline(always)]
fn for_each_item<I: Producer>(
    job: &TypedJob<'_, I>,
    walk: &Walk<'_>,
    number: usize,
    mut visit: impl FnMut(Option<I::Item>),
) {
    let (input, line) = (job.input(), &walk.line);
    for (first, run) in walk.runs(number * GRAIN..job.job().bindings.items().min((number + 1) * GRAIN)) {
        // SAFETY: the job was bound from this input, and its checked layouts have the run's items in host memory.
        unsafe {
            if line.dense {
                (0..run.len()).for_each(|i| visit(input.produce(Dense(&first, i))));
            } else {
                (0..run.len()).for_each(|i| visit(input.produce(Moved(Dense(&first, 0), &line.strides, i))));
            }
        }
    }
}

fn walk<'a, I: Producer>(job: &'a TypedJob<'_, I>) -> Walk<'a> {
    assert!(!job.job().device().is_gpu());
    Walk::new(&job.job().bindings, job.job().groups.only())
}

/// The items that remain before each chunk of `job`, and then in all.
pub fn starts<I: Producer>(job: &TypedJob<'_, I>) -> Result<Vec<usize>> {
    let (walk, chunks) = (walk(job), job.job().bindings.items().div_ceil(GRAIN));
    let mut starts = filled(chunks + 1, 0)?;
    starts[1..].par_iter_mut().enumerate().for_each(|(chunk, count)| {
        let mut kept = 0;
        for_each_item(job, &walk, chunk, |item| kept += usize::from(item.is_some()));
        *count = kept;
    });
    (1..starts.len()).for_each(|chunk| starts[chunk] += starts[chunk - 1]);
    Ok(starts)
}

/// Writes them to the front of `outputs`. New memory has room for no more.
pub fn write<I: Producer, P: Parts<I::Item>>(
    job: &TypedJob<'_, I>,
    starts: &[usize],
    outputs: &mut [ArrayMut<'_>],
) -> Result<()> {
    let (walk, room, count, arrays) = (walk(job), outputs[0].len(), starts[starts.len() - 1], &*outputs);
    assert!(P::fit_on_host(arrays, room) && (count == room || (count < room && !arrays.iter().any(ArrayMut::is_new))));
    starts.par_windows(2).enumerate().for_each(|(chunk, ends)| {
        let mut places = ends[0]..ends[1];
        for_each_item(job, &walk, chunk, |item| {
            let Some(item) = item else { return };
            // SAFETY: the outputs fit, and the places of the chunks lie apart.
            unsafe { P::write(arrays, places.next().expect("a pipeline is pure"), item) };
        });
        assert!(places.is_empty(), "a pipeline is pure");
    });
    // SAFETY: in new memory, the chunks' places are all that there are.
    outputs.iter_mut().for_each(|output| unsafe { output.assume_written() });
    Ok(())
}
