//! The one status of a device's borrowed outputs, which have no room for their own.

use super::lock;
use super::status::{self, Status};
use super::stream::{Memory, Queue};
use crate::error::Result;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct LoanStatus {
    memory: Mutex<Option<Arc<Memory>>>,
    /// Set by each call that takes the sink.
    pub is_new: AtomicBool,
}

impl LoanStatus {
    /// Where a call that can fail records that.
    pub fn sink(&self, queue: &Queue<'_>) -> Result<u64> {
        self.is_new.store(true, Relaxed);
        let mut status = lock(&self.memory);
        let memory = match &*status {
            Some(memory) => memory,
            None => {
                let cleared = queue.prepared_aside(size_of::<Status>() as u128, Memory::clear)?;
                status.insert(Arc::new(cleared.moved_to(queue.stream)))
            }
        };
        if queue.is_capturing {
            queue.keep_with_graph(memory.clone())?;
        }
        Ok(memory.address)
    }

    /// Reports a failure, and clears it. It waits only if a call that can fail has had a borrowed output.
    ///
    /// The caller keeps other calls off the stream, whose failures would be cleared unseen.
    pub fn take(&self, queue: &Queue<'_>) -> Result<()> {
        let Some(memory) = lock(&self.memory).clone() else { return Ok(()) };
        // SAFETY: the memory holds a status.
        status::outcome(unsafe { queue.read(memory.address) }?)
            .or_else(|failure| Memory::clear(queue, &memory).and(Err(failure)))
    }
}
