//! The gauges of memory.

use gpured::{Device, Result};
use std::alloc::{GlobalAlloc, Layout, System};
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Room for what is kept by the largest call or by the busiest moment so far.
const HEAP_SLACK: usize = 32 << 10;
/// The system's allocator and the driver both take memory in large steps.
const SYSTEM_SLACK: usize = 48 << 20;
/// A leak that every gauge must show.
pub const PLAIN_LEAK: usize = 3 * SYSTEM_SLACK;

struct Counting(AtomicUsize);

#[global_allocator]
static HEAP: Counting = Counting(AtomicUsize::new(0));

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        let start = unsafe { System.alloc(layout) };
        self.0.fetch_add(if start.is_null() { 0 } else { layout.size() }, Relaxed);
        start
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start, layout) }
    }
}

/// Bytes in use.
pub struct Usage {
    heap: usize,
    resident: usize,
    /// On the GPU and outside scratch, by the device's own count.
    buffers: usize,
    /// On the GPU, by the driver's count, which includes other processes.
    gpu: usize,
}

impl Usage {
    pub fn now(device: &Device) -> Result<Self> {
        device.synchronize()?;
        // A failed allocation empties the pool of freed memory, which would hide a leak.
        assert!(device.filled(1 << 50, 0u8).is_err());
        let counters = device.counters();
        let buffers = (counters.held_bytes - counters.scratch_bytes) as usize;
        Ok(Self { gpu: used_on_gpu(device), buffers, resident: resident(), heap: HEAP.0.load(Relaxed) })
    }

    pub fn grown_since(&self, earlier: &Self, has_the_gpu: bool) -> Vec<&'static str> {
        let gauges = [
            ("heap", self.heap > earlier.heap + HEAP_SLACK),
            ("resident", self.resident > earlier.resident + SYSTEM_SLACK),
            ("buffers", self.buffers > earlier.buffers),
            ("GPU", has_the_gpu && self.gpu > earlier.gpu + SYSTEM_SLACK),
        ];
        gauges.into_iter().filter_map(|(name, has_grown)| has_grown.then_some(name)).collect()
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { heap, resident, buffers, gpu } = self;
        write!(f, "heap {heap} B, resident {} KiB, buffers {buffers} B, GPU {} KiB", resident >> 10, gpu >> 10)
    }
}

fn resident() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").expect("Linux describes a process");
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).expect("a resident size");
    line.trim_end_matches("kB").trim().parse::<usize>().expect("a number of KiB") << 10
}

fn used_on_gpu(device: &Device) -> usize {
    let name = device.to_string();
    let Some(ordinal) = name.split([':', ' ']).nth(1) else { return 0 };
    let context = cudarc::driver::CudaContext::new(ordinal.parse().expect("a GPU's number")).expect("a context");
    context.synchronize().expect("the frees that dropped streams had queued");
    let (free, total) = cudarc::driver::result::mem_get_info().expect("the driver's count");
    total - free
}
