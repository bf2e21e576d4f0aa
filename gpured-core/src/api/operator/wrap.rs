//! What the operators that wrap another have in common.

use gpured_lang::{Callable, Cx};

/// Declares an operator with the field `op` and one more.
macro_rules! combinator {
    ($(#[$doc:meta])* $name:ident<Op, $Other:ident> { $field:ident: $type:ty }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[must_use = "an operator does nothing until one of its verbs is called"]
        pub struct $name<Op, $Other> {
            pub(super) op: Op,
            pub(super) $field: $type,
        }

        impl<Op: Operator, $Other> Operator for $name<Op, $Other> {}

        impl<Op: std::fmt::Debug, $Other> std::fmt::Debug for $name<Op, $Other> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).field("op", &self.op).finish_non_exhaustive()
            }
        }
    };
}

/// Leaves these methods of `Reduction` to the wrapped operator.
macro_rules! forward {
    (@ $method:ident($($param:ident: $type:ty),*) -> $returns:ty) => {
        #[inline]
        fn $method(&self, $($param: $type),*) -> $returns {
            self.op.$method($($param),*)
        }
    };
    (upgrade) => {
        type OriginalAcc = Op::OriginalAcc;
        forward!(@ upgrade(acc: Self::OriginalAcc) -> Self::Acc);
    };
    (lift) => {
        const FOLDS: bool = Op::FOLDS;
        forward!(@ lift(item: T, at: u64) -> Self::Acc);
        forward!(@ fold(acc: &mut Self::Acc, item: T, at: u64) -> ());
    };
    (combine) => {
        const ANY_ORDER: bool = Op::ANY_ORDER;
        const RANKS: bool = Op::RANKS;
        forward!(@ combine(a: Self::Acc, b: Self::Acc) -> Self::Acc);
    };
    (finish) => { forward!(@ finish(acc: Self::Acc) -> Self::Out); };
    (identity) => { forward!(@ identity() -> Option<Self::Acc>); };
    (empty) => { forward!(@ empty() -> Option<Self::Out>); };
    ($($method:tt),+) => { $(forward!($method);)+ };
}

/// A `fold` with this `body`, whose parameters are `acc`, `item` and `at`.
pub(super) fn fold_function(cx: &mut Cx, [acc, item]: [&str; 2], body: &str, cost: u32) -> Callable {
    cx.function("fold", "void", &[(&format!("{acc}&"), "acc"), (item, "item"), ("u64", "at")], body, cost)
}
