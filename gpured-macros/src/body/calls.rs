//! Calls of functions, methods and constructors.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, Lit, spanned::Spanned};

use super::{Body, Done, Id, OwnName, Seen, UNIT, seen_by, slot_name};
use crate::bounds;
use crate::tokens::{bare, generated, hidden, is_capitalized, name_id, plain, private_at, without_arguments};
use crate::types::HEAP_TYPES;

const PRIMITIVES: [&str; 17] = [
    "bool", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f16", "bf16",
    "f32", "f64",
];

/// The function of `std` that `gpured_core::lang::standard` stands in for under this name, and one instance of it.
fn standard(name: &Ident) -> Option<TokenStream> {
    let (function, arguments) = match plain(name).as_str() {
        "min" | "max" => (quote!(::core::cmp::#name), quote!(())),
        "swap" | "replace" => (quote!(::core::mem::#name), quote!(())),
        "from_fn" => (quote!(::core::array::#name), quote!((), 0, fn(::core::primitive::usize))),
        _ => return None,
    };
    Some(quote!((#function, #function::<#arguments>)))
}

/// Built-in methods whose last argument is a function, and how many parameters that has.
const HIGHER_ORDER: [(&[&str], usize); 3] = [
    (&["unwrap_or_else", "or_else"], 0),
    (
        &[
            "map",
            "map_or",
            "map_or_else",
            "and_then",
            "filter",
            "is_some_and",
            "is_none_or",
            "all",
            "any",
            "for_each",
            "from_fn",
        ],
        1,
    ),
    (&["fold"], 2),
];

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

/// Translated arguments.
#[derive(Default)]
struct Arguments {
    registers: Vec<Id>,
    slots: Vec<TokenStream>,
    probes: Vec<TokenStream>,
}

impl Body<'_> {
    fn arguments<'e>(&mut self, name: &Ident, exprs: impl ExactSizeIterator<Item = &'e Expr>) -> Arguments {
        let (mut arguments, count) = (Arguments::default(), exprs.len());
        for (position, expr) in exprs.enumerate() {
            let arity =
                HIGHER_ORDER.iter().find(|(names, _)| position + 1 == count && names.iter().any(|it| name == it));
            let mut done = match (bare(expr), arity) {
                (Expr::Path(path), Some(&(_, arity))) if self.names_function(path) => self.path_as_closure(path, arity),
                (Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }), _) if name == "expect" => Done {
                    register: self.compute("Message", quote!(text: #text)),
                    probe: quote!(#text),
                    seen: Seen::Opaque,
                },
                _ => self.value(expr),
            };
            arguments.slots.push(self.see(&mut done, name.span()));
            arguments.registers.push(done.register);
            arguments.probes.push(done.probe);
        }
        arguments
    }

    /// Whether a path in the place of a function is no variable and no constant.
    fn names_function(&self, path: &syn::ExprPath) -> bool {
        self.variable(path).is_none() && crate::tokens::last_name(&path.path).contains(char::is_lowercase)
    }

    fn path_as_closure(&mut self, path: &syn::ExprPath, arity: usize) -> Done {
        let parameters: Vec<_> = (0..arity).map(|position| hidden(&format!("__argument{position}"))).collect();
        self.desugared(quote!(|#(#parameters),*| #path(#(#parameters),*)))
    }

    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Done {
        let (name, turbofish) = (&call.method, &call.turbofish);
        let on_self = matches!(bare(&call.receiver), Expr::Path(path) if path.path.is_ident("self"));
        if on_self && matches!(&self.own_name, OwnName::Method(own) if own == name) {
            return self.refuse(name, "recursion", "use a loop");
        }
        if name == "try_into" {
            return self.refuse(name, "a conversion that gives a `Result`", "convert with `as`");
        }
        let mut receiver = self.place(&call.receiver);
        let owner = self.see(&mut receiver, name.span());
        let first = self.read_through(receiver.register);
        let mut arguments = self.arguments(name, call.args.iter());
        arguments.registers.insert(0, first);
        arguments.slots.insert(0, owner.clone());
        let (object, probes) = (&receiver.probe, &arguments.probes);
        let probe = quote!(#object.#name #turbofish(#(#probes),*));
        self.method((None, name), Some(owner), &arguments, receiver.register, &probe)
    }

    /// Looks a method up in the type of the slot `owner`, or else in that of its result. The call may name a trait.
    fn method(
        &mut self,
        (named, name): (Option<&Ident>, &Ident),
        owner: Option<TokenStream>,
        arguments: &Arguments,
        receiver: Id,
        probe: &TokenStream,
    ) -> Done {
        let (result, at, slots) = (self.slot(), name.span(), &arguments.slots);
        let (mut id, out) = (name_id(&plain(name)), slot_name(result, at));
        id.set_span(generated(at));
        let owner = owner.unwrap_or_else(|| quote!(#out));
        let via = self.via(name, named, &owner, slots);
        let callee = self
            .infer(at, quote_spanned!(generated(at)=> method::<#id, _, _, _, _>(#via, #owner, (#(#slots,)*), #out)));
        seen_by(result, self.call_step(callee, &plain(name), &arguments.registers, receiver, at), probe, at)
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
        let is_associated = path.qself.is_some()
            || owner.is_some_and(|owner| is_capitalized(owner) || PRIMITIVES.iter().any(|it| owner == it));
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
        let arguments = self.arguments(name, call.args.iter());
        if is_associated {
            self.associated(path, name, &arguments)
        } else {
            self.function(&path.path, last, &arguments)
        }
    }

    fn constructor(&mut self, path: &syn::ExprPath, name: &Ident, call: &syn::ExprCall) -> Done {
        call.args.iter().for_each(|field| self.check_stored(field));
        let mut built = self.listed(&plain(name), &call.args, name.span(), |parts| quote!(#path(#(#parts),*)));
        if path.qself.is_none() {
            // A function with such a name is no pattern, so rustc refuses it.
            let slot = self.see(&mut built, name.span());
            self.checks.push(quote!(let _ = || { if let #path(..) = #slot.make() {} };));
        }
        built
    }

    fn associated(&mut self, path: &syn::ExprPath, name: &Ident, arguments: &Arguments) -> Done {
        let (at, private) = (generated(name.span()), private_at(generated(name.span())));
        let segments: Vec<_> = path.path.segments.iter().take(path.path.segments.len() - 1).collect();
        let named = segments.last().map(|segment| &segment.ident);
        // In `T::Float::f`, what follows a type is no trait.
        let in_module = segments.iter().rev().skip(1).all(|segment| !is_capitalized(&segment.ident));
        let (named, owner) = match (&path.qself, named) {
            (Some(syn::QSelf { ty, position, .. }), _) if *position == segments.len() => {
                (named, Some(quote_spanned!(at=> #private::Slot::<#ty>::NEW)))
            }
            // `Trait::method(..)` leaves the type to its operands or its result, which also serves an alias `Float`.
            (None, Some(owner)) if in_module && bounds::is_known_trait(&plain(owner)) => {
                let constructs = name == "new" || plain(name).split('_').next() == Some("from");
                (named, arguments.slots.first().filter(|_| !constructs).cloned())
            }
            _ => {
                let mut slot = path.clone();
                slot.path.segments.pop();
                slot.path.segments.push(Ident::new("GPURED_SLOT", at).into());
                (None, Some(quote!(#slot)))
            }
        };
        let (probes, receiver) = (&arguments.probes, arguments.registers.first().copied().unwrap_or(UNIT));
        self.method((named, name), owner, arguments, receiver, &quote!(#path(#(#probes),*)))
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
        let callee = self.infer(at, quote_spanned!(at=> function((#twin).device #turbofish(), (#(#slots,)*), #out)));
        let receiver = registers.first().copied().unwrap_or(UNIT);
        let register = self.call_step(callee, &plain(name), registers, receiver, name.span());
        seen_by(result, register, &quote!(#function.see(#path)(#(#probes),*)), at)
    }

    fn invoke(&mut self, callee: &Expr, call: &syn::ExprCall) -> Done {
        let Done { register: closure, probe: function, seen } = self.value(callee);
        if seen != Seen::Opaque {
            return self.refuse(callee, "a call through a value", "call a `#[device]` function by its name");
        }
        let (operands, probes): (Vec<_>, Vec<_>) =
            call.args.iter().map(|argument| self.value(argument)).map(|done| (done.register, done.probe)).unzip();
        let register = self.compute("Invoke", quote!(closure: #closure, operands: &[#(#operands),*]));
        Done::new(register, quote_spanned!(generated(callee.span())=> (#function)(#(#probes),*)))
    }
}
