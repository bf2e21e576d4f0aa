//! The memory that a device's kernels work in. It grows to the largest call so far, and calls share it in stream order.
//! A captured call takes a new one, which its graph keeps.

use super::stream::{Memory, Queue};
use crate::error::Result;
use std::sync::Arc;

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
        if words.is_empty() || words == self.table_words {
            return Ok(self.table.address());
        }
        let bytes = size_of_val(&words[..]);
        // SAFETY: the memory has room, and a `Vec` is pageable.
        let copy = |queue: &Queue<'_>, to: &Memory| unsafe { queue.copy_in(to.address, words.as_ptr().cast(), bytes) };
        self.table_words.clear();
        match &self.table.0 {
            Some(memory) if memory.bytes >= bytes => copy(queue, memory)?,
            _ => self.table.replace(queue, bytes, copy)?,
        }
        self.table_words = words;
        Ok(self.table.address())
    }
}

#[derive(Default)]
struct Region(Option<Arc<Memory>>);

impl Region {
    fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |memory| memory.bytes)
    }

    /// Null if no bytes were ever asked for.
    fn address(&self) -> u64 {
        self.0.as_ref().map_or(0, |memory| memory.address)
    }

    /// The address of at least `bytes` bytes.
    fn reserve(&mut self, queue: &Queue<'_>, bytes: usize, zeroed: bool) -> Result<u64> {
        if bytes > self.bytes() {
            self.replace(queue, bytes, |queue, memory| if zeroed { Memory::clear(queue, memory) } else { Ok(()) })?;
        }
        Ok(self.address())
    }

    fn replace(
        &mut self,
        queue: &Queue<'_>,
        bytes: usize,
        prepare: impl FnOnce(&Queue<'_>, &Memory) -> Result<()>,
    ) -> Result<()> {
        self.0 = None;
        self.0 = Some(queue.prepared((bytes as u128).next_multiple_of(4096), prepare)?);
        Ok(())
    }
}
