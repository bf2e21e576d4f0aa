//! User types, `#[device]` items, generics, captures and operators.

use std::ops::{Add, AddAssign, Mul, Neg};

use gpured::{Table, prelude::*};
use num_traits::{Float, PrimInt};

use crate::compare::same;

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Value)]
struct Pair<T> {
    re: T,
    im: T,
}

#[device]
impl<T: Float> Pair<T> {
    fn new(re: T, im: T) -> Self {
        Self { re, im }
    }

    fn abs(&self) -> T {
        (self.re * self.re + self.im * self.im).sqrt()
    }

    fn conjugate(&mut self) {
        self.im = -self.im;
    }

    fn scaled<K: Into<f64>>(self, by: K) -> Self {
        let by = T::from(by.into()).unwrap();
        Self::new(self.re * by, self.im * T::from(0.5).unwrap())
    }
}

#[device]
impl<T: Add<Output = T>> Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self::Output { re: self.re + other.re, im: self.im + other.im }
    }
}

#[device]
impl Mul<Pair<f32>> for f32 {
    type Output = Pair<f32>;

    fn mul(self, pair: Pair<f32>) -> Pair<f32> {
        Pair { re: pair.re * self, ..pair }
    }
}

#[device]
impl<T: Float> AddAssign<T> for Pair<T> {
    fn add_assign(&mut self, real: T) {
        *self = Pair::new(self.re + real, self.im);
    }
}

#[device]
impl<T: Neg<Output = T> + Copy> Neg for &Pair<T> {
    type Output = Pair<T>;

    fn neg(self) -> Pair<T> {
        Pair { re: -self.re, im: -self.im }
    }
}

#[device]
impl From<f32> for Pair<f32> {
    fn from(re: f32) -> Self {
        Self { re, ..Self::default() }
    }
}

/// Compared by its key alone.
#[derive(Clone, Copy, Debug, Value)]
struct Keyed(u8, u64);

#[device]
impl PartialEq for Keyed {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Value)]
enum Level {
    High = 9,
    Low = -2,
    Next,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Shape<T> {
    Empty,
    Dot(Keyed),
    Line { from: T, level: Level },
}

mod other {
    #[derive(Clone, Copy, Debug, gpured::Value)]
    pub struct Keyed(pub bool);

    #[gpured::device]
    pub fn double<T: num_traits::PrimInt>(x: T) -> T {
        x.rotate_left(1) | T::one() << 2
    }
}

#[device]
fn double<T: Add<Output = T> + Copy>(x: T) -> T {
    x + x
}

#[device]
fn larger<T>(a: T, b: T) -> T
where
    T: PartialOrd,
{
    if a > b { a } else { b }
}

#[device]
fn ones<T: PrimInt, const N: usize>() -> [T; N] {
    [T::max_value().count_ones(); N].map(|count| T::from(count).unwrap())
}

#[test]
fn methods_operators_and_generics_reach_user_types() {
    let values = [0.0, 1.5, -0.3, 1e30, f32::NAN];
    let items: Vec<_> = values.iter().flat_map(|&re| values.map(|im| (Pair { re, im }, im - re))).collect();
    let function = lambda!(|(z, k): (Pair<f32>, f32)| {
        let mut w = 0.1 * double(z) + k.into();
        w.conjugate();
        w += z.abs();
        (larger(-&w, z.scaled(3u8)), larger(k, 1.0), double(Pair { re: z, im: w }), w == z, ones::<u8, 2>())
    });
    same(function, &items);
}

#[test]
fn enums_and_comparisons_follow_their_definitions() {
    let lines = [Level::High, Level::Low, Level::Next].map(|level| Shape::Line { from: 7u16, level });
    let shapes =
        [&lines[..], &[Shape::Empty, Shape::Dot(Keyed(1, 2)), Shape::Dot(Keyed(1, 3)), Shape::Dot(Keyed(2, 2))]]
            .concat();
    let items: Vec<_> = shapes.iter().flat_map(|&a| shapes.iter().map(move |&b| (a, b))).collect();
    let function = lambda!(|(a, b): (Shape<u16>, Shape<u16>)| {
        let merged = match (a, b) {
            (Shape::Empty, shape) | (shape, Shape::Empty) => shape,
            (Shape::Line { from, level }, Shape::Line { level: second, .. }) => {
                Shape::Line { from: other::double(from) ^ level as u16, level: level.max(second) }
            }
            (Shape::Dot(Keyed(key, weight)), _) => Shape::Dot(Keyed(double(key), weight + 1)),
            _ => Shape::Empty,
        };
        (merged, other::Keyed(a == b).0, other::Keyed(a != merged))
    });
    same(function, &items);
}

#[test]
fn captures_may_be_fields_and_references() {
    struct Settings {
        scale: f64,
        _name: String,
    }
    let (settings, offset, keyed) = (Settings { scale: 0.3, _name: "no value".into() }, &[1u8, 2], Some(Keyed(3, 4)));
    same(lambda!(|x: u8| (f64::from(x + offset[1]) * settings.scale, keyed.map(|it| it.1))), &[0, 7, 254]);
}

#[reduction(identity = 1 % modulus, lift = |at: u8| weights[at as usize] % modulus, finish = |x: u64| -> u64 { modulus - x })]
fn weighted(a: u64, b: u64, modulus: u64, weights: Table<u64>) -> u64 {
    a * b % modulus.max(weights.len() as u64)
}

#[reduction(identity = [0; K], lift = |x: u32| std::array::from_fn(|bit| x >> bit & 1))]
fn low_bits<const K: usize>(a: &[u32; K], b: &[u32; K]) -> [u32; K] {
    std::array::from_fn(|bit| a[bit] + b[bit])
}

#[reduction(identity = A::zero(), lift = |x: u8| A::from(x).unwrap())]
fn sum_as<A: Float>(a: A, b: A) -> A {
    a + b
}

#[test]
fn operators_take_parameters_and_generic_arguments() -> Result<(), gpured::Error> {
    let device = Device::auto()?;
    let (items, weights) = (device.upload(&[2u8, 0, 2])?, device.upload(&[5u64, 6, 7])?);
    for modulus in [11, 13] {
        let operator = Weighted::new(modulus, weights.table());
        assert_eq!(operator.reduce(&items)?, modulus - 7 * 5 * 7 % modulus);
        assert_eq!(operator.reduce(items.slice(0..0))?, modulus - 1);
    }
    assert_eq!(LowBits::<3>.reduce(&device.upload(&[1u32, 3, 7, 8])?)?, [3, 2, 1]);
    assert_eq!(SumAs::<f64>::new().reduce(&items)?, 4.0);
    Ok(())
}
