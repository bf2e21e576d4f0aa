//! The macros of `std` that a pure function may use.

use proc_macro2::Span;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Lit, Macro, Pat, Token, punctuated::Punctuated, spanned::Spanned, visit::Visit};

use super::{Body, Checker, Done, UNIT, line};
use crate::tokens::{bare, generated, last_name, namesake_check, private, with_remedy};

/// The format string of a panic. The device does not fill it in.
fn message(argument: Option<&Expr>) -> Option<String> {
    match argument.map(bare) {
        Some(Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. })) => Some(text.value()),
        _ => None,
    }
}

impl Body<'_> {
    pub(super) fn invocation(&mut self, invocation: &Macro) -> Done {
        let (name, at) = (last_name(&invocation.path), invocation.path.span());
        let (name, debug_only) = name
            .strip_prefix("debug_")
            .filter(|name| name.starts_with("assert"))
            .map_or((name.as_str(), false), |name| (name, true));
        let default_message = match name {
            "assert" | "assert_eq" | "assert_ne" => "assertion failed",
            "panic" => "explicit panic",
            "unreachable" => "internal error: entered unreachable code",
            "unimplemented" => "not implemented",
            "todo" => "not yet implemented",
            "matches" => return self.matches(invocation),
            "cfg" => return self.constant(invocation, at),
            "vec" => return self.refuse(invocation, "a type that allocates", "use an array"),
            "format" | "print" | "println" | "eprint" | "eprintln" | "dbg" | "write" | "writeln" => {
                return self.refuse(
                    &invocation.path,
                    "formatting or printing",
                    "return the value, and print it on the host",
                );
            }
            _ => {
                return self.refuse(
                    &invocation.path,
                    "this macro",
                    "make it a `#[device]` function, or have it expand to the whole function with its attribute",
                );
            }
        };
        self.check_macro(invocation);
        let arguments = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(invocation.tokens.clone());
        let Some(arguments) = self.errors.keep(arguments) else { return Done::new(UNIT, quote!(())) };
        let arguments: Vec<_> = arguments.into_iter().collect();
        let (condition, rest) = match (name, &arguments[..]) {
            ("assert", [condition, rest @ ..]) => (quote!(#condition), rest),
            ("assert_eq", [left, right, rest @ ..]) => (quote_spanned!(at=> (#left) == (#right)), rest),
            ("assert_ne", [left, right, rest @ ..]) => (quote_spanned!(at=> !((#left) == (#right))), rest),
            _ => return self.panic(&message(arguments.first()).unwrap_or(default_message.into()), at),
        };
        arguments[..arguments.len() - rest.len()].iter().for_each(|argument| Checker(self.errors).visit_expr(argument));
        let written = arguments[..arguments.len() - rest.len()].iter().map(|it| it.to_token_stream().to_string());
        let written = written.collect::<Vec<_>>().join(if name == "assert_eq" { " == " } else { " != " });
        let message = message(rest.first()).unwrap_or(format!("{default_message}: {written}"));
        let skipped = debug_only.then(|| quote!(!::core::cfg!(debug_assertions) ||));
        let Done { register: test, probe, .. } = self.desugared(quote!(#skipped (#condition)));
        let (otherwise, _) = self.nested(|body| body.panic(&message, at));
        self.step(quote!(If { test: #test, then: &[], otherwise: #otherwise }));
        Done::new(UNIT, quote!((if #probe {})))
    }

    /// Proves that the macro is that of `std`.
    fn check_macro(&mut self, Macro { path, tokens, .. }: &Macro) {
        let check = match path.segments.last() {
            // `core` and `std` each have their own, so this proves only that it never returns.
            Some(last) if last.ident == "panic" => {
                let message = (!tokens.is_empty()).then(|| quote!(""));
                let check = quote_spanned!(generated(last.ident.span())=> const _: fn() -> ! = || #path!(#message););
                with_remedy(&last.ident, check)
            }
            _ => namesake_check(path),
        };
        let text = check.to_string();
        if !self.macros.contains(&text) {
            self.macros.push(text);
            self.checks.push(check);
        }
    }

    fn panic(&mut self, message: &str, at: Span) -> Done {
        let (line, private) = (line(at), private());
        self.step(quote!(Panic { message: #message, line: #line }));
        Done::new(UNIT, quote!(#private::never()))
    }

    fn matches(&mut self, invocation: &Macro) -> Done {
        self.check_macro(invocation);
        let parse = |input: ParseStream| {
            let (expr, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
            input.parse::<Option<Token![,]>>()?;
            let (guard, at) = (guard.map(|guard| quote!(if #guard)), generated(invocation.path.span()));
            Ok(quote_spanned!(at=> match (#expr) { #pattern #guard => true, _ => false }))
        };
        let tokens = self.errors.keep(parse.parse2(invocation.tokens.clone()));
        self.desugared(tokens.unwrap_or(quote!(())))
    }
}
