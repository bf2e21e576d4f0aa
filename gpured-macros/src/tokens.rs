//! Small facts about tokens, names and spans.

use proc_macro2::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, ext::IdentExt};

/// The span of generated code that stands for the user's token: errors land there, but lints pass it by.
pub fn generated(at: Span) -> Span {
    Span::mixed_site().located_at(at)
}

/// A variable that the user's code cannot see.
pub fn hidden(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

pub fn private() -> TokenStream {
    private_at(Span::call_site())
}

pub fn private_at(at: Span) -> TokenStream {
    quote_spanned!(at=> ::gpured::__private)
}

/// For code that repeats the user's tokens, which have been linted once already.
pub fn silenced() -> TokenStream {
    quote! {
        #[allow(unused, nonstandard_style, deprecated, overflowing_literals, private_bounds, private_interfaces)]
        #[allow(irrefutable_let_patterns, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
    }
}

/// For a function that describes code to the device. rustc then compiles it only where it is used, and spends little on it.
pub fn on_demand() -> TokenStream {
    quote!(#[inline] #[cold])
}

/// FNV-1a, since a string cannot be a const generic argument.
pub fn name_id(name: &str) -> Literal {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    Literal::u64_suffixed(name.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

/// The hidden method by which a call finds the `#[device]` method of this name.
pub fn tag_name(method: &Ident) -> Ident {
    Ident::new(&format!("__tag_{}", plain(method)), generated(method.span()))
}

/// A block of these statements, in which an error on `name` has a note with the remedy.
pub fn with_remedy(name: &Ident, statements: TokenStream) -> TokenStream {
    let at = generated(name.span());
    let private = private_at(at);
    quote_spanned!(at=> { #private::your_item_needs_device_or_another_name! { #name #statements } })
}

/// The tokens after the first, in which its later uses have the span of the running macro.
pub fn adopt_name(tokens: TokenStream) -> TokenStream {
    fn adopt(tree: TokenTree, name: &Ident) -> TokenTree {
        match tree {
            TokenTree::Ident(mut ident) if ident == *name => {
                ident.set_span(generated(name.span()));
                ident.into()
            }
            TokenTree::Group(group) => {
                let mut rebuilt =
                    Group::new(group.delimiter(), group.stream().into_iter().map(|it| adopt(it, name)).collect());
                rebuilt.set_span(group.span());
                rebuilt.into()
            }
            other => other,
        }
    }

    let mut trees = tokens.into_iter();
    let Some(TokenTree::Ident(name)) = trees.next() else { return TokenStream::new() };
    trees.map(|tree| adopt(tree, &name)).collect()
}

/// An item that compiles only if `path` means what its last name means in `rivals::namesakes`.
pub fn namesake_check(path: &syn::Path) -> TokenStream {
    let (private, path) = (private(), without_arguments(path));
    let Some(syn::PathSegment { ident: name, .. }) = path.segments.last() else { return TokenStream::new() };
    // The last name of a longer path may mean something else on its own.
    let alias = Ident::new("Namesake", name.span());
    let (import, used) =
        if path.get_ident().is_some() { (None, name) } else { (Some(quote!(use #path as #alias;)), &alias) };
    let check = with_remedy(used, quote!({ use #private::resolution::rivals::namesakes::#name::*; use #used as _; }));
    quote!(const _: () = { #import #check };)
}

/// The name without `r#`.
pub fn plain(name: &Ident) -> String {
    name.unraw().to_string()
}

/// Whether by convention the name is that of a type, a variant or a constant.
pub fn is_capitalized(name: &Ident) -> bool {
    plain(name).trim_start_matches('_').starts_with(char::is_uppercase)
}

pub fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|segment| plain(&segment.ident)).unwrap_or_default()
}

/// The path as `use` takes it.
pub fn without_arguments(path: &syn::Path) -> syn::Path {
    let mut path = path.clone();
    path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    path
}

/// Whether two names are one variable or label. `macro_rules!` can make two of one name, which differ in their
/// syntax context; stable Rust shows that only in a span's debug form, `#context bytes(..)`.
pub fn same_hygiene(a: &Ident, b: &Ident) -> bool {
    let context = |name: &Ident| {
        let span = format!("{:?}", name.span());
        span.strip_prefix('#').and_then(|rest| rest.split(' ').next()).map(str::to_owned)
    };
    a.unraw() == b.unraw() && context(a) == context(b)
}

/// Puts real parentheses around each `$fragment` that is an operation. rustc ignores the invisible ones once a macro has
/// printed them, which would make `a * 1 + 2` of `a * $k`.
pub fn parenthesized(tokens: TokenStream) -> TokenStream {
    let mut trees = tokens.into_iter().peekable();
    let mut output = TokenStream::new();
    while let Some(tree) = trees.next() {
        let TokenTree::Group(group) = tree else {
            output.extend([tree]);
            continue;
        };
        let is_receiver = matches!(trees.peek(), Some(TokenTree::Punct(dot)) if dot.as_char() == '.' && dot.spacing() == proc_macro2::Spacing::Alone);
        let mut rebuilt = Group::new(group.delimiter(), parenthesized(group.stream()));
        rebuilt.set_span(group.span());
        if group.delimiter() == Delimiter::None && binds_loosely(rebuilt.stream(), is_receiver) {
            rebuilt = Group::new(Delimiter::Parenthesis, rebuilt.stream());
            rebuilt.set_span(generated(group.span()));
        }
        output.extend([TokenTree::Group(rebuilt)]);
    }
    output
}

fn binds_loosely(fragment: TokenStream, is_receiver: bool) -> bool {
    match syn::parse2(fragment) {
        // A negative number may be the end of a range pattern, which takes no parentheses.
        Ok(Expr::Unary(unary)) if matches!(*unary.expr, Expr::Lit(_)) => is_receiver,
        Ok(Expr::Lit(literal)) => is_receiver && literal.to_token_stream().to_string().starts_with('-'),
        Ok(
            Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) | Expr::Assign(_) | Expr::Unary(_) | Expr::Reference(_),
        ) => true,
        Ok(Expr::If(_) | Expr::Match(_) | Expr::Struct(_) | Expr::Closure(_)) => true,
        _ => false,
    }
}

/// The expression inside any parentheses.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

/// Whether `name` occurs anywhere in the tokens.
pub fn mentions(tokens: impl ToTokens, name: &Ident) -> bool {
    tokens.into_token_stream().into_iter().any(|tree| match tree {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}

/// `Captured(a, Captured(b, ()))`, as an expression or a pattern.
pub fn captured_list<T: ToTokens>(items: &[T]) -> TokenStream {
    let private = private();
    items.iter().rev().fold(quote!(()), |rest, item| quote!(#private::Captured(#item, #rest)))
}
