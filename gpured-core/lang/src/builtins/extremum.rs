//! The minimum and maximum of IEEE 754-2019, which stable Rust lacks and recent GPUs have as one instruction.

use half::{bf16, f16};

use super::{Gpu, Implements, Method, traits};
use crate::{Flow, Use, Value, Writer};

methods!(Extremum: lesser greater);

/// A scalar with a minimum and a maximum that propagate NaN and put `-0.0` below `0.0`.
#[diagnostic::on_unimplemented(
    message = "this operator takes numbers, which `{Self}` is not",
    note = "`op.of(lambda!(..))` picks a number from each item"
)]
pub trait Extremum:
    Value + PartialOrd + Implements<traits::Extremum> + Implements<traits::PartialOrd> + Implements<traits::PartialEq>
{
    /// The smaller of the two.
    fn lesser(self, other: Self) -> Self;

    /// The larger of the two.
    fn greater(self, other: Self) -> Self;
}

macro_rules! ordered {
    ($($ty:ty)*) => {$(
        impl Extremum for $ty {
            #[inline]
            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline]
            fn greater(self, other: Self) -> Self {
                self.max(other)
            }
        }
    )*};
}

macro_rules! floats {
    ($($ty:ty)*) => {$(
        impl Extremum for $ty {
            /// The two picks differ only for equal or unordered operands, where `|` keeps a sign bit or a NaN.
            #[inline]
            fn lesser(self, other: Self) -> Self {
                let (one, two) = (if self < other { self } else { other }, if other < self { other } else { self });
                Self::from_bits(one.to_bits() | two.to_bits())
            }

            #[inline]
            fn greater(self, other: Self) -> Self {
                -(-self).lesser(-other)
            }
        }
    )*};
}

ordered!(bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
floats!(f16 bf16 f32 f64);
