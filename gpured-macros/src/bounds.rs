//! Gives generic code the bounds that its device version needs: `T: Add` there is `T: Implements<traits::Add>`.

use std::collections::HashSet;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit::{self, Visit};
use syn::visit_mut::VisitMut;
use syn::{
    GenericArgument, GenericParam, Generics, PathArguments, Type, TypeParamBound, WherePredicate, spanned::Spanned,
};

use crate::errors::Errors;
use crate::operators::is_binary_trait;
use crate::tokens::{generated, last_name, mentions, private_at};
use crate::types::{ReplaceSelf, plain_type, references};

/// For the traits of `std` and num-traits: the groups of `gpured_core::lang::traits` that each grants, and the traits
/// that it implies. The traits of binary operators also grant the group of their own name.
const TRAITS: &[(&[&str], &[&str], &[&str])] = &[
    (&["Neg"], &["Neg"], &[]),
    (&["Not"], &["Not"], &[]),
    (&["Eq", "PartialOrd"], &[], &["PartialEq"]),
    (&["Ord"], &["Ord"], &["PartialOrd"]),
    (&["Zero", "ConstZero"], &["Zero"], &["Add"]),
    (&["One", "ConstOne"], &[], &["Mul"]),
    (&["NumOps"], &[], &["Add", "Sub", "Mul", "Div", "Rem"]),
    (&["NumAssignOps"], &[], &["AddAssign", "SubAssign", "MulAssign", "DivAssign", "RemAssign"]),
    (&["Num", "Unsigned"], &[], &["NumOps", "Zero", "PartialEq"]),
    (&["NumAssign"], &[], &["Num", "NumAssignOps"]),
    (&["Signed"], &["Signed", "Number"], &["Num", "Neg"]),
    (&["Float", "FloatCore"], &["Float"], &["Signed", "PartialOrd"]),
    (&["PrimInt"], &["Integer", "Number"], &["Num", "Ord", "Not", "BitAnd", "BitOr", "BitXor"]),
    (&["ToPrimitive", "FromPrimitive", "NumCast", "AsPrimitive", "Sum", "Product"], &["Number"], &[]),
    (&["Euclid"], &["Number"], &["Div", "Rem"]),
    (&["TotalOrder"], &["Float"], &[]),
    (&["WrappingAdd", "CheckedAdd", "SaturatingAdd", "OverflowingAdd"], &["Integer"], &["Add"]),
    (&["WrappingSub", "CheckedSub", "SaturatingSub", "OverflowingSub"], &["Integer"], &["Sub"]),
    (&["WrappingMul", "CheckedMul", "SaturatingMul", "OverflowingMul"], &["Integer"], &["Mul"]),
    (&["CheckedDiv"], &["Integer"], &["Div"]),
    (&["CheckedRem"], &["Integer"], &["Rem"]),
    (
        &["WrappingNeg", "CheckedNeg", "WrappingShl", "WrappingShr", "CheckedShl", "CheckedShr", "Saturating"],
        &["Integer"],
        &[],
    ),
    (&["From", "Into", "Default", "Bounded", "Clone", "Copy"], &[], &[]),
];

pub fn is_known_trait(name: &str) -> bool {
    is_binary_trait(name) || TRAITS.iter().any(|(names, ..)| names.contains(&name))
}

/// The type in `Trait<Type>`.
pub fn type_argument(path: &syn::Path) -> Option<&Type> {
    let PathArguments::AngleBracketed(arguments) = &path.segments.last()?.arguments else { return None };
    arguments.args.iter().find_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
}

/// Adds each group that a trait grants, and whether the trait's type argument is its right-hand side.
fn groups<'a>(name: &'a str, takes_argument: bool, found: &mut Vec<(&'a str, bool)>) {
    if is_binary_trait(name) || name == "From" {
        found.push((name, takes_argument));
    }
    for (_, granted, implied) in TRAITS.iter().filter(|(names, ..)| names.contains(&name)) {
        found.extend(granted.iter().map(|&group| (group, false)));
        implied.iter().for_each(|implied| {
            groups(implied, takes_argument && (name == "PartialOrd" || name.ends_with("Ops")), found)
        });
    }
}

