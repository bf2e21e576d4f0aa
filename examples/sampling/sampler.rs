//! Draws a token from each row of logits, with a temperature, top-k and top-p. A seed gives the same tokens on every device.

use gpured::ops::{Count, Max, Min, Sum};
use gpured::{Result, math, prelude::*};

#[derive(Clone, Copy)]
pub struct Sampler {
    pub temperature: f32,
    pub top_k: usize,
    /// The likeliest tokens are kept until they have this probability together.
    pub top_p: f32,
    pub seed: u64,
}

/// In `0.0..1.0`, by SplitMix64.
#[device]
pub fn uniform(seed: u64, row: u64) -> f32 {
    let mut bits = seed.wrapping_add(row.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    (bits >> 40) as f32 / 16_777_216.0
}

impl Sampler {
    pub fn sample(self, logits: &Buffer<f32>, tokens: usize) -> Result<Buffer<u64>> {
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
