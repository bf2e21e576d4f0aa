//! A stable partition of nodes by the digits of their keys, highest first, down to the tree of each key.
//!
//! Each chunk is sorted within itself, and so within the cache. A digit's nodes are then one piece of every chunk.

use super::typed::KeyedFolds;
use super::{Deliver, Lifted, Pairs, deliver_empty};
use crate::algorithm::host::{GRAIN, share_out};
use crate::error::Result;
use rayon::prelude::*;
use std::ops::Range;

/// Of a chunk's nodes.
const CHUNK_BYTES: usize = 256 << 10;

/// Of a digit.
const MOST_BITS: usize = 10;

/// The nodes that are joined at once should stay in the first-level cache.
const PIECE_BYTES: usize = 16 << 10;

/// The keys from `first` on that differ only in their lowest `bits`.
#[derive(Clone, Copy)]
struct KeyRange {
    first: usize,
    bits: usize,
}

impl KeyRange {
    /// The bits below its highest digit.
    fn shift(self) -> usize {
        self.bits - self.bits.div_ceil(self.bits.div_ceil(MOST_BITS).max(1))
    }

    fn digits(self) -> usize {
        1 << (self.bits - self.shift())
    }
}

/// Nodes in the order of their keys' highest digits.
struct Chunk<N> {
    /// One for each digit, and then the end.
    starts: Vec<u32>,
    /// There are none if the digit is the whole key.
    keys: Vec<u32>,
    nodes: Vec<N>,
}

impl<N: Copy> Chunk<N> {
    fn sort(keys: &[u32], nodes: &[N], range: KeyRange) -> Self {
        let (shift, mask) = (range.shift(), range.digits() - 1);
        let digit = |key: u32| key as usize >> shift & mask;
        let mut starts = vec![0; mask + 3];
        if keys.is_sorted() {
            let start = |next: usize| keys.partition_point(|&key| digit(key) < next) as u32;
            starts.iter_mut().enumerate().for_each(|(digit, place)| *place = start(digit));
            return Self { starts, keys: if shift > 0 { keys.to_vec() } else { Vec::new() }, nodes: nodes.to_vec() };
        }
        // Each count stands two places on. Summed, it is the next digit's start, and counting up makes that its end.
        keys.iter().for_each(|&key| starts[digit(key) + 2] += 1);
        (1..starts.len()).for_each(|digit| starts[digit] += starts[digit - 1]);
        let (mut sorted_keys, mut sorted_nodes) = (if shift > 0 { keys.to_vec() } else { Vec::new() }, nodes.to_vec());
        for (&key, &node) in keys.iter().zip(nodes) {
            let next = &mut starts[digit(key) + 1];
            sorted_nodes[*next as usize] = node;
            if let Some(sorted) = sorted_keys.get_mut(*next as usize) {
                *sorted = key;
            }
            *next += 1;
        }
        Self { starts, keys: sorted_keys, nodes: sorted_nodes }
    }

    fn piece(&self, digit: usize) -> Range<usize> {
        self.starts[digit] as usize..self.starts[digit + 1] as usize
    }
}

struct Partition<'a, N> {
    folds: &'a dyn KeyedFolds<N>,
    groups: usize,
    deliver: Deliver<'a, N>,
}

fn chunk_len<N>() -> usize {
    CHUNK_BYTES / size_of::<N>().max(4)
}

pub(super) fn run<N: Copy + Send + Sync>(pairs: &Pairs<'_, N>, deliver: Deliver<'_, N>) -> Result<()> {
    let (len, groups) = (pairs.keys.len, pairs.keys.groups);
    let all = KeyRange { first: 0, bits: groups.next_power_of_two().ilog2() as usize };
    let sort = |lifted: &mut Lifted<N>, start: usize| {
        lifted.clear();
        pairs.for_each_run(start..len.min(start + chunk_len::<N>()), |run| lifted.extend(pairs, run))?;
        Ok(Chunk::sort(&lifted.keys, &lifted.nodes, all))
    };
    let chunks: Vec<Result<_>> =
        (0..len).into_par_iter().step_by(chunk_len::<N>()).map_init(Default::default, sort).collect();
    Partition { folds: pairs.folds, groups, deliver }.reduce(&chunks.into_iter().collect::<Result<Vec<_>>>()?, all)
}

