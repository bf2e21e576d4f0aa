//! Scans on rayon's threads.
//!
//! `route` finds a group's items, and `prefixes` takes them in blocks. Both see only nodes, which `typed` makes and joins.

mod prefixes;
mod typed;

use super::sequences::{Cuts, Sequences};
use crate::algorithm::host::share_out;
use crate::algorithm::reduce::Reducer;
use crate::algorithm::route::Route;
use crate::algorithm::{by_key, offsets};
use crate::error::Result;
use crate::job::{Job, Parts, Prefixes, Presence, Producer, ProgressMeter, TypedJob, Unsplit};
use crate::memory::ArrayMut;
use prefixes::{Scanner, Subtrees};
use std::ops::Range;
use typed::{ScanFolds, Typed};

/// Writes the prefix at each item of `job`, which runs on the CPU.
pub fn run<I: Producer, Op: Reducer<I::Item>>(
    op: &Op,
    job: &TypedJob<'_, I>,
    sequences: &Sequences,
    prefixes: Prefixes<'_>,
    output: &mut ArrayMut<'_>,
) -> Result<()> {
    let fits = <Unsplit as Parts<Op::Out>>::fit_on_host(std::slice::from_ref(output), sequences.items());
    assert!(fits && !job.job().device().is_gpu());
    let earlier = prefixes.earlier.map_or(Subtrees::default(), |earlier| {
        let roots = earlier.roots.host_slice::<Op::Acc>().unwrap_or_default();
        Subtrees::new(earlier.items, earlier.present, roots.iter().map(|&acc| I::Presence::node(Some(acc))))
    });
    let meter = ProgressMeter::new(&job.job().bindings, sequences.items());
    // SAFETY: the job was bound from this input, and `each_group` goes no further than its checked layouts and offsets
    // allow. It delivers to each output once.
    let folds = unsafe { Typed::new(op, job.input(), output, meter.as_ref()) };
    each_group(&folds, job.job(), sequences, prefixes, &earlier)?;
    // SAFETY: every item is in one group or in none, and both kinds have been delivered.
    unsafe { output.assume_written() };
    Ok(())
}

fn each_group<N: Copy + Send + Sync>(
    folds: &dyn ScanFolds<N>,
    job: &Job<'_>,
    sequences: &Sequences,
    prefixes: Prefixes<'_>,
    earlier: &Subtrees<N>,
) -> Result<()> {
    let (length, period) = (sequences.space.length, sequences.period);
    let scan = |count: usize, offset: &(dyn Fn(usize) -> usize + Sync), order: Option<&[u64]>| {
        let route = Route::new(job, &sequences.space, order);
        // A line's last task is for its items in no group.
        let items_before = |task: usize| task / (count + 1) * length + offset(task % (count + 1)) - offset(0);
        let items = |tasks: &Range<usize>| items_before(tasks.end) - items_before(tasks.start);
        share_out(0..sequences.space.groups * (count + 1), &items, &|mut tasks| {
            let mut scanner = Scanner::new(folds, prefixes);
            tasks.try_for_each(|task| match (task / (count + 1), task % (count + 1)) {
                (line, group) if group < count => {
                    scanner.scan(&route.group(line, group, offset(group)..offset(group + 1)), earlier)
                }
                (line, _) => [0..offset(0), offset(count)..length]
                    .into_iter()
                    .filter(|items| !items.is_empty())
                    .try_for_each(|items| scanner.leave_empty(&route.group(line, 0, items))),
            })
        })
    };
    let scan_cut = |offsets: &[u64], order: Option<&[u64]>| {
        scan(offsets.len().saturating_sub(1), &|group| offsets.get(group).map_or(0, |&offset| offset as usize), order)
    };
    match Cuts::of(job) {
        Cuts::Period => scan(length.div_ceil(period), &|group| length.min(group * period), None),
        Cuts::Offsets(boundaries, _) => scan_cut(&offsets::on_host(boundaries, length)?, None),
        Cuts::Keys(keys) => by_key::with_members(keys, &|offsets, order| scan_cut(offsets, Some(order))),
    }
}
