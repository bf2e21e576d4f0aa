//! Proves that a path means the variant that was declared with its last name, by which the writer finds it.
//!
//! `use Side::Left as Right` can make it mean another. So the host tries the path, as a pattern, on each variant.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Pat, Path, spanned::Spanned};

use super::{Body, Done, slot_name};
use crate::tokens::{generated, hidden, is_capitalized, last_name};

/// Whether the path needs proof. `Self::Name` and the paths that the macros write cannot be renamed.
fn may_be_renamed(path: &Path) -> bool {
    let starts_with = |name| path.segments.first().is_some_and(|first| first.ident == name);
    !(starts_with("Self") || path.leading_colon.is_some() && starts_with("core"))
}

/// The path of a pattern that may name a variant, and what stands for any fields after it.
fn variant_in(pattern: &Pat) -> Option<(Path, TokenStream)> {
    let (path, fields) = match pattern {
        Pat::TupleStruct(syn::PatTupleStruct { qself: None, path, .. }) => (path.clone(), quote!((..))),
        Pat::Struct(syn::PatStruct { qself: None, path, .. }) => (path.clone(), quote!({ .. })),
        Pat::Path(syn::ExprPath { qself: None, path, .. }) => (path.clone(), quote!()),
        Pat::Ident(syn::PatIdent { by_ref: None, mutability: None, subpat: None, ident, .. })
            if is_capitalized(ident) =>
        {
            (ident.clone().into(), quote!())
        }
        _ => return None,
    };
    // The host evaluates a name in upper case.
    let is_constant = fields.is_empty() && !last_name(&path).contains(char::is_lowercase);
    (may_be_renamed(&path) && !is_constant).then_some((path, fields))
}

/// Puts a variable in the place of one variant, and drops the alternatives around it, which do not bind that.
struct Isolate<'a> {
    /// How many variants come before it.
    earlier: usize,
    variable: &'a Ident,
    found: Option<(Path, TokenStream)>,
}

impl VisitMut for Isolate<'_> {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        if self.found.is_some() {
            return;
        }
        // Two variables for one value could conflict.
        while let Pat::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) = pattern {
            *pattern = (**inner).clone();
        }
        match (variant_in(pattern), &mut *pattern) {
            (Some(variant), _) if self.earlier == 0 => {
                (self.found, *pattern) = (Some(variant), Pat::Verbatim(self.variable.to_token_stream()));
            }
            (_, Pat::Or(alternatives)) => {
                let with_variant = alternatives.cases.iter().cloned().find_map(|mut case| {
                    self.visit_pat_mut(&mut case);
                    self.found.is_some().then_some(case)
                });
                if let Some(case) = with_variant {
                    *pattern = case;
                }
            }
            (variant, _) => {
                self.earlier -= usize::from(variant.is_some());
                visit_mut::visit_pat_mut(self, pattern);
            }
        }
    }
}

impl Body<'_> {
    /// Checks each variant in a pattern for `scrutinee`.
    pub(super) fn check_variants(&mut self, pattern: &Pat, scrutinee: &mut Done) {
        let variable = hidden("__variant");
        for earlier in 0.. {
            let (mut isolated, mut search) = (pattern.clone(), Isolate { earlier, variable: &variable, found: None });
            search.visit_pat_mut(&mut isolated);
            let Some((path, fields)) = search.found else { return };
            let (whole, slot) = (self.see(scrutinee, path.span()), slot_name(self.slot(), Span::call_site()));
            self.repeats.push(quote!(if let #isolated = #whole.make() { #slot.see(#variable); }));
            self.check_variant(&path, fields, quote!(#slot.peel().peel().peel()));
        }
    }

    /// Checks a path whose type is that of `slot`. `fields` is `(..)`, `{ .. }` or nothing.
    pub(super) fn check_variant(&mut self, path: &Path, fields: TokenStream, slot: TokenStream) {
        if may_be_renamed(path) {
            let (name, value, at) = (last_name(path), hidden("__value"), generated(path.span()));
            let fits = quote_spanned!(at=> |#value| match *#value { #path #fields => true, _ => false });
            self.infer(at, quote_spanned!(at=> variant(#slot, #name, #fits)));
        }
    }
}
