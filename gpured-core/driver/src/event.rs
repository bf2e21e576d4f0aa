use crate::context::Context;
use crate::error::Result;
use crate::ffi::{self, CUevent, CUstream};
use std::sync::Arc;

/// A point in a stream's work. Its methods take live streams of the same context.
pub struct Event {
    raw: CUevent,
    context: Arc<Context>,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for Event {}

impl Event {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let _current = context.enter()?;
        // SAFETY: the context is current.
        let raw = unsafe { cu_get!(cuEventCreate(ffi::EVENT_DISABLE_TIMING)) }?;
        Ok(Self { raw, context: context.clone() })
    }

    /// Moves it to the end of what is queued so far.
    pub fn record(&self, stream: CUstream) -> Result<()> {
        // SAFETY: both are alive, as the crate passes only the handles of its `Stream`s.
        unsafe { cu!(cuEventRecord(self.raw, stream)) }
    }

    /// Has what is queued from now on wait for it.
    pub fn hold_up(&self, stream: CUstream) -> Result<()> {
        // SAFETY: both are alive, as the crate passes only the handles of its `Stream`s.
        unsafe { cu!(cuStreamWaitEvent(stream, self.raw, 0)) }
    }

    pub fn has_passed(&self) -> bool {
        // SAFETY: the event is alive.
        unsafe { cu_raw!(cuEventQuery(self.raw)) == ffi::SUCCESS }
    }

    pub fn wait(&self) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the event is alive.
        unsafe { cu!(cuEventSynchronize(self.raw)) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is this value's own. The driver keeps it until what waits for it has run.
        let _ = self.context.enter().and_then(|_current| unsafe { cu!(cuEventDestroy_v2(self.raw)) });
    }
}
