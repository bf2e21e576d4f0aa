//! Slots that host data takes in turn on its way to kernels: while the host fills one, another is copied, on a stream
//! of its own, and kernels read a third.

use crate::error::{Error, Result};
use crate::event::Event;
use crate::lock;
use crate::memory::Memory;
use crate::pinned::{PinnedMemory, is_pinned};
use crate::slice::{DeviceSlice, HostBytes};
use crate::stream::Stream;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::{Arc, Mutex};

const SLOTS: usize = 3;

/// What a device keeps from one ring to the next, as pinning memory is slow.
#[derive(Default)]
pub struct SpareRing(Mutex<Option<Parts>>);

struct Parts {
    copies: Arc<Stream>,
    copied: Event,
    slots: Vec<Slot>,
}

struct Slot {
    staging: Option<PinnedMemory>,
    /// Follows the last use of the slot's GPU memory.
    free: Event,
}

impl Parts {
    fn new(stream: &Stream) -> Result<Self> {
        let context = &stream.context;
        let slots = (0..SLOTS).map(|_| Ok(Slot { staging: None, free: Event::new(context)? }));
        Ok(Self {
            slots: slots.collect::<Result<_>>()?,
            copied: Event::new(context)?,
            copies: Stream::new(context.clone())?,
        })
    }
}

/// A ring of slots in a GPU's memory. Host data that is sent through it lives for `'data`.
pub struct Ring<'data> {
    /// Where the parts come from, and go back to.
    spare: &'data SpareRing,
    /// `None` only while it is dropped.
    parts: Option<Parts>,
    memory: Memory,
    slot_bytes: usize,
    turns: usize,
    data: PhantomData<fn(&'data ()) -> &'data ()>,
}

impl<'data> Ring<'data> {
    /// Lends `feed` a ring with slots of `slot_bytes`, for up to `turns` turns. Its copies have run when this returns or
    /// unwinds, which is why the ring is only lent: one that was forgotten would go on reading the host's data.
    pub fn with<R, E: From<Error>>(
        stream: &Arc<Stream>,
        spare: &'data SpareRing,
        slot_bytes: usize,
        turns: usize,
        feed: impl FnOnce(&mut Self) -> Result<R, E>,
    ) -> Result<R, E> {
        feed(&mut Self::new(stream, spare, slot_bytes, turns)?)
    }

    fn new(stream: &Arc<Stream>, spare: &'data SpareRing, slot_bytes: usize, turns: usize) -> Result<Self> {
        let queue = stream.enter()?;
        let memory = Memory::new(&queue, slot_bytes as u128 * SLOTS.min(turns) as u128)?;
        // Kernels load a few bytes around a piece and discard them, which compute-sanitizer would report if unwritten.
        queue.fill(memory.slice(), 0)?;
        let kept = lock(&spare.0).take();
        let parts = kept.map_or_else(|| Parts::new(stream), Ok)?;
        // Memory that is allocated in a stream's order may be in use until the stream gets there.
        parts.slots.iter().try_for_each(|slot| slot.free.record(stream.raw))?;
        Ok(Self { spare, parts: Some(parts), memory, slot_bytes, turns: 0, data: PhantomData })
    }

    /// Waits until the next slot is free.
    pub fn next_turn(&mut self) -> Result<Turn<'_, 'data>> {
        let (index, bytes) = (self.turns % SLOTS, self.slot_bytes);
        let Parts { copies, copied, slots } = self.parts.as_mut().expect("the ring is alive");
        self.turns += 1;
        slots[index].free.wait()?;
        let (stream, memory) = (self.memory.stream(), self.memory.slice().part(index * bytes..(index + 1) * bytes));
        Ok(Turn { stream, copies, copied, slot: &mut slots[index], memory, used: 0, data: PhantomData })
    }
}

impl Drop for Ring<'_> {
    fn drop(&mut self) {
        let drained = |parts: &Parts| parts.copies.enter().and_then(|copies| copies.synchronize()).is_ok();
        let parts = self.parts.take().filter(drained);
        *lock(&self.spare.0) = parts;
    }
}

/// One use of a slot, which its sends fill from the start.
pub struct Turn<'a, 'data> {
    stream: &'a Arc<Stream>,
    /// Entered for each step alone: while rayon fills the slot, this thread may run any job, and change its context.
    copies: &'a Arc<Stream>,
    copied: &'a Event,
    slot: &'a mut Slot,
    memory: DeviceSlice<'a>,
    used: usize,
    data: PhantomData<fn(&'data ()) -> &'data ()>,
}

impl<'a, 'data> Turn<'a, 'data> {
    /// The room in a slot that a send of `bytes` takes. Each starts as well aligned as an allocation.
    pub fn room_for(bytes: usize) -> usize {
        bytes.next_multiple_of(256)
    }

    fn claim(&mut self, bytes: usize) -> (Range<usize>, DeviceSlice<'a>) {
        let range = self.used..self.used + bytes;
        self.used += Self::room_for(bytes);
        (range.clone(), self.memory.part(range))
    }

    /// Sends `from` if it is pinned, and gives its place on the GPU. Otherwise it does nothing.
    pub fn send_if_pinned(&mut self, from: HostBytes<'data>) -> Result<Option<DeviceSlice<'a>>> {
        let copies = self.copies.enter()?;
        if !is_pinned(&copies, from) {
            return Ok(None);
        }
        let (_, to) = self.claim(from.len);
        // SAFETY: `from` outlives the ring, which waits for its copies.
        unsafe { copies.start_upload(to, from) }.map(|()| Some(to))
    }

    /// Sends the `bytes` bytes that `fill` writes, and gives their place on the GPU.
    pub fn send_staged(&mut self, bytes: usize, fill: impl FnOnce(&mut [MaybeUninit<u8>])) -> Result<DeviceSlice<'a>> {
        let (range, to) = self.claim(bytes);
        let staging = match self.slot.staging.take().filter(|staging| staging.bytes >= self.memory.bytes()) {
            Some(staging) => staging,
            None => PinnedMemory::new(&self.stream.context, self.memory.bytes() as u128)?,
        };
        let start = self.slot.staging.insert(staging).start.wrapping_add(range.start);
        // SAFETY: the range lies within the staging memory. Copies of earlier turns have ended, those of this turn read
        // other ranges, and the ring keeps the memory until this one has ended too.
        unsafe {
            fill(std::slice::from_raw_parts_mut(start.cast(), bytes));
            self.copies.enter()?.start_upload(to, HostBytes::from_raw(start, bytes)).map(|()| to)
        }
    }

    /// Ends the turn. What `launch` queues on the device's stream runs once all that was sent has arrived.
    pub fn read_by<E: From<Error>>(self, launch: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
        let _queue = self.stream.enter()?;
        self.copied.record(self.copies.raw)?;
        self.copied.hold_up(self.stream.raw)?;
        launch()?;
        Ok(self.slot.free.record(self.stream.raw)?)
    }
}
