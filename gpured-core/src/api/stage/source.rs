//! What a stage can follow.

use crate::api::input::Input;
use crate::error::Result;
use crate::job::{Bindings, Grouping};
use crate::memory::Device;
use crate::sealed::Sealed;

/// What [`Scan`](super::Scan) follows: an input, or a grouping of one whose groups do not overlap.
pub trait StageSource: Sealed + Sync {
    #[doc(hidden)]
    type Input: Input;

    /// Whether finding the groups takes work on the device, and a wait.
    #[doc(hidden)]
    const FINDS_GROUPS: bool = false;

    #[doc(hidden)]
    fn input(&self) -> &Self::Input;

    /// As far as it is known without such work.
    #[doc(hidden)]
    fn grouping(&self) -> Grouping<'_> {
        Grouping::Whole
    }

    /// Checks what the groups are found from against the input's `bindings`, and ties those to its device.
    #[doc(hidden)]
    fn admit<'s>(&'s self, _bindings: &mut Bindings<'s>) -> Result<()> {
        Ok(())
    }

    /// Hands `then` the groups, which it finds on `device` if need be.
    #[doc(hidden)]
    fn with_groups(&self, _device: &Device, then: &mut dyn FnMut(&Grouping<'_>) -> Result<()>) -> Result<()> {
        then(&self.grouping())
    }
}

impl<I: Input> StageSource for I {
    type Input = I;

    fn input(&self) -> &I {
        self
    }
}
