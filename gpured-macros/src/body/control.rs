//! Branches, loops and jumps.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{BinOp, Block, Expr, Label, Lifetime, Pat, spanned::Spanned};

use super::{Body, Done, Id, UNIT};
use crate::tokens::{generated, hidden, private_at, same_hygiene};

/// A loop or a labelled block.
#[derive(Clone)]
pub(super) struct Target {
    name: Option<Lifetime>,
    /// The labels of the blocks that `break` and `continue` leave.
    end: Id,
    round: Option<Id>,
    /// The variable for the value of a `break`.
    result: Option<Id>,
}

impl Target {
    pub fn block(name: Option<Lifetime>, end: Id, result: Id) -> Self {
        Self { name, end, round: None, result: Some(result) }
    }
}

/// The parts of `a && let b = c && d`, or the whole if it has no `let`.
fn conditions(expr: &Expr) -> Vec<&Expr> {
    fn chain(expr: &Expr) -> Vec<&Expr> {
        match expr {
            Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => [chain(&both.left), vec![&*both.right]].concat(),
            _ => vec![expr],
        }
    }
    let chain = chain(expr);
    if chain.iter().any(|part| matches!(part, Expr::Let(_))) { chain } else { vec![expr] }
}

impl Body<'_> {
    /// A variable for the value of branches.
    pub(super) fn result(&mut self) -> Id {
        self.compute("Declare", quote!(name: "result", mutable: false))
    }

    pub(super) fn assign_value(&mut self, place: Id, expr: &Expr) -> TokenStream {
        let Done { register, probe, .. } = self.stored(expr);
        self.step(quote!(Assign { place: #place, value: #register }));
        probe
    }

    fn assign_block(&mut self, place: Id, block: &Block) -> TokenStream {
        let Done { register, probe, .. } = self.block(block, true);
        self.step(quote!(Assign { place: #place, value: #register }));
        probe
    }

    /// Puts the steps of `inside` in a block that a `Break` can leave.
    pub(super) fn labelled<T>(&mut self, label: Id, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (steps, outcome) = self.nested(inside);
        self.step(quote!(Block { label: #label, body: #steps }));
        outcome
    }

    /// Takes the steps of `then` if all conditions hold. Gives the conditions' probes, and that of `then`.
    fn when(
        &mut self,
        conditions: &[&Expr],
        then: &mut dyn FnMut(&mut Self) -> TokenStream,
    ) -> (Vec<TokenStream>, TokenStream) {
        let Some((first, rest)) = conditions.split_first() else { return (Vec::new(), then(self)) };
        let (test, probe, matched) = if let Expr::Let(binding) = first {
            let mut scrutinee = self.place(&binding.expr);
            let (pattern, test, matched) = self.refutable(&binding.pat, &mut scrutinee);
            let (keyword, probe) = (binding.let_token, scrutinee.probe);
            (test, quote!(#keyword #pattern = #probe), matched)
        } else {
            let Done { register, probe, .. } = self.value(first);
            (register, probe, Default::default())
        };
        let (steps, (mut probes, inner)) = self.nested(|body| {
            body.bind(matched);
            body.when(rest, then)
        });
        self.step(quote!(If { test: #test, then: #steps, otherwise: &[] }));
        probes.insert(0, probe);
        (probes, inner)
    }

    pub(super) fn block_expression(&mut self, block: &syn::ExprBlock) -> Done {
        let Some(label) = &block.label else {
            let Done { register, probe, .. } = self.block(&block.block, false);
            return Done::new(register, quote!((#probe)));
        };
        let (result, end) = (self.result(), self.id());
        self.targets.push(Target::block(Some(label.name.clone()), end, result));
        let probe = self.labelled(end, |body| body.assign_block(result, &block.block));
        self.targets.pop();
        Done::new(result, quote!((#label #probe)))
    }

    pub(super) fn if_else(&mut self, branch: &syn::ExprIf) -> Done {
        let (result, conditions) = (self.result(), conditions(&branch.cond));
        let otherwise = |body: &mut Self| match &branch.else_branch {
            Some((_, expr)) => {
                let probe = match &**expr {
                    Expr::Block(block) => body.assign_block(result, &block.block),
                    _ => body.assign_value(result, expr),
                };
                quote!(else { #probe })
            }
            None => {
                body.step(quote!(Assign { place: #result, value: #UNIT }));
                quote!()
            }
        };
        if !conditions.iter().any(|condition| matches!(condition, Expr::Let(_))) {
            let Done { register: test, probe: condition, .. } = self.value(&branch.cond);
            let (then_steps, then) = self.nested(|body| body.assign_block(result, &branch.then_branch));
            let (else_steps, otherwise) = self.nested(otherwise);
            self.step(quote!(If { test: #test, then: #then_steps, otherwise: #else_steps }));
            return Done::new(result, quote!((if #condition #then #otherwise)));
        }
        let end = self.id();
        self.labelled(end, |body| {
            let (conditions, then) = body.when(&conditions, &mut |body| {
                let probe = body.assign_block(result, &branch.then_branch);
                body.step(quote!(Break { label: #end }));
                probe
            });
            let otherwise = otherwise(body);
            Done::new(result, quote!((if #(#conditions)&&* #then #otherwise)))
        })
    }

    pub(super) fn match_arms(&mut self, cases: &syn::ExprMatch) -> Done {
        let mut of = self.place(&cases.expr);
        let (result, end) = (self.result(), self.id());
        let arms = self.labelled(end, |body| {
            let is_last = |position| position + 1 == cases.arms.len();
            let arms: Vec<_> = cases
                .arms
                .iter()
                .enumerate()
                .map(|(at, arm)| body.arm(arm, &mut of, (result, end), is_last(at)))
                .collect();
            body.step(quote!(Unreachable));
            arms
        });
        let probe = of.probe;
        Done::new(result, quote!((match #probe { #(#arms)* })))
    }

    fn arm(&mut self, arm: &syn::Arm, of: &mut Done, (result, end): (Id, Id), is_last: bool) -> TokenStream {
        let (pattern, guard) = match &arm.pat {
            Pat::Guard(guarded) => (&*guarded.pat, conditions(&guarded.guard)),
            pattern => (pattern, Vec::new()),
        };
        let (probe, test, matched) = self.refutable(pattern, of);
        if matched.binds_alternatives && !guard.is_empty() {
            self.errors.unsupported(pattern, "a guard on alternatives that bind variables", "write an arm for each");
        }
        // The match is exhaustive, so what gets as far as the last arm fits it.
        let test = if is_last && guard.is_empty() { self.join(false, &[]) } else { test };
        let ways = (!guard.is_empty() && !matched.choices.is_empty()).then(|| self.ways(test, &matched.choices));
        let (steps, (guard, value)) = self.nested(|body| {
            body.bind(matched);
            body.when(&guard, &mut |body| {
                let value = body.assign_value(result, &arm.body);
                body.step(quote!(Break { label: #end }));
                value
            })
        });
        self.step(match ways {
            Some(ways) => quote!(Attempts { ways: #ways, body: #steps }),
            None => quote!(If { test: #test, then: #steps, otherwise: &[] }),
        });
        let keyword = (!guard.is_empty()).then(|| quote!(if));
        quote!(#probe #keyword #(#guard)&&* => #value,)
    }

    /// Lays out a loop. `round` gets the labels that leave the loop and the round, and `step` the steps of a round.
    fn repeat<T>(
        &mut self,
        (label, result): (Option<&Label>, Option<Id>),
        step: impl FnOnce(TokenStream) -> TokenStream,
        round: impl FnOnce(&mut Self, Id, Id) -> T,
    ) -> T {
        let (end, next) = (self.id(), self.id());
        self.targets.push(Target { name: label.map(|label| label.name.clone()), end, round: Some(next), result });
        let outcome = self.labelled(end, |body| {
            let (steps, outcome) = body.nested(|body| body.labelled(next, |body| round(body, end, next)));
            body.step(step(steps));
            outcome
        });
        self.targets.pop();
        outcome
    }

    pub(super) fn endless_loop(&mut self, syn::ExprLoop { label, body: block, .. }: &syn::ExprLoop) -> Done {
        let result = self.result();
        let step = |steps| quote!(Loop { body: #steps });
        let block = self.repeat((label.as_ref(), Some(result)), step, |body, _, _| body.block(block, false).probe);
        Done::new(result, quote!((#label loop #block)))
    }

    pub(super) fn while_loop(&mut self, syn::ExprWhile { label, cond, body: block, .. }: &syn::ExprWhile) -> Done {
        let step = |steps| quote!(Loop { body: #steps });
        let (conditions, block) = self.repeat((label.as_ref(), None), step, |body, end, next| {
            let probes = body.when(&conditions(cond), &mut |body| {
                let probe = body.block(block, false).probe;
                body.step(quote!(Break { label: #next }));
                probe
            });
            body.step(quote!(Break { label: #end }));
            probes
        });
        Done::new(UNIT, quote!((#label while #(#conditions)&&* #block)))
    }

    pub(super) fn for_loop(
        &mut self,
        syn::ExprForLoop { label, pat, expr, body: block, .. }: &syn::ExprForLoop,
    ) -> Done {
        let (mut items, at) = (self.value(expr), expr.span());
        let (slot, private) = (self.see(&mut items, at), private_at(generated(at)));
        self.infer(at, quote_spanned!(generated(at)=> supports::<#private::traits::Iterable, _>(#slot)));
        let (Done { register: over, probe: items, .. }, item) = (items, self.id());
        let step = |steps| quote!(For { item: #item, over: #over, body: #steps });
        let ((pattern, unpacking), block) = self.repeat((label.as_ref(), None), step, |body, _, _| {
            (body.irrefutable(pat, item), body.block(block, false).probe)
        });
        Done::new(UNIT, quote!((#label for #pattern in #items { #unpacking #block })))
    }

    /// rustc reports a jump that has no target.
    fn target(&self, label: Option<&Lifetime>) -> Option<Target> {
        let fits = |target: &&Target| match (label, &target.name) {
            (Some(label), Some(name)) => same_hygiene(&label.ident, &name.ident),
            (Some(_), None) => false,
            (None, _) => target.round.is_some(),
        };
        self.targets.iter().rfind(fits).cloned()
    }

    /// Leaves a target with a value, and gives the value's probe.
    fn leave(&mut self, target: Option<Target>, value: Option<&Expr>) -> Option<TokenStream> {
        let (register, probe) = value.map(|value| self.stored(value)).map(|done| (done.register, done.probe)).unzip();
        let (Target { end, result, .. }, value) = (target?, register.unwrap_or(UNIT));
        if let Some(result) = result {
            self.step(quote!(Assign { place: #result, value: #value }));
        }
        self.step(quote!(Break { label: #end }));
        probe
    }

    pub(super) fn break_out(&mut self, syn::ExprBreak { break_token, label, expr, .. }: &syn::ExprBreak) -> Done {
        let value = self.leave(self.target(label.as_ref()), expr.as_deref());
        Done::new(UNIT, quote!((#break_token #label #value)))
    }

    pub(super) fn next_round(&mut self, syn::ExprContinue { continue_token, label, .. }: &syn::ExprContinue) -> Done {
        if let Some(round) = self.target(label.as_ref()).and_then(|target| target.round) {
            self.step(quote!(Break { label: #round }));
        }
        Done::new(UNIT, quote!((#continue_token #label)))
    }

    pub(super) fn early_return(&mut self, jump: &syn::ExprReturn) -> Done {
        let value = if self.exit.is_some() {
            self.leave(self.exit.clone(), jump.expr.as_deref())
        } else {
            let done = jump.expr.as_deref().map(|value| self.value(value));
            let register = done.as_ref().map_or(UNIT, |done| done.register);
            self.step(if self.returns_place {
                quote!(Lend { place: #register })
            } else {
                quote!(Return { value: #register })
            });
            done.map(|done| done.probe)
        };
        Done::new(UNIT, quote!((return #value)))
    }

    pub(super) fn question_mark(&mut self, attempt: &syn::ExprTry) -> Done {
        let (expr, value, at) = (&attempt.expr, hidden("__held"), generated(attempt.question_token.span));
        let private = private_at(at);
        self.desugared(quote_spanned! {at=>
            match #private::attempt::outcome(#expr) {
                ::core::result::Result::Ok(#value) => #value,
                ::core::result::Result::Err(#value) => return #private::attempt::failure(#value),
            }
        })
    }

    /// Translates what a construct stands for.
    pub(super) fn desugared(&mut self, tokens: TokenStream) -> Done {
        match self.errors.keep(syn::parse2(tokens)) {
            Some(expr) => self.value(&expr),
            None => Done::new(UNIT, quote!(())),
        }
    }
}
