//! Checks written types, and rewrites them.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Type, parse_quote, spanned::Spanned};

use crate::errors::Errors;
use crate::tokens::{generated, last_name, private, private_at};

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

/// Reports what is plainly no device type; rustc reports the rest. With `may_borrow` the whole may be a `&mut`
/// or a slice.
pub fn check_type(ty: &Type, may_borrow: bool, errors: &mut Errors) {
    struct Check<'a>(&'a mut Errors);

    impl Visit<'_> for Check<'_> {
        fn visit_expr(&mut self, _: &syn::Expr) {}

        fn visit_type(&mut self, ty: &Type) {
            let name = if let Type::Path(path) = ty { last_name(&path.path) } else { String::new() };
            let (what, instead) = match ty {
                _ if name == "String" || name == "str" => ("a string", "use numbers or an array of bytes"),
                _ if HEAP_TYPES.contains(&name.as_str()) => ("a type that allocates", "use an array, or a `Table`"),
                Type::Reference(reference) if reference.mutability.is_some() => {
                    ("a `&mut` that is returned or stored", "work on a copy and assign it back")
                }
                Type::Slice(_) => ("a slice that is returned or stored", "use an array, or its start and its end"),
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
        Type::Reference(reference) if may_borrow => match bare_type(&reference.elem) {
            Type::Slice(slice) => Check(errors).visit_type(&slice.elem),
            target => Check(errors).visit_type(target),
        },
        _ => Check(errors).visit_type(ty),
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

/// The type that `DeviceType::Plain` gives for `ty`.
pub fn plain_type(ty: &Type, this: Option<&Type>) -> Type {
    struct Peel;

    impl VisitMut for Peel {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            visit_mut::visit_type_mut(self, ty);
            match ty {
                Type::Reference(reference) => *ty = (*reference.elem).clone(),
                Type::Slice(syn::TypeSlice { elem, .. }) => {
                    let private = private();
                    *ty = parse_quote!(#private::Slice<#elem>);
                }
                _ => {}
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

/// The type's outer references, as `DeviceType::Passed` has them.
pub fn references(ty: &Type) -> Vec<TokenStream> {
    let Type::Reference(syn::TypeReference { mutability, elem, .. }) = bare_type(ty) else { return Vec::new() };
    [vec![quote!(&'static #mutability)], references(elem)].concat()
}

/// Gives every lifetime that is left out this name.
pub struct NameLifetimes(pub syn::Lifetime);

impl NameLifetimes {
    pub fn name() -> syn::Lifetime {
        parse_quote!('borrowed)
    }

    /// Uses [`Self::name`].
    pub fn apply(ty: &mut Type) {
        Self(Self::name()).visit_type_mut(ty);
    }
}

impl VisitMut for NameLifetimes {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| self.0.clone());
        visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = self.0.clone();
        }
    }

    fn visit_path_segment_mut(&mut self, segment: &mut syn::PathSegment) {
        if let syn::PathArguments::AngleBracketed(arguments) = &mut segment.arguments
            && segment.ident == "Table"
            && matches!(arguments.args.iter().collect::<Vec<_>>()[..], [syn::GenericArgument::Type(_)])
        {
            arguments.args.insert(0, syn::GenericArgument::Lifetime(self.0.clone()));
        }
        visit_mut::visit_path_segment_mut(self, segment);
    }
}

/// The value `given` to a parameter of the type `written`. If it has another, the error names both.
pub fn as_written(written: &Type, given: TokenStream) -> TokenStream {
    if matches!(bare_type(written), Type::Infer(_)) {
        return given;
    }
    let private = private_at(generated(written.span()));
    quote_spanned!(generated(written.span())=> #private::Given(#given).into_written::<#written>())
}
