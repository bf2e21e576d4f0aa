//! The offsets that cut an input into segments, as they are stored.

use super::array::Array;
use super::buffer::Buffer;
use super::device::Device;
use super::groups::Numbers;
use crate::error::{Error, Result};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OffsetType {
    /// 4 or 8.
    pub bytes: usize,
    pub is_signed: bool,
}

impl OffsetType {
    pub const U64: Self = Self { bytes: 8, is_signed: false };
}

/// Offsets that nothing has checked.
#[derive(Clone, Copy)]
pub struct OffsetArray<'a> {
    /// Their bits, as `u32`s or `u64`s.
    pub array: Array<'a>,
    pub integer: OffsetType,
}

impl<'a> OffsetArray<'a> {
    pub fn host(offsets: &'a [u64]) -> Self {
        Self { array: Array::host(offsets), integer: OffsetType::U64 }
    }

    pub fn for_table(offsets: &'a [u64]) -> Self {
        Self { array: Array::for_table(offsets), integer: OffsetType::U64 }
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
    /// Those that a recording makes of a buffer of the CPU are of this kind too.
    Gpu(OffsetsOnGpu),
}

/// A copy of valid offsets, with the tasks of their long segments.
pub struct OffsetsOnGpu {
    /// Their bits.
    pub offsets: Numbers,
    /// The `Validation` that they passed, and then the tasks.
    pub tasks: Buffer<u64>,
    pub integer: OffsetType,
    pub first: u64,
    pub last: u64,
    /// The length of a segment, up to `u32::MAX`.
    pub longest: usize,
    pub task_count: usize,
    /// The offsets of the segments that have tasks, or-ed together. Its lowest set bit tells their alignment.
    pub listed_starts: usize,
}

impl Offsets {
    /// The number of segments, which is one less than the number of offsets.
    pub fn segments(&self) -> usize {
        self.segments
    }

    /// Fails if the last offset lies past an input of `max` items.
    pub(crate) fn fit(&self, max: usize) -> Result<()> {
        let (first, last) = match &self.copy {
            CheckedCopy::Host(offsets) => (offsets.first().copied().unwrap_or(0), offsets.last().copied().unwrap_or(0)),
            CheckedCopy::Gpu(copy) => (copy.first, copy.last),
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
