//! One key for each item.

use std::fmt::Debug;

use gpured::ops::{Count, Max, Sum};
use gpured::{Groups, Reduction, prelude::*};
use rayon::prelude::*;

use super::draw::{Spread, check_tree, sampled_groups};
use crate::check::{Sample, same};
use crate::data::{Item, Slots, noise, scramble};
use crate::error::Result;
use crate::race::{CubWork, Race};
use crate::trial::{Case, Trial};

const PAIRS: usize = 1 << 26;
const KEY_BITS: [usize; 6] = [4, 8, 12, 16, 20, 24];

/// Up to so many groups, bins are judged by the floor, and beyond by atomics.
const FEW_BINS: usize = 4096;

pub fn cases<'a>() -> Vec<Case<'a>> {
    let mut cases = Vec::new();
    for (bits, spread) in KEY_BITS.into_iter().flat_map(|bits| Spread::ALL.map(|spread| (bits, spread))) {
        let name = |what: &str| format!("{what} by 2^{bits} keys {}", spread.name());
        cases.push(Case::new(name("sum f32"), move |trial| float_sums(trial, bits, spread)));
        cases.push(Case::new(name("sum u32"), move |trial| integer_sums(trial, bits, spread)));
        if [8, 12].contains(&bits) {
            cases.push(Case::new(name("max f32"), move |trial| maxima(trial, bits, spread)));
        }
    }
    cases.extend(
        [256, 4096].map(|bins| Case::new(format!("count f32 in {bins} bins"), move |trial| histogram(trial, bins))),
    );
    cases.push(Case::new("sum f32 in 2^20 groups", in_groups));
    let ids = [("a million dense ids", 20, false), ("a million hashes", 20, true), ("16 million hashes", 24, true)];
    cases.extend(
        ids.map(|(name, bits, hashed)| {
            Case::new(format!("group_by {name}"), move |trial| group_by(trial, bits, hashed))
        }),
    );
    cases
}

struct Pairs {
    slots: Slots,
    groups: usize,
    host_keys: Vec<u32>,
    keys: Buffer<u32>,
}

impl Pairs {
    fn new(trial: &Trial<'_>, bits: usize, spread: Spread) -> Result<Self> {
        let slots = trial.data.slots(trial.data.count(PAIRS), 4);
        let (groups, device) = ((1 << bits).min(slots.len), &trial.data.device);
        let host_keys = spread.draw(slots.len, groups);
        Ok(Self { slots, groups, keys: device.upload(&host_keys)?, host_keys })
    }

    /// Checks `op` by key against the tree of `combine`, and gives the race.
    fn race<'r, T: Item, Op: Reduction<T, Out: Debug + Default> + 'r>(
        &'r self,
        x: &'r Buffer<T>,
        op: Op,
        leaf: fn(T) -> Op::Out,
        combine: fn(Op::Out, Op::Out) -> Op::Out,
    ) -> Result<Race<'r>> {
        let mut out = x.device().filled(self.groups, Op::Out::default())?;
        let call =
            move |items, out: &mut Buffer<Op::Out>| op.reduce_into(x.slice(items).by_key(&self.keys, self.groups), out);
        call(self.slots.first(), &mut out)?;
        let results = out.to_vec()?;
        for (group, places) in sampled_groups(&self.host_keys, self.groups) {
            check_tree(results[group], &places, |at| leaf(T::at(at)), combine)?;
        }
        Ok(Race::new(move || Ok(call(self.slots.next(), &mut out)?)))
    }

    fn bytes(&self, result_bytes: usize) -> usize {
        8 * self.slots.len + self.groups * result_bytes
    }

    fn work<'w>(&self, routine: &'w str, keys: &'w [u32], samples: Vec<Sample>) -> CubWork<'w> {
        CubWork { routine, slots: self.slots, groups: self.groups, offsets_or_keys: Some(keys), samples }
    }

    fn sorting(&self) -> CubWork<'_> {
        let (len, greatest) = (self.slots.len, self.host_keys.par_iter().copied().max().unwrap_or(0));
        self.work("sort pairs", &self.host_keys, vec![Sample::new(len - 1, len, greatest)])
    }
}

fn float_sums(trial: &mut Trial<'_>, bits: usize, spread: Spread) -> Result {
    let pairs = Pairs::new(trial, bits, spread)?;
    let race = pairs.race(trial.data.arena::<f32>()?, Sum, |item| item, |a, b| a + b)?;
    race.floor((pairs.groups <= 16).then_some(2.5), pairs.bytes(4)).cub(Some(1.2), pairs.sorting()).run(trial)
}

