use crate::array::Home;
use crate::job::Bindings;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// Takes the number of items read, and the number of all.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// Counts the items that any threads have read, and reports about once a piece.
pub struct Meter<'a> {
    progress: Progress<'a>,
    step: usize,
    total: usize,
    done: AtomicUsize,
    reported: Mutex<usize>,
}

impl<'a> Meter<'a> {
    /// `None` if no input asks for reports.
    pub fn new(bindings: &Bindings<'a>, total: usize) -> Option<Self> {
        let progress = bindings.leaves.iter().filter_map(super::on_host).find_map(|array| match array.home {
            Home::Streamed(_, progress) => progress,
            _ => None,
        })?;
        Some(Self { progress, step: super::piece_items(bindings), total, done: 0.into(), reported: 0.into() })
    }

    pub fn advance(&self, items: usize) {
        let before = self.done.fetch_add(items, Relaxed);
        let done = before + items;
        if done / self.step > before / self.step || done == self.total {
            let mut reported = self.reported.lock().unwrap_or_else(PoisonError::into_inner);
            if done > *reported {
                *reported = done;
                (self.progress)(done, self.total);
            }
        }
    }
}
