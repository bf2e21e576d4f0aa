//! Jobs that need a result for each key, with the keys in no order.

use gpured::ops::{Mean, Sum};
use gpured::prelude::*;

use crate::check::near;
use crate::data::{Item, noise};
use crate::error::Result;
use crate::race::Race;
use crate::trial::Trial;

const PAIRS: usize = 1 << 24;
const KEYS: usize = 1 << 20;

const POINTS: usize = 1 << 22;
const DIMENSIONS: usize = 32;
const CLUSTERS: usize = 16;

/// The rounding that a sum may have, as a share of the sum of its items' magnitudes.
const TOLERANCE: f64 = 1e-6;

/// A key below `keys`, for the item at `index`. It must not follow from the item, so it is drawn at another index.
fn key_at(index: u64, keys: usize) -> u32 {
    u32::at(index + (1 << 40)) % keys as u32
}

pub fn sums_by_key(trial: &mut Trial<'_>) -> Result {
    let (data, len, key_count) = (trial.data, trial.data.count(PAIRS), trial.data.count(KEYS));
    let (keys, values) = (data.upload(len, |index| key_at(index, key_count))?, data.upload(len, noise)?);
    let job = || Sum.reduce(values.by_key(&keys, key_count));

    let mut expected = vec![(0.0, 0.0); key_count];
    for index in 0..len as u64 {
        let (sum, magnitude) = &mut expected[key_at(index, key_count) as usize];
        *sum += f64::from(noise(index));
        *magnitude += f64::from(noise(index).abs());
    }
    for (got, (sum, magnitude)) in job()?.to_vec()?.into_iter().zip(expected) {
        near("a key's sum", got.into(), sum, TOLERANCE * magnitude)?;
    }
    Race::new(|| Ok(job().map(drop)?)).floor_and_frameworks(len * 8 + key_count * 4).run(trial)
}

/// Moves each centre to the mean of the points that have its label.
pub fn k_means_update(trial: &mut Trial<'_>) -> Result {
    let (data, count) = (trial.data, trial.data.count(POINTS));
    let (arena, slots) = (data.arena::<f32>()?, data.slots(count * DIMENSIONS, 4));
    let labels = data.upload(count, |point| key_at(point, CLUSTERS))?;
    let job = |items, centres: &mut Buffer<f32>| {
        Mean.or(0.0f32)
            .reduce_into(arena.slice(items).shape([count, DIMENSIONS]).axis(0).by_key(&labels, CLUSTERS), centres)
    };

    let mut centres = data.device.filled(CLUSTERS * DIMENSIONS, f32::NAN)?;
    job(slots.first(), &mut centres)?;
    for (cluster, centre) in centres.to_vec()?.chunks(DIMENSIONS).enumerate() {
        let members = (0..count as u64).filter(|&point| key_at(point, CLUSTERS) as usize == cluster);
        let dimension = (2 * cluster + 1) % DIMENSIONS;
        let x: Vec<f64> = members.map(|point| noise(point * DIMENSIONS as u64 + dimension as u64).into()).collect();
        let mean_of = |term: fn(f64) -> f64| x.iter().copied().map(term).sum::<f64>() / x.len() as f64;
        near("a centre's coordinate", centre[dimension].into(), mean_of(|x| x), TOLERANCE * mean_of(f64::abs))?;
    }
    Race::new(|| Ok(job(slots.next(), &mut centres)?)).floor_and_frameworks((slots.len + count) * 4).run(trial)
}
