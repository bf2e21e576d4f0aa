//! Loading a kernel, and launching it.

use crate::context::Properties;
use crate::error::Result;
use crate::ffi::{self, CUfunction, LaunchAttribute, LaunchConfig};
use crate::memory::with_room;
use crate::stream::Queue;
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

/// Programmatic dependent launch: a kernel starts while the one before it still runs, which hides the gap between the
/// two. The kernel itself then waits before it touches memory.
static DEPENDENT_LAUNCH: LaunchAttribute = {
    let mut value = [0; 16];
    value[0] = 1;
    LaunchAttribute { id: ffi::LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, padding: 0, value }
};

/// The first GPUs that have it, and the first driver whose graphs can record it.
const DEPENDENT_LAUNCH_ARCHITECTURE: u32 = 90;
const DEPENDENT_LAUNCH_IN_GRAPHS: u32 = 12_030;

/// The size of a launch.
#[derive(Clone, Copy)]
pub struct Grid {
    /// How many blocks it has.
    pub blocks: u32,
    /// Of a block.
    pub threads: u32,
    /// The dynamic shared memory of a block.
    pub shared_bytes: u32,
}

/// A loaded kernel. Its module stays loaded as long as its context.
#[derive(Clone, Copy)]
pub struct Kernel(pub(crate) CUfunction);

// SAFETY: the driver lets any thread launch a function.
unsafe impl Send for Kernel {}
// SAFETY: as above.
unsafe impl Sync for Kernel {}

impl Kernel {
    /// # Safety
    /// `image` is NVRTC's whole output for the queue's GPU.
    pub(crate) unsafe fn load(queue: &Queue<'_>, image: &[u8], name: &CStr) -> Result<Self> {
        let (mut module, mut function) = (null_mut(), null_mut());
        // SAFETY: the caller's promise, and the context is current.
        let load = || unsafe { cu_raw!(cuModuleLoadData(&mut module, image.as_ptr().cast())) };
        with_room(queue, "cuModuleLoadData", load, || image.len())?;
        // SAFETY: the module is loaded. A driver that loads lazily copies its code to the GPU only now.
        let find = || unsafe { cu_raw!(cuModuleGetFunction(&mut function, module, name.as_ptr())) };
        with_room(queue, "cuModuleGetFunction", find, || image.len())?;
        queue.stream.statistics.compilations.fetch_add(1, Relaxed);
        Ok(Self(function))
    }

    /// Lets its launches ask for all the shared memory that a block can have.
    pub(crate) fn allow_all_shared_memory(self, queue: &Queue<'_>) -> Result<Self> {
        // SAFETY: the kernel is loaded, and its context is current.
        unsafe {
            let fixed = cu_get!(cuFuncGetAttribute(ffi::FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, self.0))?;
            let rest = queue.stream.context.properties().shared_bytes_per_block as i32 - fixed;
            cu!(cuFuncSetAttribute(self.0, ffi::FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, rest))?;
        }
        Ok(self)
    }

    /// Queues it.
    ///
    /// # Safety
    /// It was loaded in the queue's context, and `parameters` is its one parameter. With that and this grid it stays
    /// within valid memory, and it waits for earlier kernels before it touches any.
    #[inline]
    pub unsafe fn launch(self, queue: &Queue<'_>, grid: Grid, parameters: &[u64]) -> Result<()> {
        let context = &queue.stream.context;
        let is_dependent = context.properties().architecture >= DEPENDENT_LAUNCH_ARCHITECTURE
            && (!queue.is_capturing() || context.driver.version >= DEPENDENT_LAUNCH_IN_GRAPHS);
        let config = LaunchConfig {
            grid: [grid.blocks, 1, 1],
            block: [grid.threads, 1, 1],
            shared_bytes: grid.shared_bytes,
            stream: queue.stream.raw,
            attributes: &DEPENDENT_LAUNCH,
            attribute_count: is_dependent.into(),
        };
        let mut arguments = [parameters.as_ptr().cast::<c_void>().cast_mut()];
        // SAFETY: the caller's promise. The driver copies the arguments before it returns.
        let launch = || unsafe { cu_raw!(cuLaunchKernelEx(&config, self.0, arguments.as_mut_ptr(), null_mut())) };
        with_room(queue, "cuLaunchKernel", launch, || self.local_bytes(context.properties()))?;
        queue.stream.statistics.launches.fetch_add(1, Relaxed);
        Ok(())
    }

    /// The memory that a launch reserves for local variables: theirs for every thread that the GPU can run at once.
    fn local_bytes(self, gpu: Properties) -> usize {
        // SAFETY: the kernel is loaded.
        let per_thread = unsafe { cu_get!(cuFuncGetAttribute(ffi::FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, self.0)) };
        per_thread.unwrap_or(0) as usize * gpu.multiprocessors * gpu.threads_per_multiprocessor
    }
}
