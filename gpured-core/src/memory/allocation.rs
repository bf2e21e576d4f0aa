//! The GPU memory of a buffer: its items, padding up to a multiple of 16 bytes, and then the status that tells whether
//! the items can be trusted.

use super::status;
use crate::error::Result;
use gpured_driver::{self as driver, DeviceSlice, HostBytes, Memory, Queue, SharedMemory};
use gpured_kernels::Status;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const STATUS_BYTES: usize = size_of::<Status>();

pub struct Allocation {
    /// Shared with the graphs that use it.
    memory: SharedMemory,
    item_bytes: usize,
    /// Set by the first call that can fail, and never unset: a captured graph may make that call again. Until then
    /// the status is unused and costs nothing. It changes only while the buffer is borrowed exclusively.
    fallible: AtomicBool,
    /// Whether the status, and the padding, have never been written.
    has_raw_status: AtomicBool,
    has_raw_padding: AtomicBool,
}

impl Allocation {
    pub fn new(queue: &Queue<'_>, len: usize, item_size: usize) -> Result<Self> {
        let allocation = Self::for_results(queue, len, item_size)?;
        allocation.ready_for_capture().map(|()| allocation)
    }

    /// One whose status the kernel that writes it can clear, which saves a launch. It is not yet
    /// [ready for capture](Self::ready_for_capture).
    pub fn for_results(queue: &Queue<'_>, len: usize, item_size: usize) -> Result<Self> {
        Self::in_memory(queue, len as u128 * item_size as u128, Memory::new)
    }

    /// One that is dropped before its call returns. Under capture the graph gets it then, and uses it in every replay.
    pub fn temporary(queue: &Queue<'_>, len: usize, item_size: usize) -> Result<Self> {
        if !queue.is_capturing() {
            return Self::for_results(queue, len, item_size);
        }
        let zeroed = Self::in_memory(queue, len as u128 * item_size as u128, |queue, bytes| queue.zeroed(bytes))?;
        Ok(Self { has_raw_status: false.into(), ..zeroed })
    }

    fn in_memory(
        queue: &Queue<'_>,
        bytes: u128,
        allocate: fn(&Queue<'_>, u128) -> driver::Result<Memory>,
    ) -> Result<Self> {
        let memory = allocate(queue, bytes.next_multiple_of(16) + STATUS_BYTES as u128).map_err(|mut error| {
            if let driver::Error::OutOfMemory { requested, .. } = &mut error {
                *requested = bytes;
            }
            error
        })?;
        let (fallible, has_raw_status, has_raw_padding) =
            (false.into(), true.into(), (!bytes.is_multiple_of(16)).into());
        Ok(Self {
            memory: SharedMemory::new(memory),
            item_bytes: bytes as usize,
            fallible,
            has_raw_status,
            has_raw_padding,
        })
    }

    /// A graph reads the status of every input, so one on a stream that can be captured must have been written.
    #[inline]
    pub fn ready_for_capture(&self) -> Result<()> {
        if self.memory.handle().stream().can_be_captured() && self.take_raw_status() {
            self.queue()?.fill(self.status_record(), 0)?;
        }
        Ok(())
    }

    /// Whether the status has never been written, which the caller must then see to.
    #[inline]
    fn take_raw_status(&self) -> bool {
        self.has_raw_status.load(Relaxed) && self.has_raw_status.swap(false, Relaxed)
    }

    /// A queue on the stream that it belongs to.
    pub fn queue(&self) -> Result<Queue<'_>> {
        Ok(self.memory.handle().stream().enter()?)
    }

