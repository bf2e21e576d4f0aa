//! Finds the method that the device calls, with proof that rustc chose it. `gpured_core::lang::resolution` explains how.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Type};

use super::calls::is_primitive;
use super::{Body, slot_name};
use crate::standard_traits::{self, StandardTraits};
use crate::tokens::{
    bare, generated, hidden, last_name, mentions, name_id, plain, private, private_at, tag_name, with_remedy,
};
use crate::types::bare_type;

/// The built-in methods of slices that take `&mut self`.
const CHANGING_SLICES: &str = "iter_mut swap fill split_at_mut chunks_mut chunks_exact_mut copy_from_slice reverse rotate_left \
    rotate_right sort sort_by sort_by_key sort_unstable sort_unstable_by sort_unstable_by_key";

/// What a path says about the function that it names.
pub(super) enum Qualifier<'a> {
    /// `Type::name`
    Type,
    /// `Trait::name` or `<Type as Trait>::name`, for a trait that is known by its name.
    Standard(&'a Ident),
    /// `<Type as Trait>::name`, for any other.
    Trait(syn::Path),
}

/// The slots of a method call.
pub(super) struct MethodCall<'a> {
    pub name: &'a Ident,
    pub receiver: &'a TokenStream,
    pub arguments: &'a [TokenStream],
    pub result: &'a Ident,
}

pub(super) struct Resolved {
    /// The slot of the method's `Via`.
    pub via: TokenStream,
    /// The slot of its `self`.
    pub receiver: TokenStream,
    /// A block for the probe. It goes just before the call, where rustc knows as much of the receiver as it does there.
    pub proof: TokenStream,
}

/// A trait that gives every type these methods. rustc prints its name as that of a candidate in an ambiguous call.
fn rival(methods: TokenStream) -> TokenStream {
    quote! {
        trait TheOtherTraitNeedsDevice: ::core::marker::Sized { #methods }
        impl<__Any> TheOtherTraitNeedsDevice for __Any {}
    }
}

/// The tag of a method that has none. Real tags take `self` or `&self`, and so come first.
fn missing_tag(name: &Ident) -> TokenStream {
    let (private, tag) = (private(), tag_name(name));
    quote! {
        fn #tag(&mut self) -> #private::resolution::Tagged<#private::resolution::Missing, (), Self> { #private::never() }
    }
}

/// The note of a lint that finds an unmarked inherent method.
fn hiding_reason(name: &Ident, hidden: &str) -> String {
    format!(
        "this type's own `{name}` hides that of {hidden}, which the GPU would call; put `#[device]` on its `impl` block, or \
         rename it"
    )
}

/// Repeats a call, with arguments of whatever types it takes or else of those in `slots`.
#[derive(Clone, Copy)]
struct Repeat<'a> {
    name: &'a Ident,
    arity: usize,
    slots: Option<&'a [TokenStream]>,
}

