//! Operators in which a method of the user's has the name of a built-in one, so that either may win.

use crate::random::Random;

/// A type, a value of it made from the `u32` `x`, and a `u32` made from its value `it`.
const OWNERS: &[(&str, &str, &str)] = &[
    ("i32", "(x as i32 >> 4)", "it as u32"),
    ("f32", "(x as u8 as f32 + 1.0)", "it.to_bits()"),
    ("f16", "f16::from_bits(x as u8 as u16 + 1)", "it.to_bits() as u32"),
    ("[u32; 2]", "[x, !x]", "it[0] ^ it[1] >> 1"),
    ("Option<u32>", "Some(x)", "it.unwrap_or(1)"),
    ("Own", "Own(x >> 1)", "it.0"),
    ("Own", "Own(x >> 1)", "it.0"),
];

/// For some of those types: a built-in method, its argument if it has one, its result, and its trait outside the prelude.
const METHODS: &[(&str, &str, &str, &str, &str)] = &[
    ("i32 f32 f16 Own", "add", "Self", "Self", "std::ops::Add"),
    ("i32 f32 f16 Own Option<u32>", "max", "Self", "Self", ""),
    ("i32 f32 f16", "abs", "", "Self", "num_traits::Signed"),
    ("f32 f16", "sqrt", "", "Self", "num_traits::Float"),
    ("i32 f32", "is_zero", "", "bool", "num_traits::Zero"),
    ("i32", "wrapping_add", "Self", "Self", "num_traits::WrappingAdd"),
    ("i32", "swap_bytes", "", "Self", "num_traits::PrimInt"),
    ("[u32; 2]", "is_empty", "", "bool", ""),
    ("Option<u32>", "is_some", "", "bool", ""),
    ("Option<u32>", "or", "Self", "Self", ""),
    ("Own [u32; 2]", "clone", "", "Self", ""),
    ("Own", "turned", "", "Self", ""),
];

/// `Own` has an operator, the derived order, and a method of a `#[device]` trait.
const OWN: &str = "#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Value)] pub struct Own(u32);
#[device] impl std::ops::Add for Own { type Output = Own; fn add(self, other: Own) -> Own { Own(self.0 ^ other.0) } }
#[device] pub trait Turn: Copy { fn turned(self) -> Self { self } }
#[device] impl Turn for Own {}
";

/// An operator `op` with its items, and whether the user's method has `#[device]`.
pub fn operator(random: &mut Random) -> (String, bool) {
    let (ty, made, digest) = random.pick(OWNERS);
    let fitting: Vec<_> = METHODS.iter().filter(|(owners, ..)| owners.contains(ty)).collect();
    let &(_, name, operand, result, standard) = random.pick(&fitting);
    let is_marked = random.one_in(2);
    let (mark, receiver) = (if is_marked { "#[device]" } else { "" }, random.pick(&["self", "&self", "&mut self"]));
    let (parameter, argument) = if operand.is_empty() { ("", "") } else { (", _: Self", "b") };
    let signature = format!("fn {name}({receiver}{parameter}) -> {result}");
    let body = if result == "bool" { random.word("true false").into() } else { format!("let x = 77u32; {made}") };
    let definition = match ty == "Own" && random.one_in(2) {
        true => format!("{mark} impl Own {{ {signature} {{ {body} }} }}"),
        false => {
            format!("{mark} trait Rival {{ {signature}; }}\n{mark} impl Rival for {ty} {{ {signature} {{ {body} }} }}")
        }
    };
    let import = if standard.is_empty() || random.one_in(2) { String::new() } else { format!("use {standard};") };
    let call = match random.pick(&["a", "a", "(a,).0", "(&a)", "(&mut a)", "path"]) {
        "path" => format!("<{ty}>::{name}({}, {argument})", receiver.replace("self", "a")),
        object => format!("{object}.{name}({argument})"),
    };
    let digest = if result == "bool" { "it as u32" } else { digest };
    // The module keeps out the traits of the generated programs' prelude.
    let text = format!(
        "mod inner {{
use crate::prelude::{{Value, device, f16, num_traits}};
{import}
{own}{definition}
#[device] pub fn made(x: u32) -> {ty} {{ {made} }}
#[device] pub fn called(mut a: {ty}, b: {ty}) -> u32 {{ let it = {call}; {digest} }}
}}
#[reduction] fn op(a: u32, b: u32) -> u32 {{ inner::called(inner::made(a), inner::made(b)) }}
",
        own = if ty == "Own" { OWN } else { "" },
    );
    (text, is_marked)
}
