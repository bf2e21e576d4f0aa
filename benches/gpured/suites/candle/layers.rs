//! Stages beside the fused kernels of candle-nn: `softmax_last_dim` and `rms_norm`.

use candle_core::Tensor;
use gpured::ops::{Max, Mean, Sum};
use gpured::{BorrowedTensor, prelude::*};

use super::contest::{agree, beside_candle, sixteenths, tensor_of};
use crate::trial::Case;

/// Attention scores of short and of long sequences, and a batch of GPT-2's logits.
const SOFTMAX_SHAPES: [[usize; 2]; 3] = [[131_072, 128], [16_384, 1024], [64, 50_257]];
/// Prompts of a narrow and of a wide model, and one step of decoding, where the host's time is most of a call's.
const NORM_SHAPES: [[usize; 2]; 3] = [[16_384, 768], [4096, 4096], [32, 4096]];

const EPSILON: f32 = 1e-5;
/// candle adds in another order.
const RELATIVE_ERROR: f64 = 1e-4;

pub fn cases() -> impl Iterator<Item = Case<'static>> {
    let check = |ours: Tensor, candles: Tensor| agree(&ours, &candles, RELATIVE_ERROR);
    let softmaxes = SOFTMAX_SHAPES.map(|shape @ [rows, columns]| {
        Case::new(format!("softmax_last_dim [{rows} x {columns}]"), move |trial| {
            let x = tensor_of(trial.data, &shape.map(|side| trial.data.side(side)), sixteenths)?;
            beside_candle(trial, || softmax(&x), || candle_nn::ops::softmax_last_dim(&x), check)
        })
    });
    let norms = NORM_SHAPES.map(|shape @ [rows, columns]| {
        Case::new(format!("rms_norm [{rows} x {columns}]"), move |trial| {
            let x = tensor_of(trial.data, &shape.map(|side| trial.data.side(side)), sixteenths)?;
            let gains = tensor_of(trial.data, x.dim(1)?, |index| sixteenths(index + (1 << 40)))?;
            beside_candle(trial, || rms_norm(&x, &gains), || candle_nn::ops::rms_norm(&x, &gains, EPSILON), check)
        })
    });
    softmaxes.into_iter().chain(norms)
}

fn softmax(x: &Tensor) -> candle_core::Result<Tensor> {
    let logits = BorrowedTensor::<f32>::new(x)?;
    let powers = logits.view()?.axis(1).with(Max).map(lambda!(|(logit, top): (f32, f32)| (logit - top).exp()));
    let scaled = powers.with(Sum.then(lambda!(|total: f32| 1.0 / total)));
    scaled.map(lambda!(|(power, scale)| power * scale)).collect()?.into_tensor(x.shape(), x.device())
}

fn rms_norm(x: &Tensor, gains: &Tensor) -> candle_core::Result<Tensor> {
    let (items, gains) = (BorrowedTensor::<f32>::new(x)?, BorrowedTensor::<f32>::new(gains)?);
    let scale = Mean.of(lambda!(|v: f32| v * v)).then(lambda!(|mean: f32| (mean + EPSILON).sqrt().recip()));
    let rows = items.view()?.axis(1).with(scale).zip(gains.view()?.broadcast(x.dims()));
    rows.map(lambda!(|((v, scale), gain)| v * scale * gain)).collect()?.into_tensor(x.shape(), x.device())
}
