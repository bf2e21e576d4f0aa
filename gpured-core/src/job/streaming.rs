//! What holds for streamed input on every device: the groupings that it allows, its pieces, and its progress.

use super::bindings::{Bindings, Operand};
use super::grouping::Grouping;
use super::groups::Boundaries;
use super::space::IterationSpace;
use crate::error::{Error, Result};
use crate::memory::{Owner, Progress};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// The most bytes that the items of a piece take. Waking the threads that fill a slot must be cheap beside filling it.
const PIECE_BYTES: usize = 32 << 20;

fn has_streamed_input(bindings: &Bindings<'_>) -> bool {
    bindings.operands.iter().filter_map(Operand::on_host).any(|array| matches!(array.owner(), Owner::Streamed(..)))
}

/// Whether a job has items to stream.
pub fn is_streamed(bindings: &Bindings<'_>) -> bool {
    has_streamed_input(bindings) && bindings.items() > 0
}

/// Refuses a grouping that cannot be streamed. The CPU does too, so that a program tested there also runs on a GPU.
pub fn admit(bindings: &Bindings<'_>, grouping: &Grouping<'_>) -> Result<()> {
    let shape = &bindings.operands[0].layout.shape;
    let reason = match grouping {
        _ if !has_streamed_input(bindings) => return Ok(()),
        Grouping::Axes(axes) => {
            let moving = (0..shape.len()).filter(|&axis| shape[axis] > 1);
            if moving.map(|axis| axes.contains(&axis)).is_sorted() {
                return Ok(());
            }
            format!(
                "streamed data is reduced along its last axes only, not along {axes:?} of the shape {shape:?}; \
                 upload it, or `view` it on the CPU"
            )
        }
        Grouping::Segments(Ok(Boundaries::Checked(offsets))) if offsets.device.is_some() => {
            "streamed data is cut on the host; make its `Offsets` from a slice, not from a buffer".into()
        }
        Grouping::Cut(..) => return refuse(bindings),
        _ => return Ok(()),
    };
    Err(Error::Unsupported { reason })
}

/// Refuses streamed data for work that takes items out of their order.
pub fn refuse(bindings: &Bindings<'_>) -> Result<()> {
    let reason = "streamed data cannot be grouped by key, in windows or along a cut axis, since a group's items may lie in any \
                  piece; upload it, or `view` it on the CPU";
    if has_streamed_input(bindings) { Err(Error::Unsupported { reason: reason.into() }) } else { Ok(()) }
}

/// The step from each item of `operand` to the next in row-major order, if that is the same throughout.
pub fn even_step(operand: &Operand<'_>) -> Option<isize> {
    match &IterationSpace::whole(&[*operand]).inner[..] {
        [line] => Some(line.strides[0]),
        _ => None,
    }
}

/// Whether each piece of the operands is an input of one dimension. That of host data is, once it has been sent.
pub fn has_flat_pieces(bindings: &Bindings<'_>) -> bool {
    let is_sent = |operand: &Operand<'_>| {
        operand.on_host().is_some_and(|array| matches!(array.owner(), Owner::Host | Owner::Streamed(..)))
    };
    bindings.operands.iter().all(|operand| is_sent(operand) || even_step(operand).is_some())
}

/// The most items of a piece: a power of two, so that a piece of a long group is a subtree.
pub fn piece_items(bindings: &Bindings<'_>) -> usize {
    let item_bytes: usize =
        bindings.operands.iter().filter_map(Operand::on_host).map(|array| array.element().size).sum();
    1 << (PIECE_BYTES / item_bytes.max(1)).max(1).ilog2()
}

/// Counts the items that any threads have read, and reports about once a piece.
pub struct ProgressMeter<'a> {
    progress: Progress<'a>,
    step: usize,
    total: usize,
    done: AtomicUsize,
    reported: Mutex<usize>,
}

impl<'a> ProgressMeter<'a> {
    /// `None` if no input asks for reports.
    pub fn new(bindings: &Bindings<'a>, total: usize) -> Option<Self> {
        let progress = bindings.operands.iter().filter_map(Operand::on_host).find_map(|array| match array.owner() {
            Owner::Streamed(_, progress) => progress,
            _ => None,
        })?;
        Some(Self { progress, step: piece_items(bindings), total, done: 0.into(), reported: 0.into() })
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
