//! The items of statistics, and the floats in which those are computed.

use super::squares::{ScaledSquares, Squares};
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
    /// A type in which a sum of its squares can neither overflow nor underflow.
    type Squares: Squares;

    /// The nearest float.
    fn real(self) -> Self::Statistic;
}

macro_rules! numeric {
    ($float:ty, $squares:ty, |$item:ident| $conversion:expr; $($type:ty)*) => {$(
        #[device]
        impl Numeric for $type {
            type Statistic = $float;
            type Squares = $squares;

            #[inline]
            fn real(self) -> $float {
                let $item = self;
                $conversion
            }
        }
    )*};
}

numeric!(f32, f64, |x| x.to_f32(); f16 bf16);
numeric!(f32, f64, |x| x; f32);
numeric!(f64, ScaledSquares, |x| x; f64);
numeric!(f64, f64, |x| x as f64; u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
numeric!(f64, f64, |x| if x { 1.0 } else { 0.0 }; bool);
