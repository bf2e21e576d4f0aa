//! Host memory that the system may not move, so that a GPU copies from it on its own.

use crate::context::Context;
use crate::error::{Error, Result};
use crate::ffi;
use crate::library::check;
use crate::slice::HostBytes;
use crate::stream::Queue;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

const ALIGN: usize = 256;

/// Uninitialised, and aligned to `ALIGN`.
pub struct PinnedMemory {
    context: Arc<Context>,
    pub start: *mut u8,
    pub bytes: usize,
}

// SAFETY: it owns its memory, which any thread may use and free.
unsafe impl Send for PinnedMemory {}
// SAFETY: it does nothing through a shared reference.
unsafe impl Sync for PinnedMemory {}

impl PinnedMemory {
    /// At least one byte, pinned for every GPU.
    pub fn new(context: &Arc<Context>, requested: u128) -> Result<Self> {
        let refusal = || Error::OutOfMemory { device: "the host, pinned".into(), requested, free: None, total: None };
        let bytes = isize::try_from(requested).map_err(|_| refusal())?.max(1) as usize;
        let (_current, mut start) = (context.enter()?, std::ptr::null_mut());
        // SAFETY: the context is current.
        match unsafe { cu_raw!(cuMemHostAlloc(&mut start, bytes, ffi::MEMHOSTALLOC_PORTABLE)) } {
            ffi::ERROR_OUT_OF_MEMORY | ffi::ERROR_INVALID_VALUE => return Err(refusal()),
            result => check("cuMemHostAlloc", result)?,
        }
        assert!(start.addr().is_multiple_of(ALIGN));
        Ok(Self { context: context.clone(), start: start.cast(), bytes })
    }

    /// Memory that kernels of `context` can write, and its address for them.
    pub fn mapped(context: &Arc<Context>, bytes: usize) -> Result<(Self, u64)> {
        let _current = context.enter()?;
        // SAFETY: the context is current. The memory is cached, not write-combined, as the host polls it.
        unsafe {
            let start = cu_get!(cuMemHostAlloc(bytes, ffi::MEMHOSTALLOC_DEVICEMAP))?;
            let memory = Self { context: context.clone(), start: start.cast(), bytes };
            Ok((memory, cu_get!(cuMemHostGetDevicePointer_v2(start, 0))?))
        }
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        // SAFETY: the memory is this value's own, and no copy or kernel that uses it outlasts its call.
        let _ = self.context.enter().and_then(|_current| unsafe { cu!(cuMemFreeHost(self.start.cast())) });
    }
}

/// Items in pinned memory.
pub struct PinnedSlice<T> {
    memory: PinnedMemory,
    len: usize,
    items: PhantomData<T>,
}

impl<T: Copy> PinnedSlice<T> {
    /// `len` copies of `value`, or `None` if pinned memory is not aligned enough for their type.
    pub fn filled(context: &Arc<Context>, len: usize, value: T) -> Result<Option<Self>> {
        if align_of::<T>() > ALIGN {
            return Ok(None);
        }
        let memory = PinnedMemory::new(context, len as u128 * size_of::<T>() as u128)?;
        // SAFETY: the memory is aligned for `len` items, and has room for them.
        (0..len).for_each(|index| unsafe { memory.start.cast::<T>().add(index).write(value) });
        Ok(Some(Self { memory, len, items: PhantomData }))
    }
}

impl<T> Deref for PinnedSlice<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the memory is this value's own, and holds `len` items.
        unsafe { std::slice::from_raw_parts(self.memory.start.cast(), self.len) }
    }
}

impl<T> DerefMut for PinnedSlice<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the memory is this value's own, and holds `len` items.
        unsafe { std::slice::from_raw_parts_mut(self.memory.start.cast(), self.len) }
    }
}

/// Whether the first and the last of `bytes` are pinned, by gpured or by anyone else. It needs a current context.
pub fn is_pinned(_: &Queue<'_>, bytes: HostBytes<'_>) -> bool {
    let is_pinned_at = |offset: usize| {
        let (address, mut kind) = ((bytes.start.addr() + offset) as u64, 0u32);
        // SAFETY: this attribute is a 32-bit integer. The driver refuses an address that it does not know.
        let known = unsafe {
            cu_raw!(cuPointerGetAttribute((&raw mut kind).cast(), ffi::POINTER_ATTRIBUTE_MEMORY_TYPE, address))
        };
        known == ffi::SUCCESS && kind == ffi::MEMORYTYPE_HOST
    };
    bytes.len > 0 && is_pinned_at(0) && is_pinned_at(bytes.len - 1)
}
