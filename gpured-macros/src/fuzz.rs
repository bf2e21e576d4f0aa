//! Feeds the macros generated and mutated code. They may refuse it, but never panic or print what is not Rust.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;

use crate::{device, lambda, reduction, value};

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}

/// `E` stands for an expression, and `P` for a pattern.
const EXPRESSIONS: &[&str] = &[
    "a",
    "1",
    "self",
    "K",
    "'c'",
    "(E + E)",
    "(E && E)",
    "(-E)",
    "(*E)",
    "(&mut E)",
    "(E as u8)",
    "(E = E)",
    "(E <<= E)",
    "(E).x",
    "(E)[E]",
    "(E)?",
    "(E, E)",
    "[E; 2]",
    "(E..=E)",
    "g(E)",
    "(E)(E)",
    "T::new(E)",
    "<T as U>::f(E)",
    "Some(E)",
    "(E).map(g)",
    "(S { x: E, ..E })",
    "(move |P| E)",
    "{ let P = E; E }",
    "{ let P; E }",
    "{ let P = (E) else { E }; }",
    "(if let P = (E) && (E) { E } else { E })",
    "(match (E) { P if E => E, P => E })",
    "('l: loop { E; })",
    "(while (E) { E; })",
    "(for P in (E) { E; })",
    "(break 'l E)",
    "(continue)",
    "(return E)",
    "assert_eq!(E, E)",
    "matches!(E, P)",
    "panic!()",
];
const PATTERNS: &[&str] = &[
    "a",
    "_",
    "K",
    "-1",
    "ref mut b",
    "(1..=K)",
    "(P | P)",
    "(P, .., P)",
    "[P, r @ ..]",
    "Some(P)",
    "S { x: P, .. }",
    "(&P)",
];

fn generate(forms: &[&str], depth: usize, random: &mut Random) -> String {
    let form = forms[random.below(if depth == 0 { 3 } else { forms.len() })];
    let fill = |letter| match letter {
        'E' => generate(EXPRESSIONS, depth - 1, random),
        'P' => generate(PATTERNS, depth - 1, random),
        other => other.into(),
    };
    form.chars().map(fill).collect()
}

/// Drops, repeats or swaps a few tokens.
fn mutate(tokens: TokenStream, random: &mut Random) -> TokenStream {
    let mut trees = Vec::new();
    for tree in tokens {
        let tree = match tree {
            TokenTree::Group(group) => Group::new(group.delimiter(), mutate(group.stream(), random)).into(),
            other => other,
        };
        match random.below(120) {
            0 => {}
            1 => trees.extend([tree.clone(), tree]),
            2 => trees.insert(trees.len().saturating_sub(1), tree),
            _ => trees.push(tree),
        }
    }
    trees.into_iter().collect()
}

#[test]
fn no_input_makes_a_macro_panic() {
    let (random, mut translated) = (&mut Random(1), 0);
    for round in 0..600 {
        let body: TokenStream = generate(EXPRESSIONS, 3, random).parse().unwrap();
        let inputs = [
            quote!(identity = 0, lift = |a: T, at: u64| #body, finish = |a: u8| -> u8 { a }, name = N),
            quote!(fn f<'a, T: Float, const K: usize>(a: T, b: T, t: Table<'a, T>) -> T where T::X: Into<u8> { #body }),
            quote!(impl<T: Num> Add<T> for &S<T> { type Output = T; fn add(self, a: T) -> Self::Output { #body } }),
            quote!(trait W<T>: Add { type X: Ord; fn f<U>(&mut self, a: U) -> Self::X { #body } }),
            quote!(
                #[repr(u8)]
                #[derive(Ord)]
                enum V<T> {
                    A = 1,
                    B(T),
                    C { x: [T; 2] },
                }
            ),
            quote!(|a| #body),
        ];
        let [options, function, block, definition, choice, closure] =
            inputs.map(|input| if round % 2 == 0 { input } else { mutate(input, random) });
        let lambda = lambda::expand(closure);
        let outputs = [
            reduction::expand(options, function),
            device::expand(quote!(), block).tokens,
            device::expand(quote!(), definition).tokens,
            value::expand(choice, &[]),
            quote!(const _: () = #lambda;),
        ];
        translated += usize::from(!outputs[0].to_string().contains("compile_error"));
        for output in outputs.into_iter().filter(|_| round % 2 == 0) {
            if let Err(error) = syn::parse2::<syn::File>(output) {
                panic!("{error} in the expansion of {body}");
            }
        }
    }
    assert!(translated > 100, "only {translated} inputs got past the checks");
}
