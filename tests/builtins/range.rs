//! The statistics at both ends of the floats' range, and of their precision.

use crate::support::{assert_close, assert_same, doubles, reduced, singles, uniform, words};
use gpured::ops::{LogSumExp, Mean, Std, Variance};
use gpured::{Partial, prelude::*};
use half::bf16;

const MOMENTS: (Mean, Variance, Std) = (Mean, Variance::population(), Std::population());

/// The population's variance from exact sums, rounded only at the end.
fn exact_variance(items: impl Iterator<Item = i128> + Clone) -> f64 {
    let count = items.clone().count() as i128;
    let (sum, squares) = items.fold((0, 0), |(sum, squares), x| (sum + x, squares + x * x));
    (count * squares - sum * sum) as f64 / (count * count) as f64
}

macro_rules! for_floats {
    ($($module:ident: $float:ident,)*) => {$(
        mod $module {
            use super::*;

            const EPSILON: f64 = $float::EPSILON as f64;
            const LEAST: $float = $float::from_bits(1);

            /// Allows a few roundings, each relative or of a subnormal number.
            #[track_caller]
            fn assert_near(actual: $float, expected: $float) {
                let allowed = 4.0 * $float::EPSILON * expected.abs() + LEAST;
                let is_near = expected.is_finite() && (actual - expected).abs() <= allowed;
                assert!(actual == expected || is_near, "{actual:e} should be {expected:e}");
            }

            /// Whole numbers times a power of two are exact, so the results only move by that power.
            #[test]
            fn the_moments_are_right_at_every_magnitude() {
                // Zeros, and items of many sizes, meet on both sides of every threshold.
                let whole: Vec<i128> = words(301).map(|word| (word as i128 % 1_000 - 300) / (1 << (word >> 61))).collect();
                let (mean, variance) = (whole.iter().sum::<i128>() as f64 / 301.0, exact_variance(whole.iter().copied()));
                let scales = std::iter::successors(Some(LEAST), |scale| Some(scale * 2.0));
                for (step, scale) in scales.take_while(|scale| (scale * 700.0).is_finite()).enumerate() {
                    let items: Vec<$float> = whole.iter().map(|&x| x as $float * scale).collect();
                    let actual = if step % 8 == 0 { reduced(&MOMENTS, &items) } else { MOMENTS.reduce(&items).unwrap() };
                    assert_near(actual.0, mean as $float * scale);
                    assert_near(actual.1, variance as $float * scale * scale);
                    assert_near(actual.2, variance.sqrt() as $float * scale);
                }
            }

            #[test]
            fn the_largest_and_the_least_numbers() {
                const MAX: $float = $float::MAX;
                const INF: $float = $float::INFINITY;
                for len in [1, 2, 3, 7, 11, 1_000, 4_999] {
                    for item in [MAX, -MAX, LEAST] {
                        let (mean, variance, deviation) = reduced(&MOMENTS, &vec![item; len]);
                        assert_near(mean, item);
                        assert_same((variance, deviation), (0.0, 0.0));
                    }
                }
                assert_same(reduced(&MOMENTS, &[MAX, -MAX]), (0.0, INF, MAX));
                assert_same(reduced(&MOMENTS, &[MAX, MAX, -MAX, -MAX]), (0.0, INF, MAX));
                assert_same(reduced(&MOMENTS, &[LEAST, 3.0 * LEAST]), (2.0 * LEAST, 0.0, LEAST));
                assert_same(reduced(&MOMENTS, &[LEAST, 0.0, 2.0, 2.0]), (1.0, 1.0, 1.0));
                assert_same(reduced(&MOMENTS, &[LEAST, 0.0, MAX, MAX]), (MAX / 2.0, INF, MAX / 2.0));
                assert_eq!(reduced(&MOMENTS, &[MAX, MAX, -MAX, -MAX, 5.0]).0, 1.0);
                assert_same(reduced(&MOMENTS, &[MAX, MAX, -INF]), (-INF, $float::NAN, $float::NAN));
                for len in 2..40 {
                    let items: Vec<$float> = (0..2 * len).map(|i| if i < len { MAX } else { -MAX }).collect();
                    assert_near(reduced(&MOMENTS, &items).2, MAX);
                }
            }

            /// The sum of the squared distances is 3,000 times the variance.
            #[test]
            fn a_variance_that_fits_is_finite() {
                let distance = $float::MAX.sqrt() / 2.0;
                assert_near(reduced(&MOMENTS, &[distance, -distance].repeat(1_500)).1, distance * distance);
            }

            /// The items differ only in their last four bits.
            #[test]
            fn an_offset_costs_no_digits() {
                for len in [3, 7, 100, 5_000] {
                    let whole = || (0..len).map(|i: i128| i * i % 13);
                    let items: Vec<$float> = whole().map(|x| 1.0 / $float::EPSILON + x as $float).collect();
                    assert_close(reduced(&MOMENTS, &items).1, exact_variance(whole()), 4.0 * EPSILON);
                }
            }

            #[test]
            fn an_outlier_in_front_costs_no_digits() {
                let whole = || std::iter::once(-9_000_001).chain((0..70_000).map(|i: i128| i * 3 % 200_003));
                let items: Vec<$float> = whole().map(|x| x as $float).collect();
                assert_close(reduced(&MOMENTS, &items).1, exact_variance(whole()), 4.0 * EPSILON);
            }

            #[test]
            fn log_sum_exp_keeps_small_terms_down_to_the_least_number() {
                for gap in (0..800).map(f64::from) {
                    let term = (-gap).exp();
                    assert_near(reduced(&LogSumExp, &[0.0, -gap as $float]), term.ln_1p() as $float);
                    assert_near(LogSumExp.reduce(&[-gap as $float, 0.0]).unwrap(), term.ln_1p() as $float);
                }
                // Each term alone is below the least number.
                let gap = -(LEAST.ln().floor() - 2.0);
                let mut items = vec![-gap; 4_097];
                items[77] = 0.0;
                assert_near(reduced(&LogSumExp, &items), (4_096f64.ln() - f64::from(gap)).exp() as $float);
            }
        }
    )*};
}

