use crate::reduction;

/// The number of items, as a `u64`. Items that a filter dropped do not count.
///
/// ```
/// use gpured::{ops::Count, prelude::*};
///
/// assert_eq!(Count.reduce(view(&[3i32, -1, 4]).filter(lambda!(|x| x > 0)))?, 2);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(any_order, __sums, identity = 0, lift = |_: T| 1)]
pub fn count<T>(a: u64, b: u64) -> u64 {
    a.wrapping_add(b)
}
