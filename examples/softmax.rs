//! Finds the softmax statistics of each row of logits in one pass, and turns them into probabilities in a second.

use gpured::ops::{ArgMax, LogSumExp};
use gpured::{math, prelude::*};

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
    let buffer = device.upload(&on_host)?;
    let logits = buffer.shape([rows, classes]);

    // A tuple of operators reads the logits once, and a tuple of destinations keeps their results apart.
    let (mut normalisers, mut likeliest) = (device.filled(rows, 0.0f32)?, device.filled(rows, (0u64, 0.0f32))?);
    (LogSumExp, ArgMax).reduce_into(logits.axis(1), (&mut normalisers, &mut likeliest))?;

    // Unlike `f32::exp`, `math::exp` gives the same bits on every device.
    let beside_normaliser = logits.zip(normalisers.shape([rows, 1]).broadcast([rows, classes]));
    let probabilities =
        beside_normaliser.map(lambda!(|(logit, normaliser)| math::exp(logit - normaliser))).collect()?;

    let (probabilities, likeliest) = (probabilities.to_vec()?, likeliest.to_vec()?);
    let class = likeliest[0].0 as usize;
    println!("{rows} rows of {classes} logits on {device}");
    println!("row 0 favours class {class}, with probability {}", probabilities[class]);

    for ((row, probabilities), (class, top)) in
        on_host.chunks(classes).zip(probabilities.chunks(classes)).zip(likeliest)
    {
        assert!(row[class as usize] == top && row.iter().all(|&logit| logit <= top));
        let weights: Vec<f64> = row.iter().map(|&logit| f64::from(logit).exp()).collect();
        let total: f64 = weights.iter().sum();
        for (&probability, weight) in probabilities.iter().zip(weights) {
            assert!((f64::from(probability) - weight / total).abs() <= 1e-4 * weight / total);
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
