//! Finds the softmax statistics of each row of logits in one pass, and turns them into probabilities in a second.

use gpured::ops::ArgMax;
use gpured::{math, prelude::*};

/// The sum of the logits' exponentials, as `e^max * sum`.
///
/// `LogSumExp` gives `max + ln(sum)`, which is too coarse here: beside a `max` of -1e9, `ln(sum)` rounds away.
#[derive(Clone, Copy, Default, Value)]
struct Normaliser {
    max: f32,
    sum: f32,
}

/// Unlike `f32::exp`, `math::exp` gives the same bits on every device.
#[reduction(lift = |logit: f32| Normaliser { max: logit, sum: 1.0 })]
fn normalise(a: Normaliser, b: Normaliser) -> Normaliser {
    let (high, low) = if a.max < b.max { (b, a) } else { (a, b) };
    // The gap between two masked logits would be NaN.
    let scale = if low.max == high.max { 1.0 } else { math::exp(low.max - high.max) };
    Normaliser { max: high.max, sum: high.sum + low.sum * scale }
}

struct Softmax {
    probabilities: Vec<f32>,
    /// The class and the logit, for each row.
    likeliest: Vec<(u64, f32)>,
}

fn softmax(logits: &Buffer<f32>, classes: usize) -> gpured::Result<Softmax> {
    let (device, rows) = (logits.device(), logits.len() / classes);
    let logits = logits.shape([rows, classes]);

    // A tuple of operators reads the logits once, and a tuple of destinations keeps their results apart.
    let mut normalisers = device.filled(rows, Normaliser::default())?;
    let mut likeliest = device.filled(rows, (0u64, 0.0f32))?;
    (Normalise, ArgMax).reduce_into(logits.axis(1), (&mut normalisers, &mut likeliest))?;

    let beside_normaliser = logits.zip(normalisers.shape([rows, 1]).broadcast([rows, classes]));
    let probabilities = beside_normaliser
        .map(lambda!(|(logit, row): (f32, Normaliser)| math::exp(logit - row.max) / row.sum))
        .collect()?;
    Ok(Softmax { probabilities: probabilities.to_vec()?, likeliest: likeliest.to_vec()? })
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
    let Softmax { probabilities, likeliest } = softmax(&device.upload(&on_host)?, classes)?;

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
    let probabilities = softmax(&Device::auto()?.upload(logits.as_flattened())?, 4)?.probabilities;
    assert_eq!(probabilities, [[0.25; 4], [0.25; 4], [0.0, 0.0, 0.5, 0.5]].as_flattened());
    Ok(())
}
