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
use crate::algorithm::reduce::{self, Reducer, cpu::Deliver};
use crate::error::Result;
use crate::job::{Cut, CutBy, GroupLayout, Job, Keys, Mode, Parts, Producer, TypedJob};
use crate::memory::ArrayMut;
use std::ops::Range;
use typed::KeyedFolds;

/// A partition moves nodes of up to this size.
const MOST_MOVED_BYTES: usize = 64;

/// The keys that are read at once, so few that keys and items stream from memory together.
const BATCH: usize = 512;

/// Writes the result of each group of `job`, which has keys and runs on the CPU.
pub fn results<I: Producer, Op: Reducer<I::Item>, P: Parts<Op::Out>>(
    op: &Op,
    job: &TypedJob<'_, I>,
    mode: Mode,
    outputs: &mut [ArrayMut<'_>],
) -> Result<()> {
    // SAFETY: `run` walks the job's checked space, which has an item for each key, and delivers each group once.
    unsafe {
        reduce::cpu::results_by::<I, Op, P>(op, job, mode, outputs, |folds, job, deliver| {
            let (cut, keys) = cut_of(job);
            if cut.space.groups == 1 && job.bindings.list().is_none() {
                let pairs = Pairs { keys: KeyReader::new(keys), items: Walk::new(&job.bindings, &cut.space), folds };
                if Op::COMMUTES && bins::serve(&pairs) {
                    return bins::run(&pairs, deliver);
                } else if let Some(block) = blocks::block_len(&pairs) {
                    return blocks::run(&pairs, block, deliver);
                } else if size_of::<reduce::cpu::Node<Op, I>>() <= MOST_MOVED_BYTES {
                    return partition::run(&pairs, deliver);
                }
            }
            with_members(keys, &|offsets, order| reduce::cpu::cut(folds, job, cut, offsets, Some(order), deliver))
        })
    }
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
