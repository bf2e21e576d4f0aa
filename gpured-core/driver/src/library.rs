//! Finding the CUDA driver, and turning its result codes into errors.

use crate::error::{Error, Result};
use crate::ffi::{self, CUresult, Functions};
use libloading::Library;
use std::ffi::{CStr, OsStr};
use std::mem::ManuallyDrop;
use std::sync::OnceLock;

/// Calls a driver function, within `unsafe`, and gives its result code.
macro_rules! cu_raw {
    ($function:ident($($argument:expr),* $(,)?)) => { ($crate::library::functions().$function)($($argument),*) };
}

/// Calls a driver function, within `unsafe`, and checks its result.
macro_rules! cu {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::library::check(stringify!($function), cu_raw!($function($($argument),*)))
    };
}

/// Calls a driver function whose first parameter receives its answer, within `unsafe`.
macro_rules! cu_get {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut answer = std::mem::MaybeUninit::zeroed();
        cu!($function(answer.as_mut_ptr(), $($argument),*)).map(|()| answer.assume_init())
    }};
}

const OLDEST_DRIVER: u32 = 12_000;

/// `libcuda.so`, without the number, may be a toolkit's stub.
const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

static FUNCTIONS: OnceLock<Functions> = OnceLock::new();

#[inline]
pub fn functions() -> &'static Functions {
    FUNCTIONS.get().expect("every context comes from a driver that has loaded")
}

/// Loads a library that is never unloaded. A thread that has used one of CUDA's runs its code again as that thread ends.
///
/// # Safety
/// As for [`Library::new`].
pub unsafe fn load_for_good(path: impl AsRef<OsStr>) -> Result<ManuallyDrop<Library>, libloading::Error> {
    // SAFETY: the caller's promise.
    unsafe { Library::new(path.as_ref()) }.map(ManuallyDrop::new)
}

pub struct Driver {
    /// The CUDA version it supports, as 1000 * major + 10 * minor.
    pub version: u32,
    pub gpus: usize,
}

/// A CUDA version as people write it.
pub fn dotted(version: u32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

/// The driver, or `None` on a machine without a CUDA GPU.
pub fn driver() -> Result<Option<&'static Driver>> {
    crate::fork::refuse_in_child()?;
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

/// The driver, if it has GPU `ordinal`.
pub fn driver_of(ordinal: usize) -> Result<&'static Driver> {
    let driver = driver()?;
    driver.filter(|driver| ordinal < driver.gpus).ok_or_else(|| {
        let found = driver.map_or("no CUDA GPU with a driver".into(), |driver| format!("{} of them", driver.gpus));
        Error::Unavailable { reason: format!("GPU {ordinal} was asked for, but there is {found}") }
    })
}

/// The number of CUDA GPUs, which is 0 where there is no driver.
pub fn gpu_count() -> Result<usize> {
    Ok(driver()?.map_or(0, |driver| driver.gpus))
}

fn load() -> Result<Option<Driver>, Box<dyn std::error::Error>> {
    // SAFETY: this is NVIDIA's driver, these are the signatures of its functions, and it stays loaded.
    unsafe {
        let library = match load_for_good(LIBRARY).map_err(|error| loader_message(&error)) {
            Ok(library) => library,
            Err(message) if is_absent(&message) => return Ok(None),
            Err(message) => return Err(message.into()),
        };
        let started = library.get::<unsafe extern "system" fn(u32) -> CUresult>("cuInit")?(0);
        if [ffi::ERROR_NO_DEVICE, ffi::ERROR_STUB_LIBRARY].contains(&started) {
            return Ok(None);
        }
        // An older driver lacks some of the functions, so its version comes first.
        let mut version = 0;
        library.get::<unsafe extern "system" fn(*mut u32) -> CUresult>("cuDriverGetVersion")?(&mut version);
        if (1..OLDEST_DRIVER).contains(&version) {
            return Err(format!("it supports only CUDA {}", dotted(version)).into());
        }
        let functions = Functions::of(&library)?;
        crate::fork::watch();
        FUNCTIONS.get_or_init(|| functions);
        check("cuInit", started)?;
        Ok(Some(Driver { version, gpus: cu_get!(cuDeviceGetCount())? as usize }))
    }
}

/// The system's own words for why a library did not load.
pub fn loader_message(error: &libloading::Error) -> String {
    std::error::Error::source(error).map_or(error.to_string(), ToString::to_string)
}

/// Whether the driver did not load because there is none. Where there is one, a Unix loader names its whole path, or the
/// library that it lacks. Windows tells these apart in no way.
fn is_absent(message: &str) -> bool {
    !cfg!(target_os = "linux") || message.contains(LIBRARY) && !message.contains('/')
}

#[inline]
pub fn check(call: &'static str, result: CUresult) -> Result<()> {
    if result == ffi::SUCCESS { Ok(()) } else { Err(describe_result(call, result)) }
}

/// The error for the code `result` of the driver's function `call`.
///
/// # Panics
/// If no GPU has been opened.
#[cold]
pub fn describe_result(call: &'static str, result: u32) -> Error {
    let mut text = std::ptr::null();
    // SAFETY: the driver answers with a static string, or leaves the pointer null.
    let text = unsafe {
        cu_raw!(cuGetErrorString(result, &mut text));
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    Error::Cuda { call, message: format!("{} (error {result})", text.to_string_lossy()) }
}
