use super::{Input, IntoInput, Unfiltered};
use crate::error::{Error, Result};
use crate::job::{Bindings, Body, Cursor, Origin, WithoutHoles};
use crate::memory::{Array, Buffer, Device, Layout, Owner, Pinned, Shape, ViewError};
use crate::sealed::Sealed;
use bytemuck::Pod;
use gpured_lang::{Cx, Table, Value};
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

/// Marks a [`View`] of items in memory.
#[derive(Clone, Copy, Debug)]
pub enum Stored {}

/// Marks a [`View`] of the numbers of [`Device::range`].
#[derive(Clone, Copy, Debug)]
pub enum Counted {}

/// Borrowed items with a shape and strides, of up to 8 dimensions.
///
/// Making a view copies nothing and cannot fail: one that does not fit its items fails at the verb.
/// [`view`] makes one of host data, and [`Buffer::slice`] and its neighbours one of a buffer. It is an [`Input`].
#[derive(Clone, Copy)]
#[must_use = "a view does nothing until a verb reads it"]
pub struct View<'a, T, Kind = Stored> {
    origin: Origin<'a>,
    device: Option<&'a Device>,
    layout: Result<Layout, ViewError>,
    items: PhantomData<(&'a [T], Kind)>,
}

/// Host data as an [`Input`], so that it has shapes, adaptors and groupings.
///
/// Alone it is reduced on the CPU. Mixed with a GPU's data, it is uploaded for the call.
///
/// ```
/// # use gpured::{ops::Sum, prelude::*};
/// let host = vec![1i32, 2, 3, 4];
/// assert_eq!(Sum.reduce(view(&host).chunks(2))?.to_vec()?, [3, 7]);
/// # Ok::<(), gpured::Error>(())
/// ```
pub fn view<T: Value>(items: &[T]) -> View<'_, T> {
    View::of(Array::host(items))
}

impl Device {
    /// The numbers `0..len` on this device. They take no memory.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// assert_eq!(Sum.reduce(Device::auto()?.range(4).map(lambda!(|i| i * i)))?, 14);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn range(&self, len: u64) -> View<'_, u64, Counted> {
        View { origin: Origin::Counter, device: Some(self), layout: Layout::flat(len as usize), items: PhantomData }
    }
}

impl<T, Kind> View<'_, T, Kind> {
    #[inline]
    fn change(self, change: impl FnOnce(Layout) -> Result<Layout, ViewError>) -> Self {
        Self { layout: self.layout.and_then(change), ..self }
    }

    /// The part `range` of the first axis.
    ///
    /// ```
    /// # use gpured::prelude::*;
    /// let rows = view(&[1i32, 2, 3, 4, 5, 6]).shape([3, 2]);
    /// assert_eq!(rows.slice(1..).collect()?.to_vec()?, [3, 4, 5, 6]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    #[inline]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        self.change(|layout| layout.slice(range))
    }

    /// The same items in row-major order under another shape. They must be evenly spaced, as those of a slice are.
    pub fn shape(self, shape: impl AsRef<[usize]>) -> Self {
        self.change(|layout| layout.reshape(shape.as_ref()))
    }

    /// The view whose item `[i, j, ..]` is this one's item number `offset + i * strides[0] + j * strides[1] + ..`.
    ///
    /// Strides may be negative or zero. This view's items must be evenly spaced, as those of a slice are.
    ///
    /// ```
    /// # use gpured::prelude::*;
    /// let transposed = view(&[1i32, 2, 3, 4, 5, 6]).strided(0, [3, 2], [1, 3]);
    /// assert_eq!(transposed.collect()?.to_vec()?, [1, 4, 2, 5, 3, 6]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn strided(self, offset: usize, shape: impl AsRef<[usize]>, strides: impl AsRef<[isize]>) -> Self {
        self.change(|layout| layout.restride(offset, shape.as_ref(), strides.as_ref()))
    }

    /// Repeats the items to fill `shape`, as NumPy does: axes of extent 1 stretch, and new axes go in front.
    ///
    /// ```
    /// # use gpured::prelude::*;
    /// let column = view(&[1i32, 2]).shape([2, 1]);
    /// assert_eq!(column.broadcast([2, 3]).collect()?.to_vec()?, [1, 1, 1, 2, 2, 2]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn broadcast(self, shape: impl AsRef<[usize]>) -> Self {
        self.change(|layout| layout.broadcast(shape.as_ref()))
    }
}