    #[inline]
    pub fn items(&self) -> DeviceSlice<'_> {
        self.memory.slice().part(0..self.item_bytes)
    }

    #[inline]
    fn status_record(&self) -> DeviceSlice<'_> {
        let whole = self.memory.slice();
        whole.part(whole.bytes() - STATUS_BYTES..whole.bytes())
    }

    /// Under capture, has the graph keep the memory: safe code can replay a lender's graph after dropping the buffer.
    #[inline]
    pub fn share_with_graph(&self, queue: &Queue<'_>) -> Result<()> {
        if queue.is_capturing() && queue.stream().lender().is_some() {
            queue.keep_with_graph(self.memory.handle().clone())?;
        }
        Ok(())
    }

    #[inline]
    pub fn is_fallible(&self) -> bool {
        self.fallible.load(Relaxed)
    }

    #[inline]
    pub fn has_raw_padding(&self) -> bool {
        self.has_raw_padding.load(Relaxed)
    }

    /// The status, if the items can have failed. By the time a graph runs, any can have.
    #[inline]
    pub fn status(&self, queue: &Queue<'_>) -> Option<DeviceSlice<'_>> {
        (self.is_fallible() || queue.is_capturing()).then(|| self.status_record())
    }

    /// For a kernel that loads the padding and discards it, which compute-sanitizer would report if it were unwritten.
    #[inline]
    pub fn clear_padding(&self, queue: &Queue<'_>) -> Result<()> {
        if self.has_raw_padding() {
            queue.fill(self.memory.slice().part(self.item_bytes..self.item_bytes.next_multiple_of(16)), 0)?;
            self.has_raw_padding.store(queue.is_capturing(), Relaxed);
        }
        Ok(())
    }

    /// Gives the status if it is or may come to be in use, and whether it must be cleared for this write. That is
    /// so if it has never been written, or if the write replaces all the items that an earlier failure was about.
    #[inline]
    pub fn begin_write(
        &self,
        queue: &Queue<'_>,
        overwritten_bytes: usize,
        can_fail: bool,
    ) -> Option<(DeviceSlice<'_>, bool)> {
        if can_fail {
            self.fallible.store(true, Relaxed);
        }
        if (can_fail || queue.stream().can_be_captured()) && self.take_raw_status() {
            return Some((self.status_record(), true));
        }
        Some((self.status(queue)?, overwritten_bytes == self.item_bytes))
    }

    /// Sets all the items from their device forms, which clears a failure. It waits until they have been read.
    pub fn overwrite(&self, queue: &Queue<'_>, items: HostBytes<'_>) -> Result<()> {
        queue.upload(self.items(), items)?;
        Ok(self.status(queue).map_or(Ok(()), |status| queue.fill(status, 0))?)
    }

    /// Sets every item of a new allocation to `pattern`. Unless the driver can do that, it uploads the first few, and then
    /// doubles what is done.
    pub fn fill(&self, queue: &Queue<'_>, pattern: &[u8]) -> Result<()> {
        const SEED_BYTES: usize = 32 << 10;
        let (bytes, word) = (pattern.repeat(4), std::array::from_fn(|place| pattern[place % pattern.len()]));
        if bytes.chunks(4).all(|other| other == word) {
            let words = self.memory.slice().part(0..self.item_bytes.next_multiple_of(4));
            return Ok(queue.fill_words(words, u32::from_le_bytes(word))?);
        }
        let seed = pattern.repeat((self.item_bytes / pattern.len()).min(SEED_BYTES / pattern.len() + 1));
        let (items, mut done) = (self.items(), seed.len());
        queue.upload_shared(items.part(0..done), Arc::new(seed))?;
        while done < self.item_bytes {
            let more = done.min(self.item_bytes - done);
            queue.copy(items.part(done..done + more), items.part(0..more))?;
            done += more;
        }
        Ok(())
    }

    /// The address of the items, for a new owner to free. `None` if a graph shares them.
    #[cfg(feature = "cudarc-0_19")]
    pub fn disown(self) -> Option<u64> {
        self.memory.into_inner().map(Memory::disown)
    }

    /// Whether a graph uses it too.
    #[cfg(feature = "cudarc-0_19")]
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(self.memory.handle()) > 1
    }

    /// Waits for the status, if it is in use.
    pub fn check(&self, queue: &Queue<'_>) -> Result<()> {
        if self.is_fallible() { status::outcome(queue.read(self.status_record())?) } else { Ok(()) }
    }
}