impl Repeat<'_> {
    fn at(&self) -> Span {
        generated(self.name.span())
    }

    fn with_turbofish(&self, receiver: &TokenStream, turbofish: TokenStream) -> TokenStream {
        let (name, private) = (self.name, private_at(self.at()));
        let arguments: Vec<_> = match self.slots {
            Some(slots) => slots.iter().map(|slot| quote!(#slot.make())).collect(),
            None => vec![quote_spanned!(self.at()=> #private::resolution::rivals::any()); self.arity],
        };
        quote_spanned!(self.at()=> #receiver.make().#name #turbofish(#(#arguments),*))
    }

    fn on(&self, receiver: &TokenStream) -> TokenStream {
        self.with_turbofish(receiver, quote!())
    }

    /// The parameters of a rival's method that takes those arguments.
    fn parameters(&self) -> Vec<TokenStream> {
        vec![if self.slots.is_some() { quote!(_: impl ::core::marker::Sized) } else { quote!(_: ()) }; self.arity]
    }

    /// A block of statements in which `Excused` has the method, with the extra parameters of a `#[device]` trait's.
    fn excusing(&self, statements: TokenStream) -> TokenStream {
        let (private, name, parameters) = (private(), self.name, self.parameters());
        let rivals = quote!(#private::resolution::rivals);
        quote!({
            trait __Excuse: ::core::marker::Sized {
                fn #name<'__this: '__this, '__others: '__others, const __DEVICE: bool>(self, #(#parameters),*) -> !
                where
                    #private::Gpu: #rivals::Signature<__DEVICE>,
                {
                    #private::never()
                }
            }
            impl __Excuse for #rivals::Excused {}
            #statements
        })
    }

    /// A `Specimen` if a standard trait with the method is known to be in scope, and else `()`.
    fn scope(&self) -> TokenStream {
        let (private, name, text) = (private(), self.name, plain(self.name));
        let specimen = quote!(#private::resolution::rivals::Specimen);
        let operand = match (standard_traits::operator_trait(&text), self.arity) {
            (Some("Neg" | "Not"), 0) => None,
            (Some("Neg" | "Not"), _) => return quote!(()),
            (Some(_), 1) => Some(&specimen),
            _ if standard_traits::may_be_in_prelude(&text) => return specimen,
            _ => return quote!(()),
        };
        let parameter = operand.map(|ty| quote!(_: #ty));
        let rival = rival(quote!(fn #name(&mut self, #parameter) {}));
        quote!({ #rival #specimen.#name(#operand) })
    }

    /// Proves that the first call does not fall through the standard traits, and that the second has no other trait.
    fn standard(&self, traits: &StandardTraits, [later, imported]: [TokenStream; 2]) -> TokenStream {
        let (private, name, parameters, paths) = (private(), self.name, self.parameters(), &traits.paths);
        let receiver = if traits.take_value { quote!(&self) } else { quote!(&mut self) };
        let rival = rival(quote! {
            fn #name(#receiver, #(#parameters),*) -> ! where Self: #private::resolution::rivals::InScope { #private::never() }
        });
        let imported = self.excusing(quote!(#(use #paths as _;)* #imported;));
        quote!({ #rival #later; } #imported)
    }

    /// The method of a rival that every type has, and a tuple that proves that no other comes before the route's.
    fn earlier(&self, route: &Ident, checks_inherent: bool) -> (TokenStream, TokenStream) {
        let (private, name, parameters) = (private_at(self.at()), self.name, self.parameters());
        let rivals = quote_spanned!(self.at()=> #private::resolution::rivals);
        let earlier = (0..3).map(syn::Index::from).map(|position| self.on(&quote!(#route.earlier.#position)));
        let of_slice = CHANGING_SLICES.split(' ').any(|known| self.name == known);
        let earlier = earlier.chain(of_slice.then(|| self.on(&quote!(#route.receiver.shared_slice()))));
        let inherent = checks_inherent.then(|| self.on(&quote!(#route.inherent)));
        (
            quote!(fn #name(self, #(#parameters),*) -> #rivals::Excused { #rivals::Excused }),
            quote_spanned!(self.at()=> (#(#rivals::vacant(#earlier),)* #inherent)),
        )
    }
}

impl Body<'_> {
    fn new_slot(&mut self, at: Span) -> TokenStream {
        slot_name(self.slot(), at).into_token_stream()
    }

    pub(super) fn resolve_method(&mut self, call: &MethodCall) -> Resolved {
        let MethodCall { name, receiver: written, arguments, result } = *call;
        let (text, at) = (plain(name), generated(name.span()));
        // No table could hold these of both `Ord` and `Iterator`, since a type may have both.
        let of_items = arguments.is_empty() && (text == "min" || text == "max");
        let id = name_id(&if of_items { format!("{text}_item") } else { text.clone() });
        let (private, tag, route) = (private_at(at), tag_name(name), Ident::new("__route", at));
        let rivals = quote_spanned!(at=> #private::resolution::rivals);
        // rustc revisits each open slot at every call, so the probe has one for the whole route.
        let (whole, parts) = (self.new_slot(at), [(); 5].map(|()| slot_name(self.id(), at).into_token_stream()));
        self.checks.push(quote_spanned!(at=> let (#(#parts),*) = #whole.parts();));
        let [via, receiver, standard, by_constant, by_lifetimes] = parts;
        // The types of the arguments are known only after the probe.
        let before = Repeat { name, arity: arguments.len(), slots: None };
        let after = Repeat { slots: Some(arguments), ..before };
        let (traits, mut apart) = (standard_traits::with_method(&text), quote!());
        // The call alone settles the type parameter of these traits.
        let operand = match arguments {
            [operand] if standard_traits::operator_trait(&text).is_some() => Some(operand.clone()),
            [] if text == "as_" => Some(result.to_token_stream()),
            _ => None,
        };

        let (method, vacancies) = if text == "into" && arguments.is_empty() {
            // Every type has this method, so it would tie with any rival.
            let suspect = quote!(#route.standard.suspect());
            let call = before.on(&suspect);
            apart = quote_spanned!(at=> #rivals::converted(#call, #suspect););
            (quote!(), quote_spanned!(at=> #rivals::vacant(#route.earlier.0.make())))
        } else if text == "try_into" && arguments.is_empty() {
            // So has this, but its trait is not in the prelude of every edition.
            let rival = rival(quote!(fn #name(&self) -> ! where Self: #rivals::InScope { #private::never() }));
            let call = after.on(&standard);
            self.repeats.push(with_remedy(name, quote!(#rival #result.see(#call);)));
            (quote!(), quote_spanned!(at=> #rivals::vacant(#route.earlier.0.make())))
        } else {
            let first = after.with_turbofish(&by_constant, quote_spanned!(at=> ::<true>));
            let second = after.with_turbofish(&by_lifetimes, quote_spanned!(at=> ::<'_, '_>));
            let reason = hiding_reason(name, "a `#[device]` trait");
            let calls = quote! {
                #result.see(#first);
                #[deny(late_bound_lifetime_arguments, reason = #reason)]
                #result.see(#second);
            };
            self.repeats.push(with_remedy(name, after.excusing(calls)));
            before.earlier(&route, !traits.as_ref().is_some_and(|traits| traits.take_value))
        };
        match &traits {
            Some(traits) if operand.is_some() => {
                let call = after.on(&quote!(#standard.specimen()));
                let call = if arguments.is_empty() { quote!(#result.see(#call)) } else { call };
                self.repeats.push(with_remedy(name, after.standard(traits, [call.clone(), call])));
            }
            Some(traits) => {
                let specimen = traits.have_specimen.then(|| quote!(.specimen()));
                let receivers = [quote!(#route.later #specimen), quote!(#route.standard #specimen)];
                apart = before.standard(traits, receivers.map(|receiver| before.on(&receiver)));
            }
            None => {}
        }
        if let Some(hidable) = standard_traits::hidable(name, arguments.len() + 1) {
            self.check_hiding(name, hidable, standard.clone(), arguments);
        }

        let missing = missing_tag(name);
        let (rival, operand) = (rival(quote!(#missing #method)), operand.unwrap_or(quote!(#private::Slot::<()>::NEW)));
        let (scope, in_scope) = (Ident::new("__scope", at), before.scope());
        // An error in the tuple spreads to the route, and so silences the other checks.
        let proof = quote_spanned! {at=>
            let #scope = #in_scope;
            let #route = {
                #rival
                let #route = #written.peel().peel().peel().make().#tag().called_on::<#id, _, _, _>(#written, #operand, #scope).route();
                (#vacancies, #route).1
            };
            #apart
            #whole.see(#route);
        };
        Resolved { via, receiver, proof: with_remedy(name, proof) }
    }

    /// Gives the slot of `<Type>::name`, if the lint alone would tell that from a standard trait's method.
    ///
    /// That needs the type in writing, as a parameter has it. `operands` are the slots of the call's.
    pub(super) fn as_path(&mut self, call: &syn::ExprMethodCall, operands: &[TokenStream]) -> Option<TokenStream> {
        let (name, at) = (&call.method, generated(call.method.span()));
        let hidable = standard_traits::hidable(name, operands.len()).filter(|_| call.turbofish.is_none())?;
        let Expr::Path(variable) = bare(&call.receiver) else { return None };
        let borrows = matches!(hidable, "Clone" | "Zero" | "PartialEq" | "PartialOrd") || name == "cmp";
        let owner = match bare_type(self.variable(variable)?.written.as_ref()?) {
            Type::Reference(reference) if borrows && reference.mutability.is_none() => bare_type(&reference.elem),
            written => written,
        };
        let Type::Path(path) = owner else { return None };
        let is_partial = mentions(owner, &Ident::new("_", at));
        let owner = Some(owner.clone()).filter(|_| !is_partial && !is_primitive(&last_name(&path.path)))?;
        let (private, function) = (private_at(at), self.new_slot(at));
        let applied = quote_spanned!(at=> #private::resolution::Applied(<#owner>::#name, (#(#operands,)*)));
        self.repeats.push(quote_spanned!(at=> #function.share(#applied.route());));
        Some(function)
    }

    /// Has a lint report an unmarked inherent method that hides the trait's.
    fn check_hiding(&mut self, name: &Ident, hidden: &str, receiver: TokenStream, arguments: &[TokenStream]) {
        let reason = hiding_reason(name, &format!("`{hidden}`"));
        // Lints pass over generated code, so the import takes the span of the user's token.
        let import = quote_spanned! {name.span()=>
            #[deny(unused_imports, reason = #reason)]
            use ::gpured::__private::resolution::rivals::hidable::*;
        };
        let call = Repeat { name, arity: arguments.len(), slots: Some(arguments) }.on(&quote!(#receiver.suspect()));
        self.repeats.push(quote!({ #import #call; }));
    }

    /// Gives the slot of the `Via` of a function of `owner`. The writer checks it against the function's own type.
    pub(super) fn resolve_path(
        &mut self,
        name: &Ident,
        qualifier: Qualifier,
        owner: &TokenStream,
        operands: &[TokenStream],
    ) -> TokenStream {
        let (at, hidable) = (generated(name.span()), standard_traits::hidable(name, operands.len()));
        let (private, via, tag, rival) = (private_at(at), self.new_slot(at), tag_name(name), rival(missing_tag(name)));
        let found = match qualifier {
            Qualifier::Standard(named) => {
                let group = hidable.filter(|hidable| named == hidable).map(|group| Ident::new(group, at));
                let group = group.map_or(quote!(_), |group| quote!(#private::traits::#group));
                self.repeats.push(quote!(#via.share(#private::Slot::<#private::resolution::Direct<#group>>::NEW);));
                return via;
            }
            // The reference passes over an inherent tag.
            Qualifier::Trait(path) => quote!(use #path as _; #via.share((&#owner.make()).#tag().qualified());),
            Qualifier::Type => {
                let (id, route, tagged) = (name_id(&plain(name)), hidden("__route"), self.new_slot(at));
                self.repeats.push(quote_spanned! {at=> {
                    #rival
                    let #route = #owner.make().#tag().named::<#id>().route();
                    #via.share(#route.0);
                    #tagged.share(#route.1);
                }});
                if let Some(hidable) = hidable {
                    let first = &operands[0];
                    self.check_hiding(name, hidable, quote!(#tagged.untagged(#first)), &operands[1..]);
                }
                return via;
            }
        };
        self.repeats.push(quote_spanned!(at=> { #rival #found }));
        via
    }
}
