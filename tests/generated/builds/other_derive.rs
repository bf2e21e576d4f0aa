//! A derive named `PartialEq` that compares only the first field of `Key`.

extern crate proc_macro;

use proc_macro::{TokenStream, TokenTree};

#[proc_macro_derive(PartialEq)]
pub fn first_field(item: TokenStream) -> TokenStream {
    let mut words = item.into_iter().map(|tree: TokenTree| tree.to_string()).skip_while(|word| word != "struct").skip(1);
    let (name, generics) = (words.next().unwrap(), if words.next().unwrap() == "<" { "<T>" } else { "" });
    format!("impl{generics} PartialEq for {name}{generics} {{ fn eq(&self, other: &Self) -> bool {{ self.0 == other.0 }} }}")
        .parse()
        .unwrap()
}
