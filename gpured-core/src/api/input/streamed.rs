use super::View;
use crate::memory::{Array, Device};
use gpured_lang::Value;

impl Device {
    /// Host data of any size, to be reduced on this device. It takes adaptors and shapes as any [`View`] does.
    ///
    /// A GPU reads it in pieces through a ring of buffers, which holds 96 MiB of the GPU's memory during the call,
    /// beside an accumulator for each group.
    /// [`Pinned`](crate::Pinned) data is copied straight from where it is. The CPU reads it in place.
    ///
    /// A group must be a run of neighbouring items: the whole, `chunks`, `segments`, `runs` or the last axes. The verb
    /// refuses other groupings with [`Error::Unsupported`](crate::Error::Unsupported).
    ///
    /// ```
    /// # use gpured::{ops::Max, prelude::*};
    /// let (device, host) = (Device::auto()?, vec![3.0f32, -8.0, 5.0]);
    /// assert_eq!(Max.reduce(device.streamed(&host).map(lambda!(|v| v.abs())))?, 8.0);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn streamed<'a, T: Value>(&'a self, items: &'a [T]) -> View<'a, T> {
        View::of(Array::streamed(items, self, None))
    }

    /// As [`streamed`](Self::streamed), and it tells `progress` how many of the call's items have been read, and how
    /// many there are.
    ///
    /// The reports come one at a time, from any thread, every few dozen megabytes. The first number rises, and on
    /// success it ends at the second. There is none if nothing is read.
    ///
    /// ```
    /// # use gpured::{ops::Sum, prelude::*};
    /// let report = |done: usize, total: usize| eprint!("\r{}%", 100 * done / total);
    /// assert_eq!(Sum.reduce(Device::auto()?.streamed_with_progress(&[1u8; 1000], &report))?, 1000);
    /// # Ok::<(), gpured::Error>(())
    /// ```
    pub fn streamed_with_progress<'a, T: Value>(
        &'a self,
        items: &'a [T],
        progress: &'a (dyn Fn(usize, usize) + Sync),
    ) -> View<'a, T> {
        View::of(Array::streamed(items, self, Some(progress)))
    }
}
