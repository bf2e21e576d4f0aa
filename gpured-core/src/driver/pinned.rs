//! Host memory that the system may not move, so that a GPU copies from it on its own.

use super::context::Context;
use crate::error::{Error, Result};
use cudarc::driver::sys::{self, CUresult};
use std::sync::Arc;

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
    pub const ALIGN: usize = 256;

    /// At least one byte, pinned for every GPU.
    pub fn new(context: &Arc<Context>, requested: u128) -> Result<Self> {
        let refusal = || Error::OutOfMemory { device: "the host, pinned".into(), requested, free: None, total: None };
        let bytes = isize::try_from(requested).map_err(|_| refusal())?.max(1) as usize;
        let (_current, mut start) = (context.enter()?, std::ptr::null_mut());
        // SAFETY: the context is current.
        match unsafe { sys::cuMemHostAlloc(&mut start, bytes, sys::CU_MEMHOSTALLOC_PORTABLE) } {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY | CUresult::CUDA_ERROR_INVALID_VALUE => return Err(refusal()),
            result => super::library::check("cuMemHostAlloc", result)?,
        }
        assert!(start.addr().is_multiple_of(Self::ALIGN));
        Ok(Self { context: context.clone(), start: start.cast(), bytes })
    }

    /// Memory that kernels of `context` can write, and its address for them.
    pub fn mapped(context: &Arc<Context>, bytes: usize) -> Result<(Self, u64)> {
        let _current = context.enter()?;
        // SAFETY: the context is current. The memory is cached, not write-combined, as the host polls it.
        unsafe {
            let start = cu_get!(cuMemHostAlloc(bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP))?;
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

/// Whether the byte at `address` is pinned, by gpured or by anyone else. A context must be current.
pub fn is_pinned(address: *const u8) -> bool {
    let (attribute, mut kind) = (sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0u32);
    // SAFETY: this attribute is a 32-bit integer. The driver refuses an address that it does not know.
    let known = unsafe { sys::cuPointerGetAttribute((&raw mut kind).cast(), attribute, address.addr() as u64) };
    known == CUresult::CUDA_SUCCESS && kind == sys::CUmemorytype::CU_MEMORYTYPE_HOST as u32
}
