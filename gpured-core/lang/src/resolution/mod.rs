//! Proves that the device calls the method that rustc chose.
//!
//! For `x.name()` rustc tries receiver types in turn: that of `x`, then `&` and `&mut` of it, then the same for `*x`. It
//! stops at the first that has a method `name`, and there prefers an inherent method to a trait's. No bound can ask what it
//! found, so each call in a type probe is preceded by three steps:
//!
//! 1. Each `#[device]` method has a hidden *tag*, a method with a derived name that returns [`Tagged`]. Calling the tag
//!    shows which marked method, if any, is visible there.
//! 2. [`Candidate`] dereferences to the same receiver types in the same order. The first that has a method known to the
//!    device gives a [`Route`].
//! 3. The call is repeated on the route's types beside rival traits. That compiles only if no other method comes first;
//!    see [`rivals`].
//!
//! A call by path names a function, whose type tells what it is; see `paths`.

mod holders;
pub mod own_traits;
pub(crate) mod paths;
pub mod rivals;

use std::{marker::PhantomData, ops::Deref};

use holders::{Holds, LastResort, OfSlice, OfTrait, Own};
use rivals::{Excused, Specimen};

use crate::{Slot, never};

/// The `Via` of a built-in method. `Group` is a marker in `traits`, or `Inherent`.
pub struct Direct<Group>(PhantomData<Group>);

/// The `Via` of the methods of an inherent `#[device] impl`.
pub struct InImpl;

/// The `Via` of the methods of a `#[device]` trait `Name`: the type `__ViaName`, which is declared beside it.
pub trait InTrait {}

/// The `Via` of no method.
pub struct Missing;

/// What the tag of a method of `Owner` returns. `Receiver` is a [`Takes`], or `()` if there is no `self`.
pub struct Tagged<Via, Receiver, Owner>(PhantomData<(Via, Receiver, Owner)>);

/// The type of a method's `self`. In a `#[device]` trait one of the other two is that again: `ByConstant` if the method
/// has the parameter of [`rivals::Signature`], and `ByLifetimes` if it has two extra lifetimes in its place.
pub struct Takes<Receiver, ByConstant = Excused, ByLifetimes = Excused>(
    PhantomData<(Receiver, ByConstant, ByLifetimes)>,
);

type Unsigned = (Slot<Excused>, Slot<Excused>);

/// The method that the device would call, and the receivers on which to repeat the call. Those with nothing to prove are
/// [`Excused`].
pub struct Route<Via, Receiver, Earlier, Inherent, Standard, Later, Signed> {
    /// Where the method is found.
    pub via: Slot<Via>,
    /// The type of its `self`.
    pub receiver: Slot<Receiver>,
    /// The slots of the last three types that rustc tried before. None may have such a method.
    pub earlier: Earlier,
    /// For an inherent method of a number. rustc passes those over on a literal whose type is still open.
    pub inherent: Slot<Inherent>,
    /// For a built-in method: with its standard trait imported, the call must stay unambiguous.
    pub standard: Slot<Standard>,
    /// For a method of a standard trait: the call must not fall through to a later type.
    pub later: Slot<Later>,
    /// For a method of a `#[device]` trait: no inherent method may hide it. These are the last two slots of [`Takes`].
    pub signed: Signed,
}

impl<Via, Receiver, Earlier, Inherent, Standard, Later, A, B>
    Slot<Route<Via, Receiver, Earlier, Inherent, Standard, Later, (Slot<A>, Slot<B>)>>
{
    /// The slots that are needed after the probe: `via`, `receiver`, `standard` and the two of `signed`.
    #[allow(clippy::type_complexity, reason = "the macros take the tuple apart at once")]
    pub fn parts(self) -> (Slot<Via>, Slot<Receiver>, Slot<Standard>, Slot<A>, Slot<B>) {
        (Slot::NEW, Slot::NEW, Slot::NEW, Slot::NEW, Slot::NEW)
    }
}

/// A receiver type that rustc tries for the method `NAME`. `Operand` settles the type parameter of a standard trait, and
/// `Tag` pairs a [`Tagged`] with its `Scope`.
///
/// `candidate.route()` dereferences until [`FirstChoice`], [`SecondChoice`], [`SliceChoice`] or [`LastChoice`] fits.
pub struct Candidate<'a, const NAME: u64, Tag, Operand, Receiver, Stage, Earlier>(
    PhantomData<(&'a (), Tag, Operand, Receiver, Stage, Earlier)>,
);

