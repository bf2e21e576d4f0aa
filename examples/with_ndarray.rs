//! Reduces strided ndarray views to arrays.

use gpured::ops::{ArgMax, Sum};
use gpured::{ReduceArray, prelude::*};
use ndarray::{Array, Axis, s};

fn main() -> gpured::Result<()> {
    let x = Array::from_shape_fn([4, 6], |(row, column)| ((5 * row + 3 * column) % 7) as f32);
    println!("all: {}", Sum.reduce(&x)?);
    println!("every other column: {}", x.slice(s![.., ..;2]).reduce_axis(Sum, Axis(0))?);
    println!("each row's best: {:?}", x.reduce_axis(ArgMax, Axis(1))?.to_vec());
    Ok(())
}
