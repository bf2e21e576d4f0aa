//! Slices with their item type erased, so that planners and the executor are compiled once.
//!
//! An [`Array`] is to `&[T]` what an [`ArrayMut`] is to `&mut [T]`. Their fields are private to this folder.

mod element;
mod host_copy;
mod table;
mod transfer;
mod vectors;
mod writable;

pub use element::Element;
pub use host_copy::HostCopy;
pub use table::captured;
pub use vectors::Vectors;
pub use writable::{Allocate, ArrayMut, Write};

use super::allocation::Allocation;
use super::device::Device;
use super::layout::ViewError;
use crate::error::Error;
use bytemuck::Pod;
use gpured_driver::DeviceSlice;
use gpured_lang::Value;
use std::ops::Range;

/// The part of a `Buffer` that does not depend on its item type.
pub struct Backing {
    pub device: Device,
    /// `None` on the CPU.
    pub allocation: Option<Allocation>,
}

/// Another library's record of the work that uses its memory, by which it orders its other streams.
pub trait UseRecord: Sync {
    /// Notes that what `device` has queued so far may use the memory.
    fn update(&self, device: &Device) -> Result<(), Error>;
}

/// Takes the number of items read, and the number of all.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// Whose memory an array is.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// Plain host memory, which goes wherever the rest of the call is.
    Host,
    /// Words that gpured has worked out on the host. They go to a GPU with the call's table, which a graph can keep.
    Table,
    /// Host memory that goes through this device in pieces.
    Streamed(&'a Device, Option<Progress<'a>>),
    Buffer(&'a Backing),
    /// A piece of streamed data that has reached this GPU.
    Piece(&'a Device),
    /// Another library's memory, on this GPU.
    Borrowed(&'a Device, Option<&'a dyn UseRecord>),
}

/// Neighbouring items, on the host or on a GPU, that may be read during `'a`.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    address: u64,
    len: usize,
    element: &'static Element,
    owner: Owner<'a>,
}

impl<'a> Array<'a> {
    pub fn host<T: Value>(items: &'a [T]) -> Self {
        Self::at(items.as_ptr(), items.len(), Owner::Host)
    }

    pub fn for_table(words: &'a [u64]) -> Self {
        Self::at(words.as_ptr(), words.len(), Owner::Table)
    }

    pub fn streamed<T: Value>(items: &'a [T], device: &'a Device, progress: Option<Progress<'a>>) -> Self {
        Self::at(items.as_ptr(), items.len(), Owner::Streamed(device, progress))
    }

    /// The items of a buffer: those of its allocation, or on the CPU `host_items`.
    #[inline]
    pub(super) fn of_buffer<T: Value>(backing: &'a Backing, host_items: &'a [T]) -> Self {
        match &backing.allocation {
            Some(allocation) => Self::on_gpu(allocation.items(), Element::of::<T>(), Owner::Buffer(backing)),
            None => Self::at(host_items.as_ptr(), host_items.len(), Owner::Buffer(backing)),
        }
    }

    /// Items in another library's memory: on `gpu`, or without one on the host.
    ///
    /// # Safety
    /// There is room for `len` aligned `T`s at `items`. Those that a call reads are valid, and nothing writes them.
    pub unsafe fn foreign<T: Value>(items: *const T, len: usize, gpu: Option<&'a Device>) -> Self {
        Self::at(items, len, gpu.map_or(Owner::Host, |gpu| Owner::Borrowed(gpu, None)))
    }

    /// The same foreign memory, whose every use goes into `record`.
    #[cfg(feature = "cudarc-0_19")]
    pub fn recorded_in(self, record: Option<&'a dyn UseRecord>) -> Self {
        let Owner::Borrowed(device, _) = self.owner else { return self };
        Self { owner: Owner::Borrowed(device, record), ..self }
    }

    fn at<T: Value>(items: *const T, len: usize, owner: Owner<'a>) -> Self {
        Self { address: items.expose_provenance() as u64, len, element: Element::of::<T>(), owner }
    }

    #[inline]
    fn on_gpu(items: DeviceSlice<'a>, element: &'static Element, owner: Owner<'a>) -> Self {
        Self { address: items.address(), len: items.bytes() / element.size, element, owner }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn element(&self) -> &'static Element {
        self.element
    }

