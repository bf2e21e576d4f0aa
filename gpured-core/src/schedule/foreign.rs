//! The memory of other libraries that keep a record of its uses.

use crate::error::Result;
use crate::memory::{Device, Owner, UseRecord};
use gpured_driver::Queue;

/// Nothing can tell the library of a graph's replays, so it might free the memory before one.
pub const TRACKED_UNDER_CAPTURE: &str =
    "use a slice whose events cudarc tracks (call `disable_event_tracking` before making the slices)";

#[derive(Default)]
pub struct ForeignUses<'a>(Vec<(&'a Device, &'a dyn UseRecord)>);

impl<'a> ForeignUses<'a> {
    /// Notes that a call is about to use memory of `owner`.
    #[inline]
    pub fn add(&mut self, queue: &Queue<'_>, owner: Owner<'a>) -> Result<()> {
        if let Owner::Borrowed(device, Some(record)) = owner {
            queue.refuse_capture(TRACKED_UNDER_CAPTURE)?;
            if !self.0.last().is_some_and(|&(_, last)| std::ptr::addr_eq(last, record)) {
                self.0.push((device, record));
            }
        }
        Ok(())
    }

    /// Comes after the call's launches. It goes on after an error, since a record that is left behind protects nothing.
    #[inline]
    pub fn update_records(&self) -> Result<()> {
        self.0.iter().map(|(device, record)| record.update(device)).fold(Ok(()), Result::and)
    }
}
