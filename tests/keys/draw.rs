//! Seeded keys, and the groups that they make.

use crate::common::*;
use crate::probe::*;

#[derive(Clone, Copy, Debug)]
pub enum Spread {
    Uniform,
    Skewed,
    Sorted,
    Equal,
}

pub const SPREADS: [Spread; 4] = [Spread::Uniform, Spread::Skewed, Spread::Sorted, Spread::Equal];

impl Spread {
    pub fn draw(self, len: usize, groups: usize) -> Vec<u32> {
        let mut random = Random((len + groups) as u64);
        match self {
            Self::Uniform => (0..len).map(|_| random.below(groups) as u32).collect(),
            Self::Skewed => skewed_keys(len, groups),
            Self::Sorted => (0..len).map(|at| (at * groups / len) as u32).collect(),
            Self::Equal => vec![groups as u32 - 1; len],
        }
    }
}

/// The places of each group's items. A key from `groups` on is in none.
pub fn members(keys: &[u32], groups: usize) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); groups];
    for (at, &key) in keys.iter().enumerate().filter(|&(_, &key)| (key as usize) < groups) {
        members[key as usize].push(at);
    }
    members
}

/// What `Probe` must give for the items at `places`, where `None` is a hole.
pub fn probed_at(places: &[usize], item: impl Fn(usize) -> Option<u32>) -> u32 {
    let leaves: Vec<_> = places.iter().map(|&at| Some(stamp(item(at)?, at as u64))).collect();
    tree_with_holes(&leaves, knot).unwrap_or(EMPTY)
}
