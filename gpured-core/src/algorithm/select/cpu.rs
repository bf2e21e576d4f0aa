//! Selection on rayon's threads.

use super::{Neighbours, RankKey};
use crate::algorithm::host::{Dense, Moved, share_out};
use crate::algorithm::route::{Group, Route, Run};
use crate::algorithm::{by_key, offsets};
use crate::error::{Lack, Result, reserve};
use crate::job::{Cut, CutBy, GroupLayout, IterationSpace, Job, Parts, Producer, TypedJob, Unsplit};
use crate::memory::ArrayMut;
use gpured_lang::Func;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::convert::Infallible;
use std::ops::Range;

/// The items of a long group that a thread takes at once.
const CHUNK: usize = 1 << 18;

/// Sorts the best first.
type Entry<K> = (Reverse<K>, u64);

/// Calls `visit` with the place, the rank and the item of those among the `ranks` of `group` that are no holes.
///
/// # Safety
/// `group` is of the job that was bound from `input`, and is on the host.
unsafe fn for_each_item<I: Producer>(
    input: &I,
    group: &Group<'_>,
    ranks: Range<usize>,
    mut visit: impl FnMut(u64, usize, I::Item),
) {
    let first_rank = ranks.start;
    let Ok(()) = group.try_for_each_run::<Infallible>(ranks, |&Run { first, line, position, .. }, part| {
        for i in 0..part.len() {
            // SAFETY: the caller's promise. A run lies within its job's checked layouts.
            let item = unsafe {
                if line.dense {
                    input.produce(Dense(first, i))
                } else {
                    input.produce(Moved(Dense(first, 0), &line.strides, i))
                }
            };
            item.into_iter().for_each(|item| visit(position + i as u64, first_rank + part.start + i, item));
        }
        Ok(())
    });
}

/// Calls `visit` with each group of `job` and its number, from any thread.
fn for_each_group(job: &Job<'_>, visit: &(dyn Fn(&Group<'_>, usize) -> Result<()> + Sync)) -> Result<()> {
    let cut = |space: &IterationSpace, offsets: &[u64], order: Option<&[u64]>, stride: usize| {
        let (route, count) = (Route::new(job, space, order), offsets.len() - 1);
        let before = |task: usize| task / count * space.length + (offsets[task % count] - offsets[0]) as usize + task;
        share_out(0..space.groups * count, &|tasks| before(tasks.end) - before(tasks.start), &|mut tasks| {
            tasks.try_for_each(|task| {
                let (line, number) = (task / count, task % count);
                let group = route.group(line, number, offsets[number] as usize..offsets[number + 1] as usize);
                let first = if matches!(job.groups, GroupLayout::Ragged { .. }) { 0 } else { group.output };
                visit(&group, first + number * stride)
            })
        })
    };
    match &job.groups {
        GroupLayout::Regular(spaces) => spaces.iter().try_for_each(|space| {
            let route = Route::new(job, space, None);
            share_out(0..space.groups, &|lines| lines.len().saturating_mul(space.length + 1), &|mut lines| {
                lines.try_for_each(|line| {
                    let first = space.first + line * space.step;
                    let group = route.group(line, 0, first..first + space.length);
                    visit(&group, space.first_output + group.output)
                })
            })
        }),
        GroupLayout::Ragged { space, boundaries, .. } => {
            cut(space, &offsets::on_host(*boundaries, space.length)?, None, 1)
        }
        GroupLayout::Cut(Cut { space, by: CutBy::Segments(boundaries), output_stride, .. }) => {
            cut(space, &offsets::on_host(*boundaries, space.length)?, None, *output_stride)
        }
        GroupLayout::Cut(Cut { space, by: CutBy::Keys(keys), output_stride, .. }) => {
            by_key::with_members(keys, &|offsets, order| cut(space, offsets, Some(order), *output_stride))
        }
    }
}

/// Drops all but the best `k` of the `entries`, and gives the last of those if there are so many.
fn keep_best<K: RankKey>(entries: &mut Vec<Entry<K>>, k: usize) -> Option<Entry<K>> {
    let last = (1..=entries.len()).contains(&k).then(|| *entries.select_nth_unstable(k - 1).1);
    entries.truncate(k);
    last
}

