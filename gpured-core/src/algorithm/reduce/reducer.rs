use super::Scalar;
use gpured_lang::{Binder, Cx, OperatorCode, Value};

/// What a reduction needs of an operator. Every `Reduction` is one.
pub trait Reducer<T>: Sync + Sized {
    type Acc: Value;
    type Out: Value;
    /// Whether every order and grouping of the operands gives the same bits.
    const COMMUTES: bool;
    /// Whether it commutes, and `fold_item` is the cheaper way to take an item.
    const FOLDS_ITEMS: bool;
    const OF_SCALARS: Option<Scalar<Self>>;

    fn lift_item(&self, item: T, position: u64) -> Self::Acc;
    fn fold_item(&self, acc: &mut Self::Acc, item: T, position: u64);
    fn combine_pair(&self, left: Self::Acc, right: Self::Acc) -> Self::Acc;
    fn finish_root(&self, root: Self::Acc) -> Self::Out;
    fn for_empty_group(&self) -> Option<Self::Out>;
    fn emit_functions(&self, cx: &mut Cx) -> OperatorCode;
    fn bind_captures<'s>(&'s self, binder: &mut Binder<'s>);
}
