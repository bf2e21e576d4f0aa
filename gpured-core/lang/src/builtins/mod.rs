//! The operators and methods of `std`, `half` and `num-traits` on the device, and how a call finds them.
//!
//! An operator is looked up by its trait, through [`Implements`]. A method is looked up by its name, through [`Method`].

/// Implements [`Method`] by naming the function that writes it.
macro_rules! method {
    ($name:ident [$($generics:tt)*] $via:ty, $owner:ty, $args:ty => $out:ty = $emit:expr) => {
        #[diagnostic::do_not_recommend]
        impl<Passed, $($generics)*>
            Method<{ gpured_macros::name_id!($name) }, crate::resolution::Direct<$via>, $owner, $args, $out, Passed> for Gpu
        {
            fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
                $emit(writer, call)
            }
        }
    };
}

/// Implements [`Method`] by the impl of a trait for `T` that takes the same references as the call.
macro_rules! operator_method {
    (
        $name:ident $group:ident [$($generics:tt)*] $owner:ty, $args:ty => $out:ty,
        $passed:tt as <$left:ty, $right:ty> $operand:ty = $member:ident
    ) => {
        #[diagnostic::do_not_recommend]
        impl<T, $($generics)*>
            Method<{ gpured_macros::name_id!($name) }, crate::resolution::Direct<traits::$group>, $owner, $args, $out, $passed>
            for Gpu
        where
            traits::$group: crate::Form<$left, $right>,
            T: Implements<<traits::$group as crate::Form<$left, $right>>::Trait, $operand>,
        {
            fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
                T::emit(writer, &Use { name: stringify!($member), ..call.clone() })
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
        operator_method!($name $group [Rhs, Out, L, R] T, (T, Rhs) => Out, (L, R) as <L, R> Rhs = $name);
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

#[cfg(any(feature = "glam-0_34", feature = "num-complex-0_4"))]
#[macro_use]
mod term;

mod array;
pub mod attempt;
mod compare;
#[cfg(feature = "num-complex-0_4")]
mod complex;
mod convert;
mod counts;
mod extremum;
mod float;
#[cfg(feature = "glam-0_34")]
mod glam;
mod integer;
mod iterator;
mod non_zero;
mod option;
mod result;
mod scalar;
mod sorting;
pub mod standard;
mod text;
mod wrapping;

pub use compare::structural;
pub(super) use compare::{is_comparison, provided};
pub(super) use convert::cast;
pub(super) use counts::{compute, distance};
pub use extremum::Extremum;
#[cfg(feature = "glam-0_34")]
pub(super) use glam::Vector;
pub(super) use iterator::{Iter, for_each};

use super::lambda::Impossible;
use super::resolution::Missing;
use super::{Flow, Use, Value, Writer};

/// Markers for the traits that have device versions, and for groups of built-in methods.
pub mod traits {
    macro_rules! markers {
        ($($name:ident)*) => {$(
            #[doc = concat!("Stands for `", stringify!($name), "`.")]
            pub struct $name;
        )*};
    }

    markers!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not PartialEq PartialOrd Ord From Clone Zero);
    markers!(AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);
    markers!(Number Integer SignedInteger Unsigned Signed Float StdFloat Bool Extremum NumCast);
    markers!(Ascii Char TryFrom Option Result Ordering Array Sequence Index IndexMut Range Iterable Iterator);
}

/// The device version of a trait, or of a group of built-in methods.
#[diagnostic::on_unimplemented(
    message = "this operation on `{Self}` has no GPU version",
    label = "not available on the GPU",
    note = "for a type of your own, put `#[device]` on the `impl`, or use the derive of `std` beside `Value`",
    note = "an `impl` for references needs its own `#[device]`, and `min`, `max` and `clamp` need `PartialOrd`'s",
    note = "for a type parameter, bound it by the operator's trait, or by a trait that has `#[device]`",
    note = "a generic function with a lambda in it needs `#[gpured::device_bounds]`, and so do its generic callers"
)]
pub trait Implements<Trait, Rhs = Self> {
    /// Writes a use of any of its methods.
    fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow;
}

/// Implements every [`Method`], which lets any crate add one.
pub struct Gpu;

/// The group of the built-in methods of another crate's type.
pub struct Inherent;

/// The method of `Owner` whose name has the hash `NAME`. `Via` is the trait or group that has it, and `Passed` lists the
/// references that `Args` leaves out.
#[diagnostic::on_unimplemented(
    message = "this method has no GPU version",
    label = "not available on the GPU",
    note = "if it is your own, put `#[device]` on its `impl` block; docs/language.md lists the built-in methods",
    note = "of `char`'s tests take the `is_ascii_` ones, and write an iterator out again in place of its `clone`",
    note = "`min`, `max` and `clamp` of `Ord` also need `#[device]` on a written `PartialOrd`",
    note = "a generic function with a lambda in it needs `#[gpured::device_bounds]`"
)]
pub trait Method<const NAME: u64, Via, Owner, Args, Out, Passed> {
    /// Writes a use of it.
    fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow;
}

/// With two impls for every name, rustc reports an unknown method as an unmet bound, and not as a mismatched type. One
/// that rustc does not know either has no result, and so gets no second error.
macro_rules! decoys {
    ($($via:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<const NAME: u64, Owner, Args, Out: Impossible, Passed> Method<NAME, $via, Owner, Args, Out, Passed> for Gpu {
            fn emit(_: &mut Writer<'_>, call: &Use) -> Flow {
                call.unknown()
            }
        }
    )*};
}

decoys!(Missing, ());

// Likewise, rustc does not take `Clone` for the trait of an operator whose right operand is not known yet.
#[diagnostic::do_not_recommend]
impl<T, Rhs: Impossible> Implements<Missing, Rhs> for T {
    fn emit(_: &mut Writer<'_>, call: &Use) -> Flow {
        call.unknown()
    }
}

methods!(Clone(T,): clone);
implements!(Clone for [T: Value] T = clone);

fn clone(writer: &mut Writer<'_>, call: &Use) -> Flow {
    writer.expect_plain_clone(call.result, call)?;
    writer.read(&call.receiver.target(), "clone")
}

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
operator_method!(neg Neg [Out, P] T, (T,) => Out, (P,) as <P, P> T = neg);
operator_method!(not Not [Out, P] T, (T,) => Out, (P,) as <P, P> T = not);
