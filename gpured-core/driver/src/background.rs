//! Threads that compile kernels which no call is waiting for.

use crate::compilation::Compilation;
use crate::disk_cache::means_off;
use crate::nvrtc::exit;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

/// They take a quarter of the cores, and at most this many.
const MOST_THREADS: usize = 4;

/// That of a main thread, since NVRTC recurses deeply.
pub const STACK_BYTES: usize = 8 << 20;

static IS_WANTED: LazyLock<AtomicBool> =
    LazyLock::new(|| std::env::var_os("GPURED_BACKGROUND").is_none_or(|setting| !means_off(&setting)).into());

/// Overrides `GPURED_BACKGROUND`, for the benchmark.
pub fn compile_in_background(is_wanted: bool) {
    IS_WANTED.store(is_wanted, Relaxed);
}

#[derive(Clone, Copy)]
pub struct Background(&'static ThreadPool);

impl Background {
    /// `None` if it is not wanted, or if the end of the process would crash its threads.
    pub fn get() -> Option<Self> {
        static THREADS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
            let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(4));
            let named = ThreadPoolBuilder::new().thread_name(|number| format!("gpured-nvrtc-{number}"));
            named.num_threads(threads.min(MOST_THREADS)).stack_size(STACK_BYTES).build().ok()
        });
        (IS_WANTED.load(Relaxed) && exit::is_watched()).then(|| THREADS.as_ref().map(Self))?
    }

    /// It is skipped if nothing wants it any more when its turn comes.
    pub fn start(self, compilation: &Arc<Compilation>) {
        let compilation = Arc::downgrade(compilation);
        self.0.spawn(move || {
            if let Some(compilation) = compilation.upgrade() {
                exit::watch_other_threads();
                // The call that next needs the kernel reports a failure.
                let _ = compilation.image();
            }
        });
    }
}
