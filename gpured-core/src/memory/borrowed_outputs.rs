//! The one status of all the outputs that a device has borrowed from other libraries, which have no room for their own.

use super::status;
use crate::error::Result;
use gpured_driver::{DeviceSlice, Memory, Queue};
use gpured_kernels::Status;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

#[derive(Default)]
pub struct BorrowedOutputs {
    status: OnceLock<Arc<Memory>>,
    /// Set by each call that takes the sink.
    pub has_new_writer: AtomicBool,
}

impl BorrowedOutputs {
    /// Where a call that can fail records that.
    pub fn sink(&self, queue: &Queue<'_>) -> Result<DeviceSlice<'_>> {
        self.has_new_writer.store(true, Relaxed);
        let status = match self.status.get() {
            Some(status) => status,
            None => queue.zeroed(size_of::<Status>() as u128).map(|new| self.status.get_or_init(|| Arc::new(new)))?,
        };
        if queue.is_capturing() {
            queue.keep_with_graph(status.clone())?;
        }
        Ok(status.slice())
    }

    /// Reports a failure. It waits only if a call that can fail has had a borrowed output.
    pub fn check(&self, queue: &Queue<'_>) -> Result<()> {
        self.status.get().map_or(Ok(()), |status| status::outcome(queue.read(status.slice())?))
    }

    /// Reports a failure, and clears it. The caller keeps other calls off the stream, whose failures would be cleared unseen.
    pub fn take_failure(&self, queue: &Queue<'_>) -> Result<()> {
        let outcome = self.check(queue);
        if let Some(status) = self.status.get().filter(|_| outcome.is_err()) {
            queue.fill(status.slice(), 0)?;
        }
        outcome
    }
}
