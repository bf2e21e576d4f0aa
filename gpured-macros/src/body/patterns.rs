//! Patterns: the tests that they make, and the variables that they bind.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Lit, Pat, RangeLimits, Token, Type, UnOp, punctuated::Punctuated, spanned::Spanned};

use super::expr::{front, part};
use super::{Body, Done, Id, Variable, probe_name};
use crate::tokens::{bare, hidden, is_capitalized, last_name, plain, private, same_hygiene};
use crate::types::bare_type;

/// What a pattern found. Its variables are bound only once its tests have passed.
#[derive(Default)]
pub(super) struct Matched {
    /// Those of the patterns around an alternative, without which its parts may not exist.
    outer_tests: Vec<Id>,
    tests: Vec<Id>,
    bindings: Vec<Binding>,
    pub binds_alternatives: bool,
    /// Those of each pattern with `|` in it.
    pub choices: Vec<Vec<Alternative>>,
}

pub(super) struct Alternative {
    test: Id,
    choices: Vec<Vec<Alternative>>,
}

struct Binding {
    name: Ident,
    from: Id,
    by_ref: bool,
    mutable: bool,
}

/// The `Part` of each entry in a list, or `None` for the `..` in it.
pub(super) fn positions(is_rest: &[bool]) -> Vec<Option<TokenStream>> {
    let (private, rest) = (private(), is_rest.iter().position(|&is_rest| is_rest));
    let position = |at| match rest {
        _ if is_rest[at] => None,
        Some(rest) if at > rest => {
            let from_last = Id(is_rest.len() - 1 - at);
            Some(quote!(#private::Part::Back(#from_last)))
        }
        _ => Some(front(at)),
    };
    (0..is_rest.len()).map(position).collect()
}

fn binds_by_reference(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Ident(syn::PatIdent { by_ref: Some(_), .. }))
}

fn digits(expr: &Expr) -> Option<String> {
    match bare(expr) {
        Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) => Some(format!("-{}", digits(expr)?)),
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(number) => Some(number.base10_digits().into()),
            Lit::Float(number) => Some(number.base10_digits().into()),
            Lit::Bool(flag) => Some(flag.value.to_string()),
            Lit::Byte(byte) => Some(byte.value().to_string()),
            Lit::Char(letter) => Some(u32::from(letter.value()).to_string()),
            _ => None,
        },
        _ => None,
    }
}

