//! Tells `impl Sub for P` from `impl Sub for &P`, though the device has one type for both.
//!
//! The references around a type are written around `()`: see `DeviceType::Passed`. Those inside a type, as in
//! `From<Option<&P>>`, are only compared: see `DeviceType::INNER_REFERENCES`.

use std::marker::PhantomData;

use super::DeviceType;
use super::builtins::traits;

/// The references around a type.
pub trait Passed: 'static {
    /// How many there are.
    const DEPTH: u64;
    /// Whether the outermost is a `&mut`.
    const IS_UNIQUE: bool = false;
}

impl Passed for () {
    const DEPTH: u64 = 0;
}

impl<P: Passed> Passed for &'static P {
    const DEPTH: u64 = P::DEPTH + 1;
}

impl<P: Passed> Passed for &'static mut P {
    const DEPTH: u64 = P::DEPTH + 1;
    const IS_UNIQUE: bool = true;
}

/// A hash that is 0 if all its parts are.
pub const fn hash(parts: &[u64]) -> u64 {
    match parts {
        [] => 0,
        [first, rest @ ..] => first.wrapping_add(hash(rest)).wrapping_mul(0x100_0000_01b3),
    }
}

/// A hash of a type's outer and inner references.
pub const fn all_references<T: DeviceType>() -> u64 {
    T::INNER_REFERENCES.wrapping_add(T::Passed::DEPTH)
}

/// Stands for the impl of `Trait` whose operands have these references.
pub struct Borrowing<Trait, Left, Right>(PhantomData<(Trait, Left, Right)>);

/// The marker of a trait, for operands with these references.
pub trait Form<Left, Right> {
    /// `Self`, or a [`Borrowing`].
    type Trait;
}

/// A trait that `std` does not implement for references to a user's type.
pub trait Unforwarded {}

macro_rules! unforwarded {
    ($($name:ident)*) => {$( impl Unforwarded for traits::$name {} )*};
}

unforwarded!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not From);
unforwarded!(AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);

impl<Trait> Form<(), ()> for Trait {
    type Trait = Trait;
}

macro_rules! one_reference {
    ($($reference:ty),*) => {$(
        impl<Trait, P> Form<$reference, ()> for Trait {
            type Trait = Borrowing<Trait, $reference, ()>;
        }

        impl<Trait, P> Form<(), $reference> for Trait {
            type Trait = Borrowing<Trait, (), $reference>;
        }
    )*};
}

one_reference!(&'static P, &'static mut P);

/// Two references compare as their targets do.
macro_rules! two_references {
    ($($left:ty, $right:ty;)*) => {$(
        impl<Trait: Unforwarded, L, R> Form<$left, $right> for Trait {
            type Trait = Borrowing<Trait, $left, $right>;
        }

        impl<L, R> Form<$left, $right> for traits::PartialEq
        where
            Self: Form<L, R>,
        {
            type Trait = <Self as Form<L, R>>::Trait;
        }

        impl<L, R> Form<$left, $right> for traits::PartialOrd
        where
            Self: Form<L, R>,
        {
            type Trait = <Self as Form<L, R>>::Trait;
        }
    )*};
}

two_references! {
    &'static L, &'static R;
    &'static L, &'static mut R;
    &'static mut L, &'static R;
    &'static mut L, &'static mut R;
}
