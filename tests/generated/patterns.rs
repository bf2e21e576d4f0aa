//! Variables, and the patterns that bind them.

use crate::random::Random;
use crate::types::Ty;

/// Keywords of C++, names that CUDA or the generated code has, and names that are no C++ at all.
const NAMES: &str = "a b x x y int float this new delete class template auto switch default_ goto register union_ \
    operator namespace void signed asm r#type r#struct r#return panic env rs threadIdx blockIdx warpSize items tag \
    v1_x v2_read f0_op _0 __slot1 __cx __key größe größé π 数 min result errno linux";

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Ty,
    pub is_reference: bool,
    /// Whether it, or else its target, can be assigned.
    pub mutable: bool,
}

/// Adds a variable whose name is not yet in the list, and gives that name.
pub fn declare(ty: &Ty, is_reference: bool, mutable: bool, bound: &mut Vec<Variable>, random: &mut Random) -> String {
    let mut name = random.word(NAMES).to_owned();
    while bound.iter().any(|variable| variable.name == name) {
        name.push('_');
    }
    bound.push(Variable { name: name.clone(), ty: ty.clone(), is_reference, mutable });
    name
}

#[derive(Clone, Copy, PartialEq)]
pub enum Through {
    Value,
    Shared,
    Unique,
}

pub struct Patterns<'a> {
    pub refutable: bool,
    /// How the value that is matched is reached.
    pub through: Through,
    pub bound: &'a mut Vec<Variable>,
    pub random: &'a mut Random,
}

impl Patterns<'_> {
    pub fn of(&mut self, ty: &Ty) -> String {
        match self.random.below(10) {
            0 => "_".into(),
            1 | 2 => self.binding(ty),
            _ => self.structure(ty).unwrap_or_else(|| self.binding(ty)),
        }
    }

    fn binding(&mut self, ty: &Ty) -> String {
        if self.through != Through::Value {
            return declare(ty, true, self.through == Through::Unique, self.bound, self.random);
        }
        let mutable = self.random.one_in(2);
        let name = declare(ty, false, mutable, self.bound, self.random);
        let inner = self.random.one_in(5).then(|| self.structure(ty)).flatten();
        let inner = inner.map(|inner| format!(" @ {inner}")).unwrap_or_default();
        format!("{}{name}{inner}", if mutable { "mut " } else { "" })
    }

    fn structure(&mut self, ty: &Ty) -> Option<String> {
        let parts = ty.parts();
        if ty.is("tuple") || ty.is("array") {
            let skipped = self.random.one_in(3).then(|| self.random.below(parts.len() + 1));
            let kept = parts.iter().enumerate().filter(|(at, _)| Some(*at) != skipped);
            let mut parts: Vec<_> = kept.map(|(_, (_, ty))| self.of(ty)).collect();
            if let Some(at) = skipped {
                parts.insert(at, "..".into());
            }
            return Some(ty.assemble(&parts));
        }
        if !parts.is_empty() {
            return Some(ty.assemble(&parts.iter().map(|(_, ty)| self.of(ty)).collect::<Vec<_>>()));
        }
        self.refutable.then(|| self.test(ty)).flatten()
    }

    fn test(&mut self, ty: &Ty) -> Option<String> {
        let choices = match (ty.kinds().as_slice(), ty.inner()) {
            (["Option"], Some(inner)) if !self.random.one_in(4) => return Some(format!("Some({})", self.of(inner))),
            (["Shape"], Some(inner)) if self.random.one_in(3) => {
                return Some(format!("Shape::Dot({})", self.of(inner)));
            }
            (["Shape"], Some(inner)) if self.random.one_in(2) => {
                let level = self.of(&Ty::Named("Level"));
                return Some(format!("Shape::Line {{ level: {level}, from: {} }}", self.of(inner)));
            }
            (["Option"], _) => "None Option::None (None|Some(_))",
            (["Shape"], _) => "Shape::Empty Shape::Line{..} (Shape::Dot(..)|Shape::Empty)",
            (["Level"], _) => "Level::Low (Level::High|Level::Next)",
            (["Ordering"], _) => "Ordering::Less (Ordering::Equal|Ordering::Greater)",
            (["bool"], _) => "true false",
            (["float", ..], _) => "0.0 (-1.0..=1.0) (..0.5) (1e3..)",
            ([_, "signed", _], _) => "0 -1 (-128..=-2) (..0) (1|3|5..100) (0x7f..)",
            ([_, "unsigned", _], _) => "0 1 (2..=9) (..100) (1|3|5..100) (0x80..)",
            _ => return None,
        };
        Some(self.random.word(choices).into())
    }
}
