//! Calls in which a type's own method may hide a standard trait's. `gpured_core::lang::hiding` explains the check.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::Body;
use crate::operators::trait_with;
use crate::tokens::{generated, name_id, plain, private_at};

/// The standard trait that has a method of this name and this many operands, the receiver included.
pub fn rival_trait(name: &Ident, operands: usize) -> Option<&'static str> {
    match (plain(name).as_str(), operands) {
        ("clone", 1) => Some("Clone"),
        ("neg", 1) => Some("Neg"),
        ("not", 1) => Some("Not"),
        ("is_zero", 1) => Some("Zero"),
        ("cmp" | "min" | "max", 2) | ("clamp", 3) => Some("Ord"),
        ("partial_cmp", 2) => Some("PartialOrd"),
        (name, 2) => trait_with(name).filter(|_| !name.ends_with("_assign")),
        _ => None,
    }
}

impl Body<'_> {
    /// The slot of the `Via` of a method of `owner`. `named` is the trait that the call names, if it names one.
    pub(super) fn via(
        &mut self,
        name: &Ident,
        named: Option<&Ident>,
        owner: &TokenStream,
        slots: &[TokenStream],
    ) -> TokenStream {
        let (at, written) = (generated(name.span()), name.span());
        let private = private_at(at);
        let Some(rival) = rival_trait(name, slots.len()).filter(|rival| named.is_none_or(|named| named == rival))
        else {
            return quote!(#private::Slot::NEW);
        };
        let group = Ident::new(rival, at);
        if named.is_some() {
            return quote!(#private::Slot::<#private::traits::#group>::NEW);
        }
        let (id, route) = (name_id(&plain(name)), format_ident!("__route{}", self.id().0, span = at));
        let (receiver, arguments) = (&slots[0], &slots[1..]);
        let reason = format!(
            "this type's own `{name}` hides that of `{rival}`, which the GPU would call; put `#[device]` on its `impl` \
             block, or rename it"
        );
        // Lints pass over generated code, so the import takes the span of the user's token.
        let import = quote_spanned! {written=>
            #[deny(unused_imports, reason = #reason)]
            use ::gpured::__private::hiding::traits::*;
        };
        self.checks.push(quote_spanned! {at=>
            let #route = {
                use #private::hiding::{Lookup, OwnRoute as _, PlainRoute as _, TraitRoute as _};
                (&&&Lookup::<#id, #private::traits::#group, _, _, _>::new(#owner, #receiver, (#(#slots,)*))).route()
            };
            let _ = || { #import #private::never(); #route.0.make().#name(#(#arguments.make()),*); };
        });
        quote!(#route.1)
    }
}
