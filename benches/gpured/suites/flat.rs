//! One result from one buffer.

use std::ops::Range;

use gpured::ops::{ArgMin, Sum};
use gpured::prelude::*;
use half::f16;

use crate::check::{Group, Outcome, Sample, same, sample_groups};
use crate::data::{Data, GIB, KIB, MIB, Slots};
use crate::error::Result;
use crate::operators::{Hash, argmin_of, byte_sum_of, double_sum_of, hash_of, sum_of};
use crate::race::{CubWork, Race};
use crate::targets::PEER_TARGET;
use crate::trial::Case;

const SIZES: [usize; 6] = [256 * KIB, 4 * MIB, 16 * MIB, 64 * MIB, 256 * MIB, GIB];

/// Against CUB, up to a size at which the launch still takes most of the time.
const SMALL_TARGET: f64 = 0.7;
const SMALL_BYTES: usize = 4 * MIB;

/// An operator at one item type.
#[derive(Clone, Copy)]
pub struct Flat<Out: Outcome> {
    /// Also the name of CUB's routine.
    pub name: &'static str,
    pub item_bytes: usize,
    pub expected: fn(Group) -> Out,
    /// Reduces these items of the arena.
    pub reduce: fn(&Data, Range<usize>, &mut Buffer<Out>) -> Result,
}

const SUM_F32: Flat<f32> = Flat {
    name: "sum f32",
    item_bytes: 4,
    expected: sum_of::<f32>,
    reduce: |data, items, out| Ok(Sum.reduce_into(data.arena::<f32>()?.slice(items), out)?),
};

const SUM_F16: Flat<f32> = Flat {
    name: "sum f16",
    item_bytes: 2,
    expected: sum_of::<f16>,
    reduce: |data, items, out| Ok(Sum.reduce_into(data.arena::<f16>()?.slice(items), out)?),
};

const SUM_F64: Flat<f64> = Flat {
    name: "sum f64",
    item_bytes: 8,
    expected: double_sum_of,
    reduce: |data, items, out| Ok(Sum.reduce_into(data.arena::<f64>()?.slice(items), out)?),
};

const SUM_U8: Flat<u64> = Flat {
    name: "sum u8",
    item_bytes: 1,
    expected: byte_sum_of,
    reduce: |data, items, out| Ok(Sum.reduce_into(data.arena::<u8>()?.slice(items), out)?),
};

const ARGMIN_F32: Flat<(u64, f32)> = Flat {
    name: "argmin f32",
    item_bytes: 4,
    expected: argmin_of,
    reduce: |data, items, out| Ok(ArgMin.reduce_into(data.arena::<f32>()?.slice(items), out)?),
};

const ARGMIN_F64: Flat<(u64, f64)> = Flat {
    name: "argmin f64",
    item_bytes: 8,
    expected: argmin_of,
    reduce: |data, items, out| Ok(ArgMin.reduce_into(data.arena::<f64>()?.slice(items), out)?),
};

const HASH_U32: Flat<u32> = Flat {
    name: "hash u32",
    item_bytes: 4,
    expected: hash_of,
    reduce: |data, items, out| Ok(Hash.reduce_into(data.arena::<u32>()?.slice(items), out)?),
};

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    let mut cases = Vec::new();
    for bytes in SIZES {
        cases.extend([
            SUM_F32.beside_cub(bytes),
            SUM_F16.beside_cub(bytes),
            SUM_F64.beside_cub(bytes),
            SUM_U8.beside_cub(bytes),
            ARGMIN_F32.beside_cub(bytes),
            ARGMIN_F64.beside_cub(bytes),
            HASH_U32.beside_cub(bytes),
        ]);
    }
    for bytes in [16 * MIB, 256 * MIB] {
        cases.extend([SUM_F32.one_item_in(bytes), SUM_U8.one_item_in(bytes), ARGMIN_F64.one_item_in(bytes)]);
    }
    cases.extend([
        to_host(1 << 10, Some(0.8)),
        to_host(1 << 20, None),
        to_host(1 << 26, Some(PEER_TARGET)),
        Case::scratch(MIB),
    ]);
    cases
}

