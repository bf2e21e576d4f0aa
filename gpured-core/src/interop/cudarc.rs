//! cudarc's streams and slices.

use crate::api::destination::Destination;
use crate::api::input::{Input, IntoView, Unfiltered, View, stored_operand};
use crate::error::{Error, Result};
use crate::job::{Bindings, Body, Cursor, Origin, Outputs, Unsplit, WithoutHoles};
use crate::memory::{Allocation, Array, ArrayMut, Buffer, Device, Layout, Shape, UseRecord, ViewError};
use crate::schedule::TRACKED_UNDER_CAPTURE;
use crate::sealed::Sealed;
use cudarc::driver::{CudaEvent, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, SyncOnDrop};
use gpured_driver::{Stream, describe_result};
use gpured_lang::{Cx, Value};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// These need the feature `cudarc-0_19`.
impl Device {
    /// A device on cudarc's `stream`. Its calls are ordered with that stream's other work, and can be captured into a
    /// CUDA graph.
    ///
    /// Each call makes a new device with scratch memory of its own, so make one and clone it. A device on the
    /// per-thread stream works only on the thread that made it.
    ///
    /// ```no_run
    /// # use gpured::{ops::Sum, prelude::*};
    /// let stream = cudarc::driver::CudaContext::new(0)?.default_stream();
    /// let (x, mut sums) = (stream.clone_htod(&[1.0f32, 2.0, 3.0, 4.0])?, stream.alloc_zeros::<f32>(2)?);
    ///
    /// let device = Device::from_cudarc(&stream)?;
    /// Sum.reduce_into(device.borrow(&x)?.chunks(2), device.borrow_mut(&mut sums)?)?;
    /// assert_eq!(stream.clone_dtoh(&sums)?, [3.0, 7.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Unavailable`] without an NVRTC that suits the GPU.
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self> {
        let (raw, context) = (stream.cu_stream().cast(), stream.context().cu_ctx().cast());
        // SAFETY: the device keeps the stream alive, and the stream its context.
        Ok(Self::on_stream(unsafe { Stream::adopt(raw, context, Some(Arc::new(stream.clone()))) }?))
    }

    /// A `CudaSlice` or a view of one as an input, with no copy.
    ///
    /// # Errors
    /// If the device is not [from cudarc](Self::from_cudarc), or the slice is of another `CudaContext`. Also an
    /// earlier error that the context still holds.
    pub fn borrow<'a, T: Value>(&'a self, slice: &'a impl DevicePtr<T>) -> Result<Borrowed<'a, T>> {
        let (address, order) = slice.device_ptr(self.stream_for(slice.stream())?);
        take_error(self.cudarc()?)?;
        // SAFETY: the slice holds that many items and stays borrowed, and cudarc orders other streams by the record.
        let array = unsafe { self.borrowed_array(address as *const T, slice.len()) }?;
        Ok(Borrowed { array: array.recorded_in(use_record(order)), items: PhantomData })
    }

    /// A `CudaSlice` or a mutable view of one as a [`Destination`], with no copy.
    ///
    /// If the GPU finds a failure, [`synchronize`](Self::synchronize) reports it. Until then each borrowed output of
    /// this device holds, item by item, either its result or what it held before.
    ///
    /// # Errors
    /// As for [`borrow`](Self::borrow).
    pub fn borrow_mut<'a, T: Value>(&'a self, slice: &'a mut impl DevicePtrMut<T>) -> Result<BorrowedMut<'a, T>> {
        let (len, stream) = (slice.len(), self.stream_for(slice.stream())?);
        let (address, order) = slice.device_ptr_mut(stream);
        take_error(stream)?;
        // SAFETY: as in `borrow`, and the slice is borrowed exclusively.
        let array = unsafe { self.borrowed_array_mut(address as *mut T, len) }?;
        Ok(BorrowedMut { array: array.recorded_in(use_record(order)), items: PhantomData })
    }

    pub(super) fn cudarc(&self) -> Result<&Arc<CudaStream>> {
        self.gpu().and_then(|gpu| gpu.stream.lender()?.downcast_ref()).ok_or_else(|| Error::Unsupported {
            reason: format!("{self} cannot share memory with cudarc; make the device with `Device::from_cudarc`"),
        })
    }

