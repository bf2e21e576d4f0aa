//! How macro output learns the types in a function body.
//!
//! Beside each function the macros write a *type probe*: a copy of the body in a closure that never runs, in which
//! expressions pass through [`Slot`]s. rustc infers the copy's types exactly as it does the original's, and each slot
//! then yields an [`Inferred`]. What the device cannot do is an unmet trait bound, on the user's own token.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use super::builtins::{Gpu, Implements, Method};
use super::forms::{Form, Passed};
use super::resolution::paths::{Origin, are_twins};
use super::resolution::rivals::Excused;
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

    /// Takes the type of another slot.
    pub fn share(self, _: Self) {}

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

/// Lets a pattern name a variant of any type.
pub type Same<T> = T;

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

    /// Stands in for that of [`OptionOfOwner`].
    fn settle_owner(&self) {}
}

impl<L, R> AnyOperands for &(Slot<L>, Slot<R>) {}

/// `(&(owner, result)).settle_owner()` finds this if the result can be an `Option` of the owner, and so infers the owner.
pub trait OptionOfOwner {
    /// Does nothing.
    fn settle_owner(&self) {}
}

impl<T> OptionOfOwner for (Slot<T>, Slot<Option<T>>) {}

/// A tuple of slots.
pub trait Slots {
    /// The tuple of their types, without references.
    type Plain;
    /// The tuple of their references.
    type Passed;
    /// A bit for each that is a reference.
    const REFERENCES: u16;
    /// The same for a `&mut`, and for a reference to a reference.
    const UNIQUE: u16 = 0;
    const NESTED: u16 = 0;
    /// The sum of their [`DeviceType::INNER_REFERENCES`].
    const INNER_REFERENCES: u64;
}

impl Slots for () {
    type Plain = ();
    type Passed = ();
    const REFERENCES: u16 = 0;
    const INNER_REFERENCES: u64 = 0;
}

macro_rules! slots {
    ($($part:ident $at:tt)*) => {
        impl<$($part: DeviceType),*> Slots for ($(Slot<$part>,)*) {
            type Plain = ($($part::Plain,)*);
            type Passed = ($($part::Passed,)*);
            const REFERENCES: u16 = $(((<$part::Passed>::DEPTH > 0) as u16) << $at)|*;
            const UNIQUE: u16 = $((<$part::Passed>::IS_UNIQUE as u16) << $at)|*;
            const NESTED: u16 = $(((<$part::Passed>::DEPTH > 1) as u16) << $at)|*;
            const INNER_REFERENCES: u64 = 0u64$(.wrapping_add($part::INNER_REFERENCES))*;
        }
    };
}

for_each_tuple!(slots);

/// What `*` may follow.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be dereferenced on the GPU",
    note = "`*` follows only `&` and `&mut` there; name the field instead"
)]
pub trait Reference {
    /// Whether it is a `&mut` to a reference.
    const IS_NESTED: bool = false;
}

impl<T: ?Sized> Reference for &T {}

impl<T: ?Sized> Reference for &mut T
where
    Self: DeviceType,
{
    const IS_NESTED: bool = <Self as DeviceType>::Passed::DEPTH > 1;
}

/// What only rustc knows about a step. It owns nothing, which spares each function the code to drop a list of them.
#[derive(Clone, Copy)]
pub struct Inferred<'a> {
    pub(super) ty: &'static Type,
    constant: Option<&'a dyn Constant>,
    pub(super) callee: Option<Callee>,
    /// A bit for each operand of a call that is a reference.
    pub(super) references: u16,
    /// The [`DeviceType::INNER_REFERENCES`] of a type, or their sum over a call's operands and result.
    pub(super) inner_references: u64,
    /// A bit for each operand that is a `&mut`, and for each that refers to a reference.
    pub(super) unique: u16,
    pub(super) nested: u16,
    /// Whether a call's result is a `&mut`.
    pub(super) gives_unique: bool,
    /// A name that the code uses for something other than the variant that was declared with it.
    pub(super) misleading_name: Option<&'static str>,
}

trait Constant {
    fn bind_constant<'s>(&'s self, binder: &mut Binder<'s>);
}

impl<T: Argument> Constant for T {
    fn bind_constant<'s>(&'s self, binder: &mut Binder<'s>) {
        self.bind_argument(binder);
    }
}

#[derive(Clone, Copy)]
pub(super) enum Callee {
    Emitted(Emit),
    Defined(Define),
    /// rustc chose the function with this type name, and the device knows only another of its name.
    Unmarked(&'static str),
}

/// Adds a function to a unit.
pub type Define = fn(&mut Cx) -> Function;

impl<'a> Inferred<'a> {
    fn new(ty: &'static Type, callee: Option<Callee>) -> Self {
        let (references, inner_references, unique, nested, gives_unique, misleading_name) = Default::default();
        Self { ty, constant: None, callee, references, inner_references, unique, nested, gives_unique, misleading_name }
    }

    fn call<Args: Slots, Out: DeviceType>(callee: Callee) -> Self {
        let inner_references = Args::INNER_REFERENCES.wrapping_add(Out::INNER_REFERENCES);
        let (unique, nested, gives_unique) = (Args::UNIQUE, Args::NESTED, Out::Passed::IS_UNIQUE);
        Self {
            references: Args::REFERENCES,
            inner_references,
            unique,
            nested,
            gives_unique,
            ..Self::new(Out::TYPE, Some(callee))
        }
    }

