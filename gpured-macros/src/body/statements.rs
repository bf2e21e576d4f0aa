//! Blocks and their statements.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Block, Expr, Pat, Stmt};

use super::{Body, Done, Seen, UNIT, Variable};
use crate::tokens::{bare, plain};

impl Body<'_> {
    /// Moves the items of the outermost block before the probe, where hoisted constants can name them.
    pub(super) fn take_items(&mut self, body: &Expr) -> Expr {
        let mut body = bare(body).clone();
        if let Expr::Block(syn::ExprBlock { block, .. }) = &mut body {
            let items = block.stmts.extract_if(.., |statement| matches!(statement, Stmt::Item(_)));
            self.prelude.extend(items.map(|item| quote!(#item)));
        }
        body
    }

    /// The probe is a bare block. With `is_branch` the value is about to be stored.
    pub(super) fn block(&mut self, block: &Block, is_branch: bool) -> Done {
        let (variables, mut register, mut probes) = (self.scope.len(), UNIT, Vec::new());
        for (position, statement) in block.stmts.iter().enumerate() {
            let is_last = position + 1 == block.stmts.len();
            let (done, semicolon) = match statement {
                Stmt::Expr(expr, None) if is_last && is_branch => (self.stored(expr), None),
                Stmt::Expr(expr, semicolon) => (self.value(expr), *semicolon),
                Stmt::Macro(invocation) => (self.invocation(&invocation.mac), invocation.semi_token),
                Stmt::Local(local) => {
                    probes.push(self.local(local));
                    continue;
                }
                Stmt::Item(item) => {
                    (self.refuse(item, "an item in an inner block", "move it to the top of the function"), None)
                }
            };
            let probe = done.probe;
            if is_last && semicolon.is_none() {
                register = done.register;
                probes.push(probe);
            } else {
                probes.push(quote!(#probe;));
            }
        }
        self.scope.truncate(variables);
        Done::new(register, quote!({ #(#probes)* }))
    }

    fn local(&mut self, local: &syn::Local) -> TokenStream {
        let Some(syn::LocalInit { expr, diverge, .. }) = &local.init else {
            self.declare(&local.pat);
            let pattern = &local.pat;
            return quote!(let #pattern;);
        };
        let mut value = self.place(expr);
        let Some((_, diverge)) = diverge else {
            let (variables, Done { register, probe, seen, .. }) = (self.scope.len(), value);
            let (pattern, unpacking) = self.irrefutable(&local.pat, register);
            self.scope[variables..].iter_mut().for_each(|variable| variable.is_closure = seen == Seen::Opaque);
            return quote!(let #pattern = #probe; #unpacking);
        };
        let (pattern, test, matched) = self.refutable(&local.pat, &mut value);
        let (otherwise, diverge) = self.nested(|body| {
            let probe = body.value(diverge).probe;
            body.step(quote!(Unreachable));
            probe
        });
        self.step(quote!(If { test: #test, then: &[], otherwise: #otherwise }));
        self.bind(matched);
        let probe = value.probe;
        quote!(let #pattern = #probe else { #diverge };)
    }

    /// `let x;`
    fn declare(&mut self, pattern: &Pat) {
        match pattern {
            Pat::Type(typed) => self.declare(&typed.pat),
            Pat::Tuple(tuple) => tuple.elems.iter().for_each(|part| self.declare(part)),
            Pat::Ident(syn::PatIdent { by_ref: None, mutability, ident, subpat: None, .. }) => {
                let (name, mutable) = (plain(ident), mutability.is_some());
                let register = self.compute("Declare", quote!(name: #name, mutable: #mutable));
                self.scope.push(Variable { name: ident.clone(), register, mutable, is_closure: false, written: None });
            }
            _ => self.errors.unsupported(pattern, "this pattern without a value", "declare each variable by its name"),
        }
    }
}
