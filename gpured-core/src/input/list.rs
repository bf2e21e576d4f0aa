use super::plumbing::{Body, Cursor, WithoutHoles};
use super::{Input, IntoView, View, stored_leaf};
use crate::array::{Array, Element};
use crate::job::{Bindings, Origin};
use crate::lang::{Cx, Value};
use crate::layout::{Layout, Misfit, Shape};
use crate::sealed::Sealed;
use crate::{Buffer, Result};
use std::fmt;
use std::marker::PhantomData;

type Vector<'a> = Result<Array<'a>, Misfit>;

/// The separate vectors under [`stack`](crate::grouping::stack) or [`each`](crate::grouping::each).
#[derive(Clone)]
pub struct List<'a, T> {
    vectors: Result<Vec<Array<'a>>, Misfit>,
    items: PhantomData<&'a [T]>,
}

impl<'a, T: Value> List<'a, T> {
    /// `None` entries are dropped.
    pub(crate) fn new(mut entries: impl Iterator<Item = Option<Vector<'a>>>) -> Self {
        let mut vectors = Vec::with_capacity(entries.size_hint().0);
        let listed =
            entries.try_for_each(|entry| entry.map_or(Ok(()), |vector| vector.map(|vector| vectors.push(vector))));
        Self { vectors: listed.map(|()| vectors), items: PhantomData }
    }
}

impl<T> Sealed for List<'_, T> {}

impl<T: Value> Input for List<'_, T> {
    stored_leaf!();

    /// The layout is empty until the grouping has looked at the vectors.
    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        let vectors = self.vectors.as_ref().map_err(|&misfit| misfit)?;
        vectors.iter().try_for_each(|vector| bindings.site.admit(vector.device()))?;
        bindings.add_leaf(Origin::List(vectors, Element::of::<T>()), Layout::flat(0)?, None)
    }
}

impl<T> fmt::Debug for List<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("List").field("vectors", &self.vectors.as_ref().map(Vec::len)).finish()
    }
}

/// An entry of a list for [`stack`](crate::grouping::stack): a buffer, view or slice, or an `Option` of one.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a buffer, a view or a slice, nor an `Option` of one")]
pub trait StackEntry<'a>: Sealed {
    /// The type of the items.
    type Item: Value;

    #[doc(hidden)]
    fn into_vector(self) -> Option<Vector<'a>>;
}

impl<'a, V: IntoView<'a>> StackEntry<'a> for V {
    type Item = V::Item;

    fn into_vector(self) -> Option<Vector<'a>> {
        Some(self.into_array("`stack`"))
    }
}

impl<V> Sealed for Option<V> {}

impl<'a, V: IntoView<'a>> StackEntry<'a> for Option<V> {
    type Item = V::Item;

    fn into_vector(self) -> Option<Vector<'a>> {
        self?.into_vector()
    }
}

impl<V> Sealed for &Option<V> {}

macro_rules! borrowed_option {
    ($($vector:ty),*) => {$(
        impl<'a, T: Value> StackEntry<'a> for &'a Option<$vector> {
            type Item = T;

            fn into_vector(self) -> Option<Vector<'a>> {
                self.as_ref().into_vector()
            }
        }
    )*};
}

borrowed_option!(Buffer<T>, &'a Buffer<T>, View<'a, T>, Vec<T>, &'a [T]);
