//! What the repeated calls of a `Route` are made with, and the errors that they give.
//!
//! | To rule out | The call is repeated | And then |
//! |---|---|---|
//! | A method on an earlier type | Beside a trait that every type has | An inherent one wins, and is not [`Vacant`]; a trait's is ambiguous |
//! | Another trait in place of a standard one | With the standard one imported | It is ambiguous |
//! | A method on a later type | Beside a trait that comes just after the standard one | That trait wins, and its receiver is not [`InScope`] |
//! | An inherent method that hides a `#[device]` trait's | With the argument of [`Signature`] | It takes no such argument |
//! | The same, for a generic method, whose callers may list its parameters | With two lifetime arguments | It takes none, or a lint objects that its own are late-bound |
//! | An inherent `into` | For a [`Converted`] | It gives another type |
//! | An inherent method that hides a standard trait's | Under `#[deny(unused_imports)] use hidable::*` | The import is unused |
//!
//! The last rests wholly on a lint. Both methods may have one signature, so nothing that type checking reports tells them apart.
//! Only where the receiver's type is written can the call also be checked as a path; see `Applied`.

use std::{marker::PhantomData, ops};

use half::{bf16, f16};

use super::Missing;
use crate::{Gpu, Slot, never};

/// The receiver of a repeated call that has nothing to prove.
pub struct Excused;

/// An argument of a repeated call.
pub fn any<T>() -> T {
    never()
}

/// The result of a repeated call that no other method took.
#[diagnostic::on_unimplemented(
    message = "this method has no GPU version",
    label = "not available on the GPU",
    note = "it hides another of the same name, which the GPU would call; put `#[device]` on its `impl` block, or rename it"
)]
pub trait Vacant {}

#[diagnostic::do_not_recommend]
impl Vacant for Excused {}

/// Requires [`Vacant`].
pub fn vacant<T: Vacant>(result: T) -> T {
    result
}

/// The receiver of a call that may fall through its standard trait.
#[diagnostic::on_unimplemented(
    message = "this method has no GPU version",
    label = "not the method of `std` or num-traits, whose trait is not in scope",
    note = "put `#[device]` on your own method's `impl` block, and on its trait if it has one"
)]
pub trait InScope {}

#[diagnostic::do_not_recommend]
impl InScope for Excused {}

/// Bounds a const parameter that `#[device]` adds to the methods of a trait. Having one impl, it needs no argument.
pub trait Signature<const DEVICE: bool> {}

impl Signature<true> for Gpu {}

/// What only `Into::into` makes of a `T`.
pub struct Converted<T>(PhantomData<T>);

impl<T> From<T> for Converted<T> {
    fn from(_: T) -> Self {
        Self(PhantomData)
    }
}

/// Infers that `Into::into` gives a [`Converted`].
#[diagnostic::on_unimplemented(
    message = "this method has no GPU version",
    label = "not available on the GPU",
    note = "it hides `Into::into`, which the GPU would call; put `#[device]` on its `impl` block, or rename it"
)]
pub trait Converts<Result> {}

#[diagnostic::do_not_recommend]
impl<T> Converts<Converted<T>> for Slot<T> {}

/// Requires [`Converts`].
pub fn converted<From: Converts<Result>, Result>(_: Result, _: From) {}

/// A type that derives `Value`, perhaps behind references.
pub trait Derived {}

/// A type on which rustc finds a trait's method only if the trait is in scope, unlike on a type parameter.
pub trait Concrete {}

impl<T: Derived> Derived for &T {}
impl<T: Derived> Derived for &mut T {}
impl<T: Concrete> Concrete for &T {}
impl<T: Concrete> Concrete for &mut T {}

macro_rules! concrete {
    ($($ty:ty)*) => {$( impl Concrete for $ty {} )*};
}

concrete!(bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f16 bf16 f32 f64);

/// Stands in for a [`Concrete`] type. It has the standard traits and none of the user's, so a call on it fails for
/// [`InScope`], whose message is clearer than that of an ambiguity.
#[derive(Clone, Copy, PartialEq)]
pub struct Specimen;

macro_rules! specimen {
    ($([$($generics:tt)*] $trait:path { $(=> $output:ident;)? $($name:ident($($parameters:tt)*) $result:ty;)* })*) => {$(
        impl<$($generics)*> $trait for Specimen {
            $(type $output = Self;)?
            $(fn $name($($parameters)*) -> $result {
                never()
            })*
        }
    )*};
}