/// The stage at which rustc takes a type as it is.
pub struct AsIs;
/// The stage at which it adds `&`.
pub struct Borrowed;
/// The stage at which it adds `&mut`.
pub struct BorrowedMut;

type Untried = (Slot<Excused>, Slot<Excused>, Slot<Excused>);

impl<Via, Takes, Owner> Tagged<Via, Takes, Owner> {
    /// Starts at the type of the receiver as it is written. `Scope` is [`Specimen`] if the standard trait with this method
    /// is known to be in scope.
    pub fn called_on<'a, const NAME: u64, Receiver, Operand, Scope>(
        self,
        _: Slot<Receiver>,
        _: Slot<Operand>,
        _: Scope,
    ) -> Candidate<'a, NAME, (Self, Scope), Operand, Receiver, AsIs, Untried> {
        never()
    }

    /// Starts the search for `Owner::name`, in which the type of `self` plays no part.
    pub fn named<const NAME: u64>(self) -> Named<NAME, Via, Owner> {
        never()
    }

    /// Gives the `Via` of `<Owner as Trait>::name`.
    pub fn qualified<Found>(self) -> Slot<Found>
    where
        Via: OrBuiltIn<Found>,
    {
        never()
    }
}

/// Each line leads from one receiver type to the next, and says which have been tried by then.
macro_rules! order {
    ($($from:ty, $stage:ty => $to:ty, $next:ty, $earlier:ty;)*) => {$(
        impl<'a, const NAME: u64, Tag, Operand, T: 'a, A, B, C> Deref
            for Candidate<'a, NAME, Tag, Operand, $from, $stage, (A, B, C)>
        {
            type Target = Candidate<'a, NAME, Tag, Operand, $to, $next, $earlier>;

            fn deref(&self) -> &Self::Target {
                never()
            }
        }
    )*};
}

order! {
    T, AsIs => &'a T, Borrowed, (Slot<T>, A, B);
    &'a T, Borrowed => &'a mut T, BorrowedMut, (Slot<&'a T>, A, B);
    &'a mut &'a T, BorrowedMut => T, AsIs, (A, B, C);
    &'a mut &'a mut T, BorrowedMut => T, AsIs, (A, B, C);
}

/// Declares traits with one method, whose receivers give their order: rustc tries `self`, `&self` and then `&mut self`.
macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident $method:ident($($receiver:tt)*);)*) => {$(
        $(#[$doc])*
        pub trait $name<Found>: Sized {
            /// Gives what was found.
            fn $method($($receiver)*) -> Found {
                never()
            }
        }
    )*};
}

choices! {
    /// An inherent method of a built-in type.
    FirstChoice route(self);
    /// A marked method, or else one of a standard trait.
    SecondChoice route(&self);
    /// A method that an array has as a slice.
    SliceChoice route(&self);
    /// A method of `FloatCore`, one of a standard trait that comes before a marked one, or the end of the search.
    LastChoice route(&mut self);
}

type Unmarked<Via, Owner, Scope> = (Tagged<Via, (), Owner>, Scope);

impl<const NAME: u64, Group, Tag, Operand, R, Stage, Earlier, Again>
    FirstChoice<Route<Direct<Group>, R, Earlier, Again, Again, Excused, Unsigned>>
    for Candidate<'_, NAME, Tag, Operand, R, Stage, Earlier>
where
    R: Holds<NAME, Own, Operand, Again>,
{
}

impl<const NAME: u64, Via, Owner, Scope, Operand, R, Stage, Earlier, ByConstant, ByLifetimes>
    SecondChoice<Route<Via, R, Earlier, Excused, Excused, Excused, (Slot<ByConstant>, Slot<ByLifetimes>)>>
    for Candidate<'_, NAME, (Tagged<Via, Takes<R, ByConstant, ByLifetimes>, Owner>, Scope), Operand, R, Stage, Earlier>
{
}

impl<const NAME: u64, Group, Via, Owner, Scope, Operand, R, Stage, Earlier, Again>
    SecondChoice<Route<Direct<Group>, R, Earlier, Excused, R, Again, Unsigned>>
    for Candidate<'_, NAME, Unmarked<Via, Owner, Scope>, Operand, R, Stage, Earlier>
where
    R: Holds<NAME, OfTrait, Operand, Again>,
{
}

