//! RMS norm and softmax: each row is reduced, and the result then applied to the row's items.

use std::ops::Range;

use gpured::ops::{LogSumExp, Sum};
use gpured::prelude::*;
use half::bf16;

use crate::check::{near, sampled_indices};
use crate::data::{Data, Slots, noise};
use crate::error::Result;
use crate::race::Race;
use crate::trial::Trial;

const SIDE: usize = 4096;
const EPSILON: f32 = 1e-5;

/// A type in which a matrix is stored. The arithmetic is in `f32`.
#[device]
pub trait Stored: Value {
    /// The relative error that a result may have.
    const TOLERANCE: f64;

    fn widen(self) -> f32;
    fn narrow(wide: f32) -> Self;
}

#[device]
impl Stored for f32 {
    const TOLERANCE: f64 = 1e-5;

    fn widen(self) -> f32 {
        self
    }

    fn narrow(wide: f32) -> Self {
        wide
    }
}

#[device]
impl Stored for bf16 {
    const TOLERANCE: f64 = 4e-3;

    fn widen(self) -> f32 {
        self.to_f32()
    }

    fn narrow(wide: f32) -> Self {
        bf16::from_f32(wide)
    }
}

/// Between -8 and 8.
fn activation<T: Stored>(index: u64) -> T {
    T::narrow(noise(index) / 256.0)
}

/// Square matrices that calls take in turn, and the matrix that they write.
struct Matrices<T> {
    side: usize,
    slots: Slots,
    inputs: Buffer<T>,
    output: Buffer<T>,
}

impl<T: Stored> Matrices<T> {
    fn new(data: &Data) -> Result<Self> {
        let side = data.side(SIDE);
        let slots = data.slots(side * side, size_of::<T>()).at_most(8);
        let (inputs, output) = (data.upload(slots.end(), activation)?, data.device.filled(slots.len, T::narrow(0.0))?);
        Ok(Self { side, slots, inputs, output })
    }

    /// Checks some rows against `expected`, which maps a row of the input to a row of the output, and times the job.
    fn race(
        mut self,
        trial: &mut Trial<'_>,
        mut job: impl FnMut(&Buffer<T>, Range<usize>, &mut Buffer<T>) -> Result,
        expected: impl Fn(&[f64]) -> Vec<f64>,
    ) -> Result {
        job(&self.inputs, self.slots.first(), &mut self.output)?;
        let output = self.output.to_vec()?;
        for row in sampled_indices(self.side) {
            let indices = row * self.side..(row + 1) * self.side;
            let items: Vec<f64> = indices.clone().map(|index| activation::<T>(index as u64).widen().into()).collect();
            for (index, expected) in indices.zip(expected(&items)) {
                near(&format!("item {index}"), output[index].widen().into(), expected, T::TOLERANCE * expected.abs())?;
            }
        }
        Race::new(|| job(&self.inputs, self.slots.next(), &mut self.output))
            .floor_and_frameworks(2 * self.slots.len * size_of::<T>())
            .run(trial)
    }
}

pub fn rms_norm<T: Stored>(trial: &mut Trial<'_>) -> Result {
    let matrices = Matrices::<T>::new(trial.data)?;
    let (side, shape) = (matrices.side, [matrices.side; 2]);
    let (weights, mut scales) = (trial.data.upload(side, activation::<T>)?, trial.data.device.filled(side, 0.0f32)?);
    let job = |inputs: &Buffer<T>, items, output: &mut Buffer<T>| {
        let x = inputs.slice(items).shape(shape);
        let squares = Sum.of(lambda!(|item: T| item.widen() * item.widen()));
        let scale = squares.then(lambda!(|total: f32| 1.0 / (total / side as f32 + EPSILON).sqrt()));
        scale.reduce_into(x.axis(1), &mut scales)?;
        let factors = x.zip(scales.shape([side, 1]).broadcast(shape)).zip(weights.broadcast(shape));
        let product =
            lambda!(|((item, scale), weight): ((T, f32), T)| T::narrow(item.widen() * scale * weight.widen()));
        Ok(factors.map(product).collect_into(output)?)
    };
    matrices.race(trial, job, |row| {
        let root = (row.iter().map(|item| item * item).sum::<f64>() / side as f64 + f64::from(EPSILON)).sqrt();
        row.iter().zip(0..).map(|(item, column)| item / root * f64::from(activation::<T>(column).widen())).collect()
    })
}

pub fn softmax<T: Stored>(trial: &mut Trial<'_>) -> Result {
    let matrices = Matrices::<T>::new(trial.data)?;
    let (side, shape) = (matrices.side, [matrices.side; 2]);
    let mut normalisers = trial.data.device.filled(side, 0.0f32)?;
    let job = |inputs: &Buffer<T>, items, output: &mut Buffer<T>| {
        let logits = inputs.slice(items).shape(shape).map(lambda!(|item: T| item.widen()));
        LogSumExp.reduce_into(logits.axis(1), &mut normalisers)?;
        let pairs = logits.zip(normalisers.shape([side, 1]).broadcast(shape));
        let probability = lambda!(|(logit, normaliser): (f32, f32)| T::narrow((logit - normaliser).exp()));
        Ok(pairs.map(probability).collect_into(output)?)
    };
    matrices.race(trial, job, |row| {
        let total: f64 = row.iter().map(|logit| logit.exp()).sum();
        row.iter().map(|logit| logit.exp() / total).collect()
    })
}
