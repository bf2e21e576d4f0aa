use super::numeric::Numeric;
use super::squares::Squares;
use crate::math::Format;
use crate::reduction;

/// The Euclidean norm: the square root of the sum of the squares, which neither overflow nor underflow on the way.
///
/// It gives an [`f32` or an `f64`](crate::ops#statistics): NaN if any item is NaN, else infinity if any is infinite,
/// and 0 for no items.
///
/// ```
/// use gpured::{ops::Norm2, prelude::*};
///
/// assert_eq!(Norm2.reduce(&[3e30f32, -4e30])?, 5e30);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(
    identity = T::Squares::default(),
    lift = |x: T| T::Squares::of(x.real().double()),
    finish = |squares: T::Squares| -> T::Statistic { T::Statistic::of_double(squares.root()) },
)]
#[inline]
pub fn norm2<T: Numeric>(a: T::Squares, b: T::Squares) -> T::Squares {
    a.plus(b)
}
