//! Accumulators wider than a number, beside CUB with the same operator.

use std::ops::Range;

use gpured::ops::{Sum, Variance};
use gpured::prelude::*;

use super::flat::Flat;
use crate::data::{Data, MIB};
use crate::error::Result;
use crate::operators::{Moments, array_sum_of, moments_of, variance_of};
use crate::trial::Case;

const BYTES: usize = 256 * MIB;

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    let moments = Flat {
        name: "moments f32",
        item_bytes: 4,
        expected: moments_of,
        reduce: |data, items, out| Ok(Moments.reduce_into(data.arena::<f32>()?.slice(items), out)?),
    };
    let variance = Flat {
        name: "variance f32",
        item_bytes: 4,
        expected: variance_of,
        reduce: |data, items, out| Ok(Variance::population().reduce_into(data.arena::<f32>()?.slice(items), out)?),
    };
    let small_arrays = Flat { name: "sum [f32; 3]", item_bytes: 12, expected: array_sum_of, reduce: sum_arrays::<3> };
    let large_arrays =
        Flat { name: "sum [f32; 27]", item_bytes: 108, expected: array_sum_of, reduce: sum_arrays::<27> };
    vec![
        moments.beside_cub(BYTES),
        variance.beside_cub(BYTES),
        small_arrays.beside_cub(BYTES),
        large_arrays.beside_cub(BYTES),
    ]
}

fn sum_arrays<const N: usize>(data: &Data, items: Range<usize>, out: &mut Buffer<[f32; N]>) -> Result {
    let floats = data.arena::<f32>()?.slice(items.start * N..items.end * N);
    Ok(Sum.reduce_into(floats.cast::<[f32; N]>(), out)?)
}
