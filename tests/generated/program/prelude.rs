//! What generated operators can use.

pub use std::cmp::{Ordering, max, min};
pub use std::ops::{Add, Sub};
pub use std::{array, mem};

pub use gpured::__private::half::{bf16, f16};
pub use gpured::__private::num_traits::{self, One, Zero};
pub use gpured::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Value)]
pub enum Level {
    High = 9,
    Low = -2,
    Next,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Value)]
pub enum Shape<T> {
    Empty,
    Dot(T),
    Line { from: T, level: Level },
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Value)]
pub struct Keywords {
    pub int: u8,
    pub r#struct: i64,
    pub tag: bool,
    pub größe: i16,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Value)]
pub struct Pair<T> {
    pub left: T,
    pub right: T,
}

#[device]
impl<T> Pair<T> {
    pub fn new(left: T, right: T) -> Self {
        Self { left, right }
    }

    pub fn swapped(self) -> Self {
        Self::new(self.right, self.left)
    }

    pub fn set(&mut self, left: bool, value: T) {
        if left { self.left = value } else { self.right = value }
    }
}

#[device]
impl<T: Add<Output = T>> Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(other.left, self.right + other.right)
    }
}

#[device]
pub fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

#[device]
pub fn identical<T>(value: T) -> T {
    value
}

#[device]
pub trait Tamed {
    /// Replaces a NaN, whose bits are not promised.
    fn tamed(self) -> Self;
}

#[device]
impl<T: num_traits::Float> Tamed for T {
    fn tamed(self) -> T {
        if self.is_nan() { T::one() } else { self }
    }
}

#[device]
pub trait Digest {
    /// Mixes the value into a hash.
    fn digest(self, hash: u64) -> u64;
}

macro_rules! digests {
    ($($([$($generics:tt)*] $ty:ty),* = |$value:pat_param, $hash:ident| $digest:expr;)*) => {$($(
        #[device]
        impl<$($generics)*> Digest for $ty {
            fn digest(self, $hash: u64) -> u64 {
                let $value = self;
                $digest
            }
        }
    )*)*};
}

digests! {
    [] u64 = |x, hash| (hash ^ x).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
    [] bool, [] u8, [] u16, [] u32, [] usize, [] i8, [] i16, [] i32, [] i64, [] isize, [] Level, [] Ordering =
        |x, hash| (x as u64).digest(hash);
    [] u128, [] i128 = |x, hash| (x as u64, (x >> 64) as u64).digest(hash);
    [] f16, [] bf16, [] f32, [] f64 = |x, hash| x.tamed().to_bits().digest(hash);
    [] Keywords = |x, hash| (x.int, x.r#struct, (x.tag, x.größe)).digest(hash);
    [] () = |(), hash| hash;
    [A: Digest] (A,) = |(a,), hash| a.digest(hash);
    [A: Digest, B: Digest] (A, B) = |(a, b), hash| b.digest(a.digest(hash));
    [A: Digest, B: Digest, C: Digest] (A, B, C) = |(a, b, c), hash| c.digest((a, b).digest(hash));
    [T: Digest, const N: usize] [T; N] = |all, hash| all.into_iter().fold(hash, |hash, item| item.digest(hash));
    [T: Digest] Option<T> = |option, hash| option.map_or(!hash, |value| value.digest(hash));
    [T: Digest] Pair<T> = |pair, hash| (pair.left, pair.right).digest(hash);
    [T: Digest] Shape<T> = |shape, hash| match shape {
        Shape::Empty => !hash,
        Shape::Dot(value) => value.digest(hash),
        Shape::Line { from, level } => (from, level).digest(hash),
    };
}