impl<'a, T: Value> View<'a, T> {
    #[inline]
    pub(crate) fn of(array: Array<'a>) -> Self {
        Self {
            origin: Origin::Array(array),
            device: array.device(),
            layout: Layout::flat(array.len()),
            items: PhantomData,
        }
    }

    pub(crate) fn failed(error: ViewError) -> Self {
        Self { layout: Err(error), ..view(&[]) }
    }

    /// The items as an array, for a `method` that needs them to be one.
    #[inline]
    pub(crate) fn contiguous(self, method: &'static str) -> Result<Array<'a>, ViewError> {
        let Origin::Array(array) = self.origin else { unreachable!("a stored view has an array") };
        Ok(array.part(self.layout?.contiguous(method)?))
    }

    /// The items as a table that closures and operators may capture and index. See [`Buffer::table`].
    ///
    /// A table of host data goes wherever the rest of its call is, and so is uploaded for each call on a GPU.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let price = view(&[0i32, 5, 20, 100]).slice(1..).table()?;
    /// let basket = Device::auto()?.upload(&[2usize, 0, 0])?;
    /// assert_eq!(Sum.reduce(basket.map(lambda!(|i| price[i])))?, 110);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the view does not fit its items, is not contiguous, or is streamed.
    pub fn table(self) -> Result<Table<'a, T>> {
        let array = self.contiguous("`table`")?;
        if let Owner::Streamed(..) = array.owner() {
            let reason = "streamed data cannot be a table, whose items are read in any order; upload it, or `view` it";
            return Err(Error::Unsupported { reason: reason.into() });
        }
        Ok(array.table())
    }

    /// The same bytes as a flat run of another plain type. They must be contiguous, aligned for it, and divide into it.
    ///
    /// That type is a number, or an array, a tuple, a `Complex`, a glam vector or a derived struct of such. For any other,
    /// and for one whose fields Rust has put in another order than C would, the program does not build, though `cargo check`
    /// passes. `#[repr(C)]` keeps the order of a struct with every compiler.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let coordinates = Device::auto()?.upload(&[1.0f32, 2.0, 3.0, 10.0, 20.0, 30.0])?;
    /// assert_eq!(Sum.reduce(coordinates.cast::<[f32; 3]>())?, [11.0, 22.0, 33.0]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn cast<U: Value>(self) -> View<'a, U>
    where
        T: Pod,
    {
        self.contiguous("`cast`").and_then(Array::cast::<T, U>).map_or_else(View::failed, View::of)
    }
}

impl<T: Value> Buffer<T> {
    /// The items of `range`. `slice(..)` is a view of them all.
    #[inline]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> View<'_, T> {
        self.into_view().slice(range)
    }

    /// The items in row-major order under `shape`.
    pub fn shape(&self, shape: impl AsRef<[usize]>) -> View<'_, T> {
        self.into_view().shape(shape)
    }

    /// The items under any strides. See [`View::strided`].
    pub fn strided(&self, offset: usize, shape: impl AsRef<[usize]>, strides: impl AsRef<[isize]>) -> View<'_, T> {
        self.into_view().strided(offset, shape, strides)
    }

    /// The items repeated to fill `shape`. See [`View::broadcast`].
    pub fn broadcast(&self, shape: impl AsRef<[usize]>) -> View<'_, T> {
        self.into_view().broadcast(shape)
    }

    /// The same bytes as another plain type. See [`View::cast`].
    pub fn cast<U: Value>(&self) -> View<'_, U>
    where
        T: Pod,
    {
        self.into_view().cast()
    }
}

/// The members of `Input` for one operand of `T`s in memory.
macro_rules! stored_operand {
    () => {
        type Item = T;
        type Presence = WithoutHoles;
        const OPERANDS: usize = 1;

        fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
            body.operand::<T>(cx)
        }

        #[inline(always)]
        unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<T> {
            // SAFETY: the cursor stands on a `T` in host memory that this input borrows.
            Some(unsafe { <crate::job::Unsplit as crate::job::Parts<T>>::load(cursor, operand) })
        }
    };
}
pub(crate) use stored_operand;

