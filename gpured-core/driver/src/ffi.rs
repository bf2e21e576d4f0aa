//! The part of `cuda.h` that gpured uses, all of which is in every driver for CUDA 12 or later.
//!
//! Enums are plain integers here, since a newer driver may give a value that this file does not know.

use libloading::Library;
use std::ffi::{c_char, c_void};

pub type CUresult = u32;
pub type CUdevice = i32;
pub type CUdeviceptr = u64;
pub type CUcontext = *mut c_void;
pub type CUevent = *mut c_void;
pub type CUfunction = *mut c_void;
pub type CUgraph = *mut c_void;
pub type CUmemoryPool = *mut c_void;
pub type CUmodule = *mut c_void;
pub type CUstream = *mut c_void;
pub type CUuserObject = *mut c_void;

pub const SUCCESS: CUresult = 0;
pub const ERROR_INVALID_VALUE: CUresult = 1;
pub const ERROR_OUT_OF_MEMORY: CUresult = 2;
pub const ERROR_STUB_LIBRARY: CUresult = 34;
pub const ERROR_NO_DEVICE: CUresult = 100;

pub const ATTRIBUTE_MULTIPROCESSOR_COUNT: u32 = 16;
pub const ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: u32 = 39;
pub const ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: u32 = 75;
pub const ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: u32 = 76;
pub const ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: u32 = 81;
pub const ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: u32 = 97;
pub const ATTRIBUTE_MEMORY_POOLS_SUPPORTED: u32 = 115;

pub const CAPTURE_MODE_RELAXED: u32 = 2;
pub const CAPTURE_STATUS_NONE: u32 = 0;
pub const CAPTURE_STATUS_ACTIVE: u32 = 1;
pub const EVENT_DISABLE_TIMING: u32 = 2;
pub const FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: u32 = 1;
pub const FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: u32 = 3;
pub const FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;
pub const GRAPH_USER_OBJECT_MOVE: u32 = 1;
pub const LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;
pub const MEM_ALLOCATION_TYPE_PINNED: u32 = 1;
pub const MEM_LOCATION_TYPE_DEVICE: u32 = 1;
pub const MEMHOSTALLOC_PORTABLE: u32 = 1;
pub const MEMHOSTALLOC_DEVICEMAP: u32 = 2;
pub const MEMORYTYPE_HOST: u32 = 1;
pub const MEMPOOL_ATTR_RELEASE_THRESHOLD: u32 = 4;
pub const POINTER_ATTRIBUTE_MEMORY_TYPE: u32 = 2;
pub const STREAM_NON_BLOCKING: u32 = 1;
pub const USER_OBJECT_NO_DESTRUCTOR_SYNC: u32 = 1;

/// The handle that stands, on each thread, for a stream of that thread's own.
pub const STREAM_PER_THREAD: usize = 2;

/// `CUmemPoolProps`.
#[repr(C)]
pub struct PoolProperties {
    pub allocation_type: u32,
    pub handle_types: u32,
    pub location_type: u32,
    pub location_id: i32,
    /// Zero for the defaults.
    pub rest: [u64; 9],
}

/// `CUlaunchConfig`.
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
    pub id: u32,
    pub padding: u32,
    pub value: [u32; 16],
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case, reason = "these are the driver's names")]
        pub struct Functions {
            $(pub $name: unsafe extern "system" fn($($parameter),*) -> CUresult,)*
        }

        impl Functions {
            /// # Safety
            /// `library` is the CUDA driver, and is never unloaded.
            pub unsafe fn of(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: each field has the signature of the function of its name.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name))?,)* }) }
            }
        }
    };
}

functions! {
    cuCtxGetCurrent(*mut CUcontext);
    cuCtxGetDevice(*mut CUdevice);
    cuCtxPopCurrent_v2(*mut CUcontext);
    cuCtxPushCurrent_v2(CUcontext);
    cuCtxSynchronize();
    cuDeviceGet(*mut CUdevice, i32);
    cuDeviceGetAttribute(*mut i32, u32, CUdevice);
    cuDeviceGetCount(*mut i32);
    cuDeviceGetName(*mut c_char, i32, CUdevice);
    cuDevicePrimaryCtxGetState(CUdevice, *mut u32, *mut i32);
    cuDevicePrimaryCtxRelease_v2(CUdevice);
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    cuDeviceTotalMem_v2(*mut usize, CUdevice);
    cuEventCreate(*mut CUevent, u32);
    cuEventDestroy_v2(CUevent);
    cuEventQuery(CUevent);
    cuEventRecord(CUevent, CUstream);
    cuEventSynchronize(CUevent);
    cuFuncGetAttribute(*mut i32, u32, CUfunction);
    cuFuncSetAttribute(CUfunction, u32, i32);
    cuGetErrorString(CUresult, *mut *const c_char);
    cuGraphRetainUserObject(CUgraph, CUuserObject, u32, u32);
    cuLaunchHostFunc(CUstream, unsafe extern "system" fn(*mut c_void), *mut c_void);
    cuLaunchKernelEx(*const LaunchConfig, CUfunction, *mut *mut c_void, *mut *mut c_void);
    cuMemAllocFromPoolAsync(*mut CUdeviceptr, usize, CUmemoryPool, CUstream);
    cuMemAlloc_v2(*mut CUdeviceptr, usize);
    cuMemFreeAsync(CUdeviceptr, CUstream);
    cuMemFreeHost(*mut c_void);
    cuMemFree_v2(CUdeviceptr);
    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemHostAlloc(*mut *mut c_void, usize, u32);
    cuMemHostGetDevicePointer_v2(*mut CUdeviceptr, *mut c_void, u32);
    cuMemPoolCreate(*mut CUmemoryPool, *const PoolProperties);
    cuMemPoolDestroy(CUmemoryPool);
    cuMemPoolSetAttribute(CUmemoryPool, u32, *mut c_void);
    cuMemPoolTrimTo(CUmemoryPool, usize);
    cuMemcpyDtoDAsync_v2(CUdeviceptr, CUdeviceptr, usize, CUstream);
    cuMemcpyDtoHAsync_v2(*mut c_void, CUdeviceptr, usize, CUstream);
    cuMemcpyHtoDAsync_v2(CUdeviceptr, *const c_void, usize, CUstream);
    cuMemsetD8Async(CUdeviceptr, u8, usize, CUstream);
    cuMemsetD32Async(CUdeviceptr, u32, usize, CUstream);
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuModuleLoadData(*mut CUmodule, *const c_void);
    cuPointerGetAttribute(*mut c_void, u32, CUdeviceptr);
    cuStreamCreate(*mut CUstream, u32);
    cuStreamDestroy_v2(CUstream);
    cuStreamGetCaptureInfo_v2(CUstream, *mut u32, *mut u64, *mut CUgraph, *mut *const c_void, *mut usize);
    cuStreamGetCtx(CUstream, *mut CUcontext);
    cuStreamIsCapturing(CUstream, *mut u32);
    cuStreamQuery(CUstream);
    cuStreamSynchronize(CUstream);
    cuStreamWaitEvent(CUstream, CUevent, u32);
    cuThreadExchangeStreamCaptureMode(*mut u32);
    cuUserObjectCreate(*mut CUuserObject, *mut c_void, unsafe extern "system" fn(*mut c_void), u32, u32);
}