/// The marker of a group, for `owner` and the trait's type argument with the references that they are written with.
pub fn marker(group: &Ident, owner: Option<&Type>, argument: Option<&Type>) -> TokenStream {
    let (at, name, mut argument) = (group.span(), group.to_string(), argument.cloned());
    if let Some((owner, argument)) = owner.zip(argument.as_mut()) {
        ReplaceSelf(owner).visit_type_mut(argument);
    }
    let (private, mut left) = (private_at(at), owner.map(references).unwrap_or_default());
    let mut right = argument.as_ref().map_or(left.clone(), references);
    // Two references compare as their targets do. `Form` says the same, but coherence cannot look through it.
    if name.starts_with("Partial") {
        let common = left.len().min(right.len());
        (left, right) = (left.split_off(common), right.split_off(common));
    }
    let has_forms = is_binary_trait(&name) || matches!(name.as_str(), "Neg" | "Not" | "From" | "Index" | "IndexMut");
    if has_forms && left.len() + right.len() > 0 {
        quote_spanned!(at=> #private::Borrowing<#private::traits::#group, #(#left)* (), #(#right)* ()>)
    } else {
        quote_spanned!(at=> #private::traits::#group)
    }
}

/// The device bounds that go with these bounds on `owner`, which is a value if it is not given.
pub fn device_bounds<'a>(
    owner: Option<&Type>,
    bounds: impl IntoIterator<Item = &'a TypeParamBound>,
) -> Vec<TokenStream> {
    let mut device = Vec::new();
    for bound in bounds {
        let TypeParamBound::Trait(syn::TraitBound { path, .. }) = bound else { continue };
        let (name, at, mut found) = (last_name(path), generated(path.span()), Vec::new());
        let (private, argument) = (private_at(at), type_argument(path).map(|ty| plain_type(ty, None)));
        groups(&name, argument.is_some(), &mut found);
        for (group, takes_argument) in found {
            let marker = marker(&Ident::new(group, at), owner, type_argument(path).filter(|_| takes_argument));
            let argument = argument.as_ref().filter(|_| takes_argument);
            device.push(quote_spanned!(at=> #private::Implements<#marker, #argument>));
        }
        // These let the right operand be a reference.
        if let "NumRef" | "NumAssignRef" = name.as_str() {
            for operator in ["Add", "Sub", "Mul", "Div", "Rem"] {
                let group = Ident::new(&[operator, if name == "NumRef" { "" } else { "Assign" }].concat(), at);
                let marker = marker(&group, None, Some(&syn::parse_quote!(&())));
                device.push(quote_spanned!(at=> #private::Implements<#marker>));
            }
        }
        if name == "PrimInt" {
            device.push(quote_spanned!(at=> #private::Implements<#private::traits::Shl, usize>));
            device.push(quote_spanned!(at=> #private::Implements<#private::traits::Shr, usize>));
        }
    }
    device
}

/// Each type of the generics with its bounds, from the list and from the `where` clause.
fn bounded(generics: &Generics) -> Vec<(Type, Vec<&TypeParamBound>)> {
    let named = |name: &Ident| Type::Path(syn::TypePath { attrs: Vec::new(), qself: None, path: name.clone().into() });
    let listed = generics.type_params().map(|parameter| (named(&parameter.ident), parameter.bounds.iter().collect()));
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let trailing = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(predicate) => Some((predicate.bounded_ty.clone(), predicate.bounds.iter().collect())),
        _ => None,
    });
    listed.chain(trailing).collect()
}

pub fn check(generics: &Generics, errors: &mut Errors) {
    for bound in bounded(generics).into_iter().flat_map(|(_, bounds)| bounds) {
        if matches!(bound, TypeParamBound::Trait(bound) if ["Fn", "FnMut", "FnOnce"].contains(&last_name(&bound.path).as_str()))
        {
            errors.unsupported(bound, "a function as a parameter", "pass a value of a `#[device]` trait");
        }
    }
}

/// The generics with device bounds added, also for the associated types that `types` name.
pub fn for_device<'a>(generics: &Generics, types: impl IntoIterator<Item = &'a Type>) -> Generics {
    let mut projections = Projections { generics, found: Vec::new() };
    types.into_iter().for_each(|ty| projections.visit_type(ty));
    let parameters = generics.type_params().map(|parameter| parameter.ident.to_token_stream());
    let values = parameters.chain(projections.found).map(is_value);
    with_predicates(generics, values.chain(device_predicates(bounded(generics))))
}

/// The generics of host code, with device bounds added for the types that it bounds by `Value`, if there are any.
pub fn for_values(generics: &Generics) -> Option<Generics> {
    let is_value =
        |bound: &&TypeParamBound| matches!(bound, TypeParamBound::Trait(it) if last_name(&it.path) == "Value");
    let (mut all, text) = (bounded(generics), |ty: &Type| ty.to_token_stream().to_string());
    let values = all.iter().filter(|(_, bounds)| bounds.iter().any(is_value));
    let values: Vec<_> = values.map(|(ty, _)| text(ty)).collect();
    all.retain(|(ty, _)| values.contains(&text(&plain_type(ty, None))));
    (!all.is_empty()).then(|| with_predicates(generics, device_predicates(all)))
}

fn device_predicates(bounded: Vec<(Type, Vec<&TypeParamBound>)>) -> Vec<TokenStream> {
    let mut predicates = Vec::new();
    for (written, bounds) in bounded {
        let (ty, device) = (plain_type(&written, None), device_bounds(Some(&written), bounds.iter().copied()));
        if !device.is_empty() {
            predicates.push(quote!(#ty: #(#device)+*));
        }
        for bound in bounds {
            if let TypeParamBound::Trait(syn::TraitBound { path, .. }) = bound
                && let Some(target) = type_argument(path).filter(|_| last_name(path) == "Into")
            {
                let private = private_at(generated(path.span()));
                let from = marker(&Ident::new("From", generated(path.span())), Some(target), Some(&written));
                predicates.push(quote!(#target: #private::Implements<#from, #ty>));
            }
        }
    }
    predicates
}

/// Adds a bound on those types that name no generic parameter. rustc reports a false one once, and then assumes it.
pub fn assuming<'a>(generics: &Generics, types: impl IntoIterator<Item = &'a Type>, bound: &str) -> Generics {
    let mut seen = HashSet::new();
    let is_concrete = |ty: &&Type| !generics.params.iter().any(|parameter| mentions(ty, generic_name(parameter)));
    let types = types.into_iter().filter(is_concrete).filter(|ty| seen.insert(ty.to_token_stream().to_string()));
    with_predicates(generics, types.map(|ty| bounded_by(ty, bound)))
}

/// The predicate `ty: Value`, whose failure is reported on the type.
pub fn is_value(ty: impl ToTokens) -> TokenStream {
    bounded_by(ty, "Value")
}

fn bounded_by(ty: impl ToTokens, bound: &str) -> TokenStream {
    let (private, bound) = (private_at(ty.span()), Ident::new(bound, ty.span()));
    quote_spanned!(ty.span()=> #ty: #private::#bound)
}

pub fn with_predicates(generics: &Generics, predicates: impl IntoIterator<Item = TokenStream>) -> Generics {
    let mut generics = generics.clone();
    let parsed = predicates.into_iter().filter_map(|predicate| syn::parse2::<WherePredicate>(predicate).ok());
    generics.make_where_clause().predicates.extend(parsed);
    generics
}

/// The generics of an `impl` or a trait, followed by those of one of its methods.
pub fn joined(outer: &Generics, inner: &Generics) -> Generics {
    let mut generics = outer.clone();
    generics.params.extend(inner.params.iter().cloned());
    with_predicates(&generics, inner.where_clause.iter().flat_map(|it| &it.predicates).map(ToTokens::to_token_stream))
}

pub fn generic_name(parameter: &GenericParam) -> &Ident {
    match parameter {
        GenericParam::Lifetime(parameter) => &parameter.lifetime.ident,
        GenericParam::Type(parameter) => &parameter.ident,
        GenericParam::Const(parameter) => &parameter.ident,
    }
}

/// The type and const parameters, in order.
pub fn turbofish_names(generics: &Generics) -> Vec<&Ident> {
    generics.params.iter().filter(|it| !matches!(it, GenericParam::Lifetime(_))).map(generic_name).collect()
}

/// Finds types such as `T::Wide`.
struct Projections<'a> {
    generics: &'a Generics,
    found: Vec<TokenStream>,
}

/// Whether the type is an associated type of a type parameter.
pub fn is_projection(path: &syn::TypePath, generics: &Generics) -> bool {
    generics.type_params().any(|parameter| match &path.qself {
        Some(qself) => mentions(&qself.ty, &parameter.ident),
        None => path.path.segments.len() > 1 && path.path.segments[0].ident == parameter.ident,
    })
}

impl Visit<'_> for Projections<'_> {
    fn visit_type_path(&mut self, path: &syn::TypePath) {
        if is_projection(path, self.generics) {
            self.found.push(path.to_token_stream());
        } else {
            visit::visit_type_path(self, path);
        }
    }
}