    /// This device's stream, if cudarc orders it with `other`. It does so only within one `CudaContext` value.
    fn stream_for(&self, other: &CudaStream) -> Result<&CudaStream> {
        let stream = self.cudarc()?;
        if let Some(gpu) = self.gpu().filter(|_| other.context().is_event_tracking()) {
            gpu.stream.enter()?.refuse_capture(TRACKED_UNDER_CAPTURE)?;
        }
        if **stream == *other || Arc::ptr_eq(stream.context(), other.context()) {
            return Ok(stream);
        }
        let second = format!("another `CudaContext` on cuda:{}", other.context().ordinal());
        Err(Error::DeviceMismatch { first: self.to_string(), second })
    }
}

/// What `guard` would update when it is dropped. Safe code can leak a guard, so each call does that instead.
fn use_record<'a>(guard: SyncOnDrop<'a>) -> Option<&'a dyn UseRecord> {
    match *std::mem::ManuallyDrop::new(guard) {
        SyncOnDrop::Record(Some((event, stream))) if stream.context().is_event_tracking() => Some(event),
        SyncOnDrop::Sync(Some(stream)) => Some(stream),
        _ => None,
    }
}

impl UseRecord for CudaEvent {
    fn update(&self, device: &Device) -> Result<()> {
        let stream = device.cudarc()?;
        if !stream.context().is_managing_stream_synchronization() {
            return Ok(());
        }
        self.record(stream).map_err(|error| describe_result("cuEventRecord", error.0 as u32).into())
    }
}

/// For memory that has no events, cudarc waits.
impl UseRecord for CudaStream {
    fn update(&self, _: &Device) -> Result<()> {
        self.synchronize().map_err(|error| describe_result("cuStreamSynchronize", error.0 as u32).into())
    }
}

/// cudarc keeps an error that it cannot return. Until that is taken it skips its waits, and panics on making a slice.
fn take_error(stream: &CudaStream) -> Result<()> {
    stream.context().check_err().map_err(|error| describe_result("an earlier call of cudarc's", error.0 as u32).into())
}

/// cudarc's memory as an input: `&borrowed` stands wherever `&Buffer` does. See [`Device::borrow`].
///
/// Each call tells cudarc of its reads, so that later work on other streams waits for them. Where cudarc tracks events,
/// holding the borrow across a loop saves a wait on every call.
#[must_use = "a borrowed slice does nothing until a verb reads it"]
pub struct Borrowed<'a, T> {
    array: Array<'a>,
    items: PhantomData<&'a [T]>,
}

impl<T: Value> Borrowed<'_, T> {
    /// The items as a view, to slice, shape, stride or cast.
    pub fn view(&self) -> View<'_, T> {
        View::of(self.array)
    }
}

#[cfg(feature = "candle-0_11-cuda")]
impl<'a, T: Value> Borrowed<'a, T> {
    pub(super) fn into_whole_view(self) -> View<'a, T> {
        View::of(self.array)
    }
}

impl<T> Sealed for &Borrowed<'_, T> {}

impl<T: Value> Unfiltered for &Borrowed<'_, T> {}

impl<T: Value> Input for &Borrowed<'_, T> {
    stored_operand!();

    fn bind<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<Shape> {
        bindings.add_operand(Origin::Array(self.array), Layout::flat(self.array.len())?, self.array.device())
    }
}

impl<'a, T: Value> IntoView<'a> for &'a Borrowed<'_, T> {
    type Item = T;

    fn into_view(self) -> View<'a, T> {
        self.view()
    }
}

impl<T> fmt::Debug for Borrowed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Borrowed").field("len", &self.array.len()).field("device", &self.array.device()).finish()
    }
}

/// cudarc's memory as a [`Destination`], by value or as `&mut borrowed`. See [`Device::borrow_mut`].
///
/// Each call tells cudarc of its writes, as with [`Borrowed`].
#[must_use = "a destination does nothing until a verb writes to it"]
pub struct BorrowedMut<'a, T> {
    array: ArrayMut<'a>,
    items: PhantomData<&'a [T]>,
}

