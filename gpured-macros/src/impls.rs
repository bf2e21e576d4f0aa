//! `#[device]` on an inherent `impl` block, or on one of a trait that has a built-in device version.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Generics, ImplItem, ImplItemFn, ItemImpl, Type};

use crate::body::{OwnName, cx, is_constant_function};
use crate::errors::Errors;
use crate::operators::is_binary_trait;
use crate::signature::Shape;
use crate::signing::Signed;
use crate::tokens::{
    last_name, mentions, name_id, namesake_check, plain, private, silenced, tag_name, without_arguments,
};
use crate::types::{ReplaceSelf, bare_type, plain_type};
use crate::{bounds, indexing};

/// Whether a function needs a device version. Constants such as `zero()` are computed on the host.
pub fn is_translated(signature: &syn::Signature) -> bool {
    !(signature.inputs.is_empty() && is_constant_function(&plain(&signature.ident)))
}

/// The `cfg` attributes of a method, which its device version shares.
pub fn conditions(attributes: &[syn::Attribute]) -> TokenStream {
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    quote!(#(#conditions)*)
}

/// A method's signature. A call names no type arguments to the device, so the signature must settle them.
pub fn method_shape(signature: &syn::Signature, errors: &mut Errors) -> Option<Shape> {
    let shape = Shape::of(signature, errors)?;
    let names = bounds::turbofish_names(&signature.generics);
    if let Some(unused) = names.iter().find(|name| !shape.types().any(|ty| mentions(ty, name))) {
        errors.unsupported(
            unused,
            "a method whose signature leaves out a generic parameter",
            "make it a free function",
        );
        return None;
    }
    Some(shape)
}

/// The `Tagged` of a method.
pub fn tagged(via: &TokenStream, method: &syn::Signature, shape: &Shape, signed: Signed) -> TokenStream {
    let private = private();
    let receiver = method.receiver().map_or(quote!(()), |_| {
        let this = match bare_type(&shape.parameters[0].1) {
            Type::Reference(syn::TypeReference { mutability, .. }) => quote!(&'__tag #mutability Self),
            _ => quote!(Self),
        };
        let signed = match signed {
            Signed::Not => quote!(),
            Signed::ByConstant => this.clone(),
            Signed::ByLifetimes => quote!(#private::resolution::rivals::Excused, #this),
        };
        quote!(#private::resolution::Takes<#this, #signed>)
    });
    quote!(#private::resolution::Tagged<#via, #receiver, Self>)
}

/// An impl of `Method` through `via`, for which `define` gives the definition.
pub fn method_impl(
    generics: &Generics,
    name: &Ident,
    via: TokenStream,
    this: &Type,
    shape: &Shape,
    define: TokenStream,
) -> TokenStream {
    let (private, id, mut generics) = (private(), name_id(&plain(name)), generics.clone());
    ReplaceSelf(this).visit_generics_mut(&mut generics);
    generics.params.push(syn::parse_quote!(__Passed));
    let ((parameters, _, predicates), owner, key) =
        (generics.split_for_impl(), plain_type(this, None), shape.key(Some(this)));
    quote! {
        #[diagnostic::do_not_recommend]
        impl #parameters #private::Method<#id, #via, #owner, #key, __Passed> for #private::Gpu #predicates {
            #[inline]
            fn emit(__writer: &mut #private::Writer<'_>, __call: &#private::Use) -> #private::Flow {
                __writer.call(#define, __call)
            }
        }
    }
}

pub fn expand(block: &ItemImpl, errors: &mut Errors) -> TokenStream {
    let (private, silenced, this) = (private(), silenced(), &*block.self_ty);
    let implemented = block.trait_.as_ref().map(|(path, _)| path);
    let group = implemented.map(last_name);
    match group.as_deref() {
        None | Some("Neg" | "Not" | "Ord" | "From" | "Zero" | "Index" | "IndexMut") => {}
        Some(name) if is_binary_trait(name) => {}
        // The host computes the constants of these, and only a derived `Clone` runs on the device.
        Some("Default" | "One" | "Bounded" | "Eq" | "Copy" | "Clone" | "Num" | "ConstZero" | "ConstOne") => {
            return quote!();
        }
        Some(_) => {
            errors.unsupported(
                implemented,
                "this trait, on a type of your own,",
                "write the method in an inherent `impl`",
            );
            return quote!();
        }
    }
    bounds::check(&block.generics, errors);
    let (mut items, mut members, mut types, mut tags) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (position, item) in block.items.iter().enumerate() {
        let ImplItem::Fn(method) = item else { continue };
        let (mut method, conditions) = (method.clone(), conditions(&method.attrs));
        AssociatedTypes(block).visit_impl_item_fn_mut(&mut method);
        let returns_place = group.as_deref() == Some("IndexMut");
        if let Some(index) = implemented.and_then(bounds::type_argument).filter(|_| returns_place) {
            indexing::returning_places(&mut method, index);
        }
        let Some(shape) = is_translated(&method.sig).then(|| method_shape(&method.sig, errors)).flatten() else {
            continue;
        };
        let shape = Shape { returns_place, ..shape };
        let generics = shape.generics(&bounds::joined(&block.generics, &method.sig.generics), Some(this));
        let (definition, define) = definition(block, &method, position, (&generics, &shape), errors);
        let name = &method.sig.ident;
        items.push(quote!(#conditions #definition));
        if implemented.is_none() {
            let via = quote!(#private::resolution::InImpl);
            let (visibility, tag, tagged) =
                (&method.vis, tag_name(name), tagged(&via, &method.sig, &shape, Signed::Not));
            tags.push(quote!(#conditions #visibility fn #tag<'__tag>(self) -> #tagged { #private::never() }));
            let lookup = method_impl(&generics, name, via, this, &shape, define);
            items.push(quote!(#conditions #lookup));
        } else {
            let name = plain(name);
            members.push(quote!(#conditions (#name, #define)));
            types.extend(shape.types().cloned());
        }
    }
    if let (Some(path), Some(group)) = (implemented, group) {
        let mut generics = bounds::for_device(&block.generics, &types);
        ReplaceSelf(this).visit_generics_mut(&mut generics);
        let ((parameters, _, predicates), owner) = (generics.split_for_impl(), plain_type(this, None));
        let (group, imported) = (Ident::new(&group, proc_macro2::Span::call_site()), without_arguments(path));
        let (marker, check) = (bounds::marker(&group, Some(this), bounds::type_argument(path)), namesake_check(path));
        items.extend(bounds::type_argument(path).filter(|_| group == "Index").map(|it| indexing::alone(block, it)));
        let right = bounds::type_argument(path).map(|right| plain_type(right, Some(this)));
        items.push(quote! {
            use #imported as _;
            #check

            #[diagnostic::do_not_recommend]
            impl #parameters #private::Implements<#marker, #right> for #owner #predicates {
                #[inline]
                fn emit(__writer: &mut #private::Writer<'_>, __call: &#private::Use) -> #private::Flow {
                    __writer.call_member(&[#(#members),*], __call)
                }
            }
        });
    } else {
        let (parameters, _, predicates) = block.generics.split_for_impl();
        items.push(quote!(#[doc(hidden)] impl #parameters #this #predicates { #(#tags)* }));
    }
    quote! {
        #silenced
        const _: () = {
            // A trait, so that `Self` keeps its meaning, even for a type from another crate.
            trait __Define<const POSITION: usize, Args, Out> {
                fn __define(cx: &mut #private::Cx) -> #private::Function;
            }

            #(#items)*
        };
    }
}

/// A method's definition, and the path of the function that holds it.
fn definition(
    block: &ItemImpl,
    method: &ImplItemFn,
    position: usize,
    (generics, shape): (&Generics, &Shape),
    errors: &mut Errors,
) -> (TokenStream, TokenStream) {
    let (private, cx, this, name) = (private(), cx(), &*block.self_ty, &method.sig.ident);
    let own_name = if block.trait_.is_none() { OwnName::Method(name.clone()) } else { OwnName::None };
    let (body, key) = (shape.define(name, &method.block, own_name, errors), shape.key(Some(this)));
    let ((parameters, _, predicates), on_demand) = (generics.split_for_impl(), crate::tokens::on_demand());
    let definition = quote! {
        impl #parameters __Define<#position, #key> for #this #predicates {
            #on_demand
            fn __define(#cx: &mut #private::Cx) -> #private::Function #body
        }
    };
    (definition, quote!(<#this as __Define<#position, #key>>::__define))
}

/// Puts an `impl` block's associated types in the place of `Self::Output` and the like.
struct AssociatedTypes<'a>(&'a ItemImpl);

impl AssociatedTypes<'_> {
    fn named_by(&self, path: &syn::Path) -> Option<&Type> {
        let name = path.segments.get(1).filter(|_| path.segments[0].ident == "Self")?;
        self.0.items.iter().find_map(|item| match item {
            ImplItem::Type(alias) if alias.ident == name.ident => Some(&alias.ty),
            _ => None,
        })
    }
}

impl VisitMut for AssociatedTypes<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(syn::TypePath { qself: None, path, .. }) if path.segments.len() == 2 => {
                if let Some(defined) = self.named_by(path) {
                    *ty = defined.clone();
                }
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        if let Some(Type::Path(syn::TypePath { qself: None, path: defined, .. })) = self.named_by(path) {
            let mut defined = defined.clone();
            for segment in &mut defined.segments {
                if let syn::PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
                    arguments.colon2_token.get_or_insert_default();
                }
            }
            defined.segments.extend(path.segments.iter().skip(2).cloned());
            *path = defined;
        }
        visit_mut::visit_path_mut(self, path);
    }
}