specimen! {
    [R] ops::Add<R> { => Output; add(self, _: R) Self; }
    [R] ops::Sub<R> { => Output; sub(self, _: R) Self; }
    [R] ops::Mul<R> { => Output; mul(self, _: R) Self; }
    [R] ops::Div<R> { => Output; div(self, _: R) Self; }
    [R] ops::Rem<R> { => Output; rem(self, _: R) Self; }
    [R] ops::BitAnd<R> { => Output; bitand(self, _: R) Self; }
    [R] ops::BitOr<R> { => Output; bitor(self, _: R) Self; }
    [R] ops::BitXor<R> { => Output; bitxor(self, _: R) Self; }
    [R] ops::Shl<R> { => Output; shl(self, _: R) Self; }
    [R] ops::Shr<R> { => Output; shr(self, _: R) Self; }
    [] ops::Neg { => Output; neg(self) Self; }
    [] ops::Not { => Output; not(self) Self; }
    [] num_traits::Zero { zero() Self; is_zero(&self) bool; }
    [] num_traits::One { one() Self; }
    [] num_traits::ToPrimitive { to_i64(&self) Option<i64>; to_u64(&self) Option<u64>; }
    [T: Copy + 'static] num_traits::AsPrimitive<T> { as_(self) T; }
}

impl<T: Concrete> Slot<T> {
    /// The receiver that shows whether a standard trait is in scope.
    pub fn specimen(self) -> Slot<Specimen> {
        Slot::NEW
    }
}

/// What `slot.specimen()` finds for other types.
pub trait AsWritten: Sized {
    /// The same slot.
    fn specimen(self) -> Self {
        self
    }
}

impl<T> AsWritten for Slot<T> {}

impl<T: Derived> Slot<T> {
    /// The receiver that shows whether an inherent method hides a trait's. Only a type of the user's can have one.
    pub fn suspect(self) -> Self {
        self
    }
}

impl Slot<Missing> {
    /// The first operand of a call by path that has no tag.
    pub fn untagged<T>(self, operand: Slot<T>) -> Slot<T> {
        operand
    }
}

/// What `suspect`, `shared_slice` and `untagged` find for other types.
pub trait Unsuspected: Sized {
    /// A receiver on which nothing is hidden.
    fn suspect(self) -> Slot<Excused> {
        Slot::NEW
    }

    /// A receiver on which nothing is hidden.
    fn shared_slice(self) -> Slot<Excused> {
        Slot::NEW
    }

    /// A receiver on which nothing is hidden.
    fn untagged<T>(self, _: Slot<T>) -> Slot<Excused> {
        Slot::NEW
    }
}

impl<T> Unsuspected for Slot<T> {}

/// The standard traits whose methods an inherent one may hide.
pub mod hidable {
    pub use std::clone::Clone as _;
    pub use std::cmp::{Ord as _, PartialEq as _, PartialOrd as _};
    pub use std::ops::{Add as _, Div as _, Mul as _, Neg as _, Rem as _, Sub as _};
    pub use std::ops::{BitAnd as _, BitOr as _, BitXor as _, Not as _, Shl as _, Shr as _};

    pub use num_traits::Zero as _;

    pub use super::Excuse as _;
}

macro_rules! excuse {
    ($($($name:ident)*: $arguments:tt;)*) => {
        /// Has a method for each that can be hidden.
        #[allow(missing_docs, clippy::wrong_self_convention, reason = "they only bear the names")]
        pub trait Excuse: Sized {
            $($(excuse!($name $arguments);)*)*
        }
    };
    ($name:ident [$($argument:ident)*]) => {
        fn $name<$($argument),*>(self, $(_: $argument),*) {}
    };
}

excuse! {
    clone neg not is_zero: [];
    add sub mul div rem bitand bitor bitxor shl shr eq ne partial_cmp lt le gt ge cmp min max: [A];
    clamp: [A B];
}

impl Excuse for Excused {}

/// A module for each trait and macro that the device knows by name. Under a glob import of it, the name is ambiguous if it
/// means something else in the code around.
#[allow(missing_docs, non_snake_case, reason = "each module bears the name of its item")]
pub mod namesakes {
    macro_rules! modules {
        ($($($home:ident)::+: $names:tt)*) => {$( modules!(each ($($home)::+) $names); )*};
        (each $home:tt [$($name:ident)*]) => {$( modules!(one $name $home); )*};
        (one $name:ident ($($home:tt)*)) => {
            pub mod $name {
                pub use $($home)*::{$name, $name as Namesake};
            }
        };
    }

    modules! {
        std: [assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne matches]
        std: [todo unimplemented unreachable]
        std::cmp: [Ord PartialEq PartialOrd]
        std::convert: [From]
        std::ops: [Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not Index IndexMut]
        std::ops: [AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign]
        num_traits: [Zero]
    }
}
