//! Checks signatures, and derives from them what device versions need.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Block, FnArg, Generics, Pat, ReceiverKind, ReturnType, Signature, Type, parse_quote, spanned::Spanned};

use crate::body::{Body, OwnName};
use crate::bounds;
use crate::errors::Errors;
use crate::tokens::{plain, private};
use crate::types::{check_type, plain_type};

/// The most parameters that a call can have, as their types form a tuple.
const MOST_PARAMETERS: usize = 12;

/// A function's parameters and result.
pub struct Shape {
    pub parameters: Vec<(Pat, Type)>,
    pub type_parameters: Vec<syn::Ident>,
    pub returns: Type,
    /// Whether it is `index_mut`, whose result is really a `&mut`.
    pub returns_place: bool,
}

impl Shape {
    /// `None` after reporting why the signature cannot have a device version.
    pub fn of(signature: &Signature, errors: &mut Errors) -> Option<Self> {
        let before = errors.count();
        if let Some(keyword) = signature.asyncness {
            errors.unsupported(keyword, "`async` code", "use a plain function");
        }
        if let syn::Safety::Unsafe(keyword) = signature.safety {
            errors.unsupported(keyword, "`unsafe` code", "use safe operations");
        }
        if let Some(extra) = signature.inputs.iter().nth(MOST_PARAMETERS) {
            errors.unsupported(extra, "a function of more than 12 parameters", "group some in a tuple or a struct");
        }
        bounds::check(&signature.generics, errors);
        let parameters: Vec<_> = signature.inputs.iter().map(|input| parameter(input, errors)).collect();
        let returns = match &signature.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, ty) => (**ty).clone(),
        };
        parameters.iter().for_each(|(_, ty)| check_type(ty, true, errors));
        check_type(&returns, false, errors);
        let type_parameters = signature.generics.type_params().map(|parameter| parameter.ident.clone()).collect();
        (errors.count() == before).then_some(Self { parameters, type_parameters, returns, returns_place: false })
    }

    pub fn types(&self) -> impl Iterator<Item = &Type> {
        self.parameters.iter().map(|(_, ty)| ty).chain([&self.returns])
    }

    /// `(A, B), Out`, as a call site sees them: without references, and with `this` for `Self`.
    pub fn key(&self, this: Option<&Type>) -> TokenStream {
        let parameters = self.parameters.iter().map(|(_, ty)| plain_type(ty, this));
        let returns = plain_type(&self.returns, this);
        quote!((#(#parameters,)*), #returns)
    }

    /// The generics of the device version.
    pub fn generics(&self, generics: &Generics, this: Option<&Type>) -> Generics {
        let types: Vec<_> = self.types().map(|ty| plain_type(ty, this)).collect();
        bounds::assuming(&bounds::for_device(generics, self.types()), &types, "DeviceType")
    }

    /// A block that adds the function to the unit in [`crate::body::cx`].
    pub fn define(&self, name: &syn::Ident, block: &Block, own_name: OwnName, errors: &mut Errors) -> TokenStream {
        let body = syn::ExprBlock { attrs: Vec::new(), label: None, block: block.clone() };
        self.define_as(&plain(name), name.span(), &syn::Expr::Block(body), own_name, errors)
    }

    pub fn define_as(
        &self,
        name: &str,
        at: proc_macro2::Span,
        body: &syn::Expr,
        own_name: OwnName,
        errors: &mut Errors,
    ) -> TokenStream {
        let (mut translator, private, returns) = (Body::new(errors, own_name), private(), &self.returns);
        translator.returns_place = self.returns_place;
        self.parameters.iter().for_each(|(pattern, ty)| translator.typed_parameter(pattern, ty, &self.type_parameters));
        translator.define(name, at, body, (quote!(#private::Slot::<#returns>::NEW), returns.span()), None).block
    }
}

fn parameter(input: &FnArg, errors: &mut Errors) -> (Pat, Type) {
    let (FnArg::Typed(syn::PatType { attrs, .. }) | FnArg::Receiver(syn::Receiver { attrs, .. })) = input;
    if let Some(condition) = attrs.iter().find(|attribute| attribute.path().is_ident("cfg")) {
        errors.unsupported(condition, "a conditional parameter", "put the attribute on the whole function");
    }
    match input {
        FnArg::Typed(typed) => ((*typed.pat).clone(), (*typed.ty).clone()),
        FnArg::Receiver(receiver) => {
            let (ident, mutability) = (receiver.self_token.into(), receiver.mutability);
            let this = syn::Ident::new("Self", receiver.self_token.span);
            let ty = match &receiver.kind {
                ReceiverKind::Reference(_, _, unique) => parse_quote!(&#unique #this),
                ReceiverKind::Typed(_, ty) => (**ty).clone(),
                _ => parse_quote!(#this),
            };
            (Pat::Ident(syn::PatIdent { attrs: Vec::new(), by_ref: None, mutability, ident, subpat: None }), ty)
        }
    }
}
