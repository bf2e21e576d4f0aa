//! The traits of operators.

use crate::lang::{Binder, Cx, Stages, Value};

/// What every operator can do, whatever its items.
pub trait Operator: Sized {}

/// An operator that can reduce items of type `T`. `#[reduction]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot reduce items of type `{T}`",
    note = "`.map(lambda!(..))` converts the items, and `#[reduction]` makes an operator of a function"
)]
pub trait Reduction<T>: Operator + Sync {
    /// The type of partial results.
    type Acc: Value;
    /// The type of the result.
    type Out: Value;

    #[doc(hidden)]
    fn lift(&self, item: T, at: u64) -> Self::Acc;

    #[doc(hidden)]
    fn combine(&self, a: Self::Acc, b: Self::Acc) -> Self::Acc;

    #[doc(hidden)]
    fn finish(&self, acc: Self::Acc) -> Self::Out;

    #[doc(hidden)]
    fn identity(&self) -> Option<Self::Acc>;

    #[doc(hidden)]
    fn empty(&self) -> Option<Self::Out> {
        self.identity().map(|acc| self.finish(acc))
    }

    #[doc(hidden)]
    fn emit(&self, cx: &mut Cx) -> Stages;

    #[doc(hidden)]
    fn bind<'s>(&'s self, binder: &mut Binder<'s>);
}

/// An operator whose result can be combined with an earlier one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot accumulate items of type `{T}` into an earlier result",
    note = "that needs an operator whose output is its accumulator: one with no `finish`, whose `lift` takes no position"
)]
pub trait Accumulate<T>: Reduction<T> {}
