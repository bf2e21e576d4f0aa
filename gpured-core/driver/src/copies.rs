//! Copies to, from and within a GPU. Each panics if its two sides differ in size.

use crate::error::Result;
use crate::slice::{DeviceSlice, HostBytes};
use crate::stream::Queue;
use bytemuck::Pod;
use std::mem::MaybeUninit;
use std::sync::Arc;

impl Queue<'_> {
    /// Copies from the host, and waits for that.
    pub fn upload(&self, to: DeviceSlice<'_>, from: HostBytes<'_>) -> Result<()> {
        // SAFETY: the wait outlasts the copy.
        unsafe { self.start_upload(to, from) }?;
        self.synchronize()
    }

    /// Copies from the host without waiting. The stream keeps `from` until the copy has run.
    pub fn upload_shared<T: Pod + Send + Sync>(&self, to: DeviceSlice<'_>, from: Arc<Vec<T>>) -> Result<()> {
        self.refuse_capture("copy from the host")?;
        // SAFETY: the stream keeps the source until the copy has run.
        let start = || unsafe { self.start_upload(to, HostBytes::of(&from)) };
        self.stream.uploads.keep(&self.stream.context, self.stream.raw, from.clone(), start)
    }

    /// # Safety
    /// `from` stays allocated until the copy has run. The driver may read even pageable memory that late.
    pub(crate) unsafe fn start_upload(&self, to: DeviceSlice<'_>, from: HostBytes<'_>) -> Result<()> {
        assert_eq!(to.bytes(), from.len);
        self.refuse_capture("copy from the host")?;
        if from.len == 0 {
            return Ok(());
        }
        // SAFETY: both ranges are valid, the source by the caller's promise.
        unsafe { cu!(cuMemcpyHtoDAsync_v2(to.address(), from.start.cast(), from.len, self.stream.raw)) }
    }

    /// Copies to the host, waits for that, and gives the bytes.
    pub fn download<'t>(&self, to: &'t mut [MaybeUninit<u8>], from: DeviceSlice<'_>) -> Result<&'t mut [u8]> {
        assert_eq!(to.len(), from.bytes());
        self.refuse_capture("wait for the GPU")?;
        if !to.is_empty() {
            // SAFETY: both ranges are valid, and the wait below outlasts the copy.
            unsafe { cu!(cuMemcpyDtoHAsync_v2(to.as_mut_ptr().cast(), from.address(), to.len(), self.stream.raw)) }?;
        }
        self.synchronize()?;
        // SAFETY: the driver has written every byte.
        Ok(unsafe { std::slice::from_raw_parts_mut(to.as_mut_ptr().cast(), to.len()) })
    }

    /// Waits for the plain value that `from` holds.
    pub fn read<T: Pod>(&self, from: DeviceSlice<'_>) -> Result<T> {
        let mut value = T::zeroed();
        // SAFETY: these are the value's own bytes. `download` writes only initialised ones, and any are a `T`.
        let bytes = unsafe { std::slice::from_raw_parts_mut((&raw mut value).cast(), size_of::<T>()) };
        self.download(bytes, from)?;
        Ok(value)
    }

    /// Queues a copy between ranges that lie apart.
    pub fn copy(&self, to: DeviceSlice<'_>, from: DeviceSlice<'_>) -> Result<()> {
        assert!(to.bytes() == from.bytes() && to.address().abs_diff(from.address()) >= to.bytes() as u64);
        // SAFETY: both ranges are valid.
        unsafe { cu!(cuMemcpyDtoDAsync_v2(to.address(), from.address(), to.bytes(), self.stream.raw)) }
    }

    /// Queues setting every byte to `value`.
    pub fn fill(&self, to: DeviceSlice<'_>, value: u8) -> Result<()> {
        // SAFETY: the range is valid.
        unsafe { cu!(cuMemsetD8Async(to.address(), value, to.bytes(), self.stream.raw)) }
    }

    /// Queues setting every word to `value`. The range must start and end at one.
    pub fn fill_words(&self, to: DeviceSlice<'_>, value: u32) -> Result<()> {
        assert!(to.address().is_multiple_of(4) && to.bytes().is_multiple_of(4));
        // SAFETY: the range is valid.
        unsafe { cu!(cuMemsetD32Async(to.address(), value, to.bytes() / 4, self.stream.raw)) }
    }
}
