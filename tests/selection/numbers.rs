//! The order and the quantiles of each type of number.

use crate::common::*;
use gpured::ops::TopK;
use gpured::prelude::*;
use half::{bf16, f16};

/// Checks `$rising` numbers, each so many times over that a warp takes them, and then a block.
macro_rules! assert_order {
    ($rising:expr) => {
        for copies in [1, 300] {
            let rising = $rising;
            let (count, host) = (rising.len(), rising.repeat(copies));
            let x = Device::auto()?.upload(&host)?;
            let places = |best: gpured::Ranked<_>| best.places.to_vec().map(|all| all.into_iter().step_by(copies));
            assert!(places(x.bottom_k(host.len())?)?.eq(0..count as u64), "{rising:?}");
            assert!(places(x.top_k(host.len())?)?.eq((0..count as u64).rev()), "{rising:?}");
        }
    };
}

#[test]
fn nan_ranks_highest_and_the_zeros_differ() -> Outcome {
    let floats = [f32::NEG_INFINITY, -1.5, -0.0, 0.0, 0.25, f32::INFINITY, -f32::NAN];
    assert_order!(floats);
    assert_order!(floats.map(f64::from));
    assert_order!(floats.map(f16::from_f32));
    assert_order!(floats.map(bf16::from_f32));

    let x = Device::auto()?.upload(&[f32::from_bits(0xffc0_0001), 1.0, f32::NAN])?;
    assert_eq!(bits(&x.top_k(2)?.values.to_vec()?), [0xffc0_0001, f32::NAN.to_bits()]);
    assert_eq!(TopK::<2>.reduce(&x)?.map(|entry| entry.map(|(place, _)| place)), [Some(0), Some(2)]);
    Ok(())
}

#[test]
fn integers_rank_over_their_whole_range() -> Outcome {
    assert_order!([i8::MIN, -1, 0, i8::MAX]);
    assert_order!([0, 1, u16::MAX]);
    assert_order!([i64::MIN, -1, 0, i64::MAX]);
    assert_order!([i128::MIN, -1, 0, 1 << 64, i128::MAX]);
    Ok(())
}

#[test]
fn quantiles_do_not_overflow_and_a_nan_spoils_them() -> Outcome {
    let device = Device::auto()?;
    for copies in [1, 9000] {
        assert_eq!(device.upload(&[-f64::MAX, f64::MAX].repeat(copies))?.median()?, 0.0);
        assert_eq!(device.upload(&[f32::MAX, f32::MAX / 2.0].repeat(copies))?.median()?, f32::MAX * 0.75);
        assert_eq!(device.upload(&[f32::NEG_INFINITY, 1.0].repeat(copies))?.median()?, f32::NEG_INFINITY);
        assert_eq!(device.upload(&[i128::MIN, i128::MAX].repeat(copies))?.median()?, 0.0);
        assert_eq!(device.upload(&[255u8, 0].repeat(copies))?.median()?, 127.5);
        let halves = [[f16::ONE; 3].repeat(copies), vec![f16::NAN]].concat();
        assert!(device.upload(&halves)?.quantiles([0.0])?.to_vec()?[0].is_nan());
    }
    Ok(())
}
