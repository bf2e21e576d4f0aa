//! Groups that overlap.

use super::{Bins, ByKey, Grouped, Keying, NoKeys};
use crate::api::input::Input;
use crate::job::Cutter;
use crate::memory::Groups;
use crate::sealed::Sealed;

/// Marks a [`Grouped`] that [`Input::windows`] made.
#[derive(Clone, Copy, Debug)]
pub struct Windows {
    width: usize,
}

impl Sealed for Windows {}

impl Keying for Windows {
    const HAS_KEYS: bool = false;
    type Cpu = crate::algorithm::reduce::Unkeyed;

    fn cutter(&self) -> Option<Cutter<'_>> {
        Some(Cutter::Windows(self.width))
    }
}

/// Any [`Keying`] but [`Windows`]: it puts an item into at most one group, as a scan needs.
#[diagnostic::on_unimplemented(
    message = "`scan` and `with` cannot follow `windows`",
    label = "an item is in several windows, so it has no one prefix or result",
    note = "apply the stage first, and take `windows` of that"
)]
pub trait Disjoint: Keying {}

impl Disjoint for NoKeys {}

impl<K> Disjoint for ByKey<K> where Self: Keying {}

impl<I: Input<Item: super::BinItem>> Disjoint for Bins<I> {}

impl Disjoint for &Groups {}

impl<'a, I: Input> Grouped<'a, I> {
    /// Follows [`Input::axis`], and takes the windows along that axis. See [`Input::windows`].
    ///
    /// The results are in row-major order, with the windows in the axis's place.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let days = view(&[1i32, 10, 2, 20, 3, 30]).shape([3, 2]);
    /// assert_eq!(Sum.reduce(days.axis(0).windows(2))?.to_vec()?, [3, 30, 5, 50]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn windows(self, width: usize) -> Grouped<'a, I, Windows> {
        self.with_keys(Windows { width })
    }
}
