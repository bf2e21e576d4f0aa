//! Streams and GPU memory by their handles, from any library.

use crate::array::{Array, Element, Home};
use crate::buffer::{Buffer, SliceMut};
use crate::device::Device;
use crate::driver::Gpu;
use crate::error::Result;
use crate::input::View;
use crate::lang::Value;
use crate::layout::{MAX_ITEMS, Misfit};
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
        Ok(Self { gpu: Some(unsafe { Gpu::adopt(stream.cast(), None) }?) })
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
        self.borrowed_array(address, len).map_or_else(View::failed, View::of)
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
        SliceMut { array: self.borrowed_array(address, len), items: PhantomData }
    }

    pub(super) fn borrowed_array<T: Value>(&self, items: *const T, len: usize) -> Result<Array<'_>, Misfit> {
        const { assert!(T::MIRRORED, "borrowed memory cannot hold enums, `Option`s or types of no size") };
        // An empty allocation may be null, which no slice may be.
        let address = if len == 0 { T::DEVICE_ALIGN as u64 } else { items.expose_provenance() as u64 };
        if address == 0
            || len > MAX_ITEMS / T::DEVICE_SIZE
            || address.checked_add((len * T::DEVICE_SIZE) as u64).is_none()
        {
            return Err(Misfit::Foreign(
                "borrowed memory cannot be at the null address, or pass the end of all memory",
            ));
        }
        if !address.is_multiple_of(T::DEVICE_ALIGN as u64) {
            return Err(Misfit::Misaligned { address, align: T::DEVICE_ALIGN });
        }
        let home = if self.is_gpu() { Home::Borrowed(self) } else { Home::Host };
        Ok(Array { address, len, element: Element::of::<T>(), home })
    }
}

impl<T: Value> Buffer<T> {
    /// The address of the items in their device's memory, for other code to read.
    ///
    /// That code must run on the device's stream, or after [`Device::synchronize`]. Enums and `Option`s do not compile.
    ///
    /// # Errors
    /// The failure of the call that wrote the buffer. It waits only for a call that could fail.
    pub fn as_ptr(&self) -> Result<*const T> {
        sound_items(self.array()).map(<*mut T>::cast_const)
    }

    /// As [`as_ptr`](Self::as_ptr), for code that also writes the items.
    ///
    /// # Errors
    /// As for `as_ptr`.
    pub fn as_mut_ptr(&mut self) -> Result<*mut T> {
        sound_items(self.array_mut())
    }
}

fn sound_items<T: Value>(array: Array<'_>) -> Result<*mut T> {
    const { assert!(T::MIRRORED, "other code cannot read enums, `Option`s or types of no size from a buffer") };
    array.allocation().map_or(Ok(()), |allocation| allocation.check_now()).map(|()| array.pointer())
}
