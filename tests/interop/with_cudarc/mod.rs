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

use cudarc::driver::{CudaContext, sys};
use std::sync::Arc;

fn is_emulated() -> bool {
    std::env::var_os("GPURED_EMULATED").is_some()
}

/// Another context on the GPU of `primary`.
fn separate_context(primary: &CudaContext) -> crate::Outcome<Arc<CudaContext>> {
    type Create = unsafe extern "C" fn(*mut sys::CUcontext, u32, sys::CUdevice) -> sys::CUresult;
    let mut raw = std::ptr::null_mut();
    // SAFETY: this is the driver's function, which cudarc has only for some CUDA versions. cudarc owns the result.
    unsafe {
        let driver = libloading::Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" })?;
        driver.get::<Create>("cuCtxCreate_v2")?(&mut raw, 0, primary.cu_device()).result()?;
        Ok(CudaContext::from_raw_context(0, primary.cu_device(), raw)?)
    }
}
