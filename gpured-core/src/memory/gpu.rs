use super::borrowed_outputs::BorrowedOutputs;
use crate::error::Result;
use gpured_driver::{Context, HostSlots, Properties, Scratch, SpareRing, Stream, lock};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// What a GPU `Device` is: one stream, with scratch memory of its own.
pub struct Gpu {
    pub stream: Arc<Stream>,
    /// Held while a call queues its launches, so that those of two threads do not mingle.
    pub scratch: Mutex<Scratch>,
    pub host_slots: HostSlots,
    pub spare_ring: SpareRing,
    pub borrowed_outputs: BorrowedOutputs,
}

/// Counts of what a GPU [`Device`](crate::Device) has done, for checking that a hot loop does no more than it must.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Kernels launched.
    pub launches: u64,
    /// Allocations of GPU memory.
    pub allocations: u64,
    /// Kernels compiled, or loaded from the cache on disk or a [`KernelBundle`](crate::KernelBundle).
    pub compilations: u64,
    /// Those of `compilations` that came from the cache or a bundle.
    pub cache_hits: u64,
    /// The bytes of scratch memory held now.
    pub scratch_bytes: u64,
    /// The bytes of GPU memory held now: buffers, scratch, and what running calls use.
    pub held_bytes: u64,
}

impl Gpu {
    /// The process's own device for GPU `ordinal`.
    pub fn shared(ordinal: usize) -> Result<Arc<Self>> {
        static SHARED: Mutex<BTreeMap<usize, Arc<Gpu>>> = Mutex::new(BTreeMap::new());
        let (context, mut shared) = (Context::primary(ordinal)?, lock(&SHARED));
        if let Some(gpu) = shared.get(&ordinal) {
            return Ok(gpu.clone());
        }
        Ok(shared.entry(ordinal).or_insert(Self::on(Stream::new(context)?)).clone())
    }

    pub fn on(stream: Arc<Stream>) -> Arc<Self> {
        let (scratch, host_slots, spare_ring, borrowed_outputs) = Default::default();
        Arc::new(Self { stream, scratch, host_slots, spare_ring, borrowed_outputs })
    }

    #[inline]
    pub fn properties(&self) -> Properties {
        self.stream.context().properties()
    }

    /// Whether a kernel that a call needs may be neither shipped nor compiled. It is so only with a bundle installed.
    #[inline]
    pub fn may_lack_kernels(&self) -> bool {
        !self.stream.context().has_found_nvrtc()
    }

    /// Whether it has only the kernels that were shipped.
    pub fn lacks_nvrtc(&self) -> bool {
        self.stream.context().lacks_nvrtc()
    }

    pub fn synchronize(&self) -> Result<()> {
        let queue = self.stream.enter()?;
        queue.synchronize()?;
        queue.free_released();
        let _no_launches = lock(&self.scratch);
        self.borrowed_outputs.take_failure(&queue)
    }

    /// As [`Self::synchronize`], but only if a call that could fail has had a borrowed output since the last time.
    #[cfg(feature = "candle-0_11-cuda")]
    pub fn take_new_failure(&self) -> Result<()> {
        if self.borrowed_outputs.has_new_writer.swap(false, Relaxed) { self.synchronize() } else { Ok(()) }
    }

    pub fn counters(&self) -> Counters {
        let statistics = self.stream.statistics();
        Counters {
            launches: statistics.launches.load(Relaxed),
            allocations: statistics.allocations.load(Relaxed),
            compilations: statistics.compilations.load(Relaxed),
            cache_hits: statistics.cache_hits.load(Relaxed),
            scratch_bytes: lock(&self.scratch).bytes() as u64,
            held_bytes: self.stream.held_bytes(),
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.stream.leave_to_others();
    }
}
