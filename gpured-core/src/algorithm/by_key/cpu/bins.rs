//! Each thread fills bins of its own, for an operator whose operands may come in any order.

use super::{Deliver, Pairs, deliver_empty};
use crate::algorithm::host::share_out;
use crate::error::{Result, filled, reserve};
use rayon::prelude::*;

/// Bins of up to so many bytes cost a task little, however few its items.
const CHEAP_BYTES: usize = 64 << 10;

/// The bins that are joined and delivered at once.
const STRETCH: usize = 1024;

/// Whether bins for all tasks take less memory than the items' nodes.
pub(super) fn serve<N>(pairs: &Pairs<'_, N>) -> bool {
    let (len, groups) = (pairs.keys.len, pairs.keys.groups);
    groups * size_of::<Option<N>>() <= CHEAP_BYTES || groups * pairs.tasks() <= len / 2
}

/// The flags stand apart from the nodes, which so take half the cache that options would.
pub(super) struct Bins<N> {
    /// A bin without items holds any node. There are none before the first item.
    pub nodes: Vec<N>,
    pub are_filled: Vec<bool>,
}

impl<N: Copy> Bins<N> {
    /// Does nothing for the key of a hole.
    #[inline(always)]
    pub fn add_each(&mut self, keys: &[u32], node: impl Fn(usize) -> N, parent: impl Fn(N, N) -> N) {
        let are_filled = &mut self.are_filled[..];
        if self.nodes.is_empty() {
            let Some(first) = keys.iter().position(|&key| (key as usize) < are_filled.len()) else { return };
            self.nodes.resize(are_filled.len(), node(first));
        }
        let nodes = &mut self.nodes[..are_filled.len()];
        for (i, &key) in keys.iter().enumerate() {
            match are_filled.get_mut(key as usize) {
                Some(true) => nodes[key as usize] = parent(nodes[key as usize], node(i)),
                Some(is_filled) => (*is_filled, nodes[key as usize]) = (true, node(i)),
                None => {}
            }
        }
    }
}

pub(super) fn run<N: Copy + Send + Sync>(pairs: &Pairs<'_, N>, deliver: Deliver<'_, N>) -> Result<()> {
    let (groups, tasks) = (pairs.keys.groups, pairs.tasks());
    let fill = |task: usize| {
        let (mut bins, mut scratch) = (Bins { nodes: reserve(groups)?, are_filled: filled(groups, false)? }, None);
        pairs.for_each_run(pairs.share(task, tasks), |run| {
            let key = run.keys[0];
            // Sorted keys would each wait for the store before, where a tree becomes vector instructions.
            if run.keys.last() == Some(&key) && bins.are_filled.get(key as usize) == Some(&true) && are_equal(run.keys)
            {
                let root = pairs.folds.tree_of_run(run, &mut scratch);
                pairs.folds.join_each(&mut bins.nodes[key as usize..][..1], &[root]);
            } else {
                pairs.folds.fill(run, &mut bins);
            }
        })?;
        Ok(bins)
    };
    let filled: Vec<Result<Bins<N>>> = (0..tasks).into_par_iter().map(fill).collect();
    let filled = filled.into_iter().collect::<Result<Vec<_>>>()?;
    share_out(0..groups, &|groups| groups.len() * tasks, &|groups| {
        let (mut start, mut roots) = (groups.start, Vec::new());
        while start < groups.end {
            // A stretch of groups that the same tasks have filled.
            let is_alike = |&group: &usize| filled.iter().all(|bins| bins.are_filled[group] == bins.are_filled[start]);
            let stretch = start..start + (start..groups.end.min(start + STRETCH)).take_while(is_alike).count();
            roots.clear();
            for nodes in filled.iter().filter(|bins| bins.are_filled[start]).map(|bins| &bins.nodes[stretch.clone()]) {
                if roots.is_empty() { roots.extend_from_slice(nodes) } else { pairs.folds.join_each(&mut roots, nodes) }
            }
            if roots.is_empty() {
                deliver_empty(stretch.clone(), deliver)?
            } else {
                deliver(start, 1, Some(&roots))?
            }
            start = stretch.end;
        }
        Ok(())
    })
}

/// It does not stop early, so that it becomes vector instructions.
fn are_equal(keys: &[u32]) -> bool {
    keys.iter().fold(0, |differences, key| differences | (key ^ keys[0])) == 0
}
