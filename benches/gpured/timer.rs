//! The one way in which every call is timed.

use std::time::Instant;

use crate::error::Result;

const MAX_BATCHES: usize = 7;

/// A batch lasts about this long, so that the wait at its end counts for little.
const BATCH_MICROSECONDS: f64 = 4000.0;
const MIN_BATCH: usize = 10;
const MAX_BATCH: usize = 400;

/// Slow calls get batches below `MIN_BATCH` to keep within the first limit, and fewer batches to keep within the second.
const LONGEST_BATCH_MICROSECONDS: f64 = 20_000.0;
const ALL_BATCHES_MICROSECONDS: f64 = 300_000.0;

/// A rival is timed just once if it takes both this long and this many times as long as gpured.
const HOPELESS_MICROSECONDS: f64 = 2000.0;
const HOPELESS_RATIO: f64 = 4.0;

pub type Call<'a> = dyn FnMut() -> Result + 'a;

/// Microseconds a call, by the host's clock.
#[derive(Clone, Copy)]
pub struct Time {
    /// Until the work is done: the median over the batches.
    pub total: f64,
    /// Until the call returns: the least over the batches, since the rest of the machine can only add to it.
    pub host: f64,
}

/// Times batches of back-to-back calls. Each batch ends when `wait` returns, and the calls take turns. The first call
/// is gpured's. A `quick` run makes each call once.
pub fn time_calls(calls: &mut [&mut Call], wait: &dyn Fn() -> Result, quick: bool) -> Result<Vec<Time>> {
    wait()?;
    let mut singles = Vec::new();
    for call in calls.iter_mut() {
        let first = time_batch(call, 1, wait)?;
        singles.push(if quick { first } else { time_batch(call, 1, wait)? });
    }
    let hopeless = HOPELESS_MICROSECONDS.max(HOPELESS_RATIO * singles[0].total);
    let mut batches = vec![Vec::new(); calls.len()];
    for round in 0..if quick { 0 } else { MAX_BATCHES } {
        for ((call, single), batches) in calls.iter_mut().zip(&singles).zip(&mut batches) {
            let size = batch_size(single.total);
            let affordable = (ALL_BATCHES_MICROSECONDS / (size as f64 * single.total)) as usize;
            if single.total < hopeless && round < affordable {
                batches.push(time_batch(call, size, wait)?);
            }
        }
    }
    Ok(batches.into_iter().zip(singles).map(|(batches, single)| summarise(batches).unwrap_or(single)).collect())
}

fn batch_size(call_microseconds: f64) -> usize {
    let least = ((LONGEST_BATCH_MICROSECONDS / call_microseconds) as usize).clamp(1, MIN_BATCH);
    ((BATCH_MICROSECONDS / call_microseconds) as usize).clamp(least, MAX_BATCH)
}

fn time_batch(call: &mut Call, size: usize, wait: &dyn Fn() -> Result) -> Result<Time> {
    let start = Instant::now();
    let microseconds_a_call = || start.elapsed().as_secs_f64() * 1e6 / size as f64;
    (0..size).try_for_each(|_| call())?;
    let host = microseconds_a_call();
    wait()?;
    Ok(Time { total: microseconds_a_call(), host })
}

fn summarise(mut batches: Vec<Time>) -> Option<Time> {
    batches.sort_by(|a, b| a.total.total_cmp(&b.total));
    let host = batches.iter().map(|batch| batch.host).reduce(f64::min)?;
    Some(Time { total: batches[batches.len() / 2].total, host })
}
