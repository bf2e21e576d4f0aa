//! Slots that host data takes in turn on its way to kernels: while the host fills one, another is copied, on a stream
//! of its own, and kernels read a third.

use super::lock;
use super::pinned::{PinnedMemory, is_pinned};
use super::stream::{Queue, Stream};
use crate::error::Result;
use cudarc::driver::sys::{CUevent, CUevent_flags};
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};

pub const RING_SLOTS: usize = 3;

/// What a device keeps from one streamed call to the next, as pinning memory is slow.
pub struct RingParts {
    copies: Arc<Stream>,
    copied: Event,
    slots: Vec<Slot>,
}

struct Slot {
    staging: Option<PinnedMemory>,
    /// Follows the last use of the slot's GPU memory.
    free: Event,
}

impl RingParts {
    fn new(stream: &Stream) -> Result<Self> {
        let copies = Stream::new(stream.context.clone(), None)?;
        let slot = |_| Ok(Slot { staging: None, free: Event::new(&copies)? });
        Ok(Self { slots: (0..RING_SLOTS).map(slot).collect::<Result<_>>()?, copied: Event::new(&copies)?, copies })
    }
}

pub struct Ring<'a> {
    stream: &'a Arc<Stream>,
    /// Where the parts come from, and go back to.
    spare: &'a Mutex<Option<RingParts>>,
    /// `None` only while it is dropped.
    parts: Option<RingParts>,
    address: u64,
    slot_bytes: usize,
    turns: usize,
}

impl<'a> Ring<'a> {
    /// # Safety
    /// `address` is memory of `stream` with a slot for each turn that will be taken, up to `RING_SLOTS`. It and
    /// all that is sent outlive the ring, which is not forgotten.
    pub unsafe fn new(
        stream: &'a Arc<Stream>,
        spare: &'a Mutex<Option<RingParts>>,
        address: u64,
        slot_bytes: usize,
    ) -> Result<Self> {
        let kept = lock(spare).take();
        let (parts, queue) = (kept.map_or_else(|| RingParts::new(stream), Ok)?, stream.enter()?);
        // Memory that is allocated in a stream's order may be in use until the stream gets there.
        parts.slots.iter().try_for_each(|slot| slot.free.record(&queue))?;
        Ok(Self { stream, spare, parts: Some(parts), address, slot_bytes, turns: 0 })
    }

    /// Waits until the next slot is free.
    pub fn next_turn(&mut self) -> Result<Turn<'_>> {
        let (index, bytes) = (self.turns % RING_SLOTS, self.slot_bytes);
        let RingParts { copies, copied, slots } = self.parts.as_mut().expect("the ring is alive");
        let (_queue, slot) = (copies.enter()?, &mut slots[index]);
        self.turns += 1;
        // SAFETY: the event is alive, and its context is current.
        unsafe { cu!(cuEventSynchronize(slot.free.raw)) }?;
        Ok(Turn { stream: self.stream, copies, copied, slot, address: self.address + (index * bytes) as u64, bytes })
    }
}

impl Drop for Ring<'_> {
    /// Waits for the copies, after an error or a panic too.
    fn drop(&mut self) {
        let drained = |parts: &RingParts| parts.copies.enter().and_then(|copies| copies.synchronize()).is_ok();
        let parts = self.parts.take().filter(drained);
        *lock(self.spare) = parts;
    }
}

/// One use of a slot. Each send gives the address on the GPU of what it sent.
pub struct Turn<'a> {
    stream: &'a Arc<Stream>,
    /// Entered for each step alone: while rayon fills the slot, this thread may run any job, and change its context.
    copies: &'a Arc<Stream>,
    copied: &'a Event,
    slot: &'a mut Slot,
    address: u64,
    bytes: usize,
}

impl Turn<'_> {
    /// Sends `bytes` bytes to `offset` in the slot if they are pinned, and else does nothing.
    ///
    /// # Safety
    /// The bytes at `from` are valid and unchanged while the ring lives.
    pub unsafe fn send_if_pinned(&mut self, offset: usize, from: *const u8, bytes: usize) -> Result<Option<u64>> {
        let _queue = self.copies.enter()?;
        let pinned = bytes > 0 && is_pinned(from) && is_pinned(from.wrapping_add(bytes - 1));
        // SAFETY: the caller's promise.
        pinned.then(|| unsafe { self.send(offset, from, bytes) }).transpose()
    }

    /// Sends the `bytes` bytes that `fill` writes to `offset` in the slot.
    pub fn send_staged(
        &mut self,
        offset: usize,
        bytes: usize,
        fill: impl FnOnce(&mut [MaybeUninit<u8>]),
    ) -> Result<u64> {
        assert!(offset + bytes <= self.bytes);
        let staging = match self.slot.staging.take().filter(|staging| staging.bytes >= self.bytes) {
            Some(staging) => staging,
            None => PinnedMemory::new(&self.stream.context, self.bytes as u128)?,
        };
        let start = self.slot.staging.insert(staging).start.wrapping_add(offset);
        // SAFETY: the range lies within the staging memory. Copies of earlier turns have ended, those of this turn read
        // other ranges, and the ring keeps the memory until this one has ended too.
        unsafe {
            fill(std::slice::from_raw_parts_mut(start.cast(), bytes));
            self.send(offset, start, bytes)
        }
    }

    /// # Safety
    /// The bytes at `from` stay valid until they are copied.
    unsafe fn send(&self, offset: usize, from: *const u8, bytes: usize) -> Result<u64> {
        assert!(offset + bytes <= self.bytes);
        let address = self.address + offset as u64;
        // SAFETY: the caller's promise, and the range lies within a slot that is free.
        unsafe { self.copies.enter()?.copy_in(address, from, bytes) }.map(|()| address)
    }

    /// Ends the turn. What `launch` queues on the device's stream runs once all that was sent has arrived.
    pub fn read_by(self, launch: impl FnOnce() -> Result<()>) -> Result<()> {
        let queue = self.stream.enter()?;
        self.copied.record(&self.copies.enter()?)?;
        // SAFETY: both are alive, and of the current context.
        unsafe { cu!(cuStreamWaitEvent(queue.stream.raw, self.copied.raw, 0)) }?;
        launch()?;
        self.slot.free.record(&queue)
    }
}

struct Event {
    raw: CUevent,
    /// Keeps the context alive.
    stream: Arc<Stream>,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for Event {}

impl Event {
    fn new(stream: &Arc<Stream>) -> Result<Self> {
        let _queue = stream.enter()?;
        // SAFETY: the context is current.
        let raw = unsafe { cu_get!(cuEventCreate(CUevent_flags::CU_EVENT_DISABLE_TIMING as u32)) }?;
        Ok(Self { raw, stream: stream.clone() })
    }

    fn record(&self, queue: &Queue<'_>) -> Result<()> {
        // SAFETY: both are alive, and of the current context.
        unsafe { cu!(cuEventRecord(self.raw, queue.stream.raw)) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is this value's own. The driver keeps it until what waits for it has run.
        let _ = self.stream.enter().and_then(|_queue| unsafe { cu!(cuEventDestroy_v2(self.raw)) });
    }
}
