//! Whole rows of f32 by key.

use gpured::ops::Sum;
use gpured::{Groups, prelude::*};

use super::draw::{Spread, check_tree, sampled_groups};
use crate::data::noise;
use crate::error::Result;
use crate::race::Race;
use crate::trial::{Case, Trial};

/// Rows, their width, and groups.
const SHAPES: [[usize; 3]; 3] = [[1 << 20, 128, 50_000], [1 << 24, 3, 100_000], [1 << 22, 32, 64]];

/// From this width on, a row fills the sectors that it is read in.
const WIDE: usize = 32;

pub fn cases<'a>() -> Vec<Case<'a>> {
    let mut cases = Vec::new();
    for (shape @ [rows, width, groups], spread) in
        SHAPES.into_iter().flat_map(|shape| Spread::ALL.map(|spread| (shape, spread)))
    {
        let name = |form: &str| format!("{rows}x{width} {form} {groups} {}", spread.name());
        cases.push(Case::new(name("by key into"), move |trial| sums(trial, shape, spread, false)));
        cases.push(Case::new(name("in groups of"), move |trial| sums(trial, shape, spread, true)));
    }
    cases
}

fn sums(trial: &mut Trial<'_>, [rows, width, count]: [usize; 3], spread: Spread, is_sorted_once: bool) -> Result {
    let (data, rows) = (trial.data, trial.data.count(rows));
    let (x, slots, host_keys) = (data.arena::<f32>()?, data.slots(rows * width, 4), spread.draw(rows, count));
    let (keys, mut sums) = (data.device.upload(&host_keys)?, data.device.filled(count * width, 0.0f32)?);
    let groups = Groups::new(&keys, count)?;
    let call = |items, sums: &mut Buffer<f32>| match x.slice(items).shape([rows, width]).axis(0) {
        matrix if is_sorted_once => Sum.reduce_into(matrix.in_groups(&groups), sums),
        matrix => Sum.reduce_into(matrix.by_key(&keys, count), sums),
    };
    call(slots.first(), &mut sums)?;
    let results = sums.to_vec()?;
    for (group, places) in sampled_groups(&host_keys, count) {
        let column = group % width;
        check_tree(
            results[group * width + column],
            &places,
            |row| noise(row * width as u64 + column as u64),
            |a, b| a + b,
        )?;
    }
    let peers = [("PyTorch deterministic", 1.0), ("PyTorch", 1.0)];
    Race::new(|| Ok(call(slots.next(), &mut sums)?))
        .floor((is_sorted_once && width >= WIDE).then_some(1.3), 4 * (slots.len + rows + count * width))
        .recorded(&peers[..if width >= WIDE { 2 } else { 1 }])
        .run(trial)
}
