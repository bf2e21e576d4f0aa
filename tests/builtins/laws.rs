use crate::support::{uniform, words};
use gpured::laws::{check, check_by, check_within};
use gpured::ops::*;
use gpured::prelude::*;

#[reduction]
fn midpoint(a: f64, b: f64) -> f64 {
    (a + b) / 2.0
}

/// Zero is neutral on the left only.
#[reduction(identity = 0)]
fn latest(_earlier: u8, later: u8) -> u8 {
    later
}

/// Adds up the totals' previous values, a fault that takes a further item to show.
#[reduction(lift = |x: u32| (x, 0, 0), finish = |acc: (u32, u32, u32)| -> u32 { acc.2 })]
fn lagging(a: (u32, u32, u32), b: (u32, u32, u32)) -> (u32, u32, u32) {
    (a.0 + b.0, a.1 + 2 * b.1 + 1, a.1.max(b.1))
}

/// Wrong only where the right operand is 7.
#[reduction]
fn superstitious(a: u64, b: u64) -> u64 {
    if b == 7 { 0 } else { a.wrapping_add(b) }
}

#[test]
fn the_built_ins_keep_the_laws() {
    let edges = [0.0f32, -0.0, 1.0, -2.5, f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
    check((Min, Max, MinMax, ArgMin, ArgMax, First, Last, TopK::<2>), &edges).unwrap();
    check((Sum, Product, BitAnd, BitOr, BitXor, Count), &[0i8, -128, 127, 5]).unwrap();
    check((All, Any), &[false, true]).unwrap();

    let samples = [uniform(8, -50.0, 50.0), vec![0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY]].concat();
    check_within(Mean, &samples, 1e-13).unwrap();
    check_within(Variance::sample(), &samples, 1e-13).unwrap();
    check_within(Std::population(), &samples, 1e-13).unwrap();
    check_within(Norm2, &samples, 1e-13).unwrap();
    check_within(LogSumExp, &samples, 1e-13).unwrap();
    check_within(CompensatedSum, &samples, 1e-15).unwrap();
}

#[test]
fn a_violation_shows_its_items_and_both_results() {
    assert_eq!(
        check(Midpoint, &[0.0, 8.0]).unwrap_err().to_string(),
        "the operator is not associative: the items [0.0, 8.0, 8.0] give 6.0 joined from the left, but 4.0 from the right"
    );
    assert_eq!(
        check(Latest, &[0, 9]).unwrap_err().to_string(),
        "the identity is not neutral: the item 9 gives 9 alone, but 0 with the identity on its right"
    );
}

#[test]
fn a_fault_in_a_hidden_part_of_the_accumulator_is_found() {
    assert!(check(Lagging, &[1]).unwrap_err().to_string().contains("[1, 1, 1, 1]"));
}

#[test]
fn a_tolerance_forgives_rounding_and_nothing_more() {
    let samples = [0.1f64, 0.2, 0.3];
    assert!(check(Sum, &samples).is_err());
    assert!(check_within(Sum, &samples, 1e-15).is_ok());
    assert!(check_within(Midpoint, &samples, 1e-3).is_err());
    assert!(check_within(Sum, &[f64::MAX, -f64::MAX], 1e-3).is_err(), "infinity is close to nothing finite");
    assert!(check_by(Midpoint, &samples, |a, b| (a - b).abs() < 0.2).is_ok());
}

#[test]
fn every_one_of_many_samples_takes_part() {
    let mut samples: Vec<u64> = words(10_000).collect();
    assert!(check(Superstitious, &samples).is_ok());
    samples[9_876] = 7;
    assert!(check(Superstitious, &samples).is_err());
}

#[test]
fn no_samples_prove_nothing() {
    assert!(check(Midpoint, &[]).unwrap_err().to_string().contains("no samples"));
}
