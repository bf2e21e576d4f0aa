//! The best items and quantiles, and their failures.

use crate::common::Outcome;
use crate::probe::assert_same;
use crate::worker::Call;
use gpured::{Error, prelude::*};
use std::cmp::Reverse;

const K: usize = 5;

pub fn top_k(call: &mut Call<'_>) -> Outcome {
    let (host, x) = call.draw();
    let best_of = |row: &[u32]| {
        let mut ranked: Vec<_> = row.iter().map(|&item| Reverse(item)).zip(0u64..).collect();
        ranked.select_nth_unstable(K - 1);
        ranked[..K].sort();
        ranked.into_iter().take(K).map(|(Reverse(item), place)| (place, item))
    };
    let best = x.chunks(call.columns).top_k(K)?;
    let got: Vec<_> = best.places.to_vec()?.into_iter().zip(best.values.to_vec()?).collect();
    assert_same(&got, &host.chunks(call.columns).flat_map(best_of).collect::<Vec<_>>(), call.columns);
    assert_eq!(best.counts.to_vec()?, vec![K as u64; call.rows]);
    Ok(())
}

fn median_of(items: &[u32]) -> f64 {
    let mut items = items.to_vec();
    let middles = [(items.len() - 1) / 2, items.len() / 2].map(|rank| f64::from(*items.select_nth_unstable(rank).1));
    (middles[0] + middles[1]) / 2.0
}

pub fn medians(call: &mut Call<'_>) -> Outcome {
    let (host, x) = call.draw();
    let want: Vec<_> = host.chunks(call.columns).map(median_of).collect();
    assert_eq!(x.chunks(call.columns).median()?.to_vec()?, want);
    Ok(())
}

pub fn empty_median(call: &mut Call<'_>) -> Outcome {
    let ((_, x), mut offsets, empty) = (call.draw(), call.offsets(), call.random.below(call.rows));
    offsets.insert(empty, offsets[empty]);
    let got = x.segments(&offsets).median().and_then(|medians| medians.to_vec());
    assert!(matches!(got, Err(Error::Empty { group, .. }) if group == empty), "group {empty} gave {got:?}");
    Ok(())
}
