//! Softmax, norms and cross-entropy over the rows of a matrix. benches/peers/stages.py has the cases that have peers.

#[path = "../../../examples/network_layers/layers.rs"]
mod layers;

use gpured::ops::{Max, Sum};
use gpured::prelude::*;
use half::bf16;

use crate::check::{near, sampled_indices};
use crate::data::{Data, Slots};
use crate::error::Result;
use crate::race::Race;
use crate::trial::{Case, Trial};
use layers::{EPSILON, Gradients, Matrix, Stored};

const SHAPES: [[usize; 2]; 6] =
    [[1 << 20, 128], [32_768, 4096], [4096, 32_768], [1024, 131_072], [8, 131_072], [32, 4096]];
const ITEMS: usize = 1 << 27;
const WIDTHS: [usize; 9] = [32, 33, 100, 768, 1025, 4099, 12_288, 50_257, 131_071];
const TRAINED: [usize; 2] = [8192, 4096];
const FRAMEWORKS: &[(&str, f64)] = &[("PyTorch", 1.0), ("torch.compile", 1.0)];

/// Where among the activations those of other roles start.
const GAINS: u64 = 1 << 28;
const BIASES: u64 = 2 << 28;
const PULLS: u64 = 3 << 28;

pub trait Checked: Stored {
    const NAME: &str;
    /// The relative error that a result may have, and its time over that of a copy.
    const TOLERANCE: f64;
    const TARGET: f64;
}

impl Checked for f32 {
    const NAME: &str = "f32";
    const TOLERANCE: f64 = 1e-4;
    const TARGET: f64 = 1.15;
}

impl Checked for bf16 {
    const NAME: &str = "bf16";
    const TOLERANCE: f64 = 4e-3;
    const TARGET: f64 = 1.3;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Module {
    Softmax,
    RmsNorm,
    LayerNorm,
}

const LAYERS: [(&str, Module); 3] =
    [("softmax", Module::Softmax), ("rms norm", Module::RmsNorm), ("layer norm", Module::LayerNorm)];

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    cases_of::<f32>().into_iter().chain(cases_of::<bf16>()).collect()
}

fn cases_of<T: Checked>() -> Vec<Case<'static>> {
    let mut cases = Vec::new();
    for (name, layer) in LAYERS {
        for shape @ [rows, width] in SHAPES.into_iter().chain(WIDTHS.map(|width| [ITEMS / width, width])) {
            cases.push(Case::new(format!("{name} {} {rows}x{width}", T::NAME), move |trial| {
                forward::<T>(trial, layer, shape)
            }));
        }
        if layer != Module::Softmax {
            cases.push(Case::new(format!("{name} backward {}", T::NAME), move |trial| backward::<T>(trial, layer)));
        }
    }
    cases.push(Case::new(format!("cross-entropy {}", T::NAME), cross_entropy::<T>));
    cases
}

/// Between -8 and 8, by a formula that the peers share.
#[device]
fn activation<T: Stored>(index: u64) -> T {
    let mixed = (index as u32).wrapping_mul(0x2C1B_3C6D);
    T::narrow(((mixed ^ (mixed >> 15)).wrapping_mul(0x297A_2D39) >> 16) as f32 / 4096.0 - 8.0)
}

fn activations<T: Stored>(data: &Data, first: u64, len: usize) -> Result<Buffer<T>> {
    Ok(data.device.range(len as u64).map(lambda!(|index: u64| activation::<T>(first + index))).collect()?)
}

/// Matrices that calls take in turn.
struct Inputs<T> {
    shape: [usize; 2],
    slots: Slots,
    items: Buffer<T>,
}

impl<T: Stored> Inputs<T> {
    fn new(data: &Data, shape: [usize; 2]) -> Result<Self> {
        let shape @ [rows, width] = shape.map(|extent| data.side(extent));
        let slots = data.slots(rows * width, size_of::<T>()).at_most((ITEMS / (rows * width)).min(1000));
        Ok(Self { shape, slots, items: activations(data, 0, slots.end())? })
    }

    fn first(&self) -> Matrix<'_, T> {
        Matrix { items: self.items.slice(self.slots.first()), shape: self.shape }
    }

    fn next(&self) -> Matrix<'_, T> {
        Matrix { items: self.items.slice(self.slots.next()), shape: self.shape }
    }
}

fn softmax<T: Stored>(x: Matrix<'_, T>, out: &mut Buffer<T>) -> gpured::Result<()> {
    let logits = x.items.shape(x.shape).map(lambda!(|item: T| item.widen())).axis(1);
    let powers = logits.with(Max).map(lambda!(|(logit, top): (f32, f32)| (logit - top).exp()));
    let scaled = powers.with(Sum.then(lambda!(|total: f32| 1.0 / total)));
    scaled.map(lambda!(|(power, scale): (f32, f32)| T::narrow(power * scale))).collect_into(out)
}

