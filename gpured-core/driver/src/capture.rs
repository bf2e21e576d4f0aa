//! Stream capture. A graph runs long after the call that it recorded, so it shares in the memory that the call uses.

use crate::context::Context;
use crate::error::Result;
use crate::memory::Memory;
use crate::stream::Queue;
use crate::{ffi, lock};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

/// What only destroyed graphs held. The driver's callback may not call the driver, so a later call frees it.
static RELEASED: Mutex<Vec<Memory>> = Mutex::new(Vec::new());

unsafe extern "system" fn release(kept: *mut c_void) {
    // SAFETY: the driver hands back, once, the reference that `keep_with_graph` gave it.
    let memory = unsafe { Arc::from_raw(kept.cast_const().cast::<Memory>()) };
    lock(&RELEASED).extend(Arc::into_inner(memory));
}

impl Queue<'_> {
    /// New memory that `prepare` has made ready.
    ///
    /// Under capture that is done at once, and the graph keeps the memory. It belongs to the side stream, which can free
    /// it during a later capture, so only graphs may use it.
    pub(crate) fn prepared(
        &self,
        bytes: u128,
        prepare: impl FnOnce(&Queue<'_>, &Memory) -> Result<()>,
    ) -> Result<Arc<Memory>> {
        let memory = Arc::new(self.prepared_aside(bytes, prepare)?);
        if self.is_capturing() {
            self.keep_with_graph(memory.clone())?;
        }
        Ok(memory)
    }

    /// New memory of zeros for this stream, which unlike [`Memory::new`] can be had under capture too.
    pub fn zeroed(&self, bytes: u128) -> Result<Memory> {
        Ok(self.prepared_aside(bytes, |queue, memory| queue.fill(memory.slice(), 0))?.moved_to(self.stream))
    }

    fn prepared_aside(&self, bytes: u128, prepare: impl FnOnce(&Queue<'_>, &Memory) -> Result<()>) -> Result<Memory> {
        if !self.is_capturing() {
            let memory = Memory::new(self, bytes)?;
            return prepare(self, &memory).map(|()| memory);
        }
        let side = self.stream.side_stream()?.enter()?;
        side.prepared_aside(bytes, prepare).and_then(|memory| side.synchronize().map(|()| memory))
    }

    /// Keeps `memory` until the graph under capture and all that is made from it are destroyed and have run.
    pub fn keep_with_graph(&self, memory: Arc<Memory>) -> Result<()> {
        let kept = Arc::into_raw(memory).cast_mut().cast();
        let (mut status, mut graph) = (ffi::CAPTURE_STATUS_NONE, null_mut());
        // SAFETY: the driver takes null for what is not asked for. The graph is valid while its capture lasts. If a call
        // fails, `kept` leaks, as the graph may still use it.
        unsafe {
            cu!(cuStreamGetCaptureInfo_v2(
                self.stream.raw,
                &mut status,
                null_mut(),
                &mut graph,
                null_mut(),
                null_mut()
            ))?;
            if status != ffi::CAPTURE_STATUS_ACTIVE {
                release(kept);
                return Ok(());
            }
            let object = cu_get!(cuUserObjectCreate(kept, release, 1, ffi::USER_OBJECT_NO_DESTRUCTOR_SYNC))?;
            cu!(cuGraphRetainUserObject(graph, object, 1, ffi::GRAPH_USER_OBJECT_MOVE))
        }
    }

    /// Frees what destroyed graphs held of this stream, and of those whose devices are gone. Another thread could be
    /// starting to capture any other stream.
    pub fn free_released(&self) {
        let is_due = |memory: &mut Memory| {
            self.stream.and_its_side().any(|own| Arc::ptr_eq(own, memory.stream()))
                || memory.stream().is_orphan_in_reach()
        };
        let released: Vec<_> = lock(&RELEASED).extract_if(.., is_due).collect();
        released.into_iter().for_each(|memory| Context::dispose_of(memory, |memory| &memory.stream().context));
    }
}
