//! Reductions by key on rayon's threads.
//!
//! `bins` serves operators whose operands may come in any order, `blocks` the others for few keys, and `partition`
//! for many. All see only nodes, which `typed` makes and joins. Rows and large nodes are gathered through the order that `keys` finds.

mod bins;
mod blocks;
mod keys;
mod partition;
mod typed;

pub use keys::{Integer, KeyReader, sort};

use crate::algorithm::host::{GRAIN, Line, Walk};
use crate::algorithm::reduce::cpu::{Node, Nodes, Typed, write_results};
use crate::algorithm::reduce::{self, CpuForm, Reducer};
use crate::error::Result;
use crate::job::{Cut, CutBy, GroupLayout, Job, Keys, Mode, Parts, Producer};
use crate::memory::ArrayMut;
use std::ops::Range;
use typed::KeyedFolds;

/// A partition moves nodes of up to this size.
const MOST_MOVED_BYTES: usize = 64;

/// The keys that are read at once, so few that keys and items stream from memory together.
const BATCH: usize = 512;

/// Takes the roots of groups whose outputs start at one place and lie a stride apart, or `None` for one empty group.
type Deliver<'a, N> = &'a (dyn Fn(usize, usize, Option<&[N]>) -> Result<()> + Sync);

/// The CPU form of a job that has keys.
pub struct Keyed;

impl CpuForm for Keyed {
    unsafe fn results<I: Producer, Op: Reducer<I::Item>, P: Parts<Op::Out>>(
        op: &Op,
        input: &I,
        job: &Job<'_>,
        mode: Mode,
        outputs: &mut [ArrayMut<'_>],
    ) -> Result<()> {
        // SAFETY: the caller's promise. `run` walks the job's checked space, which has an item for each key, and delivers
        // each group once.
        unsafe {
            let folds = Typed::new(op, input);
            write_results::<I, Op, P>(op, job, mode, outputs, |sink| {
                run::<Node<Op, I>>(&folds, if Op::COMMUTES { Some(bins::run) } else { None }, job, sink)
            })
        }
    }
}

type RunBins<N> = fn(&Pairs<'_, N>, Deliver<'_, N>) -> Result<()>;

/// `run_bins` is there for an operator whose operands may come in any order.
fn run<N: Copy + Send + Sync>(
    folds: &dyn KeyedFolds<N>,
    run_bins: Option<RunBins<N>>,
    job: &Job<'_>,
    sink: reduce::cpu::Deliver<'_>,
) -> Result<()> {
    let (cut, keys) = cut_of(job);
    let deliver = &|first, stride, roots: Option<&[N]>| sink.take(first, stride, roots.map_or(Nodes::NONE, Nodes::of));
    if cut.space.groups == 1 && job.bindings.list().is_none() {
        let pairs = Pairs { keys: KeyReader::new(keys), items: Walk::new(&job.bindings, &cut.space), folds };
        if let Some(run_bins) = run_bins.filter(|_| bins::serve(&pairs)) {
            return run_bins(&pairs, deliver);
        } else if let Some(block) = blocks::block_len(&pairs) {
            return blocks::run(&pairs, block, deliver);
        } else if size_of::<N>() <= MOST_MOVED_BYTES {
            return partition::run(&pairs, deliver);
        }
    }
    with_members(keys, &|offsets, order| reduce::cpu::cut(folds, job, cut, offsets, Some(order), sink))
}

fn cut_of<'a, 'j>(job: &'a Job<'j>) -> (&'a Cut<'j>, &'a Keys<'j>) {
    let GroupLayout::Cut(cut @ Cut { by: CutBy::Keys(keys), .. }) = &job.groups else { unreachable!("it has keys") };
    (cut, keys)
}

/// Takes the offsets of groups, and the order that those cut.
type WithMembers<'w> = &'w dyn Fn(&[u64], &[u64]) -> Result<()>;

/// Hands `work` those of `keys`, which it sorts unless that is done.
pub fn with_members(keys: &Keys<'_>, work: WithMembers<'_>) -> Result<()> {
    let own = if keys.members().is_none() { sort(keys)?.members } else { None };
    let members = own.as_ref().or(keys.members()).expect("one of the two is there");
    work(&members.offsets.array().read()?, &members.order.array().read()?)
}

/// Keys and their items.
struct Pairs<'a, N> {
    keys: KeyReader<'a>,
    items: Walk<'a>,
    folds: &'a dyn KeyedFolds<N>,
}

/// Items on one line, with their keys.
struct Run<'a> {
    first: &'a [u64],
    line: &'a Line,
    /// That of the first.
    position: usize,
    /// A hole has the number of groups.
    keys: &'a [u32],
}

/// The nodes of items that are in a group, and their keys.
struct Lifted<N> {
    keys: Vec<u32>,
    nodes: Vec<N>,
}

impl<N> Default for Lifted<N> {
    fn default() -> Self {
        Self { keys: Vec::new(), nodes: Vec::new() }
    }
}

impl<N> Lifted<N> {
    fn clear(&mut self) {
        self.keys.clear();
        self.nodes.clear();
    }

    fn extend(&mut self, pairs: &Pairs<'_, N>, run: &Run<'_>) {
        let hole = Some(pairs.keys.groups as u32).filter(|hole| run.keys.contains(hole));
        pairs.folds.lift(run, hole, &mut self.nodes);
        match hole {
            None => self.keys.extend_from_slice(run.keys),
            Some(hole) => self.keys.extend(run.keys.iter().filter(|&&key| key != hole)),
        }
    }
}

impl<N> Pairs<'_, N> {
    /// One for each thread, if the items are enough.
    fn tasks(&self) -> usize {
        (self.keys.len / GRAIN).clamp(1, rayon::current_num_threads())
    }

    /// The items of one of so many `tasks`.
    fn share(&self, task: usize, tasks: usize) -> Range<usize> {
        let (len, share) = (self.keys.len, self.keys.len.div_ceil(tasks));
        len.min(task * share)..len.min((task + 1) * share)
    }

    /// Visits those of `range` in order. It stops at a bad key.
    fn for_each_run(&self, range: Range<usize>, mut visit: impl FnMut(&Run<'_>)) -> Result<()> {
        let mut batch = [0; BATCH];
        for start in range.clone().step_by(BATCH) {
            let keys = &mut batch[..BATCH.min(range.end - start)];
            self.keys.read(start, keys)?;
            for (first, items) in self.items.prefetched_runs(start..start + keys.len()) {
                let keys = &keys[items.start - start..items.end - start];
                visit(&Run { first: &first, line: &self.items.line, position: items.start, keys });
            }
        }
        Ok(())
    }
}

/// Delivers each of `groups` as empty.
fn deliver_empty<N>(mut groups: Range<usize>, deliver: Deliver<'_, N>) -> Result<()> {
    groups.try_for_each(|group| deliver(group, 1, None))
}
