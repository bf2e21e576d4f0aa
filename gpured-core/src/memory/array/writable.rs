//! Arrays that a call writes, and new memory that is handed on only once it is written.

use super::{Array, Backing, Element, Owner};
use crate::error::{Result, reserve};
use crate::memory::allocation::Allocation;
use crate::memory::device::Device;
use gpured_driver::Queue;
use gpured_lang::Value;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Neighbouring items that nothing else reads or writes during `'a`.
pub struct ArrayMut<'a> {
    pub(super) array: Array<'a>,
    /// For new memory, the count of its items that have been written. Parts never overlap and each reports once, so
    /// the count reaches the length only when all are.
    written_count: Option<&'a AtomicUsize>,
}

impl<'a> ArrayMut<'a> {
    pub fn host<T: Value>(items: &'a mut [T]) -> Self {
        Self { array: Array::at(items.as_mut_ptr(), items.len(), Owner::Host), written_count: None }
    }

    /// The caller holds the items of `array` exclusively.
    pub(super) fn over(array: Array<'a>) -> Self {
        Self { array, written_count: None }
    }

    /// The items of a buffer: those of its allocation, or on the CPU `host_items`.
    #[inline]
    pub(in crate::memory) fn of_buffer<T: Value>(backing: &'a mut Backing, host_items: &'a mut [T]) -> Self {
        let array = match &backing.allocation {
            Some(_) => Array::of_buffer::<T>(backing, &[]),
            None => Array::at(host_items.as_mut_ptr(), host_items.len(), Owner::Buffer(backing)),
        };
        Self { array, written_count: None }
    }

    /// # Safety
    /// As for [`Array::foreign`], and nothing else reads the items either.
    pub unsafe fn foreign<T: Value>(items: *mut T, len: usize, gpu: Option<&'a Device>) -> Self {
        // SAFETY: the caller's promise.
        Self { array: unsafe { Array::foreign(items, len, gpu) }, written_count: None }
    }

    /// See [`Array::recorded_in`].
    #[cfg(feature = "cudarc-0_19")]
    pub fn recorded_in(self, record: Option<&'a dyn super::UseRecord>) -> Self {
        Self { array: self.array.recorded_in(record), ..self }
    }

    #[inline]
    pub fn owner(&self) -> Owner<'a> {
        self.array.owner
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.array.len
    }

    #[inline]
    pub fn element(&self) -> &'static Element {
        self.array.element
    }

    #[inline]
    pub fn device(&self) -> Option<&'a Device> {
        self.array.device()
    }

    #[inline]
    pub fn is_on_gpu(&self) -> bool {
        self.array.is_on_gpu()
    }

    #[inline]
    pub fn allocation(&self) -> Option<&'a Allocation> {
        self.array.allocation()
    }

    /// That of the first item, in the memory where the array is.
    #[inline]
    pub fn address(&self) -> u64 {
        self.array.address
    }

    #[inline]
    pub fn pointer<T>(&self) -> *mut T {
        self.array.pointer::<T>().cast_mut()
    }

    /// Whether it is new memory, which holds no items yet.
    pub fn is_new(&self) -> bool {
        self.written_count.is_some()
    }

    /// The items as they are now.
    ///
    /// # Panics
    /// If it is new memory.
    pub fn as_array(&self) -> Array<'_> {
        assert!(!self.is_new());
        self.array
    }

    /// # Panics
    /// If it is new memory.
    #[inline]
    pub fn reborrow(&mut self) -> ArrayMut<'_> {
        ArrayMut { array: self.as_array(), written_count: None }
    }

    /// The same items, to be written through a shared reference.
    ///
    /// # Safety
    /// While it lives, an item is read or written by other means only where that is ordered with its own writes.
    pub unsafe fn alias(&self) -> ArrayMut<'_> {
        ArrayMut { array: self.as_array(), written_count: None }
    }

    /// The items of an array of `T`s on the host.
    ///
    /// # Panics
    /// If it is anything else, or new memory.
    pub fn host_slice<T: Value>(&mut self) -> &mut [T] {
        assert!(self.element().is::<T>() && !self.is_on_gpu() && !self.is_new());
        // SAFETY: it holds that many valid items exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.pointer(), self.len()) }
    }

    /// Takes off the first `count` items.
    pub fn split_off_front(&mut self, count: usize) -> Self {
        let front = self.array.part(0..count);
        self.array = self.array.part(count..self.array.len);
        Self { array: front, written_count: self.written_count }
    }

    /// Has `write` fill all the items, which it may split into parts.
    pub fn write_in_parts(&mut self, write: impl FnOnce(ArrayMut<'_>) -> Result<()>) -> Result<()> {
        // SAFETY: `write_all` has seen them written.
        write_all(self.array, write).map(|()| unsafe { self.assume_written() })
    }

    /// The same for several arrays at once.
    pub fn write_each_in_parts(arrays: &mut [Self], write: WriteEach<'_>) -> Result<()> {
        let Some((last, others)) = arrays.split_last_mut() else { return write(Vec::new()) };
        last.write_in_parts(|last| {
            Self::write_each_in_parts(others, Box::new(|others| write(others.into_iter().chain([last]).collect())))
        })
    }

    /// # Safety
    /// Every item has been written, or work is queued that writes it or records a failure in the array's status.
    #[inline]
    pub unsafe fn assume_written(&mut self) {
        if let Some(written) = self.written_count.take() {
            written.fetch_add(self.array.len, Relaxed);
        }
    }
}

