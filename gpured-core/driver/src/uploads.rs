//! Keeps the sources of copies that nothing waits for. The driver does not promise to have read even pageable memory
//! by the time that it returns.

use crate::context::Context;
use crate::error::Result;
use crate::event::Event;
use crate::ffi::{self, CUstream};
use crate::lock;
use std::any::Any;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

type Source = Arc<dyn Any + Send + Sync>;

/// The sources of one stream's copies that may not have run yet, oldest first, each with the event that follows it.
#[derive(Default)]
pub struct Uploads(Mutex<VecDeque<(Event, Source)>>);

impl Uploads {
    /// Has `start` queue a copy from `source` on `stream`, whose context is current, and keeps `source` until it has run.
    pub fn keep(
        &self,
        context: &Arc<Context>,
        stream: CUstream,
        source: Source,
        start: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let mut pending = lock(&self.0);
        let finished = pending.iter().take_while(|(done, _)| done.has_passed()).count();
        let spare = pending.drain(..finished).next_back().map(|(done, _)| done);
        let done = spare.map_or_else(|| Event::new(context), Ok)?;
        start()?;
        // Without the event nothing can tell when the copy has run.
        done.record(stream).inspect_err(|_| std::mem::forget(source.clone()))?;
        pending.push_back((done, source));
        Ok(())
    }

    /// For when the stream's owner goes, which must not wait: `stream` itself drops the sources that are still in use,
    /// once it gets there. They leak if it is `None`, which stands for one that cannot be named, or is being captured.
    pub fn hand_over(&mut self, context: &Context, stream: Option<CUstream>) {
        unsafe extern "system" fn release(sources: *mut c_void) {
            // SAFETY: the driver hands back, once, the box that it was given.
            drop(unsafe { Box::from_raw(sources.cast::<Vec<Source>>()) });
        }
        let (mut pending, current) = (lock(&self.0), context.enter());
        let in_use = pending.drain(..).filter(|(done, _)| current.is_err() || !done.has_passed());
        let sources: Vec<_> = in_use.map(|(_, source)| source).collect();
        if sources.is_empty() {
            return;
        }
        let (sources, mut status) = (Box::into_raw(Box::new(sources)), ffi::CAPTURE_STATUS_NONE);
        let Some(stream) = stream.filter(|_| current.is_ok()) else { return };
        // SAFETY: the stream is alive, and its context is current. Outside a graph, `release` runs only once.
        unsafe {
            if cu!(cuStreamIsCapturing(stream, &mut status)).is_ok() && status == ffi::CAPTURE_STATUS_NONE {
                let _ = cu!(cuLaunchHostFunc(stream, release, sources.cast()));
            }
        }
    }
}