for_floats! {
    single: f32,
    double: f64,
}

#[test]
fn log_sum_exp_keeps_a_term_that_vanishes_beside_one() {
    assert_close(reduced(&LogSumExp, &[0.0f64, -40.0]), 4.248_354_255_291_589e-18, 4e-16);
    assert_close(reduced(&LogSumExp, &[0.0f32, -17.0]), 4.139_937_6e-8, 2e-7);
}

#[test]
fn sums_and_squares_beyond_f32_give_results_within_it() {
    assert_eq!(reduced(&MOMENTS, &[2.5e38f32; 3]).0, 2.5e38);
    assert_close(reduced(&MOMENTS, &[9e19f32, 1.1e20]).2, 1e19, 1e-6);
    let brains = [bf16::MAX, bf16::MAX, bf16::ZERO, bf16::ZERO];
    assert_eq!(reduced(&MOMENTS, &brains), (bf16::MAX.to_f32() / 2.0, f32::INFINITY, bf16::MAX.to_f32() / 2.0));
}

#[test]
fn a_mean_whose_sum_fits_is_that_sum_over_the_count() {
    let items = singles(&uniform(5_000, -1e30, 9e30));
    assert_eq!(reduced(&MOMENTS, &items).0, gpured::ops::Sum.reduce(&items).unwrap() / 5_000.0);
    assert_close(reduced(&MOMENTS, &items).0, doubles(&items).iter().sum::<f64>() / 5_000.0, 1e-6);
}

#[test]
fn timestamps_keep_their_spread() {
    let seconds = || (0..1_001).map(|i: i128| i * i % 7);
    let items: Vec<u32> = seconds().map(|x| 1_800_000_000 + x as u32).collect();
    assert_close(reduced(&MOMENTS, &items).1, exact_variance(seconds()), 1e-15);
    let items: Vec<i64> = seconds().map(|x| 1_800_000_000_000_000 + x as i64).collect();
    assert_close(reduced(&MOMENTS, &items).1, exact_variance(seconds()), 1e-15);
}

#[test]
fn extreme_items_survive_being_stored() -> gpured::Result<()> {
    let items = [1e-310, 3e-310, 0.0, 1.0, f64::MAX, f64::MAX, -1e300];
    for cut in 0..items.len() {
        let mut resumed = Partial::from_bytes(MOMENTS, &MOMENTS.partial(&items[..cut], 0)?.to_bytes())?;
        resumed.push(&items[cut..])?;
        assert_same(resumed.finish()?, MOMENTS.reduce(&items)?);
    }
    Ok(())
}