fn integer_sums(trial: &mut Trial<'_>, bits: usize, spread: Spread) -> Result {
    let pairs = Pairs::new(trial, bits, spread)?;
    let race = pairs.race(trial.data.arena::<u32>()?, Sum, u64::from, |a, b| a + b)?;
    if pairs.groups <= FEW_BINS {
        return race.floor(Some(1.2), pairs.bytes(8)).run(trial);
    }
    // Atomics always get uniform keys, on which they are fastest.
    let uniform = Spread::Uniform.draw(pairs.slots.len, pairs.groups);
    let sample = |(group, places): (usize, Vec<u64>)| {
        Sample::new(group, 0, places.iter().map(|&at| u64::from(u32::at(at))).sum::<u64>())
    };
    let atomics =
        pairs.work("atomic sums", &uniform, sampled_groups(&uniform, pairs.groups).into_iter().map(sample).collect());
    race.floor(None, pairs.bytes(8)).cub(Some(if spread == Spread::Uniform { 1.2 } else { 2.0 }), atomics).run(trial)
}

fn maxima(trial: &mut Trial<'_>, bits: usize, spread: Spread) -> Result {
    let pairs = Pairs::new(trial, bits, spread)?;
    pairs
        .race(trial.data.arena::<f32>()?, Max.or(0.0f32), |item| item, f32::max)?
        .floor(Some(1.2), pairs.bytes(4))
        .run(trial)
}

fn histogram(trial: &mut Trial<'_>, bins: usize) -> Result {
    let (x, slots) = (trial.data.arena::<f32>()?, trial.data.slots(trial.data.count(2 * PAIRS), 4));
    let mut counts = trial.data.device.filled(bins, 0u64)?;
    let count =
        |items, counts: &mut Buffer<u64>| Count.reduce_into(x.slice(items).bins(bins, -2048.0..=2048.0), counts);
    count(slots.first(), &mut counts)?;
    let in_first_half = (0..slots.len as u64).into_par_iter().filter(|&at| noise(at) < 0.0).count() as u64;
    same("the negative items", counts.to_vec()?[..bins / 2].iter().sum(), in_first_half)?;
    Race::new(|| Ok(count(slots.next(), &mut counts)?)).floor(Some(1.2), 4 * slots.len).run(trial)
}

fn in_groups(trial: &mut Trial<'_>) -> Result {
    let (pairs, x) = (Pairs::new(trial, 20, Spread::Uniform)?, trial.data.arena::<f32>()?);
    let (groups, mut sums) = (Groups::new(&pairs.keys, pairs.groups)?, x.device().filled(pairs.groups, 0.0f32)?);
    let mut call = |items| Sum.reduce_into(x.slice(items).in_groups(&groups), &mut sums);
    let sorted = Sum.reduce(x.slice(pairs.slots.first()).in_groups(&groups))?.to_vec()?;
    for (group, places) in sampled_groups(&pairs.host_keys, pairs.groups) {
        check_tree(sorted[group], &places, noise, |a, b| a + b)?;
    }
    Race::new(|| Ok(call(pairs.slots.next())?)).floor(None, pairs.bytes(4)).cub(Some(1.2), pairs.sorting()).run(trial)
}

/// The ids have 64 bits, all of which vary if they are `hashed`.
fn group_by(trial: &mut Trial<'_>, bits: usize, hashed: bool) -> Result {
    let (pairs, x) = (Pairs::new(trial, bits, Spread::Uniform)?, trial.data.arena::<f32>()?);
    let ids = pairs.keys.map(lambda!(|key| if hashed { scramble(key as u64) } else { key as u64 })).collect()?;
    let (found, sums) = Sum.reduce(x.slice(pairs.slots.first()).group_by(&ids))?;
    let (found, sums, mut samples) = (found.to_vec()?, sums.to_vec()?, Vec::new());
    for (key, places) in
        sampled_groups(&pairs.host_keys, pairs.groups).into_iter().filter(|(_, places)| !places.is_empty())
    {
        let id = if hashed { scramble(key as u64) } else { key as u64 };
        let group = found.binary_search(&id).map_err(|_| "WRONG RESULT: a key is missing")?;
        check_tree(sums[group], &places, noise, |a, b| a + b)?;
        samples.push(Sample::new(group, places.len(), sums[group]));
    }
    let work = pairs.work(if hashed { "sums by hashes" } else { "sums by ids" }, &pairs.host_keys, samples);
    Race::new(|| Ok(Sum.reduce(x.slice(pairs.slots.next()).group_by(&ids)).map(drop)?))
        .waits()
        .floor(None, 12 * (pairs.slots.len + found.len()))
        .cub(Some(1.0), work)
        .run(trial)
}
