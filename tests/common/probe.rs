//! An operator whose result reveals the tree that made it, and seeded data to try it on.
#![allow(dead_code)]

use gpured::prelude::*;

/// Neither associative nor commutative: any other grouping, order or position gives another number.
#[reduction(name = Probe, identity = EMPTY, lift = |item: u32, at: u64| stamp(item, at))]
pub fn knot(left: u32, right: u32) -> u32 {
    (left.rotate_left(5) ^ right).wrapping_mul(0x9E37_79B1).wrapping_add(left)
}

#[device]
pub fn stamp(item: u32, at: u64) -> u32 {
    item ^ (at as u32).wrapping_mul(0x0101_0107)
}

pub const EMPTY: u32 = 0xE0E0;

/// The one tree, where `None` is a hole.
pub fn tree_with_holes<A: Copy>(items: &[Option<A>], op: fn(A, A) -> A) -> Option<A> {
    if items.len() < 2 {
        return *items.first()?;
    }
    let (left, right) = items.split_at(items.len().next_power_of_two() / 2);
    match (tree_with_holes(left, op), tree_with_holes(right, op)) {
        (Some(left), Some(right)) => Some(op(left, right)),
        (left, right) => left.or(right),
    }
}

/// What `Probe` must give for a group, where `None` is a hole.
pub fn probed_with_holes(items: impl IntoIterator<Item = Option<u32>>) -> u32 {
    let leaves: Vec<_> = items.into_iter().zip(0..).map(|(item, at)| Some(stamp(item?, at))).collect();
    tree_with_holes(&leaves, knot).unwrap_or(EMPTY)
}

pub fn probed(items: &[u32]) -> u32 {
    probed_with_holes(items.iter().copied().map(Some))
}

/// The tree over each prefix of `leaves`, by its definition: a tree is a left subtree of a power of two, and a right one.
pub fn prefixes(leaves: &[Option<u32>]) -> Vec<Option<u32>> {
    if leaves.len() < 2 {
        return leaves.to_vec();
    }
    let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
    let mut all = prefixes(left);
    let root = all[all.len() - 1];
    all.extend(prefixes(right).into_iter().map(|right| tree_with_holes(&[root, right], knot)));
    all
}

/// The places of each segment.
pub fn between(offsets: &[usize]) -> Vec<Vec<usize>> {
    offsets.windows(2).map(|ends| (ends[0]..ends[1]).collect()).collect()
}

/// A length, or a stand-in that the emulator can get through.
pub fn scaled(len: usize) -> usize {
    if is_emulated() { len.min(20_011) } else { len }
}

pub struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        ((self.0 ^ (self.0 >> 31)).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 32) as u32
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.word() as usize % bound
    }
}

pub fn words(count: usize) -> Vec<u32> {
    let mut random = Random(count as u64);
    (0..count).map(|_| random.word()).collect()
}

/// Lengths on both sides of every power of two up to `most`.
pub fn awkward_lengths(most: usize) -> Vec<usize> {
    let powers = (0..usize::BITS).map(|power| 1 << power).take_while(|&power| power < most);
    let mut lengths: Vec<usize> = powers.flat_map(|power| [power - 1, power, power + 1, power + power / 2]).collect();
    lengths.retain(|length| (1..=most).contains(length));
    lengths.sort();
    lengths.dedup();
    lengths
}

/// Whether the GPU is the emulator, which is slow, small, and has few multiprocessors.
pub fn is_emulated() -> bool {
    std::env::var_os("GPURED_EMULATED").is_some()
}

/// Like `assert_eq!`, without printing millions of numbers.
#[track_caller]
pub fn assert_same<T: PartialEq + std::fmt::Debug>(got: &[T], want: &[T], case: impl std::fmt::Debug) {
    assert_eq!(got.len(), want.len(), "the number of results of {case:?}");
    if let Some(at) = got.iter().zip(want).position(|(got, want)| got != want) {
        panic!("result {at} of {} in {case:?} is {:?}, not {:?}", want.len(), got[at], want[at]);
    }
}

/// Whether the CPU repeats each call of the GPU.
pub fn is_checked() -> bool {
    std::env::var_os("GPURED_CHECK").is_some()
}
