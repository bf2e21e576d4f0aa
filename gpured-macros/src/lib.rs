//! The procedural macros of gpured: Rust syntax in, tokens out.
//!
//! Each macro passes the user's code on as it is, and adds its device version: steps for `gpured_core::lang`, which
//! writes the C++ at run time, and a copy of the body from which rustc infers the types (see `body`).

mod body;
mod bounds;
mod compilation;
mod crate_path;
mod derived;
mod device;
mod errors;
#[cfg(test)]
mod fuzz;
mod host_bounds;
mod impls;
mod indexing;
mod lambda;
mod operators;
mod options;
mod reduction;
mod remote;
mod signature;
mod signing;
mod standard_traits;
mod tokens;
mod traits;
mod types;
mod value;

use proc_macro::TokenStream;

use crate_path::CratePath;

/// Makes an operator of an associative function.
///
/// The function stays as written. Beside it appears a struct with its name in camel case, its visibility and its docs.
///
/// | Option | Meaning |
/// |---|---|
/// | `identity = EXPR` | The accumulator of an empty group. Without it an empty group is an error. |
/// | `lift = \|x: Item\| ..` | Makes an accumulator of an item. A second parameter, `at: u64`, is its position. |
/// | `fold = \|acc: &mut Acc, x: Item\| ..` | In place of `lift`, with `any_order` and an `identity`: adds an item to an accumulator, so that a large one is not built for each item. It may take `at: u64` too. |
/// | `finish = \|acc: Acc\| -> Out { .. }` | Makes the result of the last accumulator. |
/// | `any_order` | Claims that every order and grouping of the operands gives the same bits, as for a sum of integers but never of floats. `by_key` and `bins` then take one pass. In generic code, `any_order = CONST`. `gpured::laws` checks it. |
/// | `name = Other` | Names the struct. |
/// | `crate = path` | Names gpured, where the dependency is renamed or re-exported. |
///
/// Parameters after the two operands are set at run time, through `new`, and the options can use them. A generic
/// parameter that the item type does not fix becomes a parameter of the struct.
///
/// What the GPU cannot run is a compile error, or for a few mistakes an error of the first GPU call. `docs/language.md` lists
/// what it can, and where its last bits may differ.
///
#[doc = include_str!("../docs/reduction.md")]
#[proc_macro_attribute]
pub fn reduction(options: TokenStream, item: TokenStream) -> TokenStream {
    let ((path, options), item) = (CratePath::take(options.into()), proc_macro2::TokenStream::from(item));
    let mut output = TokenStream::from(reduction::original(&options, item.clone()));
    output.extend([TokenStream::from(path.applied_to(reduction::expand(options, item)))]);
    output
}

/// Lets operators and lambdas call a function, or the methods of an `impl` block or a trait.
///
/// The code stays callable on the host. An `impl` of an operator trait, a comparison, `From` or `Zero` needs only the
/// attribute; for a trait of your own, put it on the trait and on each `impl`. It covers every method of a block,
/// so those that only the host calls belong in a second block without it.
///
/// A function also takes its name as a type, so a module of that name cannot stand in the same scope.
///
/// Where the dependency is renamed or re-exported, write `#[device(crate = path)]`.
///
#[doc = include_str!("../docs/device.md")]
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    let (path, options) = CratePath::take(options.into());
    let expansion = device::expand(options, item.clone().into());
    let mut output = if expansion.replaces_item { TokenStream::new() } else { item };
    output.extend([TokenStream::from(path.applied_to(expansion.tokens))]);
    output
}

/// Makes a function that runs on every device, from a closure of one parameter or the path of a `#[device]` function.
///
/// It copies the variables that it uses, which must be values or tables. They are kernel arguments, so a new value
/// compiles no new kernel.
///
/// Where the dependency is renamed or re-exported, write `lambda!(crate = path, |x| ..)`.
///
#[doc = include_str!("../docs/lambda.md")]
#[proc_macro]
pub fn lambda(input: TokenStream) -> TokenStream {
    let (path, function) = CratePath::take(input.into());
    path.applied_to(lambda::expand(function)).into()
}

/// Lets the lambdas in a generic function, or in a generic `impl` block, use what its bounds promise.
///
/// To the GPU, `T: Mul` does not say that `*` has a device version. This attribute asks that of the callers, for each bound
/// of `std` or num-traits on a type that is also bound by `Value`. The function itself stays on the host. A generic caller
/// needs the attribute too.
///
/// Where the dependency is renamed or re-exported, write `#[device_bounds(crate = path)]`.
///
#[doc = include_str!("../docs/device_bounds.md")]
#[proc_macro_attribute]
pub fn device_bounds(options: TokenStream, item: TokenStream) -> TokenStream {
    let (path, options) = CratePath::take(options.into());
    path.applied_to(host_bounds::expand(options, item.into())).into()
}

/// Lets a `Copy` struct or enum live on a device. Its fields must be values.
///
/// `Clone`, `PartialEq`, `PartialOrd` and `Ord` work there too, if the type has the derives of `std` for them.
///
/// `cast` and a stored `Partial` make values from bytes, private fields included. So no `unsafe` code may rely on more than
/// the fields' types promise.
///
/// No crate can implement a trait of gpured for a type of a third. So repeat that struct, whose fields must all be public,
/// with `#[gpured(remote = other::Type)]`, and give yours the `#[device]` methods. It gets `From` in both directions, and
/// `from_remote`, which takes a slice of the other's for one of yours with no copy.
///
/// Where the dependency is renamed or re-exported, add `#[gpured(crate = path)]`.
///
#[doc = include_str!("../docs/value.md")]
#[proc_macro_derive(Value, attributes(gpured))]
pub fn value(item: TokenStream) -> TokenStream {
    let impls = value::expand(item.clone().into(), &derived::beside(proc_macro::Span::call_site()));
    CratePath::of_type(item.into()).applied_to(impls).into()
}

/// Gives back its input after the first name, with that name as its own work. So an error that rustc words itself, such as
/// an ambiguity, ends with a note that names this macro, and with it the remedy.
#[doc(hidden)]
#[proc_macro]
pub fn your_item_needs_device_or_another_name(input: TokenStream) -> TokenStream {
    tokens::adopt_name(input.into()).into()
}

/// The number that stands for a method's name.
#[doc(hidden)]
#[proc_macro]
pub fn name_id(name: TokenStream) -> TokenStream {
    quote::ToTokens::into_token_stream(tokens::name_id(&name.to_string())).into()
}
