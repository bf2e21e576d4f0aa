use super::{Grouped, Source};
use crate::algorithm::by_key::distinct;
use crate::algorithm::reduce::Reduce;
use crate::api::input::Input;
use crate::api::operator::Reduction;
use crate::error::{Result, expect_length};
use crate::job::{self, Grouping, refuse_streamed};
use crate::memory::Buffer;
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
    input: I,
    keys: K,
}

impl<I, K> GroupBy<I, K> {
    pub(crate) fn new(input: I, keys: K) -> Self {
        Self { input, keys }
    }
}

impl<I, K> Sealed for GroupBy<I, K> {}

impl<I: Input, K: Input<Item: SortKey>> Source for GroupBy<I, K> {
    type Item = I::Item;
    type Output<R: Value> = (Buffer<K::Item>, Buffer<R>);

    fn reduce_with<Op: Reduction<I::Item>>(self, op: &Op) -> Result<(Buffer<K::Item>, Buffer<Op::Out>)> {
        let (items, keys) = (Reduce::bind(op, &self.input)?, job::bind(&self.keys, |_| ())?);
        expect_length("the list of keys", items.items(), keys.items())?;
        refuse_streamed(&items).and(refuse_streamed(&keys))?;
        let mut device = items.device;
        device.admit(keys.device.chosen())?;
        let (distinct, mut groups) = distinct::find(device.get(), &self.keys, &keys)?;
        groups.device = device.chosen().cloned();
        Ok((distinct, Grouped::new(&self.input, Grouping::Whole).in_groups(&groups).reduce_with(op)?))
    }
}