impl Body<'_> {
    /// Binds a pattern that always fits, and gives its probe and any statement that must follow that.
    pub(super) fn irrefutable(&mut self, pattern: &Pat, of: Id) -> (Pat, TokenStream) {
        let (mut probe, mut matched) = (pattern.clone(), Matched::default());
        self.pattern(&mut probe, of, false, &mut matched);
        let binds_alternatives = matched.binds_alternatives;
        self.bind(matched);
        if let Pat::Type(typed) = pattern {
            self.note_types(&typed.pat, &typed.ty);
        }
        // Only a variable's choice among alternatives depends on which variant is which.
        if !binds_alternatives {
            return (probe, quote!());
        }
        let (id, mut whole) = (self.id(), probe);
        let variable = hidden(&format!("__whole{}", id.0));
        let untyped = if let Pat::Type(typed) = &mut whole { &mut *typed.pat } else { &mut whole };
        let parts = std::mem::replace(untyped, Pat::Verbatim(quote!(#variable)));
        let mut scrutinee = Done::new(of, quote!(#variable));
        self.check_variants(if let Pat::Type(typed) = pattern { &typed.pat } else { pattern }, &mut scrutinee);
        let value = scrutinee.probe;
        (whole, quote!(let (#parts) = #value;))
    }

    /// Records the types of the variables that a pattern of type `ty` has just bound.
    pub(super) fn note_types(&mut self, pattern: &Pat, ty: &Type) {
        match (pattern, bare_type(ty)) {
            (Pat::Ident(syn::PatIdent { by_ref: None, ident, .. }), _) => {
                if let Some(variable) = self.scope.iter_mut().rfind(|it| same_hygiene(&it.name, ident)) {
                    variable.written = Some(ty.clone());
                }
            }
            (Pat::Tuple(parts), Type::Tuple(types)) if parts.elems.len() == types.elems.len() => {
                parts.elems.iter().zip(&types.elems).for_each(|(part, ty)| self.note_types(part, ty));
            }
            _ => {}
        }
    }

    /// Gives a pattern's probe, the register of its test, and what to bind if that holds.
    pub(super) fn refutable(&mut self, pattern: &Pat, of: &mut Done) -> (Pat, Id, Matched) {
        let (mut probe, mut matched) = (pattern.clone(), Matched::default());
        self.pattern(&mut probe, of.register, true, &mut matched);
        self.check_variants(pattern, of);
        (probe, self.join(false, &matched.tests), matched)
    }

    pub(super) fn bind(&mut self, matched: Matched) {
        for Binding { name, from, by_ref, mutable } in matched.bindings {
            let hint = plain(&name);
            let register = match (by_ref, mutable) {
                (true, true) => self.compute("Borrow", quote!(from: #from)),
                (true, false) => self.read_through(from),
                (false, _) => self.compute("Bind", quote!(from: #from, name: #hint, mutable: #mutable)),
            };
            self.scope.push(Variable { name, register, mutable: mutable && !by_ref, is_closure: false, written: None });
        }
    }

    pub(super) fn join(&mut self, any: bool, tests: &[Id]) -> Id {
        self.compute("Join", quote!(any: #any, tests: &[#(#tests),*]))
    }

    /// In how many ways a pattern with this `test` and these `choices` matches.
    pub(super) fn ways(&mut self, test: Id, choices: &[Vec<Alternative>]) -> Id {
        let of_choice = |choice: &Vec<Alternative>| choice.iter().map(|it| self.ways(it.test, &it.choices)).collect();
        let choices: Vec<Vec<_>> = choices.iter().map(of_choice).collect();
        self.compute("Ways", quote!(test: #test, choices: &[#(&[#(#choices),*]),*]))
    }

    fn test(&mut self, of: Id, relation: &str, pattern: TokenStream) -> Id {
        let private = private();
        self.compute("Test", quote!(of: #of, relation: #relation, pattern: #private::Pattern::#pattern))
    }

    /// Compares with a literal, a constant or a variant without fields.
    fn compare(&mut self, of: Id, relation: &str, with: &Expr) -> Id {
        let pattern = match (bare(with), digits(with)) {
            (_, Some(digits)) => quote!(Literal(#digits)),
            // A variant is found by its name, since alone it might leave its enum's parameters unknown.
            (Expr::Path(path), _) if relation == "==" && last_name(&path.path).contains(char::is_lowercase) => {
                let name = last_name(&path.path);
                quote!(Variant(#name))
            }
            (Expr::Path(path), _) => {
                let (index, _) = self.hoist(path, path.span());
                quote!(Constant(#index))
            }
            _ => return self.refuse(with, "this pattern", "match on numbers, bytes or constants").register,
        };
        self.test(of, relation, pattern)
    }

    /// Turns `pattern` into its probe on the way.
    fn pattern(&mut self, pattern: &mut Pat, of: Id, refutable: bool, matched: &mut Matched) {
        match pattern {
            Pat::Wild(_) => {}
            Pat::Paren(inner) => self.pattern(&mut inner.pat, of, refutable, matched),
            Pat::Type(syn::PatType { pat, ty, .. }) => {
                // A `&mut` may be coerced here.
                let is_shared = matches!(bare_type(ty), Type::Reference(syn::TypeReference { mutability: None, .. }));
                let of = if is_shared && !binds_by_reference(pat) { self.read_through(of) } else { of };
                self.pattern(pat, of, refutable, matched)
            }
            Pat::Reference(reference) => {
                let target = self.compute("Deref", quote!(from: #of, ty: ::core::option::Option::None));
                self.pattern(&mut reference.pat, target, refutable, matched);
            }
            Pat::Ident(binding) => self.name(binding, of, refutable, matched),
            Pat::Lit(literal) => matched.tests.push(self.compare(of, "==", &Expr::Lit(literal.clone()))),
            Pat::Path(path) => matched.tests.push(self.compare(of, "==", &Expr::Path(path.clone()))),
            Pat::Range(range) => {
                let below = if matches!(range.limits, RangeLimits::Closed(_)) { "<=" } else { "<" };
                for (relation, end) in [(">=", &range.start), (below, &range.end)] {
                    matched.tests.extend(end.as_ref().map(|end| self.compare(of, relation, end)));
                }
            }
            Pat::Tuple(tuple) => self.list(&mut tuple.elems, "", of, refutable, matched),
            Pat::Slice(syn::PatSlice { elems, .. }) => {
                let items = Id(elems.iter().filter(|part| !matches!(part, Pat::Rest(_))).count());
                let relation = if items.0 == elems.len() { "==" } else { ">=" };
                matched.tests.push(self.test(of, relation, quote!(Length(#items))));
                self.list(elems, "", of, refutable, matched);
            }
            Pat::TupleStruct(tuple) => {
                let variant = last_name(&tuple.path);
                matched.tests.push(self.test(of, "", quote!(Variant(#variant))));
                self.list(&mut tuple.elems, &variant, of, refutable, matched);
            }
            Pat::Struct(record) => {
                let variant = last_name(&record.path);
                matched.tests.push(self.test(of, "", quote!(Variant(#variant))));
                for field in &mut record.fields {
                    let part = part(&field.member);
                    let value = self.compute("Part", quote!(of: #of, variant: #variant, part: #part));
                    field.colon_token.get_or_insert_default();
                    self.pattern(&mut field.pat, value, refutable, matched);
                }
            }
            Pat::Or(alternatives) => self.alternatives(alternatives, of, matched),
            _ => self.errors.unsupported(pattern, "this pattern", "docs/language.md lists those that can"),
        }
    }

    fn name(&mut self, binding: &mut syn::PatIdent, of: Id, refutable: bool, matched: &mut Matched) {
        let (name, by_ref, mutable) = (binding.ident.clone(), binding.by_ref.is_some(), binding.mutability.is_some());
        if refutable && is_capitalized(&name) && !by_ref && !mutable && binding.subpat.is_none() {
            let path = syn::ExprPath { attrs: Vec::new(), qself: None, path: name.into() };
            return matched.tests.push(self.compare(of, "==", &Expr::Path(path)));
        }
        binding.ident = probe_name(&name);
        matched.bindings.push(Binding { name, from: of, by_ref, mutable });
        match &mut binding.subpat {
            Some((_, inner)) => self.pattern(inner, of, refutable, matched),
            // `name @ _` fails to compile if `name` is really a constant.
            None if refutable => binding.subpat = Some((Default::default(), Box::new(Pat::Verbatim(quote!(_))))),
            None => {}
        }
    }

    fn list(
        &mut self,
        parts: &mut Punctuated<Pat, Token![,]>,
        variant: &str,
        of: Id,
        refutable: bool,
        matched: &mut Matched,
    ) {
        let positions = positions(&parts.iter().map(|part| matches!(part, Pat::Rest(_))).collect::<Vec<_>>());
        for (pattern, part) in parts.iter_mut().zip(positions) {
            if matches!(pattern, Pat::Ident(syn::PatIdent { subpat: Some((_, rest)), .. }) if matches!(**rest, Pat::Rest(_)))
            {
                self.errors.unsupported(
                    pattern.to_token_stream(),
                    "binding the rest of an array",
                    "name its items, or index it",
                );
            } else if let Some(part) = part {
                let value = self.compute("Part", quote!(of: #of, variant: #variant, part: #part));
                self.pattern(pattern, value, refutable, matched);
            }
        }
    }

    /// Each variable comes from the first alternative that fits.
    fn alternatives(&mut self, alternatives: &mut syn::PatOr, of: Id, matched: &mut Matched) {
        let (mut choice, mut bindings) = (Vec::new(), Vec::<Binding>::new());
        for case in alternatives.cases.iter_mut().rev() {
            let mut found =
                Matched { outer_tests: [&matched.outer_tests[..], &matched.tests].concat(), ..Matched::default() };
            self.pattern(case, of, true, &mut found);
            let test = self.join(false, &found.tests);
            for binding in &mut found.bindings {
                if let Some(Binding { from: no, .. }) =
                    bindings.iter().find(|later| same_hygiene(&later.name, &binding.name))
                {
                    let (yes, test) = (binding.from, self.join(false, &[&found.outer_tests[..], &[test]].concat()));
                    binding.from = self.compute("Select", quote!(test: #test, yes: #yes, no: #no));
                }
            }
            bindings = found.bindings;
            choice.insert(0, Alternative { test, choices: found.choices });
        }
        matched.tests.push(self.join(true, &choice.iter().map(|it| it.test).collect::<Vec<_>>()));
        matched.choices.push(choice);
        matched.binds_alternatives |= !bindings.is_empty();
        matched.bindings.extend(bindings);
    }
}
