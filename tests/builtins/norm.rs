//! `Norm2` and `LogSumExp`, whose plain formulas overflow and underflow.

use crate::support::{LENGTHS, assert_close, assert_same, doubles, reduced, singles, uniform};
use gpured::ops::{LogSumExp, Norm2};
use gpured::prelude::*;
use half::{bf16, f16};
use std::f64::consts::LN_2;

fn plain_norm(items: &[f64]) -> f64 {
    items.iter().map(|x| x * x).sum::<f64>().sqrt()
}

fn plain_log_sum_exp(items: &[f64]) -> f64 {
    items.iter().map(|x| x.exp()).sum::<f64>().ln()
}

#[test]
fn both_match_the_plain_formulas() {
    for len in LENGTHS {
        let items = uniform(len, -30.0, 60.0);
        let (norm, log_sum) = reduced(&(Norm2, LogSumExp), &items);
        assert_close(norm, plain_norm(&items), 1e-13);
        assert_close(log_sum, plain_log_sum_exp(&items), 1e-14);

        let items = singles(&items);
        let (norm, log_sum) = reduced(&(Norm2, LogSumExp), &items);
        assert_close(norm, plain_norm(&doubles(&items)), 1e-7);
        assert_close(log_sum, plain_log_sum_exp(&doubles(&items)), 2e-7);
    }
}

#[test]
fn halves_give_f32_and_integers_f64() {
    let (norm, log_sum): (f32, f32) = reduced(&(Norm2, LogSumExp), &[f16::MAX; 10_000]);
    assert_eq!(norm, 6_550_400.0);
    assert_close(log_sum, 65_504.0 + 10_000f64.ln(), 1e-7);
    assert_eq!(reduced(&Norm2, &[bf16::MIN_POSITIVE; 4]), 2.0 * f32::MIN_POSITIVE);
    assert_eq!(reduced(&(Norm2, LogSumExp), &[3i64 << 60, -4 << 60]), ((5u64 << 60) as f64, (3u64 << 60) as f64));
}

#[test]
fn a_norm_is_right_at_every_magnitude() {
    let (ops, base) = ((Norm2, LogSumExp), uniform(300, -1.0, 1.0));
    // Steps of 2^3 over items that span more than that put items on both sides of every threshold.
    for exponent in (-1000..=1017).step_by(3) {
        let scale = 2f64.powi(exponent);
        let items: Vec<f64> = base.iter().map(|x| x * scale).collect();
        assert_close(Norm2.reduce(&items).unwrap() / scale, plain_norm(&base), 1e-15);
        if exponent.abs() % 100 < 3 || (445..460).contains(&exponent.abs()) {
            assert_close(reduced(&ops, &items).0 / scale, plain_norm(&base), 1e-15);
        }
    }
    for unit in [f64::from_bits(1), f64::MIN_POSITIVE, 2f64.powi(1021)] {
        assert_eq!(reduced(&ops, &[3.0 * unit, 0.0, -4.0 * unit]).0, 5.0 * unit);
    }
    for unit in [f32::from_bits(1), f32::MIN_POSITIVE, 2f32.powi(125)] {
        assert_eq!(reduced(&ops, &[3.0 * unit, 0.0, -4.0 * unit]).0, 5.0 * unit);
    }
    assert_eq!(reduced(&ops, &[1e-300, 1.0, f64::MAX]).0, f64::MAX);
}

#[test]
fn infinities_nan_and_no_items() {
    const INF: f64 = f64::INFINITY;
    const NAN: f64 = f64::NAN;
    let cases: [(&[f64], (f64, f64)); 9] = [
        (&[], (0.0, -INF)),
        (&[-INF, -INF], (INF, -INF)),
        (&[INF, INF], (INF, INF)),
        (&[INF, 1.0, -INF], (INF, INF)),
        (&[-INF, 2.5, -INF], (INF, 2.5)),
        (&[-0.0], (0.0, 0.0)),
        (&[NAN, 0.0], (NAN, NAN)),
        (&[1.0, 1e-30, NAN], (NAN, NAN)),
        (&[INF, NAN], (NAN, NAN)),
    ];
    for (items, (norm, log_sum)) in cases {
        assert_same(reduced(&(Norm2, LogSumExp), items), (norm, log_sum));
        assert_same(reduced(&(Norm2, LogSumExp), &singles(items)), (norm as f32, log_sum as f32));
    }
}

#[test]
fn log_sum_exp_takes_items_far_outside_the_range_of_exp() {
    for item in [1000.0f64, -1000.0] {
        assert_eq!(reduced(&(Norm2, LogSumExp), &[item; 2]).1, item + LN_2);
        assert_eq!(reduced(&(Norm2, LogSumExp), &[item as f32; 2]).1, (item + LN_2) as f32);
    }
    assert_eq!(reduced(&(Norm2, LogSumExp), &[f32::MIN, f32::MAX]).1, f32::MAX);
}
