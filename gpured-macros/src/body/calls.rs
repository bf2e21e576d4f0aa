//! Calls of functions, methods and constructors.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, spanned::Spanned};

use super::arguments::{Arguments, looks_standard};
use super::resolution::{MethodCall, Qualifier, Resolved};
use super::{Body, Done, OwnName, Seen, UNIT, seen_by, slot_name};
use crate::bounds;
use crate::tokens::{bare, generated, is_capitalized, name_id, plain, private_at, without_arguments};
use crate::types::HEAP_TYPES;

const PRIMITIVES: [&str; 18] = [
    "bool", "char", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f16",
    "bf16", "f32", "f64",
];

pub(super) fn is_primitive(name: &str) -> bool {
    PRIMITIVES.contains(&name)
}

/// The function of `std` that `gpured_core::lang::standard` stands in for under this name, and one instance of it.
fn standard(name: &Ident) -> Option<TokenStream> {
    let (function, arguments) = match plain(name).as_str() {
        "min" | "max" => (quote!(::core::cmp::#name), quote!(())),
        "swap" | "replace" => (quote!(::core::mem::#name), quote!(())),
        "take" => (quote!(::core::mem::#name), quote!(())),
        "min_by" | "max_by" => (quote!(::core::cmp::#name), quote!((), fn(&(), &()) -> ::core::cmp::Ordering)),
        "min_by_key" | "max_by_key" => (quote!(::core::cmp::#name), quote!((), fn(&()), ())),
        "once" => (quote!(::core::iter::#name), quote!(())),
        "successors" => (quote!(::core::iter::#name), quote!((), fn(&()) -> ::core::option::Option<()>)),
        "from_fn" => (quote!(::core::array::#name), quote!((), 0, fn(::core::primitive::usize))),
        _ => return None,
    };
    Some(quote!((#function, #function::<#arguments>)))
}

/// Whether an associated function without parameters names a constant, which the host then computes.
pub fn is_constant_function(name: &str) -> bool {
    const NAMES: [&str; 11] = [
        "zero",
        "one",
        "default",
        "infinity",
        "neg_infinity",
        "nan",
        "neg_zero",
        "epsilon",
        "min_value",
        "max_value",
        "min_positive_value",
    ];
    NAMES.contains(&name)
}

/// The call of `Inferred::method` with these slots.
fn lookup(name: &Ident, via: &TokenStream, owner: &TokenStream, operands: &[TokenStream], out: &Ident) -> TokenStream {
    let (mut id, at) = (name_id(&plain(name)), generated(name.span()));
    id.set_span(at);
    quote_spanned!(at=> method::<#id, _, _, _, _>(#via, #owner, (#(#operands,)*), #out))
}

impl Body<'_> {
    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Done {
        let (name, turbofish) = (&call.method, &call.turbofish);
        let on_self = matches!(bare(&call.receiver), Expr::Path(path) if path.path.is_ident("self"));
        if on_self && matches!(&self.own_name, OwnName::Method(own) if own == name) {
            return self.refuse(name, "recursion", "use a loop");
        }
        let mut receiver = self.place(&call.receiver);
        let owner = self.see(&mut receiver, name.span());
        let first = self.read_through(receiver.register);
        receiver.register = self.view(&call.receiver, receiver.register, false);
        let mut arguments = self.arguments(name, looks_standard(name, &call.receiver), call.args.iter());
        let (result, at) = (self.slot(), name.span());
        let out = slot_name(result, at);
        let Resolved { via, receiver: this, proof } =
            self.resolve_method(&MethodCall { name, receiver: &owner, arguments: &arguments.slots, result: &out });
        arguments.registers.insert(0, first);
        arguments.slots.insert(0, this);
        let by_path = self.as_path(call, &arguments.slots).map(|function| quote!(.by_path(#via, #function)));
        let method = lookup(name, &via, &owner, &arguments.slots, &out);
        let callee = self.infer(at, quote!(#method #by_path));
        let register = self.call_step(callee, &plain(name), &arguments.registers, receiver.register, at);
        let (object, probes) = (&receiver.probe, &arguments.probes);
        let object = match receiver.seen {
            Seen::Unsized(_) => quote!((*(&#object, #proof).0)),
            _ => quote!((#object, #proof).0),
        };
        seen_by(result, register, &quote!(#object.#name #turbofish(#(#probes),*)), at)
    }

    pub(super) fn call(&mut self, call: &syn::ExprCall) -> Done {
        let path = match bare(&call.func) {
            Expr::Path(path) if self.variable(path).is_none() => path,
            callee => return self.invoke(callee, call),
        };
        let mut segments = path.path.segments.iter().rev();
        let (Some(last), owner) = (segments.next(), segments.next().map(|segment| &segment.ident)) else {
            return self.refuse(path, "this call", "call a function by its name");
        };
        let name = &last.ident;
        if owner.is_some_and(|owner| HEAP_TYPES.iter().any(|heap| owner == heap)) {
            return self.refuse(path, "a type that allocates", "use an array");
        }
        let is_associated =
            path.qself.is_some() || owner.is_some_and(|owner| is_capitalized(owner) || is_primitive(&plain(owner)));
        let is_constant = is_capitalized(name) || name == "size_of" || name == "align_of";
        if call.args.is_empty() && (is_constant || (is_associated && is_constant_function(&plain(name)))) {
            return self.constant(call, name.span());
        }
        if is_capitalized(name) {
            return self.constructor(path, name, call);
        }
        let recurses = match &self.own_name {
            OwnName::Function(own) => own == name && path.path.segments.len() == 1 && !is_associated,
            OwnName::Method(own) => own == name && owner.is_some_and(|owner| owner == "Self"),
            OwnName::None => false,
        };
        if recurses {
            return self.refuse(name, "recursion", "use a loop");
        }
        let arguments = self.arguments(name, owner.is_some_and(|owner| owner == "cmp"), call.args.iter());
        if is_associated {
            self.associated(path, name, &arguments)
        } else {
            self.function(&path.path, last, &arguments)
        }
    }

    fn constructor(&mut self, path: &syn::ExprPath, name: &Ident, call: &syn::ExprCall) -> Done {
        call.args.iter().for_each(|field| self.check_stored(field));
        if path.qself.as_ref().is_some_and(|qself| qself.position > 0) {
            return self.refuse(name, "a trait's function with an upper-case name", "rename it");
        }
        let mut built = self.listed(&plain(name), &call.args, name.span(), |parts| quote!(#path(#(#parts),*)));
        // A function with such a name is no pattern, so rustc refuses it. A pattern cannot start with `<Type>`.
        let slot = self.see(&mut built, name.span());
        let pattern = match &path.qself {
            Some(syn::QSelf { ty, .. }) => {
                let private = private_at(generated(name.span()));
                quote!(#private::Same::<#ty>::#name)
            }
            None => {
                self.check_variant(&path.path, quote!((..)), slot.clone());
                quote!(#path)
            }
        };
        self.repeats.push(quote!(if let #pattern(..) = #slot.make() {}));
        built
    }

    fn associated(&mut self, path: &syn::ExprPath, name: &Ident, arguments: &Arguments) -> Done {
        let (at, private) = (generated(name.span()), private_at(generated(name.span())));
        let segments: Vec<_> = path.path.segments.iter().take(path.path.segments.len() - 1).collect();
        let named = segments.last().map(|segment| &segment.ident);
        // In `T::Float::f`, what follows a type is no trait.
        let in_module = segments.iter().rev().skip(1).all(|segment| !is_capitalized(&segment.ident));
        let (result, function) = (self.slot(), slot_name(self.slot(), at));
        let (out, Arguments { registers, slots, probes }) = (slot_name(result, at), arguments);
        let standard = named.filter(|named| bounds::is_known_trait(&plain(named)));
        let (qualifier, written) = match (&path.qself, standard) {
            (Some(syn::QSelf { ty, position, .. }), _) if *position == segments.len() => {
                let segments = segments.iter().map(|segment| syn::PathSegment::from(segment.ident.clone())).collect();
                let written = syn::Path { leading_colon: path.path.leading_colon, segments };
                let other = if named.is_some() { Qualifier::Trait(written) } else { Qualifier::Type };
                (standard.map_or(other, Qualifier::Standard), quote_spanned!(at=> #private::Slot::<#ty>::NEW))
            }
            // `Trait::method(..)` leaves the type to its operands or its result, which also serves an alias `Float`.
            (None, Some(standard)) if in_module => {
                let constructs = name == "new" || plain(name).split('_').next() == Some("from");
                (Qualifier::Standard(standard), slots.first().filter(|_| !constructs).cloned().unwrap_or(quote!(#out)))
            }
            _ => {
                let mut slot = path.clone();
                slot.path.segments.pop();
                slot.path.segments.push(Ident::new("GPURED_SLOT", at).into());
                (Qualifier::Type, quote!(#slot))
            }
        };
        // Each mention of the path would leave the type's parameters open anew.
        let owner = slot_name(self.slot(), at).into_token_stream();
        self.repeats.push(quote!(#owner.share(#written);));
        // No impl can be generic over its numbers, so the lookup below would leave that of `NonZero::new` open.
        if named.is_some_and(|named| named == "NonZero") {
            self.repeats.push(quote!({ use #private::OptionOfOwner as _; (&(#owner, #out)).settle_owner(); }));
        }
        let via = self.resolve_path(name, qualifier, &owner, slots);
        let method = lookup(name, &via, &owner, slots, &out);
        let callee = self.infer(name.span(), quote_spanned!(at=> #method.by_path(#via, #function)));
        let receiver = registers.first().copied().unwrap_or(UNIT);
        let register = self.call_step(callee, &plain(name), registers, receiver, name.span());
        seen_by(result, register, &quote!(#function.see(#path)(#(#probes),*)), name.span())
    }

    fn function(&mut self, path: &syn::Path, last: &syn::PathSegment, arguments: &Arguments) -> Done {
        let (name, turbofish, at) = (&last.ident, &last.arguments, generated(last.ident.span()));
        let (private, imported, alias) = (private_at(at), without_arguments(path), Ident::new("__Callee", at));
        let (fallback, namesake) = match standard(name) {
            Some(namesake) => (quote!(standard::#name), namesake),
            None => (quote!(Unmarked), quote!(((), ()))),
        };
        let (function, result) = (slot_name(self.slot(), at), self.slot());
        let (out, Arguments { registers, slots, probes }) = (slot_name(result, at), arguments);
        // The inner `use` hides the fallback only if the function has a type of its own name.
        let twin = quote_spanned! {at=> {
            use #private::#fallback as #alias;
            { use #imported as #alias; #function.beside(#namesake).find::<#alias>() }
        }};
        let callee =
            self.infer(at, quote_spanned!(at=> function(#function, (#twin).device #turbofish(), (#(#slots,)*), #out)));
        let receiver = registers.first().copied().unwrap_or(UNIT);
        let register = self.call_step(callee, &plain(name), registers, receiver, name.span());
        seen_by(result, register, &quote!(#function.see(#path)(#(#probes),*)), at)
    }

    fn invoke(&mut self, callee: &Expr, call: &syn::ExprCall) -> Done {
        let Done { register: closure, probe: function, seen, .. } = self.value(callee);
        if seen != Seen::Opaque {
            return self.refuse(callee, "a call through a value", "call a `#[device]` function by its name");
        }
        let (operands, probes): (Vec<_>, Vec<_>) =
            call.args.iter().map(|argument| self.value(argument)).map(|done| (done.register, done.probe)).unzip();
        let register = self.compute("Invoke", quote!(closure: #closure, operands: &[#(#operands),*]));
        Done::new(register, quote_spanned!(generated(callee.span())=> (#function)(#(#probes),*)))
    }
}
