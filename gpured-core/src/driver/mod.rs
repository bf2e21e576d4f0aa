//! The CUDA driver and NVRTC, wrapped: contexts, streams, memory and loaded kernels. It knows nothing of jobs.

#[macro_use]
mod library;

mod allocation;
mod cache;
mod capture;
mod context;
mod diagnosis;
mod gpu;
mod host_slot;
mod loans;
mod nvrtc;
mod pinned;
mod ring;
mod scratch;
mod shelf;
pub mod status;
mod stream;

pub use allocation::Allocation;
pub use context::Properties;
pub use diagnosis::diagnose;
pub use gpu::{Counters, Gpu};
pub use host_slot::HostSlot;
#[cfg(feature = "cudarc-0_19")]
pub use library::check;
pub use library::gpu_count;
pub use nvrtc::compile_with;
pub use pinned::PinnedMemory;
pub use ring::{RING_SLOTS, Ring, Turn};
pub use scratch::{Header, Scratch};
pub use shelf::{Shelf, Source};
pub use stream::{Kernel, Memory, Queue};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock of the GPU's code guards state that a panic can leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
