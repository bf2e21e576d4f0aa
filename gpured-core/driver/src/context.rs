//! What all the streams of one GPU share.

use crate::disk_cache::DiskCache;
use crate::error::Result;
use crate::ffi::{self, CUcontext, CUdevice};
use crate::fork::refuse_in_child;
use crate::library::{Driver, driver_of};
use crate::lock;
use crate::nvrtc::{Compiler, finish_compiling_before_exit};
use crate::pool::Pool;
use crate::shipped::{Platform, installed_count};
use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::marker::PhantomData;
use std::panic::RefUnwindSafe;
use std::sync::{Arc, Mutex, OnceLock};

/// Keeps another library's stream and context alive.
pub type Lender = Arc<dyn Any + Send + Sync + RefUnwindSafe>;

/// A CUDA context, with the compiler and the cache on disk for its GPU.
pub struct Context {
    raw: CUcontext,
    pub(crate) driver: &'static Driver,
    pub(crate) ordinal: usize,
    pub(crate) model: Model,
    pub(crate) total_bytes: usize,
    /// `None` where the GPU cannot allocate in stream order.
    pub(crate) pool: Option<Pool>,
    /// With shipped kernels installed, it is looked for only once one is missing.
    compiler: OnceLock<Result<Arc<Compiler>>>,
    pub(crate) cache: Option<DiskCache>,
    _lender: Option<Lender>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// What kind of GPU one is.
pub struct Model {
    pub name: String,
    pub properties: Properties,
}

/// What launches are fitted to.
#[derive(Clone, Copy, Debug)]
pub struct Properties {
    /// The compute capability, as 10 * major + minor.
    pub architecture: u32,
    /// Streaming multiprocessors.
    pub multiprocessors: usize,
    /// The most threads that one runs at once.
    pub threads_per_multiprocessor: usize,
    /// The shared memory of one.
    pub shared_bytes_per_multiprocessor: usize,
    /// The most of it that a block can ask for.
    pub shared_bytes_per_block: usize,
}

/// Takes an ordinal that the driver has counted.
pub fn describe(ordinal: usize) -> Result<Model> {
    let mut name = [0u8; 256];
    // SAFETY: the driver is initialised, and each pointer is to room for the answer.
    unsafe {
        let device = cu_get!(cuDeviceGet(ordinal as i32))?;
        let attribute = |attribute| cu_get!(cuDeviceGetAttribute(attribute, device)).map(|value| value as usize);
        let major = attribute(ffi::ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        cu!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
        Ok(Model {
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
            properties: Properties {
                architecture: (10 * major + attribute(ffi::ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?) as u32,
                multiprocessors: attribute(ffi::ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
                threads_per_multiprocessor: attribute(ffi::ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
                shared_bytes_per_multiprocessor: attribute(ffi::ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)?,
                // Every GPU has 48 KiB, which those before Volta do not offer to raise.
                shared_bytes_per_block: attribute(ffi::ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?.max(48 << 10),
            },
        })
    }
}

impl Context {
    /// The primary context of GPU `ordinal`, which is held until the process ends.
    pub fn primary(ordinal: usize) -> Result<Arc<Self>> {
        static PRIMARY: Mutex<BTreeMap<usize, Arc<Context>>> = Mutex::new(BTreeMap::new());
        refuse_in_child()?;
        finish_compiling_before_exit();
        let mut known = lock(&PRIMARY);
        if let Some(context) = known.get(&ordinal) {
            return Ok(context.clone());
        }
        // SAFETY: the driver has just given this device.
        let context = Self::new(ordinal, None, |device| unsafe { cu_get!(cuDevicePrimaryCtxRetain(device)) })?;
        Ok(known.entry(ordinal).or_insert(context).clone())
    }

    /// The context that another library's `raw` one is: a primary one, with the kernels loaded so far, or one of its own.
    ///
    /// # Safety
    /// `raw` is a context that `lender` keeps alive, or that outlives the result.
    pub(crate) unsafe fn adopt(raw: CUcontext, lender: Option<Lender>) -> Result<Arc<Self>> {
        finish_compiling_before_exit();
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
        if is_primary { Self::primary(device) } else { Self::new(device, lender, |_| Ok(raw)) }
    }

    fn new(
        ordinal: usize,
        lender: Option<Lender>,
        open: impl FnOnce(CUdevice) -> Result<CUcontext>,
    ) -> Result<Arc<Self>> {
        let (driver, model, cache) = (driver_of(ordinal)?, describe(ordinal)?, DiskCache::locate());
        let find = || Compiler::find(driver.version, model.properties.architecture, cache.as_ref());
        let found = (installed_count() == 0).then(find).transpose()?;
        event!(INFO, gpu = ordinal, name = model.name, nvrtc = found.as_ref().map(tracing::field::display), cache = ?cache.as_ref().map(|cache| &cache.folder), "opened a GPU");
        // SAFETY: the driver is initialised, and the ordinal is in range.
        let (device, total_bytes, has_pools) = unsafe {
            let device = cu_get!(cuDeviceGet(ordinal as i32))?;
            let has_pools = cu_get!(cuDeviceGetAttribute(ffi::ATTRIBUTE_MEMORY_POOLS_SUPPORTED, device))? != 0;
            (device, cu_get!(cuDeviceTotalMem_v2(device))?, has_pools)
        };
        let (raw, compiler) = (open(device)?, found.map_or_else(OnceLock::new, |found| Ok(Arc::new(found)).into()));
        let mut context =
            Self { raw, driver, ordinal, model, total_bytes, pool: None, compiler, cache, _lender: lender };
        context.pool = has_pools.then(|| context.new_pool()).transpose()?;
        Ok(Arc::new(context))
    }

    fn new_pool(&self) -> Result<Pool> {
        let _current = self.enter()?;
        // SAFETY: the context is current.
        unsafe { Pool::new(self.ordinal, self.total_bytes) }
    }

    /// Those of its GPU.
    #[inline]
    pub fn properties(&self) -> Properties {
        self.model.properties
    }

    pub(crate) fn compiler(&self) -> Result<Arc<Compiler>> {
        let find = || Compiler::find(self.driver.version, self.properties().architecture, self.cache.as_ref());
        self.compiler.get_or_init(|| find().map(Arc::new)).clone()
    }

    /// Whether it is known to have an NVRTC. That costs no search.
    #[inline]
    pub fn has_found_nvrtc(&self) -> bool {
        self.compiler.get().is_some_and(Result::is_ok)
    }

    /// Whether shipped kernels are all that it can run.
    pub fn lacks_nvrtc(&self) -> bool {
        self.compiler.get().map_or_else(|| self.compiler().is_err(), Result::is_err)
    }

    pub(crate) fn platform(&self) -> Platform {
        Platform { architecture: self.properties().architecture, cuda_major: self.driver.version / 1000 }
    }

    /// Makes this the thread's context for a while, without disturbing other users of CUDA on the thread.
    pub(crate) fn enter(&self) -> Result<Current> {
        // SAFETY: the context is alive.
        unsafe { Current::enter(self.raw) }
    }

    /// Drops `holder`, which has a share in a context, and leaves the thread's context as it was. It may be the last to
    /// hold a lender, which on its way out makes its own context current, and may destroy that.
    pub(crate) fn dispose_of<T>(holder: T, context: impl Fn(&T) -> &Self) {
        let raw = context(&holder).raw;
        let Ok(mut current) = context(&holder).enter() else { return };
        drop(holder);
        // SAFETY: the driver is initialised. Destroying the current context pops it.
        current.pushed &= unsafe { cu_get!(cuCtxGetCurrent()) }.is_ok_and(|now| now == raw);
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let pool = self.pool.take().filter(|_| refuse_in_child().is_ok());
        // SAFETY: the pool is this value's own. The driver keeps it until the frees that are queued have run.
        let _ = pool.map(|pool| unsafe { cu!(cuMemPoolDestroy(pool.raw)) });
    }
}

/// Keeps a context current on this thread.
#[must_use]
pub struct Current {
    pushed: bool,
    capture_mode: u32,
    on_this_thread: PhantomData<*const ()>,
}

impl Current {
    /// It also relaxes the thread's capture mode, in which an allocation or a wait would break the capture of any
    /// other stream.
    ///
    /// # Safety
    /// The context is alive.
    unsafe fn enter(context: CUcontext) -> Result<Self> {
        refuse_in_child()?;
        let mut capture_mode = ffi::CAPTURE_MODE_RELAXED;
        // SAFETY: the caller's promise. `drop` undoes both changes on the same thread.
        unsafe {
            let pushed = cu_get!(cuCtxGetCurrent())? != context;
            if pushed {
                cu!(cuCtxPushCurrent_v2(context))?;
            }
            cu_raw!(cuThreadExchangeStreamCaptureMode(&mut capture_mode));
            Ok(Self { pushed, capture_mode, on_this_thread: PhantomData })
        }
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this restores what `enter` changed.
        unsafe {
            cu_raw!(cuThreadExchangeStreamCaptureMode(&mut self.capture_mode));
            if self.pushed {
                let _ = cu_get!(cuCtxPopCurrent_v2());
            }
        }
    }
}