    #[inline]
    pub fn owner(&self) -> Owner<'a> {
        self.owner
    }

    /// That of the first item, in the memory where the array is.
    #[inline]
    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn pointer<T>(&self) -> *const T {
        std::ptr::with_exposed_provenance(self.address as usize)
    }

    #[inline]
    pub fn device(&self) -> Option<&'a Device> {
        match self.owner {
            Owner::Host | Owner::Table => None,
            Owner::Streamed(device, _) | Owner::Piece(device) | Owner::Borrowed(device, _) => Some(device),
            Owner::Buffer(backing) => Some(&backing.device),
        }
    }

    /// The GPU memory of a buffer that this is part of.
    #[inline]
    pub fn allocation(&self) -> Option<&'a Allocation> {
        if let Owner::Buffer(backing) = self.owner { backing.allocation.as_ref() } else { None }
    }

    #[inline]
    pub fn is_on_gpu(&self) -> bool {
        self.allocation().is_some() || matches!(self.owner, Owner::Piece(_) | Owner::Borrowed(..))
    }

    /// Whether a call on a GPU has items of it to copy to memory of their own.
    pub fn is_uploaded(&self) -> bool {
        self.len > 0 && !self.is_on_gpu() && !matches!(self.owner, Owner::Table)
    }

    /// Whether a GPU may read the whole of each aligned 16 bytes that hold part of an item. Host data is uploaded to
    /// such memory.
    #[inline]
    pub fn is_padded(&self) -> bool {
        !matches!(self.owner, Owner::Borrowed(..))
            || (self.address as usize | (self.len * self.element.size)).is_multiple_of(16)
    }

    /// Whether both are the same items in the same memory.
    pub fn is_same_as(&self, other: &Array<'_>) -> bool {
        (self.address, self.len, self.is_on_gpu()) == (other.address, other.len, other.is_on_gpu())
            && self.element.is_same_as(other.element)
    }

    /// # Panics
    /// If `range` does not lie within it.
    #[inline]
    pub fn part(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        let item_bytes = if self.is_on_gpu() { self.element.size } else { self.element.host_size };
        Self { address: self.address + (range.start * item_bytes) as u64, len: range.len(), ..self }
    }

    /// The bytes of an array of `T`s as `U`s.
    pub fn cast<T: Value + Pod, U: Value>(self) -> Result<Self, ViewError> {
        const { assert!(T::MIRRORED, "`cast` needs types that take at least one byte") };
        const {
            assert!(
                U::TYPE.admits_any_bytes(),
                "`cast` gives only numbers, and arrays and structs of them; a struct with fields of several sizes needs `#[repr(C)]`"
            );
        };
        assert!(self.element.is::<T>());
        let (bytes, align) = (self.len * T::DEVICE_SIZE, align_of::<U>().max(U::DEVICE_ALIGN));
        if !bytes.is_multiple_of(U::DEVICE_SIZE) {
            return Err(ViewError::CastLength { len: self.len, from: T::DEVICE_SIZE, to: U::DEVICE_SIZE });
        }
        let excess = self.address as usize % align;
        if excess != 0 && bytes > 0 {
            return Err(ViewError::CastAlignment { excess, align });
        }
        // An empty host array is never read, but slices of it are made, and those must be aligned.
        let address = self.address.next_multiple_of(align_of::<U>() as u64);
        Ok(Self { address, len: bytes / U::DEVICE_SIZE, element: Element::of::<U>(), owner: self.owner })
    }

    /// The items of an array of `T`s, if it is on the host.
    pub fn host_slice<T: Value>(&self) -> Option<&'a [T]> {
        assert!(self.element.is::<T>());
        // SAFETY: a host array is made of a slice, or of foreign memory for which its maker vouches.
        (!self.is_on_gpu()).then(|| unsafe { std::slice::from_raw_parts(self.pointer(), self.len) })
    }

    /// Its bytes, if it is on a GPU.
    pub fn gpu_slice(&self) -> Option<DeviceSlice<'a>> {
        // SAFETY: a GPU array is made of a `DeviceSlice`, or of foreign memory for which its maker vouches.
        self.is_on_gpu().then(|| unsafe { DeviceSlice::from_raw(self.address, self.len * self.element.size) })
    }
}
