//! Where Rust has each built-in method: in which type or trait, and with which type of `self`.
//!
//! A method that is in no table here cannot be called as `x.name()`. One of a trait outside the prelude also needs its line
//! in the macros' `standard_traits.rs`.

use std::cmp::Ordering;
use std::num::NonZero;
use std::ops::{self, Range, RangeInclusive};

use half::{bf16, f16};
use num_traits as num;

use super::rivals::Excused;
use crate::{Extremum, Table};

/// `Self` is the type of `self` in a method `NAME` that the device knows. `Again` is the receiver on which the call is
/// repeated to check that; see `Route`.
pub trait Holds<const NAME: u64, Kind, Operand, Again> {}

/// An inherent method.
pub struct Own;
/// A method of a standard trait.
pub struct OfTrait;
/// A method of a slice, for which `Self` is the array, or a reference to the slice that the method does not take.
pub struct OfSlice;
/// A method of `FloatCore`, which `Float` outranks in the types that have both.
pub struct LastResort;

/// Each line has generics, the type of `self`, the type `Again`, and the methods.
macro_rules! holders {
    ($kind:ty: $($generics:tt $receiver:ty, $again:ty: $($name:ident)*;)*) => {$($(
        holders!($name $kind, $generics $receiver, $again);
    )*)*};
    ($name:ident $kind:ty, [$($generics:tt)*] $receiver:ty, $again:ty) => {
        impl<Operand, $($generics)*> Holds<{ gpured_macros::name_id!($name) }, $kind, Operand, $again> for $receiver {}
    };
}

/// Sets of number types. No type parameter is in one, since rustc finds no inherent method on those.
macro_rules! sets {
    ($($set:ident: $($ty:ident)*;)*) => {$(
        pub trait $set {}
        $(impl $set for $ty {})*
    )*};
}

sets! {
    UnsignedInteger: u8 u16 u32 u64 u128 usize;
    SignedInteger: i8 i16 i32 i64 i128 isize;
    Integer: u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
    Ascii: u8 char;
    StdFloat: f32 f64;
    Half: f16 bf16;
    AnyFloat: f16 bf16 f32 f64;
    StdSigned: i8 i16 i32 i64 i128 isize f32 f64;
    AnySigned: i8 i16 i32 i64 i128 isize f16 bf16 f32 f64;
    StdNumber: u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64;
    AnyNumber: u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f16 bf16 f32 f64;
}

