//! Unary and binary operators, which are calls of their traits' methods.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{BinOp, UnOp, spanned::Spanned};

use super::{Body, Done, Id, line, seen_by, slot_name, start};
use crate::operators::OPERATORS;
use crate::tokens::{generated, private_at};

impl Body<'_> {
    pub(super) fn unary(&mut self, unary: &syn::ExprUnary) -> Done {
        let (op, at) = (&unary.op, unary.op.span());
        let mut operand = self.value(&unary.expr);
        let slot = self.see(&mut operand, at);
        let names = if matches!(op, UnOp::Neg(_)) { ("Neg", "neg") } else { ("Not", "not") };
        let Done { register, probe, .. } = operand;
        // The tuple keeps the type that is expected of the result from being demanded of the operand.
        self.operate(names, [&slot, &slot], &[register], register, quote!(#op (#probe,).0), (at, at))
    }

    pub(super) fn binary(&mut self, binary: &syn::ExprBinary) -> Done {
        let (op, at, first) = (&binary.op, binary.op.span(), start(&binary.left));
        if matches!(op, BinOp::And(_) | BinOp::Or(_)) {
            return self.short_circuit(binary);
        }
        let symbol = op.to_token_stream().to_string();
        let Some(&(_, name, method)) = OPERATORS.iter().find(|(known, ..)| *known == symbol) else {
            return self.refuse(op, "this operator", "docs/language.md lists those that can");
        };
        if !name.ends_with("Assign") {
            let (mut left, mut right) = (self.value(&binary.left), self.value(&binary.right));
            let slots = [&self.see(&mut left, at), &self.see(&mut right, at)];
            let (operands, left, right) = ([left.register, right.register], left.probe, right.probe);
            return self.operate((name, method), slots, &operands, operands[0], quote!(#left #op #right), (at, first));
        }
        let (right_steps, mut right) = self.nested(|body| body.value(&binary.right));
        let (left_steps, Done { register: place, probe: left, .. }) =
            self.nested(|body| body.changed_place(&binary.left));
        let (left_slot, right_slot) = (slot_name(self.slot(), at), self.see(&mut right, at));
        // Rust evaluates the right side of a compound assignment first, but only if it knows both for primitives.
        let order = self.infer(at, quote!(constant(&(&(#left_slot, #right_slot)).are_primitive())));
        let swapped = self.compute("Constant", quote!(value: #order));
        self.step(quote!(Both { first: #left_steps, second: #right_steps, swapped: #swapped }));
        let slots = [&left_slot.to_token_stream(), &right_slot];
        let (operands, right) = ([self.read_through(place), right.register], right.probe);
        self.operate((name, method), slots, &operands, place, quote!(*#left_slot.place(#left) #op #right), (at, first))
    }

    fn operate(
        &mut self,
        (name, method): (&str, &str),
        [left, right]: [&TokenStream; 2],
        operands: &[Id],
        receiver: Id,
        probe: TokenStream,
        (at, first): (Span, Span),
    ) -> Done {
        let (result, private, name) = (self.slot(), private_at(generated(at)), Ident::new(name, generated(at)));
        let out = slot_name(result, at);
        let call = quote_spanned!(generated(at)=> operator::<#private::traits::#name, _, _, _>(#left, #right, #out));
        let callee = self.infer(at, call);
        seen_by(result, self.call_step(callee, method, operands, receiver, first), &probe, at)
    }

    pub(super) fn call_step(&mut self, callee: Id, name: &str, operands: &[Id], receiver: Id, at: Span) -> Id {
        let line = line(at);
        self.compute(
            "Call",
            quote!(callee: #callee, name: #name, operands: &[#(#operands),*], receiver: #receiver, line: #line),
        )
    }

    fn short_circuit(&mut self, binary: &syn::ExprBinary) -> Done {
        let Done { register: test, probe: left, .. } = self.value(&binary.left);
        let (result, op) = (self.result(), &binary.op);
        let (decides, right) = self.nested(|body| body.assign_value(result, &binary.right));
        let (settled, ()) = self.nested(|body| body.step(quote!(Assign { place: #result, value: #test })));
        let (then, otherwise) = if matches!(op, BinOp::And(_)) { (decides, settled) } else { (settled, decides) };
        self.step(quote!(If { test: #test, then: #then, otherwise: #otherwise }));
        Done::new(result, quote!((#left #op #right)))
    }
}
