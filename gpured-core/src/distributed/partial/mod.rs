//! Results for parts of a whole, which merge to the bits of the whole.

mod forest;
mod part;
#[cfg(feature = "mpi")]
#[allow(unsafe_code, reason = "it hands memory to MPI")]
mod ranks;
#[cfg(feature = "serde")]
mod serialize;
mod shards;
mod stored;

pub(crate) use forest::{Combine, Forest};
pub use part::Ungrouped;
pub(crate) use part::{earlier_of, expect_to_run_on_host, forest_of};
#[cfg(feature = "mpi")]
pub use ranks::{Across, across};
pub use shards::{Shards, shards};

use crate::api::operator::Reduction;
#[cfg(doc)]
use crate::error::Error;
use crate::error::{Lack, Result};
use part::Part;
use std::fmt;
use std::panic::UnwindSafe;

/// What the operator `Op` has made of some of the items, of type `T`, of a whole.
///
/// [`Operator::partial`](crate::Operator::partial) makes one. However the whole is cut, whichever devices reduce the
/// parts and in whatever order they are merged, [`finish`](Self::finish) gives the bits of one `reduce`. It lives on
/// the host, and holds at most 2 log2(n) accumulators for each unbroken range of n items.
///
/// It is also a running reducer, which takes batches as they arrive:
///
/// ```
/// # use gpured::{Partial, ops::ArgMax, prelude::*};
/// let mut running = Partial::new(ArgMax);
/// running.push(&[3i32, 8])?;
/// assert_eq!(running.finish()?, (1, 8));
/// running.push(&Device::auto()?.upload(&[2, 9, 4])?)?;
/// assert_eq!(running.finish()?, (3, 9));
/// # Ok::<(), gpured::Error>(())
/// ```
///
/// # Panics
/// The top of the tree is joined on the host, so its methods panic if the operator does there.
#[must_use = "a partial result does nothing until it is merged or finished"]
pub struct Partial<Op: Reduction<T>, T> {
    op: Op,
    forest: Forest<Op::Acc>,
}

// It owns its accumulators, but the map that holds them would ask for `RefUnwindSafe`.
impl<Op: Reduction<T, Acc: UnwindSafe> + UnwindSafe, T> UnwindSafe for Partial<Op, T> {}

impl<Op: Reduction<T>, T> Partial<Op, T> {
    /// A partial result of no items.
    pub fn new(op: Op) -> Self {
        Self { op, forest: Forest::empty(0) }
    }

    pub(crate) fn of(op: Op, part: impl Ungrouped<Item = T>, start: u64) -> Result<Self> {
        Ok(Self { forest: part.into_part().forest(&op, start)?, op })
    }

    pub(crate) fn forest(&self) -> &Forest<Op::Acc> {
        &self.forest
    }

    /// The position after the last item, where [`push`](Self::push) goes on.
    pub fn end(&self) -> u64 {
        self.forest.end()
    }

    /// Reduces `batch` where it lives, as the items from [`end`](Self::end) on.
    ///
    /// # Errors
    /// As for [`Operator::partial`](crate::Operator::partial). The partial result is then as it was.
    pub fn push(&mut self, batch: impl Ungrouped<Item = T>) -> Result<()> {
        let batch = batch.into_part().forest(&self.op, self.end())?;
        self.add(&batch)
    }

    /// The partial result for the items of both, which need not be neighbours nor in order.
    ///
    /// An operator's parameters must be the same in both. Merging n parts one by one takes n log n steps, in any order.
    ///
    /// # Errors
    /// [`Error::Overlap`] if a position is in both.
    pub fn merge(mut self, mut other: Self) -> Result<Self> {
        // The work grows with the forest that is added.
        if self.forest.subtree_count() < other.forest.subtree_count() {
            std::mem::swap(&mut self.forest, &mut other.forest);
        }
        self.add(&other.forest).map(|()| self)
    }

    /// The result for the items from position 0 up to [`end`](Self::end).
    ///
    /// # Errors
    /// [`Error::Gap`] if some of them are missing, and [`Error::Empty`] as for `reduce`.
    pub fn finish(&self) -> Result<Op::Out> {
        conclude(&self.op, &self.forest)
    }

    fn add(&mut self, other: &Forest<Op::Acc>) -> Result<()> {
        self.forest.add(other, &|a, b| self.op.combine(a, b))
    }

    /// The stored form, so that a long job can resume. Every later release will read it, on any machine.
    ///
    /// With the `serde` feature, a partial result is serialised as these bytes.
    ///
    /// ```
    /// # use gpured::{Partial, ops::Sum, prelude::*};
    /// let stored = Sum.partial(&[1i32, 2, 3], 0)?.to_bytes();
    /// let mut resumed = Partial::from_bytes(Sum, &stored)?;
    /// resumed.push(&[4i32])?;
    /// assert_eq!(resumed.finish()?, 10);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn to_bytes(&self) -> Vec<u8> {
        stored::encode(&self.forest)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave. The bytes name the accumulator's type but not the operator, so
    /// `op` must be the one that made them. A built-in operator also reads the accumulators that it had in gpured 0.1.
    ///
    /// # Errors
    /// [`Error::Truncated`], [`Error::Damaged`], [`Error::AccumulatorMismatch`], [`Error::Unsupported`] for the format
    /// of a later release, and as for [`Operator::partial`](crate::Operator::partial) if `op` captures a GPU's table.
    pub fn from_bytes(op: Op, bytes: &[u8]) -> Result<Self> {
        part::expect_to_run_on_host(&op)?;
        Ok(Self { forest: stored::decode(bytes, |acc| op.upgrade(acc), &|a, b| op.combine(a, b))?, op })
    }
}

/// The result for a forest that should cover the whole.
fn conclude<Op: Reduction<T>, T>(op: &Op, forest: &Forest<Op::Acc>) -> Result<Op::Out> {
    part::expect_to_run_on_host(op)?;
    match forest.root(&|a, b| op.combine(a, b))? {
        Some(root) => Ok(op.finish(root)),
        None => op.empty().ok_or(Lack::Group.at(0)),
    }
}

impl<Op: Reduction<T> + Clone, T> Clone for Partial<Op, T> {
    fn clone(&self) -> Self {
        Self { op: self.op.clone(), forest: self.forest.clone() }
    }
}

impl<Op: Reduction<T>, T> fmt::Debug for Partial<Op, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ranges: Vec<_> = self.forest.ranges().collect();
        f.debug_struct("Partial").field("ranges", &ranges).field("end", &self.end()).finish_non_exhaustive()
    }
}
