use super::Grouping;
use crate::Result;
use crate::error::expect_length;
use crate::input::{Filter, FilterMap, Input, IntoView, List, Map, StackEntry};
use crate::job::{Bindings, Cuts, Groups, Walk};
use crate::lang::{Func, Value};
use crate::layout::{Layout, Shape, Strides};
use std::fmt;

/// Groups separate vectors of one length item by item: result `i` reduces item `i` of each, in the list's order.
///
/// `None` entries are dropped, and the vectors are not copied. With no vector at all, a destination's length stands
/// in for theirs.
///
/// ```
/// # use gpured::{ops::Sum, prelude::*, stack};
/// let device = Device::auto()?;
/// let (a, b) = (device.upload(&[1.0f32, 2.0])?, device.upload(&[10.0f32, 20.0])?);
/// assert_eq!(Sum.reduce(stack([Some(&a), None, Some(&b)]))?.to_vec()?, [11.0, 22.0]);
/// # Ok::<(), gpured::Error>(())
/// ```
pub fn stack<'a, E: StackEntry<'a>>(vectors: impl IntoIterator<Item = E>) -> Vectors<List<'a, E::Item>> {
    Vectors { input: List::new(vectors.into_iter().map(E::into_vector)), grouping: Grouping::Stack }
}

/// Makes each of several separate vectors, of any lengths, a group. One launch reduces them all.
///
/// ```
/// # use gpured::{each, ops::Max, prelude::*};
/// let device = Device::auto()?;
/// let vectors = [device.upload(&[1i32, 7, 2])?, device.upload(&[5i32])?];
/// assert_eq!(Max.reduce(each(&vectors))?.to_vec()?, [7, 5]);
/// # Ok::<(), gpured::Error>(())
/// ```
pub fn each<'a, V: IntoView<'a>>(vectors: impl IntoIterator<Item = V>) -> Vectors<List<'a, V::Item>> {
    Vectors {
        input: List::new(vectors.into_iter().map(|vector| Some(vector.into_array("`each`")))),
        grouping: Grouping::Each,
    }
}

/// Separate vectors in groups, as [`stack`] and [`each`] make them.
#[derive(Clone)]
#[must_use = "a grouping does nothing until a verb reduces it"]
pub struct Vectors<I> {
    pub(super) input: I,
    pub(super) grouping: Grouping<'static>,
}

impl<I: Input> Vectors<I> {
    /// Applies `f` to each item of each vector. See [`Input::map`].
    pub fn map<F: Func<I::Item>>(self, f: F) -> Vectors<Map<I, F>> {
        Vectors { input: self.input.map(f), grouping: self.grouping }
    }

    /// Leaves out the items for which `keep` is false. See [`Input::filter`].
    pub fn filter<F: Func<I::Item, Out = bool>>(self, keep: F) -> Vectors<Filter<I, F>> {
        Vectors { input: self.input.filter(keep), grouping: self.grouping }
    }

    /// Applies `f` to each item, and leaves out those for which it gives `None`. See [`Input::filter_map`].
    pub fn filter_map<U: Value, F: Func<I::Item, Out = Option<U>>>(self, f: F) -> Vectors<FilterMap<I, F>> {
        Vectors { input: self.input.filter_map(f), grouping: self.grouping }
    }
}

impl<I: fmt::Debug> fmt::Debug for Vectors<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vectors").field("input", &self.input).finish_non_exhaustive()
    }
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
