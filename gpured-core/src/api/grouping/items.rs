//! The adaptors, stages and verbs that work on the items of a grouping.

use super::{Disjoint, GroupBy, Grouped, Key, Runs, SortKey};
use crate::api::destination::Destination;
use crate::api::input::{Filter, FilterMap, Input, IntoInput, Map, Unfiltered, Updating, Zip};
use crate::api::operator::Reduction;
use crate::api::stage::{Scan, Storing, With};
use crate::error::Result;
use crate::memory::Buffer;
use crate::schedule::Explanation;
use gpured_lang::{Func, Value};

/// Gives them to the grouping `$Name`, which has a field `input` and the methods `adapt`, `staged` and `staged_joined`.
macro_rules! item_methods {
    ($Name:ident<$($a:lifetime,)? I, K>, $($bound:tt)*) => {
        impl<$($a,)? I: Input, K> $Name<$($a,)? I, K> {
            /// Applies `f` to each item of each group. See [`Input::map`].
            pub fn map<F: Func<I::Item>>(self, f: F) -> $Name<$($a,)? Map<I, F>, K> {
                self.adapt(|input| input.map(f))
            }

            /// Pairs each item with that of `other`, in row-major order. See [`Input::zip`].
            pub fn zip<Other: IntoInput>(self, other: Other) -> $Name<$($a,)? Zip<I, Other::Input>, K>
            where
                I: Unfiltered,
                Other::Input: Unfiltered,
            {
                self.adapt(|input| input.zip(other))
            }

            /// Leaves out the items for which `keep` is false. See [`Input::filter`].
            pub fn filter<F: Func<I::Item, Out = bool>>(self, keep: F) -> $Name<$($a,)? Filter<I, F>, K> {
                self.adapt(|input| input.filter(keep))
            }

            /// Applies `f` to each item, and leaves out those for which it gives `None`. See [`Input::filter_map`].
            pub fn filter_map<U: Value, F: Func<I::Item, Out = Option<U>>>(self, f: F) -> $Name<$($a,)? FilterMap<I, F>, K> {
                self.adapt(|input| input.filter_map(f))
            }

            /// Gives each item the result of `op` over its group up to and including it, and keeps the groups. An item
            /// in no group gets the answer for an empty one. See [`Input::scan`].
            pub fn scan<Op: Reduction<I::Item>>(self, op: Op) -> $Name<$($a,)? Scan<'static, Self, Op>, K>
            where
                K: Clone + $($bound)*,
            {
                self.staged(|source| Scan::new(source, op))
            }

            /// Pairs each item with the result of `op` over its group, and keeps the groups. An item in no group gets the
            /// answer for an empty one. See [`Input::with`].
            pub fn with<Op: Reduction<I::Item>>(self, op: Op) -> $Name<$($a,)? With<Self, Op>, K>
            where
                K: Clone + $($bound)*,
            {
                self.staged_joined(|source, is_stack| With::new(source, op, is_stack))
            }

            /// Passes the items on, and also writes them to `destination` in row-major order. See [`Input::storing`].
            pub fn storing<'d, D: Destination<I::Item> + 'd>(self, destination: D) -> $Name<$($a,)? Storing<'d, I, D>, K>
            where
                I: Unfiltered,
            {
                self.adapt(|input| input.storing(destination))
            }

            /// The same to the destination of `in_place`. See [`Input::writing_back`].
            pub fn writing_back(self) -> $Name<$($a,)? Storing<'static, I, I::Destination>, K>
            where
                I: Unfiltered + Updating<Destination: Destination<I::Item>>,
            {
                self.adapt(Input::writing_back)
            }

            /// Writes the items to the destination of `in_place`. See [`Input::write_back`].
            ///
            /// # Errors
            /// As there.
            pub fn write_back(self) -> Result<()>
            where
                I: Unfiltered + Updating<Destination: Destination<I::Item>>,
            {
                self.input.write_back()
            }

            /// Writes the items to a new buffer in row-major order, whatever their groups. See [`Input::collect`].
            ///
            /// # Errors
            /// As there.
            pub fn collect(self) -> Result<Buffer<I::Item>> {
                self.input.collect()
            }

            /// The same into `destination`. See [`Input::collect_into`].
            ///
            /// # Errors
            /// As there.
            pub fn collect_into<D: Destination<I::Item>>(self, destination: D) -> Result<()>
            where
                I: Unfiltered,
            {
                self.input.collect_into(destination)
            }

            /// Writes the items that remain to the front of `destination`, in row-major order, and their number to `count`.
            /// See [`Input::compact_into`].
            ///
            /// # Errors
            /// As there.
            pub fn compact_into(self, destination: impl Destination<I::Item>, count: impl Destination<u64>) -> Result<()> {
                self.input.compact_into(destination, count)
            }

            /// What [`collect`](Self::collect) would do on a GPU. See [`Input::explain_collect`].
            ///
            /// # Errors
            /// As there.
            pub fn explain_collect(self) -> Result<Explanation> {
                self.input.explain_collect()
            }
        }

        impl<$($a,)? S, Op, K> $Name<$($a,)? Scan<'static, S, Op>, K> {
            /// Leaves each item out of its own result. See [`Scan::exclusive`].
            pub fn exclusive(self) -> Self {
                self.adapt(Scan::exclusive)
            }

            /// Takes each group's items in reverse order. See [`Scan::from_end`].
            pub fn from_end(self) -> Self {
                self.adapt(Scan::from_end)
            }
        }
    };
}

item_methods!(Grouped<'a, I, K>, Disjoint);
item_methods!(Runs<'a, I, K>, Key);
item_methods!(GroupBy<I, K>, Input<Item: SortKey>);
