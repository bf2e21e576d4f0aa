//! A stream, the memory that is allocated in its order, and everything that can be queued on it.

use super::context::{Context, Current};
use super::driver::{EARLY_START, LaunchConfig, check};
use super::kernels::Kernel;
use crate::{Error, Result};
use cudarc::driver::sys::{self, CUresult, CUstream};
use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Stream {
    pub raw: CUstream,
    pub context: Arc<Context>,
    /// Tells apart, in messages, the streams of one GPU.
    label: Option<u64>,
    pub launches: AtomicU64,
    pub allocations: AtomicU64,
    pub compilations: AtomicU64,
    pub held_bytes: AtomicU64,
}

// SAFETY: the driver lets any thread use a stream.
unsafe impl Send for Stream {}
// SAFETY: as above.
unsafe impl Sync for Stream {}

impl Stream {
    pub fn new(context: Arc<Context>, label: Option<u64>) -> Result<Arc<Self>> {
        let _current = context.enter()?;
        // SAFETY: the context is current.
        let raw = unsafe { cu_get!(cuStreamCreate(sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32)) }?;
        let [launches, allocations, compilations, held_bytes] = Default::default();
        Ok(Arc::new(Self { raw, context, label, launches, allocations, compilations, held_bytes }))
    }

    pub fn enter(self: &Arc<Self>) -> Result<Queue<'_>> {
        Ok(Queue { stream: self, _current: self.context.enter()? })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: nothing refers to the stream any more. The driver keeps it until its work has run.
        let _ = self.context.enter().and_then(|_current| unsafe { cu!(cuStreamDestroy_v2(self.raw)) });
    }
}

impl fmt::Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cuda:{} ({}", self.context.ordinal, self.context.name)?;
        self.label.map_or(Ok(()), |label| write!(f, ", stream {label}"))?;
        f.write_str(")")
    }
}

/// A stream whose context is current on this thread.
pub struct Queue<'a> {
    pub stream: &'a Arc<Stream>,
    _current: Current,
}

impl Queue<'_> {
    /// At least one byte, aligned to 256.
    pub fn allocate(&self, bytes: u128) -> Result<Memory> {
        let (stream, mut address) = (self.stream, 0);
        let size = usize::try_from(bytes).ok().filter(|&size| size <= isize::MAX as usize);
        let size = size.ok_or_else(|| self.out_of_memory(bytes))?.max(1);
        // SAFETY: the context is current, and the pool and the stream are its own.
        let result = unsafe {
            match stream.context.pool {
                Some(pool) => sys::cuMemAllocFromPoolAsync(&mut address, size, pool, stream.raw),
                None => sys::cuMemAlloc_v2(&mut address, size),
            }
        };
        // The driver calls a size beyond its address space invalid.
        if matches!(result, CUresult::CUDA_ERROR_OUT_OF_MEMORY | CUresult::CUDA_ERROR_INVALID_VALUE) {
            return Err(self.out_of_memory(bytes));
        }
        check("cuMemAlloc", result)?;
        stream.allocations.fetch_add(1, Relaxed);
        stream.held_bytes.fetch_add(size as u64, Relaxed);
        Ok(Memory { stream: stream.clone(), address, bytes: size })
    }

    fn out_of_memory(&self, requested: u128) -> Error {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the context is current. Trimming gives back what a failed allocation took on its way.
        let known = unsafe {
            if let Some(pool) = self.stream.context.pool {
                let _ = cu!(cuMemPoolTrimTo(pool, 0));
            }
            cu!(cuMemGetInfo_v2(&mut free, &mut total)).is_ok()
        };
        let (free, total) = (known.then_some(free), known.then_some(total));
        Error::OutOfMemory { device: self.stream.to_string(), requested, free, total }
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { cu!(cuStreamSynchronize(self.stream.raw)) }
    }

    /// # Safety
    /// Both ranges are valid. `from` stays so until the copy has run, unless it is pageable: that is read at once.
    pub unsafe fn copy_in(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        if bytes == 0 { Ok(()) } else { unsafe { cu!(cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, self.stream.raw)) } }
    }

    /// Waits for the copy.
    ///
    /// # Safety
    /// Both ranges are valid.
    pub unsafe fn copy_out(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()> {
        if bytes > 0 {
            // SAFETY: the caller's promise, and the wait below.
            unsafe { cu!(cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, self.stream.raw)) }?;
        }
        self.synchronize()
    }

    /// Waits for a plain value.
    ///
    /// # Safety
    /// A `T` lies at `from`.
    pub unsafe fn read<T: bytemuck::Pod>(&self, from: u64) -> Result<T> {
        let mut value = T::zeroed();
        // SAFETY: the caller's promise; any bytes are a `T`.
        unsafe { self.copy_out((&raw mut value).cast(), from, size_of::<T>()) }.map(|()| value)
    }

    /// # Safety
    /// Both ranges are valid, and apart.
    pub unsafe fn copy_within(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { cu!(cuMemcpyDtoDAsync_v2(to, from, bytes, self.stream.raw)) }
    }

    /// # Safety
    /// The range is valid.
    pub unsafe fn set_bytes(&self, to: u64, value: u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { cu!(cuMemsetD8Async(to, value, bytes, self.stream.raw)) }
    }

    /// # Safety
    /// `params` is the kernel's `Params` struct, and with it and this shape the kernel stays within valid memory.
    pub unsafe fn launch(&self, kernel: Kernel, blocks: usize, threads: usize, params: &[u64]) -> Result<()> {
        let context = &self.stream.context;
        let config = LaunchConfig {
            grid: [blocks as u32, 1, 1],
            block: [threads as u32, 1, 1],
            shared_bytes: 0,
            stream: self.stream.raw,
            attributes: &EARLY_START,
            attribute_count: (context.properties.architecture >= 90).into(),
        };
        let mut arguments = [params.as_ptr().cast::<c_void>().cast_mut()];
        // SAFETY: the caller's promise. The driver copies the arguments before it returns.
        let result =
            unsafe { (context.driver.launch_kernel)(&config, kernel.0, arguments.as_mut_ptr(), std::ptr::null_mut()) };
        self.stream.launches.fetch_add(1, Relaxed);
        check("cuLaunchKernel", result)
    }
}

/// GPU memory, freed in its stream's order.
pub struct Memory {
    pub stream: Arc<Stream>,
    pub address: u64,
    pub bytes: usize,
}

impl Drop for Memory {
    fn drop(&mut self) {
        let stream = &self.stream;
        stream.held_bytes.fetch_sub(self.bytes as u64, Relaxed);
        // SAFETY: the memory is this value's own, and all work on it is on this stream.
        let _ = stream.enter().and_then(|queue| unsafe {
            match stream.context.pool {
                Some(_) => cu!(cuMemFreeAsync(self.address, stream.raw)),
                None => queue.synchronize().and_then(|()| cu!(cuMemFree_v2(self.address))),
            }
        });
    }
}
