//! Bins by value.

use crate::common::*;
use crate::draw::*;
use crate::probe::*;
use gpured::ops::{Count, Sum};
use gpured::prelude::*;
use half::f16;

#[test]
fn an_item_on_an_edge_is_in_the_bin_that_starts_there() -> Outcome {
    let device = Device::auto()?;
    for (count, low, high) in [
        (1, -1.0f32, 1.0),
        (10, 0.9, 1.1),
        (4096, -7.3, 1e4),
        (30_000, 1000.0, 1005.0),
        (2500, 1000.0, 1005.0),
        (3, -1e38, 2e38),
    ] {
        let edges: Vec<f32> = (0..count).map(|bin| low + bin as f32 * ((high - low) / count as f32)).collect();
        let beside = edges.iter().chain([&high]).flat_map(|edge| [edge.next_down(), *edge, edge.next_up()]);
        let items: Vec<f32> = beside.chain([f32::NAN, f32::INFINITY, f32::MIN]).collect();
        let mut want = vec![0; count];
        let within = items.iter().filter(|item| (low..=high).contains(item));
        within.for_each(|item| want[edges.partition_point(|edge| edge <= item) - 1] += 1);
        assert_same(&Count.reduce(device.upload(&items)?.bins(count, low..=high))?.to_vec()?, &want, count);
    }
    Ok(())
}

#[test]
fn any_operator_reduces_a_bin_in_the_order_of_its_items() -> Outcome {
    let host = words(scaled(100_000));
    let keys: Vec<u32> = host.iter().map(|&word| if word <= 1 << 31 { (word >> 28).min(7) } else { 8 }).collect();
    let want: Vec<_> = members(&keys, 8).iter().map(|places| probed_at(places, |at| Some(!host[at]))).collect();
    let x = Device::auto()?.upload(&host)?;
    assert_same(&Probe.reduce(x.bins(8, 0..=1 << 31).map(lambda!(|v| !v)))?.to_vec()?, &want, "bins");
    Ok(())
}

#[test]
fn integers_and_halves_have_bins() -> Outcome {
    let device = Device::auto()?;
    let bytes = device.upload(&(0..=255).collect::<Vec<u8>>())?;
    assert_eq!(Sum.reduce(bytes.bins(256, 0..=255))?.to_vec()?, (0..256).collect::<Vec<_>>());
    let halves = device.upload(&[f16::MIN, f16::NEG_ONE, f16::ZERO, f16::MAX, f16::NAN])?;
    assert_eq!(Count.reduce(halves.bins(2, f16::MIN..=f16::MAX))?.to_vec()?, [2, 2]);
    Ok(())
}

#[test]
fn integers_that_no_float_holds_are_in_their_bins_or_in_none() -> Outcome {
    let (device, second) = (Device::auto()?, 1_000_000_000);
    for start in [1_700_000_000 * second, i64::MIN + 1, i64::MAX - 2 * second - 1, -7] {
        let times =
            device.upload(&[-1, 0, 1, second - 1, second, 2 * second, 2 * second + 1].map(|time| start + time))?;
        assert_eq!(Count.reduce(times.bins(2, start..=start + 2 * second))?.to_vec()?, [3, 2], "from {start}");
        assert_eq!(Count.reduce(times.bins(2, start..=start + 2))?.to_vec()?, [1, 1], "from {start}");
        assert!(Count.reduce(times.bins(2, std::ops::RangeInclusive::new(start + 1, start))).is_err());
    }
    let ends = device.upload(&[0, 1, 1 << 62, u64::MAX - 1, u64::MAX])?;
    assert_eq!(Count.reduce(ends.bins(2, 0..=u64::MAX))?.to_vec()?, [3, 2]);
    assert_eq!(Count.reduce(ends.bins(2, 1..=u64::MAX - 1))?.to_vec()?, [2, 1]);
    Ok(())
}

#[test]
fn small_integers_stay_exact_in_a_vast_range_around_them() -> Outcome {
    let x = Device::auto()?.upload(&[-100i64, -1, 0, 1, 100])?;
    for range in [i64::MIN..=i64::MAX, -(1 << 62)..=1 << 62, -(1 << 54)..=1 << 54, -100..=100] {
        assert_eq!(Count.reduce(x.bins(2, range))?.to_vec()?, [2, 3]);
    }
    Ok(())
}
