use super::Source;
use crate::algorithm::by_key::distinct;
use crate::algorithm::reduce::Reduce;
use crate::api::call;
use crate::api::input::Input;
use crate::api::operator::Reduction;
use crate::api::stage::StageSource;
use crate::error::Result;
use crate::job::{self, Along, Bindings, Collected, Cutter, Grouping, refuse_streamed};
use crate::memory::{Buffer, Device, Groups};
use crate::sealed::Sealed;
use gpured_lang::Value;

/// The types of the keys of [`Input::group_by`]: the integers, `bool`, and tuples (of up to 8) and arrays of those.
#[diagnostic::on_unimplemented(
    message = "the keys of `group_by` are integers, `bool`, or tuples and arrays of those, not `{Self}`",
    note = "`map` other keys to such: a float to its `to_bits()`, or an enum to its number"
)]
pub trait SortKey: Value + Ord + Sealed {}

macro_rules! scalars {
    ($($key:ty),*) => {$(impl SortKey for $key {})*};
}

scalars!(bool, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

impl<K: SortKey, const N: usize> Sealed for [K; N] {}

impl<K: SortKey, const N: usize> SortKey for [K; N] {}

macro_rules! tuple {
    ($($index:tt $K:ident $unused:ident),*) => {
        impl<$($K: SortKey),*> SortKey for ($($K,)*) {}
    };
}

up_to_eight!(tuple);

/// An input in groups of equal keys. See [`Input::group_by`].
#[derive(Clone, Copy, Debug)]
#[must_use = "a grouping does nothing until a verb reduces it"]
pub struct GroupBy<I, K> {
    pub(super) input: I,
    keys: K,
}

impl<I, K> GroupBy<I, K> {
    pub(crate) fn new(input: I, keys: K) -> Self {
        Self { input, keys }
    }

    pub(super) fn adapt<J>(self, adapt: impl FnOnce(I) -> J) -> GroupBy<J, K> {
        GroupBy { input: adapt(self.input), keys: self.keys }
    }
}

impl<I: Input, K: Input<Item: SortKey>> GroupBy<I, K> {
    pub(super) fn staged<J>(self, stage: impl FnOnce(Self) -> J) -> GroupBy<J, K>
    where
        K: Clone,
    {
        GroupBy { keys: self.keys.clone(), input: stage(self) }
    }

    pub(super) fn staged_joined<J>(self, stage: impl FnOnce(Self, bool) -> J) -> GroupBy<J, K>
    where
        K: Clone,
    {
        self.staged(|source| stage(source, false))
    }

    /// The distinct keys, and what `then` makes of their groups. `bindings` are those of its call.
    pub(crate) fn with_keys<'s, R>(
        &'s self,
        mut bindings: Bindings<'s>,
        then: impl FnOnce(&Grouping<'_>) -> Result<R>,
    ) -> Result<(Buffer<K::Item>, R)> {
        self.admit(&mut bindings)?;
        let (distinct, groups) = self.find(bindings.device.get())?;
        Ok((distinct, then(&Grouping::Cut(Along::Items, Cutter::Keys(&groups, groups.count)))?))
    }

    fn find(&self, device: &Device) -> Result<(Buffer<K::Item>, Groups)> {
        let keys = job::bind(&self.keys, |_| ())?;
        let collected = Collected::new(&keys, device)?;
        let (distinct, groups) = distinct::find(device, &self.keys, &collected.applied_to(&keys))?;
        Ok((distinct, Groups { device: Some(device.clone()), ..groups }))
    }
}

impl<I: Input, K: Input<Item: SortKey>> StageSource for GroupBy<I, K> {
    type Input = I;
    type Keys = &'static Groups;
    const FINDS_GROUPS: bool = true;

    fn input(&self) -> &I {
        &self.input
    }

    fn admit<'s>(&'s self, items: &mut Bindings<'s>) -> Result<()> {
        let keys = job::bind(&self.keys, |_| ())?;
        job::expect_key_for_each(items, &keys)?;
        refuse_streamed(items).and(refuse_streamed(&keys))?;
        items.device.admit(keys.device.chosen())
    }

    fn with_groups(&self, device: &Device, then: &mut dyn FnMut(&Grouping<'_>) -> Result<()>) -> Result<()> {
        let (_, groups) = self.find(device)?;
        then(&Grouping::Cut(Along::Items, Cutter::Keys(&groups, groups.count)))
    }
}

impl<I, K> Sealed for &GroupBy<I, K> {}

impl<I: Input, K: Input<Item: SortKey>> Source for &GroupBy<I, K> {
    type Item = I::Item;
    type Output<R: Value> = (Buffer<K::Item>, Buffer<R>);

    fn reduce_with<Op: Reduction<I::Item>>(self, op: &Op) -> Result<(Buffer<K::Item>, Buffer<Op::Out>)> {
        let bindings = Reduce::bind(op, &self.input)?;
        self.with_keys(bindings, |grouping| call::reduce_to_buffer::<_, _, &Groups>(op, &self.input, grouping))
    }
}

impl<I, K> Sealed for GroupBy<I, K> {}

impl<I: Input, K: Input<Item: SortKey>> Source for GroupBy<I, K> {
    type Item = I::Item;
    type Output<R: Value> = (Buffer<K::Item>, Buffer<R>);

    fn reduce_with<Op: Reduction<I::Item>>(self, op: &Op) -> Result<(Buffer<K::Item>, Buffer<Op::Out>)> {
        (&self).reduce_with(op)
    }
}
