//! Fills the templates of `grammar` at random.

use std::{collections::HashMap, str::Chars};

use crate::grammar::{EXPRESSIONS, OPERATORS, STATEMENTS};
use crate::patterns::{Patterns, Through, Variable, declare};
use crate::random::Random;
use crate::types::Ty;

/// How many templates an operator has, and how deep they nest.
const TEMPLATES: usize = 22;
const DEPTH: usize = 4;

/// An operator `op`, and the items that it needs.
pub fn operator(random: &mut Random) -> String {
    let ty = Ty::any(random, 2);
    let mut generator = Generator { random, items: String::new(), budget: TEMPLATES, names: 0 };
    let scope =
        Scope { returns: Some(Ty::Tuple(vec![ty.clone(), Ty::Named("u64")])), traced: true, ..Scope::default() };
    let function = generator.one_of(OPERATORS, &ty, &mut { scope }).expect("an operator needs no variable");
    format!("{}{function}\n", generator.items)
}

#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    /// Each with the type of its `break`, and whether it is a loop's.
    labels: Vec<(String, Ty, bool)>,
    /// Unknown where no `return` may stand.
    returns: Option<Ty>,
    /// Whether `trace` can be assigned. It takes in values that the result might not depend on.
    traced: bool,
    depth: usize,
}

impl Scope {
    /// The variables and their parts, each as its variable, its text and its type.
    fn places(&self) -> Vec<(&Variable, String, Ty)> {
        let text = |it: &Variable| if it.is_reference { format!("(*{})", it.name) } else { it.name.clone() };
        let mut places: Vec<_> = self.variables.iter().map(|it| (it, text(it), it.ty.clone())).collect();
        let mut at = 0;
        while let Some((variable, whole, ty)) = places.get(at).cloned() {
            places.extend(ty.parts().into_iter().map(|(suffix, ty)| (variable, format!("{whole}{suffix}"), ty)));
            at += 1;
        }
        places
    }

    /// A place or a constant.
    fn leaf(&self, ty: &Ty, random: &mut Random) -> String {
        let places = self.places();
        let fitting: Vec<_> = places.iter().filter(|place| place.2 == *ty).collect();
        let numbers: Vec<_> = places.iter().filter(|place| place.2.is("number")).collect();
        if !fitting.is_empty() && !random.one_in(6) {
            random.pick(&fitting).1.clone()
        } else if ty.is("number") && !numbers.is_empty() && !random.one_in(4) {
            format!("({} as {ty})", random.pick(&numbers).1)
        } else if ty.is("bool") && !places.is_empty() && !random.one_in(6) {
            format!("({}.digest(0) % 3 == 0)", random.pick(&places).1)
        } else {
            ty.value(random, &mut |part, random| self.leaf(part, random))
        }
    }
}

struct Generator<'a> {
    random: &'a mut Random,
    items: String,
    budget: usize,
    names: usize,
}

/// The state of one template while it is filled.
#[derive(Default)]
struct Filling {
    text: String,
    scope: Scope,
    /// The scopes around the open braces and items.
    outer: Vec<Scope>,
    types: HashMap<char, Ty>,
    number: usize,
    /// The variables of the last patterns, and whether `$!` has followed them.
    bound: Vec<Variable>,
    is_bound: bool,
    /// The label that the next brace brings into scope.
    label: Option<(String, Ty, bool)>,
    borrowed: String,
    item_start: usize,
}

