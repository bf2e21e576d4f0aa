//! A scan of each row beside `cumsum`, which multiplies by a triangular matrix of the row's length squared.

use candle_core::Tensor;
use gpured::{BorrowedTensor, ops::Sum, prelude::*};

use super::contest::{agree, beside_candle, sixteenths, tensor_of};
use crate::trial::Case;

/// Short rows suit candle best. For the last shape, a batch of token probabilities, its matrix takes 4 GB.
const SHAPES: [[usize; 2]; 3] = [[131_072, 128], [4096, 4096], [64, 32_000]];

pub fn cases() -> impl Iterator<Item = Case<'static>> {
    SHAPES.into_iter().map(|shape @ [rows, columns]| {
        Case::new(format!("cumsum [{rows} x {columns}]"), move |trial| {
            let x = tensor_of(trial.data, &shape.map(|side| trial.data.side(side)), sixteenths)?;
            beside_candle(trial, || cumsum(&x), || x.cumsum(1), |ours, candles| agree(&ours, &candles, 0.0))
        })
    })
}

fn cumsum(x: &Tensor) -> candle_core::Result<Tensor> {
    BorrowedTensor::<f32>::new(x)?.view()?.axis(1).scan(Sum).collect()?.into_tensor(x.shape(), x.device())
}
