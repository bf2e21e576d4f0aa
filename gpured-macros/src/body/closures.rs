//! Closures inside a body. The writer repeats their steps wherever they are called.

use quote::quote;
use syn::Expr;

use super::control::Target;
use super::{Body, Done, Seen, Variable};
use crate::tokens::{mentions, plain, private};

impl Body<'_> {
    pub(super) fn closure(&mut self, closure: &syn::ExprClosure) -> Done {
        if let Some(keyword) = closure.asyncness {
            return self.refuse(keyword, "`async` code", "use a plain closure");
        }
        let variables = self.scope.len();
        if closure.capture.is_some() {
            self.copy_moved(&closure.body);
        }
        let parameters: Vec<_> = closure.inputs.iter().map(|_| self.id()).collect();
        let outer_targets = std::mem::take(&mut self.targets);
        let (steps, (patterns, result, witness)) = self.nested(|body| {
            let patterns: Vec<_> =
                closure.inputs.iter().zip(&parameters).map(|(it, of)| body.irrefutable(it, *of)).collect();
            let (result, label) = (body.result(), body.id());
            let outer_exit = body.exit.replace(Target::block(None, label, result));
            let witness = body.labelled(label, |body| body.assign_value(result, &closure.body));
            body.exit = outer_exit;
            (patterns, result, witness)
        });
        self.targets = outer_targets;
        self.scope.truncate(variables);
        let (private, output) = (private(), &closure.output);
        let fields =
            quote!(closure: &#private::Closure { parameters: &[#(#parameters),*], body: #steps, result: #result });
        // Each closure is borrow-checked on its own, so each needs its own `never`.
        let witness = quote!((|#(#patterns),*| #output { #private::never(); #witness }));
        Done { register: self.compute("Closure", fields), witness, seen: Seen::Opaque }
    }

    /// Gives a `move` closure its own copies of the variables that could change.
    fn copy_moved(&mut self, body: &Expr) {
        let moved = self.scope.iter().filter(|variable| variable.mutable && mentions(body, &variable.name));
        let moved: Vec<_> = moved.map(|it| (it.name.clone(), it.register, it.is_closure)).collect();
        let first_copy = self.scope.len();
        for (name, from, is_closure) in moved {
            // A later binding of the same name hides this one.
            if self.scope[..first_copy]
                .iter()
                .rfind(|it| crate::tokens::same_hygiene(&it.name, &name))
                .is_some_and(|it| it.register == from)
            {
                let hint = plain(&name);
                let register = self.compute("Bind", quote!(from: #from, name: #hint, mutable: true));
                self.scope.push(Variable { name, register, mutable: true, is_closure });
            }
        }
    }
}
