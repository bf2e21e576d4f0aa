//! Checks calls by path. Each function has a type of its own, whose name says where it is defined:
//!
//! ```text
//! app::gcd<u32>                        a free function
//! app::Corner<u8>::max                 an inherent function
//! core::num::<impl u32>::pow           the same
//! <u32 as core::cmp::Ord>::max         a trait's
//! ```
//!
//! `std` does not promise this form. So a call is accepted only if its name has it, and a change could only refuse more.

use std::any::type_name;

use super::{Direct, InImpl, InTrait, Missing};
use crate::Inherent;

/// The crates whose types have built-in inherent methods.
const LIBRARIES: [&str; 4] = ["core::", "std::", "half::", "gpured_lang::"];

/// The name without anything in angle brackets.
fn outline(name: &str) -> String {
    let mut depth = 0;
    let is_outside = |&letter: &char| {
        depth += usize::from(letter == '<');
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(letter == '>'));
        is_outside
    };
    name.replace("->", "").chars().filter(is_outside).collect()
}

/// The outlines of the type and the trait in `<Type as Trait>::name`.
fn qualifiers(function: &str) -> Option<(String, String)> {
    let (whole, inside) = (outline(function), outline(function.strip_prefix('<')?));
    let (owner, defining) = inside.strip_suffix(&whole)?.strip_suffix('>')?.split_once(" as ")?;
    (whole.matches("::").count() == 1).then(|| (owner.trim_start_matches('&').into(), defining.into()))
}

/// A `Via`, which knows where its functions are defined.
pub trait Origin {
    /// Whether the function of this type name is one of its own.
    fn defines(function: &str) -> bool;
}

impl<Group> Origin for Direct<Group> {
    fn defines(function: &str) -> bool {
        let is_inherent = type_name::<Group>() == type_name::<Inherent>();
        let Some((owner, defining)) = qualifiers(function) else {
            return is_inherent || LIBRARIES.iter().any(|library| function.starts_with(library));
        };
        // Of num-traits, a type of the user's has only `Zero` on the device.
        let is_number = !owner.contains("::") || owner.starts_with("half::");
        let is_numeric = defining.starts_with("num_traits::") && (is_number || defining.ends_with("::Zero"));
        !is_inherent && (is_numeric || LIBRARIES.iter().any(|library| defining.starts_with(library)))
    }
}

impl Origin for InImpl {
    fn defines(function: &str) -> bool {
        qualifiers(function).is_none()
    }
}

impl<Via: InTrait> Origin for Via {
    fn defines(function: &str) -> bool {
        qualifiers(function).is_some_and(|(_, defining)| defining == outline(type_name::<Via>()).replace("__Via", ""))
    }
}

impl Origin for Missing {
    fn defines(_: &str) -> bool {
        false
    }
}

/// Whether a free function and a type have one path, as a `#[device]` function and its twin do.
pub fn are_twins(function: &str, twin: &str) -> bool {
    outline(function) == outline(twin)
}

#[cfg(test)]
mod tests {
    use super::qualifiers;

    #[test]
    fn only_a_traits_function_has_qualifiers() {
        let found = qualifiers("<&app::Pair<fn(u8) -> u8> as core::convert::From<[u8; 2]>>::from<true>");
        assert_eq!(found, Some(("app::Pair".into(), "core::convert::From".into())));
        assert_eq!(qualifiers("core::num::<impl u32>::pow"), None);
        assert_eq!(qualifiers("<app::Key as app::Score>::score::Local::new"), None);
    }
}
