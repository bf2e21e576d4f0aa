//! These tests need a GPU or the emulator.

/// A context of its own on GPU 0, and its guard. Without a GPU the test ends here.
macro_rules! context {
    () => {{
        if !gpured::Device::auto()?.is_gpu() {
            return Ok(());
        }
        (crate::cuda_alone(), cudarc::driver::CudaContext::new(0)?)
    }};
}

mod graphs;
mod slices;
mod streams;

fn is_emulated() -> bool {
    std::env::var_os("GPURED_EMULATED").is_some()
}
