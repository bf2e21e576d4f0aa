//! What a stable sort gives.

use crate::common::*;
use crate::probe::*;
use gpured::{Ranked, prelude::*};
use std::cmp::Reverse;
use std::fmt::Debug;

/// The items of a group that are no holes, each after its place.
pub type Members = Vec<(u64, u32)>;

/// Those at the `places` of `host`, counted within the group.
pub fn members(host: &[u32], places: impl IntoIterator<Item = usize>) -> Members {
    (0..).zip(places).map(|(own, place)| (own, host[place])).collect()
}

#[track_caller]
pub fn assert_best(got: Ranked<u32>, groups: &[Members], k: usize, case: impl Debug) -> Outcome {
    let mut entries = Vec::new();
    for group in groups {
        let mut sorted = group.clone();
        sorted.sort_by_key(|&(_, item)| Reverse(item));
        sorted.resize(k, (u64::MAX, 0));
        entries.extend(sorted);
    }
    let counts: Vec<_> = groups.iter().map(|group| group.len().min(k) as u64).collect();
    assert_same(&got.counts.to_vec()?, &counts, ("counts", &case, k));
    assert_same(&got.places.zip(&got.values).collect()?.to_vec()?, &entries, (&case, k));
    Ok(())
}

/// Quarters are exact, so any formula gives the same.
pub const QUANTILES: [f64; 4] = [0.0, 0.25, 0.5, 1.0];

#[track_caller]
pub fn assert_quantiles(got: Buffer<f64>, groups: &[Members], case: impl Debug) -> Outcome {
    let mut want = Vec::new();
    for group in groups {
        let mut sorted: Vec<u32> = group.iter().map(|&(_, item)| item).collect();
        sorted.sort();
        want.extend(QUANTILES.map(|quantile| {
            let place = quantile * (sorted.len() - 1) as f64;
            let (low, high) = (f64::from(sorted[place as usize]), f64::from(sorted[place.ceil() as usize]));
            low + (high - low) * place.fract()
        }));
    }
    assert_same(&got.to_vec()?, &want, case);
    Ok(())
}

/// Checks both verbs on a source, whose `groups` all have items.
macro_rules! assert_both {
    ($source:expr, $groups:expr, $k:expr, $case:expr) => {{
        let groups: &[Members] = $groups;
        assert_best($source.top_k($k)?, groups, $k, $case)?;
        assert_quantiles($source.quantiles(QUANTILES)?, groups, $case)?;
    }};
}
pub(crate) use assert_both;
