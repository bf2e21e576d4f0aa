//! Draws a token from each row of logits, with a temperature, top-k and top-p. A seed gives the same tokens on every device.

use gpured::ops::{Count, Max, Min, Sum};
use gpured::{Result, math, prelude::*};

#[derive(Clone, Copy)]
struct Sampler {
    temperature: f32,
    top_k: usize,
    /// The likeliest tokens are kept until they have this probability together.
    top_p: f32,
    seed: u64,
}

/// In `0.0..1.0`, by SplitMix64.
#[device]
fn uniform(seed: u64, row: u64) -> f32 {
    let mut bits = seed.wrapping_add(row.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    (bits >> 40) as f32 / 16_777_216.0
}

impl Sampler {
    fn sample(self, logits: &Buffer<f32>, tokens: usize) -> Result<Buffer<u64>> {
        let (Self { temperature, top_p, seed, .. }, k) = (self, self.top_k.min(tokens));
        let best = logits.chunks(tokens).top_k(k)?;
        let rows = best.counts.len();

        let weights =
            best.values.chunks(k).with(Max).map(lambda!(|(logit, top)| math::exp((logit - top) / temperature)));
        // A running sum never falls, so its greatest is its last.
        let running = weights.scan(Sum).with(Max);
        let reaching = running.map(lambda!(|(sum, total)| (sum, if sum >= top_p * total { sum } else { total })));
        // The weight that is kept is the least running sum that reaches `top_p`.
        let cut = reaching.with(Min.of(lambda!(|(_, reached): (f32, f32)| reached)));
        let row_of = logits.device().range(rows as u64).shape([rows, 1]).broadcast([rows, k]);
        let passed = cut.zip(row_of).filter(lambda!(|(((sum, _), kept), row)| sum <= kept * uniform(seed, row)));

        let (ranks, places) = (Count.reduce(passed)?, best.places.table());
        ranks.enumerate().map(lambda!(|(row, rank)| places[row as usize * k + (rank as usize).min(k - 1)])).collect()
    }
}

fn logits(rows: usize, tokens: usize) -> Vec<f32> {
    (0..(rows * tokens) as u64).map(|at| 20.0 * uniform(1, at).powi(9)).collect()
}

fn run(rows: usize, tokens: usize) -> Result<()> {
    let (device, host) = (Device::auto()?, logits(rows, tokens));
    let sampler = Sampler { temperature: 0.8, top_k: 50, top_p: 0.9, seed: 7 };
    let drawn = sampler.sample(&device.upload(&host)?, tokens)?.to_vec()?;
    println!("{rows} rows of {tokens} logits on {device} give the tokens {:?} and so on", &drawn[..4]);
    assert_eq!(drawn, sampler.sample(&Device::cpu().upload(&host)?, tokens)?.to_vec()?);
    Ok(())
}

fn main() -> Result<()> {
    run(64, 50_257)
}

#[test]
fn every_device_draws_the_same_tokens() -> Result<()> {
    run(6, 1000)
}

#[test]
fn tokens_come_as_often_as_they_are_likely_among_those_kept() -> Result<()> {
    let logits = [0.1f32, 0.5, 0.05, 0.3, 0.05].map(f32::ln).repeat(4000);
    let sampler = Sampler { temperature: 1.0, top_k: 3, top_p: 0.8, seed: 1 };
    let drawn = sampler.sample(&Device::auto()?.upload(&logits)?, 5)?;
    let counts = Count.reduce(drawn.by_key(&drawn, 5))?.to_vec()?;
    assert!(counts[1] + counts[3] == 4000 && counts[1].abs_diff(2500) < 100, "{counts:?}");
    Ok(())
}
