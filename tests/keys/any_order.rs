//! Operators whose operands may come in any order, and the bins that serve them.

use crate::common::*;
use crate::draw::*;
use crate::probe::*;
use gpured::ops::{All, BitXor, Count, Max, Min, MinMax, Product, Sum};
use gpured::{Groups, Reduction, laws, prelude::*};
use std::fmt::Debug;

#[reduction(any_order, identity = 0)]
fn flags(a: u32, b: u32) -> u32 {
    a | b
}

#[reduction(any_order)]
fn leftmost(a: u32, _b: u32) -> u32 {
    a
}

#[test]
fn the_claim_is_used_and_can_be_checked() -> Outcome {
    let x = Device::auto()?.upload(&[1u32, 2, 4, 8])?;
    assert_eq!(Flags.reduce(x.by_key(&[1u8, 0, 1, 1], 2))?.to_vec()?, [2, 13]);
    assert!(laws::check(Flags, &[1, 2, 7]).is_ok());
    assert!(laws::check(Leftmost, &[1, 2, 7]).is_err());
    Ok(())
}

/// A float sum commutes, but another grouping rounds differently.
#[reduction(any_order = CLAIMS)]
fn claimed_sum<const CLAIMS: bool>(a: f64, b: f64) -> f64 {
    a + b
}

#[test]
fn no_tolerance_excuses_a_false_claim() {
    let samples = [0.1, 0.2, 0.3];
    assert!(laws::check_within(ClaimedSum::<false>, &samples, 1e-9).is_ok());
    let broken = laws::check_within(ClaimedSum::<true>, &samples, 1e-9).unwrap_err().to_string();
    assert!(broken.contains("not `any_order`") && broken.contains("a (b c)"), "{broken}");
    assert!(laws::check((Flags, Leftmost.then(lambda!(|v: u32| v + 1))), &[1, 2]).is_err());
    assert!(laws::check((Min, Max, MinMax, Count), &[0.0f32, -0.0, f32::NAN, 1.0]).is_ok());
    assert!(laws::check((Sum, Product, BitXor), &[i64::MIN, -1, 7, i64::MAX]).is_ok());
}

#[test]
fn the_planner_fills_bins_for_what_claims_any_order() -> Outcome {
    fn fills_bins<T: Value + Default>(op: impl Reduction<T>) -> bool {
        let explanation = op.explain(view(&[T::default(); 9]).by_key(&[0u8; 9], 3)).unwrap();
        explanation.to_string().contains("fill_bins") && (explanation.launches(), explanation.passes()) == (2, 1)
    }
    assert!(fills_bins::<u8>(Sum) && fills_bins::<[i32; 3]>(Sum) && fills_bins::<i128>(Sum) && fills_bins::<bool>(All));
    assert!(fills_bins::<f64>((Count, Min.or(0.0), Max)) && fills_bins::<u32>((Flags, Product, BitXor, MinMax)));
    assert!(!fills_bins::<f32>(Sum) && !fills_bins::<f32>(Product) && !fills_bins::<f32>((Count, Sum)));
    assert!(fills_bins::<f64>(ClaimedSum::<true>) && !fills_bins::<f64>(ClaimedSum::<false>));
    Ok(())
}

/// Compares `op` by key with `op` over each key's items as a slice on the CPU.
fn check<T: Value, Op: Reduction<T, Out: PartialEq + Debug>>(op: Op, items: &[T], group_counts: &[usize]) -> Outcome {
    let device = Device::auto()?;
    let x = device.upload(items)?;
    for (&groups, spread) in group_counts.iter().flat_map(|groups| SPREADS.map(|spread| (groups, spread))) {
        let keys = spread.draw(items.len(), groups);
        let of_group = |members: &Vec<usize>| op.reduce(&members.iter().map(|&at| items[at]).collect::<Vec<_>>());
        let want = members(&keys, groups).iter().map(of_group).collect::<Result<Vec<_>, _>>()?;
        assert_same(&op.reduce(x.by_key(&device.upload(&keys)?, groups))?.to_vec()?, &want, (groups, spread));
    }
    Ok(())
}

#[test]
fn sums_carry_and_wrap_in_bins_of_every_number() -> Outcome {
    let large: Vec<u64> =
        words(scaled(3_000_001)).iter().map(|&word| u64::MAX - u64::from(word % 3) * u64::from(word)).collect();
    check((Sum, Count), &large, &[1, 7, 4096, 40_000])?;
    let wide: Vec<[i128; 2]> = large[..20_001].iter().map(|&v| [i128::from(v as i64), i128::from(v) << 63]).collect();
    check(Sum, &wide, &[5, 9000])
}

#[test]
fn a_sum_of_zero_is_not_an_empty_group() -> Outcome {
    let x = Device::auto()?.upload(&[5i32, -5, 0, 2])?;
    assert_eq!(Sum.or(-1i64).reduce(x.by_key(&[0u8, 0, 1, 3], 4))?.to_vec()?, [0, 0, -1, 2]);
    Ok(())
}

#[test]
fn every_value_fits_a_bin() -> Outcome {
    // A cell of zeros stands for no value, and these are the values whose cells would be zeros.
    let (mask, picks) = (0x9E37_79B9_7F4A_7C15u64, words(scaled(200_000)));
    let items: Vec<u64> =
        picks.iter().map(|&word| [mask, !mask, 0, u64::MAX, word.into()][word as usize % 5]).collect();
    let narrow = BitXor.of(lambda!(|v: u64| v as u32));
    check((BitXor, Min.or(1u64), narrow), &items, &[3, 30_000])
}

#[test]
fn the_greatest_by_key_keeps_a_nan_on_either_side() -> Outcome {
    let x = Device::auto()?.upload(&[f32::NAN, 5.0, 5.0, f32::NAN, -0.0, 0.0])?;
    let greatest = Max.reduce(x.by_key(&[0u8, 0, 1, 1, 2, 2], 3))?.to_vec()?;
    assert!(greatest[0].is_nan() && greatest[1].is_nan() && greatest[2].to_bits() == 0, "{greatest:?}");
    Ok(())
}

#[test]
fn bins_take_holes_positions_views_and_sorted_keys() -> Outcome {
    let (device, host) = (Device::auto()?, words(6000));
    let (x, keys) = (device.upload(&host)?, Spread::Skewed.draw(6000, 300));
    let (mut want, transposed) = (vec![0u64; 300], |at: usize| host[at % 100 * 60 + at / 100]);
    for (at, &key) in keys.iter().enumerate().filter(|&(at, key)| key % 7 != 0 && transposed(at) % 2 == 0) {
        want[key as usize] ^= u64::from(transposed(at)) + at as u64;
    }
    let (keys, evens) = (device.upload(&keys)?, x.strided(0, [60, 100], [1, 60]).filter(lambda!(|v| v % 2 == 0)));
    let some_keys = keys.filter(lambda!(|key| key % 7 != 0));
    assert_same(&Stamps.reduce(evens.by_key(some_keys, 300))?.to_vec()?, &want, "keys");
    assert_same(&Stamps.reduce(evens.in_groups(&Groups::new(some_keys, 300)?))?.to_vec()?, &want, "groups");
    Ok(())
}

#[reduction(any_order, identity = 0, lift = |item: u32, at: u64| item as u64 + at)]
fn stamps(a: u64, b: u64) -> u64 {
    a ^ b
}
