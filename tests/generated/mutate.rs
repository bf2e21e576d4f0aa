//! Small changes to a function, of which a fair share still compile.

use crate::random::Random;

/// Tokens that may stand for one another.
const ALIKE: &[&str] = &[
    "+ - * / % & | ^ << >>",
    "== != < <= > >=",
    "&& || & |",
    "= += -= *= ^= |= <<=",
    ".. ..=",
    "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64",
    "0 1 2 3 64 127",
    "true false",
    "break continue return",
    "if while",
    "min max wrapping_add wrapping_mul saturating_sub abs_diff pow rem_euclid",
    "iter iter_mut into_iter",
    "rev enumerate copied cloned into_iter clone",
    "skip take step_by",
    "map filter and_then all any for_each",
];

/// What may become of a variable `@`, or of an expression in parentheses.
const WRAPPED: &[&str] = &[
    "(&@)",
    "(&mut @)",
    "(*@)",
    "(*&@)",
    "(*&mut @)",
    "({ @ })",
    "(@,).0",
    "[@][0]",
    "(*[&@][0])",
    "(*(&mut @,).0)",
    "(*Some(&@).unwrap())",
    "@.clone()",
    "identical(@)",
    "(*identical(&@))",
    "(|| @)()",
    "(move || @)()",
    "(|it| it)(@)",
    "(loop { break @; })",
    "(if true { @ } else { @ })",
    "(match @ { it => it })",
    "(match @ { ref it => *it })",
    "({ let it; it = @; it })",
    "({ let mut it = &@; it = it; *it })",
    "(@ as _)",
    "@.into()",
    "mut @",
    "ref @",
    "ref mut @",
    "_",
];

const KEYWORDS: &str = "as break const continue else fn for if impl in let loop match move mut ref return struct while";

/// Splits text into words, runs of operator signs, and single other letters.
fn tokens(text: &str) -> Vec<String> {
    let is_word = |letter: char| letter.is_alphanumeric() || "_'#".contains(letter);
    let is_sign = |letter: char| "+-*/%&|^<>=!.:".contains(letter);
    let letters: Vec<_> = text.chars().collect();
    let runs = letters.chunk_by(|&a, &b| (is_word(a) && is_word(b)) || (is_sign(a) && is_sign(b)));
    runs.map(String::from_iter).collect()
}

fn is_variable(tokens: &[String], at: usize) -> bool {
    tokens[at].starts_with(char::is_lowercase)
        && !KEYWORDS.split(' ').chain(ALIKE[5].split(' ')).any(|word| word == tokens[at])
        && !tokens[at - 1].ends_with(['.', ':', '['])
        && !tokens[at + 1].starts_with(['(', ':', '!'])
}

/// The parenthesis that closes the one at `open`.
fn closing(tokens: &[String], open: usize) -> Option<usize> {
    let mut depth = 0;
    (open..tokens.len()).find(|&at| {
        depth += i32::from(tokens[at] == "(") - i32::from(tokens[at] == ")");
        depth == 0
    })
}

/// Changes the text at one token, if that is of a kind that can be changed.
fn change(tokens: &mut Vec<String>, random: &mut Random) -> Option<()> {
    let at = 1 + random.below(tokens.len() - 2);
    // The options are only checked once the function has passed for Rust.
    let line = tokens[..at].rsplit(|token| token == "\n").next()?;
    if line.iter().any(|token| token == "reduction") && !line.iter().any(|token| token == "fn") {
        return None;
    }
    let last = match tokens[at].as_str() {
        "(" if tokens[at - 1] == " " => closing(tokens, at)?,
        _ if is_variable(tokens, at) && random.one_in(4) => {
            let others: Vec<_> = (1..tokens.len() - 1).filter(|&other| is_variable(tokens, other)).collect();
            tokens[at] = tokens[random.pick(&others)].clone();
            return Some(());
        }
        _ if is_variable(tokens, at) => at,
        token => {
            let alike = ALIKE.iter().find(|words| words.split(' ').any(|word| word == token))?;
            let (old, new) = (token.to_owned(), random.word(alike));
            // A type seldom changes alone.
            let reach = if *alike == ALIKE[5] { &mut tokens[..] } else { &mut tokens[at..=at] };
            reach.iter_mut().filter(|token| **token == old).for_each(|token| *token = new.into());
            return (old != new).then_some(());
        }
    };
    let wrapped = random.pick(WRAPPED).replace('@', &tokens[at..=last].concat());
    tokens.splice(at..=last, [wrapped]);
    Some(())
}

pub fn mutate(text: &str, random: &mut Random) -> String {
    let mut tokens = tokens(text);
    for _ in 0..random.pick(&[1, 1, 1, 2]) {
        while change(&mut tokens, random).is_none() {}
    }
    tokens.concat()
}
