//! What the macros need to know of the crate that is being compiled. They run inside rustc, and so see its arguments.

use std::sync::OnceLock;

use proc_macro2::TokenStream;
use quote::quote;

use crate::tokens::{name_id, private};

/// The values of rustc's `-C` options, such as `opt-level=3`.
fn codegen_options() -> &'static [String] {
    static OPTIONS: OnceLock<Vec<String>> = OnceLock::new();
    let in_files = |argument: String| match argument.strip_prefix('@').map(std::fs::read_to_string) {
        Some(Ok(text)) => text.lines().map(String::from).collect(),
        _ => vec![argument],
    };
    OPTIONS.get_or_init(|| options_in(std::env::args_os().flat_map(|it| in_files(it.to_string_lossy().into()))))
}

fn options_in(mut arguments: impl Iterator<Item = String>) -> Vec<String> {
    let mut options = Vec::new();
    while let Some(argument) = arguments.next() {
        options.extend(match argument.as_str() {
            "-C" | "--codegen" => arguments.next(),
            joined => joined.strip_prefix("-C").or(joined.strip_prefix("--codegen=")).map(String::from),
        });
    }
    options
}

/// The last `overflow-checks` among the options.
fn overflow_option(options: &[String]) -> Option<bool> {
    options.iter().rev().find_map(|option| {
        let (key, value) = option.split_once('=').unwrap_or((option, "on"));
        matches!(key, "overflow-checks" | "overflow_checks").then(|| matches!(value, "y" | "yes" | "on" | "true"))
    })
}

/// Whether integer overflow panics, by rustc's own rule. `cfg(overflow_checks)` is unstable.
pub fn checks_overflow() -> TokenStream {
    overflow_option(codegen_options()).map_or(quote!(::core::cfg!(debug_assertions)), |checks| quote!(#checks))
}

/// The `Module` in which the macro stands.
pub fn module() -> TokenStream {
    let metadata: String = codegen_options().iter().filter_map(|option| option.strip_prefix("metadata=")).collect();
    let (private, id) = (private(), name_id(&metadata));
    quote!(#private::Module { crate_id: #id, path: ::core::module_path!() })
}

#[cfg(test)]
mod tests {
    use super::{options_in, overflow_option};

    #[test]
    fn the_last_option_decides_in_any_spelling() {
        let decided = |line: &str| overflow_option(&options_in(line.split(' ').map(String::from)));
        assert_eq!(decided("rustc -C opt-level=3 --cfg overflow-checks"), None);
        assert_eq!(decided("rustc -Coverflow-checks=off --codegen overflow_checks"), Some(true));
        assert_eq!(decided("rustc -C overflow-checks=yes --codegen=overflow-checks=n"), Some(false));
    }
}
