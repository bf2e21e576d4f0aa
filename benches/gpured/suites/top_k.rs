//! The operator `TopK`, and the largest items on the host.

use gpured::ops::TopK;
use gpured::prelude::*;

use crate::check::{Sample, same, sampled_indices};
use crate::data::noise;
use crate::error::Result;
use crate::race::{CubWork, Race};
use crate::targets::PEER_TARGET;
use crate::trial::Trial;

pub fn top_k_of_rows<const K: usize>(trial: &mut Trial<'_>, rows: usize, width: usize) -> Result {
    let data = trial.data;
    let (rows, width) = (data.side(rows), data.count(width).max(2 * K));
    let (x, slots) = (data.arena::<f32>()?, data.slots(rows * width, 4));
    let select = |items, out: &mut Buffer<_>| TopK::<K>.reduce_into(x.slice(items).shape([rows, width]).axis(1), out);
    let mut out = data.device.upload(&vec![[None; K]; rows])?;
    select(slots.first(), &mut out)?;
    let got = out.to_vec()?;
    for row in sampled_indices(rows) {
        let ranked: Vec<_> = got[row].into_iter().flatten().collect();
        same(
            &format!("row {row}"),
            ranked,
            largest((row * width..(row + 1) * width).map(|at| noise(at as u64)).collect(), K),
        )?;
    }

    let routine = format!("top {K}");
    let mut race = Race::new(|| Ok(select(slots.next(), &mut out)?)).floor_and_frameworks(slots.len * 4);
    // CUB selects from one row only. Its result is checked by the least item that it picks.
    if let [ranked] = &got[..] {
        let least = ranked[K - 1].map_or(f64::NAN, |(_, item)| item.into());
        let samples = vec![Sample { group: 0, figure: least, tolerance: 0.0 }];
        race = race
            .cub(Some(PEER_TARGET), CubWork { routine: &routine, slots, groups: 1, offsets_or_keys: None, samples });
    }
    race.run(trial)
}

/// The `k` largest `items` with their places: from the largest down, and equal ones in order.
pub fn largest(items: Vec<f32>, k: usize) -> Vec<(u64, f32)> {
    let bar = *items.clone().select_nth_unstable_by(k - 1, |a, b| b.total_cmp(a)).1;
    let entries = || (0..).zip(items.iter().copied());
    let mut ranked: Vec<_> = entries().filter(|&(_, item)| item > bar).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.extend(entries().filter(|&(_, item)| item == bar).take(k - ranked.len()));
    ranked
}
