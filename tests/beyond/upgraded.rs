//! Partial results that gpured 0.1 stored with accumulators that have changed since.
//!
//! Each file in `statistics-0.1/` holds `statistics()` of the first 100 of `items()`, but for those at 45..60. All item
//! types with the same type of statistics gave the same bytes.

use crate::assert_refused;
use crate::common::Outcome;
use gpured::ops::{LogSumExp, Mean, Std, Variance};
use gpured::{Partial, prelude::*};
use half::{bf16, f16};

fn statistics() -> (Mean, Variance, Std, LogSumExp) {
    (Mean, Variance::sample(), Std::population(), LogSumExp)
}

/// Whole numbers that every item type holds.
fn items() -> impl Iterator<Item = u8> {
    (0..120u32).map(|i| (i * 37 % 101 % 13) as u8)
}

/// The results for all of `items()` times `scale`, in two passes.
fn expected(scale: f64) -> [f64; 4] {
    let items = || items().map(f64::from);
    let mean = items().sum::<f64>() / 120.0;
    let spread: f64 = items().map(|x| (x - mean).powi(2)).sum();
    let log_sum_exp = 12.0 * scale + items().map(|x| ((x - 12.0) * scale).exp()).sum::<f64>().ln();
    [mean * scale, spread / 119.0 * scale * scale, (spread / 120.0).sqrt() * scale, log_sum_exp]
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64], relative: f64) {
    let close = |(actual, expected): (&f64, &f64)| (actual - expected).abs() <= relative * expected.abs();
    assert!(actual.iter().zip(expected).all(close), "{actual:?} should be {expected:?}");
}

macro_rules! resumes {
    ($($test:ident: $file:literal, $convert:expr, $scale:expr, $relative:literal;)*) => {$(
        #[test]
        fn $test() -> Outcome {
            let items: Vec<_> = items().map($convert).collect();
            let stored = Partial::from_bytes(statistics(), include_bytes!(concat!("statistics-0.1/", $file)))?;
            let mut resumed = stored.merge(statistics().partial(&items[45..60], 45)?)?;
            resumed.push(&Device::auto()?.upload(&items[100..])?)?;
            let (mean, variance, deviation, log_sum_exp) = resumed.finish()?;
            assert_close(&[mean, variance, deviation, log_sum_exp].map(f64::from), &expected($scale), $relative);

            // The accumulator of the mean only gained a field, so it keeps every bit.
            assert_eq!(mean, Mean.reduce(&items)?);
            let bytes = resumed.to_bytes();
            resumed = Partial::from_bytes(statistics(), &bytes)?;
            assert_eq!(resumed.to_bytes(), bytes);
            Ok(())
        }
    )*};
}

resumes! {
    f16_resumes: "f32.partial", f16::from, 1.0, 3e-7;
    bf16_resumes: "f32.partial", bf16::from, 1.0, 3e-7;
    f32_resumes: "f32.partial", f32::from, 1.0, 3e-7;
    f64_resumes: "f64.partial", f64::from, 1.0, 2e-15;
    u8_resumes: "f64.partial", u8::from, 1.0, 2e-15;
    i64_resumes: "f64.partial", i64::from, 1.0, 2e-15;
    huge_f64_resumes: "huge-f64.partial", |x| f64::from(x) * 2f64.powi(480), 2f64.powi(480), 2e-15;
    tiny_f64_resumes: "tiny-f64.partial", |x| f64::from(x) * 2f64.powi(-480), 2f64.powi(-480), 2e-15;
}

#[test]
fn wrapped_operators_resume() -> Outcome {
    let items: Vec<u8> = items().collect();
    let wrapped =
        (Mean.or(0.0f32), Variance::population().then(lambda!(|v: f32| v.sqrt())), Std::population(), LogSumExp)
            .of(lambda!(|x: u8| x as f32));
    let stored = Partial::from_bytes(wrapped, include_bytes!("statistics-0.1/f32.partial"))?;
    let mut resumed = stored.merge(wrapped.partial(&items[45..60], 45)?)?;
    resumed.push(&items[100..])?;
    let ((mean, root, deviation, _), [expected_mean, _, expected_root, _]) = (resumed.finish()?, expected(1.0));
    assert_close(&[mean, root, deviation].map(f64::from), &[expected_mean, expected_root, expected_root], 3e-7);
    Ok(())
}

#[test]
fn another_item_type_is_still_refused() {
    let stored = include_bytes!("statistics-0.1/f32.partial");
    assert_refused(Partial::<_, f64>::from_bytes(statistics(), stored), "Moments{count:u64,mean:f32,spread:f32}");
}
