//! A stream, the memory that is allocated in its order, and everything that can be queued on it.

use super::context::{Context, Current};
use super::library::{EARLY_START, LaunchConfig, check};
use crate::error::{Error, Result};
use cudarc::driver::CudaStream;
use cudarc::driver::sys::{self, CUfunction, CUresult, CUstream, CUstreamCaptureStatus};
use std::ffi::c_void;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread::{self, ThreadId};

/// The handle that stands, on each thread, for another stream.
const PER_THREAD_HANDLE: usize = 2;

/// The first driver whose graphs can record a kernel's early start.
const EARLY_START_IN_GRAPHS: u32 = 12_030;

pub struct Stream {
    pub raw: CUstream,
    pub context: Arc<Context>,
    /// Tells apart, in messages, the streams of one GPU.
    label: Option<u64>,
    pub launches: AtomicU64,
    pub allocations: AtomicU64,
    pub compilations: AtomicU64,
    pub cache_hits: AtomicU64,
    held_bytes: AtomicU64,
    /// Whether its device is gone, while it is sure to live on itself.
    is_orphan: AtomicBool,
    /// `None` for a stream of gpured's own, which nothing can capture.
    foreign: Option<Foreign>,
}

/// What is particular to another library's stream.
struct Foreign {
    cudarc: Option<Arc<CudaStream>>,
    /// For a per-thread stream, the only thread that can name it.
    thread: Option<ThreadId>,
    side_stream: OnceLock<Arc<Stream>>,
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
        Ok(Self::of(raw, context, label, None))
    }

    /// # Safety
    /// `raw` is a stream of `context` that `cudarc` keeps alive, or that outlives the result.
    pub unsafe fn adopt(
        raw: CUstream,
        context: Arc<Context>,
        label: u64,
        cudarc: Option<Arc<CudaStream>>,
    ) -> Arc<Self> {
        let thread = (raw.addr() == PER_THREAD_HANDLE).then(|| thread::current().id());
        Self::of(raw, context, Some(label), Some(Foreign { cudarc, thread, side_stream: OnceLock::new() }))
    }

    fn of(raw: CUstream, context: Arc<Context>, label: Option<u64>, foreign: Option<Foreign>) -> Arc<Self> {
        let [launches, allocations, compilations, held_bytes, cache_hits] = Default::default();
        let is_orphan = AtomicBool::new(false);
        Arc::new(Self {
            raw,
            context,
            label,
            launches,
            allocations,
            compilations,
            held_bytes,
            cache_hits,
            is_orphan,
            foreign,
        })
    }

    pub fn can_be_captured(&self) -> bool {
        self.foreign.is_some()
    }

    pub fn cudarc(&self) -> Option<&Arc<CudaStream>> {
        self.foreign.as_ref()?.cudarc.as_ref()
    }

    /// A stream that runs work while this one is being captured.
    pub fn side_stream(&self) -> Result<&Arc<Self>> {
        let side = &self.foreign.as_ref().expect("only another library's stream is captured").side_stream;
        match side.get() {
            Some(side) => Ok(side),
            None => Self::new(self.context.clone(), self.label).map(|new| side.get_or_init(|| new)),
        }
    }

    pub fn and_its_side(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Self>> {
        [self].into_iter().chain(self.foreign.as_ref().and_then(|foreign| foreign.side_stream.get()))
    }

    pub fn held_bytes(self: &Arc<Self>) -> u64 {
        self.and_its_side().map(|stream| stream.held_bytes.load(Relaxed)).sum()
    }

    /// Lets any device free what graphs still hold. A raw stream may not outlive its device, so its share stays.
    pub fn leave_to_others(self: &Arc<Self>) {
        self.and_its_side().for_each(|stream| stream.is_orphan.store(self.cudarc().is_some(), Relaxed));
    }

    /// Another thread's per-thread stream is left to that thread: freeing from here would spoil any capture.
    pub fn is_orphan_in_reach(&self) -> bool {
        self.is_orphan.load(Relaxed) && !self.is_out_of_reach()
    }

    pub fn is_bound_to_a_thread(&self) -> bool {
        self.foreign.as_ref().is_some_and(|foreign| foreign.thread.is_some())
    }

    fn is_out_of_reach(&self) -> bool {
        self.foreign.as_ref().and_then(|foreign| foreign.thread).is_some_and(|home| home != thread::current().id())
    }

    pub fn enter(self: &Arc<Self>) -> Result<Queue<'_>> {
        if self.is_out_of_reach() {
            let reason = format!("{self} is on another thread's per-thread stream; make a device on each thread");
            return Err(Error::Unsupported { reason });
        }
        let (current, idle) = (self.context.enter()?, CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE);
        let mut status = idle;
        if self.can_be_captured() {
            // SAFETY: the stream is alive, and its context is current.
            unsafe { cu!(cuStreamIsCapturing(self.raw, &mut status)) }?;
        }
        Ok(Queue { stream: self, is_capturing: status != idle, _current: current })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.foreign.is_some() {
            return;
        }
        // SAFETY: nothing refers to the stream any more. The driver keeps it until its work has run.
        let _ = self.context.enter().and_then(|_current| unsafe { cu!(cuStreamDestroy_v2(self.raw)) });
    }
}

