//! The order of numbers as that of unsigned integers, and the number between two of those.

use crate::{Value, device};
use gpured_core::select::RankKey;
use half::{bf16, f16};

mod sealed {
    pub trait Sealed {}
}

/// The items of [`Select`](super::Select): the integers and the floats.
#[device]
#[diagnostic::on_unimplemented(
    message = "only numbers are ranked, which `{Self}` is not",
    note = "`map` each item to the number that ranks it; the places then tell which items those are"
)]
pub trait Number: Value + Default + sealed::Sealed {
    /// The type of a quantile, which is that of a [`Mean`](crate::ops::Mean).
    type Quantile: Value;

    #[doc(hidden)]
    type Key: RankKey;

    /// It rises with the number. That of every NaN is all ones.
    #[doc(hidden)]
    fn rising_key(self) -> Self::Key;

    #[doc(hidden)]
    fn falling_key(self) -> Self::Key;

    /// The number a `fraction` of the way between two rising keys, in a group that `has_top`, the key of all ones, or not.
    #[doc(hidden)]
    fn between(low: Self::Key, high: Self::Key, fraction: f64, has_top: bool) -> Self::Quantile;
}

/// As NumPy has it, which is exact at both ends. Where the gap overflows, each end is weighed alone.
#[device]
#[inline]
fn interpolate(low: f64, high: f64, fraction: f64) -> f64 {
    let gap = high - low;
    if fraction == 0.0 || low == high {
        low
    } else if !gap.is_finite() {
        low * (1.0 - fraction) + high * fraction
    } else if fraction < 0.5 {
        low + gap * fraction
    } else {
        high - gap * (1.0 - fraction)
    }
}

macro_rules! integers {
    ($($integer:ident $key:ident),*) => {$(
        impl sealed::Sealed for $integer {}

        #[device]
        impl Number for $integer {
            type Quantile = f64;
            type Key = $key;

            #[inline]
            fn rising_key(self) -> $key {
                (self ^ $integer::MIN) as $key
            }

            #[inline]
            fn falling_key(self) -> $key {
                !self.rising_key()
            }

            #[inline]
            fn between(low: $key, high: $key, fraction: f64, _has_top: bool) -> f64 {
                interpolate((low as $integer ^ $integer::MIN) as f64, (high as $integer ^ $integer::MIN) as f64, fraction)
            }
        }
    )*};
}

integers!(u8 u8, u16 u16, u32 u32, u64 u64, u128 u128, usize u64, i8 u8, i16 u16, i32 u32, i64 u64, i128 u128, isize u64);

macro_rules! floats {
    ($($float:ident $key:ident $signed:ident $quantile:ident, |$x:ident| $wide:expr;)*) => {$(
        impl sealed::Sealed for $float {}

        #[device]
        impl Number for $float {
            type Quantile = $quantile;
            type Key = $key;

            #[inline]
            fn rising_key(self) -> $key {
                let bits = self.to_bits() as $signed;
                if self.is_nan() { $key::MAX } else { (if bits < 0 { !bits } else { bits ^ $signed::MIN }) as $key }
            }

            #[inline]
            fn falling_key(self) -> $key {
                !self.rising_key()
            }

            #[inline]
            fn between(low: $key, high: $key, fraction: f64, has_top: bool) -> $quantile {
                let [low, high] = [low as $signed, high as $signed].map(|key| {
                    let $x = $float::from_bits((if key < 0 { key ^ $signed::MIN } else { !key }) as $key);
                    $wide
                });
                if has_top { $quantile::NAN } else { interpolate(low, high, fraction) as $quantile }
            }
        }
    )*};
}

floats! {
    f16 u16 i16 f32, |x| x.to_f32() as f64;
    bf16 u16 i16 f32, |x| x.to_f32() as f64;
    f32 u32 i32 f32, |x| x as f64;
    f64 u64 i64 f64, |x| x;
}
