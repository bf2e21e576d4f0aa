//! Operands, and a way to put many operations into one kernel.

use std::cmp::Ordering;

use gpured::prelude::*;
use half::{bf16, f16};

/// Seeded bits of every magnitude.
pub fn random(count: usize) -> impl Iterator<Item = u128> {
    let mix = |z: u128| (z ^ (z >> 61)).wrapping_mul(0x2360_ED05_1FC6_5DA4_4385_DF64_9FCC_F645);
    (1..=count as u128).map(move |at| mix(mix(at)) >> if at % 2 == 0 { 0 } else { mix(at) >> 121 })
}

/// Each operation with each pair of values, and a third operand and a count that vary.
pub fn cases<T: Copy>(operations: usize, values: &[T]) -> Vec<(usize, T, T, T, u32)> {
    const COUNTS: [u32; 17] = [0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 127, 128, 1000, u32::MAX];
    let pairs = || (0..values.len()).flat_map(|a| (0..values.len()).map(move |b| (a, b)));
    let case = |which, (a, b): (usize, usize)| {
        (which, values[a], values[b], values[(a * 7 + b * 3) % values.len()], COUNTS[b % 17])
    };
    (0..operations).flat_map(|which| pairs().map(move |pair| case(which, pair))).collect()
}

/// Any result as a number and a flag. All NaNs are one, as their bits are not promised.
#[device]
pub trait Bits {
    fn bits(self) -> (u128, bool);
}

macro_rules! bits {
    ($($($ty:ident)*: |$x:ident| $bits:expr;)*) => {$($(
        #[device]
        impl Bits for $ty {
            fn bits(self) -> (u128, bool) {
                let $x = self;
                $bits
            }
        }
    )*)*};
}

bits! {
    bool u8 u16 u32 u64 usize i8 i16 i32 i64 i128 isize Ordering: |x| (x as u128, false);
    u128: |x| (x, false);
    f16 bf16 f32 f64: |x| if x.is_nan() { (0, true) } else { (x.to_bits().into(), false) };
}

#[device]
impl<T: Bits> Bits for Option<T> {
    fn bits(self) -> (u128, bool) {
        self.map_or((1, true), |value| value.bits())
    }
}

#[device]
impl<T: Bits> Bits for (T, bool) {
    fn bits(self) -> (u128, bool) {
        (self.0.bits().0, self.1)
    }
}

/// Compares the listed expressions of `a`, `b`, `c` and `n` on the values. A mismatch starts with the position of its
/// expression.
macro_rules! operations {
    ($ty:ty, $values:expr, |$a:ident, $b:ident, $c:ident, $n:ident| $($operation:expr),* $(,)?) => {{
        $crate::samples::functions!([operation f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 f16] $ty, [$a $b $c $n] $($operation,)*);
        let cases = $crate::samples::cases([$(stringify!($operation)),*].len(), $values);
        $crate::compare::same(gpured::lambda!(operation), &cases);
    }};
}

/// Spreads the expressions over a chain of functions, since rustc's time for one grows with the square of its length.
macro_rules! functions {
    (
        [$name:ident $next:ident $($names:ident)*] $ty:ty, [$a:ident $b:ident $c:ident $n:ident]
        $e0:expr, $e1:expr, $e2:expr, $e3:expr, $e4:expr, $e5:expr, $e6:expr, $e7:expr, $e8:expr, $e9:expr, $e10:expr,
        $e11:expr, $($rest:expr,)+
    ) => {
        $crate::samples::functions!(
            [$name] $ty, [$a $b $c $n] $e0, $e1, $e2, $e3, $e4, $e5, $e6, $e7, $e8, $e9, $e10, $e11, ; $next
        );
        $crate::samples::functions!([$next $($names)*] $ty, [$a $b $c $n] $($rest,)+);
    };
    ([$name:ident $($names:ident)*] $ty:ty, [$a:ident $b:ident $c:ident $n:ident] $($operation:expr,)* $(; $next:ident)?) => {
        #[gpured::device]
        #[allow(unused, clippy::all, reason = "each expression is tried at every type")]
        fn $name((mut which, $a, $b, $c, $n): (usize, $ty, $ty, $ty, u32)) -> (u128, bool) {
            $(
                if which == 0 {
                    return $operation.bits();
                }
                which -= 1;
            )*
            $(return $next((which, $a, $b, $c, $n));)?
            unreachable!()
        }
    };
}

pub(crate) use {functions, operations};

/// Each operation with seeded arrays of few different items, and two numbers up to 9.
pub fn array_cases(operations: usize) -> Vec<(usize, [u32; 8], usize, usize)> {
    let case = |(at, bits): (usize, u128)| {
        let items = std::array::from_fn(|place| (bits >> (8 * place)) as u32 % 7);
        (at % operations, items, (bits >> 64) as usize % 10, (bits >> 96) as usize % 10)
    };
    random(400 * operations).skip(1).step_by(2).enumerate().map(case).collect()
}

/// Tells apart the items that it is given, and their order.
#[device]
pub fn mix(digest: u64, item: u64) -> u64 {
    (digest ^ item).wrapping_mul(0x100_0000_01b3).wrapping_add(7)
}
