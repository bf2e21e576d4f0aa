//! What `lambda!` makes.

use std::fmt;

use super::{Argument, Binder, Callable, Cx, Func, Function, Slot, Value, never};

/// A list of kernel arguments: a lambda's captures or an operator's parameters.
pub trait Captures: Copy + Sync {
    /// Adds them to `Env`, and their expressions to `arguments`.
    fn declare(cx: &mut Cx, arguments: &mut Vec<String>);

    /// Passes them to one call.
    fn bind<'s>(&'s self, binder: &mut Binder<'s>);

    /// Adds them to `Env`, and gives their expressions.
    fn arguments(&self, cx: &mut Cx) -> Vec<String> {
        let mut arguments = Vec::new();
        Self::declare(cx, &mut arguments);
        arguments
    }
}

/// No type has this. A second impl that needs it makes rustc weigh the first one's bounds before it uses its types.
pub trait Impossible {}

/// An [`Argument`], for [`capture`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to the GPU",
    label = "not a `Value`",
    note = "pass numbers, tuples, arrays or `#[derive(Value)]` types; for a list, upload it and pass `buffer.table()`"
)]
pub trait Capture<Verdict> {
    /// `Self`.
    type Same;

    /// Gives it back.
    fn same(self) -> Self::Same;
}

macro_rules! captures {
    ($($bound:ident $verdict:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: $bound> Capture<$verdict> for T {
            type Same = T;

            #[inline]
            fn same(self) -> T {
                self
            }
        }
    )*};
}

captures!(Argument(), Impossible bool);

/// Gives a capture back. If it is no argument, rustc reports that on its name and passes over its uses.
#[inline]
pub fn capture<T: Capture<Verdict>, Verdict>(value: T) -> T::Same {
    value.same()
}

/// One captured value, and those after it.
#[derive(Clone, Copy)]
pub struct Captured<T, Rest>(pub T, pub Rest);

impl Captures for () {
    fn declare(_: &mut Cx, _: &mut Vec<String>) {}

    #[inline]
    fn bind<'s>(&'s self, _: &mut Binder<'s>) {}
}

impl<T: Argument, Rest: Captures> Captures for Captured<T, Rest> {
    fn declare(cx: &mut Cx, arguments: &mut Vec<String>) {
        arguments.push(cx.argument_of(T::TYPE));
        Rest::declare(cx, arguments);
    }

    #[inline]
    fn bind<'s>(&'s self, binder: &mut Binder<'s>) {
        self.0.bind_argument(binder);
        self.1.bind(binder);
    }
}

/// Adds a lambda to a unit, given the slots of its item, its result and its captures.
type DefineLambda<A, Out, C> = fn(&mut Cx, Slot<A>, Slot<Out>, Slot<C>) -> Function;

/// A closure together with its device version.
pub struct Lambda<A, Out, C, F> {
    captures: C,
    closure: F,
    define: DefineLambda<A, Out, C>,
}

impl<A, Out, C, F> Lambda<A, Out, C, F> {
    /// Never runs. Its place in the expansion lets the expected `Func<A>` decide `A` before the closure is checked.
    pub fn hint() -> Self {
        never()
    }

    /// The slot comes first so that `A` is known when the closure is checked.
    #[inline]
    pub fn new(_: Slot<A>, captures: C, closure: F, define: DefineLambda<A, Out, C>) -> Self
    where
        F: Fn(A) -> Out,
    {
        Self { captures, closure, define }
    }
}

impl<A, Out, C: Copy, F: Copy> Clone for Lambda<A, Out, C, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, Out, C: Copy, F: Copy> Copy for Lambda<A, Out, C, F> {}

impl<A, Out, C, F> fmt::Debug for Lambda<A, Out, C, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lambda").finish_non_exhaustive()
    }
}

impl<A, Out: Value, C: Captures, F: Fn(A) -> Out + Sync> Func<A> for Lambda<A, Out, C, F> {
    type Out = Out;

    #[inline]
    fn call(&self, item: A) -> Out {
        (self.closure)(item)
    }

    fn emit(&self, cx: &mut Cx) -> Callable {
        let arguments = self.captures.arguments(cx);
        (self.define)(cx, Slot::NEW, Slot::NEW, Slot::NEW).with(arguments)
    }

    #[inline]
    fn bind<'s>(&'s self, binder: &mut Binder<'s>) {
        self.captures.bind(binder);
    }
}

/// The written type of a parameter that is `Given` a value.
#[diagnostic::on_unimplemented(
    message = "this parameter gets `{Given}`, but is written as `{Self}`",
    label = "write `{Given}`, and convert it in the body"
)]
pub trait Written<Given> {
    /// Gives it back.
    fn take(given: Given) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T> Written<T> for T {
    #[inline(always)]
    fn take(given: T) -> T {
        given
    }
}

/// An item or a position. As a receiver, it has its own type before rustc looks at the written one.
pub struct Given<T>(pub T);

impl<T> Given<T> {
    /// Gives it back, if it has the type `W`.
    #[inline(always)]
    pub fn into_written<W: Written<T>>(self) -> W {
        W::take(self.0)
    }
}
