//! The offsets that cut an input into segments.

use crate::array::{Array, Home};
use crate::cuda::SurveyedOffsets;
use crate::error::reserve;
use crate::input::IntoView;
use crate::job::Cuts;
use crate::lang::Value;
use crate::layout::{MAX_ITEMS, Misfit};
use crate::sealed::Sealed;
use crate::{Device, Error, Result};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OffsetType {
    U32,
    I32,
    U64,
    I64,
}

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

#[derive(Clone, Copy)]
pub struct OffsetArray<'a> {
    pub array: Array<'a>,
    pub integer: OffsetType,
}

impl<'a> OffsetArray<'a> {
    fn of<V: IntoView<'a, Item: Offset>>(offsets: V) -> Result<Self, Misfit> {
        Ok(Self { array: offsets.into_array("`segments`")?, integer: <V::Item as Offset>::TYPE })
    }

    /// Copies offsets that are on the host, and checks them against an input of `items` items.
    pub fn check_on_host(&self, items: usize) -> Result<Vec<u64>> {
        match self.integer {
            OffsetType::U32 => self.check_as::<u32>(items),
            OffsetType::I32 => self.check_as::<i32>(items),
            OffsetType::U64 => self.check_as::<u64>(items),
            OffsetType::I64 => self.check_as::<i64>(items),
        }
    }

    fn check_as<O: Copy + Into<i128>>(&self, max: usize) -> Result<Vec<u64>> {
        assert!(!self.array.is_on_gpu() && self.array.element.host_size == size_of::<O>());
        // SAFETY: the array is on the host, and holds integers of this size.
        let offsets = unsafe { std::slice::from_raw_parts(self.array.pointer::<O>(), self.array.len) };
        let (mut checked, mut min) = (reserve(offsets.len())?, 0);
        for (index, &offset) in offsets.iter().enumerate() {
            let value = offset.into();
            if value < min as i128 || value > max as i128 {
                return Err(Error::Offset { index, value, min, max });
            }
            min = value as usize;
            checked.push(min as u64);
        }
        Ok(checked)
    }
}

/// Offsets that have been checked once, for [`segments`](crate::Input::segments) that are reduced many times.
///
/// Plain offsets are checked on every call, which on a GPU is one more launch and one more pass over them.
///
/// ```
/// # use gpured::{Offsets, ops::Sum, prelude::*};
/// let device = Device::auto()?;
/// let rows = Offsets::new(&device.upload(&[0u32, 2, 3])?)?;
/// assert_eq!(Sum.reduce(device.upload(&[4i32, 5, 6])?.segments(&rows))?.to_vec()?, [9, 6]);
/// # Ok::<(), gpured::Error>(())
/// ```
pub struct Offsets {
    pub(crate) device: Option<Device>,
    pub(crate) copy: CheckedCopy,
    pub(crate) segments: usize,
}

pub enum CheckedCopy {
    Host(Vec<u64>),
    Gpu(SurveyedOffsets),
}

impl Offsets {
    /// Checks `offsets`, and keeps a copy where they are. It waits for the check.
    ///
    /// # Errors
    /// [`Error::Offset`] if one is negative or lies below the one before it.
    pub fn new<'a>(offsets: impl IntoView<'a, Item: Offset>) -> Result<Self> {
        let offsets = OffsetArray::of(offsets)?;
        // Streamed offsets are host data, like any slice.
        let device = offsets.array.device().filter(|_| !matches!(offsets.array.home, Home::Streamed(..)));
        let copy = match device.and_then(|device| device.gpu.as_ref()) {
            Some(gpu) if offsets.array.len > 0 => CheckedCopy::Gpu(SurveyedOffsets::new(gpu, offsets)?),
            Some(_) => CheckedCopy::Host(Vec::new()),
            None => CheckedCopy::Host(offsets.check_on_host(MAX_ITEMS)?),
        };
        Ok(Self { device: device.cloned(), copy, segments: offsets.array.len.saturating_sub(1) })
    }

    /// The number of segments, which is one less than the number of offsets.
    pub fn segments(&self) -> usize {
        self.segments
    }

    /// Fails if the last offset lies past an input of `max` items.
    pub(crate) fn fit(&self, max: usize) -> Result<()> {
        let (first, last) = match &self.copy {
            CheckedCopy::Host(offsets) => (offsets.first().copied().unwrap_or(0), offsets.last().copied().unwrap_or(0)),
            CheckedCopy::Gpu(surveyed) => (surveyed.first, surveyed.last),
        };
        if last <= max as u64 {
            return Ok(());
        }
        Err(Error::Offset { index: self.segments, value: last.into(), min: max.min(first as usize), max })
    }
}

impl fmt::Debug for Offsets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Offsets").field("segments", &self.segments).field("device", &self.device).finish()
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
        OffsetArray::of(self).map(Cuts::Unchecked)
    }
}

impl Sealed for &Offsets {}

impl<'a> IntoOffsets<'a> for &'a Offsets {
    fn into_cuts(self) -> Result<Cuts<'a>, Misfit> {
        Ok(Cuts::Checked(self))
    }
}
