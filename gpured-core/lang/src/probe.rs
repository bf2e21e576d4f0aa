//! How macro output learns the types in a function body.
//!
//! Beside each function the macros write a *type probe*: a copy of the body in a closure that never runs, in which
//! expressions pass through [`Slot`]s. rustc infers the copy's types exactly as it does the original's, and each slot
//! then yields an [`Inferred`]. What the device cannot do is an unmet trait bound, on the user's own token.

use std::{any::TypeId, marker::PhantomData};

use super::builtins::{Gpu, Implements, Method};
use super::writer::{Emit, Function};
use super::{Argument, Binder, Cx, DeviceType, Type};

/// Stands for the type of one expression.
pub struct Slot<T>(PhantomData<fn(T) -> T>);

impl<T> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slot<T> {}

/// Starts a probe. The borrow checker skips what follows, so a probe may move and assign freely.
pub fn never() -> ! {
    unreachable!("a probe is only type-checked")
}

impl<T> Slot<T> {
    /// A slot whose type is yet to be inferred.
    pub const NEW: Self = Self(PhantomData);

    /// Takes the type of `value`.
    pub fn see(self, value: T) -> T {
        value
    }

    /// Takes the type of `value`, and stands where a place must.
    pub fn place<'a>(self, _: T) -> &'a mut T {
        never()
    }

    /// An expression of this type.
    pub fn make(self) -> T {
        never()
    }

    /// Starts the search for the device version of a function. `namesake` is `((), ())`, or else the function of `std`
    /// that has its name, and an instance of that.
    pub fn beside<Namesake>(self, _namesake: Namesake) -> Search<T, Namesake> {
        Search(PhantomData)
    }

    /// Takes the return type of a probe, whose own type tells this function from every other.
    pub fn probe<F: FnOnce() -> T>(self, _: F) -> TypeId {
        typeid::of::<F>()
    }
}

/// Gives the slot of the type in a path such as `Complex::new`, leaving its parameters to be inferred.
pub trait Owner: Sized {
    /// The slot.
    const GPURED_SLOT: Slot<Self> = Slot::NEW;
}

impl<T> Owner for T {}

/// Rust's own numbers and `bool`.
pub trait RustScalar {}

macro_rules! rust_scalars {
    ($($ty:ty)*) => {$( impl RustScalar for $ty {} )*};
}

rust_scalars!(bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

/// `(&(left, right)).are_primitive()` finds this if rustc knows, where that is written, that both slots are of scalars.
pub trait PrimitiveOperands {
    /// True.
    fn are_primitive(&self) -> bool {
        true
    }
}

impl<L: RustScalar, R: RustScalar> PrimitiveOperands for (Slot<L>, Slot<R>) {}

/// What it finds otherwise.
pub trait AnyOperands {
    /// False.
    fn are_primitive(&self) -> bool {
        false
    }
}

impl<L, R> AnyOperands for &(Slot<L>, Slot<R>) {}

/// A tuple of slots.
pub trait Slots {
    /// The tuple of their types, without references.
    type Plain;
}

impl Slots for () {
    type Plain = ();
}

macro_rules! slots {
    ($($part:ident $at:tt)*) => {
        impl<$($part: DeviceType),*> Slots for ($(Slot<$part>,)*) {
            type Plain = ($($part::Plain,)*);
        }
    };
}

for_each_tuple!(slots);

/// What `*` may follow.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be dereferenced on the GPU",
    note = "`*` follows only `&` and `&mut` there; name the field instead"
)]
pub trait Reference {}

impl<T> Reference for &T {}
impl<T> Reference for &mut T {}

/// What only rustc knows about a step.
pub struct Inferred {
    pub(super) ty: &'static Type,
    /// The device representation of a constant.
    pub(super) bytes: Vec<u8>,
    pub(super) callee: Option<Callee>,
}

#[derive(Clone, Copy)]
pub(super) enum Callee {
    Emitted(Emit),
    Defined(Define),
}

/// Adds a function to a unit.
pub type Define = fn(&mut Cx) -> Function;

