use crate::context::Context;
use crate::error::Result;
use crate::ffi::{self, CUevent};
use crate::stream::Queue;
use std::sync::Arc;

/// A point in a stream's work. Its methods take queues of the same context.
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
    pub fn record(&self, queue: &Queue<'_>) -> Result<()> {
        // SAFETY: both are alive.
        unsafe { cu!(cuEventRecord(self.raw, queue.stream.raw)) }
    }

    /// Has what is queued from now on wait for it.
    pub fn hold_up(&self, queue: &Queue<'_>) -> Result<()> {
        // SAFETY: both are alive.
        unsafe { cu!(cuStreamWaitEvent(queue.stream.raw, self.raw, 0)) }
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
