//! Tells a type's own method from that of a standard trait with the same name, such as `max` or `add`.
//!
//! The device finds methods by name, and no bound can ask which of the two rustc chose. A lint can: the macros repeat
//! the call under `#[deny(unused_imports)] use hiding::traits::*`, and that import is unused if the type's own method won.
//! Where that would be no mistake, the call is repeated on [`Excused`] instead.

use std::marker::PhantomData;

use super::probe::Slots;
use super::{DeviceType, Gpu, Inherent, Method, Slot};

/// The traits whose methods a type's own may hide.
pub mod traits {
    pub use std::clone::Clone as _;
    pub use std::cmp::{Ord as _, PartialEq as _, PartialOrd as _};
    pub use std::ops::{Add as _, Div as _, Mul as _, Neg as _, Rem as _, Sub as _};
    pub use std::ops::{BitAnd as _, BitOr as _, BitXor as _, Not as _, Shl as _, Shr as _};

    pub use num_traits::Zero as _;

    pub use super::Excuse as _;
}

/// A receiver on which each of those methods is [`Excuse`]'s.
pub struct Excused;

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

/// A type that derives `Value`, perhaps behind references.
pub trait Derived {}

impl<T: Derived> Derived for &T {}
impl<T: Derived> Derived for &mut T {}

/// The type of `self` in a `#[device]` inherent method. On just this receiver, rustc prefers it to any trait's.
pub trait Outranks<const NAME: u64> {}

/// A call that may be of the method `NAME` in the trait `Group`. `(&&&lookup).route()` finds the first of the three
/// traits below that fits, and gives the slots of the receiver to repeat the call on, and of the method's `Via`.
pub struct Lookup<const NAME: u64, Group, Owner, Receiver, Args>(PhantomData<(Group, Owner, Receiver, Args)>);

impl<const NAME: u64, Group, Owner, Receiver, Args> Lookup<NAME, Group, Owner, Receiver, Args> {
    /// `Args` has the receiver's slot too.
    pub fn new(_: Slot<Owner>, _: Slot<Receiver>, _: Args) -> Self {
        Self(PhantomData)
    }
}

/// The type's own method wins, and has a device version.
pub trait OwnRoute {
    /// See [`Lookup`].
    fn route(&self) -> (Slot<Excused>, Slot<Inherent>) {
        (Slot::NEW, Slot::NEW)
    }
}

impl<const NAME: u64, Group, Owner, Receiver, Args> OwnRoute for &&Lookup<NAME, Group, Owner, Receiver, Args>
where
    Receiver: Outranks<NAME> + DeviceType,
    Owner: DeviceType<Plain = Receiver::Plain>,
{
}

/// The device would take the trait's method, so rustc must too.
pub trait TraitRoute<Receiver> {
    /// See [`Lookup`].
    fn route<Via>(&self) -> (Slot<Receiver>, Slot<Via>) {
        (Slot::NEW, Slot::NEW)
    }
}

impl<const NAME: u64, Group, Owner, Receiver, Args> TraitRoute<Receiver> for &Lookup<NAME, Group, Owner, Receiver, Args>
where
    Receiver: Derived + DeviceType,
    Owner: DeviceType<Plain = Receiver::Plain>,
    Args: Slots,
    Gpu: Method<NAME, Group, Receiver::Plain, Args::Plain, ()>,
{
}

/// There is nothing to mistake.
pub trait PlainRoute {
    /// See [`Lookup`].
    fn route<Via>(&self) -> (Slot<Excused>, Slot<Via>) {
        (Slot::NEW, Slot::NEW)
    }
}

impl<const NAME: u64, Group, Owner, Receiver, Args> PlainRoute for Lookup<NAME, Group, Owner, Receiver, Args> {}
