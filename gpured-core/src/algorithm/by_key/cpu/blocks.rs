//! The tree of each of a few keys, without sorting the items.
//!
//! A count of the keys tells each task where its items of a key stand among all of that key. It gathers them in aligned
//! blocks, each of which is a subtree, and keeps only the roots and the items of the blocks that it shares.

use super::{BATCH, Deliver, Lifted, Pairs};
use crate::algorithm::floor_power;
use crate::algorithm::host::share_out;
use crate::error::Result;
use rayon::prelude::*;
use std::ops::Range;

/// A task's unfinished blocks should stay in the second-level cache.
const OPEN_BYTES: usize = 512 << 10;

/// Of a block. Shorter ones cost more to join than they save.
const LEAST_LEN: usize = 16;
const MOST_LEN: usize = 512;

/// The nodes of a block; `None` if the keys are too many, or their items too few.
pub(super) fn block_len<N>(pairs: &Pairs<'_, N>) -> Option<usize> {
    let room = (OPEN_BYTES / size_of::<N>().max(1)).min(pairs.keys.len / pairs.tasks() / 4);
    Some(floor_power(room / pairs.keys.groups.max(1)).min(MOST_LEN)).filter(|&len| len >= LEAST_LEN)
}

/// One task's nodes of one key.
#[derive(Clone)]
struct Share<N> {
    /// The nodes of its first block that earlier tasks hold, until that block is full.
    skipped: usize,
    /// The rest of that block.
    head: Vec<N>,
    roots: Vec<N>,
    /// Those that fill no block.
    tail: Vec<N>,
}

pub(super) fn run<N: Copy + Send + Sync>(pairs: &Pairs<'_, N>, block: usize, deliver: Deliver<'_, N>) -> Result<()> {
    let (groups, tasks) = (pairs.keys.groups, pairs.tasks());
    let counts: Vec<_> = (0..tasks - 1).into_par_iter().map(|task| count(pairs, pairs.share(task, tasks))).collect();
    let mut skipped = vec![vec![0; groups]];
    for (task, counts) in counts.into_iter().enumerate() {
        skipped.push(skipped[task].iter().zip(counts?).map(|(before, count)| (before + count) % block).collect());
    }
    let gather = |(task, skipped)| gather(pairs, pairs.share(task, tasks), block, skipped);
    let shares: Vec<_> = skipped.into_par_iter().enumerate().map(gather).collect();
    let shares = shares.into_iter().collect::<Result<Vec<_>>>()?;

    share_out(0..groups, &|groups| groups.len() * block * tasks, &|mut groups| {
        let (mut roots, mut open, mut scratch) = (Vec::new(), Vec::new(), Vec::new());
        groups.try_for_each(|group| {
            roots.clear();
            for share in shares.iter().map(|shares| &shares[group]) {
                open.extend_from_slice(&share.head);
                if open.len() == block {
                    roots.push(pairs.folds.tree(&open, &mut scratch));
                    open.clear();
                }
                roots.extend_from_slice(&share.roots);
                open.extend_from_slice(&share.tail);
            }
            if !open.is_empty() {
                roots.push(pairs.folds.tree(&open, &mut scratch));
                open.clear();
            }
            let root = (!roots.is_empty()).then(|| [pairs.folds.tree(&roots, &mut scratch)]);
            deliver(group, 1, root.as_ref().map(|root| &root[..]))
        })
    })
}

/// How often each key occurs among `items`, and then the holes.
fn count<N: Sync>(pairs: &Pairs<'_, N>, items: Range<usize>) -> Result<Vec<usize>> {
    let count_part = |part: usize| -> Result<_> {
        let (mut counts, mut batch) = (vec![0; pairs.keys.groups + 1], [0; BATCH]);
        let (first, end) = (items.start + items.len() * part / 2, items.start + items.len() * (part + 1) / 2);
        for start in (first..end).step_by(BATCH) {
            let keys = &mut batch[..BATCH.min(end - start)];
            pairs.keys.read(start, keys)?;
            keys.iter().for_each(|&key| counts[key as usize] += 1);
        }
        Ok(counts)
    };
    // The last task's keys need no count, so its thread is free to help.
    let (first, second) = rayon::join(|| count_part(0), || count_part(1));
    Ok(first?.into_iter().zip(second?).map(|(first, second)| first + second).collect())
}

/// The share of each key among `items`. `filled` starts as the nodes of each key's block that come before those.
fn gather<N: Copy>(
    pairs: &Pairs<'_, N>,
    items: Range<usize>,
    block: usize,
    mut filled: Vec<usize>,
) -> Result<Vec<Share<N>>> {
    let new_share = |&skipped| Share { skipped, head: Vec::new(), roots: Vec::new(), tail: Vec::new() };
    let mut shares: Vec<_> = filled.iter().map(new_share).collect();
    let (mut lifted, mut open, mut scratch) = (Lifted::default(), Vec::new(), Vec::new());
    // Blocks a power of two apart would compete for the same few lines of the cache.
    let stride = block + block / 32;
    pairs.for_each_run(items, |run| {
        lifted.clear();
        lifted.extend(pairs, run);
        if let Some(&any) = lifted.nodes.first() {
            open.resize(filled.len() * stride, any);
        }
        scatter(&lifted, block, stride, &mut open, &mut filled, &mut |key, nodes| {
            let share = &mut shares[key];
            match std::mem::take(&mut share.skipped) {
                0 => share.roots.push(pairs.folds.tree(nodes, &mut scratch)),
                skipped => share.head = nodes[skipped..].to_vec(),
            }
        });
    })?;
    for ((share, nodes), filled) in shares.iter_mut().zip(open.chunks(stride)).zip(filled) {
        share.tail = nodes[share.skipped..filled].to_vec();
    }
    Ok(shares)
}

/// Adds each node to the `open` block of its key, and hands on the blocks that so become full.
#[inline(never)]
fn scatter<N: Copy>(
    lifted: &Lifted<N>,
    block: usize,
    stride: usize,
    open: &mut [N],
    filled: &mut [usize],
    take_full: &mut dyn FnMut(usize, &[N]),
) {
    for (&key, &node) in lifted.keys.iter().zip(&lifted.nodes) {
        let (key, place) = (key as usize, filled[key as usize]);
        open[key * stride + place] = node;
        filled[key] = place + 1;
        if place + 1 == block {
            filled[key] = 0;
            take_full(key, &open[key * stride..][..block]);
        }
    }
}
