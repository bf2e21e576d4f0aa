//! Jobs that need a result for each key, with the keys in no order.

use gpured::ops::{Mean, Sum};
use gpured::prelude::*;
use rayon::prelude::*;

use crate::check::{near, same};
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

/// `runs` needs equal keys side by side, so the pairs go to the host to be sorted.
pub fn sums_by_key(trial: &mut Trial<'_>) -> Result {
    let (data, device) = (trial.data, &trial.data.device);
    let (len, key_count) = (data.count(PAIRS), data.count(KEYS));
    let (keys, values) = (data.upload(len, |index| key_at(index, key_count))?, data.upload(len, noise)?);
    let job = || {
        let mut pairs: Vec<(u32, f32)> = keys.to_vec()?.into_par_iter().zip(values.to_vec()?).collect();
        pairs.par_sort_by_key(|&(key, _)| key);
        let (keys, values): (Vec<u32>, Vec<f32>) = pairs.into_par_iter().unzip();
        Sum.reduce(device.upload(&values)?.runs(&device.upload(&keys)?))
    };

    let mut expected = vec![None::<(f64, f64)>; key_count];
    for index in 0..len as u64 {
        let (sum, magnitude) = expected[key_at(index, key_count) as usize].get_or_insert_default();
        *sum += f64::from(noise(index));
        *magnitude += f64::from(noise(index).abs());
    }
    let (found_keys, sums) = job()?;
    same("the number of keys", found_keys.len(), expected.iter().flatten().count())?;
    for (key, got) in found_keys.to_vec()?.into_iter().zip(sums.to_vec()?) {
        let (sum, magnitude) = expected[key as usize].ok_or("WRONG RESULT: a key that no pair has")?;
        near("a key's sum", got.into(), sum, TOLERANCE * magnitude)?;
    }
    Race::new(|| Ok(job().map(drop)?)).waits().floor_and_frameworks(len * 8 + key_count * 4).run(trial)
}

/// Moves each centre to the mean of the points that have its label. Every cluster looks at every point.
pub fn k_means_update(trial: &mut Trial<'_>) -> Result {
    let (data, count) = (trial.data, trial.data.count(POINTS));
    let (arena, slots) = (data.arena::<f32>()?, data.slots(count * DIMENSIONS, 4));
    let labels = data.upload(count, |point| key_at(point, CLUSTERS))?;
    let shape = [CLUSTERS, count, DIMENSIONS];
    let job = |items, centres: &mut Buffer<f32>| {
        let coordinates = arena.slice(items).shape([count, DIMENSIONS]).broadcast(shape);
        let clusters = data.device.range(CLUSTERS as u64).shape([CLUSTERS, 1, 1]).broadcast(shape);
        let candidates = coordinates.zip(labels.shape([count, 1]).broadcast(shape).zip(clusters));
        let members = candidates.filter_map(lambda!(|(x, (label, cluster))| (label as u64 == cluster).then_some(x)));
        Mean.or(0.0f32).reduce_into(members.axis(1), centres)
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