impl fmt::Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cuda:{} ({}", self.context.ordinal, self.context.model.name)?;
        self.label.map_or(Ok(()), |label| write!(f, ", stream {label}"))?;
        f.write_str(")")
    }
}

/// A loaded kernel. Its module stays loaded as long as its context.
#[derive(Clone, Copy)]
pub struct Kernel(pub CUfunction);

// SAFETY: the driver lets any thread launch a function.
unsafe impl Send for Kernel {}

/// A stream whose context is current on this thread.
pub struct Queue<'a> {
    pub stream: &'a Arc<Stream>,
    /// Whether work goes into a graph. What a graph cannot record is then refused.
    pub is_capturing: bool,
    _current: Current,
}

impl Queue<'_> {
    /// At least one byte, aligned to 256.
    pub fn allocate(&self, bytes: u128) -> Result<Memory> {
        self.refuse_capture("allocate GPU memory")?;
        self.free_released();
        let (stream, mut address) = (self.stream, 0);
        // The driver would take all the memory there is before it gave up, and other threads would find none.
        let size = usize::try_from(bytes).ok().filter(|&size| size <= stream.context.total_bytes);
        let size = size.ok_or_else(|| self.out_of_memory(bytes))?.max(1);
        // SAFETY: the context is current, and the pool and the stream are its own.
        let result = unsafe {
            match stream.context.pool {
                Some(pool) => sys::cuMemAllocFromPoolAsync(&mut address, size, pool, stream.raw),
                None => sys::cuMemAlloc_v2(&mut address, size),
            }
        };
        if result == CUresult::CUDA_ERROR_OUT_OF_MEMORY {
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
        self.refuse_capture("wait for the GPU")?;
        // SAFETY: the stream is alive.
        unsafe { cu!(cuStreamSynchronize(self.stream.raw)) }
    }

    /// # Safety
    /// Both ranges are valid. `from` stays so until the copy has run, unless it is pageable: that is read at once.
    pub unsafe fn copy_in(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        self.refuse_capture("copy from the host")?;
        // SAFETY: the caller's promise.
        if bytes == 0 { Ok(()) } else { unsafe { cu!(cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, self.stream.raw)) } }
    }

    /// Waits for the copy.
    ///
    /// # Safety
    /// Both ranges are valid.
    pub unsafe fn copy_out(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()> {
        self.refuse_capture("wait for the GPU")?;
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
        let starts_early =
            context.model.architecture >= 90 && (!self.is_capturing || context.driver.version >= EARLY_START_IN_GRAPHS);
        let config = LaunchConfig {
            grid: [blocks as u32, 1, 1],
            block: [threads as u32, 1, 1],
            shared_bytes: 0,
            stream: self.stream.raw,
            attributes: &EARLY_START,
            attribute_count: starts_early.into(),
        };
        let mut arguments = [params.as_ptr().cast::<c_void>().cast_mut()];
        // SAFETY: the caller's promise. The driver copies the arguments before it returns.
        let result =
            unsafe { (context.driver.launch_kernel)(&config, kernel.0, arguments.as_mut_ptr(), std::ptr::null_mut()) };
        self.stream.launches.fetch_add(1, Relaxed);
        check("cuLaunchKernel", result)
    }
}

/// GPU memory, freed in its stream's order. Dropped while the stream is being captured, it goes to the graph.
pub struct Memory {
    pub stream: Arc<Stream>,
    pub address: u64,
    pub bytes: usize,
}

impl Memory {
    pub fn clear(queue: &Queue<'_>, memory: &Self) -> Result<()> {
        // SAFETY: this is the whole of the memory.
        unsafe { queue.set_bytes(memory.address, 0, memory.bytes) }
    }

    /// For memory that is idle: from now on it is used and freed in the order of `stream`, which has the same context.
    pub fn moved_to(mut self, stream: &Arc<Stream>) -> Self {
        self.stream.held_bytes.fetch_sub(self.bytes as u64, Relaxed);
        stream.held_bytes.fetch_add(self.bytes as u64, Relaxed);
        self.stream = stream.clone();
        self
    }

    fn free(&self) -> Result<()> {
        let Self { ref stream, address, bytes } = *self;
        if stream.is_out_of_reach() {
            let _current = stream.context.enter()?;
            // SAFETY: the memory is this value's own, and the wait outlasts the work of every stream.
            return unsafe { cu!(cuCtxSynchronize()).and_then(|()| cu!(cuMemFree_v2(address))) };
        }
        let queue = stream.enter()?;
        if queue.is_capturing {
            stream.held_bytes.fetch_add(bytes as u64, Relaxed);
            return queue.keep_with_graph(Arc::new(Self { stream: stream.clone(), address, bytes }));
        }
        // SAFETY: the memory is this value's own, and all work on it is on this stream or in graphs that have run.
        unsafe {
            match stream.context.pool {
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