holders! {
    Own:
    [T: Integer] T, T: pow isqrt ilog ilog2 ilog10 abs_diff unbounded_shl unbounded_shr
        wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem wrapping_neg wrapping_pow wrapping_shl
        wrapping_shr wrapping_div_euclid wrapping_rem_euclid
        checked_add checked_sub checked_mul checked_div checked_rem checked_neg checked_pow checked_shl checked_shr
        checked_div_euclid checked_rem_euclid checked_ilog2 checked_ilog10
        overflowing_add overflowing_sub overflowing_mul overflowing_div overflowing_rem overflowing_neg overflowing_pow
        overflowing_shl overflowing_shr overflowing_div_euclid overflowing_rem_euclid
        saturating_add saturating_sub saturating_mul saturating_div saturating_pow
        count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones rotate_left rotate_right
        swap_bytes reverse_bits to_be to_le from_be from_le;
    [T: SignedInteger] T, T: unsigned_abs cast_unsigned wrapping_abs checked_abs overflowing_abs saturating_abs
        saturating_neg wrapping_add_unsigned wrapping_sub_unsigned;
    [T: UnsignedInteger] T, T: cast_signed is_power_of_two next_power_of_two checked_next_power_of_two div_ceil
        next_multiple_of is_multiple_of wrapping_add_signed carrying_add borrowing_sub carrying_mul carrying_mul_add;
    [T: StdFloat] T, T: recip sqrt mul_add floor ceil round trunc fract to_degrees to_radians abs_sub is_subnormal
        powi powf exp exp2 exp_m1 ln ln_1p log log2 log10 cbrt hypot sin cos tan sin_cos asin acos atan atan2
        sinh cosh tanh asinh acosh atanh round_ties_even next_up next_down;
    [T: Half] T, Excused: to_f32 to_f64 from_f32;
    [T: AnyFloat] T, T: min max clamp copysign is_nan is_infinite is_finite is_normal is_sign_positive is_sign_negative
        to_bits from_bits;
    [T: AnyFloat] &T, Excused: total_cmp;
    [T: StdSigned] T, T: abs is_positive is_negative;
    [T: AnySigned] T, T: signum;
    [T: StdNumber] T, T: div_euclid rem_euclid midpoint;
    [T: AnyNumber] T, T: to_le_bytes to_ne_bytes to_be_bytes from_le_bytes from_ne_bytes from_be_bytes;
    [] bool, Excused: then then_some;
    [T: Ascii] &T, Excused: is_ascii is_ascii_alphabetic is_ascii_alphanumeric is_ascii_control is_ascii_digit
        is_ascii_graphic is_ascii_hexdigit is_ascii_lowercase is_ascii_punctuation is_ascii_uppercase is_ascii_whitespace
        to_ascii_lowercase to_ascii_uppercase eq_ignore_ascii_case;
    [] char, Excused: to_digit is_digit from_digit from_u32 len_utf8 len_utf16 is_whitespace is_control;
    [] Ordering, Excused: is_eq is_ne is_lt is_le is_gt is_ge reverse then then_with;
    [T] Option<T>, Excused: is_some_and is_none_or unwrap expect unwrap_or unwrap_or_else map map_or map_or_else
        and and_then or or_else xor filter zip ok_or ok_or_else unwrap_or_default;
    [T] Option<Option<T>>, Excused: flatten;
    [T, E] Result<T, E>, Excused: is_ok_and is_err_and ok err unwrap expect unwrap_or unwrap_or_else unwrap_or_default
        map map_err map_or map_or_else and and_then or or_else;
    [T, E] &Result<T, E>, Excused: is_ok is_err;
    [T] Option<&T>, Excused: copied cloned;
    [T] Option<&mut T>, Excused: copied cloned;
    [T] &Option<T>, Excused: is_some is_none as_ref iter;
    [T] &mut Option<T>, Excused: take replace;
    [T, const N: usize] [T; N], Excused: map;
    [T, const N: usize] &[T; N], Excused: as_slice;
    [T, const N: usize] &mut [T; N], Excused: as_mut_slice;
    [T] &Table<'_, T>, Excused: len is_empty get as_slice;
    [T] &Range<T>, Excused: contains;
    [T] &RangeInclusive<T>, Excused: contains;
}

macro_rules! non_zero {
    ($($ty:ty)*) => { holders! { Own: $([] NonZero<$ty>, Excused: get;)* } };
}

non_zero!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

#[cfg(feature = "glam-0_34")]
holders! {
    Own:
    [V: crate::builtins::Vector] V, Excused: dot cross length length_squared length_recip distance distance_squared
        min max abs;
    [V: crate::builtins::Vector] &V, Excused: to_array;
}

#[cfg(feature = "num-complex-0_4")]
holders! {
    Own:
    [T: num::Float] num_complex::Complex<T>, Excused: norm arg;
    [T: num::Num] &num_complex::Complex<T>, Excused: norm_sqr scale unscale;
    [T: num::Num + ops::Neg] &num_complex::Complex<T>, Excused: conj inv;
    [T: num::Signed] &num_complex::Complex<T>, Excused: l1_norm;
}

/// The methods of slices that take `$this`. An array has them too, and so has the `$other` reference to a slice.
macro_rules! of_slices {
    ($this:ty, $other:ty: $($name:ident)*) => {
        holders! { Own: [T] $this, Excused: $($name)*; }
        holders! { OfSlice: [T] $other, Excused: $($name)*; [T, const N: usize] [T; N], Excused: $($name)*; }
    };
}

of_slices! {
    &[T], &mut [T]: len is_empty get first last contains starts_with ends_with iter split_at windows chunks chunks_exact
    binary_search binary_search_by binary_search_by_key partition_point trim_ascii trim_ascii_start trim_ascii_end
}

// The macros list these too.
of_slices! {
    &mut [T], &[T]: iter_mut swap fill split_at_mut chunks_mut chunks_exact_mut copy_from_slice reverse rotate_left
    rotate_right sort sort_by sort_by_key sort_unstable sort_unstable_by sort_unstable_by_key
}

// The traits of the prelude are always in scope, so no call falls through them.
holders! {
    OfTrait:
    [T] T, Excused: into try_into;
    [T: Clone] &T, Excused: clone;
    [T] &T, Excused: eq ne partial_cmp lt le gt ge;
    [T: Ord] &T, Excused: cmp;
    [T: Ord] T, Excused: min max clamp;
    [T: IntoIterator] T, Excused: into_iter;
    [T: Iterator] T, Excused: rev step_by skip take enumerate zip map filter copied cloned fold for_each count sum product
        chain flatten flat_map filter_map take_while skip_while map_while last reduce min_by max_by min_by_key max_by_key;
    // These names stand for `min` and `max` without an argument.
    [T: Iterator] T, Excused: min_item max_item;
    [T: Iterator] &mut T, Excused: all any try_fold next nth position find find_map;
}

