//! Checks signatures, and derives from them what device versions need.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, FnArg, Generics, Pat, ReceiverKind, ReturnType, Signature, Type, parse_quote, spanned::Spanned};

use crate::body::{Body, OwnName};
use crate::bounds;
use crate::errors::Errors;
use crate::tokens::{last_name, plain, private};

pub const HEAP_TYPES: [&str; 10] =
    ["Vec", "Box", "String", "Rc", "Arc", "VecDeque", "HashMap", "HashSet", "BTreeMap", "BTreeSet"];

/// The type inside any parentheses.
pub fn bare_type(ty: &Type) -> &Type {
    match ty {
        Type::Paren(inner) => bare_type(&inner.elem),
        Type::Group(inner) => bare_type(&inner.elem),
        _ => ty,
    }
}

pub fn is_unique_reference(ty: &Type) -> bool {
    matches!(bare_type(ty), Type::Reference(reference) if reference.mutability.is_some())
}

/// Reports what is plainly no device type; rustc reports the rest. With `may_borrow` the whole may be a `&mut`.
pub fn check_type(ty: &Type, may_borrow: bool, errors: &mut Errors) {
    struct Check<'a>(&'a mut Errors);

    impl Visit<'_> for Check<'_> {
        fn visit_expr(&mut self, _: &syn::Expr) {}

        fn visit_type(&mut self, ty: &Type) {
            let name = if let Type::Path(path) = ty { last_name(&path.path) } else { String::new() };
            let (what, instead) = match ty {
                _ if name == "String" || name == "str" => ("a string", "use numbers or an array of bytes"),
                _ if name == "char" => ("a `char`", "use `u8` or `u32`"),
                _ if HEAP_TYPES.contains(&name.as_str()) => ("a type that allocates", "use an array, or a `Table`"),
                Type::Reference(reference) if reference.mutability.is_some() => {
                    ("a `&mut` that is returned or stored", "work on a copy and assign it back")
                }
                Type::Slice(_) => ("a slice", "use an array with a const generic length, or a `Table`"),
                Type::Ptr(_) => ("a raw pointer", "use a reference"),
                Type::FnPtr(_) => ("a function pointer", "call a `#[device]` function by its name"),
                Type::TraitObject(_) | Type::ImplTrait(_) => ("`dyn` or `impl` in a type", "use a type parameter"),
                Type::Never(_) => ("a function that never returns", "write `panic!` where it is called"),
                _ => return visit::visit_type(self, ty),
            };
            self.0.unsupported(ty, what, instead);
        }
    }

    match bare_type(ty) {
        Type::Reference(reference) if may_borrow => Check(errors).visit_type(&reference.elem),
        _ => Check(errors).visit_type(ty),
    }
}

/// The most parameters that a call can have, as their types form a tuple.
const MOST_PARAMETERS: usize = 12;

/// A function's parameters and result.
pub struct Shape {
    pub parameters: Vec<(Pat, Type)>,
    pub returns: Type,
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
        (errors.count() == before).then_some(Self { parameters, returns })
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
        bounds::assuming(&bounds::for_device(generics, self.types()), &types, "Operand")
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
        self.parameters.iter().for_each(|(pattern, ty)| translator.typed_parameter(pattern, ty));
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

/// Puts `this` in the place of `Self`.
pub struct ReplaceSelf<'a>(pub &'a Type);

impl VisitMut for ReplaceSelf<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::Path(syn::TypePath { qself: None, path, .. }) = ty
            && path.segments.first().is_some_and(|first| first.ident == "Self")
        {
            let (this, rest) = (self.0, path.segments.iter().skip(1));
            *ty = if path.segments.len() == 1 { this.clone() } else { Type::Verbatim(quote!(<#this>#(::#rest)*)) };
        }
    }
}

/// The type that `Operand::Plain` gives for `ty`.
pub fn plain_type(ty: &Type, this: Option<&Type>) -> Type {
    struct Peel;

    impl VisitMut for Peel {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            visit_mut::visit_type_mut(self, ty);
            if let Type::Reference(reference) = ty {
                *ty = (*reference.elem).clone();
            }
        }

        fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
            *lifetime = parse_quote!('static);
        }
    }

    let mut ty = ty.clone();
    if let Some(this) = this {
        ReplaceSelf(this).visit_type_mut(&mut ty);
    }
    NameLifetimes::apply(&mut ty);
    Peel.visit_type_mut(&mut ty);
    ty
}

/// Gives every lifetime that is left out the name [`NameLifetimes::name`].
pub struct NameLifetimes;

impl NameLifetimes {
    pub fn name() -> syn::Lifetime {
        parse_quote!('borrowed)
    }

    pub fn apply(ty: &mut Type) {
        Self.visit_type_mut(ty);
    }
}

impl VisitMut for NameLifetimes {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(Self::name);
        visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = Self::name();
        }
    }

    fn visit_path_segment_mut(&mut self, segment: &mut syn::PathSegment) {
        if let syn::PathArguments::AngleBracketed(arguments) = &mut segment.arguments
            && segment.ident == "Table"
            && matches!(arguments.args.iter().collect::<Vec<_>>()[..], [syn::GenericArgument::Type(_)])
        {
            arguments.args.insert(0, syn::GenericArgument::Lifetime(Self::name()));
        }
        visit_mut::visit_path_segment_mut(self, segment);
    }
}
