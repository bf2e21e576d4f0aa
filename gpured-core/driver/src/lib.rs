//! The CUDA driver and NVRTC behind safe types. Depend on `gpured`; nothing here is stable.
//!
//! A [`Stream`] is entered to get a [`Queue`], which allocates, copies and launches. Only launching a kernel,
//! installing machine code and adopting another library's stream or memory are `unsafe`.

/// Emits a `tracing` event, if the calling crate has that feature on. Otherwise its fields are not evaluated.
#[macro_export]
macro_rules! event {
    ($level:ident, $($fields:tt)*) => {{
        #[cfg(feature = "tracing")]
        tracing::event!(target: "gpured", tracing::Level::$level, $($fields)*);
    }};
}

#[macro_use]
mod library;

mod background;
mod capture;
mod compilation;
mod context;
mod copies;
mod diagnosis;
mod disk_cache;
mod error;
mod event;
mod ffi;
mod fork;
mod host_slot;
mod kernel;
mod kernel_cache;
mod memory;
mod nvrtc;
mod pinned;
mod pool;
mod ring;
mod scratch;
mod shipped;
mod slice;
mod stream;
mod uploads;

pub use background::compile_in_background;
pub use compilation::KernelSource;
pub use context::{Context, Lender, Properties};
pub use diagnosis::diagnose;
pub use disk_cache::means_off;
pub use error::{Error, Result};
pub use host_slot::{HostSlot, HostSlots};
pub use kernel::{Grid, Kernel};
pub use kernel_cache::KernelCache;
pub use library::{describe_result, gpu_count};
pub use memory::{Memory, SharedMemory};
pub use nvrtc::{compile_to_ptx_with, compile_with};
pub use pinned::PinnedSlice;
pub use ring::{Ring, SpareRing, Turn};
pub use scratch::Scratch;
pub use shipped::{ShippedKernel, compile_ahead, install};
pub use slice::{DeviceSlice, HostBytes};
pub use stream::{Queue, Statistics, Stream};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex`, poisoned or not: no lock of gpured's guards state that a panic can leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
