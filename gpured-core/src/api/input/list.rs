use super::{Input, IntoView, View, stored_operand};
use crate::error::Result;
use crate::job::{Bindings, Body, Cursor, Origin, Stage, WithoutHoles};
use crate::memory::{Array, Buffer, Element, Layout, Shape, Vectors, ViewError};
use crate::sealed::Sealed;
use gpured_lang::{Cx, Value};
use std::fmt;
use std::marker::PhantomData;

type Vector<'a> = Result<Array<'a>, ViewError>;

/// The separate vectors under [`stack`](crate::grouping::stack) or [`each`](crate::grouping::each).
#[derive(Clone)]
pub struct List<'a, T> {
    vectors: Result<Vectors<'a>, ViewError>,
    items: PhantomData<&'a [T]>,
}

impl<'a, T: Value> List<'a, T> {
    pub(crate) fn new(
        entries: impl IntoIterator<Item: ListEntry<'a, Item = T>>,
        method: &'static str,
        gaps: Gaps,
    ) -> Self {
        let mut entries = entries.into_iter();
        let mut vectors = Vectors::with_capacity(Element::of::<T>(), entries.size_hint().0);
        // Host data would be uploaded, so a gap becomes an empty part of its neighbour.
        let (mut neighbour, mut missing) = (Array::host::<T>(&[]), 0);
        let listed = entries.try_for_each(|entry| {
            match (entry.into_vector(method), gaps) {
                (Some(vector), _) => {
                    neighbour = vector?;
                    (0..std::mem::take(&mut missing)).for_each(|_| vectors.push(neighbour.part(0..0)));
                    vectors.push(neighbour);
                }
                (None, Gaps::Dropped) => {}
                (None, Gaps::Empty) => missing += 1,
            }
            Ok(())
        });
        (0..missing).for_each(|_| vectors.push(neighbour.part(0..0)));
        Self { vectors: listed.map(|()| vectors), items: PhantomData }
    }
}

/// What becomes of a list's `None` entries.
#[derive(Clone, Copy)]
pub(crate) enum Gaps {
    Dropped,
    Empty,
}

impl<T> Sealed for List<'_, T> {}

impl<T: Value> Input for List<'_, T> {
    stored_operand!();

    fn list_stage(&self) -> Option<&dyn Stage> {
        Some(self)
    }

    /// The layout is empty until the grouping has looked at the vectors.
    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        let vectors = self.vectors.as_ref().map_err(|&error| error)?;
        vectors.check()?;
        vectors.devices().into_iter().try_for_each(|device| bindings.device.admit(device))?;
        bindings.add_operand(Origin::List(vectors), Layout::flat(0)?, None)
    }
}

impl<T> fmt::Debug for List<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("List").field("vectors", &self.vectors.as_ref().map(Vectors::len)).finish()
    }
}

/// An entry of a list for [`stack`](crate::grouping::stack) or [`each`](crate::grouping::each): a buffer, a contiguous
/// view or a slice, or an `Option` of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a borrowed buffer, a view or a slice, nor an `Option` of one",
    note = "borrow the list, as in `each(&buffers)`, and put `map` and `filter` after the grouping"
)]
pub trait ListEntry<'a>: Sealed {
    /// The type of the items.
    type Item: Value;

    #[doc(hidden)]
    fn into_vector(self, method: &'static str) -> Option<Vector<'a>>;
}

#[diagnostic::do_not_recommend]
impl<'a, V: IntoView<'a>> ListEntry<'a> for V {
    type Item = V::Item;

    fn into_vector(self, method: &'static str) -> Option<Vector<'a>> {
        Some(self.into_array(method))
    }
}

impl<V> Sealed for Option<V> {}

impl<'a, V: IntoView<'a>> ListEntry<'a> for Option<V> {
    type Item = V::Item;

    fn into_vector(self, method: &'static str) -> Option<Vector<'a>> {
        self?.into_vector(method)
    }
}

impl<V> Sealed for &Option<V> {}

macro_rules! borrowed_option {
    ($($vector:ty),*) => {$(
        impl<'a, T: Value> ListEntry<'a> for &'a Option<$vector> {
            type Item = T;

            fn into_vector(self, method: &'static str) -> Option<Vector<'a>> {
                self.as_ref().into_vector(method)
            }
        }
    )*};
}

borrowed_option!(Buffer<T>, &'a Buffer<T>, View<'a, T>, Vec<T>, &'a [T]);