type WriteEach<'w> = Box<dyn FnOnce(Vec<ArrayMut<'_>>) -> Result<()> + 'w>;

/// Has `write` fill the new memory of `array`.
///
/// # Panics
/// If `write` succeeds and has left an item out.
#[inline]
fn write_all(array: Array<'_>, write: impl FnOnce(ArrayMut<'_>) -> Result<()>) -> Result<()> {
    let written = AtomicUsize::new(0);
    write(ArrayMut { array, written_count: Some(&written) })?;
    assert_eq!(written.into_inner(), array.len, "a call writes all its results");
    Ok(())
}

impl ArrayMut<'_> {
    /// The value that `write` puts into an array of one item on the host.
    #[inline]
    pub fn written_value<T: Value>(write: impl FnOnce(ArrayMut<'_>) -> Result<()>) -> Result<T> {
        let mut value = MaybeUninit::<T>::uninit();
        write_all(Array::at(value.as_mut_ptr(), 1, Owner::Host), write)?;
        // SAFETY: `write_all` has seen it written.
        Ok(unsafe { value.assume_init() })
    }

    /// The items that `write` puts into an array of `len` on the host.
    pub fn written_vec<T: Value>(len: usize, write: impl FnOnce(ArrayMut<'_>) -> Result<()>) -> Result<Vec<T>> {
        let mut items = reserve::<T>(len)?;
        write_all(Array::at(items.as_mut_ptr(), len, Owner::Host), write)?;
        // SAFETY: there is room for `len` items, and `write_all` has seen them written.
        unsafe { items.set_len(len) };
        Ok(items)
    }
}

/// Writes all the items of new memory. It is called once.
pub type Write<'w> = &'w mut dyn FnMut(ArrayMut<'_>) -> Result<()>;

/// Makes room for so many items of so many bytes.
pub type Allocate = fn(&Queue<'_>, usize, usize) -> Result<Allocation>;

impl Backing {
    /// `len` items on `device`, which is a GPU.
    pub fn written_on_gpu(
        device: &Device,
        element: &'static Element,
        len: usize,
        allocate: Allocate,
        write: Write<'_>,
    ) -> Result<Self> {
        let gpu = device.gpu().expect("the device is a GPU");
        let backing =
            Self { device: device.clone(), allocation: Some(allocate(&gpu.stream.enter()?, len, element.size)?) };
        write_all(backing.gpu_array(element), write)?;
        backing.allocation.iter().try_for_each(Allocation::ready_for_capture).map(|()| backing)
    }

    /// The items of one that was made with this `element`.
    pub fn gpu_array(&self, element: &'static Element) -> Array<'_> {
        Array::on_gpu(self.allocation.as_ref().expect("it is on a GPU").items(), element, Owner::Buffer(self))
    }
}
