//! What [`segments`](crate::Input::segments) takes as its offsets.

use crate::algorithm::{offsets, recording};
use crate::api::input::IntoView;
use crate::error::Result;
use crate::job::Boundaries;
use crate::memory::{Array, CheckedCopy, MAX_ITEMS, OffsetArray, OffsetType, Offsets, Owner, ViewError};
use crate::sealed::Sealed;
use gpured_lang::Value;

/// The integer types of offsets: `u32`, `i32`, `u64`, `i64`, `usize` and `isize`.
#[diagnostic::on_unimplemented(message = "offsets are 32- or 64-bit integers, not `{Self}`")]
pub trait Offset: Value + Sealed {
    #[doc(hidden)]
    fn erase(offsets: Array<'_>) -> Result<OffsetArray<'_>, ViewError>;
}

macro_rules! offset_types {
    ($($integer:ty => $bits:ty),*) => {$(
        impl Offset for $integer {
            fn erase(offsets: Array<'_>) -> Result<OffsetArray<'_>, ViewError> {
                let integer = OffsetType { bytes: size_of::<Self>(), is_signed: Self::MIN != 0 };
                Ok(OffsetArray { array: offsets.cast::<Self, $bits>()?, integer })
            }
        }
    )*};
}

offset_types!(u32 => u32, i32 => u32, u64 => u64, i64 => u64, usize => u64, isize => u64);

fn offset_array<'a, V: IntoView<'a, Item: Offset>>(offsets: V) -> Result<OffsetArray<'a>, ViewError> {
    V::Item::erase(offsets.into_array("`segments`")?)
}

impl Offsets {
    /// Checks `offsets`, and keeps a copy where they are. It waits for the check.
    ///
    /// # Errors
    /// [`Error::Offset`](crate::Error::Offset) if one is negative or lies below the one before it.
    pub fn new<'a>(offsets: impl IntoView<'a, Item: Offset>) -> Result<Self> {
        let offsets = offset_array(offsets)?;
        // Streamed offsets are host data, like any slice.
        let device = offsets.array.device().filter(|_| !matches!(offsets.array.owner(), Owner::Streamed(..)));
        let copy = match device.and_then(|device| Some((device, device.gpu()?))) {
            Some((device, gpu)) if offsets.array.len() > 0 => {
                CheckedCopy::Gpu(offsets::keep_on_gpu(device, gpu, offsets)?)
            }
            Some(_) => CheckedCopy::Host(Vec::new()),
            None if recording::is_on() && device.is_some() && offsets.array.len() > 0 => {
                CheckedCopy::Gpu(offsets::record_keeping(offsets)?)
            }
            None => CheckedCopy::Host(offsets::validate(offsets, MAX_ITEMS)?),
        };
        Ok(Self { device: device.cloned(), copy, segments: offsets.array.len().saturating_sub(1) })
    }
}

/// What [`segments`](crate::Input::segments) takes: `&Offsets`, or a buffer, view or slice of [`Offset`] integers.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no list of offsets",
    note = "pass `&Offsets`, or a buffer, view or slice of 32- or 64-bit integers"
)]
pub trait IntoOffsets<'a>: Sealed {
    #[doc(hidden)]
    fn into_boundaries(self) -> Result<Boundaries<'a>, ViewError>;
}

impl<'a, V: IntoView<'a, Item: Offset>> IntoOffsets<'a> for V {
    fn into_boundaries(self) -> Result<Boundaries<'a>, ViewError> {
        offset_array(self).map(Boundaries::Unchecked)
    }
}

impl Sealed for &Offsets {}

impl<'a> IntoOffsets<'a> for &'a Offsets {
    fn into_boundaries(self) -> Result<Boundaries<'a>, ViewError> {
        Ok(Boundaries::Checked(self))
    }
}
