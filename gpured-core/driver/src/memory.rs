//! GPU memory, allocated and freed in a stream's order.

use crate::error::{Error, Result};
use crate::ffi::{self, CUresult};
use crate::library::check;
use crate::pool::Pool;
use crate::slice::DeviceSlice;
use crate::stream::{Queue, Stream};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// GPU memory, freed in its stream's order. Dropped while the stream is being captured, it goes to the graph.
pub struct Memory {
    stream: Arc<Stream>,
    address: u64,
    bytes: usize,
}

impl Memory {
    /// At least one byte, aligned to 256.
    pub fn new(queue: &Queue<'_>, bytes: u128) -> Result<Self> {
        queue.refuse_capture("allocate GPU memory")?;
        queue.free_released();
        let (stream, mut address) = (queue.stream, 0);
        // The driver would take all the memory there is before it gave up, and other threads would find none.
        let size = usize::try_from(bytes).ok().filter(|&size| size <= stream.context.total_bytes);
        let size = size.ok_or_else(|| out_of_memory(queue, bytes))?.max(1);
        // SAFETY: the context is current, and the pool and the stream are its own.
        let result = unsafe {
            match &stream.context.pool {
                Some(pool) => cu_raw!(cuMemAllocFromPoolAsync(&mut address, size, pool.raw, stream.raw)),
                None => cu_raw!(cuMemAlloc_v2(&mut address, size)),
            }
        };
        if result == ffi::ERROR_OUT_OF_MEMORY {
            return Err(out_of_memory(queue, bytes));
        }
        check("cuMemAlloc", result)?;
        stream.context.pool.iter().for_each(|pool| pool.count(size as isize));
        stream.statistics.allocations.fetch_add(1, Relaxed);
        Ok(Self::held_by(stream, address, size))
    }

    fn held_by(stream: &Arc<Stream>, address: u64, bytes: usize) -> Self {
        stream.held_bytes.fetch_add(bytes as u64, Relaxed);
        Self { stream: stream.clone(), address, bytes }
    }

    /// The stream in whose order it is used.
    #[inline]
    pub fn stream(&self) -> &Arc<Stream> {
        &self.stream
    }

    /// All of it.
    #[inline]
    pub fn slice(&self) -> DeviceSlice<'_> {
        // SAFETY: the memory is this value's own, and is freed only after the work that is queued by then.
        unsafe { DeviceSlice::from_raw(self.address, self.bytes) }
    }

    /// For memory that is idle: from now on it is used and freed in the order of `stream`, which has the same context.
    pub(crate) fn moved_to(mut self, stream: &Arc<Stream>) -> Self {
        self.stream.held_bytes.fetch_sub(self.bytes as u64, Relaxed);
        stream.held_bytes.fetch_add(self.bytes as u64, Relaxed);
        self.stream = stream.clone();
        self
    }

    /// Gives its address to a new owner, who frees it in this stream's order if the GPU has pools, and else after a wait.
    pub fn disown(self) -> u64 {
        let this = ManuallyDrop::new(self);
        // SAFETY: the field is read once, and `this` is never dropped.
        let stream = unsafe { std::ptr::read(&this.stream) };
        stream.held_bytes.fetch_sub(this.bytes as u64, Relaxed);
        if let (Some(pool), Ok(_current)) = (&stream.context.pool, stream.context.enter()) {
            pool.count(-(this.bytes as isize));
        }
        this.address
    }

    fn free(&self) -> Result<()> {
        let Self { ref stream, address, bytes } = *self;
        let count = || stream.context.pool.iter().for_each(|pool| pool.count(-(bytes as isize)));
        if stream.is_out_of_reach() {
            let _current = stream.context.enter()?;
            count();
            // SAFETY: the memory is this value's own, and the wait outlasts the work of every stream.
            return unsafe { cu!(cuCtxSynchronize()).and_then(|()| cu!(cuMemFree_v2(address))) };
        }
        let queue = stream.enter()?;
        if queue.is_capturing() {
            return queue.keep_with_graph(Arc::new(Self::held_by(stream, address, bytes)));
        }
        count();
        // SAFETY: the memory is this value's own, and all work on it is on this stream or in graphs that have run.
        unsafe {
            match &stream.context.pool {
                Some(_) => cu!(cuMemFreeAsync(address, stream.raw)),
                None => queue.synchronize().and_then(|()| cu!(cuMemFree_v2(address))),
            }
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.stream.held_bytes.fetch_sub(self.bytes as u64, Relaxed);
        let _ = self.free();
    }
}

/// Memory that graphs can keep too. It holds its range itself, so that listing many buffers takes no cache miss for each.
pub struct SharedMemory {
    memory: Arc<Memory>,
    address: u64,
    bytes: usize,
}

impl SharedMemory {
    /// With no other owner yet.
    pub fn new(memory: Memory) -> Self {
        Self { address: memory.address, bytes: memory.bytes, memory: Arc::new(memory) }
    }

    /// All of it.
    #[inline]
    pub fn slice(&self) -> DeviceSlice<'_> {
        // SAFETY: it is the range of `memory`, which never changes, and this value is one of that memory's owners.
        unsafe { DeviceSlice::from_raw(self.address, self.bytes) }
    }

    /// What each of its owners holds.
    #[inline]
    pub fn handle(&self) -> &Arc<Memory> {
        &self.memory
    }

    /// The memory, if it has no other owner.
    pub fn into_inner(self) -> Option<Memory> {
        Arc::into_inner(self.memory)
    }
}

/// Makes the driver call `call`, which may need GPU memory outside the pool: about `bytes`, where that is known.
///
/// Freed buffers stay in the pool, out of its reach, so if it finds none it gets those and a second try.
#[inline]
pub(crate) fn with_room(
    queue: &Queue<'_>,
    name: &'static str,
    mut call: impl FnMut() -> CUresult,
    bytes: impl FnOnce() -> usize,
) -> Result<()> {
    let mut result = call();
    // Under capture nothing can wait, and the failure has ended the capture anyway.
    if result == ffi::ERROR_OUT_OF_MEMORY && queue.synchronize().is_ok() {
        trim_pool(queue);
        result = call();
    }
    if result == ffi::ERROR_OUT_OF_MEMORY { Err(out_of_memory(queue, bytes() as u128)) } else { check(name, result) }
}

fn trim_pool(queue: &Queue<'_>) {
    queue.stream.context.pool.iter().for_each(Pool::trim);
}

fn out_of_memory(queue: &Queue<'_>, requested: u128) -> Error {
    let (mut free, mut total) = (0, 0);
    // A failed allocation may have taken memory into the pool on its way.
    trim_pool(queue);
    // SAFETY: the context is current.
    let known = unsafe { cu!(cuMemGetInfo_v2(&mut free, &mut total)) }.is_ok();
    let (free, total) = (known.then_some(free), known.then_some(total));
    Error::OutOfMemory { device: queue.stream.to_string(), requested, free, total }
}
