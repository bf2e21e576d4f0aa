//! The option `crate = path`, for a dependency that is renamed or re-exported.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use crate::errors::Errors;

/// Where the output finds gpured.
#[derive(Default)]
pub struct CratePath {
    path: Option<TokenStream>,
    errors: Errors,
}

fn is_sign(tree: &TokenTree, sign: char) -> bool {
    matches!(tree, TokenTree::Punct(punct) if punct.as_char() == sign)
}

fn is_word(tree: &TokenTree, word: &str) -> bool {
    matches!(tree, TokenTree::Ident(ident) if ident == word)
}

impl CratePath {
    /// Takes the option out of a list, and gives the rest.
    pub fn take(list: TokenStream) -> (Self, TokenStream) {
        let (trees, mut found, mut rest) = (list.into_iter().collect::<Vec<_>>(), Self::default(), TokenStream::new());
        for entry in trees.split_inclusive(|tree| is_sign(tree, ',')) {
            match entry {
                [key, equals, path @ ..] if is_word(key, "crate") && is_sign(equals, '=') => found.set(key, path),
                _ => rest.extend(entry.iter().cloned()),
            }
        }
        (found, rest)
    }

    /// Reads a type's `#[gpured(crate = path)]`.
    pub fn of_type(item: TokenStream) -> Self {
        let attributes = syn::parse2::<syn::DeriveInput>(item).map(|input| input.attrs).unwrap_or_default();
        let Some(attribute) = attributes.iter().find(|it| it.path().is_ident("gpured")) else { return Self::default() };
        Self::take(attribute.meta.require_list().map(|it| it.tokens.clone()).unwrap_or_default()).0
    }

    fn set(&mut self, key: &TokenTree, value: &[TokenTree]) {
        let path: TokenStream = value.iter().filter(|tree| !is_sign(tree, ',')).cloned().collect();
        if self.path.is_some() {
            self.errors.add(key, "`crate` is given twice");
        } else if syn::parse2::<syn::Path>(path.clone()).is_ok() {
            self.path = Some(path);
        } else {
            self.errors.add(key, "`crate` takes the path of gpured, without quotes: `crate = my_library::gpured`");
        }
    }

    /// The errors in the option, and the output with the path in place of each `::gpured` before `::__private`.
    pub fn applied_to(&self, output: TokenStream) -> TokenStream {
        let (errors, output) = (&self.errors, self.path.iter().fold(output, replaced));
        if errors.count() == 0 { output } else { quote!(#errors) }
    }
}

fn replaced(tokens: TokenStream, path: &TokenStream) -> TokenStream {
    let (trees, mut output): (Vec<_>, _) = (tokens.into_iter().collect(), TokenStream::new());
    let mut rest = &trees[..];
    while let [first, others @ ..] = rest {
        rest = match (first, others) {
            (_, [_, name, _, _, module, ..])
                if is_sign(first, ':') && is_word(name, "gpured") && is_word(module, "__private") =>
            {
                output.extend(path.clone().into_iter().map(|tree| placed(tree, name)));
                &others[2..]
            }
            (TokenTree::Group(group), _) => {
                let mut rebuilt = Group::new(group.delimiter(), replaced(group.stream(), path));
                rebuilt.set_span(group.span());
                rebuilt.to_tokens(&mut output);
                others
            }
            _ => {
                first.to_tokens(&mut output);
                others
            }
        };
    }
    output
}

/// Keeps errors and lints where they would be without the option. `$crate` means nothing without its own span.
fn placed(mut tree: TokenTree, replaced: &TokenTree) -> TokenTree {
    let is_hygienic = is_word(&tree, "$crate") || matches!(tree, TokenTree::Group(_));
    tree.set_span(if is_hygienic { tree.span().located_at(replaced.span()) } else { replaced.span() });
    tree
}
