//! `#[device]` on a user's trait and on its impls. For each method the trait gains two hidden functions: its device
//! version, and the tag by which calls find it.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Block, GenericParam, ImplItem, ItemImpl, ItemTrait, Signature, TraitItem, Type, parse_quote};

use crate::body::{OwnName, cx};
use crate::bounds;
use crate::errors::Errors;
use crate::impls::{conditions, is_translated, method_impl, method_shape, tagged};
use crate::signature::Shape;
use crate::signing::sign;
use crate::tokens::{last_name, plain, private, silenced, tag_name};

/// Whether the block implements a trait that has no built-in device version.
pub fn is_implemented_by(block: &ItemImpl) -> bool {
    block.trait_.as_ref().is_some_and(|(path, _)| !bounds::is_known_trait(&last_name(path)))
}

/// A constant that the trait requires. rustc names it when the attribute is on only one of the two.
fn marker() -> Ident {
    Ident::new("BOTH_THE_TRAIT_AND_ITS_IMPL_NEED_THE_DEVICE_ATTRIBUTE", Span::call_site())
}

fn twin_name(method: &Signature) -> Ident {
    format_ident!("__device_{}", plain(&method.ident))
}

/// A type that stands for the trait with its arguments.
fn marker_type(definition: &ItemTrait, name: &Ident) -> TokenStream {
    let (private, silenced, visibility, arguments) =
        (private(), silenced(), &definition.vis, definition.generics.split_for_impl().1);
    let (parameters, uses): (Vec<_>, Vec<_>) = (definition.generics.params.iter())
        .map(|parameter| match parameter {
            GenericParam::Lifetime(syn::LifetimeParam { lifetime, .. }) => (quote!(#lifetime), quote!(&#lifetime ())),
            GenericParam::Type(syn::TypeParam { ident, .. }) => (quote!(#ident), quote!(#ident)),
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => (quote!(const #ident: #ty), quote!(())),
        })
        .unzip();
    quote! {
        #[doc(hidden)]
        #silenced
        #visibility struct #name<#(#parameters),*>(::core::marker::PhantomData<(#(#uses,)*)>);

        impl<#(#parameters),*> #private::resolution::InTrait for #name #arguments {}
    }
}

/// The hidden function that defines a method.
fn twin(
    attributes: &[syn::Attribute],
    method: &Signature,
    shape: &Shape,
    block: Option<&Block>,
    errors: &mut Errors,
) -> TokenStream {
    let (private, silenced, cx, name) = (private(), silenced(), cx(), twin_name(method));
    let body = block.map_or(quote!(;), |block| shape.define(&method.ident, block, OwnName::None, errors));
    let generics = bounds::for_device(&method.generics, shape.types());
    let ((parameters, _, predicates), conditions) = (generics.split_for_impl(), conditions(attributes));
    quote! {
        #conditions
        #[doc(hidden)]
        #silenced
        fn #name #parameters(#cx: &mut #private::Cx) -> #private::Function #predicates #body
    }
}

pub fn expand(mut definition: ItemTrait, errors: &mut Errors) -> TokenStream {
    let (private, silenced, marker, name) = (private(), silenced(), marker(), definition.ident.clone());
    if bounds::is_known_trait(&plain(&name)) {
        errors.add(&name, format_args!("`{name}` would be taken for the trait of `std` or num-traits; rename it"));
        return quote!(#definition);
    }
    add_device_bounds(&mut definition.supertraits);
    definition.generics = bounds::for_device(&definition.generics, []);
    let (this, mut outer): (Type, _) = (parse_quote!(__Self), definition.generics.clone());
    let arguments = quote::ToTokens::into_token_stream(outer.split_for_impl().1);
    outer.params.push(parse_quote!(#this: #name #arguments));
    // The check of a call by path finds the trait's name in that of this type.
    let via = format_ident!("__Via{}", plain(&name));
    let (via_type, via) = (marker_type(&definition, &via), quote!(#via #arguments));

    let (mut twins, mut lookups) = (vec![quote!(#[doc(hidden)] const #marker: ();)], Vec::new());
    for item in &mut definition.items {
        match item {
            TraitItem::Type(associated) => add_device_bounds(&mut associated.bounds),
            TraitItem::Fn(method) if is_translated(&method.sig) => {
                let Some(shape) = method_shape(&method.sig, errors) else { continue };
                twins.push(twin(&method.attrs, &method.sig, &shape, method.default.as_ref(), errors));
                let own = bounds::for_device(&method.sig.generics, shape.types());
                let (twin, generics) = (twin_name(&method.sig), bounds::joined(&outer, &own));
                let named = bounds::turbofish_names(&own);
                let define = quote!(<#this as #name #arguments>::#twin::<#(#named),*>);
                let lookup = method_impl(&generics, &method.sig.ident, via.clone(), &this, &shape, define);
                let conditions = conditions(&method.attrs);
                lookups.push(quote!(#conditions #lookup));
                let signed = sign(&mut method.sig);
                let (tag, tagged) = (tag_name(&method.sig.ident), tagged(&via, &method.sig, &shape, signed));
                twins.push(quote! {
                    #conditions #[doc(hidden)] #silenced fn #tag<'__tag>(&self) -> #tagged { #private::never() }
                });
            }
            _ => {}
        }
    }
    definition.items.extend(twins.into_iter().map(TraitItem::Verbatim));
    let mark = crate::indexing::mark_as_own(&definition);
    quote! {
        #definition

        #mark

        #via_type

        #silenced
        const _: () = {
            #(#lookups)*
        };
    }
}

fn add_device_bounds(list: &mut syn::punctuated::Punctuated<syn::TypeParamBound, syn::Token![+]>) {
    let (private, device) = (private(), bounds::device_bounds(None, &*list));
    list.extend(device.into_iter().chain([quote!(#private::Value)]).map(syn::TypeParamBound::Verbatim));
}

pub fn expand_impl(mut block: ItemImpl, errors: &mut Errors) -> TokenStream {
    let marker = marker();
    let mut twins = vec![quote!(const #marker: () = ();)];
    bounds::check(&block.generics, errors);
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item
            && is_translated(&method.sig)
            && let Some(shape) = method_shape(&method.sig, errors)
        {
            twins.push(twin(&method.attrs, &method.sig, &shape, Some(&method.block), errors));
            sign(&mut method.sig);
        }
    }
    block.generics = bounds::for_device(&block.generics, []);
    block.items.extend(twins.into_iter().map(ImplItem::Verbatim));
    quote!(#block)
}
