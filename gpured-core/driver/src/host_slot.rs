//! Host memory that a kernel writes a few results straight into, which saves a copy and a wait for it.

use crate::error::Result;
use crate::lock;
use crate::pinned::PinnedMemory;
use crate::stream::Queue;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

const SIGNAL_AT: usize = 0;
const STATUS: Range<usize> = 32..64;
const VALUES_AT: usize = STATUS.end;

/// After this long the call waits for the stream instead, since a kernel that has faulted never signals.
const POLL_FOR: Duration = Duration::from_micros(500);

/// Under Windows' display driver model a launch may wait in a batch, which polling memory would never send.
const BATCHES_LAUNCHES: bool = cfg!(windows);

/// The slots of one stream that no call is using.
#[derive(Default)]
pub struct HostSlots(Mutex<Vec<HostSlot>>);

/// A signal, a status and some values.
pub struct HostSlot {
    host: PinnedMemory,
    address: u64,
}

impl HostSlots {
    /// A slot with room for `bytes` of values, whose signal and status are zero.
    #[inline]
    pub fn take(&self, queue: &Queue<'_>, bytes: usize) -> Result<HostSlot> {
        let free = lock(&self.0).pop().filter(|slot| slot.host.bytes >= VALUES_AT + bytes);
        let slot = free.map_or_else(|| HostSlot::new(queue, bytes), Ok)?;
        // SAFETY: the slot is at least this long, and no kernel writes to a free one.
        unsafe { slot.host.start.write_bytes(0, VALUES_AT) };
        Ok(slot)
    }

    /// Waits for the kernels that were given `slot`, and hands its status and its values to `read`.
    ///
    /// With `signals`, the last thing that they do is to set its signal, which is quicker to see than their end.
    #[inline]
    pub fn finish<R>(
        &self,
        queue: &Queue<'_>,
        slot: HostSlot,
        signals: bool,
        read: impl FnOnce(&[u8], &[u8]) -> R,
    ) -> Result<R> {
        // SAFETY: the slot starts with an aligned word that only a kernel writes.
        let signal = unsafe { AtomicU64::from_ptr(slot.host.start.cast()) };
        // SAFETY: the stream is alive. The answer does not matter, only that the driver sends what it holds.
        let flush = || _ = unsafe { cu_raw!(cuStreamQuery(queue.stream.raw)) };
        if !(signals && poll(signal, BATCHES_LAUNCHES.then_some(flush))) {
            queue.synchronize()?;
        }
        // SAFETY: the kernels are done with the slot, all of whose bytes `new` initialised.
        let bytes = unsafe { std::slice::from_raw_parts(slot.host.start, slot.host.bytes) };
        let outcome = read(&bytes[STATUS], &bytes[VALUES_AT..]);
        lock(&self.0).push(slot);
        Ok(outcome)
    }
}

/// Whether `signal` is set within `POLL_FOR`.
#[inline]
fn poll(signal: &AtomicU64, flush: Option<impl FnOnce()>) -> bool {
    flush.into_iter().for_each(|flush| flush());
    let start = Instant::now();
    while signal.load(Ordering::Acquire) == 0 {
        if start.elapsed() > POLL_FOR {
            return false;
        }
        std::hint::spin_loop();
    }
    true
}

impl HostSlot {
    fn new(queue: &Queue<'_>, value_bytes: usize) -> Result<Self> {
        let (host, address) =
            PinnedMemory::mapped(&queue.stream.context, (VALUES_AT + value_bytes).next_multiple_of(4096))?;
        // SAFETY: this is the whole of the memory.
        unsafe { host.start.write_bytes(0, host.bytes) };
        Ok(Self { host, address })
    }

    /// Where a kernel finds the signal, the status and the values.
    #[inline]
    pub fn addresses(&self) -> [u64; 3] {
        [SIGNAL_AT, STATUS.start, VALUES_AT].map(|offset| self.address + offset as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_that_waits_in_a_batch_is_seen_only_after_a_flush() {
        let signal = AtomicU64::new(0);
        assert!(!poll(&signal, None::<fn()>));
        assert!(poll(&signal, Some(|| signal.store(1, Ordering::Release))));
    }
}
