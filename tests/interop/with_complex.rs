use crate::Outcome;
use crate::common::{noise, tree};
use gpured::ops::{Product, Sum};
use gpured::prelude::*;
use num_complex::{Complex, Complex32};

fn numbers(len: usize) -> Vec<Complex32> {
    noise(2 * len).chunks(2).map(|parts| Complex::new(parts[0], parts[1])).collect()
}

#[device]
fn arithmetic(a: Complex32, b: Complex32) -> [Complex32; 21] {
    let (t, mut assigned, mut scaled) = (b.re, a, a);
    assigned += b;
    assigned *= assigned;
    assigned -= a;
    assigned /= b;
    scaled *= t;
    scaled -= t;
    let norms = Complex::new(a.norm_sqr(), a.l1_norm());
    let equal = Complex::new((a == b) as u8 as f32, (a != a.conj().conj()) as u8 as f32);
    [
        a + b,
        a - b,
        a * b,
        a / b,
        -a,
        a + t,
        a - t,
        a * t,
        a / t,
        t + a,
        t - a,
        t * a,
        t / a,
        a.conj(),
        a.inv(),
        a.scale(t),
        a.unscale(t),
        assigned,
        scaled,
        norms,
        equal,
    ]
}

#[test]
fn arithmetic_has_the_bits_of_num_complex() -> Outcome {
    let mut host = numbers(600);
    host.extend([Complex::new(1.0, 0.0), Complex::new(1.0, 0.0), Complex::new(-0.0, 2.0), Complex::new(3.0, -0.0)]);
    let pairs: Vec<_> = host.windows(2).map(|pair| (pair[0], pair[1])).collect();
    let got = Device::auto()?.upload(&pairs)?.map(lambda!(|(a, b)| arithmetic(a, b))).collect()?.to_vec()?;
    for (got, (a, b)) in got.into_iter().zip(pairs) {
        // `Debug` tells the zeros apart, and no NaNs.
        assert_eq!(format!("{got:?}"), format!("{:?}", arithmetic(a, b)));
    }
    Ok(())
}

#[reduction]
fn gaussian_product(a: Complex<i64>, b: Complex<i64>) -> Complex<i64> {
    a * b
}

#[test]
fn sums_and_products_follow_the_tree() -> Outcome {
    let device = Device::auto()?;
    let turns: Vec<_> = noise(5001).into_iter().map(Complex32::cis).collect();
    let expected = (tree(&turns, |a, b| a + b), tree(&turns, |a, b| a * b));
    assert_eq!((Sum, Product).reduce(&device.upload(&turns)?)?, expected);
    assert_eq!((Sum, Product).reduce(&[Complex::<f64>::I; 0])?, (Complex::ZERO, Complex::ONE));
    let factors = [Complex::new(1, 2), Complex::new(3, -1), Complex::new(0, 1)];
    assert_eq!(GaussianProduct.reduce(&device.upload(&factors)?)?, Complex::new(-5, 5));
    Ok(())
}

#[test]
fn pairs_of_numbers_are_cast_to_complex_ones() -> Outcome {
    let parts = Device::auto()?.upload(&noise(2 * 1001))?;
    assert_eq!(Sum.reduce(parts.cast::<Complex32>())?, tree(&numbers(1001), |a, b| a + b));
    Ok(())
}
