//! Arrays with their item type erased, so that the back ends are compiled once, and their copies to and from a GPU.

use crate::device::Device;
use crate::driver::{Allocation, Queue};
use crate::error::{Result, reserve};
use crate::lang::Value;
use std::ops::Range;

/// What the back ends need to know of an item type.
pub struct Element {
    pub host_size: usize,
    pub size: usize,
    pub align: usize,
    pub mirrored: bool,
    /// Writes the device form of the item at a host address.
    pub encode: unsafe fn(*const u8, &mut [u8]),
    /// Writes the item in a device form to a host address.
    pub decode: unsafe fn(*const u8, *mut u8),
}

impl Element {
    pub fn of<T: Value>() -> &'static Self {
        &const {
            Self {
                host_size: size_of::<T>(),
                size: T::DEVICE_SIZE,
                align: T::DEVICE_ALIGN,
                mirrored: T::MIRRORED,
                // SAFETY: callers pass the address of a `T`.
                encode: |item, bytes| unsafe { (*item.cast::<T>()).encode_for_device(bytes) },
                // SAFETY: callers pass the device form of a `T`, and room for one.
                decode: |bytes, item| unsafe { item.cast::<T>().write(T::decode_from_device(bytes)) },
            }
        }
    }
}

/// The part of a `Buffer` that does not depend on its item type.
pub struct Residence {
    pub device: Device,
    /// `None` on the CPU.
    pub allocation: Option<Allocation>,
}

/// Takes the number of items read, and the number of all.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// Whose memory an array is.
#[derive(Clone, Copy)]
pub enum Home<'a> {
    /// Plain host memory, which goes wherever the rest of the call is.
    Host,
    /// Host memory that goes through this device in pieces.
    Streamed(&'a Device, Option<Progress<'a>>),
    Buffer(&'a Residence),
    /// Another library's memory, on this GPU.
    Borrowed(&'a Device),
}

/// `len` neighbouring items, valid for `'a`.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    pub address: u64,
    pub len: usize,
    pub element: &'static Element,
    pub home: Home<'a>,
}

impl<'a> Array<'a> {
    pub fn host<T: Value>(items: &'a [T]) -> Self {
        Self::at(items.as_ptr(), items.len(), Home::Host)
    }

    /// An array through which the items may also be written.
    pub fn host_mut<T: Value>(items: &'a mut [T]) -> Self {
        Self::at(items.as_mut_ptr(), items.len(), Home::Host)
    }

    pub fn at<T: Value>(items: *const T, len: usize, home: Home<'a>) -> Self {
        Self { address: items.expose_provenance() as u64, len, element: Element::of::<T>(), home }
    }

    #[inline]
    pub fn device(&self) -> Option<&'a Device> {
        match self.home {
            Home::Host => None,
            Home::Streamed(device, _) => Some(device),
            Home::Buffer(residence) => Some(&residence.device),
            Home::Borrowed(device) => Some(device),
        }
    }

    /// The GPU memory of gpured's own that this is part of.
    #[inline]
    pub fn allocation(&self) -> Option<&'a Allocation> {
        match self.home {
            Home::Host | Home::Streamed(..) | Home::Borrowed(_) => None,
            Home::Buffer(residence) => residence.allocation.as_ref(),
        }
    }

    #[inline]
    pub fn is_on_gpu(&self) -> bool {
        self.allocation().is_some() || matches!(self.home, Home::Borrowed(_))
    }

    /// The bytes an item takes where the array is.
    #[inline]
    pub fn item_size(&self) -> usize {
        if self.is_on_gpu() { self.element.size } else { self.element.host_size }
    }

    /// The items of `range`, which lies within `0..len`.
    #[inline]
    pub fn part(self, range: Range<usize>) -> Self {
        debug_assert!(range.end <= self.len);
        Self { address: self.address + (range.start * self.item_size()) as u64, len: range.len(), ..self }
    }

    /// Waits for the failure of the call that wrote the array, if it can have one.
    pub fn check(&self, queue: &Queue<'_>) -> Result<()> {
        self.allocation().map_or(Ok(()), |allocation| allocation.check(queue))
    }

    /// A copy of a host array on the GPU.
    pub fn upload(&self, queue: &Queue<'_>) -> Result<Allocation> {
        let copy = Allocation::on(queue, self.len, self.element.size)?;
        self.upload_to(&copy).map(|()| copy)
    }

    /// Overwrites an allocation of as many items with those of a host array, which have been read in full on return.
    pub fn upload_to(&self, allocation: &Allocation) -> Result<()> {
        assert!(!self.is_on_gpu());
        let (element, bytes, mut encoded) = (self.element, self.len * self.element.size, Vec::new());
        if !element.mirrored {
            encoded = reserve(bytes)?;
            encoded.resize(bytes, 0);
            for (index, bytes) in encoded.chunks_exact_mut(element.size).enumerate() {
                // SAFETY: the array has this item.
                unsafe { (element.encode)(self.pointer::<u8>().add(index * element.host_size), bytes) };
            }
        }
        // SAFETY: either way these are the items in the device's form.
        unsafe { allocation.write(if element.mirrored { self.pointer::<u8>() } else { encoded.as_ptr() }, bytes) }
    }

    /// Overwrites a host array with the items of an allocation of as many, unless they have failed.
    ///
    /// # Safety
    /// The array is writable, and has the allocation's item type.
    pub unsafe fn download_from(&self, allocation: &Allocation) -> Result<()> {
        assert!(!self.is_on_gpu());
        let bytes = self.len * self.element.size;
        // SAFETY: either target has room for the items in the device's form, and items that have not failed are valid.
        unsafe {
            if self.element.mirrored {
                return allocation.read(self.pointer(), bytes);
            }
            let mut encoded = reserve::<u8>(bytes)?;
            allocation.read(encoded.as_mut_ptr(), bytes).map(|()| self.decode(encoded.as_ptr()))
        }
    }

    /// Sets all the items of a host array from their device forms.
    ///
    /// # Safety
    /// The array is writable, and `encoded` has a valid item for each.
    pub unsafe fn decode(&self, encoded: *const u8) {
        let Element { decode, size, host_size, .. } = self.element;
        // SAFETY: the caller's promise.
        (0..self.len).for_each(|i| unsafe { decode(encoded.add(i * size), self.pointer::<u8>().add(i * host_size)) });
    }

    pub fn pointer<T>(&self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.address as usize)
    }
}
