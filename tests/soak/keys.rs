//! Calls that group by key, and their failures.

use crate::common::{Outcome, tree};
use crate::probe::*;
use crate::worker::Call;
use gpured::ops::{Count, Min};
use gpured::{Error, Groups, prelude::*};

/// The items of each key, in their order.
pub fn of_each_key(items: &[u32], keys: &[u32], groups: usize) -> Vec<Vec<u32>> {
    let mut lists = vec![Vec::new(); groups];
    items.iter().zip(keys).for_each(|(&item, &key)| lists[key as usize].push(item));
    lists
}

/// The leaves that `Probe` makes. Under keys too, an item's position is its place in the input.
pub fn stamped(items: &[u32]) -> Vec<u32> {
    items.iter().zip(0..).map(|(&item, at)| stamp(item, at)).collect()
}

pub fn probed_by_key(items: &[u32], keys: &[u32], groups: usize) -> Vec<u32> {
    of_each_key(&stamped(items), keys, groups).iter().map(|leaves| tree(leaves, knot)).collect()
}

pub fn by_key(call: &mut Call<'_>) -> Outcome {
    let ((host, x), keys) = (call.draw(), call.keys());
    let got = Probe.reduce(x.by_key(&call.device().upload(&keys)?, call.rows))?;
    assert_eq!(got.to_vec()?, probed_by_key(host, &keys, call.rows));
    Ok(())
}

/// One `Groups` serves two calls, and is dropped while they may still be running.
pub fn in_groups(call: &mut Call<'_>) -> Outcome {
    let ((left, x), (right, y), keys) = (call.draw(), call.draw(), call.keys());
    let groups = Groups::new(&call.device().upload(&keys)?, call.rows)?;
    let got = [Probe.reduce(x.in_groups(&groups))?, Probe.reduce(y.in_groups(&groups))?];
    drop(groups);
    assert_eq!([got[0].to_vec()?, got[1].to_vec()?], [left, right].map(|host| probed_by_key(host, &keys, call.rows)));
    Ok(())
}

pub fn group_by(call: &mut Call<'_>) -> Outcome {
    let ((host, x), keys, first) = (call.draw(), call.keys(), u64::from(call.random.word()));
    let spread = |key: u32| first + u64::from(key) * 1_000_003;
    let sparse_keys = call.device().upload(&keys.iter().copied().map(spread).collect::<Vec<_>>())?;
    let (found, got) = Probe.reduce(x.group_by(&sparse_keys))?;
    assert_eq!(found.to_vec()?, (0..call.rows as u32).map(spread).collect::<Vec<_>>());
    assert_eq!(got.to_vec()?, probed_by_key(host, &keys, call.rows));
    Ok(())
}

/// The upper half of the items' range is in no bin.
pub fn bins(call: &mut Call<'_>) -> Outcome {
    let (host, x) = call.draw();
    let want = (0..16).map(|bin| host.iter().filter(|&&item| (item | 1) >> 27 == bin).count() as u64);
    let odd = x.map(lambda!(|item| item | 1));
    assert_eq!(Count.reduce(odd.bins(16, 0..=1 << 31))?.to_vec()?, want.collect::<Vec<_>>());
    Ok(())
}

/// A call that sorts, one that fills bins and `Groups` each check the keys in their own way. The output is then used again.
pub fn bad_key(call: &mut Call<'_>) -> Outcome {
    let ((host, x), good, groups) = (call.draw(), call.keys(), call.rows);
    let (mut keys, bad) = (good.clone(), call.random.below(host.len()));
    keys[bad] = (groups + call.random.below(1000)) as u32;
    let (on_device, mut out) = (call.device().upload(&keys)?, call.device().filled(groups, 0u32)?);
    let outcomes = [
        Probe.reduce_into(x.by_key(&on_device, groups), &mut out).and_then(|()| out.to_vec()).map(drop),
        Min.reduce(x.by_key(&on_device, groups)).and_then(|least| least.to_vec()).map(drop),
        Groups::new(&on_device, groups).map(drop),
    ];
    let want = (bad, &keys[bad].to_string());
    for got in outcomes {
        assert!(
            matches!(&got, Err(Error::Key { index, value, .. }) if (*index, value) == want),
            "{want:?} gave {got:?}"
        );
    }
    Probe.reduce_into(x.by_key(&call.device().upload(&good)?, groups), &mut out)?;
    assert_eq!(out.to_vec()?, probed_by_key(host, &good, groups));
    Ok(())
}

pub fn unused_key(call: &mut Call<'_>) -> Outcome {
    let ((_, x), mut keys, unused) = (call.draw(), call.keys(), call.random.below(call.rows));
    keys.iter_mut().filter(|key| **key == unused as u32).for_each(|key| *key = (*key + 1) % call.rows as u32);
    let got = Min.reduce(x.by_key(&call.device().upload(&keys)?, call.rows)).and_then(|least| least.to_vec());
    assert!(matches!(got, Err(Error::Empty { group, .. }) if group == unused), "key {unused} gave {got:?}");
    Ok(())
}
