use super::device::Device;
use crate::error::{Result, reserve};
use gpured_driver::PinnedSlice;
use gpured_lang::Value;
use std::fmt;
use std::ops::{Deref, DerefMut};

/// A slice in host memory that GPUs copy from at the full speed of the bus. [`Device::pinned`] makes one.
///
/// The system cannot page it out and takes long to pin it, so it suits a buffer that is filled again and again.
pub struct Pinned<T>(Storage<T>);

enum Storage<T> {
    Locked(PinnedSlice<T>),
    Plain(Vec<T>),
}

impl Device {
    /// `len` copies of `value` in pinned host memory, which [`streamed`](Self::streamed) need not copy on the host.
    /// The CPU gives ordinary memory.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let device = Device::auto()?;
    /// let mut batch = device.pinned(4, 0i32)?;
    /// batch[..2].copy_from_slice(&[5, 6]);
    /// assert_eq!(Sum.reduce(device.streamed(&batch))?, 11);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn pinned<T: Value>(&self, len: usize, value: T) -> Result<Pinned<T>> {
        if let Some(gpu) = self.gpu()
            && let Some(items) = PinnedSlice::filled(gpu.stream.context(), len, value)?
        {
            return Ok(Pinned(Storage::Locked(items)));
        }
        let mut items = reserve(len)?;
        items.resize_with(len, || value);
        Ok(Pinned(Storage::Plain(items)))
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.0 {
            Storage::Locked(items) => items,
            Storage::Plain(items) => items,
        }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Storage::Locked(items) => items,
            Storage::Plain(items) => items,
        }
    }
}

impl<T> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pinned").field("len", &self.len()).finish()
    }
}
