//! The pool from which a context's memory comes. It is gpured's own, so that its settings leave other libraries alone.

use crate::error::Result;
use crate::ffi::{self, CUmemoryPool};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The share of a GPU's memory that stays with the pool when freed. The driver's default gives all back at each
/// synchronisation, which makes the next allocation slow.
const KEEPS_ONE_IN: usize = 7;

/// The driver's threshold counts the memory in use too. It follows that in steps of this share of the GPU's.
const STEPS: usize = 64;

pub struct Pool {
    pub raw: CUmemoryPool,
    total_bytes: usize,
    used_bytes: AtomicUsize,
    /// Those for which the threshold is set.
    allowed_for: AtomicUsize,
}

impl Pool {
    /// # Safety
    /// A context of the GPU with that `ordinal` is current.
    pub unsafe fn new(ordinal: usize, total_bytes: usize) -> Result<Self> {
        let settings = ffi::PoolProperties {
            allocation_type: ffi::MEM_ALLOCATION_TYPE_PINNED,
            handle_types: 0,
            location_type: ffi::MEM_LOCATION_TYPE_DEVICE,
            location_id: ordinal as i32,
            rest: [0; 9],
        };
        // SAFETY: the caller's promise.
        let raw = unsafe { cu_get!(cuMemPoolCreate(&settings)) }?;
        let pool = Self { raw, total_bytes, used_bytes: 0.into(), allowed_for: 0.into() };
        pool.allow_for(0).map(|()| pool)
    }

    /// Notes that so many more `bytes` are in use, or fewer. Its context is current.
    #[inline]
    pub fn count(&self, bytes: isize) {
        let used = self.used_bytes.fetch_add(bytes as usize, Relaxed).wrapping_add_signed(bytes);
        if used.abs_diff(self.allowed_for.load(Relaxed)) > self.total_bytes / STEPS {
            // A threshold that is out of date costs only time.
            let _ = self.allow_for(used);
        }
    }

    fn allow_for(&self, used_bytes: usize) -> Result<()> {
        self.allowed_for.store(used_bytes, Relaxed);
        let mut kept = (used_bytes + self.total_bytes / KEEPS_ONE_IN) as u64;
        // SAFETY: the pool is alive, and the threshold is a 64-bit attribute.
        unsafe { cu!(cuMemPoolSetAttribute(self.raw, ffi::MEMPOOL_ATTR_RELEASE_THRESHOLD, (&raw mut kept).cast())) }
    }

    /// Gives its idle memory back to the driver.
    pub fn trim(&self) {
        // SAFETY: the pool is alive.
        let _ = unsafe { cu!(cuMemPoolTrimTo(self.raw, 0)) };
    }
}
