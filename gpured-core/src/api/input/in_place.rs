//! Updates in place.
//!
//! The input that reads the old items is neither `Copy` nor `Clone`, and has no view that moves an item. The verb or the
//! stage that writes the new ones owns it. So each item is read only on the way to its own replacement, or before any is
//! written.

use super::{Enumerate, Input, Map, Unfiltered, Zip};
use crate::api::destination::Destination;
use crate::api::stage::{Scan, With};
use crate::error::Result;
use crate::job::{Bindings, Body, Cursor, Parts, Store, WithoutHoles};
use crate::memory::{Layout, Shape, ViewError};
use crate::sealed::Sealed;
use gpured_lang::{Cx, Value};
use std::fmt;
use std::marker::PhantomData;

/// The items of `destination` as an input, to which [`write_back`](Input::write_back) or
/// [`writing_back`](Input::writing_back) then writes new ones. A tuple of destinations has tuples as items.
///
/// ```
/// # use gpured::{in_place, prelude::*};
/// let device = Device::auto()?;
/// let (mut speed, mut place) = (device.upload(&[1.0f32, 2.0])?, device.upload(&[10.0f32, 20.0])?);
/// let step = lambda!(|((speed, place), force): ((f32, f32), f32)| (speed + force, place + speed));
/// in_place((&mut speed, &mut place)).zip(&[0.5f32, -1.0]).map(step).write_back()?;
/// assert_eq!((speed.to_vec()?, place.to_vec()?), (vec![1.5, 1.0], vec![11.0, 22.0]));
/// # Ok::<(), gpured::Error>(())
/// ```
///
/// Nothing else can read the destination meanwhile:
///
/// ```compile_fail,E0502
/// # use gpured::{in_place, prelude::*};
/// let mut x = Device::cpu().upload(&[1i32, 2]).unwrap();
/// in_place(&mut x).zip(x.strided(1, [2], [-1])).map(lambda!(|(_, other)| other)).write_back();
/// ```
///
/// ```compile_fail,E0277
/// # use gpured::{in_place, prelude::*};
/// let mut x = [1i32, 2];
/// let shared = in_place(&mut x);
/// Input::write_back(&shared);
/// ```
pub fn in_place<'a, T: Value, D: Destination<T> + 'a>(destination: D) -> InPlace<'a, T, D> {
    let store = destination.into_store();
    InPlace { layout: Layout::flat(store.arrays().map_or(0, |arrays| arrays[0].len())), store, types: PhantomData }
}

/// The input that [`in_place`] makes.
#[must_use = "an input does nothing until a verb reads it"]
pub struct InPlace<'a, T, D> {
    store: Store<'a>,
    layout: Result<Layout, ViewError>,
    types: PhantomData<fn() -> (T, D)>,
}

impl<T, D> InPlace<'_, T, D> {
    /// The same items in row-major order under another shape.
    pub fn shape(self, shape: impl AsRef<[usize]>) -> Self {
        Self { layout: self.layout.and_then(|layout| layout.reshape(shape.as_ref())), ..self }
    }
}

impl<T, D> Sealed for InPlace<'_, T, D> {}

impl<T: Value, D: Destination<T>> Unfiltered for InPlace<'_, T, D> {}

impl<T: Value, D: Destination<T>> Input for InPlace<'_, T, D> {
    type Item = T;
    type Presence = WithoutHoles;
    const OPERANDS: usize = D::Parts::COUNT;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        bindings.updates_in_place = true;
        self.store.arrays()?;
        self.store.add_operands(bindings, self.layout?.shape, "a later destination of `in_place`")
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        D::Parts::emit_operands(cx, body)
    }

    #[inline(always)]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<T> {
        // SAFETY: the caller's promise.
        Some(unsafe { D::Parts::load(cursor, operand) })
    }
}

impl<T, D> fmt::Debug for InPlace<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InPlace").field("layout", &self.layout).finish_non_exhaustive()
    }
}

/// A pipeline that starts with [`in_place`], and so has a destination to [`write_back`](Input::write_back) to.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no destination to write back to",
    note = "start the pipeline with `in_place(&mut buffer)`, zip the other inputs to that, and pass it on by value"
)]
pub trait Updating: Sealed {
    /// What `in_place` was given.
    type Destination;

    #[doc(hidden)]
    fn store(&self) -> &Store<'_>;
}

impl<T, D> Updating for InPlace<'_, T, D> {
    type Destination = D;

    fn store(&self) -> &Store<'_> {
        &self.store
    }
}

/// Leaves `Updating` to the `$field` of types that own their first input there.
macro_rules! updating_through {
    ($(impl[$($extra:ident),*] $type:ty => $field:ident;)*) => {$(
        impl<I: crate::api::input::Updating, $($extra),*> crate::api::input::Updating for $type {
            type Destination = I::Destination;

            fn store(&self) -> &crate::job::Store<'_> {
                self.$field.store()
            }
        }
    )*};
}

updating_through! {
    impl[F] Map<I, F> => input;
    impl[R] Zip<I, R> => left;
    impl[] Enumerate<I> => input;
    impl[Op] With<I, Op> => source;
    impl[Op] Scan<'_, I, Op> => source;
}

pub(crate) use updating_through;
