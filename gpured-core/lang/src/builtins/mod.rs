//! The operators and methods of `std`, `half` and `num-traits` on the device, and how a call finds them.
//!
//! An operator is looked up by its trait, through [`Implements`]. A method is looked up by its name, through [`Method`].

/// Implements [`Method`] by naming the function that writes it.
macro_rules! method {
    ($name:ident [$($generics:tt)*] $via:ty, $owner:ty, $args:ty => $out:ty = $emit:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Method<{ gpured_macros::name_id!($name) }, $via, $owner, $args, $out> for Gpu {
            fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
                $emit(writer, call)
            }
        }
    };
}

/// Makes the methods of a group callable on every type that implements the group. Those that a user's type can have
/// also list their operands, so that its own method of that name, with other operands, is not taken for them.
macro_rules! methods {
    ($group:ident: $($name:ident)*) => {$(
        method!($name [T: Implements<traits::$group>, Args, Out] traits::$group, T, Args => Out = T::emit);
    )*};
    ($group:ident(T, Rhs): $($name:ident)*) => {$(
        method!($name [T: Implements<traits::$group, Rhs>, Rhs, Out] traits::$group, T, (T, Rhs) => Out = T::emit);
    )*};
    ($group:ident $args:tt: $($name:ident)*) => {$(
        method!($name [T: Implements<traits::$group>, Out] traits::$group, T, $args => Out = T::emit);
    )*};
}

/// Implements a group for a type by naming the function that writes its methods.
macro_rules! implements {
    ($group:ident for [$($generics:tt)*] $ty:ty = $emit:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Implements<traits::$group> for $ty {
            fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
                $emit(writer, call)
            }
        }
    };
}

mod array;
mod compare;
#[cfg(feature = "num-complex-0_4")]
mod complex;
mod convert;
mod extremum;
mod float;
#[cfg(feature = "glam-0_34")]
mod glam;
mod integer;
mod iterator;
mod option;
mod scalar;
pub mod standard;

pub(super) use compare::provided;
pub use compare::structural;
pub(super) use convert::cast;
pub use extremum::Extremum;
pub(super) use iterator::{Iter, for_each};

use super::{Flow, Use, Value, Writer};

/// Markers for the traits that have device versions, and for groups of built-in methods.
pub mod traits {
    macro_rules! markers {
        ($($name:ident)*) => {$(
            #[doc = concat!("Stands for `", stringify!($name), "`.")]
            pub struct $name;
        )*};
    }

    markers!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not PartialEq PartialOrd Ord From Into Clone Zero);
    markers!(AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);
    markers!(Number Integer SignedInteger Unsigned Signed Float StdFloat Bool Extremum NumCast);
    markers!(Option Ordering Array Sequence Range Iterable Iterator RandomAccess);
}

/// The device version of a trait, or of a group of built-in methods.
#[diagnostic::on_unimplemented(
    message = "this operation on `{Self}` has no GPU version",
    label = "not available on the GPU",
    note = "for a type of your own, put `#[device]` on the `impl`, or derive the comparison in the same list as `Value`",
    note = "for a type parameter, bound it by the operator's trait, or by a trait that has `#[device]`"
)]
pub trait Implements<Trait, Rhs = Self> {
    /// Writes a use of any of its methods.
    fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow;
}

/// Implements every [`Method`], which lets any crate add one.
pub struct Gpu;

/// The `Via` of a type's own methods.
pub struct Inherent;

/// The method of `Owner` whose name has the hash `NAME`. `Via` is inferred: it is the trait or group that has it.
#[diagnostic::on_unimplemented(
    message = "this method has no GPU version",
    label = "not available on the GPU",
    note = "if it is your own, put `#[device]` on its `impl` block; docs/language.md lists the built-in methods"
)]
pub trait Method<const NAME: u64, Via, Owner, Args, Out> {
    /// Writes a use of it.
    fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow;
}

methods!(Clone(T,): clone);
implements!(Clone for [T: Value] T = |writer: &mut Writer<'_>, call: &Use| writer.read(&call.receiver.target(), "clone"));

methods!(Add(T, Rhs): add);
methods!(Sub(T, Rhs): sub);
methods!(Mul(T, Rhs): mul);
methods!(Div(T, Rhs): div);
methods!(Rem(T, Rhs): rem);
methods!(BitAnd(T, Rhs): bitand);
methods!(BitOr(T, Rhs): bitor);
methods!(BitXor(T, Rhs): bitxor);
methods!(Shl(T, Rhs): shl);
methods!(Shr(T, Rhs): shr);
methods!(Neg(T,): neg);
methods!(Not(T,): not);
