//! Sums, products and counts.

use crate::support::{LENGTHS, assert_close, assert_same, doubles, reduced, singles, uniform, upload, words};
use gpured::ops::{CompensatedSum, Count, Max, Product, Sum};
use gpured::{Error, prelude::*};
use half::{bf16, f16};

#[test]
fn a_sum_of_ones_passes_what_a_running_sum_can_reach() {
    assert_eq!(reduced(&Sum, &vec![1.0f32; 1 << 25]), 33_554_432.0);
}

#[test]
fn partial_results_never_pass_through_the_item_type() {
    let ops = (Sum, Product, CompensatedSum, Count);
    assert_eq!(reduced(&ops, &[f16::ONE; 3_000]), (3_000.0, 1.0, 3_000.0, 3_000));
    assert_eq!(reduced(&ops, &[bf16::from_f32(2.0); 100]), (200.0, 2f32.powi(100), 200.0, 100));
    assert_eq!(reduced(&ops, &[255u8; 1_000]), (255_000, 255u64.wrapping_pow(1_000), 255_000.0, 1_000));
}

#[test]
fn integers_wrap_at_64_bits() {
    for len in LENGTHS {
        let items: Vec<i64> = words(len).map(|word| word as i64 | 1).collect();
        let fold = |op: fn(i64, i64) -> i64| items.iter().copied().reduce(op).unwrap();
        assert_eq!(reduced(&(Sum, Product), &items), (fold(i64::wrapping_add), fold(i64::wrapping_mul)));
    }
}

#[test]
fn arrays_add_item_by_item() {
    let items: Vec<[i8; 3]> = words(5_000).map(|word| [word as i8, 127, -128]).collect();
    assert_eq!(reduced(&Sum, &items), [items.iter().map(|item| i64::from(item[0])).sum(), 635_000, -640_000]);
}

#[test]
fn a_compensated_sum_keeps_what_rounding_drops() {
    let ops = (Sum, CompensatedSum);
    assert_eq!(reduced(&ops, &[1e100f64, 1.0, -1e100, 1.0]), (0.0, 2.0));
    for len in LENGTHS {
        // The large items cancel, but only far up in the tree.
        let (large, small) = (singles(&uniform(len, -1e3, 1e3)), singles(&uniform(len, 0.0, 0.1)));
        let opposite = large.iter().rev().map(|x| -x);
        let items: Vec<f32> = large.iter().zip(&small).flat_map(|(&a, &b)| [a, b]).chain(opposite).collect();
        assert_close(reduced(&ops, &items).1, doubles(&small).iter().sum(), 1e-7);
    }
}

#[test]
fn a_compensated_sum_overflows_as_a_plain_one_does() {
    const INF: f32 = f32::INFINITY;
    for (items, sum) in [(&[1.0, INF, 2.0][..], INF), (&[f32::MIN; 2], -INF), (&[INF, -INF], f32::NAN), (&[], 0.0)] {
        assert_same(reduced(&(Sum, CompensatedSum), items), (sum, sum));
    }
}

type Matrix = [[u32; 2]; 2];

#[reduction]
fn matrix_product(a: Matrix, b: Matrix) -> Matrix {
    let mut product = [[0; 2]; 2];
    for row in 0..2 {
        for column in 0..2 {
            product[row][column] =
                a[row][0].wrapping_mul(b[0][column]).wrapping_add(a[row][1].wrapping_mul(b[1][column]));
        }
    }
    product
}

#[test]
fn matrices_multiply_from_left_to_right() {
    for len in LENGTHS {
        // With determinant -1, the product never decays to zero.
        let items: Vec<Matrix> = words(len).map(|word| [[word as u32, 1], [1, 0]]).collect();
        assert_eq!(Some(reduced(&MatrixProduct, &items)), items.iter().copied().reduce(matrix_product));
    }
}

#[test]
fn empty_groups_give_the_identity_or_an_error() -> gpured::Result<()> {
    assert_eq!(reduced(&(Sum, Product), &[0i64; 0]), (0, 1));
    let nothing = upload(&[0i64; 0]);
    assert!(matches!(Max.reduce(&nothing), Err(Error::Empty { .. })));
    assert_eq!((Sum, Product).reduce(nothing.shape([3, 0]).axis(1))?.to_vec()?, [(0, 1); 3]);
    let maxima = Max.reduce(nothing.shape([3, 0]).axis(1)).and_then(|maxima| maxima.to_vec());
    assert!(matches!(maxima, Err(Error::Empty { .. })));
    Ok(())
}

#[test]
fn zero_groups_launch_nothing() -> gpured::Result<()> {
    // A stream of its own keeps other tests' launches out of the count.
    let device = Device::auto()?.with_new_stream()?;
    let nothing = device.upload(&[0i64; 0])?;
    let before = device.counters().launches;
    assert!(Max.reduce(nothing.shape([0, 3]).axis(1))?.is_empty());
    assert_eq!(device.counters().launches, before);
    Ok(())
}
