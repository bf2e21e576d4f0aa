use crate::array::{Array, Element, Home, Residence};
use crate::device::Device;
use crate::driver::Allocation;
use crate::error::{Result, expect_length, reserve};
use crate::lang::{self, Table, Value};
use crate::layout::{Misfit, within};
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

/// An array of items that a [`Device`] holds.
///
/// `&buffer` is an [`Input`](crate::Input), and `&mut buffer` a [`Destination`](crate::Destination). Dropping it frees
/// its memory once the work that is already queued has run.
///
/// A failure that a GPU finds while it writes a buffer sticks to that buffer, and to all that is computed from it,
/// until the whole buffer is overwritten. Every read reports it.
///
/// It is not `Clone`, since a copy can fail: [`collect`](crate::Input::collect) makes one.
///
/// ```
/// # use gpured::{ops::Sum, prelude::*};
/// let mut x = Device::auto()?.filled(3, 0i32)?;
/// x.copy_from(&[4, 9, 2])?;
/// assert_eq!((x.len(), Sum.reduce(x.slice(1..))?), (3, 11));
/// assert_eq!(x.to_vec()?, [4, 9, 2]);
/// # Ok::<(), gpured::Error>(())
/// ```
pub struct Buffer<T> {
    residence: Residence,
    /// The items, on the CPU.
    items: Vec<T>,
    len: usize,
}

impl Device {
    /// Copies `items` to this device. They have been read in full when it returns.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn upload<T: Value>(&self, items: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::unwritten(self, items.len())?;
        match &buffer.residence.allocation {
            Some(allocation) => Array::host(items).upload_to(allocation)?,
            None => buffer.items.extend_from_slice(items),
        }
        Ok(buffer)
    }

    /// A buffer of `len` copies of `value`.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn filled<T: Value>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        let mut buffer = Buffer::unwritten(self, len)?;
        match &buffer.residence.allocation {
            Some(allocation) => {
                let mut pattern = vec![0; T::DEVICE_SIZE];
                value.encode_for_device(&mut pattern);
                allocation.fill(&pattern)?;
            }
            None => buffer.items.resize(len, value),
        }
        Ok(buffer)
    }
}

impl<T: Value> Buffer<T> {
    /// Room for `len` items, all of which the caller must write before it hands the buffer on.
    pub(crate) fn unwritten(device: &Device, len: usize) -> Result<Self> {
        let allocation = device.gpu.as_ref().map(|gpu| Allocation::new(gpu, len, T::DEVICE_SIZE)).transpose()?;
        let items = if allocation.is_some() { Vec::new() } else { reserve(len)? };
        Ok(Self { residence: Residence { device: device.clone(), allocation }, items, len })
    }

    /// A buffer whose items `write` provides.
    ///
    /// # Safety
    /// If `write` succeeds it has written every item, or queued work that does so or records a failure.
    pub(crate) unsafe fn written_by(
        device: &Device,
        len: usize,
        write: impl FnOnce(Array<'_>) -> Result<()>,
    ) -> Result<Self> {
        let mut buffer = Self::unwritten(device, len)?;
        write(buffer.array_mut())?;
        if !device.is_gpu() {
            // SAFETY: there is room for `len` items, and the caller vouches that they are written.
            unsafe { buffer.items.set_len(len) };
        }
        Ok(buffer)
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds the items.
    pub fn device(&self) -> &Device {
        &self.residence.device
    }

    /// Waits for the items, and copies them to the host.
    ///
    /// # Errors
    /// The failure of the call that wrote the buffer, if it had one.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut items = reserve::<T>(self.len)?;
        match &self.residence.allocation {
            // SAFETY: `items` has room for the allocation's `len` items, and the download writes all or fails.
            Some(allocation) => unsafe {
                Array::at(items.as_mut_ptr(), self.len, Home::Host).download_from(allocation)?;
                items.set_len(self.len);
            },
            None => items.extend_from_slice(&self.items),
        }
        Ok(items)
    }

    /// Overwrites the buffer with `items`, which clears a failure.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`](crate::Error::LengthMismatch).
    pub fn copy_from(&mut self, items: &[T]) -> Result<()> {
        expect_length("the slice to copy from", self.len, items.len())?;
        match &self.residence.allocation {
            Some(allocation) => Array::host(items).upload_to(allocation)?,
            None => self.items.copy_from_slice(items),
        }
        Ok(())
    }

    /// Part of the buffer as a [`Destination`](crate::Destination). The verb reports a range that is out of bounds.
    ///
    /// ```
    /// # use gpured::{ops::Max, prelude::*};
    /// let mut maxima = Device::auto()?.filled(3, 0i32)?;
    /// Max.reduce_into(&[4i32, 9, 2], maxima.slice_mut(1..2))?;
    /// assert_eq!(maxima.to_vec()?, [0, 9, 0]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        let whole = self.array_mut();
        SliceMut { array: within(range, whole.len).map(|range| whole.part(range)), items: PhantomData }
    }

    /// The items as a table that closures and operators may capture and index.
    ///
    /// Make it outside the `lambda!`, which cannot capture the buffer itself. The call runs on the buffer's device.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let device = Device::auto()?;
    /// let prices = device.upload(&[5i32, 20, 100])?;
    /// let price = prices.table();
    /// let basket = device.upload(&[2usize, 0, 0])?;
    /// assert_eq!(Sum.reduce(basket.map(lambda!(|i| price[i])))?, 110);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn table(&self) -> Table<'_, T> {
        match &self.residence.allocation {
            // SAFETY: the allocation holds `len` items, and the table borrows it.
            Some(allocation) => unsafe { lang::gpu_table(allocation.address(), self.len, &self.residence) },
            None => lang::host_table(&self.items, &self.residence),
        }
    }

    pub(crate) fn array(&self) -> Array<'_> {
        self.array_at(self.items.as_ptr())
    }

    pub(crate) fn array_mut(&mut self) -> Array<'_> {
        let host = self.items.as_mut_ptr();
        self.array_at(host)
    }

    fn array_at(&self, host: *const T) -> Array<'_> {
        let home = Home::Buffer(&self.residence);
        match &self.residence.allocation {
            Some(allocation) => {
                Array { address: allocation.address(), len: self.len, element: Element::of::<T>(), home }
            }
            None => Array::at(host, self.len, home),
        }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len).field("device", &self.residence.device).finish()
    }
}

/// Memory to write results to. See [`Buffer::slice_mut`] and [`Device::borrow_raw_mut`].
#[must_use = "a destination does nothing until a verb writes to it"]
pub struct SliceMut<'a, T> {
    pub(crate) array: Result<Array<'a>, Misfit>,
    pub(crate) items: PhantomData<&'a mut [T]>,
}

impl<T> fmt::Debug for SliceMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SliceMut").field("len", &self.array.as_ref().map(|array| array.len)).finish()
    }
}
