use std::array;

use half::{bf16, f16};

use crate::__private::is_integral;
use crate::{device, reduction};

/// The sum, in a wider type: integers and `bool` in 64 bits or more, which wrap, and `f16` and `bf16` in `f32`.
/// Arrays are summed item by item. Long ones are fastest with no step before them, and outside a tuple.
///
/// ```
/// use gpured::{ops::Sum, prelude::*};
///
/// assert_eq!(Sum.reduce(&[255u8, 255])?, 510u64);
/// assert_eq!(Sum.reduce(&[[1.0f32, 2.0], [10.0, 20.0]])?, [11.0, 22.0]);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(any_order = is_integral::<T::Wide>(), __sums, __scalar = T::Scalar, identity = T::Wide::ZERO, lift = |x: T| x.widened())]
#[inline]
pub fn sum<T: Widen>(a: T::Wide, b: T::Wide) -> T::Wide {
    a.plus(b)
}

/// The product of numbers, in the wider type that [`Sum`] uses.
///
/// ```
/// use gpured::{ops::Product, prelude::*};
///
/// assert_eq!(Product.reduce(&[-100i8, 100])?, -10_000i64);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(any_order = is_integral::<T::Wide>(), identity = T::Wide::ONE, lift = |x: T| x.widened())]
#[inline]
pub fn product<T: Widen<Wide: Factor>>(a: T::Wide, b: T::Wide) -> T::Wide {
    a.times(b)
}

/// An item that can be summed.
#[device]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a number nor an array of numbers",
    note = "to add or multiply a type of your own, write a `#[reduction]` function",
    note = "in generic code, bound the operator and not the item: `where Sum: Reduction<T>`"
)]
pub trait Widen {
    type Wide: Term;
    /// What an array is made of; otherwise the item itself.
    type Scalar: Widen;

    fn widened(self) -> Self::Wide;
}

/// A type in which sums are kept.
#[device]
pub trait Term {
    const ZERO: Self;

    fn plus(self, other: Self) -> Self;
}

/// A type in which products are kept.
#[device]
#[diagnostic::on_unimplemented(message = "`Product` takes numbers, which `{Self}` is not")]
pub trait Factor {
    const ONE: Self;

    fn times(self, other: Self) -> Self;
}

macro_rules! widen {
    ($($($item:ident)* => $wide:ident, |$x:ident| $widened:expr;)*) => {$($(
        #[device]
        impl Widen for $item {
            type Wide = $wide;
            type Scalar = $item;

            #[inline]
            fn widened(self) -> $wide {
                let $x = self;
                $widened
            }
        }
    )*)*};
}

widen! {
    bool u8 u16 u32 usize => u64, |x| x as u64;
    i8 i16 i32 isize => i64, |x| x as i64;
    f16 bf16 => f32, |x| x.to_f32();
    u64 => u64, |x| x;
    i64 => i64, |x| x;
    u128 => u128, |x| x;
    i128 => i128, |x| x;
    f32 => f32, |x| x;
    f64 => f64, |x| x;
}

macro_rules! wide {
    ($($($wide:ident)*: $zero:literal $one:literal, |$a:ident, $b:ident| $sum:expr, $product:expr;)*) => {$($(
        #[device]
        impl Term for $wide {
            const ZERO: Self = $zero;

            #[inline]
            fn plus(self, $b: Self) -> Self {
                let $a = self;
                $sum
            }
        }

        #[device]
        impl Factor for $wide {
            const ONE: Self = $one;

            #[inline]
            fn times(self, $b: Self) -> Self {
                let $a = self;
                $product
            }
        }
    )*)*};
}

wide! {
    u64 i64 u128 i128: 0 1, |a, b| a.wrapping_add(b), a.wrapping_mul(b);
    f32 f64: 0.0 1.0, |a, b| a + b, a * b;
}

#[device]
impl<T: Widen, const N: usize> Widen for [T; N] {
    type Wide = [T::Wide; N];
    type Scalar = T::Scalar;

    #[inline]
    fn widened(self) -> [T::Wide; N] {
        self.map(|item| item.widened())
    }
}

#[device]
impl<T: Term, const N: usize> Term for [T; N] {
    const ZERO: Self = [T::ZERO; N];

    #[inline]
    fn plus(self, other: Self) -> Self {
        array::from_fn(|at| self[at].plus(other[at]))
    }
}
