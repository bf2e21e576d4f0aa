//! The offsets that cut an input into segments, as they are stored.

use crate::array::Array;
use crate::device::Device;
use crate::driver::Allocation;
use crate::error::{Error, Result, reserve};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OffsetType {
    U32,
    I32,
    U64,
    I64,
}

#[derive(Clone, Copy)]
pub struct OffsetArray<'a> {
    pub array: Array<'a>,
    pub integer: OffsetType,
}

impl<'a> OffsetArray<'a> {
    pub fn host(offsets: &'a [u64]) -> Self {
        Self { array: Array::host(offsets), integer: OffsetType::U64 }
    }

    /// Copies the offsets to the host, wherever they are, and checks them against an input of `items` items.
    pub fn check_on_host(&self, items: usize) -> Result<Vec<u64>> {
        match self.integer {
            OffsetType::U32 => self.check_as::<u32>(items),
            OffsetType::I32 => self.check_as::<i32>(items),
            OffsetType::U64 => self.check_as::<u64>(items),
            OffsetType::I64 => self.check_as::<i64>(items),
        }
    }

    fn check_as<O: Copy + Into<i128>>(&self, max: usize) -> Result<Vec<u64>> {
        let Array { address, len, element, .. } = self.array;
        assert_eq!(element.host_size, size_of::<O>());
        let mut start = self.array.pointer::<O>();
        let mut fetched: Vec<O>;
        if let Some(gpu) = self.array.device().and_then(|device| device.gpu.as_ref()).filter(|_| self.array.is_on_gpu())
        {
            let queue = gpu.stream.enter()?;
            self.array.check(&queue)?;
            fetched = reserve(len)?;
            start = fetched.as_mut_ptr();
            // SAFETY: both sides have room for `len` integers of this size.
            unsafe { queue.copy_out(start.cast(), address, len * size_of::<O>()) }?;
        }
        // SAFETY: the array or its copy is on the host, and holds `len` integers of this size.
        let offsets = unsafe { std::slice::from_raw_parts(start, len) };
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

/// A copy of offsets that have passed a survey, with their tasks.
pub struct SurveyedOffsets {
    pub offsets: Allocation,
    /// The number of tasks, and then the tasks.
    pub tasks: Allocation,
    pub integer: OffsetType,
    pub first: u64,
    pub last: u64,
    pub task_count: usize,
    /// The offsets of the segments that have tasks, or-ed together. Only the lowest bit is sure to be there.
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
