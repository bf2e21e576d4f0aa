use crate::__private::Extremum;
use crate::{device, reduction};

/// The smallest number. A NaN among the items gives NaN, and `-0.0` lies below `0.0`. An empty group is an error.
///
/// ```
/// use gpured::{ops::Min, prelude::*};
///
/// assert_eq!(Min.reduce(&[3i32, -1, 4])?, -1);
/// assert!(Min.reduce(&[3.0, f32::NAN])?.is_nan());
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(any_order)]
#[inline]
pub fn min<T: Extremum>(a: T, b: T) -> T {
    a.lesser(b)
}

/// The largest number. A NaN among the items gives NaN, and `0.0` lies above `-0.0`. An empty group is an error.
///
/// ```
/// use gpured::{ops::Max, prelude::*};
///
/// assert_eq!(Max.reduce(&[3i32, -1, 4])?, 4);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(any_order)]
#[inline]
pub fn max<T: Extremum>(a: T, b: T) -> T {
    a.greater(b)
}

/// The results of [`Min`] and [`Max`], as a pair. An empty group is an error.
///
/// ```
/// use gpured::{ops::MinMax, prelude::*};
///
/// assert_eq!(MinMax.reduce(&[3i32, -1, 4])?, (-1, 4));
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(any_order, lift = |x: T| (x, x))]
#[inline]
pub fn min_max<T: Extremum>(a: (T, T), b: (T, T)) -> (T, T) {
    (a.0.lesser(b.0), a.1.greater(b.1))
}

/// The position and value of the first NaN, or else of the first smallest number. An empty group is an error.
///
/// ```
/// use gpured::{ops::ArgMin, prelude::*};
///
/// assert_eq!(ArgMin.reduce(&[3i32, -1, 4, -1])?, (1, -1));
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(lift = |x: T, at: u64| (at, x))]
#[inline]
#[allow(clippy::eq_op, reason = "only a NaN differs from itself")]
pub fn arg_min<T: Extremum>(a: (u64, T), b: (u64, T)) -> (u64, T) {
    if (a.1 <= b.1) | (a.1 != a.1) { a } else { b }
}

/// The position and value of the first NaN, or else of the first largest number. An empty group is an error.
///
/// ```
/// use gpured::{ops::ArgMax, prelude::*};
///
/// assert_eq!(ArgMax.reduce(&[3i32, 4, -1, 4])?, (1, 4));
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(lift = |x: T, at: u64| (at, x))]
#[inline]
pub fn arg_max<T: Extremum>(a: (u64, T), b: (u64, T)) -> (u64, T) {
    if stays_ahead(a.1, b.1) { a } else { b }
}

/// Whether an item ranks above a later one, from the largest down.
#[device]
#[inline]
#[allow(clippy::eq_op, reason = "only a NaN differs from itself")]
pub fn stays_ahead<T: Extremum>(earlier: T, later: T) -> bool {
    (earlier >= later) | (earlier != earlier)
}