impl<T, Kind> Sealed for View<'_, T, Kind> {}

impl<T: Value> Unfiltered for View<'_, T> {}

impl Unfiltered for View<'_, u64, Counted> {}

impl<T: Value> Unfiltered for &Buffer<T> {}

impl<T: Value> Input for View<'_, T> {
    stored_operand!();

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        bindings.add_operand(self.origin, self.layout?, self.device)
    }
}

impl Input for View<'_, u64, Counted> {
    type Item = u64;
    type Presence = WithoutHoles;
    const OPERANDS: usize = 1;

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        bindings.add_operand(self.origin, self.layout?, self.device)
    }

    fn emit(&self, cx: &mut Cx, body: &mut Body) -> String {
        body.operand::<u64>(cx)
    }

    #[inline(always)]
    unsafe fn item(&self, cursor: impl Cursor, operand: usize) -> Option<u64> {
        // SAFETY: the caller's promise.
        Some(unsafe { cursor.place(operand, 1) })
    }
}

impl<T: Value> Input for &Buffer<T> {
    stored_operand!();

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        bindings.add_operand(Origin::Array(self.array()), Layout::flat(self.len())?, Some(self.device()))
    }
}

impl<T, Kind> fmt::Debug for View<'_, T, Kind> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("layout", &self.layout).field("device", &self.device).finish()
    }
}

/// Items that are in memory as they are: `&Buffer<T>`, a [`View`], `&[T]`, `&Vec<T>`, `&[T; N]` or `&Pinned<T>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a buffer, a view or a slice",
    note = "`collect` an adaptor's items first"
)]
pub trait IntoView<'a>: Sealed {
    /// The type of the items.
    type Item: Value;

    #[doc(hidden)]
    fn into_view(self) -> View<'a, Self::Item>;

    /// The items as an array, for a `method` that needs them to be one.
    #[doc(hidden)]
    #[inline]
    fn into_array(self, method: &'static str) -> Result<Array<'a>, ViewError>
    where
        Self: Sized,
    {
        self.into_view().contiguous(method)
    }
}

impl<'a, T: Value> IntoView<'a> for View<'a, T> {
    type Item = T;

    fn into_view(self) -> Self {
        self
    }
}

impl<T> Sealed for &Buffer<T> {}

impl<'a, T: Value> IntoView<'a> for &'a Buffer<T> {
    type Item = T;

    fn into_view(self) -> View<'a, T> {
        View::of(self.array())
    }

    #[inline]
    fn into_array(self, _: &'static str) -> Result<Array<'a>, ViewError> {
        Ok(self.array())
    }
}

/// What iterating over a borrowed list of these gives.
macro_rules! borrowed_again {
    ($($borrow:ty),*) => {$(
        impl<'a, T: Value> IntoView<'a> for &$borrow {
            type Item = T;

            fn into_view(self) -> View<'a, T> {
                (*self).into_view()
            }

            #[inline]
            fn into_array(self, method: &'static str) -> Result<Array<'a>, ViewError> {
                (*self).into_array(method)
            }
        }
    )*};
}

impl<T> Sealed for &&[T] {}

borrowed_again!(View<'a, T>, &'a Buffer<T>, &'a [T]);

macro_rules! host_data {
    ($(impl[$($extra:tt)*] $host:ty;)*) => {$(
        impl<T, $($extra)*> Sealed for &$host {}

        impl<'a, T: Value, $($extra)*> IntoView<'a> for &'a $host {
            type Item = T;

            fn into_view(self) -> View<'a, T> {
                view(self)
            }
        }

        impl<'a, T: Value, $($extra)*> IntoInput for &'a $host {
            type Item = T;
            type Input = View<'a, T>;

            fn into_input(self) -> View<'a, T> {
                view(self)
            }
        }
    )*};
}

host_data! {
    impl[] [T];
    impl[] Vec<T>;
    impl[] Pinned<T>;
    impl[const N: usize] [T; N];
}
