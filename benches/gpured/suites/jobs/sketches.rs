//! Summaries with many counters. The accumulator is the whole summary, and each item is lifted to one.

use std::array;

use gpured::prelude::*;

use crate::check::same;
use crate::data::{Item, noise};
use crate::error::Result;
use crate::race::Race;
use crate::suites::counts::{Counts, race_counts};
use crate::trial::Trial;

const HISTOGRAM_ITEMS: usize = 1 << 24;

const HASHES: usize = 1 << 22;
const REGISTER_BITS: u32 = 10;
const REGISTERS: usize = 1 << REGISTER_BITS;

/// One of 256 even bins from -2048 to 2048.
#[device]
fn bin_of(item: f32) -> u8 {
    ((item + 2048.0) / 16.0) as u8
}

pub fn histogram(trial: &mut Trial<'_>) -> Result {
    let (x, slots) = (trial.data.arena::<f32>()?, trial.data.slots(trial.data.count(HISTOGRAM_ITEMS), 4));
    let count = |items, out: &mut _| Counts::<256>.reduce_into(x.slice(items).map(lambda!(|item| bin_of(item))), out);
    race_counts::<256>(trial, "histogram f32", slots, 4, &count, |index| bin_of(noise(index)))
}

/// The register that a hash belongs to, and one more than the number of zeros at the end of its other bits.
#[device]
fn register_and_rank(hash: u64) -> (usize, u8) {
    let other_bits = 64 - REGISTER_BITS;
    ((hash >> other_bits) as usize, (hash | 1 << other_bits).trailing_zeros() as u8 + 1)
}

#[device]
fn sketch_of(hash: u64) -> [u8; REGISTERS] {
    let (own_register, rank) = register_and_rank(hash);
    array::from_fn(|register| if register == own_register { rank } else { 0 })
}

#[reduction(identity = [0; REGISTERS], lift = |hash: u64| sketch_of(hash))]
fn merge_sketches(a: [u8; REGISTERS], b: [u8; REGISTERS]) -> [u8; REGISTERS] {
    array::from_fn(|register| a[register].max(b[register]))
}

/// The registers from which HyperLogLog estimates the number of distinct items.
pub fn hyper_log_log(trial: &mut Trial<'_>) -> Result {
    let data = trial.data;
    let (hashes, slots) = (data.arena::<u64>()?, data.slots(data.count(HASHES), 8));
    let mut sketch = data.device.upload(&[[0; REGISTERS]])?;
    MergeSketches.reduce_into(hashes.slice(slots.first()), &mut sketch)?;
    let mut expected = [0; REGISTERS];
    for (register, rank) in (0..slots.len as u64).map(u64::at).map(register_and_rank) {
        expected[register] = expected[register].max(rank);
    }
    same("the sketch", sketch.to_vec()?[0], expected)?;
    Race::new(|| Ok(MergeSketches.reduce_into(hashes.slice(slots.next()), &mut sketch)?))
        .floor_and_frameworks(slots.len * 8)
        .run(trial)
}
