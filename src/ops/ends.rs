//! The items at either end.

use crate::reduction;

/// The first item, of any type. An empty group is [`Error::Empty`](crate::Error::Empty).
///
/// ```
/// use gpured::{ops::First, prelude::*};
///
/// assert_eq!(First.reduce(view(&[3i32, -1, -5]).filter(lambda!(|v| v < 0)))?, -1);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction]
#[inline]
pub fn first<T>(earlier: T, _later: T) -> T {
    earlier
}

/// The last item, of any type. An empty group is [`Error::Empty`](crate::Error::Empty).
///
/// ```
/// use gpured::{ops::Last, prelude::*};
///
/// assert_eq!(Last.reduce(view(&[1i32, 2, 3, 4, 5]).chunks(2))?.to_vec()?, [2, 4, 5]);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction]
#[inline]
pub fn last<T>(_earlier: T, later: T) -> T {
    later
}
