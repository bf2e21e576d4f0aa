//! Sums by key beside `index_add`, which on a GPU has one thread for each column.

use candle_core::Tensor;
use gpured::{BorrowedTensor, ops::Sum, prelude::*};

use super::contest::{agree, beside_candle, sixteenths, tensor_of};
use crate::data::scramble;
use crate::error::Result;
use crate::trial::{Case, Trial};

/// The shape of what is added, and the rows of the table: a weighted histogram, the messages of a graph network, and
/// the gradient of GPT-2's embedding.
const SIZES: [(&[usize], usize); 3] = [(&[1 << 20], 1024), (&[131_072, 64], 16_384), (&[8192, 768], 50_257)];

pub fn cases() -> impl Iterator<Item = Case<'static>> {
    SIZES.into_iter().map(|(shape, groups)| {
        let name = format!("index_add {shape:?} into {groups}").replace(", ", " x ");
        Case::new(name, move |trial| add_to_table(trial, shape, groups))
    })
}

fn add_to_table(trial: &mut Trial<'_>, shape: &[usize], groups: usize) -> Result {
    let data = trial.data;
    let (shape, groups) = (shape.iter().map(|&side| data.side(side)).collect::<Vec<_>>(), data.side(groups));
    let table = tensor_of(data, [&[groups], &shape[1..]].concat(), |index| sixteenths(index + (1 << 40)))?;
    let keys = tensor_of(data, shape[0], |index| ((scramble(index) >> 16) % groups as u64) as u32)?;
    let rows = tensor_of(data, shape, sixteenths)?;
    let (ours, candles) = (|| index_add(&table, &keys, &rows), || table.index_add(&keys, &rows, 0));
    beside_candle(trial, ours, candles, |ours, candles| agree(&ours, &candles, 0.0))
}

/// Like candle's, it adds to a copy of the table.
fn index_add(table: &Tensor, keys: &Tensor, rows: &Tensor) -> candle_core::Result<Tensor> {
    let (items, keys) = (BorrowedTensor::<f32>::new(rows)?, BorrowedTensor::<u32>::new(keys)?);
    let (mut sums, groups) = (BorrowedTensor::<f32>::new(table)?.view()?.collect()?, table.dim(0)?);
    if rows.rank() == 1 {
        Sum.accumulate_into(items.view()?.by_key(keys.view()?, groups), &mut sums)?;
    } else {
        Sum.accumulate_into(items.view()?.axis(0).by_key(keys.view()?, groups), &mut sums)?;
    }
    sums.into_tensor(table.shape(), table.device())
}
