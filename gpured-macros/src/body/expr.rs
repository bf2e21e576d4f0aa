//! Expressions in general, and those that build values.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Expr, Lit, Member, RangeLimits, Stmt, UnOp, spanned::Spanned};

use super::{Body, Done, Extent, Id, UNIT, seen_by};
use crate::tokens::{bare, last_name, plain, private};

/// Whether the expression is made of literals alone. It is then hoisted whole, as its parts get their types from it.
fn is_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(literal) => matches!(
            literal.lit,
            Lit::Int(_) | Lit::Float(_) | Lit::Bool(_) | Lit::Byte(_) | Lit::ByteStr(_) | Lit::Char(_)
        ),
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        Expr::Array(array) => array.elems.iter().all(is_literal),
        _ => false,
    }
}

/// Whether a cast of the expression would decide the type of a literal in a block, as in `{ 1 } as u64`.
fn ends_in_untyped_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(literal) => literal.lit.suffix().is_empty() && matches!(literal.lit, Lit::Int(_) | Lit::Float(_)),
        Expr::Unary(unary) => ends_in_untyped_literal(&unary.expr),
        Expr::Block(syn::ExprBlock { block, .. }) | Expr::Const(syn::ExprConst { block, .. }) => {
            matches!(block.stmts.last(), Some(Stmt::Expr(tail, None)) if ends_in_untyped_literal(tail))
        }
        _ => false,
    }
}

