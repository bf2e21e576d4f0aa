//! Scans of one group.

use crate::common::*;
use crate::probe::*;
use crate::reference::*;
use gpured::ops::{LogSumExp, Product, Sum};
use gpured::{Partial, prelude::*};

#[test]
fn every_prefix_is_its_tree_at_lengths_around_the_tiles() -> Outcome {
    // On a GPU the longest has more than 32^2 tiles, and so a third digit.
    let device = Device::auto()?;
    let lengths =
        [if device.is_gpu() && !is_emulated() { 8_500_001 } else { 270_002 }, 270_001, 8193, 8192, 1025, 33, 2, 1, 0];
    let host = words(lengths[0] + 1);
    let x = device.upload(&host)?;
    for (len, form) in lengths.into_iter().zip(FORMS.into_iter().cycle()) {
        let want = expected_of(&host[1..][..len], between(&[0, len]), form);
        assert_same(&probed_scan!(x.slice(1..1 + len), form), &want, (len, form));
    }
    Ok(())
}

#[test]
fn holes_and_scattered_views_keep_their_positions() -> Outcome {
    let (device, len) = (Device::auto()?, scaled(300_000) / 100 * 100);
    let (host, transposed) = (words(len), |at: usize| at % 100 * (len / 100) + at / 100);
    let x = device.upload(&host)?;
    for (form, rarity) in [(FORMS[0], 3), (FORMS[3], 9001)] {
        let leaf = |at, _| Some(host[transposed(at)]).filter(|v| v % rarity == 0).map(|v| stamp(v, at as u64));
        let items = x.strided(0, [len / 100, 100], [1, len as isize / 100]).filter(lambda!(|v| v % rarity == 0));
        assert_same(&probed_scan!(items, form), &expected(len, between(&[0, len]), form, leaf), form);
    }
    Ok(())
}

#[test]
fn pieces_after_their_partial_results_have_the_bits_of_the_whole() -> Outcome {
    let (device, host) = (Device::auto()?, words(if is_emulated() { 140_000 } else { 400_000 }));
    let x = device.upload(&host)?;
    let leaf = |at: usize, _| (host[at] % 4 > 0).then(|| stamp(host[at], at as u64));
    for form in [FORMS[0], FORMS[1]] {
        let (want, mut earlier) = (expected(host.len(), between(&[0, host.len()]), form, leaf), Partial::new(Probe));
        for ends in [0, 1, 2, 7, 4096, 4097, 131_071, 131_072, host.len()].windows(2) {
            let piece = x.slice(ends[0]..ends[1]).filter(lambda!(|v| v % 4 > 0));
            let scan = piece.scan(Probe).after(&earlier);
            let got = if form.is_exclusive { scan.exclusive() } else { scan }.collect()?.to_vec()?;
            assert_same(&got, &want[ends[0]..ends[1]], (ends, form));
            earlier.push(piece)?;
        }
    }
    Ok(())
}

#[reduction(lift = |x: u32| [x; 300], finish = |all: [u32; 300]| -> u32 { all[299] })]
fn wide_knot(mut left: [u32; 300], right: [u32; 300]) -> [u32; 300] {
    left[299] = knot(left[299], right[299]);
    left
}

#[test]
fn a_large_accumulator_is_scanned_flat_and_in_segments() -> Outcome {
    let (host, offsets) = (words(if is_emulated() { 700 } else { 10_000 }), [2, 2, 5, 600]);
    let (x, op) = (Device::auto()?.upload(&host)?, WideKnot.or(EMPTY));
    let want = |offsets: &[usize]| expected(host.len(), between(offsets), FORMS[0], |at, _| Some(host[at]));
    assert_same(&x.scan(op).collect()?.to_vec()?, &want(&[0, host.len()]), "flat");
    assert_same(&x.segments(&offsets).scan(op).collect()?.to_vec()?, &want(&offsets), "segments");
    Ok(())
}

#[test]
fn sums_of_positive_floats_never_fall() -> Outcome {
    let (device, tiny) = (Device::auto()?, 0.5f32.powi(24));
    for host in [vec![1.0, tiny, tiny, 0.0], noise(scaled(500_000)).iter().map(|v| v.abs()).collect()] {
        assert!(device.upload(&host)?.scan(Sum).collect()?.to_vec()?.is_sorted());
    }
    Ok(())
}

#[test]
fn infinities_and_zeros_do_not_spoil_later_prefixes() -> Outcome {
    let (device, low) = (Device::auto()?, f32::NEG_INFINITY);
    let logs = device.upload(&[low, low, 0.0, 0.0, f32::NAN, 1.0])?.scan(LogSumExp).collect()?.to_vec()?;
    assert_eq!(logs[..3], [low, low, 0.0]);
    assert!((logs[3] - std::f32::consts::LN_2).abs() < 1e-7 && logs[4].is_nan() && logs[5].is_nan());
    assert_eq!(device.upload(&[2.0f32, 0.0, 3.0])?.scan(Product).exclusive().collect()?.to_vec()?, [1.0, 2.0, 0.0]);
    Ok(())
}

#[test]
fn scans_on_many_streams_finish_beside_a_kernel_that_fills_the_gpu() -> Outcome {
    let (device, host) = (Device::auto()?, words(scaled(500_000)));
    let (want, threads) = (expected_of(&host, between(&[0, host.len()]), FORMS[0]), if is_emulated() { 2 } else { 16 });
    let filling = device.range(if device.is_gpu() && !is_emulated() { 1 << 32 } else { 1 << 10 });
    let mut total = device.filled(1, 0u32)?;
    std::thread::scope(|scope| {
        let scan = || -> Outcome {
            let x = device.with_new_stream()?.upload(&host)?;
            (0..3).try_for_each(|round| x.scan(Probe).collect()?.to_vec().map(|got| assert_same(&got, &want, round)))
        };
        let scans: Vec<_> = (0..threads).map(|_| scope.spawn(scan)).collect();
        while !is_checked() && device.is_gpu() && !scans.iter().all(|scan| scan.is_finished()) {
            Probe.reduce_into(filling.map(lambda!(|i| i as u32)), &mut total).and(device.synchronize())?;
        }
        scans.into_iter().try_for_each(|scan| scan.join().expect("it passes"))
    })
}
