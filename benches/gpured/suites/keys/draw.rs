//! Keys, and what a reduction by them must give.

use gpured::prelude::*;
use rayon::prelude::*;

use crate::check::{same, sampled_indices, subtree};
use crate::data::scramble;
use crate::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    Uniform,
    /// The fourth power of a uniform number, so that the low keys are far more frequent.
    Skewed,
    Sorted,
    Equal,
}

impl Spread {
    pub const ALL: [Self; 4] = [Self::Uniform, Self::Skewed, Self::Sorted, Self::Equal];

    pub fn name(self) -> &'static str {
        ["uniform", "skewed", "sorted", "equal"][self as usize]
    }

    pub fn draw(self, len: usize, groups: usize) -> Vec<u32> {
        // A key must not follow from its item, so it is drawn at another index.
        let unit = |index: usize| (scramble(index as u64 + (1 << 40)) >> 11) as f64 / (1u64 << 53) as f64;
        let key = |index: usize| match self {
            Self::Uniform => unit(index),
            Self::Skewed => unit(index).powi(4),
            Self::Sorted => index as f64 / len as f64,
            Self::Equal => 0.5,
        };
        (0..len).into_par_iter().map(|index| (key(index) * groups as f64) as u32).collect()
    }
}

/// The places of some groups' items: those of a few keys that occur, and of a few that may not.
pub fn sampled_groups(keys: &[u32], groups: usize) -> Vec<(usize, Vec<u64>)> {
    let occurring = sampled_indices(keys.len()).take(2).map(|at| keys[at] as usize);
    let places =
        |group| (0..keys.len() as u64).into_par_iter().filter(|&at| keys[at as usize] as usize == group).collect();
    occurring.chain(sampled_indices(groups).take(2)).map(|group| (group, places(group))).collect()
}

/// Checks that `out` is the one tree over `leaf(place)` for each of `places`, if there are any.
pub fn check_tree<A: Value + std::fmt::Debug>(
    out: A,
    places: &[u64],
    leaf: impl Fn(u64) -> A + Sync,
    op: impl Fn(A, A) -> A + Sync,
) -> Result {
    if places.is_empty() { Ok(()) } else { same("a group", out, subtree(0..places.len(), &|i| leaf(places[i]), &op)) }
}
