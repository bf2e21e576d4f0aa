use super::{NoKeys, Source};
use crate::algorithm::by_key::Integer;
use crate::algorithm::reduce::Reduce;
use crate::algorithm::runs;
use crate::api::call;
use crate::api::input::{Input, View};
use crate::api::operator::Reduction;
use crate::api::stage::StageSource;
use crate::error::{Result, expect_length};
use crate::job::{Bindings, Boundaries, Grouping};
use crate::memory::{Buffer, Device, Numbers, OffsetArray, OffsetType};
use crate::sealed::Sealed;
use gpured_lang::Value;

/// The types of the keys of [`Input::by_key`] and [`Input::runs`]: the integers and `bool`.
#[diagnostic::on_unimplemented(message = "keys are integers or `bool`, not `{Self}`")]
pub trait Key: Value + Eq + Integer + Sealed {}

macro_rules! keys {
    ($($key:ty),*) => {$(
        impl Sealed for $key {}
        impl Key for $key {}
    )*};
}

keys!(bool, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

/// An input in runs of equal keys. See [`Input::runs`].
#[derive(Clone, Copy, Debug)]
#[must_use = "a grouping does nothing until a verb reduces it"]
pub struct Runs<'a, I, K> {
    pub(super) input: I,
    keys: View<'a, K>,
}

impl<'a, I, K> Runs<'a, I, K> {
    pub(crate) fn new(input: I, keys: View<'a, K>) -> Self {
        Self { input, keys }
    }

    pub(super) fn adapt<J>(self, adapt: impl FnOnce(I) -> J) -> Runs<'a, J, K> {
        Runs { input: adapt(self.input), keys: self.keys }
    }
}

impl<'a, I: Input, K: Key> Runs<'a, I, K> {
    pub(super) fn staged<J>(self, stage: impl FnOnce(Self) -> J) -> Runs<'a, J, K> {
        Runs { keys: self.keys, input: stage(self) }
    }

    pub(super) fn staged_joined<J>(self, stage: impl FnOnce(Self, bool) -> J) -> Runs<'a, J, K> {
        self.staged(|source| stage(source, false))
    }

    /// The keys of the runs, and what `then` makes of those. `bindings` are those of its call.
    pub(crate) fn with_keys<'s, R>(
        &'s self,
        mut bindings: Bindings<'s>,
        then: impl FnOnce(&Grouping<'_>) -> Result<R>,
    ) -> Result<(Buffer<K>, R)> {
        self.admit(&mut bindings)?;
        let (keys, starts) = self.find(bindings.device.get())?;
        Ok((keys, then(&cut_at(&starts))?))
    }

    fn find(&self, device: &Device) -> Result<(Buffer<K>, Numbers)> {
        runs::find(device, self.keys.contiguous("`runs`")?)
    }
}

fn cut_at(starts: &Numbers) -> Grouping<'_> {
    let integer = OffsetType { bytes: starts.bytes(), is_signed: false };
    Grouping::Segments(Ok(Boundaries::Unchecked(OffsetArray { array: starts.array(), integer })))
}

impl<I: Input, K: Key> StageSource for Runs<'_, I, K> {
    type Input = I;
    type Keys = NoKeys;
    const FINDS_GROUPS: bool = true;

    fn input(&self) -> &I {
        &self.input
    }

    fn admit<'s>(&'s self, bindings: &mut Bindings<'s>) -> Result<()> {
        let keys = self.keys.contiguous("`runs`")?;
        expect_length("the list of keys", bindings.items(), keys.len())?;
        bindings.device.admit(keys.device())
    }

    fn with_groups(&self, device: &Device, then: &mut dyn FnMut(&Grouping<'_>) -> Result<()>) -> Result<()> {
        then(&cut_at(&self.find(device)?.1))
    }
}

impl<I, K> Sealed for &Runs<'_, I, K> {}

impl<I: Input, K: Key> Source for &Runs<'_, I, K> {
    type Item = I::Item;
    type Output<R: Value> = (Buffer<K>, Buffer<R>);

    fn reduce_with<Op: Reduction<I::Item>>(self, op: &Op) -> Result<(Buffer<K>, Buffer<Op::Out>)> {
        let bindings = Reduce::bind(op, &self.input)?;
        self.with_keys(bindings, |grouping| call::reduce_to_buffer::<_, _, NoKeys>(op, &self.input, grouping))
    }
}

impl<I, K> Sealed for Runs<'_, I, K> {}

impl<I: Input, K: Key> Source for Runs<'_, I, K> {
    type Item = I::Item;
    type Output<R: Value> = (Buffer<K>, Buffer<R>);

    fn reduce_with<Op: Reduction<I::Item>>(self, op: &Op) -> Result<(Buffer<K>, Buffer<Op::Out>)> {
        (&self).reduce_with(op)
    }
}
