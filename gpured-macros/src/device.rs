//! `#[device]`, and its work on a free function.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Item, ItemFn};

use crate::body::{OwnName, cx};
use crate::errors::Errors;
use crate::signature::Shape;
use crate::tokens::{on_demand, parenthesized, private, silenced};
use crate::{impls, indexing, traits};

pub struct Expansion {
    pub tokens: TokenStream,
    /// Whether the tokens hold the item, with additions. If not, it goes before them untouched.
    pub replaces_item: bool,
}

pub fn expand(options: TokenStream, item: TokenStream) -> Expansion {
    let mut errors = Errors::default();
    if !options.is_empty() {
        errors.add(options, "`#[device]` has one option, `crate = path`");
    }
    let (tokens, replaces_item) = match errors.keep(syn::parse2(parenthesized(item.clone()))) {
        Some(Item::Fn(function)) => (twin(&function, &mut errors).0, false),
        Some(Item::Impl(block)) if indexing::may_be_implemented_by(&block) => {
            let [mut of_standard, mut of_own] = [(); 2].map(|()| Errors::default());
            let (standard, own) =
                (impls::expand(&block, &mut of_standard), traits::expand_impl(block.clone(), &mut of_own));
            (indexing::either(&block, quote!(#item #standard #of_standard), quote!(#own #of_own)), true)
        }
        Some(Item::Impl(block)) if traits::is_implemented_by(&block) => (traits::expand_impl(block, &mut errors), true),
        Some(Item::Impl(block)) => (impls::expand(&block, &mut errors), false),
        Some(Item::Trait(definition)) => (traits::expand(definition, &mut errors), true),
        Some(_) => {
            let message = "`#[device]` goes on a function, an `impl` block or a trait; for a type, derive `Value`";
            errors.add(quote!(#[device]), message);
            Default::default()
        }
        None => Default::default(),
    };
    Expansion { tokens: quote!(#tokens #errors), replaces_item }
}

/// A type of the function's name whose method `device` gives the device version, and the signature if that is sound.
pub fn twin(function: &ItemFn, errors: &mut Errors) -> (TokenStream, Option<Shape>) {
    let (private, silenced, on_demand, cx) = (private(), silenced(), on_demand(), cx());
    let (visibility, name) = (&function.vis, &function.sig.ident);
    if let Some(receiver) = function.sig.receiver() {
        errors.add(receiver, "this is a method; put `#[device]` on its whole `impl` block");
        return (quote!(), None);
    }
    let shape = Shape::of(&function.sig, errors);
    let method = match &shape {
        Some(shape) => {
            let definition = shape.define(name, &function.block, OwnName::Function(name.clone()), errors);
            let generics = shape.generics(&function.sig.generics, None);
            let ((parameters, _, predicates), key) = (generics.split_for_impl(), shape.key(None));
            quote!(#on_demand pub fn device #parameters(self) -> #private::Twin<#key> #predicates { #private::Twin::new::<Self>(|#cx| #definition) })
        }
        // Any signature, so that calls of the function add no errors.
        None => quote!(pub fn device<Args, Out>(self) -> #private::Twin<Args, Out> { #private::never() }),
    };
    let tokens = quote! {
        #[doc(hidden)]
        #silenced
        #visibility struct #name {}

        #[diagnostic::do_not_recommend]
        impl<Function, Namesake> #private::DeviceFn<Function, (Namesake, Namesake)> for #name {
            type Found = Self;
            const FOUND: Self = Self {};
        }

        #[doc(hidden)]
        #silenced
        impl #name { #method }
    };
    (tokens, shape)
}
