//! Sum, argmin and variance along one axis, beside the best of the peers.

use std::ops::Range;

use gpured::ops::{ArgMin, Sum, Variance};
use gpured::prelude::*;

use crate::check::{Group, Outcome, Sample, sample_groups};
use crate::data::{Data, Item, arena_bytes};
use crate::error::Result;
use crate::operators::{argmin_of, sum_of, variance_of};
use crate::race::{CubWork, Race};
use crate::targets::PEER_TARGET;
use crate::trial::Case;

/// benches/peers/frameworks.py has the same cases.
const SHAPES: [(&[usize], usize); 11] = [
    (&[10_000, 100_000], 0),
    (&[388, 974], 0),
    (&[1 << 26, 3], 0),
    (&[1 << 26, 3], 1),
    (&[1 << 23, 32], 0),
    (&[1 << 23, 32], 1),
    (&[1 << 21, 127], 1),
    (&[16_384, 16_384], 0),
    (&[16_384, 16_384], 1),
    (&[4, 1 << 26], 1),
    (&[4096, 256, 255], 1),
];

/// A row-major array, and the axis to reduce.
pub struct Layout {
    pub shape: Vec<usize>,
    pub axis: usize,
}

impl Layout {
    pub fn items(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn groups(&self) -> usize {
        self.items() / self.shape[self.axis]
    }

    pub fn group(&self, index: usize) -> Group {
        let (len, stride) = (self.shape[self.axis], self.shape[self.axis + 1..].iter().product::<usize>());
        Group { start: index / stride * stride * len + index % stride, stride, len }
    }

    pub fn name(&self) -> String {
        let sides: Vec<_> = self.shape.iter().map(usize::to_string).collect();
        format!("{} along {}", sides.join("x"), self.axis)
    }
}

/// An operator along an axis.
#[derive(Clone, Copy)]
pub struct Along<Out: Outcome> {
    name: &'static str,
    expected: fn(Group) -> Out,
    pub reduce: fn(&Buffer<f32>, Range<usize>, &Layout, &mut Buffer<Out>) -> Result,
}

pub const SUM: Along<f32> = Along {
    name: "sum",
    expected: sum_of::<f32>,
    reduce: |x, items, layout, out| Ok(Sum.reduce_into(x.slice(items).shape(&layout.shape[..]).axis(layout.axis), out)?),
};

/// Only the index is written, as the peers write it.
const ARGMIN: Along<u64> = Along {
    name: "argmin",
    expected: |group| argmin_of::<f32>(group).0,
    reduce: |x, items, layout, out| {
        let index = ArgMin.then(lambda!(|(index, _): (u64, f32)| index));
        Ok(index.reduce_into(x.slice(items).shape(&layout.shape[..]).axis(layout.axis), out)?)
    },
};

const VARIANCE: Along<f32> = Along {
    name: "variance",
    expected: variance_of,
    reduce: |x, items, layout, out| {
        Ok(Variance::population().reduce_into(x.slice(items).shape(&layout.shape[..]).axis(layout.axis), out)?)
    },
};

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    SHAPES
        .iter()
        .flat_map(|&(shape, axis)| [SUM.case(shape, axis), ARGMIN.case(shape, axis), VARIANCE.case(shape, axis)])
        .collect()
}

impl<Out: Outcome> Along<Out> {
    /// An output that holds the checked results for the first slot.
    pub fn checked(self, data: &Data, x: &Buffer<f32>, layout: &Layout) -> Result<(Buffer<Out>, Vec<Sample>)> {
        let mut out = data.device.filled(layout.groups(), Out::default())?;
        (self.reduce)(x, 0..layout.items(), layout, &mut out)?;
        let samples = sample_groups(&out, |index| layout.group(index), self.expected)?;
        Ok((out, samples))
    }

    fn case(self, shape: &'static [usize], axis: usize) -> Case<'static> {
        Case::new(format!("{} {}", self.name, Layout { shape: shape.into(), axis }.name()), move |trial| {
            let data = trial.data;
            let layout = Layout { shape: shape.iter().map(|&side| data.side(side)).collect(), axis };
            let slots = data.slots(layout.items(), 4);
            let too_large = slots.len * 4 > arena_bytes(data.quick);
            let own_input = too_large.then(|| f32::generate(&data.device, slots.first())).transpose()?;
            let x = own_input.as_ref().map_or_else(|| data.arena(), Ok)?;
            let (mut out, samples) = self.checked(data, x, &layout)?;

            let routine = format!("{} of rows", self.name);
            let pytorch_target = if self.name == "sum" && shape == [388, 974] { 0.7 } else { PEER_TARGET };
            let targets = [("PyTorch", pytorch_target), ("CuPy", PEER_TARGET), ("JAX", PEER_TARGET)];
            let mut race = Race::new(|| (self.reduce)(x, slots.next(), &layout, &mut out))
                .floor(None, slots.len * 4 + layout.groups() * size_of::<Out>())
                .recorded(&targets);
            // CUB has no reduction of columns.
            if axis == shape.len() - 1 {
                let work =
                    CubWork { routine: &routine, slots, groups: layout.groups(), offsets_or_keys: None, samples };
                race = race.cub(Some(PEER_TARGET), work);
            }
            race.run(trial)
        })
    }
}