impl<T: fmt::Debug> fmt::Debug for BorrowedMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BorrowedMut").field("len", &self.array.len()).field("device", &self.array.device()).finish()
    }
}

impl<T: Value> BorrowedMut<'_, T> {
    /// The items as an input.
    pub fn view(&self) -> View<'_, T> {
        View::of(self.array.as_array())
    }
}

single_destinations! {
    impl[] BorrowedMut<'_, T>, |borrowed| borrowed.array;
    impl[] &mut BorrowedMut<'_, T>, |borrowed| borrowed.array.reborrow();
}

/// These need the feature `cudarc-0_19`, and a device [from cudarc](Device::from_cudarc).
impl<T: Value> Buffer<T> {
    /// Lends the items to cudarc, for kernels and copies on any stream of the device's context.
    ///
    /// ```no_run
    /// # use gpured::{ops::Max, prelude::*};
    /// let stream = cudarc::driver::CudaContext::new(0)?.default_stream();
    /// let maxima = Max.reduce(Device::from_cudarc(&stream)?.upload(&[1i32, 5, 4, 2])?.chunks(2))?;
    /// assert_eq!(maxima.with_cudarc(|view| stream.clone_dtoh(&view))??, [5, 4]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the device is not from cudarc, and as for [`as_ptr`](Self::as_ptr).
    pub fn with_cudarc<R>(&self, then: impl FnOnce(CudaView<'_, T>) -> R) -> Result<R> {
        Ok(then(Lent::new(self.device().cudarc()?, self.as_ptr()?, self.len())?.slice().as_view()))
    }

    /// As [`with_cudarc`](Self::with_cudarc), for work that also writes the items.
    ///
    /// # Errors
    /// As for `with_cudarc`.
    pub fn with_cudarc_mut<R>(&mut self, then: impl FnOnce(CudaViewMut<'_, T>) -> R) -> Result<R> {
        Ok(then(Lent::new(self.device().cudarc()?, self.as_ptr()?, self.len())?.slice().as_view_mut()))
    }

    /// Hands the items over to cudarc, with no copy unless a CUDA graph uses them too.
    ///
    /// # Errors
    /// As for [`with_cudarc`](Self::with_cudarc).
    pub fn into_cudarc(self) -> Result<CudaSlice<T>> {
        let (stream, len) = (self.device().cudarc()?.clone(), self.len());
        self.as_ptr()?;
        let own = match self.array().allocation().is_some_and(Allocation::is_shared) {
            true => Self::copy_on_gpu(self.device(), self.array())?,
            false => self,
        };
        take_error(&stream)?;
        let address = own.into_parts().0.and_then(Allocation::disown).expect("it is on a GPU, and its alone");
        // SAFETY: the memory has `len` valid items, and nothing else will use it or free it.
        Ok(unsafe { written_slice(&stream, address, len) })
    }
}

/// A buffer's memory as a slice that never frees it.
struct Lent<T>(Option<CudaSlice<T>>);

impl<T> Lent<T> {
    fn new(stream: &Arc<CudaStream>, items: *const T, len: usize) -> Result<Self> {
        take_error(stream)?;
        // SAFETY: the buffer holds `len` valid items and outlives this, and `drop` gives them back.
        Ok(Self(Some(unsafe { written_slice(stream, items as u64, len) })))
    }

    fn slice(&mut self) -> &mut CudaSlice<T> {
        self.0.as_mut().expect("only `drop` takes the slice")
    }
}

impl<T> Drop for Lent<T> {
    /// `leak` also makes the device's stream wait for the work on the slice.
    fn drop(&mut self) {
        self.0.take().map(CudaSlice::leak);
    }
}

/// A slice that counts as just written, so that other streams wait for what is queued so far.
///
/// # Safety
/// There are `len` valid items at `address`, which the slice frees unless it is leaked.
unsafe fn written_slice<T>(stream: &Arc<CudaStream>, address: u64, len: usize) -> CudaSlice<T> {
    // SAFETY: the caller's promise.
    let mut slice = unsafe { stream.upgrade_device_ptr(address, len) };
    drop(slice.device_ptr_mut(stream));
    slice
}
