//! Operators on flags and on bits.

use crate::__private::is_integral;
use crate::reduction;
use std::ops;

/// Whether every item is `true`, as is so of no items.
///
/// ```
/// use gpured::{ops::All, prelude::*};
///
/// assert!(All.of(lambda!(|v: f32| v.is_finite())).reduce(&[1.0f32, 2.0])?);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(any_order, identity = true)]
#[inline]
pub fn all(a: bool, b: bool) -> bool {
    a & b
}

/// Whether at least one item is `true`.
///
/// ```
/// use gpured::{ops::Any, prelude::*};
///
/// assert!(Any.of(lambda!(|v: f32| v.is_nan())).reduce(&[1.0, f32::NAN])?);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(any_order, identity = false)]
#[inline]
pub fn any(a: bool, b: bool) -> bool {
    a | b
}

/// The bits that are set in every integer or `bool`: all bits, for no items.
///
/// ```
/// use gpured::{ops::BitAnd, prelude::*};
///
/// assert_eq!(BitAnd.reduce(&[0b1100u8, 0b0110])?, 0b0100);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(any_order = is_integral::<T>(), identity = !T::default())]
#[inline]
pub fn bit_and<T: ops::BitAnd<Output = T> + ops::Not<Output = T> + Default>(a: T, b: T) -> T {
    a & b
}

/// The bits that are set in at least one integer or `bool`.
///
/// ```
/// use gpured::{ops::BitOr, prelude::*};
///
/// assert_eq!(BitOr.reduce(&[0b1100u8, 0b0110])?, 0b1110);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(any_order = is_integral::<T>(), identity = T::default())]
#[inline]
pub fn bit_or<T: ops::BitOr<Output = T> + Default>(a: T, b: T) -> T {
    a | b
}

/// The bits that are set in an odd number of the integers or `bool`s.
///
/// ```
/// use gpured::{ops::BitXor, prelude::*};
///
/// assert_eq!(BitXor.reduce(&[0b1100u8, 0b0110])?, 0b1010);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(any_order = is_integral::<T>(), identity = T::default())]
#[inline]
pub fn bit_xor<T: ops::BitXor<Output = T> + Default>(a: T, b: T) -> T {
    a ^ b
}
