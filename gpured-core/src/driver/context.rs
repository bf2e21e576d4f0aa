//! What all the streams of one GPU share.

use super::cache::Cache;
use super::library::{Driver, driver};
use super::nvrtc::Compiler;
use crate::error::{Error, Result};
use cudarc::driver::CudaStream;
use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::sys::{self, CUcontext, CUdevice, CUmemoryPool, CUstreamCaptureMode};
use std::ffi::CStr;
use std::marker::PhantomData;
use std::sync::Arc;

/// The share of a GPU's memory that stays with the pool when freed. The driver's default gives all back at each
/// synchronisation, which makes the next allocation slow.
const POOL_KEEPS_ONE_IN: usize = 16;

pub struct Context {
    raw: CUcontext,
    pub driver: &'static Driver,
    pub ordinal: usize,
    pub model: Model,
    pub total_bytes: usize,
    /// `None` where the GPU cannot allocate in stream order.
    pub pool: Option<CUmemoryPool>,
    pub compiler: Compiler,
    pub cache: Option<Cache>,
    /// Keeps another library's context alive.
    _lender: Option<Arc<CudaStream>>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// What kind of GPU one is.
pub struct Model {
    pub name: String,
    /// The compute capability, as 10 * major + minor.
    pub architecture: u32,
    pub properties: Properties,
}

/// What plans are fitted to.
#[derive(Clone, Copy, Debug)]
pub struct Properties {
    pub multiprocessors: usize,
    pub threads_per_multiprocessor: usize,
    pub shared_bytes_per_multiprocessor: usize,
}

/// Takes an ordinal that the driver has counted.
pub fn describe(ordinal: usize) -> Result<Model> {
    let mut name = [0u8; 256];
    // SAFETY: the driver is initialised, and each pointer is to room for the answer.
    unsafe {
        let device = cu_get!(cuDeviceGet(ordinal as i32))?;
        let attribute = |attribute| cu_get!(cuDeviceGetAttribute(attribute, device)).map(|value| value as usize);
        let major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        cu!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
        Ok(Model {
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
            architecture: (10 * major + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?) as u32,
            properties: Properties {
                multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
                threads_per_multiprocessor: attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
                shared_bytes_per_multiprocessor: attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)?,
            },
        })
    }
}

impl Context {
    /// The GPU's primary context, which is held until the process ends.
    pub fn primary(ordinal: usize) -> Result<Self> {
        // SAFETY: the driver has just given this device.
        Self::new(ordinal, None, |device| unsafe { cu_get!(cuDevicePrimaryCtxRetain(device)) })
    }

    /// The context that another library's `raw` one is: that which `primary` gives for its GPU, or one of its own.
    ///
    /// # Safety
    /// `raw` is a context that `lender` keeps alive, or that outlives the result.
    pub unsafe fn adopt(
        raw: CUcontext,
        lender: Option<Arc<CudaStream>>,
        primary: impl FnOnce(usize) -> Result<Arc<Self>>,
    ) -> Result<Arc<Self>> {
        // SAFETY: the context is alive. A primary one is retained only if it is active, and released again.
        let (device, is_primary) = unsafe {
            let (_current, device) = (Current::enter(raw)?, cu_get!(cuCtxGetDevice())?);
            let (mut flags, mut is_active, mut is_primary) = (0, 0, false);
            cu!(cuDevicePrimaryCtxGetState(device, &mut flags, &mut is_active))?;
            if is_active != 0 {
                is_primary = cu_get!(cuDevicePrimaryCtxRetain(device))? == raw;
                cu!(cuDevicePrimaryCtxRelease_v2(device))?;
            }
            (device as usize, is_primary)
        };
        if is_primary { primary(device) } else { Self::new(device, lender, |_| Ok(raw)).map(Arc::new) }
    }

