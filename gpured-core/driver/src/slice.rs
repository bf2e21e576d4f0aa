//! Borrowed ranges of bytes, on the GPU and on the host, which is what copies take.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Bytes that a GPU can address, and that stay allocated for the work queued during `'a`.
///
/// No Rust reference ever points into them, so like a `&Cell` it may be both copied and written through.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeviceSlice<'a> {
    address: u64,
    bytes: usize,
    memory: PhantomData<&'a ()>,
}

impl DeviceSlice<'_> {
    /// # Safety
    /// The range is memory that the GPU can address, and stays so for the work that is queued while the result lives.
    #[inline]
    pub unsafe fn from_raw(address: u64, bytes: usize) -> Self {
        Self { address, bytes, memory: PhantomData }
    }

    /// Where it starts; null for the default, which is empty.
    #[inline]
    pub fn address(self) -> u64 {
        self.address
    }

    /// Its size.
    #[inline]
    pub fn bytes(self) -> usize {
        self.bytes
    }

    /// # Panics
    /// If `range` does not lie within it.
    #[inline]
    pub fn part(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.bytes);
        Self { address: self.address + range.start as u64, bytes: range.len(), ..self }
    }
}

/// Host memory for the driver to read. Unlike a `&[u8]` it may hold padding, and gaps that are not the borrower's.
#[derive(Clone, Copy)]
pub struct HostBytes<'a> {
    pub(crate) start: *const u8,
    pub(crate) len: usize,
    memory: PhantomData<&'a [MaybeUninit<u8>]>,
}

impl<'a> HostBytes<'a> {
    /// The bytes of `items`.
    pub fn of<T: Copy>(items: &'a [T]) -> Self {
        Self { start: items.as_ptr().cast(), len: size_of_val(items), memory: PhantomData }
    }

    /// # Safety
    /// The range stays allocated for `'a`.
    pub unsafe fn from_raw(start: *const u8, len: usize) -> Self {
        Self { start, len, memory: PhantomData }
    }
}
