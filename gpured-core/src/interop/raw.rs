//! Streams and GPU memory by their handles, from any library.

use crate::api::input::View;
use crate::error::Result;
use crate::memory::{Array, ArrayMut, Buffer, Device, MAX_ITEMS, SliceMut, ViewError};
use gpured_driver::Stream;
use gpured_lang::Value;
use std::ffi::c_void;
use std::marker::PhantomData;

impl Device {
    /// A device on another library's stream, a `CUstream` or a `cudaStream_t`. Its calls are ordered with that stream's
    /// other work, and can be captured into a CUDA graph.
    ///
    /// Each call makes a new device with scratch memory of its own, so make one and clone it. A default stream stands
    /// for that of the current context. A device on the per-thread stream works only on the thread that made it.
    ///
    /// # Errors
    /// [`Error::Unavailable`](crate::Error::Unavailable) without a driver or NVRTC, and
    /// [`Error::Cuda`](crate::Error::Cuda) for a default stream on a thread with no context.
    ///
    /// # Safety
    /// The stream and its context outlive the device and all that is made from it. A graph that captures its calls
    /// is not replayed once a buffer that they use has been dropped, unless that happened during the capture.
    pub unsafe fn from_raw_stream(stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self::on_stream(unsafe { Stream::adopt(stream, std::ptr::null_mut(), None) }?))
    }

    /// The `len` items at `address` in this device's memory, as an input. Nothing is copied.
    ///
    /// The verb reports an address that is null or misaligned. Enums and `Option`s do not compile, as the GPU lays them
    /// out in its own way.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let device = Device::auto()?;
    /// let owner = device.upload(&[1i32, 2, 3])?;
    /// // SAFETY: `owner` holds three items, and stays as it is.
    /// assert_eq!(Sum.reduce(unsafe { device.borrow_raw(owner.as_ptr()?, 3) })?, 6);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    ///
    /// # Safety
    /// The memory holds `len` valid items. From when the device's stream reaches a call that reads the view until
    /// that call has run, nothing writes or frees them.
    pub unsafe fn borrow_raw<T: Value>(&self, address: *const T, len: usize) -> View<'_, T> {
        // SAFETY: the caller's promise.
        unsafe { self.borrowed_array(address, len) }.map_or_else(View::failed, View::of)
    }

    /// The `len` items at `address` in this device's memory, as a [`Destination`](crate::Destination).
    ///
    /// If the GPU finds a failure, [`synchronize`](Self::synchronize) reports it. Until then each borrowed output of
    /// this device holds, item by item, either its result or what it held before.
    ///
    /// # Safety
    /// As for [`borrow_raw`](Self::borrow_raw), and nothing else reads the items meanwhile, not even the same call.
    /// They may be uninitialised if the call overwrites them.
    pub unsafe fn borrow_raw_mut<T: Value>(&self, address: *mut T, len: usize) -> SliceMut<'_, T> {
        // SAFETY: the caller's promise.
        SliceMut { array: unsafe { self.borrowed_array_mut(address, len) }, items: PhantomData }
    }

    /// # Safety
    /// As for [`Self::borrow_raw`].
    pub(super) unsafe fn borrowed_array<T: Value>(&self, items: *const T, len: usize) -> Result<Array<'_>, ViewError> {
        // SAFETY: the caller's promise, and `checked` gives an aligned address.
        checked(items, len).map(|items| unsafe { Array::foreign(items, len, self.is_gpu().then_some(self)) })
    }

    /// # Safety
    /// As for [`Self::borrow_raw_mut`].
    pub(super) unsafe fn borrowed_array_mut<T: Value>(
        &self,
        items: *mut T,
        len: usize,
    ) -> Result<ArrayMut<'_>, ViewError> {
        // SAFETY: the caller's promise, and `checked` gives an aligned address.
        checked(items, len)
            .map(|items| unsafe { ArrayMut::foreign(items.cast_mut(), len, self.is_gpu().then_some(self)) })
    }
}

/// The address of `len` borrowed items, if it can be one.
fn checked<T: Value>(items: *const T, len: usize) -> Result<*const T, ViewError> {
    const { assert!(T::MIRRORED, "borrowed memory cannot hold enums, `Option`s or types of no size") };
    // An empty allocation may be null, which no slice may be.
    let items = if len == 0 { std::ptr::without_provenance(T::DEVICE_ALIGN) } else { items };
    let address = items.addr() as u64;
    if address == 0 || len > MAX_ITEMS / T::DEVICE_SIZE || address.checked_add((len * T::DEVICE_SIZE) as u64).is_none()
    {
        return Err(ViewError::Foreign("borrowed memory cannot be at the null address, or pass the end of all memory"));
    }
    if !address.is_multiple_of(T::DEVICE_ALIGN as u64) {
        return Err(ViewError::Misaligned { address, align: T::DEVICE_ALIGN });
    }
    Ok(items)
}

impl<T: Value> Buffer<T> {
    /// The address of the items in their device's memory, for other code to read.
    ///
    /// That code must run on the device's stream, or after [`Device::synchronize`]. Enums and `Option`s do not compile.
    ///
    /// # Errors
    /// The failure of the call that wrote the buffer. It waits only for a call that could fail.
    pub fn as_ptr(&self) -> Result<*const T> {
        sound_items(self.array())
    }

    /// As [`as_ptr`](Self::as_ptr), for code that also writes the items.
    ///
    /// # Errors
    /// As for `as_ptr`.
    pub fn as_mut_ptr(&mut self) -> Result<*mut T> {
        sound_items(self.array_mut().as_array()).map(<*const T>::cast_mut)
    }
}

fn sound_items<T: Value>(array: Array<'_>) -> Result<*const T> {
    const { assert!(T::MIRRORED, "other code cannot read enums, `Option`s or types of no size from a buffer") };
    array.allocation().map_or(Ok(()), |allocation| allocation.check(&allocation.queue()?)).map(|()| array.pointer())
}
