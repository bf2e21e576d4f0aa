//! ndarray's arrays and views.

use crate::api::destination::Destination;
use crate::api::input::{Input, IntoInput, IntoView, View};
use crate::api::operator::Reduction;
use crate::error::{Error, Result};
use crate::job::{Outputs, Unsplit};
use crate::memory::{Array, ArrayMut, Buffer, ViewError};
use crate::sealed::Sealed;
use gpured_lang::Value;
use ndarray::{ArrayBase, ArrayD, ArrayRef, ArrayView, Axis, Data, DataMut, Dimension, IntoDimension, RemoveAxis};

impl<'a, T: Value, D: Dimension> From<ArrayView<'a, T, D>> for View<'a, T> {
    /// The same items, shape and strides, with no copy.
    fn from(array: ArrayView<'a, T, D>) -> Self {
        let spans = array.shape().iter().zip(array.strides());
        let spans = spans.map(|(&extent, &stride)| if array.is_empty() { 0 } else { (extent as isize - 1) * stride });
        let before: usize = spans.clone().map(|span| span.min(0).unsigned_abs()).sum();
        let len = spans.map(isize::unsigned_abs).sum::<usize>() + usize::from(!array.is_empty());
        // An upload takes the gaps along, which are not borrowed. That is harmless for bytes, but not for conversions.
        let distinct = array.shape().iter().zip(array.strides()).filter(|(_, stride)| **stride != 0);
        if !T::MIRRORED && len > distinct.map(|(extent, _)| extent).product() {
            return Self::failed(ViewError::Foreign(
                "an ndarray of enums or `Option`s must have no gaps; use `to_owned`",
            ));
        }
        // SAFETY: the view's items and its gaps lie in one allocation, and a call reads as values only its items.
        let reach = unsafe { Array::foreign(array.as_ptr().wrapping_sub(before), len, None) };
        Self::of(reach).strided(before, array.shape(), array.strides())
    }
}

macro_rules! borrowed_arrays {
    ($(impl[$($extra:tt)*] $array:ty;)*) => {$(
        impl<T: Value, D: Dimension, $($extra)*> Sealed for &$array {}

        impl<'a, T: Value, D: Dimension, $($extra)*> IntoView<'a> for &'a $array {
            type Item = T;

            fn into_view(self) -> View<'a, T> {
                self.view().into()
            }
        }

        impl<'a, T: Value, D: Dimension, $($extra)*> IntoInput for &'a $array {
            type Item = T;
            type Input = View<'a, T>;

            fn into_input(self) -> View<'a, T> {
                self.into_view()
            }
        }
    )*};
}

borrowed_arrays! {
    impl[S: Data<Elem = T>] ArrayBase<S, D>;
    impl[] ArrayRef<T, D>;
}

impl<S: DataMut, D> Sealed for &mut ArrayBase<S, D> {}

impl<T: Value, S: DataMut<Elem = T>, D: Dimension> Destination<T> for &mut ArrayBase<S, D> {
    type Parts = Unsplit;

    fn bind<'s>(self, outputs: &mut Outputs<'s>) -> Result<(), ViewError>
    where
        Self: 's,
    {
        let scattered = ViewError::Foreign("an ndarray that takes results must be contiguous and in row-major order");
        outputs.push(ArrayMut::host(self.as_slice_mut().ok_or(scattered)?));
        Ok(())
    }
}

/// Reduces an ndarray along axes, to an ndarray. It needs the feature `ndarray-0_17`.
///
/// `&array` is also an input as it is, `View::from(array.view())` gives it adaptors and groupings, and `&mut array` is a
/// destination.
///
/// ```
/// # use gpured::{ReduceArray, ops::Sum, prelude::*};
/// use ndarray::{Axis, array};
/// let x = array![[1.0f32, 2.0], [10.0, 20.0]];
/// assert_eq!(x.t().reduce_axis(Sum, Axis(0))?, array![3.0, 30.0]);
/// assert_eq!(Sum.reduce(&x)?, 33.0);
/// # Ok::<(), gpured::Error>(())
/// ```
pub trait ReduceArray<T, D>: Sealed {
    /// The array without `axis`.
    ///
    /// # Errors
    /// As for [`reduce`](crate::Operator::reduce).
    fn reduce_axis<Op: Reduction<T>>(&self, op: Op, axis: Axis) -> Result<ndarray::Array<Op::Out, D::Smaller>>
    where
        D: RemoveAxis;

    /// The array without `axes`.
    ///
    /// # Errors
    /// As for [`reduce`](crate::Operator::reduce).
    fn reduce_axes<Op: Reduction<T>>(&self, op: Op, axes: impl AsRef<[usize]>) -> Result<ArrayD<Op::Out>>;
}

impl<T, D> Sealed for ArrayRef<T, D> {}

impl<T: Value, D: Dimension> ReduceArray<T, D> for ArrayRef<T, D> {
    fn reduce_axis<Op: Reduction<T>>(&self, op: Op, axis: Axis) -> Result<ndarray::Array<Op::Out, D::Smaller>>
    where
        D: RemoveAxis,
    {
        op.reduce(self.into_view().axis(axis.index()))?.to_ndarray(self.raw_dim().remove_axis(axis))
    }

    fn reduce_axes<Op: Reduction<T>>(&self, op: Op, axes: impl AsRef<[usize]>) -> Result<ArrayD<Op::Out>> {
        op.reduce(self.into_view().axes(&axes))?.to_ndarray(super::kept_extents(self.shape(), axes.as_ref()))
    }
}

impl<T: Value> Buffer<T> {
    /// The items in row-major order, as an ndarray of `shape`. It needs the feature `ndarray-0_17`.
    ///
    /// # Errors
    /// [`Error::Shape`] if the shape has another number of items, and as for [`to_vec`](Self::to_vec).
    pub fn to_ndarray<S: IntoDimension>(&self, shape: S) -> Result<ndarray::Array<T, S::Dim>> {
        let shape = shape.into_dimension();
        ndarray::Array::from_shape_vec(shape.clone(), self.to_vec()?).map_err(|_| Error::Shape {
            reason: format!("the shape {:?} does not fit a buffer of {} items", shape.slice(), self.len()),
        })
    }
}
