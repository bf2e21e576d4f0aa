//! Every operator, method and cast of every floating-point type.

use gpured::__private::Extremum;
use gpured::prelude::*;
use half::{bf16, f16};
use num_traits::{Float, NumCast, ToPrimitive, Zero};

use crate::compare::{alike, same};
use crate::samples::{Bits, cases, operations, random};

/// Around the ends of each integer type, ties of rounding, and the special values.
const EDGES: [f64; 27] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.1,
    0.5,
    -0.9,
    1.5,
    -2.5,
    255.5,
    256.0,
    -128.5,
    -129.0,
    65_519.9,
    2_147_483_648.0,
    -2_147_483_649.0,
    4_294_967_296.0,
    9.223_372_036_854_776e18,
    -9.223_372_036_854_776e18,
    1.844_674_407_370_955_2e19,
    1.701_411_834_604_692_3e38,
    -1.701_411_834_604_692_3e38,
    3.402_823_669_209_385e38,
    -1e30,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

macro_rules! float {
    ($ty:ident, |$a:ident, $b:ident, $c:ident, $n:ident| $($own:expr),*) => {
        #[test]
        fn $ty() {
            let own = [$ty::MAX, $ty::MIN, $ty::MIN_POSITIVE, $ty::from_bits(1), -$ty::from_bits(3), -$ty::NAN];
            let edges = EDGES.map(|edge| <$ty as NumCast>::from(edge).unwrap());
            let values: Vec<_> = edges.into_iter().chain(own).chain(random(12).map(|bits| $ty::from_bits(bits as _))).collect();
            operations!($ty, &values, |$a, $b, $c, $n|
                $a + $b, $a - $b, $a * $b, $a / $b, $a % $b, -$a, $a * $b + $c, $a.mul_add($b, $c), $a.sqrt(), $a.recip(),
                { let mut x = $a; x += $b; x *= $c; x -= $a; x /= $b; x %= $c; x },
                $a == $b, $a != $b, $a < $b, $a <= $b, $a > $b, $a >= $b, $a.partial_cmp(&$b), $a.total_cmp(&$b),
                // Adding zero hides which of the two zeros `min` and `max` chose.
                $a.min($b) + $ty::zero(), $a.max($b) + $ty::zero(), $a.lesser($b), $a.greater($b), $a.clamp($b, $c),
                $a.abs(), $a.signum(), $a.copysign($b), Float::abs_sub($a, $ty::zero()).max($ty::zero()).abs(),
                $a.floor(), $a.ceil(), $a.round(), $a.trunc(), $a.fract(), $a.to_degrees(), $a.to_radians(),
                $a.is_nan(), $a.is_infinite(), $a.is_finite(), $a.is_normal(), $a.is_subnormal(), $a.is_zero(),
                $a.is_sign_positive(), $a.is_sign_negative(), $a.to_bits(), $ty::from_bits($a.to_bits() ^ $b.to_bits()),
                $ty::from_be_bytes($a.to_le_bytes()), $a.to_f32(), $a.to_f64(),
                $a.to_u8(), $a.to_u16(), $a.to_u32(), $a.to_u64(), $a.to_i8(), $a.to_i16(), $a.to_i32(), $a.to_i64(),
                <f16 as NumCast>::from($a), <bf16 as NumCast>::from($a), <u128 as NumCast>::from($a), <i128 as NumCast>::from($a),
                [$a, $b, $c].iter().sum::<$ty>(), [$a, $b, $c].into_iter().product::<$ty>(),
                $($own),*
            );
        }
    };
}

macro_rules! std_floats {
    ($($ty:ident)*) => {$(
        float!($ty, |a, b, c, n|
            a.round_ties_even(), a.div_euclid(b), a.rem_euclid(b), a.midpoint(b), a.next_up(), a.next_down(),
            a as u8, a as u16, a as u32, a as u64, a as u128, a as usize, a as i8, a as i16, a as i32, a as i64, a as i128,
            a as isize, a as f32, a as f64, f16::from_f32(a as f32), bf16::from_f32(a as f32)
        );
    )*};
}

std_floats!(f32 f64);
float!(f16, |a, b, c, n| <f32 as From<f16>>::from(a));
float!(bf16, |a, b, c, n| <f64 as From<bf16>>::from(a));

#[test]
fn every_16_bit_float_converts_both_ways() {
    let convert = lambda!(|bits: u16| {
        let (half, brain) = (f16::from_bits(bits).to_f32(), bf16::from_bits(bits).to_f32());
        // Just below, at and just above the tie with the next value. A NaN's payload differs between devices.
        let near = |x: f32, tie: u32| {
            [tie - 1, tie, tie + 1].map(|step| if x.is_nan() { x } else { f32::from_bits(x.to_bits() + step) })
        };
        (
            half,
            brain,
            near(half, 0x1000).map(f16::from_f32),
            near(brain, 0x8000).map(bf16::from_f32),
            f16::from_f32(half * 0.5),
        )
    });
    same(convert, &(0..=u16::MAX).collect::<Vec<_>>());
}

#[device]
fn library<T: Float>(a: T, b: T, n: u32) -> [T; 25] {
    let ((sin, cos), small) = (a.sin_cos(), a / (a.abs() + T::one()));
    [
        a.powi((n % 9) as i32 - 4),
        a.abs().powf(b),
        a.exp(),
        a.exp2(),
        a.exp_m1(),
        a.ln(),
        a.ln_1p(),
        a.log(b),
        a.log2(),
        a.log10(),
        a.cbrt(),
        a.hypot(b),
        a.sin(),
        a.cos(),
        a.tan(),
        sin * cos,
        small.asin(),
        small.acos(),
        a.atan(),
        a.atan2(b),
        a.sinh(),
        a.cosh(),
        a.tanh() * small.atanh(),
        a.asinh(),
        a.acosh(),
    ]
}

fn library_is_close<T: Float + Value + std::fmt::Debug>(
    function: impl gpured::Func<(usize, T, T, T, u32), Out = [T; 25]> + Copy,
) {
    let values =
        [0.0, 0.1, -0.3, 0.75, 1.0, -1.5, 2.0, 3.25, -7.0, 9.5, f64::INFINITY, f64::NAN].map(|it| T::from(it).unwrap());
    let close = |(want, got): (&T, T)| {
        *want == got
            || (want.is_nan() && got.is_nan())
            || (*want - got).abs() <= want.abs() * T::epsilon() * T::from(16).unwrap()
    };
    alike(function, &cases(1, &values), |_, want, got| want.iter().zip(got).all(close));
}

#[test]
fn the_maths_library_is_within_its_rounding() {
    library_is_close::<f64>(lambda!(|(_, a, b, _, n)| library(a, b, n)));
    library_is_close::<f32>(lambda!(|(_, a, b, _, n)| library(a, b, n)));
    library_is_close::<f16>(lambda!(|(_, a, b, _, n)| library(a, b, n)));
    library_is_close::<bf16>(lambda!(|(_, a, b, _, n)| library(a, b, n)));
}

#[test]
fn abs_sub_of_half_drops_a_nan() {
    let pairs = [(0.0, f32::NAN), (3.0, 1.0), (1.0, 3.0), (f32::INFINITY, f32::INFINITY)];
    let pairs = pairs.map(|(a, b)| (f16::from_f32(a), f16::from_f32(b)));
    crate::compare::same(lambda!(|(a, b): (f16, f16)| num_traits::Float::abs_sub(a, b)), &pairs);
}