/// What `layer` makes of a `row`.
fn definition<T: Stored>(layer: Module, row: &[f64]) -> Vec<f64> {
    let (len, at) = (row.len() as f64, |index: u64| f64::from(activation::<T>(index).widen()));
    let (total, centres): (f64, _) = (row.iter().map(|logit| logit.exp()).sum(), f64::from(layer == Module::LayerNorm));
    let mean = centres * row.iter().sum::<f64>() / len;
    let root = (row.iter().map(|item| (item - mean).powi(2)).sum::<f64>() / len + f64::from(EPSILON)).sqrt();
    let result = |(item, column): (&f64, u64)| match layer {
        Module::Softmax => item.exp() / total,
        _ => (item - mean) / root * at(GAINS + column) + centres * at(BIASES + column),
    };
    row.iter().zip(0..).map(result).collect()
}

fn item<T: Stored>(buffer: &Buffer<T>, index: usize) -> Result<f64> {
    Ok(buffer.slice(index..=index).collect()?.to_vec()?[0].widen().into())
}

/// Compares result number `output` of a case with the items that PyTorch gave, if those are recorded. A sum of terms that
/// cancel has an error of the `slack`.
fn agree_with_pytorch<T: Checked>(trial: &Trial<'_>, output: usize, got: &Buffer<T>, slack: f64) -> Result {
    let recorded = trial.peers.items.iter().filter(|it| it.case == trial.row.case && it.output == output);
    recorded.filter(|_| !trial.data.quick).try_for_each(|it| {
        let what = format!("item {} of result {output}, by PyTorch,", it.index);
        near(&what, item(got, it.index)?, it.value, T::TOLERANCE * it.value.abs() + slack)
    })
}

pub fn forward<T: Checked>(trial: &mut Trial<'_>, layer: Module, shape: [usize; 2]) -> Result {
    let (data, inputs) = (trial.data, Inputs::<T>::new(trial.data, shape)?);
    let [rows, width] = inputs.shape;
    let (gains, biases) = (activations(data, GAINS, width)?, activations(data, BIASES, width)?);
    let (mut out, mut copy) = (inputs.first().items.collect()?, inputs.first().items.collect()?);
    let job = |x: Matrix<'_, T>, out: &mut Buffer<T>| match layer {
        Module::Softmax => softmax(x, out),
        Module::RmsNorm => x.rms_norm(&gains, out),
        Module::LayerNorm => x.layer_norm(&gains, &biases, out),
    };
    job(inputs.first(), &mut out)?;
    let slack = if layer == Module::Softmax { 0.0 } else { 1e-5 };
    agree_with_pytorch(trial, 0, &out, slack)?;
    for first in sampled_indices(rows).map(|row| row * width) {
        let row: Vec<f64> = (first..first + width).map(|index| activation::<T>(index as u64).widen().into()).collect();
        let got = out.slice(first..first + width).collect()?.to_vec()?;
        for (got, expected) in got.into_iter().zip(definition::<T>(layer, &row)) {
            near("an item", got.widen().into(), expected, T::TOLERANCE * expected.abs() + slack)?;
        }
    }
    let target = (2 * rows * width > ITEMS).then_some(T::TARGET);
    Race::new(|| Ok(job(inputs.next(), &mut out)?))
        .floor(None, 2 * rows * width * size_of::<T>())
        .reference("a copy", target, || Ok(inputs.next().items.collect_into(&mut copy)?))
        .recorded(FRAMEWORKS)
        .run(trial)
}

fn backward<T: Checked>(trial: &mut Trial<'_>, layer: Module) -> Result {
    let (data, inputs) = (trial.data, Inputs::<T>::new(trial.data, TRAINED)?);
    let shape @ [rows, width] = inputs.shape;
    let (gains, pulls) = (activations(data, GAINS, width)?, activations(data, PULLS, rows * width)?);
    let (dy, mut gradients) = (Matrix { items: pulls.slice(..), shape }, Gradients::new(&data.device, shape)?);
    let job = |x: Matrix<'_, T>, gradients: &mut Gradients<T>| match layer {
        Module::LayerNorm => x.layer_norm_backward(&gains, dy, gradients),
        _ => x.rms_norm_backward(&gains, dy, gradients),
    };
    job(inputs.first(), &mut gradients)?;
    agree_with_pytorch(trial, 0, &gradients.items, 1e-5)?;
    agree_with_pytorch(trial, 1, &gradients.gains, 1e-3)?;
    agree_with_pytorch(trial, 2, &gradients.biases, 1e-3)?;
    Race::new(|| Ok(job(inputs.next(), &mut gradients)?)).floor(None, 3 * rows * width * size_of::<T>()).run(trial)
}

fn cross_entropy<T: Checked>(trial: &mut Trial<'_>) -> Result {
    let (data, inputs) = (trial.data, Inputs::<T>::new(trial.data, [4096, 32_000])?);
    let [rows, width] = inputs.shape;
    let (labels, mut losses) =
        (data.upload(rows, |row| (7 * row % width as u64) as u32)?, data.device.filled(rows, 0.0)?);
    inputs.first().cross_entropy(&labels, &mut losses)?;
    agree_with_pytorch(trial, 0, &losses, 0.0)?;
    Race::new(|| Ok(inputs.next().cross_entropy(&labels, &mut losses)?))
        .floor(None, rows * width * size_of::<T>())
        .run(trial)
}
