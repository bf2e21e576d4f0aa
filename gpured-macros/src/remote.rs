//! `#[gpured(remote = Type)]`, by which a derived struct stands for one of another crate.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, DeriveInput, PathArguments, spanned::Spanned};

use crate::crate_path::CratePath;
use crate::errors::Errors;
use crate::tokens::{hidden, silenced};

/// The conversions, if the type has the option.
pub fn expand(input: &DeriveInput, errors: &mut Errors) -> Option<TokenStream> {
    let attribute = input.attrs.iter().find(|it| it.path().is_ident("gpured"))?;
    let (_, option) = CratePath::take(attribute.meta.require_list().map_or(quote!(?), |it| it.tokens.clone()));
    let parse = |input: syn::parse::ParseStream| {
        let (key, _): (syn::Ident, syn::Token![=]) = (input.parse()?, input.parse()?);
        let path: syn::Path = input.parse()?;
        input.parse::<Option<syn::Token![,]>>()?;
        if key == "remote" { Ok(path) } else { Err(input.error("")) }
    };
    let Ok(mut remote) = syn::parse::Parser::parse2(parse, Some(option).filter(|it| !it.is_empty())?) else {
        errors.add(attribute, "this attribute has two options: `#[gpured(remote = other::Type, crate = path)]`");
        return None;
    };
    let Data::Struct(record) = &input.data else {
        errors.add(remote, "only a struct can stand for another crate's type; for an enum, write a `From`");
        return None;
    };
    for segment in &mut remote.segments {
        if let PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
            arguments.colon2_token.get_or_insert_default();
        }
    }
    let (name, visibility, silenced, value) = (&input.ident, &input.vis, silenced(), hidden("__value"));
    let (declared, arguments, predicates) = input.generics.split_for_impl();
    let (members, mem): (Vec<_>, _) = (record.fields.members().collect(), quote!(::core::mem));
    let layout = quote_spanned! {remote.span()=>
        ::core::assert!(
            #mem::size_of::<Self>() == #mem::size_of::<#remote>()
                && #mem::align_of::<Self>() <= #mem::align_of::<#remote>()
                #(&& #mem::offset_of!(Self, #members) == #mem::offset_of!(#remote, #members))*,
            "the two structs have different layouts; copy the other's `#[repr]` and its order of fields"
        )
    };
    Some(quote! {
        #silenced
        impl #declared ::core::convert::From<#remote> for #name #arguments #predicates {
            fn from(#value: #remote) -> Self {
                Self { #(#members: #value.#members),* }
            }
        }

        #silenced
        impl #declared ::core::convert::From<#name #arguments> for #remote #predicates {
            fn from(#value: #name #arguments) -> Self {
                #remote { #(#members: #value.#members),* }
            }
        }

        #silenced
        impl #declared #name #arguments #predicates {
            /// The other crate's structs as this type, with no copy.
            #visibility fn from_remote(#value: &[#remote]) -> &[Self] {
                const { #layout };
                // SAFETY: the conversions show that both have the same fields, and the assertion that they lie alike.
                unsafe { ::core::slice::from_raw_parts(#value.as_ptr().cast(), #value.len()) }
            }
        }
    })
}
