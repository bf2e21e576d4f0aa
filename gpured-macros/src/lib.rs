//! The procedural macros of gpured: Rust syntax in, tokens out.
//!
//! Each macro passes the user's code on as it is, and adds its device version: steps for `gpured_core::lang`, which
//! writes the C++ at run time, and a copy of the body from which rustc infers the types (see `body`).

mod body;
mod bounds;
mod derived;
mod device;
mod errors;
#[cfg(test)]
mod fuzz;
mod impls;
mod lambda;
mod operators;
mod options;
mod reduction;
mod signature;
mod tokens;
mod traits;
mod types;
mod value;

use proc_macro::TokenStream;

/// Makes an operator of an associative function.
///
/// The function stays as written. Beside it appears a struct with its name in camel case, its visibility and its docs.
///
/// | Option | Meaning |
/// |---|---|
/// | `identity = EXPR` | The accumulator of an empty group. Without it an empty group is an error. |
/// | `lift = \|x: Item\| ..` | Makes an accumulator of an item. A second parameter, `at: u64`, is its position. |
/// | `finish = \|acc: Acc\| -> Out { .. }` | Makes the result of the last accumulator. |
/// | `name = Other` | Names the struct. |
///
/// Parameters after the two operands are set at run time, through `new`, and the options can use them. A generic
/// parameter that the item type does not fix becomes a parameter of the struct.
///
/// Whatever the GPU cannot run exactly is a compile error; `docs/language.md` lists what it can.
///
#[doc = include_str!("../docs/reduction.md")]
#[proc_macro_attribute]
pub fn reduction(options: TokenStream, item: TokenStream) -> TokenStream {
    let (options, item) = (options.into(), proc_macro2::TokenStream::from(item));
    let mut output = TokenStream::from(reduction::original(&options, item.clone()));
    output.extend([TokenStream::from(reduction::expand(options, item))]);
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
#[doc = include_str!("../docs/device.md")]
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    let expansion = device::expand(options.into(), item.clone().into());
    let mut output = if expansion.replaces_item { TokenStream::new() } else { item };
    output.extend([TokenStream::from(expansion.tokens)]);
    output
}

/// Makes a function that runs on every device, from a closure of one parameter or the path of a `#[device]` function.
///
/// It copies the variables that it uses, which must be values or tables. They are kernel arguments, so a new value
/// compiles no new kernel.
///
#[doc = include_str!("../docs/lambda.md")]
#[proc_macro]
pub fn lambda(input: TokenStream) -> TokenStream {
    lambda::expand(input.into()).into()
}

/// Lets a `Copy` struct or enum live on a device. Its fields must be values.
///
/// `PartialEq`, `PartialOrd` and `Ord` work there too, if they are derived in the same list or a later one.
///
#[doc = include_str!("../docs/value.md")]
#[proc_macro_derive(Value)]
pub fn value(item: TokenStream) -> TokenStream {
    value::expand(item.into(), &derived::beside(proc_macro::Span::call_site())).into()
}

/// Gives another crate's types device versions, from structs and `impl` blocks that restate theirs. It emits only those
/// versions, so the orphan rule confines it to `gpured-core`.
#[doc(hidden)]
#[proc_macro]
pub fn foreign(items: TokenStream) -> TokenStream {
    device::expand_foreign(items.into()).into()
}

/// The number that stands for a method's name.
#[doc(hidden)]
#[proc_macro]
pub fn name_id(name: TokenStream) -> TokenStream {
    quote::ToTokens::into_token_stream(tokens::name_id(&name.to_string())).into()
}
