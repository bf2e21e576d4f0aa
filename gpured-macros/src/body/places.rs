//! Variables, fields and items: reading, borrowing and assigning them.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, RangeLimits, UnOp, spanned::Spanned};

use super::expr::part;
use super::patterns::positions;
use super::{Body, Done, Extent, Id, Seen, UNIT, line, probe_name, slot_name, start};
use crate::tokens::{bare, generated, hidden, is_capitalized, last_name, private, private_at, same_hygiene};

pub(super) fn capture_name(register: Id) -> Ident {
    hidden(&format!("__capture{}", register.0))
}

/// The variable at the start of `variable.field.field`.
fn root(expr: &Expr) -> Option<&syn::ExprPath> {
    match bare(expr) {
        Expr::Path(path) => Some(path),
        Expr::Field(field) => root(&field.base),
        _ => None,
    }
}

fn root_name(expr: &Expr) -> Option<&Ident> {
    root(expr).filter(|path| path.qself.is_none())?.path.get_ident()
}

fn is_rest(expr: &Expr) -> bool {
    matches!(expr, Expr::Range(syn::ExprRange { start: None, end: None, .. }))
}

impl Body<'_> {
    /// Translates an expression without reading it. The probe of a place is a place too.
    pub(super) fn place(&mut self, expr: &Expr) -> Done {
        self.place_with(expr, "Index")
    }

    /// The same for one that is assigned to, or borrowed as `&mut`.
    pub(super) fn changed_place(&mut self, expr: &Expr) -> Done {
        self.place_with(expr, "IndexMut")
    }

    /// `indexing` is the trait that brackets stand for.
    fn place_with(&mut self, expr: &Expr, indexing: &str) -> Done {
        let expr = bare(expr);
        if let Some(capture) = self.capture(expr) {
            return capture;
        }
        match expr {
            Expr::Path(path) => match self.variable(path) {
                Some(variable) => {
                    let name = path.path.get_ident().map(probe_name);
                    let seen = if variable.is_closure { Seen::Opaque } else { Seen::Not };
                    Done::new(variable.register, quote!(#name)).seen(seen)
                }
                None => self.constant(path, path.span()),
            },
            Expr::Field(syn::ExprField { base, member, .. }) => {
                let (Done { register, probe, .. }, part) = (self.place_with(base, indexing), part(member));
                Done::new(self.compute("Field", quote!(of: #register, part: #part)), quote!(#probe.#member))
            }
            Expr::Index(index) => self.index(index, indexing),
            Expr::Unary(syn::ExprUnary { op: UnOp::Deref(star), expr, .. }) => {
                let mut reference = self.place(expr);
                let slot = self.see(&mut reference, star.span);
                let ty = self.infer(star.span, quote_spanned!(generated(star.span)=> reference(#slot)));
                let Done { register, probe, .. } = reference;
                Done::new(
                    self.compute("Deref", quote!(from: #register, ty: ::core::option::Option::Some(#ty))),
                    quote!((*#probe)),
                )
            }
            _ => self.value(expr),
        }
    }

    /// In a lambda, makes a parameter of `variable.field.field` if the variable is not its own.
    fn capture(&mut self, expr: &Expr) -> Option<Done> {
        let name = root_name(expr).filter(|name| !is_capitalized(name))?;
        let earlier =
            self.captures.as_ref().filter(|_| root(expr).is_some_and(|path| self.variable(path).is_none()))?;
        let text = expr.to_token_stream().to_string();
        let is_same = |other: &Expr| {
            other.to_token_stream().to_string() == text
                && root_name(other).is_some_and(|other| same_hygiene(other, name))
        };
        let known = earlier.iter().find(|(other, _)| is_same(other)).map(|(_, register)| *register);
        let register = known.unwrap_or_else(|| {
            let private = private();
            let (register, slot) =
                self.declare_parameter(&name.to_string(), quote!(#private::Slot::NEW), "Value", name.span());
            let variable = capture_name(register);
            self.declarations.push(quote!(#slot.see(#variable);));
            self.captures.get_or_insert_default().push((expr.clone(), register));
            register
        });
        Some(Done::new(register, capture_name(register).into_token_stream()))
    }

    fn index(&mut self, index: &syn::ExprIndex, indexing: &str) -> Done {
        let (mut base, at) =
            (self.place_with(&index.expr, indexing).covering(Extent::of(&index.expr)), index.bracket_token.span.join());
        let (slot, private) = (self.see(&mut base, at), private_at(generated(at)));
        let (Done { register: of, probe: base, .. }, line) = (base, line(start(&index.expr)));
        if let Expr::Range(range) = bare(&index.index) {
            self.infer(at, quote_spanned!(generated(at)=> supports::<#private::traits::Sequence, _>(#slot)));
            let of = self.view(&index.expr, of, false);
            return self.slice((of, &base), range, line, at);
        }
        let is_inert = matches!(bare(&index.index), Expr::Path(_) | Expr::Lit(_));
        let of = if is_inert { of } else { self.view(&index.expr, of, true) };
        let (mut position, indexing) = (self.value(&index.index), Ident::new(indexing, generated(at)));
        let position_slot = self.see(&mut position, at);
        let lookup = quote_spanned!(generated(at)=> index::<#private::traits::#indexing, _, _>(#slot, #position_slot));
        let (callee, Done { register, probe, .. }) = (self.infer(at, lookup), position);
        let fields = quote!(callee: #callee, of: #of, index: #register, line: #line);
        Done::new(self.compute("Index", fields), quote_spanned!(at=> #base[#probe]))
    }

    /// `base` has the register and the probe of what is sliced.
    fn slice(&mut self, (of, base): (Id, &TokenStream), range: &syn::ExprRange, line: TokenStream, at: Span) -> Done {
        let [(start, from), (end, to)] =
            [&range.start, &range.end].map(|end| match end.as_deref().map(|end| self.value(end)) {
                Some(Done { register, probe, .. }) => (quote!(::core::option::Option::Some(#register)), probe),
                None => (quote!(::core::option::Option::None), quote!()),
            });
        let (slot, limits, inclusive) = (self.slot(), &range.limits, matches!(range.limits, RangeLimits::Closed(_)));
        let (ty, name) = (self.type_hole(slot, at), slot_name(slot, at));
        let fields = quote!(ty: #ty, of: #of, start: #start, end: #end, inclusive: #inclusive, line: #line);
        let probe = quote_spanned!(generated(at)=> (*#name.see(&#base[#from #limits #to])));
        Done::new(self.compute("Slice", fields), probe).seen(Seen::Unsized(slot))
    }

    pub(super) fn read(&mut self, place: Done) -> Done {
        let from = place.register;
        if self.scope.iter().any(|variable| variable.register == from && !variable.mutable) {
            return place;
        }
        Done { register: self.compute("Read", quote!(from: #from)), ..place }
    }

    /// The value at a place, or behind it if it is a `&mut`.
    pub(super) fn read_through(&mut self, from: Id) -> Id {
        self.compute("ReadThrough", quote!(from: #from))
    }

    /// Borrows the `place` of `expr` before further operands are evaluated. A temporary cannot change meanwhile.
    pub(super) fn view(&mut self, expr: &Expr, place: Id, is_indexed: bool) -> Id {
        match bare(expr) {
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) | Expr::Lit(_) => {
                place
            }
            _ => self.compute("View", quote!(from: #place, is_indexed: #is_indexed)),
        }
    }

    pub(super) fn reference(&mut self, reference: &syn::ExprReference) -> Done {
        let Done { register: from, probe, seen, .. } = match reference.mutability {
            Some(_) => self.changed_place(&reference.expr),
            None => self.place(&reference.expr),
        };
        let (register, probe) = match reference.mutability {
            _ if seen == Seen::Opaque => {
                return self.refuse(reference, "a reference to a closure", "pass the closure itself");
            }
            Some(_) => (self.compute("Borrow", quote!(from: #from)), quote!((&mut #probe))),
            None => (self.read_through(from), quote!((&#probe))),
        };
        Done::new(register, probe)
    }

    pub(super) fn assignment(&mut self, assign: &syn::ExprAssign) -> Done {
        let Done { register, probe: right, .. } = self.stored(&assign.right);
        let left = self.assign_to(&assign.left, register);
        Done::new(UNIT, quote!((#left = #right)))
    }

    /// Assigns to a place, or to each place of a destructuring assignment, and gives the left side's probe.
    fn assign_to(&mut self, left: &Expr, value: Id) -> TokenStream {
        let mut each = |variant: &str, parts: &syn::punctuated::Punctuated<Expr, syn::Token![,]>| -> Vec<_> {
            let positions = positions(&parts.iter().map(is_rest).collect::<Vec<_>>());
            let assign = |(left, position)| match position {
                Some(part) => self.assign_part(left, value, variant, &part),
                None => quote!(..),
            };
            parts.iter().zip(positions).map(assign).collect()
        };
        match bare(left) {
            Expr::Infer(_) => quote!(_),
            Expr::Tuple(tuple) => {
                let parts = each("", &tuple.elems);
                quote!((#(#parts,)*))
            }
            Expr::Array(array) => {
                let parts = each("", &array.elems);
                quote!([#(#parts),*])
            }
            Expr::Call(syn::ExprCall { func, args, .. }) => {
                let parts = each(&root(func).map(|func| last_name(&func.path)).unwrap_or_default(), args);
                quote!(#func(#(#parts),*))
            }
            Expr::Struct(syn::ExprStruct { path, fields, dot2_token, .. }) => {
                let fields = fields.iter().map(|syn::FieldValue { member, expr, .. }| {
                    let left = self.assign_part(expr, value, &last_name(path), &part(member));
                    quote!(#member: #left,)
                });
                quote!(#path { #(#fields)* #dot2_token })
            }
            left => {
                let Done { register, probe, .. } = self.changed_place(left);
                self.step(quote!(Assign { place: #register, value: #value }));
                probe
            }
        }
    }

    fn assign_part(&mut self, left: &Expr, of: Id, variant: &str, part: &TokenStream) -> TokenStream {
        let value = self.compute("Part", quote!(of: #of, variant: #variant, part: #part));
        self.assign_to(left, value)
    }
}