holders! {
    OfTrait:
    [T: ops::Add<Operand>] T, T: add;
    [T: ops::Sub<Operand>] T, T: sub;
    [T: ops::Mul<Operand>] T, T: mul;
    [T: ops::Div<Operand>] T, T: div;
    [T: ops::Rem<Operand>] T, T: rem;
    [T: ops::BitAnd<Operand>] T, T: bitand;
    [T: ops::BitOr<Operand>] T, T: bitor;
    [T: ops::BitXor<Operand>] T, T: bitxor;
    [T: ops::Shl<Operand>] T, T: shl;
    [T: ops::Shr<Operand>] T, T: shr;
    [T: ops::Neg] T, T: neg;
    [T: ops::Not] T, T: not;
    [T: Extremum] T, T: lesser greater;
    [T: num::Zero] &T, T: is_zero;
    [T: num::One] &T, T: is_one;
    [T: num::ToPrimitive] &T, T: to_f32 to_f64 to_i8 to_i16 to_i32 to_i64 to_isize to_u8 to_u16 to_u32 to_u64 to_usize;
    [T: num::Float] T, T: abs signum min max clamp copysign recip sqrt mul_add floor ceil round trunc fract to_degrees
        to_radians abs_sub is_nan is_infinite is_finite is_normal is_subnormal is_sign_positive is_sign_negative
        powi powf exp exp2 exp_m1 ln ln_1p log log2 log10 cbrt hypot sin cos tan sin_cos asin acos atan atan2
        sinh cosh tanh asinh acosh atanh;
    [T: num::float::TotalOrder] &T, T: total_cmp;
    [T: num::Signed] &T, T: is_positive is_negative;
    [T: num::Euclid] &T, T: div_euclid rem_euclid;
    [T: num::CheckedEuclid] &T, T: checked_div_euclid checked_rem_euclid;
    [T: num::PrimInt] T, T: pow count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones
        rotate_left rotate_right swap_bytes reverse_bits to_be to_le signed_shl signed_shr unsigned_shl unsigned_shr;
    [T: num::Saturating] T, T: saturating_add saturating_sub;
    [T: num::SaturatingMul] &T, T: saturating_mul;
    [T: num::WrappingAdd] &T, T: wrapping_add;
    [T: num::WrappingSub] &T, T: wrapping_sub;
    [T: num::WrappingMul] &T, T: wrapping_mul;
    [T: num::WrappingNeg] &T, T: wrapping_neg;
    [T: num::WrappingShl] &T, T: wrapping_shl;
    [T: num::WrappingShr] &T, T: wrapping_shr;
    [T: num::CheckedAdd] &T, T: checked_add;
    [T: num::CheckedSub] &T, T: checked_sub;
    [T: num::CheckedMul] &T, T: checked_mul;
    [T: num::CheckedDiv] &T, T: checked_div;
    [T: num::CheckedRem] &T, T: checked_rem;
    [T: num::CheckedNeg] &T, T: checked_neg;
    [T: num::CheckedShl] &T, T: checked_shl;
    [T: num::CheckedShr] &T, T: checked_shr;
    [T: num::ops::overflowing::OverflowingAdd] &T, T: overflowing_add;
    [T: num::ops::overflowing::OverflowingSub] &T, T: overflowing_sub;
    [T: num::ops::overflowing::OverflowingMul] &T, T: overflowing_mul;
    // These names also have a trait that takes `self`, whose rival for `Route::later` would tie with them.
    [T: num::Signed] &T, Excused: abs signum abs_sub;
    [T: num::SaturatingAdd] &T, Excused: saturating_add;
    [T: num::SaturatingSub] &T, Excused: saturating_sub;
}

impl<T: num::AsPrimitive<To>, To: Copy + 'static> Holds<{ gpured_macros::name_id!(as_) }, OfTrait, To, T> for T {}

holders! {
    LastResort:
    [T: num::float::FloatCore] T, T: abs signum min max clamp recip floor ceil round trunc fract to_degrees to_radians
        is_nan is_infinite is_finite is_normal is_subnormal is_sign_positive is_sign_negative powi;
}
