//! Turns each row of logits into probabilities. On a GPU that is one launch, which reads the logits once.

use gpured::ops::{Max, Sum};
use gpured::{math, prelude::*};

fn softmax(logits: &Buffer<f32>, classes: usize) -> gpured::Result<Buffer<f32>> {
    // Unlike `f32::exp`, `math::exp` gives the same bits on every device.
    let powers = logits.chunks(classes).with(Max).map(lambda!(|(logit, top)| math::exp(logit - top)));
    // `then` divides once for each row.
    let scale = Sum.then(lambda!(|total: f32| 1.0 / total));
    powers.with(scale).map(lambda!(|(power, scale)| power * scale)).collect()
}

/// Logits far too large for `exp`, with some classes masked out.
fn logit(row: usize, class: usize) -> f32 {
    if (row + class).is_multiple_of(11) {
        f32::NEG_INFINITY
    } else {
        100.0 + 8.0 * ((row * 131 + class * 17) as f32).sin()
    }
}

fn run(rows: usize, classes: usize) -> gpured::Result<()> {
    let device = Device::auto()?;
    let on_host: Vec<f32> = (0..rows * classes).map(|i| logit(i / classes, i % classes)).collect();
    let probabilities = softmax(&device.upload(&on_host)?, classes)?.to_vec()?;
    println!("{rows} rows of {classes} logits on {device}; row 0 starts with {:?}", &probabilities[..4]);

    for (row, probabilities) in on_host.chunks(classes).zip(probabilities.chunks(classes)) {
        let weights: Vec<f64> = row.iter().map(|&logit| f64::from(logit).exp()).collect();
        let total: f64 = weights.iter().sum();
        for (&probability, weight) in probabilities.iter().zip(weights) {
            assert!((f64::from(probability) - weight / total).abs() <= 1e-5 * weight / total);
        }
    }
    Ok(())
}

fn main() -> gpured::Result<()> {
    run(256, 32_000)
}

#[test]
fn matches_the_plain_softmax() -> gpured::Result<()> {
    run(9, 300)
}

#[test]
fn equal_logits_share_the_probability_at_any_magnitude() -> gpured::Result<()> {
    let logits = [[-1e9; 4], [f32::MAX; 4], [f32::NEG_INFINITY, f32::NEG_INFINITY, -1e9, -1e9]];
    let probabilities = softmax(&Device::auto()?.upload(logits.as_flattened())?, 4)?.to_vec()?;
    assert_eq!(probabilities, [[0.25; 4], [0.25; 4], [0.0, 0.0, 0.5, 0.5]].as_flattened());
    Ok(())
}
