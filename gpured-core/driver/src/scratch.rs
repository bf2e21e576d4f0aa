use crate::error::Result;
use crate::memory::Memory;
use crate::slice::DeviceSlice;
use crate::stream::Queue;
use std::sync::Arc;

/// The memory that a stream's kernels work in. It grows to the largest call so far, and calls share it in stream order.
/// A captured call takes a new one, whose memory its graph keeps.
#[derive(Default)]
pub struct Scratch {
    plain: Region,
    zeroed: Region,
    table: Region,
    /// What `table` holds, so that a loop over the same vectors uploads it once.
    table_words: Option<Arc<Vec<u64>>>,
}

impl Scratch {
    /// All that it holds.
    pub fn bytes(&self) -> usize {
        [self.plain(), self.zeroed(), self.table()].map(DeviceSlice::bytes).iter().sum()
    }

    /// Memory that holds whatever the last call left there.
    #[inline]
    pub fn plain(&self) -> DeviceSlice<'_> {
        self.plain.slice()
    }

    /// Memory that starts as zeros, and that every kernel must leave so.
    #[inline]
    pub fn zeroed(&self) -> DeviceSlice<'_> {
        self.zeroed.slice()
    }

    /// The words of the last [`set_table`](Self::set_table) that had any.
    #[inline]
    pub fn table(&self) -> DeviceSlice<'_> {
        self.table.slice()
    }

    /// Grows the plain and the zeroed memory to at least these sizes.
    #[inline]
    pub fn reserve(&mut self, queue: &Queue<'_>, plain_bytes: usize, zeroed_bytes: usize) -> Result<()> {
        if plain_bytes > self.plain().bytes() {
            self.plain.replace(queue, plain_bytes, |_, _| Ok(()))?;
        }
        if zeroed_bytes > self.zeroed().bytes() {
            self.zeroed.replace(queue, zeroed_bytes, |queue, memory| queue.fill(memory.slice(), 0))?;
        }
        Ok(())
    }

    /// Copies `words` to the GPU, unless they are there already.
    pub fn set_table(&mut self, queue: &Queue<'_>, words: Vec<u64>) -> Result<()> {
        if words.is_empty() || self.table_words.as_deref() == Some(&words) {
            return Ok(());
        }
        let (bytes, words) = (size_of_val(&words[..]), Arc::new(words));
        let copy = |queue: &Queue<'_>, to: &Memory| queue.upload_shared(to.slice().part(0..bytes), words.clone());
        self.table_words = None;
        match &self.table.0 {
            Some(memory) if memory.slice().bytes() >= bytes => copy(queue, memory)?,
            _ => self.table.replace(queue, bytes, copy)?,
        }
        self.table_words = Some(words);
        Ok(())
    }
}

#[derive(Default)]
struct Region(Option<Arc<Memory>>);

impl Region {
    #[inline]
    fn slice(&self) -> DeviceSlice<'_> {
        self.0.as_deref().map(Memory::slice).unwrap_or_default()
    }

    fn replace(
        &mut self,
        queue: &Queue<'_>,
        bytes: usize,
        prepare: impl FnOnce(&Queue<'_>, &Memory) -> Result<()>,
    ) -> Result<()> {
        // The old memory goes first, so that the two need not fit at once.
        self.0 = None;
        self.0 = Some(queue.prepared((bytes as u128).next_multiple_of(4096), prepare)?);
        Ok(())
    }
}
