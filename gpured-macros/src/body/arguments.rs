//! The arguments of a call, of which the last may be a function.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Lit, parse_quote};

use super::{Body, Done, Id, Seen, slot_name};
use crate::tokens::{bare, hidden, is_capitalized, last_name, mentions, plain};

/// Built-in methods whose last argument is a function or a constructor, and how many parameters that has.
const MAPPING: [(&str, usize); 3] = [
    ("unwrap_or_else or_else", 0),
    ("map map_or map_or_else and_then filter is_some_and is_none_or all any for_each from_fn", 1),
    ("fold", 2),
];

/// The same for names that users' own methods may well have, with a variant or a capture for their argument.
const TESTING: [(&str, usize); 3] = [
    ("ok_or_else", 0),
    (
        "map_err is_ok_and is_err_and filter_map flat_map take_while skip_while map_while position find find_map partition_point \
         binary_search_by min_by_key max_by_key sort_by_key sort_unstable_by_key binary_search_by_key",
        1,
    ),
    ("try_fold reduce min_by max_by sort_by sort_unstable_by", 2),
];

/// Those of them that are plain words.
const COMMON_NAMES: [&str; 3] = ["find", "position", "reduce"];

/// Whether a call of `name` on `receiver` looks like that of a standard method. A lower-case path may name a constant too.
pub(super) fn looks_standard(name: &Ident, receiver: &Expr) -> bool {
    !COMMON_NAMES.iter().any(|common| name == common) || matches!(bare(receiver), Expr::MethodCall(_) | Expr::Range(_))
}

fn arity_in(table: &[(&str, usize)], name: &Ident) -> Option<usize> {
    table.iter().find(|(names, _)| names.split(' ').any(|known| name == known)).map(|&(_, arity)| arity)
}

/// Translated arguments.
#[derive(Default)]
pub(super) struct Arguments {
    pub registers: Vec<Id>,
    /// A closure's has `()`, or if it makes keys their type.
    pub slots: Vec<TokenStream>,
    pub probes: Vec<TokenStream>,
}

impl Body<'_> {
    pub(super) fn arguments<'e>(
        &mut self,
        name: &Ident,
        looks_standard: bool,
        exprs: impl Iterator<Item = &'e Expr>,
    ) -> Arguments {
        let (mut arguments, exprs) = (Arguments::default(), exprs.collect::<Vec<_>>());
        for (position, &expr) in exprs.iter().enumerate() {
            let is_last = position + 1 == exprs.len();
            let makes_keys = is_last && plain(name).ends_with("_by_key");
            let wrapped = self.as_closure(name, expr, makes_keys, looks_standard).filter(|_| is_last);
            let (mut keys, expr) = (None, wrapped.as_ref().unwrap_or(expr));
            let mut done = match bare(expr) {
                Expr::Closure(closure) if makes_keys => {
                    keys = Some(slot_name(self.slot(), name.span()));
                    self.closure(closure, keys.as_ref())
                }
                Expr::Closure(closure) if name == "flat_map" => self.yielding_closure(closure),
                Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) if name == "expect" => {
                    Done::new(self.compute("Message", quote!(text: #text)), quote!(#text)).seen(Seen::Opaque)
                }
                _ => self.value(expr),
            };
            arguments.slots.push(keys.map_or_else(|| self.see(&mut done, name.span()), ToTokens::into_token_stream));
            // A variable is not read, and a later argument may assign through it.
            if let Expr::Path(path) = bare(expr)
                && path.path.get_ident().is_some_and(|it| exprs[position + 1..].iter().any(|later| mentions(later, it)))
            {
                done.register = self.view(expr, done.register, false);
            }
            arguments.registers.push(done.register);
            arguments.probes.push(done.probe);
        }
        arguments
    }

    /// A closure that calls `argument`, if that is a path in the place of a function of the method `name`.
    fn as_closure(&self, name: &Ident, argument: &Expr, makes_keys: bool, looks_standard: bool) -> Option<Expr> {
        let Expr::Path(path) = bare(argument) else { return None };
        let (last, may_be_captured) =
            (&path.path.segments.last()?.ident, self.captures.is_some() && path.path.get_ident().is_some());
        let is_of_a_float = ["f32", "f64"].iter().any(|float| path.path.segments[0].ident == float);
        let arity = match self.variable(path) {
            Some(variable) => (variable.is_closure && makes_keys).then_some(1),
            None if !last_name(&path.path).contains(char::is_lowercase) => None,
            None if is_capitalized(last) || may_be_captured || !(looks_standard || is_of_a_float) => {
                arity_in(&MAPPING, name)
            }
            None => arity_in(&MAPPING, name).or(arity_in(&TESTING, name)),
        }?;
        let parameters: Vec<_> = (0..arity).map(|position| hidden(&format!("__argument{position}"))).collect();
        // Passing a closure copies what it owns.
        let moves = self.variable(path).map(|_| quote!(move));
        Some(parse_quote!(#moves |#(#parameters),*| #path(#(#parameters),*)))
    }
}
