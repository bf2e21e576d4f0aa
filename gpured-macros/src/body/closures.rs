//! Closures inside a body. The writer repeats their steps wherever they are called.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::Expr;
use syn::visit::{self, Visit};

use super::control::Target;
use super::{Body, Done, Seen, Variable};
use crate::tokens::{mentions, private, same_hygiene};

impl Body<'_> {
    /// The type of its result goes to the slot `returns`, if there is one.
    pub(super) fn closure(&mut self, closure: &syn::ExprClosure, returns: Option<&Ident>) -> Done {
        self.closure_with(closure, returns, false)
    }

    /// That of `flat_map`, which may give an iterator. No variable can hold one, and that of any other closure could
    /// outlive the parameters that it refers to.
    pub(super) fn yielding_closure(&mut self, closure: &syn::ExprClosure) -> Done {
        let mut exits = Exits(false);
        exits.visit_expr(&closure.body);
        self.closure_with(closure, None, !exits.0)
    }

    /// With `is_direct` its result goes through no variable.
    fn closure_with(&mut self, closure: &syn::ExprClosure, returns: Option<&Ident>, is_direct: bool) -> Done {
        if let Some(keyword) = closure.asyncness {
            return self.refuse(keyword, "`async` code", "use a plain closure");
        }
        let variables = self.scope.len();
        let captured = self.captured(&closure.body, closure.capture.is_some());
        let (moved, borrowed) = if closure.capture.is_some() { (captured, Vec::new()) } else { (Vec::new(), captured) };
        let parameters: Vec<_> = closure.inputs.iter().map(|_| self.id()).collect();
        let outer_targets = std::mem::take(&mut self.targets);
        let (steps, (patterns, result, probe)) = self.nested(|body| {
            let (patterns, unpackings): (Vec<_>, TokenStream) =
                closure.inputs.iter().zip(&parameters).map(|(it, of)| body.irrefutable(it, *of)).unzip();
            if is_direct {
                let Done { register, probe, .. } = body.stored(&closure.body);
                return (patterns, register, quote!(#unpackings #probe));
            }
            let (result, label) = (body.result(), body.id());
            let outer_exit = body.exit.replace(Target::block(None, label, result));
            let probe = body.labelled(label, |body| body.assign_value(result, &closure.body));
            body.exit = outer_exit;
            let probe = returns.map_or(probe.clone(), |slot| quote!(#slot.see(#probe)));
            (patterns, result, quote!(#unpackings #probe))
        });
        self.targets = outer_targets;
        self.scope.truncate(variables);
        let (private, output) = (private(), &closure.output);
        let fields = quote! {
            closure: &#private::Closure {
                moved: &[#(#moved),*], borrowed: &[#(#borrowed),*], parameters: &[#(#parameters),*], body: #steps, result: #result
            }
        };
        // Each closure is borrow-checked on its own, so each needs its own `never`.
        let probe = quote!((|#(#patterns),*| #output { #private::never(); #probe }));
        Done::new(self.compute("Closure", fields), probe).seen(Seen::Opaque)
    }

    /// Gives a closure its own registers for the variables that it borrows, or if it `moves` them for those that could
    /// change. It lists the old and the new ones.
    fn captured(&mut self, body: &Expr, moves: bool) -> Vec<TokenStream> {
        let mut pairs = Vec::new();
        for at in 0..self.scope.len() {
            let variable @ Variable { name, register: from, mutable, is_closure, .. } = &self.scope[at].clone();
            let is_hidden = self.scope[at + 1..].iter().any(|later| same_hygiene(&later.name, name));
            if (*mutable || *is_closure || !moves) && !is_hidden && mentions(body, name) {
                let register = self.id();
                pairs.push(quote!((#from, #register)));
                self.scope.push(Variable { register, ..variable.clone() });
            }
        }
        pairs
    }
}

/// Finds what may leave a closure early.
struct Exits(bool);

impl Visit<'_> for Exits {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Return(_) | Expr::Try(_) => self.0 = true,
            Expr::Closure(_) => {}
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, _: &syn::Macro) {
        self.0 = true;
    }
}
