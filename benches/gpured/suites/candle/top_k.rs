//! `top_k` beside `arg_sort_last_dim`, `narrow` and `gather`, which are how a candle program finds a row's best items.

use candle_core::Tensor;
use gpured::{BorrowedTensor, prelude::*};

use super::contest::{agree, beside_candle, tensor_of};
use crate::data::noise;
use crate::error::Result;
use crate::trial::{Case, Trial};

/// Shapes, each with its `k`: a router of experts, a classifier, and the longest rows that candle sorts on a GPU. It
/// keeps a row's places, padded to a power of two, in 48 KiB of shared memory.
const SIZES: [([usize; 2], usize); 3] = [([16_384, 64], 8), ([1024, 1000], 5), ([64, 8192], 50)];

struct Best {
    places: Tensor,
    values: Tensor,
}

pub fn cases() -> impl Iterator<Item = Case<'static>> {
    SIZES.into_iter().map(|(shape @ [rows, columns], k)| {
        Case::new(format!("arg_sort [{rows} x {columns}] top {k}"), move |trial| select(trial, shape, k))
    })
}

fn select(trial: &mut Trial<'_>, shape: [usize; 2], k: usize) -> Result {
    let [rows, columns] = shape.map(|side| trial.data.side(side));
    let (x, k) = (tensor_of(trial.data, (rows, columns), noise)?, k.min(columns));
    let (ours, candles) = (|| top_k(&x, k), || head_of_sort(&x, k));
    beside_candle(trial, ours, candles, |ours, candles| {
        agree(&ours.values, &candles.values, 0.0)?;
        // candle's sort is not stable, so places are compared by what they hold.
        agree(&x.gather(&ours.places, 1)?, &candles.values, 0.0)
    })
}

fn top_k(x: &Tensor, k: usize) -> candle_core::Result<Best> {
    let (best, shape) = (BorrowedTensor::<f32>::new(x)?.view()?.axis(1).top_k(k)?, (x.dim(0)?, k));
    let places = best.places.map(lambda!(|place| place as u32)).collect()?;
    Ok(Best { places: places.into_tensor(shape, x.device())?, values: best.values.into_tensor(shape, x.device())? })
}

fn head_of_sort(x: &Tensor, k: usize) -> candle_core::Result<Best> {
    let places = x.arg_sort_last_dim(false)?.narrow(1, 0, k)?.contiguous()?;
    Ok(Best { values: x.gather(&places, 1)?, places })
}
