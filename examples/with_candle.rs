//! Reduces a candle tensor with an operator that candle lacks: on a GPU with the feature `candle-0_11-cuda`.

use candle_core::{D, Tensor};
use gpured::{ReduceTensor, prelude::*};

#[reduction(lift = |x: f32| (x, x), finish = |range: (f32, f32)| -> f32 { range.1 - range.0 })]
fn spread(a: (f32, f32), b: (f32, f32)) -> (f32, f32) {
    (a.0.min(b.0), a.1.max(b.1))
}

fn main() -> candle_core::Result<()> {
    let x = Tensor::new(&[[1.0f32, -7.5, 3.0], [4.0, 2.0, 8.0]], &candle_core::Device::cuda_if_available(0)?)?;
    println!("rows: {:?}", x.reduce_dims::<f32>(Spread, D::Minus1)?.to_vec1::<f32>()?);
    println!("columns: {:?}", x.reduce_dims::<f32>(Spread, 0)?.to_vec1::<f32>()?);
    Ok(())
}