impl Generator<'_> {
    fn one_of(&mut self, templates: &str, ty: &Ty, scope: &mut Scope) -> Option<String> {
        let template = self.random.pick(&templates.trim().lines().collect::<Vec<_>>());
        self.names += 1;
        let inner = Scope { depth: scope.depth + 1, ..scope.clone() };
        let mut filling = Filling { scope: inner, number: self.names, ..Filling::default() };
        filling.types.extend([('T', ty.clone())].into_iter().chain(ty.inner().map(|inner| ('E', inner.clone()))));
        let mut letters = template.chars();
        while let Some(letter) = letters.next() {
            let text = if letter == '$' { self.code(&mut letters, &mut filling)? } else { letter.into() };
            filling.text += &text;
            if letter == '{' {
                filling.outer.push(filling.scope.clone());
                filling.scope.labels.extend(filling.label.take());
            } else if letter == '}' {
                filling.scope = filling.outer.pop()?;
            }
        }
        scope.variables = filling.scope.variables;
        Some(filling.text)
    }

    fn may_grow(&mut self, scope: &Scope) -> bool {
        let grows = self.budget > 0 && scope.depth + self.random.below(3) <= DEPTH;
        self.budget -= usize::from(grows);
        grows
    }

    fn expression(&mut self, ty: &Ty, scope: &Scope) -> String {
        let groups: Vec<_> = EXPRESSIONS.iter().filter(|(kind, _)| kind.is_empty() || ty.is(kind)).collect();
        let weighted: Vec<_> =
            groups.iter().flat_map(|(_, all)| all.trim().lines().take(12).map(move |_| all)).collect();
        let templates = self.random.pick(&weighted);
        let grown = self.may_grow(scope).then(|| self.one_of(templates, ty, &mut scope.clone())).flatten();
        grown.unwrap_or_else(|| scope.leaf(ty, self.random))
    }

    fn statements(&mut self, ty: &Ty, scope: &mut Scope) -> String {
        let mut text = String::from("\n");
        for _ in 0..1 + self.random.below(2) {
            let grown = self.may_grow(scope).then(|| self.one_of(STATEMENTS, ty, scope)).flatten();
            text += &grown.unwrap_or_else(|| self.assignment(scope));
            text += "\n";
        }
        text
    }

    fn assignment(&mut self, scope: &Scope) -> String {
        let places: Vec<_> = scope.places().into_iter().filter(|place| place.0.mutable).collect();
        let Some((_, place, ty)) = places.get(self.random.below(places.len() + 1)) else { return observe(scope) };
        format!("{place} = {};", scope.leaf(ty, self.random))
    }

    fn jump(&mut self, scope: &Scope) -> String {
        match (scope.labels.get(self.random.below(scope.labels.len() + 1)), &scope.returns) {
            (Some((label, _, true)), _) if self.random.one_in(2) => format!("continue {label}"),
            (Some((label, ty, _)), _) if *ty == Ty::UNIT => format!("break {label}"),
            (Some((label, ty, _)), _) => format!("break {label} {}", self.expression(ty, scope)),
            (None, Some(ty)) if !self.random.one_in(9) => format!("return {}", self.expression(ty, scope)),
            _ => self.random.word("panic!() unreachable!(\"no\") todo!()").into(),
        }
    }

    fn ty(&mut self, letter: char, filling: &mut Filling) -> Ty {
        if let Some(ty) = filling.types.get(&letter) {
            return ty.clone();
        }
        let (places, random) = (filling.scope.places(), &mut *self.random);
        let ty = match letter {
            'U' | 'V' if !places.is_empty() && random.one_in(2) => random.pick(&places).2,
            'U' | 'V' => Ty::any(random, 1),
            'I' | 'J' => Ty::integer(random),
            'F' => Ty::Named(random.word("f32 f64")),
            'A' => Ty::Array(Box::new(self.ty('U', filling)), 1 + self.random.below(4)),
            'O' => Ty::Generic("Option", Box::new(self.ty('U', filling))),
            'H' => Ty::Generic("Shape", Box::new(self.ty('U', filling))),
            'B' => Ty::Named("bool"),
            'N' => Ty::Named("u32"),
            'Z' => Ty::Named("usize"),
            'C' => Ty::Named("Ordering"),
            'L' => Ty::Named("Level"),
            'Y' => Ty::UNIT,
            _ => panic!("`{letter}` stands for no type"),
        };
        filling.types.entry(letter).or_insert(ty).clone()
    }

    /// A place that can be assigned. It settles the letter's type, unless that is settled.
    fn place(&mut self, letter: char, filling: &mut Filling) -> Option<String> {
        let fits = |ty: &Ty| match (filling.types.get(&letter), letter) {
            (Some(settled), _) => ty == settled,
            (None, 'I') => ty.is("integer"),
            (None, 'F') => ty.is("float"),
            (None, 'B') => ty.is("bool"),
            _ => true,
        };
        let places: Vec<_> = filling.scope.places().into_iter().filter(|it| it.0.mutable && fits(&it.2)).collect();
        let (variable, text, ty) = places.get(self.random.below(places.len().max(1)))?.clone();
        filling.borrowed = variable.name.clone();
        filling.types.insert(letter, ty);
        Some(text)
    }

    /// The text for the code after a `$`; `None` if the scope has nothing that fits.
    fn code(&mut self, letters: &mut Chars<'_>, filling: &mut Filling) -> Option<String> {
        let (code, scope) = (letters.next()?, &mut filling.scope);
        match code {
            '(' => return Some(self.random.word(&parenthesized(letters)).into()),
            '0' | '1' => return Some(format!("own{}_{code}", filling.number)),
            'K' => return Some(format!("K{}", filling.number)),
            '_' => return Some(filling.bound.last()?.name.clone()),
            's' => return Some(self.statements(&filling.types[&'T'], scope)),
            'j' => return Some(self.jump(scope)),
            'o' => return Some(observe(scope)),
            'm' => return self.place(letters.next()?, filling),
            'h' => scope.variables.retain(|variable| variable.name != filling.borrowed),
            'f' => {
                let is_own = |variable: &Variable| filling.bound.iter().any(|it| it.name == variable.name);
                scope.variables.retain(|it| !(it.is_reference && it.mutable) || is_own(it));
                scope.variables.iter_mut().for_each(|variable| variable.mutable = false);
                scope.traced = false;
            }
            '!' => {
                scope.variables.retain(|old| filling.bound.iter().all(|new| new.name != old.name));
                scope.variables.extend(filling.bound.iter().cloned());
                filling.is_bound = true;
            }
            '<' => {
                let fresh = Scope { depth: scope.depth, ..Scope::default() };
                filling.outer.push(std::mem::replace(scope, fresh));
                filling.item_start = filling.text.len();
            }
            '>' => {
                *scope = filling.outer.pop()?;
                self.items += &(filling.text.split_off(filling.item_start) + "\n");
            }
            _ => {
                let ty = self.ty(letters.next()?, filling);
                return Some(self.typed_code(code, &ty, filling));
            }
        }
        Some(String::new())
    }

    fn typed_code(&mut self, code: char, ty: &Ty, filling: &mut Filling) -> String {
        match code {
            'e' => self.expression(ty, &filling.scope),
            'k' => ty.constant(self.random),
            't' => ty.to_string(),
            'c' => {
                (filling.scope.returns, filling.scope.labels) = (Some(ty.clone()), Vec::new());
                String::new()
            }
            'l' | 'b' => {
                let label = format!("'{}", self.random.word("a b end goto"));
                filling.scope.labels.retain(|(other, ..)| *other != label);
                filling.label = Some((label.clone(), ty.clone(), code == 'l'));
                label
            }
            _ => self.binding(code, ty, filling),
        }
    }

    fn binding(&mut self, code: char, ty: &Ty, filling: &mut Filling) -> String {
        if std::mem::take(&mut filling.is_bound) {
            filling.bound.clear();
        }
        let (bound, random) = (&mut filling.bound, &mut *self.random);
        let (refutable, through) = match code {
            'x' | '&' | '*' => return declare(ty, code != 'x', code == '*', bound, random),
            '=' => return format!("mut {}", declare(ty, false, true, bound, random)),
            'p' => (false, Through::Value),
            'r' => (true, Through::Value),
            'R' => (true, Through::Shared),
            'W' => (true, Through::Unique),
            _ => panic!("`${code}` is no code"),
        };
        Patterns { refutable, through, bound, random }.of(ty)
    }
}

fn observe(scope: &Scope) -> String {
    let newest = scope.variables.iter().rev().take(2).filter(|_| scope.traced);
    newest.map(|variable| format!("trace = {}.digest(trace); ", variable.name)).collect()
}

/// Takes the letters up to the parenthesis that closes an open one.
fn parenthesized(letters: &mut Chars<'_>) -> String {
    let mut depth = 1;
    let is_inside = |&letter: &char| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth > 0
    };
    letters.take_while(is_inside).collect()
}
