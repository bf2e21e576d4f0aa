use super::{Grouped, Grouping};
use crate::Result;
use crate::error::expect_length;
use crate::input::{Gaps, List, ListEntry};
use crate::job::{Bindings, Cuts, Groups, Walk};
use crate::layout::{Layout, Shape, Strides};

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

/// A stack is a matrix reduced along axis 0, whose rows the list locates.
pub(super) fn resolve_stack<'a>(bindings: &mut Bindings<'a>, outputs: Option<usize>) -> Result<Groups<'a>> {
    let vectors = bindings.list().unwrap_or_default();
    let width = vectors.first().map(|vector| vector.len).or(outputs).unwrap_or(0);
    if let Some(place) = vectors.iter().position(|vector| vector.len != width) {
        expect_length(format_args!("vector {place} of the stack"), width, vectors[place].len)?;
    }
    let (shape, strides) = (Shape::checked(&[vectors.len(), width])?, Strides::new(&[0, 1])?);
    bindings.leaves[0].layout = Layout { offset: 0, shape, strides };
    Ok(Groups::regular([Walk::over_axes(&bindings.leaves, |axis| axis == 0)]))
}

pub(super) fn resolve_each<'a>(bindings: &Bindings<'a>) -> Groups<'a> {
    let vectors = bindings.list().unwrap_or_default();
    let mut walk = Walk::whole(&bindings.leaves);
    walk.length = vectors.iter().map(|vector| vector.len).fold(0, usize::saturating_add);
    walk.inner[0].extent = walk.length;
    Groups::Ragged { walk, cuts: Cuts::Vectors, count: vectors.len() }
}
