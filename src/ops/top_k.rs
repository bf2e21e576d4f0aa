use super::extrema::stays_ahead;
use crate::__private::Extremum;
use crate::{Value, device, reduction};
use std::array;

/// The best `len` items, from the best down. Unlike an array of `Option`s it is compact, and sorts without branches.
// `Ranked::whole` relies on the order of the fields.
#[derive(Clone, Copy, Value)]
pub struct Ranking<T, const K: usize> {
    places: [u64; K],
    values: [T; K],
    len: u32,
}

#[device]
impl<T: Extremum, const K: usize> Ranking<T, K> {
    /// Inserts an item if it is `real`. It comes after those that are here, and ranks no higher than `highest`.
    #[inline]
    fn with(mut self, mut place: u64, mut value: T, real: bool, highest: usize) -> Self {
        let mut placed = false;
        // Indices that depend on no item keep the arrays in registers.
        for rank in 0..K {
            if rank >= highest {
                let (held_place, held) = (self.places[rank], self.values[rank]);
                placed |= real & ((rank as u32 >= self.len) | !stays_ahead(held, value));
                (self.places[rank], place) = if placed { (place, held_place) } else { (held_place, place) };
                (self.values[rank], value) = if placed { (value, held) } else { (held, value) };
            }
        }
        Self { len: self.len.wrapping_add(real as u32).min(K as u32), ..self }
    }
}

/// The `K` largest items as `(index, value)`, from the largest down. With fewer items the last entries are `None`.
///
/// It ranks as [`ArgMax`](super::ArgMax) does: NaN above every number, and of equal items the first. A GPU selects
/// them from long groups in one pass of their own, beside one for the other operators of a tuple. In short groups, by key,
/// as a stage or a partial result, and on the CPU, the work grows with the square of `K`.
///
/// ```
/// use gpured::{ops::TopK, prelude::*};
///
/// assert_eq!(TopK::<2>.reduce(&[5i32, 9, 1, 7])?, [Some((1, 9)), Some((3, 7))]);
/// assert_eq!(TopK::<2>.reduce(&[5i32])?, [Some((0, 5)), None]);
/// # Ok::<(), gpured::Error>(())
/// ```
///
/// [`top_k`](crate::Select::top_k) takes any `k` at run time, and [`bottom_k`](crate::Select::bottom_k) gives the smallest.
#[reduction(
    __ranks = K,
    identity = Ranking { places: [0; K], values: [T::default(); K], len: 0 },
    lift = |x: T, at: u64| Ranking { places: [at; K], values: [x; K], len: 1 },
    finish = |best: Ranking<T, K>| -> [Option<(u64, T)>; K] {
        array::from_fn(|rank| if (rank as u32) < best.len { Some((best.places[rank], best.values[rank])) } else { None })
    },
)]
#[inline]
pub fn top_k<T: Extremum + Default, const K: usize>(mut a: Ranking<T, K>, b: Ranking<T, K>) -> Ranking<T, K> {
    for rank in 0..K {
        a = a.with(b.places[rank], b.values[rank], (rank as u32) < b.len, rank);
    }
    a
}
