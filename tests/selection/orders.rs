//! Groups of drawn lengths, whose items come in every kind of order.

use crate::common::*;
use crate::probe::*;
use crate::reference::*;
use gpured::prelude::*;

const ORDERS: [&str; 7] = ["random", "equal", "rising", "falling", "few", "close", "two"];

fn items(order: &str, len: usize) -> Vec<u32> {
    let item = |(at, word): (usize, u32)| match order {
        "random" => word,
        "equal" => 7,
        "rising" => at as u32,
        "falling" => u32::MAX - at as u32 / 3,
        "few" => word % 5,
        "close" => (1 << 31) + word % 100_000,
        _ => [0, u32::MAX][at % 2],
    };
    words(len).into_iter().enumerate().map(item).collect()
}

#[test]
fn drawn_rows_match_a_stable_sort() -> Outcome {
    let (device, mut random) = (Device::auto()?, Random(17));
    let longest = if is_emulated() { [40, 600, 9000, 30_000] } else { [40, 600, 30_000, 1_000_000] };
    for (order, longest) in ORDERS.into_iter().flat_map(|order| longest.map(|longest| (order, longest))) {
        let width = 2 * (1 + random.below(longest / 2)) - usize::from(order == "random");
        let (rows, k) = (1 + random.below((scaled(200_000) / width).clamp(1, 50)), 1 << random.below(12));
        let (host, k) = (items(order, rows * width), 1 + random.below(k));
        let groups: Vec<_> = (0..rows).map(|row| members(&host, row * width..(row + 1) * width)).collect();
        assert_both!(device.upload(&host)?.chunks(width), &groups, k, (order, rows, width));
    }
    Ok(())
}

#[test]
fn a_large_k_takes_several_rounds_and_may_pass_the_length() -> Outcome {
    let (host, device) = (items("few", 18_000), Device::auto()?);
    let (x, ends) = (device.upload(&host)?, [0, 2048, 2100, 6196, 18_000]);
    let groups: Vec<_> = between(&ends).into_iter().map(|places| members(&host, places)).collect();
    for k in [0, 2049, 5000] {
        assert_best(x.segments(&ends).top_k(k)?, &groups, k, "segments")?;
    }
    assert_best(x.slice(..2048).top_k(4097)?, &groups[..1], 4097, "flat")
}

#[test]
fn places_and_counts_pass_32_bits() -> Outcome {
    let device = Device::auto()?;
    let len = if device.is_gpu() && !is_emulated() && !is_checked() { (1 << 32) + 1001 } else { 20_001 };
    let best = device.range(len).map(lambda!(|i| (i + 2 >= len) as u8)).top_k(3)?;
    assert_eq!(best.places.to_vec()?, [len - 2, len - 1, 0]);
    assert_eq!(device.range(len).median()?, (len / 2) as f64);
    Ok(())
}

#[test]
fn a_sample_that_misleads_changes_no_quantile() -> Outcome {
    for (len, samples) in [(2000, 32), (40_000, 256)] {
        for (order, outlier) in [("random", 0), ("close", u32::MAX), ("few", 9)] {
            let (mut host, stratum) = (items(order, len), (len / samples) as u128);
            // The places that `quantile.cuh` looks at.
            for sample in 0..samples as u64 {
                let within = (stratum * u128::from(sample.wrapping_mul(0x9E37_79B9_7F4A_7C15))) >> 64;
                host[(u128::from(sample) * stratum + within) as usize] = outlier;
            }
            assert_quantiles(
                Device::auto()?.upload(&host)?.quantiles(QUANTILES)?,
                &[members(&host, 0..len)],
                (order, len),
            )?;
        }
    }
    Ok(())
}

#[test]
fn the_shortest_rows_have_their_quantiles_with_and_without_holes() -> Outcome {
    for (order, width) in ORDERS.into_iter().cycle().zip([1, 2, 3, 7, 8, 9, 16, 17, 31, 32, 33]) {
        let host = items(order, 300 * width);
        let x = Device::auto()?.upload(&host)?;
        let mut groups: Vec<_> = (0..300).map(|row| members(&host, row * width..(row + 1) * width)).collect();
        assert_quantiles(x.chunks(width).quantiles(QUANTILES)?, &groups, width)?;
        if width >= 17 {
            let kept = x.enumerate().filter_map(lambda!(|(at, item): (u64, u32)| (at % 7 > 1).then_some(item)));
            (0..).zip(&mut groups).for_each(|(row, group)| group.retain(|(at, _)| (row * width as u64 + at) % 7 > 1));
            assert_quantiles(kept.chunks(width).quantiles(QUANTILES)?, &groups, ("holes", width))?;
        }
    }
    Ok(())
}

#[test]
fn warps_walk_rows_of_middling_length() -> Outcome {
    // Enough rows to fill the GPU.
    let rows = if is_emulated() { 130 } else { 2200 };
    for (order, k) in ORDERS.into_iter().zip([8, 32, 20, 1, 9, 31, 2]) {
        let host = items(order, rows * 1300);
        let groups: Vec<_> = (0..rows).map(|row| members(&host, row * 1300..(row + 1) * 1300)).collect();
        assert_best(Device::auto()?.upload(&host)?.chunks(1300).top_k(k)?, &groups, k, order)?;
    }
    let (host, ends): (_, Vec<_>) =
        (words(50_000), (0..rows).map(|at| 5 * at).chain([12_000, 14_000, 50_000]).collect());
    let groups: Vec<_> = between(&ends).into_iter().map(|places| members(&host, places)).collect();
    assert_best(Device::auto()?.upload(&host)?.segments(&ends).top_k(3)?, &groups, 3, "segments")
}
