//! The two functions in which the macros write `value?`, since only rustc knows whether it is an `Option` or a `Result`.
#![allow(non_camel_case_types, reason = "each type bears the name of its function")]

use super::{option, scalar};
use crate::writer::refuse;
use crate::{DeviceFn, Flow, Local, Twin, Use, Writer, never};

/// What `?` can follow.
#[diagnostic::on_unimplemented(message = "on the GPU, `?` can follow only an `Option` or a `Result`, not `{Self}`")]
pub trait Attempt {
    /// What `?` gives.
    type Output;
    /// What it passes on otherwise.
    type Error;
}

impl<T> Attempt for Option<T> {
    type Output = T;
    type Error = ();
}

impl<T, E> Attempt for Result<T, E> {
    type Output = T;
    type Error = E;
}

/// What `?` can return with that `Error`. Its bound is that of `std`, so that rustc infers the same types.
pub trait Failure<Error> {}

impl<T> Failure<()> for Option<T> {}
impl<T, E, Wider: From<E>> Failure<E> for Result<T, Wider> {}

/// An `Option` or a `Result`, as the latter.
pub fn outcome<A: Attempt>(_: A) -> Result<A::Output, A::Error> {
    never()
}

/// `None`, or `Err(error)`.
pub fn failure<F: Failure<E>, E>(_error: E) -> F {
    never()
}

macro_rules! twins {
    ($($name:ident)*) => {$(
        /// The device version of the function of this name.
        pub struct $name {}

        #[diagnostic::do_not_recommend]
        impl<Function> DeviceFn<Function, ((), ())> for $name {
            type Found = Self;
            const FOUND: Self = Self {};
        }
    )*};
}

twins!(outcome failure);

impl outcome {
    /// Its device version.
    pub fn device<Args, Out>(self) -> Twin<Args, Out> {
        Twin::emitted(|writer, call| {
            let attempt = &call.operands[0];
            if option::holding_variant(attempt.ty) == 0 {
                return Ok(attempt.clone());
            }
            let (is_some, value) = option::open(writer, attempt)?;
            writer.choose(&is_some, |writer, is_some| {
                writer.build(call.result, (!is_some).into(), vec![if is_some { value.clone() } else { Local::unit() }])
            })
        })
    }
}

impl failure {
    /// Its device version.
    pub fn device<E, F: Attempt>(self) -> Twin<(E,), F> {
        Twin::emitted(if typeid::of::<E>() == typeid::of::<F::Error>() { fail } else { convert_and_fail })
    }
}

fn fail(writer: &mut Writer<'_>, call: &Use) -> Flow {
    match option::holding_variant(call.result) {
        0 => writer.build(call.result, 1, call.operands.clone()),
        _ => writer.build(call.result, 0, Vec::new()),
    }
}

fn convert_and_fail(writer: &mut Writer<'_>, call: &Use) -> Flow {
    let (error, wider) = (&call.operands[0], call.result.variants()[1].fields[0].ty);
    if error.ty.as_scalar().zip(wider.as_scalar()).is_none() {
        return refuse(format!("the `?` on line {} converts its error; do that first, with `map_err`", call.line));
    }
    scalar::emit(writer, &call.derive("from", &[error], wider))
        .and_then(|error| writer.build(call.result, 1, vec![error]))
}