fn size_name(bytes: usize) -> String {
    if bytes < MIB { format!("{} KiB", bytes / KIB) } else { format!("{} MiB", bytes / MIB) }
}

impl<Out: Outcome> Flat<Out> {
    fn slots(self, data: &Data, bytes: usize) -> Slots {
        data.slots(data.count(bytes / self.item_bytes), self.item_bytes)
    }

    /// An output that holds the checked result for these items.
    fn checked(self, data: &Data, items: Range<usize>) -> Result<(Buffer<Out>, Vec<Sample>)> {
        let mut out = data.device.upload(&[Out::default()])?;
        (self.reduce)(data, items.clone(), &mut out)?;
        let samples = sample_groups(&out, |_| items.clone().into(), self.expected)?;
        Ok((out, samples))
    }

    pub fn beside_cub(self, bytes: usize) -> Case<'static> {
        self.within(if bytes <= SMALL_BYTES { SMALL_TARGET } else { PEER_TARGET }, bytes)
    }

    /// `target` is for its time over CUB's.
    pub fn within(self, target: f64, bytes: usize) -> Case<'static> {
        Case::new(format!("{} {}", self.name, size_name(bytes)), move |trial| {
            let (data, slots) = (trial.data, self.slots(trial.data, bytes));
            let (mut out, samples) = self.checked(data, slots.first())?;
            Race::new(|| (self.reduce)(data, slots.next(), &mut out))
                .floor(None, slots.len * self.item_bytes)
                .cub(Some(target), CubWork { routine: self.name, slots, groups: 1, offsets_or_keys: None, samples })
                .run(trial)
        })
    }

    pub fn beside_floor(self, bytes: usize, target: f64) -> Case<'static> {
        Case::new(format!("{} {}", self.name, size_name(bytes)), move |trial| {
            let (data, slots) = (trial.data, self.slots(trial.data, bytes));
            let (mut out, _) = self.checked(data, slots.first())?;
            let race = Race::new(|| (self.reduce)(data, slots.next(), &mut out));
            race.floor(Some(target), slots.len * self.item_bytes).run(trial)
        })
    }

    fn one_item_in(self, bytes: usize) -> Case<'static> {
        Case::new(format!("{} {} one item in", self.name, size_name(bytes)), move |trial| {
            let (data, slots) = (trial.data, self.slots(trial.data, bytes));
            let shifted = |items: Range<usize>| items.start + 1..items.end + 1;
            let (mut out, _) = self.checked(data, shifted(slots.first()))?;
            let (mut aligned_out, _) = self.checked(data, slots.first())?;
            Race::new(|| (self.reduce)(data, shifted(slots.next()), &mut out))
                .floor(None, slots.len * self.item_bytes)
                .reference("aligned", Some(1.1), || (self.reduce)(data, slots.next(), &mut aligned_out))
                .run(trial)
        })
    }
}

/// From the call to the value on the host.
fn to_host(len: usize, target: Option<f64>) -> Case<'static> {
    Case::new(format!("sum of {len} f32 to host"), move |trial| {
        let (x, slots) = (trial.data.arena::<f32>()?, trial.data.slots(trial.data.count(len), 4));
        let sum = Sum.reduce(x.slice(slots.first()))?;
        same("the sum", sum, sum_of::<f32>(slots.first().into()))?;
        let samples = vec![Sample::new(0, slots.len, sum)];
        Race::new(|| Ok(Sum.reduce(x.slice(slots.next())).map(drop)?))
            .waits()
            .cub(target, CubWork { routine: "sum f32 to host", slots, groups: 1, offsets_or_keys: None, samples })
            .run(trial)
    })
}
