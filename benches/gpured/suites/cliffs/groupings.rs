//! Groups that are dear to find: short runs of equal keys, and long lists of short vectors.

use gpured::ops::Sum;
use gpured::prelude::*;

use crate::check::{Group, same, sample_groups, sample_items};
use crate::error::Result;
use crate::operators::sum_of;
use crate::race::{CubWork, Race};
use crate::suites::lists::norms;
use crate::targets::PEER_TARGET;
use crate::trial::{Case, Trial};

const RUN_ITEMS: usize = 1 << 25;
const LISTED_ITEMS: usize = 64_000_000;

pub fn cases() -> Vec<Case<'static>> {
    let runs = [1, 4, 100].map(|length| Case::new(format!("runs of {length}"), move |trial| runs(trial, length)));
    let lists = [10_000, 100_000].map(|count| {
        Case::new(format!("each of {count} vectors"), move |trial| {
            norms(trial.data, [count, LISTED_ITEMS / count])?
                .floor_and_frameworks((LISTED_ITEMS + count) * 4)
                .run(trial)
        })
    });
    runs.into_iter().chain(lists).collect()
}

fn runs(trial: &mut Trial<'_>, length: usize) -> Result {
    let data = trial.data;
    let (x, slots) = (data.arena::<f32>()?, data.slots(data.count(RUN_ITEMS), 4));
    let on_host: Vec<u32> = (0..slots.len).map(|index| (index / length) as u32).collect();
    let keys = data.device.upload(&on_host)?;
    let reduce = |items| Sum.reduce(x.slice(items).runs(&keys));

    let ((run_keys, sums), count) = (reduce(slots.first())?, slots.len.div_ceil(length));
    same("the number of runs", run_keys.len(), count)?;
    sample_items(&run_keys, |run| run as u32)?;
    let samples =
        sample_groups(&sums, |run| Group::from(run * length..slots.len.min((run + 1) * length)), sum_of::<f32>)?;
    let work = CubWork { routine: "sum of runs", slots, groups: 1, offsets_or_keys: Some(&on_host), samples };
    Race::new(|| Ok(reduce(slots.next()).map(drop)?))
        .waits()
        .floor_and_frameworks((slots.len + count) * 8)
        .cub(Some(PEER_TARGET), work)
        .run(trial)
}
