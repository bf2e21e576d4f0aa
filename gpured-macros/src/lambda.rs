//! `lambda!`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprClosure, Lifetime, spanned::Spanned};

use crate::body::{Body, Definition, cx};
use crate::errors::Errors;
use crate::tokens::{bare, captured_list, generated, hidden, parenthesized, private, private_at};
use crate::types::{as_written, check_type};

pub fn expand(input: TokenStream) -> TokenStream {
    let (mut errors, private, cx) = (Errors::default(), private(), cx());
    let Some(mut closure) = closure(input, &mut errors) else { return quote!({ #errors }) };
    closure.capture.get_or_insert_default();

    let [item, out, captured] = ["__item", "__out", "__captured"].map(hidden);
    let (pattern, at) = (&closure.inputs[0], closure.inputs_begin.span);
    if let syn::Pat::Type(typed) = pattern {
        check_type(&typed.ty, false, &mut errors);
    }
    let mut body = Body::capturing(&mut errors);
    body.parameter(pattern, quote!(#item), "Value", pattern.span());
    let Definition { block, captures } =
        body.define("lambda", at, &closure.body, (quote!(#out), closure.body.span()), Some(&captured));

    let closure = typed_inside(closure);
    let captures = captures.iter().map(|capture| {
        let private = private_at(generated(capture.span()));
        quote_spanned!(generated(capture.span())=> #private::capture(#capture))
    });
    let (captures, label) =
        (captured_list(&captures.collect::<Vec<_>>()), Lifetime::new("'lambda", Span::mixed_site()));
    let types = if errors.count() == 0 { quote!(#cx, #item, #out, #captured) } else { quote!(_, _, _, _) };
    quote!((#label: {
        #errors
        if false {
            break #label #private::Lambda::hint();
        }
        #private::Lambda::new(#private::Slot::NEW, #captures, #closure, |#types| #block)
    }))
}

/// Moves a written type of the parameter to a `let`. If the items are of another, that is then one error, and not one for
/// each bound that the closure fails.
fn typed_inside(mut closure: ExprClosure) -> ExprClosure {
    let pattern @ syn::Pat::Type(typed) = &closure.inputs[0].clone() else { return closure };
    let (item, body) = (hidden("__given"), &closure.body);
    let given = as_written(&typed.ty, quote!(#item));
    *closure.body = Expr::Verbatim(quote_spanned!(generated(body.span())=> { let #pattern = #given; (#body) }));
    closure.inputs[0] = syn::Pat::Verbatim(quote!(#item));
    closure
}

fn closure(input: TokenStream, errors: &mut Errors) -> Option<ExprClosure> {
    let form = "`lambda!` takes a closure of one parameter, or the path of a `#[device]` function";
    let expr: Expr =
        errors.keep(syn::parse2(parenthesized(input)).map_err(|error| syn::Error::new(error.span(), form)))?;
    match bare(&expr) {
        Expr::Closure(closure) if closure.inputs.len() == 1 && closure.asyncness.is_none() => {
            return Some(closure.clone());
        }
        Expr::Closure(closure) if closure.inputs.len() > 1 => {
            errors.add(&closure.inputs, "a lambda has one parameter; take zipped items as a tuple: `|(a, b)| ..`");
        }
        Expr::Path(path) => {
            let (item, at) = (hidden("__argument"), generated(path.span()));
            return errors.keep(syn::parse2(quote_spanned!(at=> |#item| #path(#item))));
        }
        _ => errors.add(&expr, form),
    }
    None
}
