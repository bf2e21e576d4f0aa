//! Host memory that a kernel writes a few results straight into, which saves a copy and a wait for it.

use super::lock;
use super::pinned::PinnedMemory;
use super::status::{self, Status};
use super::stream::Queue;
use crate::error::Result;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

const STATUS_AT: usize = 32;
const VALUE_AT: usize = 64;

/// After this long the call waits for the stream instead, since a kernel that has faulted never signals.
const POLL_FOR: Duration = Duration::from_micros(500);

/// The slots that no call is using.
#[derive(Default)]
pub struct HostSlots(Mutex<Vec<HostSlot>>);

/// A signal, a status and a value.
pub struct HostSlot {
    host: PinnedMemory,
    device: u64,
}

impl HostSlots {
    /// A cleared slot with room for a value of `bytes`.
    pub fn take(&self, queue: &Queue<'_>, bytes: usize) -> Result<HostSlot> {
        let free = lock(&self.0).pop().filter(|slot| slot.host.bytes >= VALUE_AT + bytes);
        let slot = free.map_or_else(|| HostSlot::new(queue, bytes), Ok)?;
        // SAFETY: the slot is at least this long, and no kernel writes to a free one.
        unsafe { slot.host.start.write_bytes(0, VALUE_AT) };
        Ok(slot)
    }

    /// Waits for the kernels that were given `slot`, which may not signal, and hands the address of its value to `read`.
    pub fn finish(&self, queue: &Queue<'_>, slot: HostSlot, signals: bool, read: impl FnOnce(*const u8)) -> Result<()> {
        // SAFETY: the slot starts with an aligned word that only the kernel writes, last of all.
        let signal = unsafe { AtomicU64::from_ptr(slot.host.start.cast()) };
        let start = Instant::now();
        while signal.load(Ordering::Acquire) == 0 {
            if !signals || start.elapsed() > POLL_FOR {
                queue.synchronize()?;
                break;
            }
            std::hint::spin_loop();
        }
        // SAFETY: the kernel is done with the slot, which has a status and a value at these places.
        let (status, value) =
            unsafe { (slot.host.start.add(STATUS_AT).cast::<Status>().read(), slot.host.start.add(VALUE_AT)) };
        let outcome = status::outcome(status).map(|()| read(value));
        lock(&self.0).push(slot);
        outcome
    }
}

impl HostSlot {
    fn new(queue: &Queue<'_>, value_bytes: usize) -> Result<Self> {
        let bytes = (VALUE_AT + value_bytes).next_multiple_of(4096);
        PinnedMemory::mapped(&queue.stream.context, bytes).map(|(host, device)| Self { host, device })
    }

    /// Where the kernel finds the signal, the status and the value.
    pub fn addresses(&self) -> [u64; 3] {
        [0, STATUS_AT, VALUE_AT].map(|offset| self.device + offset as u64)
    }
}
