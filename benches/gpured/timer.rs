//! The one way in which every call is timed.

use std::time::Instant;

use crate::error::Result;

const ROUNDS: usize = 7;
const BATCH_MICROSECONDS: f64 = 4000.0;
const MIN_BATCH: usize = 10;
const MAX_BATCH: usize = 400;

/// A rival is timed just once if it takes both this long and this many times as long as gpured.
const HOPELESS_MICROSECONDS: f64 = 2000.0;
const HOPELESS_RATIO: f64 = 4.0;

pub type Call<'a> = dyn FnMut() -> Result + 'a;

/// Microseconds a call, by the host's clock: the median over batches of back-to-back calls. Each batch ends when
/// `wait` returns, and the calls take turns. The first is gpured's.
pub fn median_times(calls: &mut [&mut Call], wait: &dyn Fn() -> Result, quick: bool) -> Result<Vec<f64>> {
    let batch = |call: &mut Call, count: usize| -> Result<f64> {
        let start = Instant::now();
        (0..count).try_for_each(|_| call())?;
        wait()?;
        Ok(start.elapsed().as_secs_f64() * 1e6 / count as f64)
    };
    wait()?;
    let mut single = Vec::new();
    for call in calls.iter_mut() {
        batch(call, 1)?;
        single.push(batch(call, 1)?);
    }
    let hopeless = HOPELESS_MICROSECONDS.max(HOPELESS_RATIO * single[0]);
    let mut times = vec![Vec::new(); calls.len()];
    for _ in 0..if quick { 0 } else { ROUNDS } {
        for (k, call) in calls.iter_mut().enumerate().filter(|&(k, _)| single[k] < hopeless) {
            times[k].push(batch(call, ((BATCH_MICROSECONDS / single[k]) as usize).clamp(MIN_BATCH, MAX_BATCH))?);
        }
    }
    let median = |(mut times, single): (Vec<f64>, f64)| {
        times.sort_by(f64::total_cmp);
        times.get(times.len() / 2).copied().unwrap_or(single)
    };
    Ok(times.into_iter().zip(single).map(median).collect())
}