    fn new(
        ordinal: usize,
        lender: Option<Arc<CudaStream>>,
        open: impl FnOnce(CUdevice) -> Result<CUcontext>,
    ) -> Result<Self> {
        let (driver, model, cache) = (driver_of(ordinal)?, describe(ordinal)?, Cache::locate());
        let compiler = Compiler::find(driver.version, model.architecture, cache.as_ref())?;
        event!(INFO, gpu = ordinal, name = model.name, nvrtc = %compiler, cache = ?cache.as_ref().map(|cache| &cache.folder), "opened a GPU");
        // SAFETY: the driver is initialised, and the ordinal is in range.
        let (device, total_bytes, has_pools) = unsafe {
            let device = cu_get!(cuDeviceGet(ordinal as i32))?;
            let has_pools = cu_get!(cuDeviceGetAttribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, device))? != 0;
            (device, cu_get!(cuDeviceTotalMem_v2(device))?, has_pools)
        };
        let raw = open(device)?;
        let mut context =
            Self { raw, driver, ordinal, model, total_bytes, pool: None, compiler, cache, _lender: lender };
        context.pool = has_pools.then(|| context.new_pool()).transpose()?;
        Ok(context)
    }

    /// A pool of gpured's own, so that its settings leave other libraries alone.
    fn new_pool(&self) -> Result<CUmemoryPool> {
        const PINNED: i32 = 1;
        const ON_A_DEVICE: i32 = 1;
        let _current = self.enter()?;
        // SAFETY: `CUmemPoolProps` starts with these four integers, whose field names vary with the CUDA version, and
        // is otherwise zero by default. The threshold is a 64-bit attribute.
        unsafe {
            let mut settings = std::mem::MaybeUninit::<sys::CUmemPoolProps>::zeroed();
            settings.as_mut_ptr().cast::<[i32; 4]>().write([PINNED, 0, ON_A_DEVICE, self.ordinal as i32]);
            let pool = cu_get!(cuMemPoolCreate(settings.as_ptr()))?;
            let mut kept = (self.total_bytes / POOL_KEEPS_ONE_IN) as u64;
            let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            cu!(cuMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast()))?;
            Ok(pool)
        }
    }

    /// Makes this the thread's context for a while, without disturbing other users of CUDA on the thread.
    pub fn enter(&self) -> Result<Current> {
        // SAFETY: the context is alive.
        unsafe { Current::enter(self.raw) }
    }

    /// Drops `holder`, which has a share in a context, and leaves the thread's context as it was. It may be the last to
    /// hold a stream of cudarc's, which on its way out makes its own context current, and may destroy that.
    pub fn dispose_of<T>(holder: T, context: impl Fn(&T) -> &Self) {
        let raw = context(&holder).raw;
        let Ok(mut current) = context(&holder).enter() else { return };
        drop(holder);
        // SAFETY: the driver is initialised. Destroying the current context pops it.
        current.pushed &= unsafe { cu_get!(cuCtxGetCurrent()) }.is_ok_and(|now| now == raw);
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the pool is this value's own. The driver keeps it until the frees that are queued have run.
        let _ = self.pool.map(|pool| unsafe { cu!(cuMemPoolDestroy(pool)) });
    }
}

/// The driver, if it has GPU `ordinal`.
pub fn driver_of(ordinal: usize) -> Result<&'static Driver> {
    let driver = driver()?;
    driver.filter(|driver| ordinal < driver.gpus).ok_or_else(|| {
        let found = driver.map_or("no CUDA GPU with a driver".into(), |driver| format!("{} of them", driver.gpus));
        Error::Unavailable { reason: format!("GPU {ordinal} was asked for, but there is {found}") }
    })
}

#[must_use]
pub struct Current {
    pushed: bool,
    capture_mode: CUstreamCaptureMode,
    on_this_thread: PhantomData<*const ()>,
}

impl Current {
    /// It also relaxes the thread's capture mode, in which an allocation or a wait would break the capture of any
    /// other stream.
    ///
    /// # Safety
    /// The context is alive.
    unsafe fn enter(context: CUcontext) -> Result<Self> {
        let mut capture_mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the caller's promise. `drop` undoes both changes on the same thread.
        unsafe {
            let pushed = cu_get!(cuCtxGetCurrent())? != context;
            if pushed {
                cu!(cuCtxPushCurrent_v2(context))?;
            }
            sys::cuThreadExchangeStreamCaptureMode(&mut capture_mode);
            Ok(Self { pushed, capture_mode, on_this_thread: PhantomData })
        }
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this restores what `enter` changed.
        unsafe {
            sys::cuThreadExchangeStreamCaptureMode(&mut self.capture_mode);
            if self.pushed {
                let _ = cu_get!(cuCtxPopCurrent_v2());
            }
        }
    }
}
