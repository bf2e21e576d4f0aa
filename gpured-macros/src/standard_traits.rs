//! The traits of `std` and num-traits that have built-in methods, by the names of those.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::operators::trait_with;
use crate::tokens::{plain, private};

/// The traits outside the prelude that have a method of one name.
pub struct StandardTraits {
    pub paths: Vec<TokenStream>,
    /// Whether one of them takes `self` by value.
    pub take_value: bool,
    /// Whether `rivals::Specimen` stands in for the receiver. It cannot where some number has the method as its own.
    pub have_specimen: bool,
}

/// Paths in num-traits, whether the methods take `self` by value, and their names.
const NUMERIC: &[(&str, bool, &str)] = &[
    (
        "Float",
        true,
        "abs signum min max clamp copysign recip sqrt mul_add floor ceil round trunc fract to_degrees to_radians abs_sub \
         is_nan is_infinite is_finite is_normal is_subnormal is_sign_positive is_sign_negative powi powf exp exp2 exp_m1 \
         ln ln_1p log log2 log10 cbrt hypot sin cos tan sin_cos asin acos atan atan2 sinh cosh tanh asinh acosh atanh",
    ),
    (
        "PrimInt",
        true,
        "pow count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones rotate_left rotate_right \
         swap_bytes reverse_bits to_be to_le signed_shl signed_shr unsigned_shl unsigned_shr",
    ),
    ("Saturating", true, "saturating_add saturating_sub"),
    ("AsPrimitive", true, "as_"),
    ("Zero", false, "is_zero"),
    ("One", false, "is_one"),
    ("ToPrimitive", false, "to_f32 to_f64 to_i8 to_i16 to_i32 to_i64 to_isize to_u8 to_u16 to_u32 to_u64 to_usize"),
    ("Signed", false, "abs signum abs_sub is_positive is_negative"),
    ("Euclid", false, "div_euclid rem_euclid"),
    ("CheckedEuclid", false, "checked_div_euclid checked_rem_euclid"),
    ("float::TotalOrder", false, "total_cmp"),
];

/// Methods `MODE_OPERATION` that take `&self`, each in a trait `ModeOperation` in this module of num-traits.
const ONE_EACH: &[(&str, &str, &str)] = &[
    ("wrapping", "Wrapping", "Add Sub Mul Neg Shl Shr"),
    ("checked", "Checked", "Add Sub Mul Div Rem Neg Shl Shr"),
    ("saturating", "Saturating", "Add Sub Mul"),
    ("overflowing", "Overflowing", "Add Sub Mul"),
];

/// The trait of `std::ops` with this method.
pub fn operator_trait(name: &str) -> Option<&'static str> {
    match name {
        "neg" => Some("Neg"),
        "not" => Some("Not"),
        _ => trait_with(name).filter(|found| !found.ends_with("Assign") && !found.starts_with("Partial")),
    }
}

/// `None` if only types and the prelude's traits have a built-in method of this name.
pub fn with_method(name: &str) -> Option<StandardTraits> {
    let (private, path) = (private(), |text: &str| text.parse::<TokenStream>().expect("the tables hold paths"));
    if let Some(operator) = operator_trait(name).map(path) {
        return Some(StandardTraits {
            paths: vec![quote!(::core::ops::#operator)],
            take_value: true,
            have_specimen: true,
        });
    }
    if matches!(name, "lesser" | "greater") {
        return Some(StandardTraits {
            paths: vec![quote!(#private::Extremum)],
            take_value: true,
            have_specimen: false,
        });
    }
    let listed = NUMERIC.iter().filter(|(.., names)| names.split(' ').any(|known| known == name));
    let (mut found, take_value): (Vec<_>, _) =
        (listed.clone().map(|(found, ..)| path(found)).collect(), listed.clone().any(|(_, by_value, _)| *by_value));
    if let Some((mode, operation)) = name.split_once('_')
        && let Some((module, prefix, operations)) = ONE_EACH.iter().find(|(known, ..)| *known == mode)
        && let Some(operation) = operations.split(' ').find(|known| known.to_lowercase() == operation)
    {
        found.push(path(&format!("ops::{module}::{prefix}{operation}")));
    }
    let have_specimen =
        matches!(name, "as_" | "is_zero" | "is_one") || name.starts_with("to_i") || name.starts_with("to_u");
    let paths: Vec<_> = found.iter().map(|found| quote!(#private::num_traits::#found)).collect();
    (!paths.is_empty()).then_some(StandardTraits { paths, take_value, have_specimen })
}

/// Whether a standard trait with this method is in the prelude, if there is one.
pub fn may_be_in_prelude(name: &str) -> bool {
    matches!(name, "min" | "max" | "clamp") || with_method(name).is_none()
}

/// The trait that a user's type may have with a method of this name and this many operands, the receiver included.
pub fn hidable(name: &Ident, operands: usize) -> Option<&'static str> {
    match (plain(name).as_str(), operands) {
        ("clone", 1) => Some("Clone"),
        ("neg", 1) => Some("Neg"),
        ("not", 1) => Some("Not"),
        ("is_zero", 1) => Some("Zero"),
        ("cmp" | "min" | "max", 2) | ("clamp", 3) => Some("Ord"),
        ("partial_cmp", 2) => Some("PartialOrd"),
        (name, 2) => trait_with(name).filter(|_| !name.ends_with("_assign")),
        _ => None,
    }
}
