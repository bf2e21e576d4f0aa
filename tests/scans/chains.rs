//! What comes before and after a scan, and what that costs.

use crate::common::*;
use crate::probe::*;
use crate::reference::*;
use gpured::ops::{ArgMax, Count, Max, Sum};
use gpured::prelude::*;

#[test]
fn maps_zips_and_filters_around_a_scan_take_one_launch() -> Outcome {
    let (device, host) = (Device::auto()?.with_new_stream()?, words(scaled(100_000)));
    let (x, before, after) = (device.upload(&host)?, 7, 11);
    let scan = x.zip(&x).filter_map(lambda!(|(p, q)| (p % 3 > 0).then_some(q ^ before))).scan(Probe).exclusive();
    let chain =
        x.enumerate().zip(scan).zip(&x).map(lambda!(|(((at, p), prefix), q)| (knot(prefix, p ^ after), at + q as u64)));
    let (mut knots, mut sums) = (device.filled(host.len(), 0u32)?, device.filled(host.len(), 0u64)?);
    // `GPURED_CHECK` runs the scan once more by itself.
    let launches = 1 + u64::from(is_checked());
    in_launches(&device, launches, || chain.collect_into((&mut knots, &mut sums)))?;
    assert_eq!((chain.explain_collect()?.launches(), chain.explain_collect()?.passes()), (1, 1));

    let leaf = |at: usize, _| (host[at] % 3 > 0).then(|| stamp(host[at] ^ before, at as u64));
    let prefixes = expected(host.len(), between(&[0, host.len()]), FORMS[1], leaf);
    let want: Vec<_> = prefixes.iter().zip(&host).map(|(&prefix, &p)| knot(prefix, p ^ after)).collect();
    assert_same(&knots.to_vec()?, &want, "knots");
    assert_same(&sums.to_vec()?, &host.iter().zip(0..).map(|(&q, at)| at + u64::from(q)).collect::<Vec<_>>(), "sums");
    Ok(())
}

#[test]
fn a_chain_is_its_stages_collected_one_by_one() -> Outcome {
    let (x, keys) = (Device::auto()?.upload(&words(6000))?, skewed_keys(6000, 9));
    let rows = || x.shape([60, 100]).axis(1);
    let (once, flat) = (rows().scan(Probe).collect()?, x.scan(Probe).collect()?);
    assert_eq!(rows().scan(Probe).scan(Probe).collect()?.to_vec()?, once.chunks(100).scan(Probe).collect()?.to_vec()?);
    assert_eq!(Probe.reduce(rows().scan(Probe))?.to_vec()?, Probe.reduce(once.chunks(100))?.to_vec()?);
    assert_eq!(rows().scan(Probe).zip(x.scan(Probe)).collect()?.to_vec()?, once.zip(&flat).collect()?.to_vec()?);
    assert_eq!(Probe.partial(x.scan(Probe), 0)?.finish()?, Probe.reduce(&flat)?);
    assert_eq!(Max.reduce(x.scan(Probe).by_key(&keys, 9))?.to_vec()?, Max.reduce(flat.by_key(&keys, 9))?.to_vec()?);
    // So few items stay on the chip between the stages.
    assert_eq!(Probe.explain(x.scan(Probe))?.passes(), 1);
    assert_eq!(Probe.explain(view(&words(1 << 20)).scan(Probe))?.passes(), 2);
    Ok(())
}

#[test]
fn a_scan_gives_keys_and_follows_its_call_to_a_gpu() -> Outcome {
    let x = Device::auto()?.upload(&[4i32, 5, 6, 7])?;
    let labels = view(&[false, true, false, true]).map(lambda!(|starts| starts as u32)).scan(Sum);
    assert_eq!(Sum.reduce(x.by_key(labels, 3))?.to_vec()?, [4, 11, 7]);
    assert_eq!(ArgMax.reduce(x.group_by(labels))?.1.to_vec()?, [(0, 4), (2, 6), (3, 7)]);
    assert_eq!(Count.reduce(x.in_groups(&gpured::Groups::new(labels, 3)?))?.to_vec()?, [1, 2, 1]);
    let mut on_host = [(0, 0); 4];
    x.zip(labels).collect_into(&mut on_host)?;
    assert_eq!(on_host, [(4, 0), (5, 1), (6, 1), (7, 2)]);
    Ok(())
}

#[test]
fn scratch_is_under_a_hundredth_of_the_input() -> Outcome {
    let (host, offsets) = (vec![0f32; 1 << 24], vec![0u32; 1 << 20]);
    let x = view(&host);
    for grouped in [
        x.axis(0),
        x.chunks(50_000),
        x.shape([1 << 22, 4]).axis(0),
        x.shape([4096, 4096]).axis(0),
        x.segments(&offsets),
    ] {
        let explanation = grouped.scan(Sum).explain_collect()?;
        assert!(explanation.scratch_bytes() * 100 < size_of_val(&host[..]), "{explanation}");
    }
    Ok(())
}

#[test]
fn a_scan_of_a_list_may_be_zipped_before_another_stage_or_a_reduction() -> Outcome {
    let device = Device::auto()?;
    let (a, b, weights) =
        (device.upload(&[1i64, 2, 3])?, device.upload(&[10, 20, 30])?, device.upload(&[1i64, 2, 3, 4, 5, 6])?);
    let times = lambda!(|(sum, weight): (i64, i64)| sum * weight);
    assert_eq!(Sum.reduce(each([&a, &b]).scan(Sum).zip(&weights).map(times))?.to_vec()?, [25, 550]);
    assert_eq!(Sum.reduce(stack([&a, &b]).scan(Sum).zip(&weights).map(times))?.to_vec()?, [45, 114, 207]);
    let twice = each([&a, &b]).scan(Sum).scan(Sum).zip(weights.scan(Sum)).map(times);
    assert_eq!(twice.collect()?.to_vec()?, [1, 12, 60, 100, 600, 2100]);
    Ok(())
}

#[test]
fn the_items_of_a_grouping_are_compacted() -> Outcome {
    let (x, mut kept, mut count) = (Device::auto()?.upload(&[3i32, 1, 1, 4])?, [0; 4], [0]);
    x.chunks(2).scan(Max).filter(lambda!(|v| v > 2)).compact_into(&mut kept, &mut count)?;
    assert_eq!((kept, count), ([3, 3, 4, 0], [3]));
    Ok(())
}
