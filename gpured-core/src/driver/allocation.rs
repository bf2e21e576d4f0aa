//! The GPU memory of a buffer: its items, and then the status that tells whether they can be trusted.

use super::gpu::Gpu;
use super::status::{self, Status};
use super::stream::{Memory, Queue};
use crate::error::{Error, Result};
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

    pub fn on(queue: &Queue<'_>, len: usize, item_size: usize) -> Result<Self> {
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

    pub fn address(&self) -> u64 {
        self.memory.address
    }

    /// Under capture, has the graph keep the memory: safe code can replay one of cudarc's after dropping the buffer.
    #[inline]
    pub fn share_with_graph(&self, queue: &Queue<'_>) -> Result<()> {
        if queue.is_capturing && queue.stream.cudarc().is_some() {
            queue.keep_with_graph(self.memory.clone())?;
        }
        Ok(())
    }

    fn status_address(&self) -> u64 {
        self.memory.address + (self.memory.bytes - STATUS_BYTES) as u64
    }

    /// The address of the status, if the items can have failed. By the time a graph runs, any can have.
    pub fn status(&self, queue: &Queue<'_>) -> Option<u64> {
        (self.fallible.load(Relaxed) || queue.is_capturing).then(|| self.status_address())
    }

    /// For a kernel that loads the padding and discards it, which compute-sanitizer would report if it were unwritten.
    #[inline]
    pub fn clear_padding(&self, queue: &Queue<'_>) -> Result<()> {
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
    pub fn begin_write(&self, queue: &Queue<'_>, overwritten_bytes: usize, can_fail: bool) -> Option<(u64, bool)> {
        let is_unwritten = can_fail && !self.fallible.swap(true, Relaxed) && !queue.stream.can_be_captured();
        Some((self.status(queue)?, is_unwritten || overwritten_bytes == self.item_bytes))
    }

    /// Overwrites all the items, and waits until they have been read.
    ///
    /// # Safety
    /// `from` is valid for `bytes` bytes, which are items of this allocation's type.
    pub unsafe fn write(&self, from: *const u8, bytes: usize) -> Result<()> {
        assert_eq!(bytes, self.item_bytes);
        let queue = self.memory.stream.enter()?;
        // SAFETY: both sides have that many bytes, and the wait below outlasts the copy even from pinned memory.
        unsafe { queue.copy_in(self.address(), from, bytes) }?;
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
    pub fn check(&self, queue: &Queue<'_>) -> Result<()> {
        if !self.fallible.load(Relaxed) {
            return Ok(());
        }
        // SAFETY: the status lies within this allocation.
        status::outcome(unsafe { queue.read(self.status_address()) }?)
    }

    /// [`Self::check`], for a caller that has no queue.
    pub fn check_now(&self) -> Result<()> {
        self.check(&self.memory.stream.enter()?)
    }

    /// Copies all the items to the host, unless they have failed.
    ///
    /// # Safety
    /// `to` has room for `bytes` bytes.
    pub unsafe fn read(&self, to: *mut u8, bytes: usize) -> Result<()> {
        assert_eq!(bytes, self.item_bytes);
        let queue = self.memory.stream.enter()?;
        self.check(&queue)?;
        // SAFETY: both sides have that many bytes.
        unsafe { queue.copy_out(to, self.address(), bytes) }
    }
}
