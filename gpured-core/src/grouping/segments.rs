//! What [`segments`](crate::Input::segments) takes as its offsets.

use crate::array::Home;
use crate::cuda;
use crate::error::Result;
use crate::input::IntoView;
use crate::job::Cuts;
use crate::lang::Value;
use crate::layout::{MAX_ITEMS, Misfit};
use crate::offsets::{CheckedCopy, OffsetArray, OffsetType, Offsets};
use crate::sealed::Sealed;

/// The integer types of offsets: `u32`, `i32`, `u64`, `i64`, `usize` and `isize`.
#[diagnostic::on_unimplemented(message = "offsets are 32- or 64-bit integers, not `{Self}`")]
pub trait Offset: Value + Sealed {
    #[doc(hidden)]
    const TYPE: OffsetType;
}

macro_rules! offset_types {
    ($($integer:ty => $type:ident),*) => {$(
        impl Offset for $integer {
            const TYPE: OffsetType = OffsetType::$type;
        }
    )*};
}

offset_types!(u32 => U32, i32 => I32, u64 => U64, i64 => I64, usize => U64, isize => I64);

fn offset_array<'a, V: IntoView<'a, Item: Offset>>(offsets: V) -> Result<OffsetArray<'a>, Misfit> {
    Ok(OffsetArray { array: offsets.into_array("`segments`")?, integer: <V::Item as Offset>::TYPE })
}

impl Offsets {
    /// Checks `offsets`, and keeps a copy where they are. It waits for the check.
    ///
    /// # Errors
    /// [`Error::Offset`](crate::Error::Offset) if one is negative or lies below the one before it.
    pub fn new<'a>(offsets: impl IntoView<'a, Item: Offset>) -> Result<Self> {
        let offsets = offset_array(offsets)?;
        // Streamed offsets are host data, like any slice.
        let device = offsets.array.device().filter(|_| !matches!(offsets.array.home, Home::Streamed(..)));
        let copy = match device.and_then(|device| device.gpu.as_ref()) {
            Some(gpu) if offsets.array.len > 0 => CheckedCopy::Gpu(cuda::survey(gpu, offsets)?),
            Some(_) => CheckedCopy::Host(Vec::new()),
            None => CheckedCopy::Host(offsets.check_on_host(MAX_ITEMS)?),
        };
        Ok(Self { device: device.cloned(), copy, segments: offsets.array.len.saturating_sub(1) })
    }
}

/// What [`segments`](crate::Input::segments) takes: `&Offsets`, or a buffer, view or slice of [`Offset`] integers.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no list of offsets",
    note = "pass `&Offsets`, or a buffer, view or slice of 32- or 64-bit integers"
)]
pub trait IntoOffsets<'a>: Sealed {
    #[doc(hidden)]
    fn into_cuts(self) -> Result<Cuts<'a>, Misfit>;
}

impl<'a, V: IntoView<'a, Item: Offset>> IntoOffsets<'a> for V {
    fn into_cuts(self) -> Result<Cuts<'a>, Misfit> {
        offset_array(self).map(Cuts::Unchecked)
    }
}

impl Sealed for &Offsets {}

impl<'a> IntoOffsets<'a> for &'a Offsets {
    fn into_cuts(self) -> Result<Cuts<'a>, Misfit> {
        Ok(Cuts::Checked(self))
    }
}
