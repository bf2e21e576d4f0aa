//! `reduce_dims` beside `sum` and `argmin`.

use gpured::ops::{ArgMin, Sum};
use gpured::{Operator, ReduceTensor, lambda};

use super::contest::{beside_candle, tensor_of};
use crate::check::{Group, same};
use crate::data::noise;
use crate::error::Result;
use crate::operators::{argmin_of, sum_of};
use crate::trial::{Case, Trial};

/// Shapes, each with the dimension to reduce.
const SHAPES: [([usize; 2], usize); 5] =
    [([1, 1 << 24], 1), ([4096, 4096], 1), ([4096, 4096], 0), ([1 << 19, 32], 1), ([64, 1024], 1)];

pub fn cases() -> impl Iterator<Item = Case<'static>> {
    SHAPES.into_iter().flat_map(|(shape, dim)| {
        [false, true].map(|argmin| {
            let name = format!("{} {shape:?} along {dim}", if argmin { "argmin" } else { "sum" }).replace(", ", " x ");
            Case::new(name, move |trial| reduce(trial, shape, dim, argmin))
        })
    })
}

fn reduce(trial: &mut Trial<'_>, shape: [usize; 2], dim: usize, argmin: bool) -> Result {
    let [rows, columns] = shape.map(|side| trial.data.side(side));
    let x = tensor_of(trial.data, (rows, columns), noise)?;
    let place_of_min = ArgMin.then(lambda!(|best: (u64, f32)| best.0 as u32));
    let ours = || if argmin { x.reduce_dims::<f32>(place_of_min, dim) } else { x.reduce_dims::<f32>(Sum, dim) };
    let candles = || if argmin { x.argmin(dim) } else { x.sum(dim) };

    let first = Group { start: 0, stride: [columns, 1][dim], len: [rows, columns][dim] };
    beside_candle(trial, ours, candles, |ours, candles| {
        if !argmin {
            return same("the first sum", ours.to_vec1::<f32>()?[0], sum_of::<f32>(first));
        }
        let (index, least) = argmin_of::<f32>(first);
        same("the first index", ours.to_vec1::<u32>()?[0], index as u32)?;
        // Of equal items candle may name any.
        same("candle's first minimum", noise(first.index(candles.to_vec1::<u32>()?[0] as usize)), least)
    })
}
