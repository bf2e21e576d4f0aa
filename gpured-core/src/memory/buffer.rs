use super::allocation::Allocation;
use super::array::{Allocate, Array, ArrayMut, Backing, Element, Write};
use super::device::Device;
use super::layout::{ViewError, within};
use crate::error::{Result, expect_length, reserve};
use gpured_driver::Queue;
use gpured_lang::{Table, Value};
use std::borrow::Cow;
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
    backing: Backing,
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
        let on_gpu = |queue: &Queue<'_>, allocation: &Allocation| Array::host(items).upload_to(queue, allocation);
        // A GPU copies the bytes, so no `Clone` may run here either.
        Buffer::new(self, items.len(), on_gpu, |copy| copy.extend(items.iter().copied()))
    }

    /// A buffer of `len` copies of `value`.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn filled<T: Value>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        let on_gpu = |queue: &Queue<'_>, allocation: &Allocation| {
            let mut pattern = vec![0; T::DEVICE_SIZE];
            value.encode_for_device(&mut pattern);
            allocation.fill(queue, &pattern)
        };
        Buffer::new(self, len, on_gpu, |items| items.resize_with(len, || value))
    }
}

impl<T: Value> Buffer<T> {
    fn backing_on(device: &Device) -> Backing {
        Backing { device: device.clone(), allocation: None }
    }

    /// A buffer of `len` items, which the function for the device's kind provides.
    fn new(
        device: &Device,
        len: usize,
        on_gpu: impl FnOnce(&Queue<'_>, &Allocation) -> Result<()>,
        on_cpu: impl FnOnce(&mut Vec<T>),
    ) -> Result<Self> {
        let (mut backing, mut items) = (Self::backing_on(device), Vec::new());
        if let Some(gpu) = device.gpu() {
            let queue = gpu.stream.enter()?;
            on_gpu(&queue, backing.allocation.insert(Allocation::new(&queue, len, T::DEVICE_SIZE)?))?;
        } else {
            items = reserve(len)?;
            on_cpu(&mut items);
        }
        Ok(Self { backing, items, len })
    }

    /// A buffer of the `len` items that `write` puts into it.
    pub(crate) fn written_by(
        device: &Device,
        len: usize,
        write: impl FnOnce(ArrayMut<'_>) -> Result<()>,
    ) -> Result<Self> {
        Self::allocated_and_written(device, len, Allocation::for_results, &mut once(write))
    }

    /// The same for a buffer that is dropped before its call returns, which a graph can record.
    pub(crate) fn temporary(
        device: &Device,
        len: usize,
        write: impl FnOnce(ArrayMut<'_>) -> Result<()>,
    ) -> Result<Self> {
        Self::allocated_and_written(device, len, Allocation::temporary, &mut once(write))
    }

    fn allocated_and_written(device: &Device, len: usize, allocate: Allocate, write: Write<'_>) -> Result<Self> {
        if !device.is_gpu() {
            return ArrayMut::written_vec(len, write).map(Self::on_cpu);
        }
        let backing = Backing::written_on_gpu(device, Element::of::<T>(), len, allocate, write)?;
        Ok(Self { backing, items: Vec::new(), len })
    }

    /// Room on the GPU `device` for `len` items, for which any bits will do.
    pub(crate) fn unwritten(device: &Device, len: usize) -> Result<Self>
    where
        T: bytemuck::Pod,
    {
        Self::new(device, len, |_, _| Ok(()), |_| unreachable!("the device is a GPU"))
    }

    /// A buffer of the CPU that takes `items` over.
    pub(crate) fn on_cpu(items: Vec<T>) -> Self {
        Self { backing: Self::backing_on(&Device::cpu()), len: items.len(), items }
    }

    /// A copy of an array of `T`s that is on the GPU `device`. It waits for the array's failure, if it can have one.
    pub(crate) fn copy_on_gpu(device: &Device, array: Array<'_>) -> Result<Self> {
        let items = array.gpu_slice().filter(|_| array.element().is::<T>()).expect("the array is of `T`s on a GPU");
        let copy = |queue: &Queue<'_>, allocation: &Allocation| {
            array.check(queue)?;
            Ok(queue.copy(allocation.items(), items)?)
        };
        Self::new(device, array.len(), copy, |_| unreachable!("the device is a GPU"))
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
        &self.backing.device
    }

    /// Waits for the items, and copies them to the host.
    ///
    /// # Errors
    /// The failure of the call that wrote the buffer, if it had one.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        match self.array().read()? {
            Cow::Owned(items) => Ok(items),
            Cow::Borrowed(items) => reserve(self.len).map(|mut copy| {
                copy.extend(items.iter().copied());
                copy
            }),
        }
    }

    /// Overwrites the buffer with `items`, which clears a failure.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`](crate::Error::LengthMismatch).
    pub fn copy_from(&mut self, items: &[T]) -> Result<()> {
        expect_length("the slice to copy from", self.len, items.len())?;
        match &self.backing.allocation {
            Some(allocation) => Array::host(items).upload_to(&allocation.queue()?, allocation)?,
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
        let mut rest = self.array_mut();
        let part = within(range, rest.len()).map(|range| {
            rest.split_off_front(range.start);
            rest.split_off_front(range.len())
        });
        SliceMut { array: part, items: PhantomData }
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
        self.array().table()
    }

    /// Its GPU memory, or on the CPU its items.
    #[cfg(any(feature = "cudarc-0_19", feature = "candle-0_11"))]
    pub(crate) fn into_parts(self) -> (Option<Allocation>, Vec<T>) {
        (self.backing.allocation, self.items)
    }

    #[inline]
    pub(crate) fn array(&self) -> Array<'_> {
        Array::of_buffer(&self.backing, &self.items)
    }

    #[inline]
    pub(crate) fn array_mut(&mut self) -> ArrayMut<'_> {
        ArrayMut::of_buffer(&mut self.backing, &mut self.items)
    }
}

/// `write` in a form whose type can be erased, so that no buffer's code is compiled again for each writer.
fn once(write: impl FnOnce(ArrayMut<'_>) -> Result<()>) -> impl FnMut(ArrayMut<'_>) -> Result<()> {
    let mut write = Some(write);
    move |items| write.take().expect("new memory is written once")(items)
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len).field("device", &self.backing.device).finish()
    }
}

/// Memory to write results to. See [`Buffer::slice_mut`] and [`Device::borrow_raw_mut`].
#[must_use = "a destination does nothing until a verb writes to it"]
pub struct SliceMut<'a, T> {
    pub(crate) array: Result<ArrayMut<'a>, ViewError>,
    pub(crate) items: PhantomData<&'a mut [T]>,
}

impl<T> fmt::Debug for SliceMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SliceMut").field("len", &self.array.as_ref().map(ArrayMut::len)).finish()
    }
}