impl<'a, const NAME: u64, Group, Via, Scope, Operand, Array, A, B, C>
    SliceChoice<Route<Direct<Group>, Array, (Slot<&'a mut Array>, A, B), Excused, Excused, Excused, Unsigned>>
    for Candidate<'a, NAME, Unmarked<Via, Array, Scope>, Operand, &'a mut Array, BorrowedMut, (A, B, C)>
where
    Array: Holds<NAME, OfSlice, Operand, Excused>,
{
}

impl<const NAME: u64, Group, Via, Owner, Scope, Operand, R, Earlier>
    LastChoice<Route<Direct<Group>, R, Earlier, Excused, R, R, Unsigned>>
    for Candidate<'_, NAME, Unmarked<Via, Owner, Scope>, Operand, R, AsIs, Earlier>
where
    R: Holds<NAME, LastResort, Operand, R>,
{
}

impl<const NAME: u64, Group, Via, This, A, B, Owner, Operand, R, Stage, Earlier, Again>
    LastChoice<Route<Direct<Group>, R, Earlier, Excused, R, Again, Unsigned>>
    for Candidate<'_, NAME, (Tagged<Via, Takes<This, A, B>, Owner>, Specimen), Operand, R, Stage, Earlier>
where
    R: Holds<NAME, OfTrait, Operand, Again>,
{
}

impl<const NAME: u64, Via, Takes, Owner, Scope, Operand, Earlier>
    LastChoice<Route<Missing, Owner, Untried, Excused, Excused, Excused, Unsigned>>
    for Candidate<'_, NAME, (Tagged<Via, Takes, Owner>, Scope), Operand, &mut Owner, BorrowedMut, Earlier>
{
}

/// The function `NAME` of `Owner`. `named.route()` gives the slot of its `Via`, and then that of the tag's if
/// the owner has no such built-in method.
pub struct Named<const NAME: u64, Via, Owner>(PhantomData<(Via, Owner)>);

impl<const NAME: u64, Group, Via, Owner: Holds<NAME, Own, (), Again>, Again>
    FirstChoice<(Slot<Direct<Group>>, Slot<Again>)> for Named<NAME, Via, Owner>
{
}

impl<'a, const NAME: u64, Group, Via, Owner: 'a, Again> SecondChoice<(Slot<Direct<Group>>, Slot<(&'a (), Again)>)>
    for Named<NAME, Via, Owner>
where
    &'a Owner: Holds<NAME, Own, (), Again>,
{
}

impl<const NAME: u64, Via: OrBuiltIn<Found>, Owner, Found> LastChoice<(Slot<Found>, Slot<Via>)>
    for Named<NAME, Via, Owner>
{
}

/// `Type::name`, and the slots of the operands of `value.name(..)`. `applied.route()` gives the function's slot if it takes
/// those. If not, the call means another function, and the slot is [`Excused`]'s.
pub struct Applied<Function, Operands>(pub Function, pub Operands);

macro_rules! applied {
    ($($($operand:ident)*;)*) => {$(
        impl<F: FnOnce($($operand),*) -> Out, $($operand,)* Out> FirstChoice<Slot<F>> for Applied<F, ($(Slot<$operand>,)*)> {}
    )*};
}

applied!(A; A B; A B C;);

impl<Function, Operands> LastChoice<Slot<Excused>> for Applied<Function, Operands> {}

/// The `Via` of a tag, or any [`Direct`] one where there is no tag.
pub trait OrBuiltIn<Found> {}

impl<Group> OrBuiltIn<Direct<Group>> for Missing {}
impl OrBuiltIn<Self> for InImpl {}
impl<Via: InTrait> OrBuiltIn<Via> for Via {}

impl<T, const N: usize> Slot<[T; N]> {
    /// The last receiver that rustc tries before a slice's method that takes `&mut self`.
    pub fn shared_slice<'a>(self) -> Slot<&'a [T]> {
        Slot::NEW
    }
}

impl<T> Slot<&T> {
    /// The slot of the target.
    pub fn peel(self) -> Slot<T> {
        Slot::NEW
    }
}

impl<T> Slot<&mut T> {
    /// The slot of the target.
    pub fn peel(self) -> Slot<T> {
        Slot::NEW
    }
}

/// What `slot.peel()` finds if the type is no reference.
pub trait Peel: Sized {
    /// The same slot.
    fn peel(self) -> Self {
        self
    }
}

impl<T> Peel for Slot<T> {}
