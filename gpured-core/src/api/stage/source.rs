//! What a stage can follow.

use crate::algorithm::{by_key, offsets};
use crate::api::grouping::{Keying, NoKeys};
use crate::api::input::Input;
use crate::api::operator::Reduction;
use crate::error::Result;
use crate::job::{Bindings, Body, CppType, Grouping, Job, Presence, Rows, TreeCode, Work};
use crate::memory::{Device, Shape};
use crate::sealed::Sealed;
use gpured_lang::Cx;

pub(super) type ItemOf<S> = <<S as StageSource>::Input as Input>::Item;

/// What [`Scan`](super::Scan) and [`With`](super::With) follow: an input, or a grouping of one whose groups do not overlap.
pub trait StageSource: Sealed + Sync {
    #[doc(hidden)]
    type Input: Input;

    #[doc(hidden)]
    type Keys: Keying;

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

    /// Its groups among items of this `shape`, if they are rows.
    #[doc(hidden)]
    fn rows(&self, shape: Shape) -> Option<Rows<'_>> {
        Rows::of(&self.grouping(), shape).filter(|_| !Self::FINDS_GROUPS)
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
    type Keys = NoKeys;

    fn input(&self) -> &I {
        self
    }
}

/// Reports bad offsets or keys of a stage that has no items, and so no work that would. A graph cannot wait for that.
pub(super) fn check_unread_groups(job: &Job<'_>) -> Result<()> {
    if let Some(gpu) = job.device().gpu()
        && gpu.stream.enter()?.is_capturing()
    {
        return Ok(());
    }
    match job.groups.boundaries() {
        Some(boundaries) => offsets::on_host(boundaries, job.groups.first().length).map(drop),
        None => by_key::check_keys(job),
    }
}

/// Emits `input`, and then a held stage that does this `work` with `op`.
pub(super) fn hold_tree<I: Input, Op: Reduction<I::Item>>(
    input: &I,
    op: &Op,
    work: fn(TreeCode) -> Work,
    cx: &mut Cx,
    body: &mut Body,
) {
    let item = (input.emit(cx, body), CppType::of::<I::Item>(cx));
    let tree = TreeCode { operator: op.emit(cx), acc: CppType::of::<Op::Acc>(cx), result: CppType::of::<Op::Out>(cx) };
    body.hold(item, I::Presence::FILTERS, work(tree));
}
