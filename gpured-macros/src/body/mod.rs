//! Translates a function body.
//!
//! One pass yields three things. The *steps* say what to compute. The *inferred* values give the steps their types,
//! constants and callees. The *type probe* is a copy of the body that is type-checked but never run: its expressions
//! pass through slots and its constants are variables, so that rustc's inference supplies the inferred values.

mod arguments;
mod calls;
mod closures;
mod control;
mod expr;
mod extent;
mod macros;
mod operators;
mod patterns;
mod places;
mod resolution;
mod statements;
mod variants;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Pat, Type, spanned::Spanned, visit::Visit};

pub use calls::is_constant_function;
use extent::{Extent, start};

use crate::compilation;
use crate::errors::Errors;
use crate::tokens::{generated, hidden, plain, private, private_at, same_hygiene, silenced};
use crate::types::{as_written, bare_type, check_type};

/// The number of a register, an inferred value, a slot or a label.
#[derive(Clone, Copy, PartialEq)]
struct Id(usize);

impl ToTokens for Id {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        Literal::usize_unsuffixed(self.0).to_tokens(tokens);
    }
}

/// The register that holds `()`.
const UNIT: Id = Id(0);

/// A translated expression.
struct Done {
    register: Id,
    /// Its copy, which binds as tightly as a path.
    probe: TokenStream,
    seen: Seen,
    extent: Option<Extent>,
}

#[derive(Clone, Copy, PartialEq)]
enum Seen {
    Not,
    By(Id),
    /// A place of a slice's type, which that slot has seen through a reference.
    Unsized(Id),
    /// A closure or a message, whose type is of no concern to the device.
    Opaque,
}

impl Done {
    fn new(register: Id, probe: TokenStream) -> Self {
        Self { register, probe, seen: Seen::Not, extent: None }
    }

    fn seen(self, seen: Seen) -> Self {
        Self { seen, ..self }
    }

    /// The same, known to be the whole of an expression with that `extent`.
    fn covering(self, extent: Extent) -> Self {
        let probe = if matches!(self.seen, Seen::By(_)) { extent.cover(self.probe) } else { self.probe };
        Self { probe, extent: Some(extent), ..self }
    }
}

#[derive(Clone)]
struct Variable {
    name: Ident,
    register: Id,
    mutable: bool,
    is_closure: bool,
    /// Its type, where that is written beside its pattern.
    written: Option<Type>,
}

/// How a function can name itself, which it must not.
#[derive(Default)]
pub enum OwnName {
    #[default]
    None,
    Function(Ident),
    Method(Ident),
}

pub struct Body<'a> {
    errors: &'a mut Errors,
    own_name: OwnName,
    /// Whether each `return` has a `&mut`.
    pub returns_place: bool,
    /// The items, slots and constants that precede the probe.
    prelude: Vec<TokenStream>,
    /// The statements with which the probe declares its parameters.
    declarations: Vec<TokenStream>,
    parameters: Vec<TokenStream>,
    steps: Vec<TokenStream>,
    inferred: Vec<TokenStream>,
    /// The statements that follow the probe, when its types are known.
    checks: Vec<TokenStream>,
    /// Those that repeat a call to prove what it means. They are type-checked, but never run.
    repeats: Vec<TokenStream>,
    /// The text of each check of a macro, so that none is repeated.
    macros: Vec<String>,
    scope: Vec<Variable>,
    /// What `break` and `continue` can name.
    targets: Vec<control::Target>,
    /// Where `return` goes inside a closure.
    exit: Option<control::Target>,
    /// In a lambda: what it takes from its surroundings.
    captures: Option<Vec<(Expr, Id)>>,
    ids: usize,
}

/// A function's device version.
pub struct Definition {
    /// A block that adds the function to `__cx`, and gives it.
    pub block: TokenStream,
    pub captures: Vec<Expr>,
}

/// The variable that a [`Definition`] expects to hold the `&mut Cx`.
pub fn cx() -> Ident {
    hidden("__cx")
}

/// What a probe makes of `self`.
fn probe_name(name: &Ident) -> Ident {
    if name == "self" { hidden("__self") } else { name.clone() }
}

fn slot_name(slot: Id, at: Span) -> Ident {
    Ident::new(&format!("__slot{}", slot.0), generated(at))
}

/// The line that Rust would report for a panic at this token.
fn line(at: Span) -> TokenStream {
    quote_spanned!(at=> ::core::line!())
}

impl<'a> Body<'a> {
    pub fn new(errors: &'a mut Errors, own_name: OwnName) -> Self {
        Self {
            errors,
            own_name,
            returns_place: false,
            prelude: Vec::new(),
            declarations: Vec::new(),
            parameters: Vec::new(),
            steps: Vec::new(),
            inferred: Vec::new(),
            checks: Vec::new(),
            repeats: Vec::new(),
            macros: Vec::new(),
            scope: Vec::new(),
            targets: Vec::new(),
            exit: None,
            captures: None,
            ids: 0,
        }
    }

