//! What all the streams of one GPU share.

use super::driver::{Driver, driver};
use super::kernels::Kernels;
use super::nvrtc::Compiler;
use super::plan::Properties;
use crate::{Error, Result};
use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::sys::{self, CUcontext, CUdevice, CUmemoryPool};
use std::ffi::CStr;
use std::marker::PhantomData;

/// The share of a GPU's memory that stays with the pool when freed. The driver's default gives all back at each
/// synchronisation, which makes the next allocation slow.
const POOL_KEEPS_ONE_IN: usize = 16;

pub struct Context {
    raw: CUcontext,
    pub driver: &'static Driver,
    pub ordinal: usize,
    pub name: String,
    pub properties: Properties,
    /// `None` where the GPU cannot allocate in stream order.
    pub pool: Option<CUmemoryPool>,
    pub compiler: Compiler,
    pub kernels: Kernels,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    /// The GPU's primary context, which is held until the process ends.
    pub fn primary(ordinal: usize) -> Result<Self> {
        let driver = driver()?;
        let Some(driver) = driver.filter(|driver| ordinal < driver.gpus) else {
            let found = driver.map_or("no CUDA GPU with a driver".into(), |driver| format!("{} of them", driver.gpus));
            return Err(Error::Unavailable { reason: format!("GPU {ordinal} was asked for, but there is {found}") });
        };
        let mut name = [0u8; 256];
        // SAFETY: the driver is initialised, the ordinal is in range, and each pointer is to room for the answer.
        unsafe {
            let device = cu_get!(cuDeviceGet(ordinal as i32))?;
            let attribute = |attribute| cu_get!(cuDeviceGetAttribute(attribute, device)).map(|value| value as usize);
            let major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
            let properties = Properties {
                architecture: (10 * major + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?) as u32,
                multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
                threads_per_multiprocessor: attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
            };
            let compiler = Compiler::find(driver.version, properties.architecture)?;
            cu!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
            let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
            let raw = cu_get!(cuDevicePrimaryCtxRetain(device))?;
            let mut context =
                Self { raw, driver, ordinal, name, properties, pool: None, compiler, kernels: Kernels::default() };
            if attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0 {
                context.pool = Some(context.new_pool(device)?);
            }
            Ok(context)
        }
    }

    /// A pool of gpured's own, so that its settings leave other libraries alone.
    fn new_pool(&self, device: CUdevice) -> Result<CUmemoryPool> {
        const PINNED: i32 = 1;
        const ON_A_DEVICE: i32 = 1;
        let _current = self.enter()?;
        // SAFETY: `CUmemPoolProps` starts with these four integers, whose field names vary with the CUDA version, and
        // is otherwise zero by default. The threshold is a 64-bit attribute.
        unsafe {
            let mut settings = std::mem::MaybeUninit::<sys::CUmemPoolProps>::zeroed();
            settings.as_mut_ptr().cast::<[i32; 4]>().write([PINNED, 0, ON_A_DEVICE, self.ordinal as i32]);
            let pool = cu_get!(cuMemPoolCreate(settings.as_ptr()))?;
            let mut kept = (cu_get!(cuDeviceTotalMem_v2(device))? / POOL_KEEPS_ONE_IN) as u64;
            let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            cu!(cuMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast()))?;
            Ok(pool)
        }
    }

    /// Makes this the thread's context for a while, without disturbing other users of CUDA on the thread.
    pub fn enter(&self) -> Result<Current> {
        // SAFETY: the context is alive, and `Current` undoes the push on the same thread.
        unsafe {
            let pushed = cu_get!(cuCtxGetCurrent())? != self.raw;
            if pushed {
                cu!(cuCtxPushCurrent_v2(self.raw))?;
            }
            Ok(Current { pushed, on_this_thread: PhantomData })
        }
    }
}

#[must_use]
pub struct Current {
    pushed: bool,
    on_this_thread: PhantomData<*const ()>,
}

impl Drop for Current {
    fn drop(&mut self) {
        if self.pushed {
            // SAFETY: this pops what `enter` pushed.
            let _ = unsafe { cu_get!(cuCtxPopCurrent_v2()) };
        }
    }
}
