use super::context::{Context, driver_of};
use super::host_slot::HostSlots;
use super::loans::LoanStatus;
use super::lock;
use super::nvrtc::finish_compiling_before_exit;
use super::ring::RingParts;
use super::scratch::Scratch;
use super::stream::Stream;
use crate::error::Result;
use cudarc::driver::CudaStream;
use cudarc::driver::sys::CUstream;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// What a GPU `Device` is: one stream, with scratch memory of its own.
pub struct Gpu {
    pub stream: Arc<Stream>,
    /// Held while a call queues its launches, so that those of two threads do not mingle.
    pub scratch: Mutex<Scratch>,
    pub host_slots: HostSlots,
    pub spare_ring: Mutex<Option<RingParts>>,
    pub loan_status: LoanStatus,
}

/// Counts of what a GPU [`Device`](crate::Device) has done, for checking that a hot loop does no more than it must.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Kernels launched.
    pub launches: u64,
    /// Allocations of GPU memory.
    pub allocations: u64,
    /// Kernels compiled, or loaded from the cache on disk.
    pub compilations: u64,
    /// Those of `compilations` that came from the cache.
    pub cache_hits: u64,
    /// The bytes of scratch memory held now.
    pub scratch_bytes: u64,
    /// The bytes of GPU memory held now: buffers, scratch, and what running calls use.
    pub held_bytes: u64,
}

fn new_label() -> u64 {
    static STREAMS: AtomicU64 = AtomicU64::new(1);
    STREAMS.fetch_add(1, Relaxed)
}

impl Gpu {
    /// The process's own device for GPU `ordinal`.
    pub fn shared(ordinal: usize) -> Result<Arc<Self>> {
        static SHARED: Mutex<BTreeMap<usize, Arc<Gpu>>> = Mutex::new(BTreeMap::new());
        finish_compiling_before_exit();
        let mut shared = lock(&SHARED);
        if let Some(gpu) = shared.get(&ordinal) {
            return Ok(gpu.clone());
        }
        let gpu = Self::on(Stream::new(Arc::new(Context::primary(ordinal)?), None)?);
        shared.insert(ordinal, gpu.clone());
        Ok(gpu)
    }

    pub fn with_new_stream(&self) -> Result<Arc<Self>> {
        Stream::new(self.stream.context.clone(), Some(new_label())).map(Self::on)
    }

    /// A device on another library's stream. On a primary context it shares the kernels of [`Self::shared`].
    ///
    /// # Safety
    /// `raw` is `cudarc`'s stream, or one that outlives the result, as does its context.
    pub unsafe fn adopt(raw: CUstream, cudarc: Option<&Arc<CudaStream>>) -> Result<Arc<Self>> {
        driver_of(0)?;
        finish_compiling_before_exit();
        // SAFETY: the driver is loaded, and the caller vouches for the stream and its context.
        unsafe {
            let mut context = cudarc.map_or(std::ptr::null_mut(), |stream| stream.context().cu_ctx());
            if context.is_null() {
                cu!(cuStreamGetCtx(raw, &mut context))?;
            }
            let primary = |ordinal| Self::shared(ordinal).map(|shared| shared.stream.context.clone());
            let context = Context::adopt(context, cudarc.cloned(), primary)?;
            Ok(Self::on(Stream::adopt(raw, context, new_label(), cudarc.cloned())))
        }
    }

    fn on(stream: Arc<Stream>) -> Arc<Self> {
        let (scratch, host_slots, spare_ring, loan_status) = Default::default();
        Arc::new(Self { stream, scratch, host_slots, spare_ring, loan_status })
    }

    pub fn synchronize(&self) -> Result<()> {
        let queue = self.stream.enter()?;
        queue.synchronize()?;
        queue.free_released();
        let _no_launches = lock(&self.scratch);
        self.loan_status.take(&queue)
    }

    /// As [`Self::synchronize`], but only if a call that could fail has had a borrowed output since the last time.
    #[cfg(feature = "candle-0_11-cuda")]
    pub fn take_new_loan_failure(&self) -> Result<()> {
        if self.loan_status.is_new.swap(false, Relaxed) { self.synchronize() } else { Ok(()) }
    }

    #[cfg(feature = "cudarc-0_19")]
    pub fn cudarc(&self) -> Option<&Arc<CudaStream>> {
        self.stream.cudarc()
    }

    /// Fails if the stream is being captured, in which a call cannot do `what`.
    #[cfg(feature = "cudarc-0_19")]
    pub fn refuse_capture(&self, what: &str) -> Result<()> {
        self.stream.enter()?.refuse_capture(what)
    }

    pub fn is_bound_to_a_thread(&self) -> bool {
        self.stream.is_bound_to_a_thread()
    }

    pub fn counters(&self) -> Counters {
        Counters {
            launches: self.stream.launches.load(Relaxed),
            allocations: self.stream.allocations.load(Relaxed),
            compilations: self.stream.compilations.load(Relaxed),
            held_bytes: self.stream.held_bytes(),
            cache_hits: self.stream.cache_hits.load(Relaxed),
            scratch_bytes: lock(&self.scratch).bytes() as u64,
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.stream.leave_to_others();
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stream.fmt(f)
    }
}
