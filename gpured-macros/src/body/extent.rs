//! Gives a probe the place in the source of the expression that it copies.
//!
//! A mistake in the user's code is one in its probe too. rustc prints it once only if both errors agree to the byte.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, spanned::Spanned};

/// Stable Rust cannot join spans, but rustc joins those of an expression's first and last tokens.
#[derive(Clone, Copy)]
pub struct Extent {
    first: Span,
    last: Span,
}

/// Where Rust reports a panic in an operator or an index: at the first token of the whole expression.
pub fn start(expr: &Expr) -> Span {
    match expr {
        // These chains are long, and printing each link would take quadratic time.
        Expr::Binary(binary) => start(&binary.left),
        Expr::MethodCall(call) => start(&call.receiver),
        _ => expr.span(),
    }
}

fn end(expr: &Expr) -> Span {
    match expr {
        Expr::Binary(binary) => end(&binary.right),
        Expr::MethodCall(call) => call.paren_token.span.close(),
        Expr::Call(call) => call.paren_token.span.close(),
        Expr::Paren(inner) => inner.paren_token.span.close(),
        _ => expr.to_token_stream().into_iter().last().map_or(Span::call_site(), |last| last.span()),
    }
}

impl Extent {
    pub fn of(expr: &Expr) -> Self {
        Self { first: start(expr), last: end(expr) }
    }

    /// `call` is a path and its arguments.
    pub fn cover(self, call: TokenStream) -> TokenStream {
        let mut trees: Vec<TokenTree> = call.into_iter().collect();
        trees.iter_mut().for_each(|tree| tree.set_span(self.first));
        trees.last_mut().into_iter().for_each(|arguments| arguments.set_span(self.last));
        trees.into_iter().collect()
    }
}