pub(super) fn part(member: &Member) -> TokenStream {
    let private = private();
    match member {
        Member::Named(name) => {
            let name = plain(name);
            quote!(#private::Part::Named(#name))
        }
        Member::Unnamed(position) => front(position.index as usize),
    }
}

pub(super) fn front(position: usize) -> TokenStream {
    let (private, position) = (private(), Id(position));
    quote!(#private::Part::Front(#position))
}

impl Body<'_> {
    /// Translates an expression for its value.
    pub(super) fn value(&mut self, expr: &Expr) -> Done {
        self.evaluate(expr).covering(Extent::of(expr))
    }

    fn evaluate(&mut self, expr: &Expr) -> Done {
        match expr {
            _ if is_literal(expr) => self.constant(expr, expr.span()),
            Expr::Paren(_) | Expr::Group(_) => self.value(bare(expr)),
            Expr::Const(block) => self.constant(block, block.const_token.span),
            Expr::Path(_)
            | Expr::Field(_)
            | Expr::Index(_)
            | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), .. }) => {
                let place = self.place(expr);
                self.read(place)
            }
            Expr::Reference(reference) => self.reference(reference),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => self.assignment(assign),
            Expr::Cast(cast) if is_literal(&cast.expr) => self.constant(cast, cast.as_token.span),
            Expr::Cast(cast) => self.cast(cast),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Closure(closure) => self.closure(closure, None),
            Expr::Macro(invocation) => self.invocation(&invocation.mac),
            Expr::Tuple(tuple) if tuple.elems.is_empty() => Done::new(UNIT, quote!(())),
            Expr::Tuple(tuple) => {
                self.listed("", &tuple.elems, tuple.paren_token.span.join(), |parts| quote!((#(#parts,)*)))
            }
            Expr::Array(array) => {
                array.elems.iter().for_each(|item| self.check_stored(item));
                self.listed("", &array.elems, array.bracket_token.span.join(), |parts| quote!([#(#parts),*]))
            }
            Expr::Repeat(repeat) => {
                let (Done { register: item, probe, .. }, len) = (self.value(&repeat.expr), &repeat.len);
                self.typed("Fill", quote!(item: #item), quote!([#probe; #len]), repeat.bracket_token.span.join())
            }
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Range(range) => self.range(range),
            Expr::Block(block) => self.block_expression(block),
            Expr::If(branch) => self.if_else(branch),
            Expr::Match(cases) => self.match_arms(cases),
            Expr::Loop(repeat) => self.endless_loop(repeat),
            Expr::While(repeat) => self.while_loop(repeat),
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(jump) => self.break_out(jump),
            Expr::Continue(jump) => self.next_round(jump),
            Expr::Return(jump) => self.early_return(jump),
            Expr::Try(attempt) => self.question_mark(attempt),
            Expr::Lit(_) => self.refuse(expr, "a string", "use numbers or an array of bytes"),
            Expr::Unsafe(block) => self.refuse(block.unsafe_token, "`unsafe` code", "use safe operations"),
            Expr::RawAddr(_) => self.refuse(expr, "a raw pointer", "use a reference"),
            Expr::Async(_) | Expr::Await(_) => self.refuse(expr, "`async` code", "use a plain function"),
            _ => self.refuse(expr, "this expression", "docs/language.md lists those that can"),
        }
    }

    /// Adds a step that needs the type of its result.
    fn typed(&mut self, kind: &str, fields: TokenStream, probe: TokenStream, at: Span) -> Done {
        let slot = self.slot();
        let ty = self.type_hole(slot, at);
        seen_by(slot, self.compute(kind, quote!(ty: #ty, #fields)), &probe, at)
    }

    /// A tuple, an array or a call of a constructor.
    pub(super) fn listed<'e>(
        &mut self,
        variant: &str,
        parts: impl IntoIterator<Item = &'e Expr>,
        at: Span,
        probe: impl FnOnce(Vec<TokenStream>) -> TokenStream,
    ) -> Done {
        let (mut fields, mut probes) = (Vec::new(), Vec::new());
        for (position, expr) in parts.into_iter().enumerate() {
            let (Done { register, probe, .. }, part) = (self.value(expr), front(position));
            fields.push(quote!((#part, #register)));
            probes.push(probe);
        }
        let fields = quote!(variant: #variant, fields: &[#(#fields),*], base: ::core::option::Option::None);
        self.typed("Build", fields, probe(probes), at)
    }

    fn struct_literal(&mut self, literal: &syn::ExprStruct) -> Done {
        let (mut fields, mut probes) = (Vec::new(), Vec::new());
        for syn::FieldValue { member, expr, .. } in &literal.fields {
            let (Done { register, probe, .. }, part) = (self.stored(expr), part(member));
            fields.push(quote!((#part, #register)));
            probes.push(quote!(#member: #probe,));
        }
        let base = match literal.rest.as_deref().map(|base| self.value(base)) {
            Some(Done { register, probe, .. }) => {
                probes.push(quote!(..#probe));
                quote!(Some(#register))
            }
            None => quote!(None),
        };
        let (path, variant) = (&literal.path, last_name(&literal.path));
        let fields = quote!(variant: #variant, fields: &[#(#fields),*], base: ::core::option::Option::#base);
        let mut built = self.typed("Build", fields, quote!(#path { #(#probes)* }), path.span());
        let slot = self.see(&mut built, path.span());
        self.check_variant(path, quote!({ .. }), slot);
        built
    }

    /// Translates a value that is about to be stored, or to become the result of a branch.
    pub(super) fn stored(&mut self, expr: &Expr) -> Done {
        self.check_stored(expr);
        self.value(expr)
    }

    pub(super) fn check_stored(&mut self, expr: &Expr) {
        if matches!(bare(expr), Expr::Reference(reference) if reference.mutability.is_some()) {
            self.refuse(expr, "storing a `&mut`, or choosing one by a branch,", "work on a copy and assign it back");
        }
    }

    fn cast(&mut self, cast: &syn::ExprCast) -> Done {
        if ends_in_untyped_literal(&cast.expr) {
            return self.refuse(
                &cast.expr,
                "a cast of a block that ends in an untyped literal",
                "give the literal a suffix",
            );
        }
        let (Done { register, probe, .. }, ty) = (self.value(&cast.expr), &cast.ty);
        self.typed("Cast", quote!(from: #register), quote!(#probe as #ty), cast.as_token.span)
    }

    fn range(&mut self, range: &syn::ExprRange) -> Done {
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            return self.refuse(range, "an open range", "give both its ends");
        };
        let (Done { register: start, probe: from, .. }, Done { register: end, probe: to, .. }) =
            (self.value(start), self.value(end));
        let (limits, inclusive) = (&range.limits, matches!(range.limits, RangeLimits::Closed(_)));
        Done::new(
            self.compute("Range", quote!(start: #start, end: #end, inclusive: #inclusive)),
            quote!((#from #limits #to)),
        )
    }
}