    /// A type.
    pub fn ty<T: DeviceType>(_: Slot<T>) -> Self {
        Self { inner_references: T::INNER_REFERENCES, ..Self::new(T::TYPE, None) }
    }

    /// Proof that a path that ends in `name` means the variant of that name. `fits` has the path as its pattern.
    pub fn variant<T: DeviceType>(_: Slot<T>, name: &'static str, fits: fn(&T) -> bool) -> Self {
        let mut variants = T::TYPE.variants().iter().enumerate();
        let misleads =
            variants.any(|(at, it)| T::sample_of_variant(at).is_some_and(|one| fits(&one) != (it.name == name)));
        Self { misleading_name: misleads.then_some(name), ..Self::new(T::TYPE, None) }
    }

    /// A constant.
    pub fn constant<T: Argument>(value: &'a T) -> Self {
        Self { constant: Some(value), ..Self::new(T::TYPE, None) }
    }

    /// The device representation of a constant.
    pub(super) fn bytes(&self) -> Vec<u8> {
        let mut binder = Binder::default();
        self.constant.inspect(|constant| constant.bind_constant(&mut binder));
        binder.bytes.into_vec()
    }

    /// Proof that a type has a group of built-in operations.
    pub fn supports<Group, T: DeviceType<Plain: Implements<Group>>>(_: Slot<T>) -> Self {
        Self::new(T::TYPE, None)
    }

    /// Proof that a type is a reference.
    pub fn reference<T: Reference>(_: Slot<T>) -> Self {
        Self { nested: T::IS_NESTED.into(), ..Self::new(<()>::TYPE, None) }
    }

    /// An operator. A unary one has its operand on both sides.
    pub fn operator<Trait, L: DeviceType, R: DeviceType, Out: DeviceType>(_: Slot<L>, _: Slot<R>, _: Slot<Out>) -> Self
    where
        Trait: Form<L::Passed, R::Passed>,
        L::Plain: Implements<Trait::Trait, R::Plain>,
    {
        Self::call::<(Slot<L>, Slot<R>), Out>(Callee::Emitted(<L::Plain as Implements<Trait::Trait, R::Plain>>::emit))
    }

    /// `of[index]`, whose type is that of its impl.
    pub fn index<Trait, T: DeviceType, I: DeviceType>(_: Slot<T>, _: Slot<I>) -> Self
    where
        Trait: Form<(), I::Passed>,
        T::Plain: Implements<Trait::Trait, I::Plain>,
    {
        Self::call::<(Slot<I>,), ()>(Callee::Emitted(<T::Plain as Implements<Trait::Trait, I::Plain>>::emit))
    }

    /// A method or an associated function.
    pub fn method<const NAME: u64, Via, T: DeviceType, Args: Slots, Out: DeviceType>(
        _: Slot<Via>,
        _: Slot<T>,
        _: Args,
        _: Slot<Out>,
    ) -> Self
    where
        Gpu: Method<NAME, Via, T::Plain, Args::Plain, Out::Plain, Args::Passed>,
    {
        let emit = <Gpu as Method<NAME, Via, T::Plain, Args::Plain, Out::Plain, Args::Passed>>::emit;
        Self::call::<Args, Out>(Callee::Emitted(emit))
    }

    /// The same method, if it is the function that a path names.
    pub fn by_path<Via: Origin, F>(self, _: Slot<Via>, _: Slot<F>) -> Self {
        let function = type_name::<F>();
        self.unless_unmarked(function == type_name::<Excused>() || Via::defines(function), function)
    }

    fn unless_unmarked(self, is_known: bool, function: &'static str) -> Self {
        if is_known { self } else { Self { callee: Some(Callee::Unmarked(function)), ..self } }
    }

    /// A free function.
    pub fn function<F, Args: Slots, Out: DeviceType>(
        _: Slot<F>,
        twin: Twin<Args::Plain, Out::Plain>,
        _: Args,
        _: Slot<Out>,
    ) -> Self {
        // An unmarked function can shadow a marked one, and leave the latter's twin in scope.
        let is_marked = twin.name.is_none_or(|twin| are_twins(type_name::<F>(), twin));
        Self::call::<Args, Out>(twin.callee).unless_unmarked(is_marked, type_name::<F>())
    }
}

/// The device version of a free function, with its signature so that its type parameters are inferred.
pub struct Twin<Args, Out> {
    pub(super) callee: Callee,
    /// The path of a `#[device]` function.
    name: Option<&'static str>,
    signature: PhantomData<fn(Args) -> Out>,
}

impl<Args, Out> Twin<Args, Out> {
    /// The twin of a `#[device]` function, which gave its name to the type `Named`.
    pub fn new<Named>(define: Define) -> Self {
        Self { callee: Callee::Defined(define), name: Some(type_name::<Named>()), signature: PhantomData }
    }

    pub(super) fn emitted(emit: Emit) -> Self {
        Self { callee: Callee::Emitted(emit), name: None, signature: PhantomData }
    }

    /// Adds the function to a unit.
    pub fn define(self, cx: &mut Cx) -> Function {
        match self.callee {
            Callee::Defined(define) => define(cx),
            _ => unreachable!("only a `#[device]` function is asked for its definition"),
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
