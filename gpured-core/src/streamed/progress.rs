use crate::array::Home;
use crate::job::Bindings;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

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
        let before = self.done.fetch_add(items, SeqCst);
        let mut is_due = (before + items) / self.step > before / self.step || before + items == self.total;
        // It never waits: the callback may itself wait in rayon, whose thread then takes up more of this very call.
        while is_due && let Ok(mut reported) = self.reported.try_lock() {
            let done = self.done.load(SeqCst);
            if done > *reported {
                *reported = done;
                (self.progress)(done, self.total);
            }
            drop(reported);
            // The thread that read the last items may have found the lock taken.
            is_due = done < self.total && self.done.fetch_add(0, SeqCst) == self.total;
        }
    }
}
