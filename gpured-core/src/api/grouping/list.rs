use super::Grouped;
use crate::api::input::{Gaps, Input, List, ListEntry};
use crate::job::{Bindings, Grouping};
use std::sync::Arc;

/// Groups separate vectors of one length item by item: result `i` reduces item `i` of each, in the list's order.
///
/// `None` entries are dropped, and the vectors are not copied. With no vector at all, a destination's length stands
/// in for theirs.
///
/// ```
/// # use gpured::{ops::Sum, prelude::*};
/// let device = Device::auto()?;
/// let (a, b) = (device.upload(&[1.0f32, 2.0])?, device.upload(&[10.0f32, 20.0])?);
/// assert_eq!(Sum.reduce(stack([Some(&a), None, Some(&b)]))?.to_vec()?, [11.0, 22.0]);
/// # Ok::<(), gpured::Error>(())
/// ```
pub fn stack<'a, E: ListEntry<'a>>(vectors: impl IntoIterator<Item = E>) -> Grouped<'a, List<'a, E::Item>> {
    Grouped::new(List::new(vectors, "`stack`", Gaps::Dropped), Grouping::Stack)
}

/// Makes each of several separate vectors, of any lengths, a group. One launch reduces them all.
///
/// The vectors are not copied. A `None` entry is an empty group, so result `i` is always that of entry `i`.
///
/// ```
/// # use gpured::{ops::Max, prelude::*};
/// let device = Device::auto()?;
/// let vectors = [device.upload(&[1i32, 7, 2])?, device.upload(&[5i32])?];
/// assert_eq!(Max.reduce(each(&vectors))?.to_vec()?, [7, 5]);
/// # Ok::<(), gpured::Error>(())
/// ```
///
/// For one result over all the vectors, reduce those results again. That is two launches, where
/// [`shards`](crate::partial::shards) takes one and a wait for each vector.
///
/// ```
/// # use gpured::{ops::Norm2, prelude::*};
/// let device = Device::auto()?;
/// let gradients = [Some(device.upload(&[3.0f32, 4.0])?), None, Some(device.upload(&[12.0])?)];
/// let norms = Norm2.reduce(each(&gradients))?;
/// assert_eq!((norms.to_vec()?, Norm2.reduce(&norms)?), (vec![5.0, 0.0, 12.0], 13.0));
/// # Ok::<(), gpured::Error>(())
/// ```
pub fn each<'a, E: ListEntry<'a>>(vectors: impl IntoIterator<Item = E>) -> Grouped<'a, List<'a, E::Item>> {
    Grouped::new(List::new(vectors, "`each`", Gaps::Empty), Grouping::Each)
}

/// Those of the vectors of `input`, laid end to end. There are none if the list is faulty, which a verb then reports.
pub(super) fn offsets_in(input: &impl Input) -> Arc<[u64]> {
    let mut bindings = Bindings::default();
    let vectors = input.bind(&mut bindings).ok().and_then(|_| bindings.list());
    vectors.map_or(&[0][..], |vectors| vectors.offsets()).into()
}
