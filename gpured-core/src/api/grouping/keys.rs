//! What puts items into groups by key.

use super::{Grouped, IntoOffsets, Key};
use crate::algorithm::by_key;
use crate::algorithm::by_key::Keyed;
use crate::algorithm::reduce::{CpuForm, Unkeyed};
use crate::api::input::{Input, IntoInput};
use crate::error::Result;
use crate::job::{Cutter, Grouping, Keys};
use crate::memory::Groups;
use crate::sealed::Sealed;

/// The keys of a [`Grouped`]: [`NoKeys`], [`ByKey`], [`Bins`](super::Bins), `&Groups` or
/// [`Windows`](super::Windows).
pub trait Keying: Sealed + Sync {
    /// Spares other calls the code for keys.
    #[doc(hidden)]
    const HAS_KEYS: bool = true;
    #[doc(hidden)]
    type Cpu: CpuForm;

    #[doc(hidden)]
    fn cutter(&self) -> Option<Cutter<'_>>;
}

/// Marks a [`Grouped`] whose groups do not come from keys.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NoKeys;

impl Sealed for NoKeys {}

impl Keying for NoKeys {
    const HAS_KEYS: bool = false;
    type Cpu = Unkeyed;

    fn cutter(&self) -> Option<Cutter<'_>> {
        None
    }
}

/// The keys that [`Input::by_key`] was given.
#[derive(Clone, Copy, Debug)]
pub struct ByKey<K> {
    keys: K,
    groups: usize,
}

impl<K> Sealed for ByKey<K> {}

impl<K: Input<Item: Key>> Keying for ByKey<K> {
    type Cpu = Keyed;

    fn cutter(&self) -> Option<Cutter<'_>> {
        Some(Cutter::Keys(&self.keys, self.groups))
    }
}

impl Sealed for &Groups {}

impl Keying for &Groups {
    type Cpu = Keyed;

    fn cutter(&self) -> Option<Cutter<'_>> {
        Some(Cutter::Keys(*self, self.count))
    }
}

impl Groups {
    /// Checks and sorts `keys`, which are as for [`by_key`](Input::by_key), on their device. It waits for that.
    ///
    /// # Errors
    /// [`Error::Key`](crate::Error::Key) for one outside `0..groups`, and as for [`reduce`](crate::Operator::reduce).
    pub fn new(keys: impl IntoInput<Item: Key>, groups: usize) -> Result<Self> {
        by_key::sort_once(&Keys::new(&keys.into_input(), groups)?)
    }
}

/// These follow [`Input::axis`] or [`stack`](super::stack). They cut that axis into groups and keep the others, so whole
/// rows go to a group. The results are in row-major order, with the groups in the axis's place.
///
/// After any other grouping, the verb gives [`Error::Unsupported`](crate::Error::Unsupported).
impl<'a, I: Input> Grouped<'a, I> {
    /// Gives each place along the axis a key. See [`Input::by_key`].
    ///
    /// ```
    /// # use gpured::{ops::Mean, prelude::*};
    /// let points = Device::auto()?.upload(&[1.0f32, 10.0, 2.0, 20.0, 5.0, 50.0])?;
    /// let centres = Mean.reduce(points.shape([3, 2]).axis(0).by_key(&[1u8, 0, 1], 2))?;
    /// assert_eq!(centres.to_vec()?, [2.0, 20.0, 3.0, 30.0]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn by_key<K: IntoInput<Item: Key>>(self, keys: K, groups: usize) -> Grouped<'a, I, ByKey<K::Input>> {
        self.with_keys(ByKey { keys: keys.into_input(), groups })
    }

    /// The same with keys that are sorted already. See [`Input::in_groups`].
    pub fn in_groups(self, groups: &'a Groups) -> Grouped<'a, I, &'a Groups> {
        self.with_keys(groups)
    }

    /// Cuts the axis at `offsets`. See [`Input::segments`].
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let words = view(&[1i32, 10, 2, 20, 5, 50]).shape([3, 2]);
    /// assert_eq!(Sum.reduce(words.axis(0).segments(&[0u32, 2, 3]))?.to_vec()?, [3, 30, 5, 50]);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn segments(self, offsets: impl IntoOffsets<'a>) -> Self {
        Self::new(self.input, Grouping::Cut(self.grouping.along(), Cutter::Segments(offsets.into_boundaries())))
    }

    pub(crate) fn with_keys<K>(self, keys: K) -> Grouped<'a, I, K> {
        Grouped { input: self.input, grouping: self.grouping, keys, ends: self.ends }
    }
}
