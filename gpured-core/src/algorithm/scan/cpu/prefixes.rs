//! The prefixes of one group, block by block. A rank counts the group's items in the order of the scan.

use super::typed::ScanFolds;
use crate::algorithm::floor_power;
use crate::algorithm::host::GRAIN;
use crate::algorithm::route::{Group, Run};
use crate::error::Result;
use crate::job::Prefixes;
use rayon::prelude::*;
use std::convert::Infallible;
use std::ops::Range;

/// A block's nodes should stay in the first-level cache.
const BLOCK_BYTES: usize = 4 << 10;

/// The items of a task, where threads share a group.
const CHUNK: u64 = 4 * GRAIN as u64;

/// The subtrees before a position: one for each of its set bits, or fewer if some have no items.
#[derive(Clone)]
pub struct Subtrees<N> {
    position: u64,
    /// The sizes of those that have items, or-ed together.
    present: u64,
    /// The largest first.
    roots: Vec<N>,
}

impl<N> Default for Subtrees<N> {
    fn default() -> Self {
        Self { position: 0, present: 0, roots: Vec::new() }
    }
}

impl<N: Copy> Subtrees<N> {
    pub fn new(position: u64, present: u64, roots: impl Iterator<Item = N>) -> Self {
        Self { position, present, roots: roots.collect() }
    }

    /// The most items from here on that make a subtree, up to the power of two `most`.
    fn fitting(&self, most: u64) -> u64 {
        1 << (self.position | most).trailing_zeros()
    }

    /// Moves past a subtree of `size` items.
    fn push(&mut self, folds: &dyn ScanFolds<N>, size: u64, mut root: [N; 1]) {
        let joined = self.position & !(self.position + size);
        let kept = self.roots.len() - (self.present & joined).count_ones() as usize;
        folds.join_lefts(&self.roots[kept..], &mut root);
        self.roots.truncate(kept);
        self.roots.extend(root);
        self.position += size;
        self.present = self.present & !joined | 1 << self.position.trailing_zeros();
    }
}

pub struct Scanner<'a, N> {
    folds: &'a dyn ScanFolds<N>,
    prefixes: Prefixes<'a>,
    nodes: Vec<N>,
    before: Subtrees<N>,
}

impl<'a, N: Copy + Send + Sync> Scanner<'a, N> {
    pub fn new(folds: &'a dyn ScanFolds<N>, prefixes: Prefixes<'a>) -> Self {
        Self { folds, prefixes, nodes: Vec::new(), before: Subtrees::default() }
    }

    /// Delivers the answer for no items at each of `group`.
    pub fn leave_empty(&self, group: &Group<'_>) -> Result<()> {
        group.try_for_each_run(0..group.len, |run, part| self.folds.deliver_empty(run, part.len()))
    }

    /// Delivers the prefixes of `group`, which follows the `earlier` items.
    pub fn scan(&mut self, group: &Group<'_>, earlier: &Subtrees<N>) -> Result<()> {
        if self.prefixes.is_exclusive && group.len > 0 {
            self.deliver_first(group, earlier)?;
        }
        // An exclusive scan has no use for the last item.
        let count = group.len.saturating_sub(self.prefixes.is_exclusive.into());
        if count as u64 <= CHUNK || rayon::current_num_threads() == 1 {
            return self.scan_ranks(group, 0..count, earlier);
        }

        // Each chunk but the last is a subtree, whose root is found first.
        let (mut chunks, mut rank) = (Vec::new(), 0);
        while rank < count {
            let size = 1 << ((earlier.position + rank as u64) | CHUNK).trailing_zeros();
            chunks.push(rank..count.min(rank + size));
            rank += size;
        }
        let (folds, prefixes) = (self.folds, self.prefixes);
        let root = |scanner: &mut Self, ranks: &Range<usize>| scanner.root(group, ranks.clone());
        let roots: Vec<N> =
            chunks[..chunks.len() - 1].par_iter().map_init(|| Self::new(folds, prefixes), root).collect();
        let mut befores = vec![earlier.clone()];
        for (ranks, root) in chunks.iter().zip(roots) {
            let mut next = befores[befores.len() - 1].clone();
            next.push(folds, ranks.len() as u64, [root]);
            befores.push(next);
        }
        let scan = |scanner: &mut Self, (ranks, before)| scanner.scan_ranks(group, ranks, before);
        let outcomes = chunks.into_par_iter().zip(&befores).map_init(|| Self::new(folds, prefixes), scan);
        outcomes.find_first(Result::is_err).unwrap_or(Ok(()))
    }

    /// The first item of an exclusive scan gets the tree over the `earlier` items.
    fn deliver_first(&self, group: &Group<'_>, earlier: &Subtrees<N>) -> Result<()> {
        group.try_for_each_run(self.items(group, 0..1), |run, _| match earlier.roots.split_last() {
            None => self.folds.deliver_empty(run, 1),
            Some((&smallest, lefts)) => {
                let mut root = [smallest];
                self.folds.join_lefts(lefts, &mut root);
                self.folds.deliver(run, &root)
            }
        })
    }

    fn block(&self) -> usize {
        floor_power(BLOCK_BYTES / size_of::<N>().max(1))
    }

    fn items(&self, group: &Group<'_>, ranks: Range<usize>) -> Range<usize> {
        if self.prefixes.from_end { group.len - ranks.end..group.len - ranks.start } else { ranks }
    }

    /// Makes the nodes those of `ranks`.
    fn lift(&mut self, group: &Group<'_>, ranks: Range<usize>) {
        let first_position = self.prefixes.earlier.map_or(0, |earlier| earlier.items);
        self.nodes.clear();
        let Ok(()) = group.try_for_each_run::<Infallible>(self.items(group, ranks), |run, part| {
            self.folds.lift(&Run { position: first_position + run.position, ..*run }, part.len(), &mut self.nodes);
            Ok(())
        });
        if self.prefixes.from_end {
            self.nodes.reverse();
        }
    }

    /// The tree over `ranks`, whose number is a power of two.
    fn root(&mut self, group: &Group<'_>, ranks: Range<usize>) -> N {
        let (block, mut roots) = (self.block().min(ranks.len()), Vec::new());
        for start in ranks.step_by(block) {
            self.lift(group, start..start + block);
            roots.push(self.folds.tree(&mut self.nodes));
        }
        self.folds.tree(&mut roots)
    }

    fn scan_ranks(&mut self, group: &Group<'_>, mut ranks: Range<usize>, before: &Subtrees<N>) -> Result<()> {
        (self.before.position, self.before.present) = (before.position, before.present);
        self.before.roots.clone_from(&before.roots);
        while !ranks.is_empty() {
            let (size, shift) = (self.before.fitting(self.block() as u64), usize::from(self.prefixes.is_exclusive));
            let (start, end) = (ranks.start, ranks.end.min(ranks.start + size as usize));
            self.lift(group, start..end);
            self.folds.scan(&mut self.nodes);
            let total = [self.nodes[self.nodes.len() - 1]];
            self.folds.join_lefts(&self.before.roots, &mut self.nodes);
            if self.prefixes.from_end {
                self.nodes.reverse();
            }
            let deliver = |run: &Run<'_>, part: Range<usize>| self.folds.deliver(run, &self.nodes[part]);
            group.try_for_each_run(self.items(group, start + shift..end + shift), deliver)?;
            ranks.start = end;
            if !ranks.is_empty() {
                self.before.push(self.folds, size, total);
            }
        }
        Ok(())
    }
}
