//! `#[device_bounds]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Generics, ImplItem, Item};

use crate::bounds;
use crate::errors::Errors;

pub fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    if !options.is_empty() {
        errors.add(options, "`#[device_bounds]` has one option, `crate = path`");
    }
    let Some(mut item) = errors.keep(syn::parse2::<Item>(item)) else { return quote!(#errors) };
    let mut lists: Vec<&mut Generics> = Vec::new();
    match &mut item {
        Item::Fn(function) => lists.push(&mut function.sig.generics),
        Item::Impl(block) => {
            lists.push(&mut block.generics);
            // A trait's methods cannot ask for more than the trait does.
            for member in block.items.iter_mut().filter(|_| block.trait_.is_none()) {
                if let ImplItem::Fn(method) = member {
                    lists.push(&mut method.sig.generics);
                }
            }
        }
        _ => {}
    }
    let extend = |generics: &mut Generics| bounds::for_values(generics).map(|extended| *generics = extended);
    if lists.into_iter().filter_map(extend).count() == 0 {
        let message = "`#[device_bounds]` goes on a function or an `impl` block that has a type with the bound `Value`";
        errors.add(quote!(#[device_bounds]), message);
    }
    quote!(#[allow(clippy::multiple_bound_locations)] #item #errors)
}
