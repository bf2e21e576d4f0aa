//! Grouped sums of items other than f32.

use std::ops::Range;

use gpured::ops::Sum;
use gpured::prelude::*;
use gpured::{Reduction, View, stack};
use half::f16;

use super::axis::Layout;
use super::ragged::Lengths;
use crate::check::{Group, Outcome, sample_groups};
use crate::data::{Data, MIB, Slots};
use crate::error::Result;
use crate::operators::{array_sum_of, byte_sum_of, double_sum_of, sum_of};
use crate::race::{CubWork, Race};
use crate::targets::PEER_TARGET;
use crate::trial::{Case, Trial};

/// benches/peers/frameworks.py has the same cases, but for the segments.
const BYTES: usize = 512 * MIB;
const WIDTHS: [(usize, usize); 4] = [(127, 1), (16_384, 1), (1001, 0), (16_384, 0)];
const VECTORS: usize = 512;
const RECORDED_TARGETS: [(&str, f64); 3] = [("PyTorch", PEER_TARGET), ("CuPy", PEER_TARGET), ("JAX", PEER_TARGET)];

/// An item type, with the type of its sums.
#[derive(Clone, Copy)]
struct Summed<T: Value, Out> {
    name: &'static str,
    expected: fn(Group) -> Out,
    /// These items of the arena.
    items: fn(&Data, Range<usize>) -> Result<View<'_, T>>,
}

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    let halves = Summed { name: "f16", expected: sum_of::<f16>, items: |data, at| Ok(data.arena::<f16>()?.slice(at)) };
    let doubles = Summed { name: "f64", expected: double_sum_of, items: |data, at| Ok(data.arena::<f64>()?.slice(at)) };
    let bytes = Summed { name: "u8", expected: byte_sum_of, items: |data, at| Ok(data.arena::<u8>()?.slice(at)) };
    let structs = Summed {
        name: "[f32; 3]",
        expected: array_sum_of::<3>,
        items: |data, at| Ok(data.arena::<f32>()?.slice(3 * at.start..3 * at.end).cast::<[f32; 3]>()),
    };
    [halves.cases(), doubles.cases(), bytes.cases(), structs.cases()].into_iter().flatten().collect()
}

impl<T: Value, Out: Outcome> Summed<T, Out>
where
    Sum: Reduction<T, Out = Out>,
{
    fn cases(self) -> Vec<Case<'static>> {
        let along = WIDTHS.map(|(width, axis)| {
            let name = format!("{} {} of {width}", self.name, ["columns", "rows"][axis]);
            Case::new(name, move |trial| self.along(trial, width, axis))
        });
        let ragged = [Lengths::Below(200), Lengths::Below(20_000), Lengths::Pareto].map(|lengths| {
            let name = format!("{} segments {lengths:?}", self.name).to_lowercase();
            Case::new(name, move |trial| self.ragged(trial, lengths))
        });
        let stacked = Case::new(format!("{} stack", self.name), move |trial| self.stacked(trial));
        along.into_iter().chain(ragged).chain([stacked]).collect()
    }

    fn count(data: &Data) -> usize {
        data.count(BYTES / size_of::<T>())
    }

    fn moved_bytes(slots: Slots, groups: usize) -> usize {
        slots.len * size_of::<T>() + groups * size_of::<Out>()
    }

    fn along(self, trial: &mut Trial<'_>, width: usize, axis: usize) -> Result {
        let data = trial.data;
        let layout = Layout { shape: vec![Self::count(data) / data.side(width), data.side(width)], axis };
        let (slots, groups) = (data.slots(layout.items(), size_of::<T>()), layout.groups());
        let reduce = |items, out: &mut Buffer<Out>| -> Result {
            Ok(Sum.reduce_into((self.items)(data, items)?.shape(&layout.shape[..]).axis(axis), out)?)
        };
        let mut out = data.device.filled(groups, Out::default())?;
        reduce(slots.first(), &mut out)?;
        let samples = sample_groups(&out, |index| layout.group(index), self.expected)?;
        let routine = format!("sum of rows {}", self.name);
        let mut race = Race::new(|| reduce(slots.next(), &mut out))
            .floor(None, Self::moved_bytes(slots, groups))
            .recorded(&RECORDED_TARGETS);
        if axis == 1 {
            race = race
                .cub(Some(PEER_TARGET), CubWork { routine: &routine, slots, groups, offsets_or_keys: None, samples });
        }
        race.run(trial)
    }

    fn ragged(self, trial: &mut Trial<'_>, lengths: Lengths) -> Result {
        let data = trial.data;
        let slots = data.slots(Self::count(data), size_of::<T>());
        let on_host = lengths.offsets(data, slots.len);
        let (offsets, groups) = (data.device.upload(&on_host)?, on_host.len() - 1);
        let reduce = |items, out: &mut Buffer<Out>| -> Result {
            Ok(Sum.reduce_into((self.items)(data, items)?.segments(&offsets), out)?)
        };
        let mut out = data.device.filled(groups, Out::default())?;
        reduce(slots.first(), &mut out)?;
        let samples = super::ragged::sample_segments(&out, &on_host, self.expected)?;
        let routine = format!("sum of segments {}", self.name);
        Race::new(|| reduce(slots.next(), &mut out))
            .floor(None, Self::moved_bytes(slots, groups) + 4 * groups)
            .cub(
                Some(PEER_TARGET),
                CubWork { routine: &routine, slots, groups, offsets_or_keys: Some(&on_host), samples },
            )
            .run(trial)
    }

    fn stacked(self, trial: &mut Trial<'_>) -> Result {
        let (data, count) = (trial.data, trial.data.side(VECTORS));
        let len = Self::count(data) / count;
        let vector = |k: usize| Ok((self.items)(data, k * len..(k + 1) * len)?.collect()?);
        let vectors = (0..count).map(vector).collect::<Result<Vec<Buffer<T>>>>()?;
        let mut out = Sum.reduce(stack(&vectors))?;
        sample_groups(&out, |start| Group { start, stride: len, len: count }, self.expected)?;
        Race::new(|| Ok(Sum.reduce_into(stack(&vectors), &mut out)?))
            .floor(None, len * (count * size_of::<T>() + size_of::<Out>()))
            .recorded(&RECORDED_TARGETS)
            .run(trial)
    }
}
