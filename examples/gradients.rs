//! Sums 10,000 separately allocated gradient vectors item by item, and finds the norm of each, without copying them.

use gpured::ops::{ArgMax, Norm2, Sum};
use gpured::prelude::*;

/// The gradient of one training sample. Every seventh sample has none.
fn gradient(sample: usize, parameters: usize) -> Option<Vec<f32>> {
    let slope = |parameter: usize| ((sample * 31 + parameter * parameter) % 201) as f32 / 64.0 - 1.5;
    (sample % 7 != 3).then(|| (0..parameters).map(slope).collect())
}

fn run(samples: usize, parameters: usize) -> gpured::Result<()> {
    let device = Device::auto()?;
    let on_host: Vec<Option<Vec<f32>>> = (0..samples).map(|sample| gradient(sample, parameters)).collect();
    let upload = |gradient: &Option<Vec<f32>>| gradient.as_ref().map(|items| device.upload(items)).transpose();
    let gradients: Vec<Option<Buffer<f32>>> = on_host.iter().map(upload).collect::<Result<_, _>>()?;

    // Each batch is added to what `total` holds. `stack` drops the entries that are `None`.
    let mut total = device.filled(parameters, 0.0f32)?;
    for batch in gradients.chunks(samples.div_ceil(2)) {
        Sum.accumulate_into(stack(batch.iter().map(Option::as_ref)), &mut total)?;
    }
    let norms = Norm2.reduce(each(gradients.iter().flatten()))?;
    let (steepest, norm) = ArgMax.reduce(&norms)?;
    println!("{} gradients of {parameters} parameters on {device}", norms.len());
    println!("their sum has norm {}; number {steepest} is the steepest, with norm {norm}", Norm2.reduce(&total)?);

    // The slopes are small multiples of 1/64, so their sums are exact in any order.
    let mut expected = vec![0.0; parameters];
    for (gradient, norm) in on_host.iter().flatten().zip(norms.to_vec()?) {
        expected.iter_mut().zip(gradient).for_each(|(sum, slope)| *sum += slope);
        assert_eq!(norm, gradient.iter().map(|&slope| f64::from(slope).powi(2)).sum::<f64>().sqrt() as f32);
    }
    assert_eq!(total.to_vec()?, expected);
    Ok(())
}

fn main() -> gpured::Result<()> {
    run(10_000, 2_000)
}

#[test]
fn sums_the_gradients() -> gpured::Result<()> {
    run(50, 70)
}