impl Inferred {
    fn new(ty: &'static Type, callee: Option<Callee>) -> Self {
        Self { ty, bytes: Vec::new(), callee }
    }

    /// A type.
    pub fn ty<T: DeviceType>(_: Slot<T>) -> Self {
        Self::new(T::TYPE, None)
    }

    /// A constant.
    pub fn constant<T: Argument>(value: &T) -> Self {
        let mut binder = Binder::default();
        value.bind_argument(&mut binder);
        Self { ty: T::TYPE, bytes: binder.bytes.into_vec(), callee: None }
    }

    /// Proof that a type has a group of built-in operations.
    pub fn supports<Group, T: DeviceType<Plain: Implements<Group>>>(_: Slot<T>) -> Self {
        Self::new(T::TYPE, None)
    }

    /// Proof that a type is a reference.
    pub fn reference<T: Reference>(_: Slot<T>) -> Self {
        Self::new(<()>::TYPE, None)
    }

    /// An operator. A unary one has its operand on both sides.
    pub fn operator<Trait, L: DeviceType, R: DeviceType, Out: DeviceType>(_: Slot<L>, _: Slot<R>, _: Slot<Out>) -> Self
    where
        L::Plain: Implements<Trait, R::Plain>,
    {
        Self::new(Out::TYPE, Some(Callee::Emitted(<L::Plain as Implements<Trait, R::Plain>>::emit)))
    }

    /// A method or an associated function.
    pub fn method<const NAME: u64, Via, T: DeviceType, Args: Slots, Out: DeviceType>(
        _: Slot<Via>,
        _: Slot<T>,
        _: Args,
        _: Slot<Out>,
    ) -> Self
    where
        Gpu: Method<NAME, Via, T::Plain, Args::Plain, Out::Plain>,
    {
        let emit = <Gpu as Method<NAME, Via, T::Plain, Args::Plain, Out::Plain>>::emit;
        Self::new(Out::TYPE, Some(Callee::Emitted(emit)))
    }

    /// A free function.
    pub fn function<Args: Slots, Out: DeviceType>(twin: Twin<Args::Plain, Out::Plain>, _: Args, _: Slot<Out>) -> Self {
        Self::new(Out::TYPE, Some(twin.callee))
    }
}

/// The device version of a free function, with its signature so that its type parameters are inferred.
pub struct Twin<Args, Out> {
    pub(super) callee: Callee,
    signature: PhantomData<fn(Args) -> Out>,
}

impl<Args, Out> Twin<Args, Out> {
    /// The twin of a `#[device]` function.
    pub fn new(define: Define) -> Self {
        Self { callee: Callee::Defined(define), signature: PhantomData }
    }

    pub(super) fn emitted(emit: Emit) -> Self {
        Self { callee: Callee::Emitted(emit), signature: PhantomData }
    }

    /// Adds the function to a unit.
    pub fn define(self, cx: &mut Cx) -> Function {
        match self.callee {
            Callee::Defined(define) => define(cx),
            Callee::Emitted(_) => unreachable!("only a `#[device]` function is asked for its definition"),
        }
    }
}

/// The type that `#[device]` gives the name of its function. `use` imports both, as they live in different namespaces.
#[diagnostic::on_unimplemented(
    message = "this function has no GPU version",
    label = "called from GPU code",
    note = "put `#[device]` on its definition"
)]
pub trait DeviceFn<Function, Namesake> {
    /// A type with the method `device`, which gives a [`Twin`].
    type Found;
    /// Its one value.
    const FOUND: Self::Found;
}

/// See [`Slot::beside`].
pub struct Search<Function, Namesake>(PhantomData<(Function, Namesake)>);

impl<Function, Namesake> Search<Function, Namesake> {
    /// `Named` is what the function's name means as a type.
    pub fn find<Named: DeviceFn<Function, Namesake>>(self) -> Named::Found {
        Named::FOUND
    }
}

/// What a function's name means as a type if it has no `#[device]`.
pub struct Unmarked {}
