//! Finding the CUDA driver, and turning its result codes into errors.

use crate::error::{Error, Result};
use cudarc::driver::sys::{self, CUfunction, CUresult, CUstream};
use libloading::Library;
use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

/// Calls a driver function, within `unsafe`, and checks its result.
macro_rules! cu {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::library::check(stringify!($function), cudarc::driver::sys::$function($($argument),*))
    };
}

/// Calls a driver function whose first parameter receives its answer, within `unsafe`.
macro_rules! cu_get {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut answer = std::mem::MaybeUninit::zeroed();
        cu!($function(answer.as_mut_ptr(), $($argument),*)).map(|()| answer.assume_init())
    }};
}

/// Every driver function that gpured calls is in this version. cudarc panics on one that is missing.
const OLDEST_DRIVER: u32 = 12_000;

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// `CUlaunchConfig`, which cudarc lacks when a program builds it for an early CUDA 11.
#[repr(C)]
pub struct LaunchConfig {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stream: CUstream,
    pub attributes: *const LaunchAttribute,
    pub attribute_count: u32,
}

/// `CUlaunchAttribute`.
#[repr(C, align(8))]
pub struct LaunchAttribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

/// Lets a kernel start while the one before it drains. The kernel itself then waits before it touches memory.
pub static EARLY_START: LaunchAttribute = {
    const PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;
    let mut value = [0; 16];
    value[0] = 1;
    LaunchAttribute { id: PROGRAMMATIC_STREAM_SERIALIZATION, padding: 0, value }
};

type LaunchKernel =
    unsafe extern "C" fn(*const LaunchConfig, CUfunction, *mut *mut c_void, *mut *mut c_void) -> CUresult;

pub struct Driver {
    /// The CUDA version it supports, as 1000 * major + 10 * minor.
    pub version: u32,
    pub gpus: usize,
    pub launch_kernel: LaunchKernel,
    library: Library,
}

impl Driver {
    /// # Safety
    /// `F` is the type of the driver's function `name`.
    pub unsafe fn function<F: Copy>(&self, name: &'static str) -> Result<F> {
        // SAFETY: the caller's promise. The driver is never unloaded.
        let found = unsafe { self.library.get::<F>(name) };
        found.map(|function| *function).map_err(|error| Error::Cuda { call: name, message: error.to_string() })
    }
}

/// A CUDA version as people write it.
pub fn dotted(version: u32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

/// The driver, or `None` on a machine without a CUDA GPU.
pub fn driver() -> Result<Option<&'static Driver>> {
    static DRIVER: OnceLock<Result<Option<Driver>>> = OnceLock::new();
    let loaded = DRIVER.get_or_init(|| {
        load().map_err(|cause| Error::Unavailable {
            reason: format!(
                "the NVIDIA driver does not work: {cause}. Install one of version 525 or later, \
                 or set GPURED_DEVICE=cpu to do without the GPU"
            ),
        })
    });
    loaded.as_ref().map(Option::as_ref).map_err(Clone::clone)
}

pub fn gpu_count() -> Result<usize> {
    Ok(driver()?.map_or(0, |driver| driver.gpus))
}

fn load() -> Result<Option<Driver>, Box<dyn std::error::Error>> {
    // SAFETY: this is NVIDIA's driver, and these are the signatures of its functions. cudarc, which panics without the
    // library, is first used once it has loaded.
    unsafe {
        let Ok(library) = Library::new(LIBRARY) else { return Ok(None) };
        let started = library.get::<unsafe extern "C" fn(u32) -> u32>("cuInit")?(0);
        if [CUresult::CUDA_ERROR_NO_DEVICE as u32, CUresult::CUDA_ERROR_STUB_LIBRARY as u32].contains(&started) {
            return Ok(None);
        }
        cu!(cuInit(0))?;
        let version = cu_get!(cuDriverGetVersion())? as u32;
        if version < OLDEST_DRIVER {
            return Err(format!("it supports only CUDA {}", dotted(version)).into());
        }
        let (gpus, launch_kernel) = (cu_get!(cuDeviceGetCount())? as usize, *library.get("cuLaunchKernelEx")?);
        Ok(Some(Driver { version, gpus, launch_kernel, library }))
    }
}

#[inline]
pub fn check(call: &'static str, result: CUresult) -> Result<()> {
    if result == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(fault(call, result)) }
}

#[cold]
fn fault(call: &'static str, result: CUresult) -> Error {
    let mut text = std::ptr::null();
    // SAFETY: the driver answers with a static string, or leaves the pointer null.
    let text = unsafe {
        sys::cuGetErrorString(result, &mut text);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    Error::Cuda { call, message: format!("{} (error {})", text.to_string_lossy(), result as u32) }
}
