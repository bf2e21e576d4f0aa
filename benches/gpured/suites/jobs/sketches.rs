//! Summaries with many counters, each of which is a group.

use gpured::ops::{Count, Max};
use gpured::prelude::*;

use crate::check::{Sample, same};
use crate::data::{Item, noise};
use crate::error::Result;
use crate::race::{CubWork, Race};
use crate::targets::PEER_TARGET;
use crate::trial::Trial;

const HISTOGRAM_ITEMS: usize = 1 << 24;
const BINS: usize = 256;

const HASHES: usize = 1 << 22;
const REGISTER_BITS: u32 = 10;
const REGISTERS: usize = 1 << REGISTER_BITS;

pub fn histogram(trial: &mut Trial<'_>) -> Result {
    let (x, slots) = (trial.data.arena::<f32>()?, trial.data.slots(trial.data.count(HISTOGRAM_ITEMS), 4));
    let count =
        |items, counts: &mut Buffer<u64>| Count.reduce_into(x.slice(items).bins(BINS, -2048.0..=2048.0), counts);
    let (mut counts, mut expected) = (trial.data.device.filled(BINS, 0)?, vec![0u64; BINS]);
    count(slots.first(), &mut counts)?;
    (0..slots.len as u64).for_each(|index| expected[((f64::from(noise(index)) + 2048.0) / 16.0) as usize] += 1);
    same("the histogram", &counts.to_vec()?, &expected)?;
    // CUB rounds an item's distance from the lowest edge, which moves a few items that lie just below an edge.
    let samples = (0..BINS).map(|bin| Sample::new(bin, slots.len, expected[bin] as f64)).collect();
    Race::new(|| Ok(count(slots.next(), &mut counts)?))
        .floor_and_frameworks(slots.len * 4)
        .cub(Some(PEER_TARGET), CubWork { routine: "histogram f32", slots, groups: 1, offsets_or_keys: None, samples })
        .run(trial)
}

#[device]
fn register_of(hash: u64) -> u64 {
    hash >> (64 - REGISTER_BITS)
}

/// One more than the number of zeros at the end of the bits that do not name the register.
#[device]
fn rank_of(hash: u64) -> u8 {
    (hash | 1 << (64 - REGISTER_BITS)).trailing_zeros() as u8 + 1
}

/// The registers from which HyperLogLog estimates the number of distinct items.
pub fn hyper_log_log(trial: &mut Trial<'_>) -> Result {
    let data = trial.data;
    let (arena, slots, mut sketch) =
        (data.arena::<u64>()?, data.slots(data.count(HASHES), 8), data.device.filled(REGISTERS, 0)?);
    let job = |items, sketch: &mut Buffer<u8>| {
        let hashes = arena.slice(items);
        Max.or(0u8)
            .reduce_into(hashes.map(lambda!(rank_of)).by_key(hashes.map(lambda!(register_of)), REGISTERS), sketch)
    };
    job(slots.first(), &mut sketch)?;
    let mut expected = vec![0; REGISTERS];
    for hash in (0..slots.len as u64).map(u64::at) {
        let register = &mut expected[register_of(hash) as usize];
        *register = rank_of(hash).max(*register);
    }
    same("the sketch", sketch.to_vec()?, expected)?;
    Race::new(|| Ok(job(slots.next(), &mut sketch)?)).floor_and_frameworks(slots.len * 8).run(trial)
}