    /// A lambda's body, in which unknown variables are captures. They follow its parameter.
    pub fn capturing(errors: &'a mut Errors) -> Self {
        Self { captures: Some(Vec::new()), ..Self::new(errors, OwnName::None) }
    }

    /// Adds a parameter of a written type, to a function with these `type_parameters`.
    pub fn typed_parameter(&mut self, pattern: &Pat, ty: &Type, type_parameters: &[Ident]) {
        let passing = match bare_type(ty) {
            Type::Reference(syn::TypeReference { mutability: Some(_), elem, .. }) => match bare_type(elem) {
                Type::Reference(_) => "UniqueToAny",
                Type::Path(target) if type_parameters.iter().any(|it| target.path.is_ident(it)) => "UniqueToAny",
                _ => "Unique",
            },
            Type::Reference(_) => "Shared",
            _ => "Value",
        };
        let private = private();
        self.parameter(pattern, quote!(#private::Slot::<#ty>::NEW), passing, ty.span());
        self.note_types(pattern, ty);
    }

    /// Adds a parameter whose type is that of the slot `from`.
    pub fn parameter(&mut self, pattern: &Pat, from: TokenStream, passing: &str, at: Span) {
        let name = if let Pat::Ident(binding) = pattern { plain(&binding.ident) } else { "parameter".into() };
        let (register, slot) = self.declare_parameter(&name, from, passing, at);
        let (pattern, unpacking) = self.irrefutable(pattern, register);
        let mut given = quote!(#slot.make());
        if let Pat::Type(typed) = &pattern {
            given = as_written(&typed.ty, given);
        }
        self.declarations.push(quote!(let #pattern = #given; #unpacking));
    }

    fn declare_parameter(&mut self, name: &str, from: TokenStream, passing: &str, at: Span) -> (Id, Ident) {
        let (to, slot, private) = (self.id(), self.id(), private());
        let (ty, slot) = (self.type_hole(slot, at), slot_name(slot, at));
        let passing = Ident::new(passing, Span::call_site());
        self.prelude.push(quote!(let #slot = #from;));
        self.parameters.push(
            quote!(#private::Step::Parameter { to: #to, ty: #ty, name: #name, passing: #private::Passing::#passing }),
        );
        (to, slot)
    }

    /// Translates the body. `returns` is the slot of its type, and `captured` that of a lambda's captures.
    pub fn define(
        mut self,
        name: &str,
        at: Span,
        body: &Expr,
        returns: (TokenStream, Span),
        captured: Option<&Ident>,
    ) -> Definition {
        let (private, cx, silenced) = (private(), cx(), silenced());
        Checker(self.errors).visit_expr(body);
        let body = self.take_items(body);
        let Done { register, probe, .. } = self.value(&body);
        self.step(quote!(Return { value: #register }));

        let captures: Vec<_> = self.captures.take().unwrap_or_default();
        if self.errors.count() > 0 {
            return Definition { block: quote!({ #private::never() }), captures: Vec::new() };
        }
        if let Some(captured) = captured {
            let names: Vec<_> = captures.iter().map(|(_, register)| places::capture_name(*register)).collect();
            let list = crate::tokens::captured_list(&names);
            self.declarations.insert(0, quote!(let #list = #captured.make();));
        }
        let (slot, (returns, returns_at)) = (self.id(), returns);
        let (returned, slot) = (self.type_hole(slot, returns_at), slot_name(slot, returns_at));
        let Self { prelude, declarations, parameters, steps, inferred, checks, repeats, .. } = self;
        let repeats = (!repeats.is_empty()).then(|| quote!(let _ = || { #private::never(); #(#repeats)* };));
        let (file, line) = (quote_spanned!(at=> ::core::file!()), line(at));
        let (key, translated, function) = (hidden("__key"), hidden("__TRANSLATED"), hidden("__function"));
        let (module, checked) = (compilation::module(), compilation::checks_overflow());
        let block = quote!({
            #silenced
            let #function = {
                use #private::{AnyOperands as _, Owner as _, PrimitiveOperands as _};
                use #private::resolution::{FirstChoice as _, LastChoice as _, Peel as _, SecondChoice as _, SliceChoice as _};
                use #private::resolution::rivals::{AsWritten as _, Unsuspected as _};
                #(#prelude)*
                let #slot = #returns;
                let #key = #slot.probe(|| { #private::never(); #(#declarations)* #probe });
                #(#checks)*
                #repeats
                const #translated: &#private::FunctionBody = &#private::FunctionBody {
                    name: #name,
                    file: #file,
                    line: #line,
                    module: #module,
                    checked: #checked,
                    returns: #returned,
                    steps: &[#(#parameters,)* #(#steps),*],
                };
                #cx.translate(#key, #translated, &[#(#inferred),*])
            };
            #function
        });
        Definition { block, captures: captures.into_iter().map(|(expr, _)| expr).collect() }
    }

    fn id(&mut self) -> Id {
        self.ids += 1;
        Id(self.ids)
    }

    fn step(&mut self, step: TokenStream) {
        let private = private();
        self.steps.push(quote!(#private::Step::#step));
    }

    /// Adds a step that has a result, and gives its register.
    fn compute(&mut self, kind: &str, fields: TokenStream) -> Id {
        let (kind, to) = (Ident::new(kind, Span::call_site()), self.id());
        self.step(quote!(#kind { to: #to, #fields }));
        to
    }

    /// Gives the steps that `inside` adds as a slice of their own. Variables that it binds end with it.
    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> (TokenStream, T) {
        let (outer, variables) = (std::mem::take(&mut self.steps), self.scope.len());
        let outcome = inside(self);
        self.scope.truncate(variables);
        let steps = std::mem::replace(&mut self.steps, outer);
        (quote!(&[#(#steps),*]), outcome)
    }

    /// Adds `Inferred::#call`. An unmet bound in it is reported at `at`.
    fn infer(&mut self, at: Span, call: TokenStream) -> Id {
        let private = private_at(generated(at));
        self.inferred.push(quote_spanned!(generated(at)=> #private::Inferred::#call));
        Id(self.inferred.len() - 1)
    }

    fn type_hole(&mut self, slot: Id, at: Span) -> Id {
        let slot = slot_name(slot, at);
        self.infer(at, quote_spanned!(generated(at)=> ty(#slot)))
    }

    fn slot(&mut self) -> Id {
        let (slot, private) = (self.id(), private());
        let name = slot_name(slot, Span::call_site());
        self.prelude.push(quote!(let #name = #private::Slot::NEW;));
        slot
    }

    /// The expression's slot, for inferring something at `at`. Its probe passes through the slot from now on.
    fn see(&mut self, done: &mut Done, at: Span) -> TokenStream {
        let slot = match done.seen {
            Seen::Opaque => {
                let private = private();
                return quote!(#private::Slot::<()>::NEW);
            }
            Seen::By(slot) | Seen::Unsized(slot) => slot,
            Seen::Not => {
                let slot = self.slot();
                let seen = seen_by(slot, done.register, &done.probe, at);
                *done = done.extent.into_iter().fold(seen, Done::covering);
                slot
            }
        };
        slot_name(slot, at).into_token_stream()
    }

    /// Evaluates an expression on the host, before the probe, and gives its inferred value and its variable.
    fn hoist(&mut self, expr: impl ToTokens, at: Span) -> (Id, Ident) {
        let name = Ident::new(&format!("__constant{}", self.id().0), generated(at));
        self.prelude.push(quote!(let #name = #expr;));
        (self.infer(at, quote_spanned!(generated(at)=> constant(&#name))), name)
    }

    fn constant(&mut self, expr: impl ToTokens, at: Span) -> Done {
        let (value, name) = self.hoist(expr, at);
        Done::new(self.compute("Constant", quote!(value: #value)), name.into_token_stream())
    }

    /// Reports a construct. No probe is printed after that, so any result will do.
    fn refuse(&mut self, at: impl ToTokens, what: &str, instead: &str) -> Done {
        self.errors.unsupported(at, what, instead);
        Done::new(UNIT, quote!(()))
    }

    fn variable(&self, path: &syn::ExprPath) -> Option<&Variable> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        let candidates = || self.scope.iter().rev();
        // Code from another procedural macro may mix contexts for one variable; in a lambda that means a capture.
        let by_name = || {
            candidates().find(|it| self.captures.is_none() && it.name == *name && !crate::tokens::is_capitalized(name))
        };
        candidates().find(|it| same_hygiene(&it.name, name)).or_else(by_name)
    }
}

fn seen_by(slot: Id, register: Id, probe: &TokenStream, at: Span) -> Done {
    let (name, private) = (slot_name(slot, at), private_at(generated(at)));
    Done::new(register, quote_spanned!(generated(at)=> #private::Slot::see(#name, #probe))).seen(Seen::By(slot))
}

/// Checks what the translation passes over: attributes and written types.
struct Checker<'a>(&'a mut Errors);

impl Visit<'_> for Checker<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_expr_const(&mut self, _: &syn::ExprConst) {}

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        let first = attribute.path().segments.first().map(|segment| plain(&segment.ident)).unwrap_or_default();
        if !["allow", "expect", "warn", "deny", "forbid", "doc", "rustfmt", "inline"].contains(&first.as_str()) {
            self.0.unsupported(
                attribute,
                "code with this attribute",
                "use `if cfg!(..)`, or put it on a whole function",
            );
        }
    }

    fn visit_type(&mut self, ty: &Type) {
        check_type(ty, true, self.0);
    }
}
