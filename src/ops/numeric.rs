//! The items of statistics, and the floats in which those are computed.

use super::spread::{CompensatedMoments, Moments, ScaledMoments, Spread, WideMoments};
use super::squares::{ScaledSquares, Squares};
use super::sums::{Summed, WideSum};
use crate::math::Format;
use crate::{Value, device};
use half::{bf16, f16};

/// A number or a `bool`.
#[device]
#[diagnostic::on_unimplemented(
    message = "this operator takes numbers, which `{Self}` is not",
    note = "`op.of(lambda!(..))` picks a number from each item",
    note = "in generic code, bound the operator and not the item: `where Mean: Reduction<T>`"
)]
pub trait Numeric: Value {
    /// The type of its statistics.
    type Statistic: Format;
    /// A type in which its sum cannot overflow.
    type Sum: Summed<Float = Self::Statistic>;
    /// A type in which a sum of its squares can neither overflow nor underflow.
    type Squares: Squares;
    /// The accumulator of its variance.
    type Spread: Spread<Float = Self::Statistic>;

    /// The nearest float.
    fn real(self) -> Self::Statistic;
}

macro_rules! numeric {
    ($(
        $($type:ident)+: $float:ty, $sum:ty, $squares:ty, $spread:ty, |$item:ident| $conversion:expr;
    )*) => {$($(
        #[device]
        impl Numeric for $type {
            type Statistic = $float;
            type Sum = $sum;
            type Squares = $squares;
            type Spread = $spread;

            #[inline]
            fn real(self) -> $float {
                let $item = self;
                $conversion
            }
        }
    )+)*};
}

numeric! {
    // Items: statistic, sum, squares, spread, conversion.
    f16: f32, f32, f64, Moments<f32>, |x| x.to_f32();
    bf16: f32, WideSum<f32>, f64, WideMoments, |x| x.to_f32();
    f32: f32, WideSum<f32>, f64, WideMoments, |x| x;
    f64: f64, WideSum<f64>, ScaledSquares, ScaledMoments, |x| x;
    bool: f64, f64, f64, Moments<f64>, |x| if x { 1.0 } else { 0.0 };
    u8 i8 u16 i16: f64, f64, f64, Moments<f64>, |x| x as f64;
    u32 i32 u64 i64 u128 i128 usize isize: f64, f64, f64, CompensatedMoments, |x| x as f64;
}
