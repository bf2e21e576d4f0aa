//! Stream capture. A graph runs long after the call that it recorded, so it shares in the memory that the call uses.

use super::context::Context;
use super::lock;
use super::stream::{Memory, Queue};
use crate::error::{Error, Result};
use cudarc::driver::sys::{self, CUgraph, CUresult, CUstream, CUstreamCaptureStatus};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

/// `cuStreamGetCaptureInfo_v2`, which every driver has, but cudarc only when it is built for CUDA 12.
type CaptureInfo =
    unsafe extern "C" fn(CUstream, *mut CUstreamCaptureStatus, *mut u64, *mut CUgraph, *mut u64, *mut u64) -> CUresult;

/// What only destroyed graphs held. The driver's callback may not call the driver, so a later call frees it.
static RELEASED: Mutex<Vec<Memory>> = Mutex::new(Vec::new());

unsafe extern "C" fn release(kept: *mut c_void) {
    // SAFETY: the driver hands back, once, the reference that `keep_with_graph` gave it.
    let memory = unsafe { Arc::from_raw(kept.cast_const().cast::<Memory>()) };
    lock(&RELEASED).extend(Arc::into_inner(memory));
}

impl Queue<'_> {
    /// Fails, with the capture intact, if the stream is being captured.
    pub fn refuse_capture(&self, action: &str) -> Result<()> {
        if !self.is_capturing {
            return Ok(());
        }
        let reason = format!(
            "this call would {action}, which a CUDA graph cannot record; while a stream is being captured, \
             use only `_into` calls whose inputs and outputs are on the GPU"
        );
        Err(Error::Unsupported { reason })
    }

    /// Memory that `prepare` has made ready.
    ///
    /// Under capture that is done at once, and the graph keeps the memory. It belongs to the side stream, which can free
    /// it during a later capture, so only graphs may use it.
    pub fn prepared(
        &self,
        bytes: u128,
        prepare: impl FnOnce(&Queue<'_>, &Memory) -> Result<()>,
    ) -> Result<Arc<Memory>> {
        let memory = Arc::new(self.prepared_aside(bytes, prepare)?);
        if self.is_capturing {
            self.keep_with_graph(memory.clone())?;
        }
        Ok(memory)
    }

    /// As [`Self::prepared`], but nothing keeps the memory.
    pub fn prepared_aside(
        &self,
        bytes: u128,
        prepare: impl FnOnce(&Queue<'_>, &Memory) -> Result<()>,
    ) -> Result<Memory> {
        if !self.is_capturing {
            let memory = self.allocate(bytes)?;
            return prepare(self, &memory).map(|()| memory);
        }
        let side = self.stream.side_stream()?.enter()?;
        side.prepared_aside(bytes, prepare).and_then(|memory| side.synchronize().map(|()| memory))
    }

    /// Keeps `memory` until the graph under capture and all that is made from it are destroyed and have run.
    pub fn keep_with_graph(&self, memory: Arc<Memory>) -> Result<()> {
        const NO_DESTRUCTOR_SYNC: u32 = 1;
        const MOVE: u32 = 1;
        let kept = Arc::into_raw(memory).cast_mut().cast();
        let (mut status, mut graph) = (CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE, null_mut());
        // SAFETY: this is the function's signature, and it takes null for what is not asked for. The graph is valid
        // while its capture lasts. If a call fails, `kept` leaks, as the graph may still use it.
        unsafe {
            let capture_info = self.stream.context.driver.function::<CaptureInfo>("cuStreamGetCaptureInfo_v2")?;
            let found = capture_info(self.stream.raw, &mut status, null_mut(), &mut graph, null_mut(), null_mut());
            super::library::check("cuStreamGetCaptureInfo", found)?;
            if status != CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_ACTIVE {
                release(kept);
                return Ok(());
            }
            let object: sys::CUuserObject = cu_get!(cuUserObjectCreate(kept, Some(release), 1, NO_DESTRUCTOR_SYNC))?;
            cu!(cuGraphRetainUserObject(graph, object, 1, MOVE))
        }
    }

    /// Frees what destroyed graphs held of this device, and of those that are gone. Another thread could be starting to
    /// capture the stream of any other.
    pub fn free_released(&self) {
        let is_due = |Memory { stream, .. }: &mut Memory| {
            self.stream.and_its_side().any(|own| Arc::ptr_eq(own, stream)) || stream.is_orphan_in_reach()
        };
        let released: Vec<_> = lock(&RELEASED).extract_if(.., is_due).collect();
        released.into_iter().for_each(|memory| Context::dispose_of(memory, |memory| &memory.stream.context));
    }
}