pub fn best<I: Producer<Item: Default>, F: Func<I::Item, Out: RankKey>>(
    job: &TypedJob<'_, I>,
    key: &F,
    k: usize,
    outputs: &mut [ArrayMut<'_>],
) -> Result<()> {
    let (input, groups) = (job.input(), job.job().groups.count());
    let [places, values, counts] = [0, 1, 2].map(|output| &outputs[output..=output]);
    assert!(
        <Unsplit as Parts<u64>>::fit_on_host(places, groups * k)
            && <Unsplit as Parts<u64>>::fit_on_host(counts, groups)
    );
    assert!(<Unsplit as Parts<I::Item>>::fit_on_host(values, groups * k) && !job.job().device().is_gpu());
    for_each_group(job.job(), &|group, number| {
        let of_chunk = |chunk: usize| {
            let (mut entries, mut bar) = (Vec::new(), None);
            let offer = |_, rank, item| {
                let entry = (Reverse(key.call(item)), rank as u64);
                if bar.is_none_or(|bar| entry < bar) {
                    entries.push(entry);
                    if entries.len() >= k.saturating_mul(2).max(256) {
                        bar = keep_best(&mut entries, k);
                    }
                }
            };
            // SAFETY: the group is of this job, which runs on the CPU.
            unsafe { for_each_item(input, group, chunk * CHUNK..group.len.min((chunk + 1) * CHUNK), offer) };
            keep_best(&mut entries, k);
            entries
        };
        let mut entries = match group.len.div_ceil(CHUNK) {
            0 | 1 => of_chunk(0),
            chunks => (0..chunks).into_par_iter().map(of_chunk).reduce(Vec::new, |mut all, more| {
                all.extend(more);
                keep_best(&mut all, k);
                all
            }),
        };
        entries.sort_unstable();
        // SAFETY: as above. The outputs fit, and each group has its own part of them.
        unsafe {
            let write = |at: usize, place: u64, item: I::Item| {
                Unsplit::write(places, number * k + at, place);
                Unsplit::write(values, number * k + at, item);
            };
            for (at, &(_, rank)) in entries.iter().enumerate() {
                for_each_item(input, group, rank as usize..rank as usize + 1, |place, _, item| write(at, place, item));
            }
            (entries.len()..k).for_each(|at| write(at, u64::MAX, I::Item::default()));
            Unsplit::write(counts, number, entries.len() as u64);
        }
        Ok(())
    })?;
    // SAFETY: every group has written its part.
    outputs.iter_mut().for_each(|output| unsafe { output.assume_written() });
    Ok(())
}

/// Those of this `quantile` among `keys`, which it reorders. `select/group.cuh` finds the same.
fn neighbours<K: RankKey>(keys: &mut [K], quantile: f64, has_top: bool) -> Neighbours<K> {
    let (last, exact) = (keys.len() - 1, quantile * (keys.len() - 1) as f64);
    let rank = last.min(exact as usize);
    let fraction = if rank < last { exact - rank as f64 } else { 0.0 };
    let (_, &mut low, above) = keys.select_nth_unstable(rank);
    let high = if fraction > 0.0 { above.iter().copied().min().unwrap_or(low) } else { low };
    (low, high, fraction, has_top)
}

pub fn quantiles<I: Producer, F: Func<I::Item, Out: RankKey>, G: Func<Neighbours<F::Out>>>(
    job: &TypedJob<'_, I>,
    key: &F,
    quantiles: &[f64],
    interpolate: &G,
    output: &mut ArrayMut<'_>,
) -> Result<()> {
    let (arrays, results) = (std::slice::from_ref(&*output), job.job().groups.count() * quantiles.len());
    assert!(<Unsplit as Parts<G::Out>>::fit_on_host(arrays, results) && !job.job().device().is_gpu());
    for_each_group(job.job(), &|group, number| {
        let mut keys = reserve(group.len)?;
        // SAFETY: the group is of this job, which runs on the CPU.
        unsafe { for_each_item(job.input(), group, 0..group.len, |_, _, item| keys.push(key.call(item))) };
        if keys.is_empty() {
            return Err(Lack::Quantile.at(number));
        }
        let has_top = keys.contains(&F::Out::TOP);
        for (at, &quantile) in quantiles.iter().enumerate() {
            let result = interpolate.call(neighbours(&mut keys, quantile, has_top));
            // SAFETY: the output fits, and each group has its own part of it.
            unsafe { Unsplit::write(arrays, number * quantiles.len() + at, result) };
        }
        Ok(())
    })?;
    // SAFETY: every group has written its part.
    unsafe { output.assume_written() };
    Ok(())
}
