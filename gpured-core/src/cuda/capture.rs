//! Stream capture. A graph runs long after the call that it recorded, so it owns the memory that the call worked in.

use super::gpu::lock;
use super::stream::{Memory, Queue, Stream};
use crate::{Error, Result};
use cudarc::driver::sys::{self, CUgraph, CUresult, CUstream, CUstreamCaptureStatus};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// `cuStreamGetCaptureInfo_v2`, which every driver has, but cudarc only when it is built for CUDA 12.
type CaptureInfo =
    unsafe extern "C" fn(CUstream, *mut CUstreamCaptureStatus, *mut u64, *mut CUgraph, *mut u64, *mut u64) -> CUresult;

/// What a graph keeps alive, and the stream that it was captured on.
struct Kept {
    _value: Box<dyn Send>,
    stream: Arc<Stream>,
}

/// What destroyed graphs have let go of. The driver's callback may not call the driver, so a later call frees it.
static RELEASED: Mutex<Vec<Kept>> = Mutex::new(Vec::new());

unsafe extern "C" fn release(kept: *mut c_void) {
    // SAFETY: the driver hands back, once, the box that `keep_with_graph` gave it.
    lock(&RELEASED).push(*unsafe { Box::from_raw(kept.cast::<Kept>()) });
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

    /// Scratch memory that `prepare` has made ready. Under capture that is done at once, on another stream.
    pub fn prepared(&self, bytes: u128, prepare: impl FnOnce(&Queue<'_>, &Memory) -> Result<()>) -> Result<Memory> {
        if !self.is_capturing {
            let memory = self.allocate(bytes)?;
            return prepare(self, &memory).map(|()| memory);
        }
        let side_stream = self.stream.side_stream()?;
        let side = side_stream.enter()?;
        let mut memory = side.prepared(bytes, prepare)?;
        side.synchronize()?;
        // Dropping it on the captured stream gives it to the graph.
        memory.stream = self.stream.clone();
        self.stream.held_bytes.fetch_add(memory.bytes as u64, Relaxed);
        Ok(memory)
    }

    /// Keeps `value` until the graph under capture and all that is made from it are destroyed and have run.
    pub fn keep_with_graph(&self, value: impl Send + 'static) -> Result<()> {
        const NO_DESTRUCTOR_SYNC: u32 = 1;
        const MOVE: u32 = 1;
        let kept = Box::into_raw(Box::new(Kept { _value: Box::new(value), stream: self.stream.clone() })).cast();
        let (mut status, mut graph) = (CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE, null_mut());
        // SAFETY: this is the function's signature, and it takes null for what is not asked for. The graph is valid
        // while its capture lasts. If a call fails, `kept` leaks, as the graph may still use it.
        unsafe {
            let capture_info = self.stream.context.driver.function::<CaptureInfo>("cuStreamGetCaptureInfo_v2")?;
            let found = capture_info(self.stream.raw, &mut status, null_mut(), &mut graph, null_mut(), null_mut());
            super::driver::check("cuStreamGetCaptureInfo", found)?;
            if status != CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_ACTIVE {
                release(kept);
                return Ok(());
            }
            let object: sys::CUuserObject = cu_get!(cuUserObjectCreate(kept, Some(release), 1, NO_DESTRUCTOR_SYNC))?;
            cu!(cuGraphRetainUserObject(graph, object, 1, MOVE))
        }
    }

    /// Frees what destroyed graphs held, where its stream is known to be alive. Another thread's per-thread stream is
    /// left to that thread: freeing from here takes a wait that would spoil any capture.
    pub fn free_released(&self) {
        let is_alive = |kept: &mut Kept| {
            Arc::ptr_eq(&kept.stream, self.stream) || kept.stream.cudarc().is_some() && !kept.stream.is_out_of_reach()
        };
        let released: Vec<_> = lock(&RELEASED).extract_if(.., is_alive).collect();
        drop(released);
    }
}
