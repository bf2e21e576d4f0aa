//! The GPU memory of a buffer: its items, and then the status that tells whether they can be trusted.

use super::gpu::Gpu;
use super::status::{self, Status};
use super::stream::{Memory, Queue};
use crate::array::Array;
use crate::error::reserve;
use crate::{Error, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const STATUS_BYTES: usize = size_of::<Status>();

pub struct Allocation {
    /// Shared with the graphs that use it.
    memory: Arc<Memory>,
    item_bytes: usize,
    /// Set by the first call that can fail, and never unset: a captured graph may make that call again. Until then
    /// the status is unused and costs nothing. It changes only while the buffer is borrowed exclusively.
    fallible: AtomicBool,
    /// Whether the bytes between the items and the status have never been written.
    has_raw_padding: AtomicBool,
}

impl Allocation {
    pub fn new(gpu: &Gpu, len: usize, item_size: usize) -> Result<Self> {
        Self::on(&gpu.stream.enter()?, len, item_size)
    }

    pub(super) fn on(queue: &Queue<'_>, len: usize, item_size: usize) -> Result<Self> {
        let bytes = len as u128 * item_size as u128;
        let memory = queue.allocate(bytes.next_multiple_of(16) + STATUS_BYTES as u128).map_err(|mut error| {
            if let Error::OutOfMemory { requested, .. } = &mut error {
                *requested = bytes;
            }
            error
        })?;
        let (fallible, has_raw_padding) = (false.into(), (!bytes.is_multiple_of(16)).into());
        let allocation = Self { memory: Arc::new(memory), item_bytes: bytes as usize, fallible, has_raw_padding };
        if queue.stream.can_be_captured() {
            allocation.clear_status(queue)?;
        }
        Ok(allocation)
    }

    /// A copy of a host array.
    pub(super) fn copy_of(queue: &Queue<'_>, host: Array<'_>) -> Result<Self> {
        let allocation = Self::on(queue, host.len, host.element.size)?;
        allocation.upload(host).map(|()| allocation)
    }

    pub fn address(&self) -> u64 {
        self.memory.address
    }

    /// Under capture, has the graph keep the memory: safe code can replay one of cudarc's after dropping the buffer.
    #[inline]
    pub(super) fn share_with_graph(&self, queue: &Queue<'_>) -> Result<()> {
        if queue.is_capturing && queue.stream.cudarc().is_some() {
            queue.keep_with_graph(self.memory.clone())?;
        }
        Ok(())
    }

    fn status_address(&self) -> u64 {
        self.memory.address + (self.memory.bytes - STATUS_BYTES) as u64
    }

    /// The address of the status, if the items can have failed. By the time a graph runs, any can have.
    pub(super) fn status(&self, queue: &Queue<'_>) -> Option<u64> {
        (self.fallible.load(Relaxed) || queue.is_capturing).then(|| self.status_address())
    }

    /// For a kernel that loads the padding and discards it, which compute-sanitizer would report if it were unwritten.
    #[inline]
    pub(super) fn clear_padding(&self, queue: &Queue<'_>) -> Result<()> {
        if self.has_raw_padding.load(Relaxed) {
            let start = self.address() + self.item_bytes as u64;
            // SAFETY: the padding lies within this allocation.
            unsafe { queue.set_bytes(start, 0, (self.status_address() - start) as usize) }?;
            self.has_raw_padding.store(queue.is_capturing, Relaxed);
        }
        Ok(())
    }

    fn clear_status(&self, queue: &Queue<'_>) -> Result<()> {
        // SAFETY: the status lies within this allocation.
        unsafe { queue.set_bytes(self.status_address(), 0, STATUS_BYTES) }
    }

    /// Gives the address of the status if it is in use, and whether the write must clear it first.
    pub(super) fn begin_write(
        &self,
        queue: &Queue<'_>,
        overwritten_bytes: usize,
        can_fail: bool,
    ) -> Option<(u64, bool)> {
        let is_unwritten = can_fail && !self.fallible.swap(true, Relaxed) && !queue.stream.can_be_captured();
        Some((self.status(queue)?, is_unwritten || overwritten_bytes == self.item_bytes))
    }

    /// Overwrites all the items from a host array of as many, which has been read in full on return.
    pub fn upload(&self, host: Array<'_>) -> Result<()> {
        let (element, queue) = (host.element, self.memory.stream.enter()?);
        assert!(!host.is_on_gpu() && host.len * element.size == self.item_bytes);
        let mut encoded = Vec::new();
        if !element.mirrored {
            encoded = reserve(self.item_bytes)?;
            encoded.resize(self.item_bytes, 0);
            for (index, bytes) in encoded.chunks_exact_mut(element.size).enumerate() {
                // SAFETY: the host array has this item.
                unsafe { (element.encode)(host.pointer::<u8>().add(index * element.host_size), bytes) };
            }
        }
        let from = if element.mirrored { host.pointer::<u8>() } else { encoded.as_ptr() };
        // SAFETY: both sides have `item_bytes` bytes, and the wait below outlasts the copy even from pinned memory.
        unsafe { queue.copy_in(self.address(), from, self.item_bytes) }?;
        queue.synchronize()?;
        self.status(&queue).map_or(Ok(()), |_| self.clear_status(&queue))
    }

    /// Sets every item of a new allocation to `pattern`, by copying what is done so far.
    pub fn fill(&self, pattern: &[u8]) -> Result<()> {
        let (queue, start) = (self.memory.stream.enter()?, self.address());
        let seed = pattern.repeat((self.item_bytes / pattern.len()).min((32 << 10) / pattern.len() + 1));
        let mut done = seed.len();
        // SAFETY: each copy lies within the items, and `seed` is pageable.
        unsafe {
            queue.copy_in(start, seed.as_ptr(), done)?;
            while done < self.item_bytes {
                queue.copy_within(start + done as u64, start, done.min(self.item_bytes - done))?;
                done *= 2;
            }
        }
        Ok(())
    }

    /// Waits for the status, if it is in use.
    pub(super) fn check(&self, queue: &Queue<'_>) -> Result<()> {
        if !self.fallible.load(Relaxed) {
            return Ok(());
        }
        // SAFETY: the status lies within this allocation.
        status::outcome(unsafe { queue.read(self.status_address()) }?)
    }

    /// [`Self::check`], for callers outside the back end.
    pub fn check_now(&self) -> Result<()> {
        self.check(&self.memory.stream.enter()?)
    }

    /// Copies all the items to a host array of as many, unless they have failed.
    ///
    /// # Safety
    /// `host` is writable, and has this allocation's item type.
    pub unsafe fn download(&self, host: Array<'_>) -> Result<()> {
        let (element, queue) = (host.element, self.memory.stream.enter()?);
        assert!(!host.is_on_gpu() && host.len * element.size == self.item_bytes);
        self.check(&queue)?;
        // SAFETY: both sides have `item_bytes` bytes in the device's form, and items that have not failed are valid.
        unsafe {
            if element.mirrored {
                return queue.copy_out(host.pointer(), self.address(), self.item_bytes);
            }
            let mut encoded = reserve::<u8>(self.item_bytes)?;
            queue.copy_out(encoded.as_mut_ptr(), self.address(), self.item_bytes)?;
            host.decode(encoded.as_ptr());
        }
        Ok(())
    }
}
