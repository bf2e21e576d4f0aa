use super::extrema::stays_ahead;
use crate::__private::Extremum;
use crate::reduction;
use std::array;

/// Up to `K` items with their positions, from the best down, and then `None`s.
type Ranking<T, const K: usize> = [Option<(u64, T)>; K];

/// The `K` largest items as `(index, value)`, from the largest down. With fewer items the last entries are `None`.
///
/// It ranks as [`ArgMax`](super::ArgMax) does: NaN above every number, and of equal items the first. The work grows
/// with the square of `K`, so it suits a `K` of up to about 16. For the smallest items, negate them with
/// [`of`](crate::Operator::of).
///
/// ```
/// use gpured::{ops::TopK, prelude::*};
///
/// assert_eq!(TopK::<2>.reduce(&[5i32, 9, 1, 7])?, [Some((1, 9)), Some((3, 7))]);
/// assert_eq!(TopK::<2>.reduce(&[5i32])?, [Some((0, 5)), None]);
/// # Ok::<(), gpured::Error>(())
/// ```
#[reduction(identity = [None; K], lift = |x: T, at: u64| array::from_fn(|rank| if rank == 0 { Some((at, x)) } else { None }))]
#[inline]
pub fn top_k<T: Extremum, const K: usize>(mut a: Ranking<T, K>, b: Ranking<T, K>) -> Ranking<T, K> {
    // An insertion sort whose indices depend on no item, so that both rankings stay in registers.
    for rank in 0..K {
        if let Some(entry) = b[rank] {
            let (mut carried, mut placed) = (Some(entry), false);
            for slot in rank..K {
                placed |= match a[slot] {
                    Some(held) => !stays_ahead(held.1, entry.1),
                    None => true,
                };
                if placed {
                    (a[slot], carried) = (carried, a[slot]);
                }
            }
        }
    }
    a
}
