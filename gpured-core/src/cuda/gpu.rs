use super::context::Context;
use super::host_slot::HostSlots;
use super::ring::RingParts;
use super::scratch::Scratch;
use super::stream::Stream;
use crate::{Counters, Result};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What a GPU `Device` is: one stream, with scratch memory of its own.
pub struct Gpu {
    pub(super) stream: Arc<Stream>,
    /// Held while a call queues its launches, so that those of two threads do not mingle.
    pub(super) scratch: Mutex<Scratch>,
    pub(super) host_slots: HostSlots,
    pub(super) spare_ring: Mutex<Option<RingParts>>,
}

/// None of the back end's locks guards state that a panic can leave half changed.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Gpu {
    /// The process's own device for GPU `ordinal`.
    pub fn shared(ordinal: usize) -> Result<Arc<Self>> {
        static SHARED: Mutex<BTreeMap<usize, Arc<Gpu>>> = Mutex::new(BTreeMap::new());
        let mut shared = lock(&SHARED);
        if let Some(gpu) = shared.get(&ordinal) {
            return Ok(gpu.clone());
        }
        let gpu = Self::on(Stream::new(Arc::new(Context::primary(ordinal)?), None)?);
        shared.insert(ordinal, gpu.clone());
        Ok(gpu)
    }

    pub fn with_new_stream(&self) -> Result<Arc<Self>> {
        static STREAMS: AtomicU64 = AtomicU64::new(1);
        Stream::new(self.stream.context.clone(), Some(STREAMS.fetch_add(1, Relaxed))).map(Self::on)
    }

    fn on(stream: Arc<Stream>) -> Arc<Self> {
        Arc::new(Self {
            stream,
            scratch: Mutex::default(),
            host_slots: HostSlots::default(),
            spare_ring: Mutex::default(),
        })
    }

    pub fn synchronize(&self) -> Result<()> {
        self.stream.enter()?.synchronize()
    }

    pub fn counters(&self) -> Counters {
        Counters {
            launches: self.stream.launches.load(Relaxed),
            allocations: self.stream.allocations.load(Relaxed),
            compilations: self.stream.compilations.load(Relaxed),
            held_bytes: self.stream.held_bytes.load(Relaxed),
            scratch_bytes: lock(&self.scratch).bytes() as u64,
        }
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stream.fmt(f)
    }
}
