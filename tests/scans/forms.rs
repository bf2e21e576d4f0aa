//! The public forms, each by a short example.

use crate::common::*;
use gpured::ops::{Count, Last, Max, Sum};
use gpured::prelude::*;

#[test]
fn each_prefix_has_the_bits_of_its_reduction() -> Outcome {
    let host = noise(1_000_003);
    let sums = Device::auto()?.upload(&host)?.scan(Sum).collect()?.to_vec()?;
    for at in (0..600).chain((0..host.len()).step_by(9973)).chain([8191, 8192, 262_143, 1_000_002]) {
        assert_eq!(sums[at].to_bits(), tree_sum(&host[..=at]).to_bits(), "at {at}");
    }
    Ok(())
}

#[test]
fn a_scan_carries_on_after_a_partial_result() -> Outcome {
    let host = noise(50_001);
    let x = Device::auto()?.upload(&host)?;
    let whole = x.scan(Sum).collect()?.to_vec()?;
    let before = Sum.partial(&host[..12_345], 0)?;
    assert_eq!(bits(&x.slice(12_345..).scan(Sum).after(&before).collect()?.to_vec()?), bits(&whole[12_345..]));
    Ok(())
}

/// `h = a * h + b`, one step after another.
#[reduction(finish = |step: (f32, f32)| -> f32 { step.1 })]
fn recurrence(first: (f32, f32), second: (f32, f32)) -> (f32, f32) {
    (first.0 * second.0, first.1 * second.0 + second.1)
}

#[test]
fn any_operator_in_either_direction() -> Outcome {
    let rewards = Device::auto()?.upload(&[4.0f32, 0.0, 8.0])?;
    let steps = rewards.map(lambda!(|r| (0.5f32, r)));
    assert_eq!(steps.scan(Recurrence).collect()?.to_vec()?, [4.0, 2.0, 9.0]);
    assert_eq!(steps.scan(Recurrence).from_end().collect()?.to_vec()?, [6.0, 4.0, 8.0]);
    assert_eq!(rewards.scan(Sum).exclusive().collect()?.to_vec()?, [0.0, 4.0, 4.0]);
    Ok(())
}

#[test]
fn results_stand_at_their_items_under_every_grouping() -> Outcome {
    let device = Device::auto()?;
    let x = device.upload(&[1i32, 2, 3, 10, 20, 30])?;
    assert_eq!(x.shape([2, 3]).axis(0).scan(Sum).collect()?.to_vec()?, [1, 2, 3, 11, 22, 33]);
    assert_eq!(x.chunks(4).scan(Sum).from_end().collect()?.to_vec()?, [16, 15, 13, 10, 50, 30]);
    assert_eq!(x.segments(&[1u32, 3, 3, 5]).scan(Sum).collect()?.to_vec()?, [0, 2, 5, 10, 30, 0]);
    assert_eq!(x.runs(&[7u8, 7, 2, 2, 2, 7]).scan(Count).collect()?.to_vec()?, [1, 2, 1, 2, 3, 1]);
    let mut balances = device.filled(6, 0i64)?;
    x.by_key(&[0u8, 1, 0, 1, 1, 0], 2).scan(Sum).collect_into(&mut balances)?;
    assert_eq!(balances.to_vec()?, [1, 2, 4, 12, 32, 34]);
    Ok(())
}

#[test]
fn a_scan_is_an_input() -> Outcome {
    let prices = Device::auto()?.upload(&[5i32, 9, 4, 12, 10])?;
    assert_eq!(Max.reduce(prices.scan(Max).zip(&prices).map(lambda!(|(peak, now)| peak - now)))?, 5);
    Ok(())
}

#[test]
fn a_hole_gets_the_result_so_far_and_collect_leaves_it_out() -> Outcome {
    let readings = Device::auto()?.upload(&[f32::NAN, 3.0, f32::NAN, 7.0])?;
    let known = readings.filter(lambda!(|v| !v.is_nan()));
    assert_eq!(known.scan(Last.or(-1.0f32)).collect()?.to_vec()?, [-1.0, 3.0, 3.0, 7.0]);
    assert_eq!(known.collect()?.to_vec()?, [3.0, 7.0]);
    Ok(())
}

#[test]
fn a_window_has_the_bits_of_its_items_as_a_slice() -> Outcome {
    let host = noise(20_011);
    let x = Device::auto()?.upload(&host)?;
    for width in [1, 3, 250, 4097] {
        let want: Vec<f32> = host.windows(width).map(tree_sum).collect();
        assert_eq!(bits(&Sum.reduce(x.windows(width))?.to_vec()?), bits(&want));
    }
    Ok(())
}