impl<N: Copy + Send + Sync> Partition<'_, N> {
    /// Delivers each group of `range`, all of whose nodes are in `chunks`.
    fn reduce(&self, chunks: &[Chunk<N>], range: KeyRange) -> Result<()> {
        let shift = range.shift();
        let items = |digits: &Range<usize>| {
            let nodes = chunks.iter().map(|chunk| (chunk.starts[digits.end] - chunk.starts[digits.start]) as usize);
            nodes.sum::<usize>() + (digits.len() << shift)
        };
        share_out(0..range.digits().min((self.groups - range.first).div_ceil(1 << shift)), &items, &|mut digits| {
            let (mut pieces, mut room) = (Vec::new(), Default::default());
            digits.try_for_each(|digit| {
                let first = range.first + (digit << shift);
                pieces.clear();
                let mut end = 0;
                for (chunk, piece) in
                    chunks.iter().map(|chunk| (chunk, chunk.piece(digit))).filter(|it| !it.1.is_empty())
                {
                    end += piece.len();
                    pieces.push(Piece {
                        keys: chunk.keys.get(piece.clone()).unwrap_or_default(),
                        nodes: &chunk.nodes[piece],
                        end,
                    });
                }
                match (end, shift) {
                    (0, _) => deliver_empty(first..self.groups.min(first + (1 << shift)), self.deliver),
                    (_, 0) => (self.deliver)(first, 1, Some(&[self.tree(&pieces, 0..end, &mut room)])),
                    _ => self.split(&pieces, end, KeyRange { first, bits: shift }),
                }
            })
        })
    }

    /// Goes on with the next digit of the `len` nodes of `pieces`.
    fn split(&self, pieces: &[Piece<'_, N>], len: usize, range: KeyRange) -> Result<()> {
        let sort = |(keys, nodes): &mut (Vec<u32>, Vec<N>), start: usize| {
            keys.clear();
            nodes.clear();
            for (piece, part) in parts(pieces, start..len.min(start + chunk_len::<N>())) {
                keys.extend_from_slice(&piece.keys[part.clone()]);
                nodes.extend_from_slice(&piece.nodes[part]);
            }
            Chunk::sort(keys, nodes, range)
        };
        let chunks: Vec<_> =
            (0..len).into_par_iter().step_by(chunk_len::<N>()).map_init(Default::default, sort).collect();
        self.reduce(&chunks, range)
    }

    /// The tree over those `nodes` of `pieces`, of which there is at least one. It works in `room`.
    fn tree(&self, pieces: &[Piece<'_, N>], nodes: Range<usize>, room: &mut [Vec<N>; 2]) -> N {
        if nodes.len() <= (PIECE_BYTES / size_of::<N>().max(4)) {
            let [together, scratch] = room;
            if let [only] = pieces {
                return self.folds.tree(&only.nodes[nodes], scratch);
            }
            together.clear();
            parts(pieces, nodes).for_each(|(piece, part)| together.extend_from_slice(&piece.nodes[part]));
            return self.folds.tree(together, scratch);
        }
        let middle = nodes.start + nodes.len().next_power_of_two() / 2;
        let (left, right) = (nodes.start..middle, middle..nodes.end);
        let (left, right) = if nodes.len() < 2 * GRAIN {
            (self.tree(pieces, left, room), self.tree(pieces, right, room))
        } else {
            rayon::join(|| self.tree(pieces, left, room), || self.tree(pieces, right, &mut Default::default()))
        };
        self.folds.tree(&[left, right], &mut room[1])
    }
}

/// One chunk's nodes of one digit.
struct Piece<'a, N> {
    keys: &'a [u32],
    nodes: &'a [N],
    /// The nodes of this piece and of those before it.
    end: usize,
}

/// The pieces that hold `nodes`, each with its part of them.
fn parts<'p, 'a, N>(
    pieces: &'p [Piece<'a, N>],
    nodes: Range<usize>,
) -> impl Iterator<Item = (&'p Piece<'a, N>, Range<usize>)> {
    pieces[pieces.partition_point(|piece| piece.end <= nodes.start)..].iter().map_while(move |piece| {
        let start = piece.end - piece.nodes.len();
        (start < nodes.end).then(|| (piece, nodes.start.saturating_sub(start)..nodes.end.min(piece.end) - start))
    })
}
