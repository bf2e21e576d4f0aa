//! The memory that a device's kernels work in. It grows to the largest call so far, and calls share it in stream order.

use super::stream::{Memory, Queue};
use crate::Result;

/// A survey's running counts, its findings and a status, 64 bytes apart.
const HEADER_BYTES: usize = 192;

#[derive(Default)]
pub struct Scratch {
    header: Region,
    tickets: Region,
    partials: Region,
    tasks: Region,
    table: Region,
    /// What `table` holds, so that a loop over the same vectors uploads it once.
    table_words: Vec<u64>,
}

/// The addresses of the small records that every call may use.
pub struct Header {
    /// Zero between launches.
    pub tally: u64,
    pub survey: u64,
    pub first_failure: u64,
}

impl Scratch {
    pub fn bytes(&self) -> usize {
        [&self.header, &self.tickets, &self.partials, &self.tasks, &self.table].map(Region::bytes).iter().sum()
    }

    pub fn header(&mut self, queue: &Queue<'_>) -> Result<Header> {
        let start = self.header.reserve(queue, HEADER_BYTES, true)?;
        Ok(Header { tally: start, survey: start + 64, first_failure: start + 128 })
    }

    /// Tickets are zero between launches.
    pub fn tickets(&mut self, queue: &Queue<'_>, count: usize) -> Result<u64> {
        self.tickets.reserve(queue, count.saturating_mul(size_of::<u32>()), true)
    }

    pub fn partials(&mut self, queue: &Queue<'_>, bytes: usize) -> Result<u64> {
        self.partials.reserve(queue, bytes, false)
    }

    pub fn tasks(&mut self, queue: &Queue<'_>, count: usize) -> Result<u64> {
        self.tasks.reserve(queue, count.saturating_mul(size_of::<u64>()), false)
    }

    /// A copy of `words` on the device.
    pub fn table(&mut self, queue: &Queue<'_>, words: Vec<u64>) -> Result<u64> {
        let bytes = size_of_val(&words[..]);
        let is_new = bytes > 0 && words != self.table_words;
        if is_new {
            self.table_words.clear();
        }
        let address = self.table.reserve(queue, bytes, false)?;
        if is_new {
            // SAFETY: the region has room, and a `Vec` is pageable.
            unsafe { queue.copy_in(address, words.as_ptr().cast(), bytes) }?;
            self.table_words = words;
        }
        Ok(address)
    }
}

#[derive(Default)]
struct Region(Option<Memory>);

impl Region {
    fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |memory| memory.bytes)
    }

    /// The address of at least `bytes` bytes; null if none were ever asked for.
    fn reserve(&mut self, queue: &Queue<'_>, bytes: usize, zeroed: bool) -> Result<u64> {
        if bytes > self.bytes() {
            self.0 = None;
            let memory = queue.allocate((bytes as u128).next_multiple_of(4096))?;
            if zeroed {
                // SAFETY: this is the whole of the new memory.
                unsafe { queue.set_bytes(memory.address, 0, memory.bytes) }?;
            }
            self.0 = Some(memory);
        }
        Ok(self.0.as_ref().map_or(0, |memory| memory.address))
    }
}
