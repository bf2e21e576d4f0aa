//! The binary operators and their traits.

/// Each operator with its trait and method.
pub const OPERATORS: [(&str, &str, &str); 26] = [
    ("+", "Add", "add"),
    ("-", "Sub", "sub"),
    ("*", "Mul", "mul"),
    ("/", "Div", "div"),
    ("%", "Rem", "rem"),
    ("&", "BitAnd", "bitand"),
    ("|", "BitOr", "bitor"),
    ("^", "BitXor", "bitxor"),
    ("<<", "Shl", "shl"),
    (">>", "Shr", "shr"),
    ("+=", "AddAssign", "add_assign"),
    ("-=", "SubAssign", "sub_assign"),
    ("*=", "MulAssign", "mul_assign"),
    ("/=", "DivAssign", "div_assign"),
    ("%=", "RemAssign", "rem_assign"),
    ("&=", "BitAndAssign", "bitand_assign"),
    ("|=", "BitOrAssign", "bitor_assign"),
    ("^=", "BitXorAssign", "bitxor_assign"),
    ("<<=", "ShlAssign", "shl_assign"),
    (">>=", "ShrAssign", "shr_assign"),
    ("==", "PartialEq", "eq"),
    ("!=", "PartialEq", "ne"),
    ("<", "PartialOrd", "lt"),
    ("<=", "PartialOrd", "le"),
    (">", "PartialOrd", "gt"),
    (">=", "PartialOrd", "ge"),
];

/// Whether the trait is that of a binary operator, whose type argument is its right-hand side.
pub fn is_binary_trait(name: &str) -> bool {
    OPERATORS.iter().any(|(_, known, _)| *known == name)
}

/// The trait of a binary operator's method.
pub fn trait_with(method: &str) -> Option<&'static str> {
    OPERATORS.iter().find(|(.., known)| *known == method).map(|(_, name, _)| *name)
}
