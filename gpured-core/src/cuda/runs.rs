//! Finds the runs of equal keys with `support/runs.cuh`.

use super::plan::THREADS;
use super::source::Support;
use crate::array::Array;
use crate::driver::{Gpu, Kernel, Memory, Queue};
use crate::error::Result;

/// The keys that a warp takes at a time.
const WARP_TILE: usize = 256;

pub struct RunCount<'a> {
    queue: Queue<'a>,
    kernel: Kernel,
    keys: Array<'a>,
    span: usize,
    /// For each warp, the number of runs that start before its span.
    slots: Memory,
    pub total: usize,
}

impl<'a> RunCount<'a> {
    /// Waits for the count. `keys` are on `gpu`, and there is at least one.
    pub fn new(gpu: &'a Gpu, keys: Array<'a>) -> Result<Self> {
        let queue = gpu.stream.enter()?;
        keys.check(&queue)?;
        let most_warps = gpu.stream.context.model.properties.resident_blocks() * (THREADS / 32);
        let span = keys.len.div_ceil(most_warps).next_multiple_of(WARP_TILE);
        let mut slots = vec![0u64; keys.len.div_ceil(span)];
        let (kernel, bytes) = (Support::Runs(keys.element.size).kernel(&queue)?, size_of_val(&slots[..]));
        let mut count = Self { kernel, keys, span, slots: queue.allocate(bytes as u128)?, total: 0, queue };
        // SAFETY: without outputs the kernel writes one slot a warp, as many as `slots` has, which is pageable.
        unsafe {
            count.launch(0, 0)?;
            count.queue.copy_out(slots.as_mut_ptr().cast(), count.slots.address, bytes)?;
            for slot in &mut slots {
                count.total += std::mem::replace(slot, count.total as u64) as usize;
            }
            count.queue.copy_in(count.slots.address, slots.as_ptr().cast(), bytes)?;
        }
        Ok(count)
    }

    /// Writes where each run starts and where the last one ends, and each run's key.
    pub fn write(&self, starts: Array<'_>, run_keys: Array<'_>) -> Result<()> {
        assert!(starts.is_on_gpu() && starts.len == self.total + 1 && starts.element.size == 8);
        assert!(run_keys.is_on_gpu() && run_keys.len == self.total && run_keys.element.size == self.keys.element.size);
        // SAFETY: the keys are still borrowed, so the kernel finds the runs that it counted.
        unsafe { self.launch(starts.address, run_keys.address) }
    }

    /// # Safety
    /// The outputs are null, or have room for the runs.
    unsafe fn launch(&self, starts: u64, run_keys: u64) -> Result<()> {
        let params = [self.keys.address, self.keys.len as u64, self.span as u64, self.slots.address, starts, run_keys];
        let blocks = self.keys.len.div_ceil(self.span * (THREADS / 32));
        // SAFETY: these are the kernel's `Params`.
        unsafe { self.queue.launch(self.kernel, blocks, THREADS, &params) }
    }
}
