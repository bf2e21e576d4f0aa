use gpured::{Reduction, prelude::*};
use std::fmt::Debug;

/// Lengths on both sides of what a thread, a warp and a block take.
pub const LENGTHS: [usize; 9] = [1, 2, 3, 17, 64, 1023, 1025, 5000, 70_001];

/// Reduces `items` on the device under test, and asserts that the CPU gives the same bits.
#[track_caller]
pub fn reduced<T: Value, Op: Reduction<T, Out: Debug>>(op: &Op, items: &[T]) -> Op::Out {
    let result = op.reduce(&upload(items)).unwrap();
    assert_same(result, op.reduce(items).unwrap());
    result
}

pub fn upload<T: Value>(items: &[T]) -> Buffer<T> {
    Device::auto().unwrap().upload(items).unwrap()
}

/// Floats print alike only if they have the same bits, or are both NaN.
#[track_caller]
pub fn assert_same<T: Debug>(actual: T, expected: T) {
    assert_eq!(format!("{actual:?}"), format!("{expected:?}"));
}

#[track_caller]
pub fn assert_close(actual: impl Into<f64>, expected: f64, relative: f64) {
    let actual = actual.into();
    assert!((actual - expected).abs() <= relative * expected.abs(), "{actual:e} should be {expected:e}");
}

/// Seeded random words.
pub fn words(len: usize) -> impl Iterator<Item = u64> {
    (1..=len as u64).map(|i| {
        let word = i.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let word = (word ^ word >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        word ^ word >> 32
    })
}

/// Seeded random numbers from `low` to `high`.
pub fn uniform(len: usize, low: f64, high: f64) -> Vec<f64> {
    words(len).map(|word| low + (high - low) * (word as f64 / u64::MAX as f64)).collect()
}

pub fn singles(items: &[f64]) -> Vec<f32> {
    items.iter().map(|&item| item as f32).collect()
}

pub fn doubles<T: Copy + Into<f64>>(items: &[T]) -> Vec<f64> {
    items.iter().map(|&item| item.into()).collect()
}
